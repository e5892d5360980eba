"""From what a figure is given to what it draws: its players in order, and what is said of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from santoto import stats
from santoto.arguments import Probability, checked
from santoto.plots.players import Player, as_players
from santoto.plots.text import one_line, span
from santoto.stats.ranking import Ranking
from santoto.stats.samples import Bounds, Sample, samples
from santoto.stats.tables import Score, column, design_of, has_values, labelled, measured
from santoto.stats.wording import (
    Detail,
    OnAverages,
    OnCollapses,
    Source,
    counted,
    grouped_notes,
    joined,
    plural,
)
from santoto.store.runs import as_runs

_NOTHING_FINISHED = "No run has finished, so there is nothing to draw."


class CollapseDetail(OnCollapses, Detail):
    """One player's collapses, where the caption gives the total."""


@dataclass
class Subject:
    """What a figure is of, in the words of its caption and notes."""

    setting: str  # the benchmark and its conditions, where the data name them
    size: str  # the sentence on n
    notes: Sequence[str] = ()  # the weightiest first. Their kinds say where they go
    players: Sequence[Player] = ()
    qualifier: str = ""  # to end the sentence on the method

    @property
    def sources(self) -> list[str]:
        """The caveats that the runs themselves carry."""
        return [note for note in self.notes if isinstance(note, Source)]


def score_label(table: pd.DataFrame, score: Score = None) -> str:
    """In euros only where the table shows that it is of the stand."""
    if has_values(table, "measure"):
        return one_line(table["measure"].iloc[0])
    if score not in (None, "score"):
        return one_line(score)
    return "Score (€)" if has_days(table) else "Score"


def has_days(table: pd.DataFrame) -> bool:
    """Whether its seeds are days at the stand."""
    return _is_stand(table) or (design_of(table).is_seeded and "cash_final" in table)


def samples_in(table: pd.DataFrame, *arguments: Any) -> list[Sample]:
    """`samples`, worded for readers who know only the benchmark: elsewhere a seed is no day."""
    found = samples(table, *arguments)
    if has_days(table):
        return found
    design = replace(found[0].design, occasion=found[0].design.unit)
    return [replace(sample, design=design) for sample in found]


def _is_stand(table: pd.DataFrame) -> bool:
    """Anyone's table may have `rules`, so it must also declare the stand's design."""
    is_declared = column(table, "sampling_unit").eq("seed").any()
    return is_declared and has_values(table, "rules") and "rules" in design_of(table).ranked_within


def setting_of(table: pd.DataFrame) -> str:
    """The benchmark with its rules, or its suite and user; else what the table declares."""

    def values(name: str) -> str:
        found = column(table, name).dropna().convert_dtypes().unique()
        return joined(sorted(map(str, found))) if len(found) <= 3 else f"{len(found)} different"

    if _is_stand(table):
        start = ", from set positions" if values("start") else ""
        return f"SantotoBench, {values('rules')} rules{start}"
    if values("sampling_unit") == "task" and values("strict_score") and values("user"):
        suites = ["fixed suite"] if column(table, "level").isna().any() else []
        suites += [f"generated suite of level {values('level')}"] if values("level") else []
        return f"Agent Flow, {joined(suites)}, {values('user')} user"
    shared = design_of(table).ranked_within
    said = "; ".join(f"{name}: {values(name)}" for name in shared if values(name))
    return said[:1].upper() + said[1:]


def count_of(counts: pd.Series, noun: str) -> str:
    """Such as `1 run` or `3–5 runs`."""
    return f"{span(counts)} {noun if counts.max() == 1 else plural(noun)}"


