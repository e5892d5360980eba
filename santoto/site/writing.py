"""Writing the site's folder."""

from __future__ import annotations

import shutil
import tempfile
import warnings
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm.auto import tqdm

from santoto.arguments import Folder, checked
from santoto.site.boards import Board, boards
from santoto.site.journals import Outstanding, outstanding, public_copy
from santoto.store.loading import DEFAULT_RULES, load, loaded
from santoto.store.merging import merge
from santoto.store.run import Run
from santoto.store.runs import Runs
from santoto.store.verifying import verify
from santoto.types import Json
from santoto.views import conversation, replay
from santoto.views.templating import outcome, render, script
from santoto.views.timeline import Timeline

MARK = ".santoto-site"  # lists the files that were written
DRAFT = ".draft"
ROLLOUTS = 40  # behind each turn's regret, whose error is shown beside it


@checked
def publish(
    runs: Any,
    folder: Folder,
    *,
    title: str = "Leaderboard",
    reasoning: bool = True,
    spoilers: bool = False,
    progress: bool = True,
) -> Path:
    """Write a static site of these runs, and return the path of its first page.

    The site has the leaderboards, their figures, a replay of every run, and the journals. It opens
    from disk, and asks nothing of the network. It leaves out the text of errors, local paths,
    participants who have not finished, and people's consent and clock times. What goes public is
    printed.

    - `runs`: runs of either benchmark or both, or the path of a store, or a list of paths.
    - `folder`: where to write. The first time it must be empty. An earlier site there is replaced,
      and other files stay.
    - `title`: the site's name.
    - `reasoning`: whether models' reasoning is kept in the replays and the journals. Without it,
      agents' own requests are left out too, since they may quote it.
    - `spoilers`: whether to show the games of days that a participant has still to play. Their
      scores count either way. Give `True` once a study with people has closed.
    - `progress`: whether to show a progress bar.
    """
    found, folder = loaded(runs), Path(folder)
    _check(found, folder)
    to_come = outstanding(found)
    if spoilers:
        to_come.days.clear()
    if all(run.info.participant in to_come.people for run in found):
        raise ValueError("There is no run to publish, since no participant has finished.")
    folder.mkdir(parents=True, exist_ok=True)
    _remove_abandoned_drafts(folder)
    with (
        tempfile.TemporaryDirectory(dir=folder, prefix=DRAFT) as draft,
        tempfile.TemporaryDirectory() as scratch,  # for copies that may not be shown
    ):
        site = Site(Path(draft), title, reasoning, to_come)
        account = site.write(site.public_runs(found, Path(scratch)), found, progress)
        _replace(folder, Path(draft))
    print(account)
    return folder / "index.html"


def _remove_abandoned_drafts(folder: Path) -> None:
    """A kill leaves one, which may show more than this site is to."""
    for draft in folder.glob(f"{DRAFT}????????"):
        if (draft / "journals").is_dir():
            shutil.rmtree(draft)


def _files_in(folder: Path) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def _replace(folder: Path, draft: Path) -> None:
    """Put the draft in place of the last site. A file that no site wrote is never touched."""
    mark, new, present = folder / MARK, _files_in(draft), _files_in(folder)
    old = present & set(mark.read_text("utf-8").splitlines() if mark.exists() else [])
    if taken := sorted(new & present - old - {".nojekyll"}):
        raise ValueError(f"{folder / taken[0]} is not the site's own. Move it, and publish again.")
    mark.write_text("\n".join(sorted(old | new)), "utf-8")  # first, in case this is cut short
    for name in old - new:
        (folder / name).unlink()
    for name in new:
        (folder / name).parent.mkdir(exist_ok=True)
        (draft / name).replace(folder / name)
    mark.write_text("\n".join(sorted(new)), "utf-8")


def _check(runs: Runs, folder: Path) -> None:
    if not runs:
        raise ValueError("There is no run to publish.")
    if folder.is_file():
        raise ValueError(f"{folder} is a file. The site needs a folder.")
    others = [path.name for path in folder.glob("[!.]*") if path.name != "CNAME"]
    if others and not (folder / MARK).exists():
        raise ValueError(f"{folder} holds {others[0]}, and is no site. Choose an empty folder.")
    target = folder.resolve()
    for run in runs:
        if run.file is None:
            raise ValueError(f"A run by {run.player} is in no store, so it has no journal.")
        store = run.file.parent.resolve()
        if target.is_relative_to(store) or store.is_relative_to(target):
            raise ValueError(
                f"The site would be mixed with the store {store}. Choose another folder."
            )


