"""Writing the site: its leaderboards, its replays and its folder."""

from __future__ import annotations

import shutil
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from tqdm.auto import tqdm

from santoto import plots, stats
from santoto.arguments import Folder, checked
from santoto.display import dollars
from santoto.flow.runs import tables
from santoto.plots.results import Standings
from santoto.plots.section import MOST_PAIRED, figures
from santoto.site.journals import days_shown_by, outstanding, public_copy
from santoto.stats.tables import measured, tidy
from santoto.store.loading import DEFAULT_RULES, load, loaded
from santoto.store.merging import merge
from santoto.store.run import Run
from santoto.store.runs import Runs
from santoto.store.verifying import verify
from santoto.types import Json
from santoto.views import conversation, replay
from santoto.views.templating import euros, outcome, render, script
from santoto.views.timeline import Timeline

MARK = ".santoto-site"  # lists the files that were written
DRAFT = ".draft"
ROLLOUTS = 40  # behind each turn's regret, whose error is shown beside it
MOST_DRAWN = 40  # players; a figure of more is too large for a first page, and unreadable
# Under each heading, the leaderboard's columns for a figure and its interval.
MEAN = ["mean", "low", "high"]
STAND_HEADINGS = {"Median": ["median", "median_low", "median_high"], "Mean": MEAN}
FLOW_HEADINGS = {"Strict score": MEAN, "Plain score": ["plain", "plain_low", "plain_high"]}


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
    unfinished, days_to_come = outstanding(found)
    absent = {run.info.participant for run in found} & unfinished
    present = [run for run in found if run.info.participant not in absent]
    if not present:
        raise ValueError("There is no run to publish, since no participant has finished.")
    # The copies are made outside the folder, since some of them may not be shown.
    with _draft_of(folder) as draft, tempfile.TemporaryDirectory() as scratch:
        ranked = _public_runs(present, Path(scratch), reasoning)
        shown = [run for run in ranked if spoilers or not days_shown_by(run) & days_to_come]
        site = Site(draft, title, ranked, shown, reasoning, len(absent), len(found.damaged))
        site.write(progress)
    print(*site.account(), sep="\n")
    return folder / "index.html"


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


def _public_runs(runs: list[Run], scratch: Path, reasoning: bool) -> Runs:
    """Every page is made from these copies, so that it can show no more than they do."""
    copies = []
    for place, run in enumerate(runs):
        assert run.file is not None
        (copy := scratch / f"{place}.jsonl").write_bytes(public_copy(run.file, reasoning))
        copies.append(load(copy, DEFAULT_RULES if run.info.origin == "santoto" else run.rules)[0])
    return Runs(merge(copies)[0])


@contextmanager
def _draft_of(folder: Path) -> Iterator[Path]:
    """An empty folder, whose files then take the place of the last site's."""
    folder.mkdir(parents=True, exist_ok=True)
    for journals in list(folder.glob(f"{DRAFT}????????/journals/")):
        shutil.rmtree(journals.parent)  # a kill left it, and it may show more than this site is to
    with tempfile.TemporaryDirectory(dir=folder, prefix=DRAFT) as draft:
        yield Path(draft)
        _replace(folder, Path(draft))


def _replace(folder: Path, draft: Path) -> None:
    """A file that no site wrote is never touched."""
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


def _files_in(folder: Path) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


@dataclass
class Site:
    """One writing of it, into the empty folder `root`."""

    root: Path
    title: str
    ranked: Runs
    shown: list[Run]  # with their replays and journals
    reasoning: bool
    absent: int  # participants who have not finished
    damaged: int  # files that could not be read

    @property
    def held_back(self) -> int:
        """How many runs are ranked but not shown."""
        return len(self.ranked) - len(self.shown)

    def write(self, progress: bool) -> None:
        """All of it."""
        for name in ("figures", "runs", "journals"):
            (self.root / name).mkdir()
        assets = {"site.css": render("site.html", "style"), "site.js": script(), ".nojekyll": ""}
        for name, text in assets.items():
            (self.root / name).write_text(text, "utf-8")
        contests = boards(self.ranked, self.shown)
        with tqdm(total=len(self.shown), unit="run", disable=not progress, delay=2) as bar:
            for board in contests:
                board.draw(self.root / "figures")
                listed: dict[str, list[Json]] = {player: [] for player in board.players}
                for run, label in board.shown.items():
                    listed[label].append(self._write_run(run, label, board))
                    bar.update()
                self._page(f"{board.name}.html", "run_list", board=board, listed=listed)
        shutil.make_archive(str(self.root / "journals"), "zip", self.root, "journals")
        failed = self._failures() if self.shown else []
        self._page("index.html", "index", boards=contests, failed=failed)

    def account(self) -> Iterator[str]:
        """What it makes public, and what it does not."""
        players, shown = ", ".join(dict.fromkeys(self.ranked.labels)), self.shown
        yield f"Going public: the scores of {players}, and {len(shown)} run(s) with their journals."
        if any(run.info.played_by == "model" for run in shown):
            thoughts = "their reasoning included" if self.reasoning else "without their reasoning"
            yield f"That includes the prompts, the settings and what models wrote, {thoughts}."
        if codes := {run.info.participant for run in shown} - {None}:
            yield f"It includes the codes and decisions of {len(codes)} participant(s)."
        if any(run.info.benchmark == "flow" for run in shown):
            yield "It includes the tasks, with their goals and solutions."
        yield "Left out: the text of errors, local paths, and people's consent and clock times."
        if self.absent:
            yield f"Left out: {self.absent} participant(s) who have not finished."
        if self.held_back:
            yield (
                f"Ranked but not shown: {self.held_back} run(s) on days that a participant has "
                "still to play. Once the study has closed, give spoilers=True, or --spoilers."
            )

    def _failures(self) -> list[str]:
        with warnings.catch_warnings(action="ignore"):  # they were given as the runs were loaded
            failed = verify(self.root / "journals").query("not ok")
        if len(failed):
            warnings.warn(f"{len(failed)} run(s) fail `verify`, as the site says.", stacklevel=5)
        return [f"{Path(row.file).name}: {row.reason}" for row in failed.itertuples()]

    def _write_run(self, run: Run, label: str, board: Board) -> Json:
        """Its journal and its replay. It returns its line in the list of runs."""
        assert run.file is not None
        info, journal = run.info, self.root / "journals" / run.info.file_name
        shutil.copyfile(run.file, journal)
        if board.is_flow:
            view = conversation.page([run], [label])
        else:
            view = replay.page([Timeline(run, ROLLOUTS)], [label])
        about = [info.participant, info.subject, run.seed is not None and f"seed {run.seed}"]
        about.append(info.repeat > 0 and f"repeat {info.repeat}")
        line = {"name": ", ".join(str(part) for part in about if part) or "a run"}
        line |= {"stem": journal.stem, "outcome": board.share_of(run) or outcome(run)}
        self._page(f"runs/{journal.stem}.html", "run", board=board, label=label, view=view, **line)
        return line

    def _page(self, path: str, macro: str, **data: object) -> None:
        html = render("site.html", macro, site=self, **data)
        # A model's text may hold half of a surrogate pair.
        (self.root / path).write_text(html, "utf-8", errors="replace")


