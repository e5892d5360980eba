"""Writing the site's folder."""

from __future__ import annotations

import shutil
import tempfile
import warnings
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm.auto import tqdm

from santoto.files import checked_folder
from santoto.site.boards import Board, boards
from santoto.site.journals import without_reasoning
from santoto.store.loading import load
from santoto.store.run import Run
from santoto.store.runs import Runs, as_runs
from santoto.store.verifying import verify
from santoto.types import Json
from santoto.views import conversation, replay
from santoto.views.formats import outcome
from santoto.views.templating import render, script
from santoto.views.timeline import Timeline

MARK = ".santoto-site"  # lists the files that were written
ROLLOUTS = 40  # behind each turn's regret, whose error is shown beside it


def publish(
    runs: Any,
    folder: str | Path,
    *,
    title: str = "Leaderboard",
    reasoning: bool = True,
    progress: bool = True,
) -> Path:
    """Write a static site of these runs, and return the path of its first page.

    The site has the leaderboards, their figures, a replay of every run, and the journals. It opens
    from disk, and asks nothing of the network.

    - `runs`: runs of either benchmark or both, or the path of a store, or a list of paths.
    - `folder`: where to write. The first time it must be empty. An earlier site there is replaced,
      and other files stay.
    - `title`: the site's name.
    - `reasoning`: whether models' reasoning is kept in the replays and the journals. The rest of
      each journal becomes public either way, prompts included.
    - `progress`: whether to show a progress bar.
    """
    folder = checked_folder(folder, "folder")
    if not isinstance(title, str):
        raise TypeError(f"title is text, not {title!r}.")
    if reasoning not in (True, False):  # "no" would count as true, and make it public
        raise TypeError(f"reasoning is True or False, not {reasoning!r}.")
    first = runs[0] if isinstance(runs, list | tuple) and runs else runs
    found = load(runs) if isinstance(first, str | Path) else as_runs(runs)
    _check(found, folder)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".draft") as draft:
        Site(Path(draft), title, reasoning).write(found, progress)
        _replace(folder, Path(draft))
    return folder / "index.html"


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

    def __init__(self, root: Path, title: str, reasoning: bool) -> None:
        self._root, self._title, self._reasoning = root, title, reasoning

    def write(self, runs: Runs, progress: bool) -> None:
        """All of it."""
        for name in ("figures", "runs", "journals"):
            (self._root / name).mkdir()
        assets = {"site.css": render("site.html", "style"), "site.js": script()}
        for name, text in (assets | {".nojekyll": ""}).items():
            (self._root / name).write_text(text, "utf-8")
        contests = boards(runs)
        with tqdm(total=len(runs), unit="run", disable=not progress, delay=2) as bar:
            for board in contests:
                board.draw(self._root / "figures")
                listed: dict[str, list[Json]] = {player: [] for player in board.players}
                for run, label in zip(board.runs, board.labels, strict=True):
                    listed[label].append(self._write_run(run, label, board))
                    bar.update()
                self._page(f"{board.name}.html", "run_list", board=board, listed=listed)
        shutil.make_archive(str(self._root / "journals"), "zip", self._root, "journals")
        with warnings.catch_warnings(action="ignore"):  # they were given as the runs were loaded
            checked = verify(self._root / "journals")
        failed = [
            f"{Path(row.file).name}: {row.reason}" for row in checked[~checked["ok"]].itertuples()
        ]
        if failed:
            warnings.warn(f"{len(failed)} run(s) fail `verify`, as the site says.", stacklevel=3)
        counts = {"runs": len(runs), "failed": failed, "damaged": len(runs.damaged)}
        self._page("index.html", "index", boards=contests, reasoning=self._reasoning, **counts)

    def _write_run(self, run: Run, label: str, board: Board) -> Json:
        """Its journal and its replay. It returns its line in the list of runs."""
        assert run.file is not None
        journal = self._root / "journals" / run.info.file_name
        shown = run
        if self._reasoning:
            shutil.copyfile(run.file, journal)
        else:  # the replay is made from the copy, so that it can show no more than that
            journal.write_bytes(without_reasoning(run.file))
            with warnings.catch_warnings(action="ignore"):
                shown = load(journal)[0]
        if board.is_flow:
            view = conversation.page([shown], [label])
        else:
            view = replay.page([Timeline(shown, ROLLOUTS)], [label])
        info = run.info
        about = [info.participant, info.subject, pd.notna(run.seed) and f"seed {run.seed}"]
        about.append(info.repeat > 0 and f"repeat {info.repeat}")
        line = {"name": ", ".join(str(part) for part in about if part) or "a run"}
        line |= {"stem": journal.stem, "outcome": outcome(run)}
        self._page(f"runs/{journal.stem}.html", "run", board=board, label=label, view=view, **line)
        return line

    def _page(self, path: str, macro: str, **data: object) -> None:
        html = render("site.html", macro, title=self._title, **data)
        # A model's text may hold half of a surrogate pair.
        (self._root / path).write_text(html, "utf-8", errors="replace")