class Standings:
    """The players that have a score, best first within each contest.

    `board` is their leaderboard, and `runs` their finished runs. A figure that draws no means or
    medians says so with `of_means`, and is spared the notes on them.
    """

    @checked
    def __init__(
        self,
        table: pd.DataFrame,
        score: Score = None,
        of_means: bool = True,
        *,
        level: Probability = 0.95,
        bounds: Bounds | None = None,
        lower_is_better: bool = False,
    ) -> None:
        self.table = table = table if score else measured(table, every_row=True)
        found = [] if table.empty else samples_in(table, score, lower_is_better, bounds)
        if not any(sample.n for sample in found):
            raise ValueError(_NOTHING_FINISHED)
        if len({sample.measure for sample in found}) > 1:
            raise ValueError("These scores are in different measures. Draw each contest by itself.")
        self.samples, self.design = {sample.player: sample for sample in found}, found[0].design
        finished = pd.concat(sample.finished for sample in found).sort_index()
        self.runs = runs = labelled(table, score, finished)
        self.setting, self.measure = setting_of(runs), score_label(runs, score)
        self.in_euros = " (€)" if self.measure.endswith(" (€)") else ""
        self.ranking, self._of_means = Ranking(found, level), of_means
        shared = {s.player: ", ".join(map(" ".join, s.contest.items())) for s in found}
        self.board = self.ranking.board.assign(contest=pd.Series(shared).replace("", "not stated"))
        self.remarks: list[str] = []  # caveats of the figure's own, such as who is left out
        self.keep(runs["player"], "having no finished run")
        # For a figure with one point a player: the mean, unless only medians have intervals.
        is_median = has_values(self.board, "median_low") and not has_values(self.board, "low")
        self.centre = "median" if is_median else "mean"

    def keep(self, names: Iterable[str], why: str = "") -> None:
        """Draw only these players. With a reason, the others are named as left out."""
        kept = self.board.index.isin(list(names))
        if why and not kept.all():
            self.remarks.insert(0, f"Left out, {why}: {', '.join(self.board.index[~kept])}")
        self.board = self.board[kept]
        self.runs = self.runs[self.runs["player"].isin(self.board.index)]

    @property
    def subject(self) -> Subject:
        """What is said of the players that were kept."""
        notes = [*self.remarks, *self.notes_on(self.board.index)]
        if len(each := [note for note in notes if isinstance(note, OnCollapses)]) > 1:
            total = (
                f"In all, {self.board['collapses'].sum():,} of {len(self.runs):,} runs collapsed"
            )
            notes = [*(note for note in notes if note not in each), OnCollapses(total)]
            notes += map(CollapseDetail, each)
        if len(contests := self.board["contest"].unique()) > 1:
            notes.insert(0, f"Scores under {self.design.difference} cannot be compared")
            notes.append(Detail(f"The groups are, in order: {'; '.join(contests)}"))
        qualifier = "; lower is better" if self.design.lower_is_better else ""
        qualifier += "; nominal, after adaptive stopping" if self.ranking.is_adaptive else ""
        qualifier = qualifier if self._of_means else ""
        return Subject(self.setting, self.size, notes, as_players(self.board), qualifier)

    def notes_on(self, names: Iterable[str]) -> list[str]:
        """The notes on these players that bear on the figure."""
        notes = grouped_notes({name: self.ranking.notes[name] for name in names})
        return [note for note in notes if self._of_means or not isinstance(note, OnAverages)]

    @property
    def size(self) -> str:
        """The sentence on n."""
        if self.is_stated.all():
            return f"n = {counted(len(self.board), 'reported mean')}"
        published = self.board.index[self.board["origin"].isin(["published"])]
        games = f"{counted(len(published), 'single game')} published by SantotoBench's author"
        runs, unit = self.runs[~self.runs["player"].isin(published)], self.design.unit
        if runs.empty:
            return f"n = {games}"
        each = runs.groupby("player")
        size = f"n = {count_of(each.size(), 'run')}"
        if column(runs, unit).notna().all():
            size += f" on {count_of(each[unit].nunique(), unit)}"
        size += " per player"
        if has_values(runs, "participant"):
            people = each["participant"].nunique()
            size += f", with {count_of(people[people > 0], 'participant')} in a cohort"
        return f"{size}, and {games}" if len(published) else size

    @property
    def axis(self) -> str:
        """The label of a scale of scores."""
        return self.measure + (", lower is better" if self.design.lower_is_better else "")

    @property
    def merit(self) -> pd.Series:
        """The means that set the order."""
        return self.board.get("adjusted", self.board["mean"])

    @property
    def is_stated(self) -> pd.Series:
        """The players whose score is a mean that someone reported, and not a run."""
        return self.board["median"].isna()

    @property
    def is_single(self) -> bool:
        """Whether each player has one run, and nothing is known of its spread."""
        return bool((self.board["runs"] < 2).all() and not self.is_stated.any())

    @property
    def statistics(self) -> list[str]:
        """The averages worth showing. Over tasks, medians are only if means lack intervals."""
        is_needed = self.design.is_seeded or self.centre == "median"
        has_medians = is_needed and has_values(self.board, "median_low")
        return ["median", "mean"] if has_medians else ["mean"]

    def estimates(self, statistic: str) -> pd.DataFrame:
        """Each player's `"median"` or `"mean"`, as `estimate`, `low` and `high`."""
        ends = ["median_low", "median_high"] if statistic == "median" else ["low", "high"]
        return self.board[[statistic, *ends]].set_axis(["estimate", "low", "high"], axis=1)

    def method(self, *statistics: str) -> str:
        """How the intervals of the `"median"` or the `"mean"` were made."""
        if self.is_single:
            return "Single scores have no intervals"
        methods = {"median": self.ranking.median_method, "mean": self.ranking.mean_method}
        return ". ".join(methods[name] for name in statistics)

    @property
    def why_untested(self) -> str:
        """Why no two players could be compared. It is empty if some could."""
        if self.ranking.tested:
            return ""
        if not self.board["contest"].duplicated().any():
            return "No player has a rival under the same conditions, so there is nothing to compare"
        if (self.board["n"] < 2).all():
            return "With one run each, luck cannot be told from skill: any order is possible"
        return "No two players have enough comparable runs for a test: any order is possible"