def boards(runs: Runs, shown: list[Run]) -> list[Board]:
    """One for each set of rules, and for each level of Agent Flow."""
    groups: dict[str, list[Run]] = defaultdict(list)
    for run, row in zip(runs, runs.table.to_dict("records"), strict=True):
        if run.info.benchmark == "stand":
            title = f"The stand, {row['rules']} rules"
            if pd.notna(row.get("start")) and run.rules.varied:  # which have no shares
                title += ", from set positions"
        else:
            level = row.get("level")
            title = f"Agent Flow, level {level:.0f}" if pd.notna(level) else "Agent Flow"
        groups[title].append(run)
    return [
        Board(title, Runs(own), f"board-{number}", set(shown))
        for number, (title, own) in enumerate(groups.items(), start=1)
    ]


class Board:
    """The runs of one benchmark that may be ranked together."""

    def __init__(self, title: str, runs: Runs, name: str, shown: set[Run]) -> None:
        self.title, self.runs, self.name = title, runs, name
        self.is_flow = runs[0].info.benchmark == "flow"
        self.table = measured(runs.table)
        self.is_in_shares = "reference_score" in self.table
        self._scores = dict(zip(runs, self.table["score"], strict=True))
        self.headings = FLOW_HEADINGS if self.is_flow else STAND_HEADINGS
        self.rows: dict[str, pd.Series] = {}
        self.method = ""
        self.caveats: list[str] = []
        ranked = tidy(self.table)["player"]  # it leaves out the games that were taken over
        if len(ranked):
            leaderboard = (tables if self.is_flow else stats).leaderboard(self.table)
            self.rows = dict(leaderboard.iterrows())
            self.method, *self.caveats = leaderboard.attrs["notes"]
        labels = [ranked.get(place, label) for place, label in enumerate(runs.labels)]
        self.players = list(dict.fromkeys([*self.rows, *labels]))
        # The runs that are more than ranked, each with its player.
        self.shown = {run: label for run, label in zip(runs, labels, strict=True) if run in shown}
        self.figures: dict[str, str] = {}  # captions, by their files' stem

    def share_of(self, run: Run) -> str:
        """A finished run's share, if the board is in shares; else nothing."""
        score = self._scores[run]
        return f"{score:.0%} of the reference" if self.is_in_shares and pd.notna(score) else ""

    def number(self, score: float) -> str:
        """A score, in this board's unit."""
        if pd.isna(score):
            return "–"
        if self.is_in_shares:
            return f"{score:.0%}"
        return f"{score:.2f}" if self.is_flow else euros(score)

    def interval(self, low: float, high: float) -> str:
        """Its ends, in the same unit."""
        return "no interval" if pd.isna(low) else f"{self.number(low)} to {self.number(high)}"

    def rank(self, row: pd.Series) -> str:
        """A player's rank, or the range of them that the data allow."""
        ranks = row[["rank_best", "rank_worst"]].dropna().unique()
        return "–".join(f"{rank:.0f}" for rank in ranks) or "–"

    def cost(self, row: pd.Series) -> str:
        """Of a player's mean run."""
        return "–" if row["cost_usd"] == 0 else dollars(row["cost_usd"])

    def draw(self, folder: Path) -> None:
        """Save whichever of the main figures these runs can support."""
        if len(self.rows) > MOST_DRAWN:
            return
        drawn = {}
        with suppress(ValueError):  # such as when no run has finished
            drawn = figures(Standings(self.table), "leaderboard", "pairwise", "cost")
            # Where fairs differ in worth, euros would rank the players otherwise than the table.
            has_cash = not (self.is_flow or self.is_in_shares) and len(self.shown) == len(self.runs)
            if has_cash and len(self.rows) <= MOST_PAIRED:
                drawn["cash"] = plots.cash(self.runs, Figure().subplots())
        for name, ax in drawn.items():
            plots.save(ax, folder / (stem := f"{self.name}-{name}"))
            self.figures[stem] = plots.caption(ax)