class Site:
    """One writing of it, into an empty folder."""

    def __init__(self, root: Path, title: str, reasoning: bool, to_come: Outstanding) -> None:
        self._root = root
        self._title, self._reasoning, self._to_come = title, reasoning, to_come

    def write(self, runs: Runs, given: Runs, progress: bool) -> str:
        """All of it. Returns an account of what it makes public."""
        for name in ("figures", "runs", "journals"):
            (self._root / name).mkdir()
        assets = {"site.css": render("site.html", "style"), "site.js": script()}
        for name, text in (assets | {".nojekyll": ""}).items():
            (self._root / name).write_text(text, "utf-8")
        shown = [run for run in runs if not self._to_come.shows_a_day(run)]
        contests = boards(runs, shown)
        with tqdm(total=len(shown), unit="run", disable=not progress, delay=2) as bar:
            for board in contests:
                board.draw(self._root / "figures")
                listed: dict[str, list[Json]] = {player: [] for player in board.players}
                for run, label in zip(board.runs, board.labels, strict=True):
                    if run in board.shown:
                        listed[label].append(self._write_run(run, label, board))
                        bar.update()
                self._page(f"{board.name}.html", "run_list", board=board, listed=listed)
        shutil.make_archive(str(self._root / "journals"), "zip", self._root, "journals")
        absent = {run.info.participant for run in given} & self._to_come.people
        counts = {"runs": len(shown), "held_back": len(runs) - len(shown), "absent": len(absent)}
        checks = {"failed": self._failures() if shown else [], "damaged": len(given.damaged)}
        self._page(
            "index.html", "index", boards=contests, reasoning=self._reasoning, **counts, **checks
        )
        return _account(runs, shown, self._reasoning, len(absent))

    def public_runs(self, given: Runs, scratch: Path) -> Runs:
        """Every page is made from these copies, so that it can show no more than they do."""
        runs = []
        for place, run in enumerate(given):
            if run.info.participant in self._to_come.people:
                continue
            assert run.file is not None
            copy = scratch / f"{place}.jsonl"
            copy.write_bytes(public_copy(run.file, self._reasoning))
            rules = DEFAULT_RULES if run.info.origin == "santoto" else run.rules
            runs.append(load(copy, rules)[0])
        return Runs(merge(runs)[0])

    def _failures(self) -> list[str]:
        with warnings.catch_warnings(action="ignore"):  # they were given as the runs were loaded
            checked = verify(self._root / "journals")
        failed = [
            f"{Path(row.file).name}: {row.reason}" for row in checked[~checked["ok"]].itertuples()
        ]
        if failed:
            warnings.warn(f"{len(failed)} run(s) fail `verify`, as the site says.", stacklevel=4)
        return failed

    def _write_run(self, run: Run, label: str, board: Board) -> Json:
        """Its journal and its replay. It returns its line in the list of runs."""
        assert run.file is not None
        journal = self._root / "journals" / run.info.file_name
        shutil.copyfile(run.file, journal)
        if board.is_flow:
            view = conversation.page([run], [label])
        else:
            view = replay.page([Timeline(run, ROLLOUTS)], [label])
        info = run.info
        about = [info.participant, info.subject, pd.notna(run.seed) and f"seed {run.seed}"]
        about.append(info.repeat > 0 and f"repeat {info.repeat}")
        line = {"name": ", ".join(str(part) for part in about if part) or "a run"}
        line |= {"stem": journal.stem, "outcome": board.share_of(run) or outcome(run)}
        self._page(f"runs/{journal.stem}.html", "run", board=board, label=label, view=view, **line)
        return line

    def _page(self, path: str, macro: str, **data: object) -> None:
        html = render("site.html", macro, title=self._title, **data)
        # A model's text may hold half of a surrogate pair.
        (self._root / path).write_text(html, "utf-8", errors="replace")


def _account(ranked: Runs, public: list[Run], reasoning: bool, absent: int) -> str:
    players, held_back = ", ".join(dict.fromkeys(ranked.labels)), len(ranked) - len(public)
    lines = [
        f"Going public: the scores of {players}, and {len(public)} run(s) with their journals."
    ]
    if any(run.info.played_by == "model" for run in public):
        thoughts = "their reasoning included" if reasoning else "without their reasoning"
        lines.append(f"That includes the prompts, the settings and what models wrote, {thoughts}.")
    if codes := {run.info.participant for run in public} - {None}:
        lines.append(f"It includes the codes and decisions of {len(codes)} participant(s).")
    if any(run.info.benchmark == "flow" for run in public):
        lines.append("It includes the tasks, with their goals and solutions.")
    lines.append("Left out: the text of errors, local paths, and people's consent and clock times.")
    if absent:
        lines.append(f"Left out: {absent} participant(s) who have not finished.")
    if held_back:
        lines.append(
            f"Ranked but not shown: {held_back} run(s) on days that a participant has still to "
            "play. Once the study has closed, give spoilers=True, or --spoilers."
        )
    return "\n".join(lines)