class Games:
    """The finished games in the table `turns` or `review`, of runs at the stand.

    In `turns`, players are labelled as on a leaderboard, and each `game` is numbered.
    """

    def __init__(self, runs: Any, table: str, columns: list[str]) -> None:
        data = runs if isinstance(runs, pd.DataFrame) else getattr(as_runs(runs), table)
        if data.empty:
            raise ValueError(_NOTHING_FINISHED)
        if missing := [name for name in ["turn", *columns] if name not in data]:
            source = "runs.turns" if table == "turns" else "st.review(runs)"
            raise ValueError(
                f"The table has no {', '.join(missing)}; pass runs or {source} of the stand."
            )
        if "player" not in data:  # one game's own table
            data = data.assign(player="This game")
        turns = stats.scored(data, score="turn")
        if turns.empty:
            raise ValueError(_NOTHING_FINISHED)
        keys = [name for name in ("player", "id", "seed", "repeat") if name in turns]
        # Two people's games can share all of those, and then each turn comes twice.
        copy = turns.groupby([*keys, "turn"], dropna=False).cumcount()
        turns["game"] = turns.groupby([*keys, copy], dropna=False, sort=False).ngroup()
        self.turns = turns.sort_values(["game", "turn"])
        self._first = self.turns.drop_duplicates("game").set_index("game")
        self._remarks = []
        # Rows may have been dropped from a review, so that its sums are not whole games'.
        total = self._first["turns"].sum() if "turns" in turns else 0
        self.is_partial = len(turns) < total
        if self.is_partial:
            which = f"Only {len(turns):,} of these runs' {total:,} turns are counted"
            self._remarks.append(f"{which} (turns {span(turns['turn'])})")
        if (unfinished := len(data.drop_duplicates(keys)) - len(self._first)) > 0:
            self._remarks.append(f"{counted(unfinished, 'run')} left out, having no score")
        self._remarks += data.attrs.get("notes", [])

    def standings(self, score: pd.Series, **options: Any) -> Standings:
        """The players in order of a `score`, which is indexed by `game`."""
        of_a_turn = ["turn", "repricing_gain", "cost_usd"]
        games = self._first.drop(columns=of_a_turn, errors="ignore").assign(score=score)
        found = Standings(games, "score", **options)
        found.remarks += self._remarks
        return found


def weights(rows: pd.DataFrame, by: list[str], unit: str = "seed") -> pd.Series:
    """Weights that make a unit count once in each group. A run on none counts by itself."""
    if unit not in rows:
        return pd.Series(1.0, rows.index)
    return 1 / rows.groupby([*by, unit])[unit].transform("size").fillna(1)


def average(rows: pd.DataFrame, by: list[str], name: str, share: float | None = None) -> pd.Series:
    """Each group's mean of a column, or its quantile at a `share`, with seeds weighed alike.

    Where seeds were played equally often, these are the ordinary mean and quantile.

    >>> rows = pd.DataFrame({"player": "a", "seed": [1, 1, 1, 2], "score": [9, 9, 9, 1]})
    >>> round(average(rows, ["player"], "score", 0.5).iloc[0])  # not 9
    5
    """
    rows = rows.reset_index(drop=True)
    values, weight = rows[name].astype(float), weights(rows.dropna(subset=name), by)
    if share is None:
        sums = rows[by].assign(total=values * weight, weight=weight).groupby(by).sum()
        return sums["total"] / sums["weight"]

    def quantile(group: pd.Series) -> float:
        group = group.dropna().sort_values()
        own = weight[group.index].to_numpy()
        if len(set(own)) < 2:
            return float(group.quantile(share))
        # The ordinary quantile is the mean of a window, 1/n wide, of the sorted values' weight.
        n = own.sum() ** 2 / (own**2).sum()
        edges = np.append(0, own.cumsum()) / own.sum()
        return float(np.diff((edges * n - (n - 1) * share).clip(0, 1)) @ group.to_numpy())

    return values.groupby([rows[key] for key in by]).agg(quantile)
