"""From what a figure is given to what it draws: its players in order, and what is said of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import pandas as pd
from pydantic import AfterValidator

from santoto import stats
from santoto.arguments import Probability, checked, described
from santoto.plots.players import Player, as_players
from santoto.plots.text import one_line, span
from santoto.stats.estimates import Ranking
from santoto.stats.limits import rate_limits
from santoto.stats.samples import Bounds, samples
from santoto.stats.tables import Score, column, design_of, measured
from santoto.stats.wording import counted, grouped_notes, joined, plural, split
from santoto.store.run import Run
from santoto.store.runs import Runs

__all__ = ["Score", "counted", "plural", "rate_limits"]

COLLAPSED = "runs collapsed"
_NOTHING_FINISHED = "No run has finished, so there is nothing to draw."


def _results(given: Any) -> Any:
    """Runs, whether one, a list or a study's, or else a DataFrame."""
    several = [given] if isinstance(given, Run) else given
    if isinstance(several, list | tuple) and all(isinstance(run, Run) for run in several):
        return Runs(several)
    if isinstance(getattr(given, "runs", None), Runs):
        return given.runs
    if isinstance(given, pd.DataFrame) or hasattr(given, "table"):
        return given
    raise ValueError(
        f"should be runs or a DataFrame, not {described(given)}. Open a store with st.load, or a "
        "file of scores with st.read_scores."
    )


def table_of(given: Any, attribute: str = "table") -> pd.DataFrame:
    """One of the tables of runs. A DataFrame is taken to be that table."""
    return given if isinstance(given, pd.DataFrame) else getattr(given, attribute)


Results = Annotated[Any, AfterValidator(_results)]
Table = Annotated[Results, AfterValidator(lambda given: table_of(given))]


def has_values(table: pd.DataFrame, column: str) -> bool:
    """Whether the table has this column, with anything in it."""
    return column in table and bool(table[column].notna().any())


def score_label(table: pd.DataFrame, score: Score = None) -> str:
    """In euros only where the table shows that it is of the stand."""
    if has_values(table, "measure"):
        return one_line(table["measure"].iloc[0])
    if score not in (None, "score"):
        return one_line(score)
    design = design_of(table)
    is_declared = has_values(table, "sampling_unit")  # anyone's table may have "rules"
    has_rules = is_declared and "rules" in table and "rules" in design.ranked_within
    return "Score (€)" if design.is_seeded and (has_rules or "cash_final" in table) else "Score"


def setting_of(table: pd.DataFrame) -> str:
    """The benchmark with its rules, or its suite and user; else what the table declares."""

    def values(column: str) -> str:
        found = table.reindex(columns=[column])[column].dropna().convert_dtypes().unique()
        return joined(sorted(map(str, found))) if len(found) <= 3 else f"{len(found)} different"

    design = design_of(table)
    if values("sampling_unit") == "seed" and "rules" in design.ranked_within and values("rules"):
        start = ", from set positions" if values("start") else ""
        return f"SantotoBench, {values('rules')} rules{start}"
    if values("sampling_unit") == "task" and values("strict_score") and values("user"):
        suites = ["fixed suite"] if "level" not in table or table["level"].isna().any() else []
        suites += [f"generated suite of level {values('level')}"] if values("level") else []
        return f"Agent Flow, {joined(suites)}, {values('user')} user"
    said = "; ".join(f"{name}: {values(name)}" for name in design.ranked_within if values(name))
    return said[:1].upper() + said[1:]


@dataclass
class Subject:
    """What a figure is of, in the words of its caption and notes."""

    setting: str  # the benchmark and its conditions, where the data name them
    size: str  # the sentence on n
    caveats: Sequence[str] = ()
    details: Sequence[str] = ()  # for the table's notes alone
    players: Sequence[Player] = ()
    provenance: Sequence[str] = ()  # those of the caveats that the runs themselves carry


class Standings(Subject):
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
        self.runs = runs = stats.scored(table, score)
        if runs.empty:
            raise ValueError(_NOTHING_FINISHED)
        self.design, self.setting = design_of(runs), setting_of(runs)
        self.lower_is_better = lower_is_better or self.design.lower_is_better
        self.measure = score_label(runs, score)
        self.in_euros = " (€)" if self.measure.endswith(" (€)") else ""
        found = samples(table, score, lower_is_better, bounds)
        if len({sample.measure for sample in found}) > 1:
            raise ValueError("These scores are in different measures. Draw each contest by itself.")
        self.ranking = Ranking.of(found, level)
        board, self._of_means = self.ranking.board, of_means
        columns = ["played_by", "origin", "standard_error", *self.design.ranked_within]
        facts = runs.reindex(columns=list(dict.fromkeys(columns))).groupby(runs["player"]).first()
        self.board = board.assign(
            played_by=facts["played_by"],
            origin=facts["origin"],
            contest=_contests(facts[list(self.design.ranked_within)]),
        )
        # A mean that someone reported, and not a run.
        self.is_stated = facts["standard_error"].notna() & (board["runs"][facts.index] == 1)
        self._remarks: list[str] = []
        self.keep(board.index[board["mean"].notna()], "having no finished run")

    def keep(self, names: Iterable[str], why: str = "") -> None:
        """Draw only these players. With a reason, the others are named as left out."""
        kept = self.board.index.isin(list(names))
        if why and not kept.all():
            self._remarks.insert(0, f"Left out, {why}: {', '.join(self.board.index[~kept])}")
        self.board = self.board[kept]
        self.runs = self.runs[self.runs["player"].isin(self.board.index)]
        self.is_stated = self.is_stated[self.board.index]
        self.players, self.size = as_players(self.board), self._size()
        self.caveats = [*self._remarks, *self.caveats_on(self.board.index)]
        carried = {
            part for cell in column(self.runs, "caveat").dropna() for part in split(cell, "; ")
        }
        self.provenance = [note for note in self.caveats if any(part in note for part in carried)]
        self.details = self._notes(self.board.index, {"layout"})
        if len(each := [note for note in self.caveats if note.endswith(COLLAPSED)]) > 1:
            total = f"In all, {self.board['collapses'].sum():,} of {len(self.runs):,} {COLLAPSED}"
            self.caveats = [*(note for note in self.caveats if note not in each), total]
            self.details += each
        if len(contests := self.board["contest"].unique()) > 1:
            self.caveats.insert(0, f"Scores under {self.design.difference} cannot be compared")
            self.details.append(f"The groups are, in order: {'; '.join(contests)}")

    def caveats_on(self, names: Iterable[str]) -> list[str]:
        """The notes on these players that change how the figure is read."""
        return self._notes(names, {"runs", "estimates"} if self._of_means else {"runs"})

    def _notes(self, names: Iterable[str], kinds: set[str]) -> list[str]:
        notes = self.ranking.notes
        return grouped_notes({n: [x.text for x in notes[n] if x.on in kinds] for n in names})

    @property
    def is_single(self) -> bool:
        """Whether each player has one run, and nothing is known of its spread."""
        return bool((self.board["runs"] < 2).all() and not self.is_stated.any())

    @property
    def has_medians(self) -> bool:
        """Whether medians are worth showing. Over tasks they are only if means lack intervals."""
        is_needed = self.design.is_seeded or not has_values(self.board, "low")
        return is_needed and has_values(self.board, "median_low")

    @property
    def centre(self) -> str:
        """For a figure with one point a player: the mean, unless only medians have intervals."""
        is_median = has_values(self.board, "median_low") and not has_values(self.board, "low")
        return "median" if is_median else "mean"

    @property
    def points(self) -> pd.DataFrame:
        """The board, with that `centre` and its interval as `estimate`, `low` and `high`."""
        ends = ["median_low", "median_high"] if self.centre == "median" else ["low", "high"]
        low, high = (self.board[end] for end in ends)
        return self.board.assign(estimate=self.board[self.centre], low=low, high=high)

    def method(self, *statistics: str) -> str:
        """How the intervals of the `"median"` or the `"mean"`, or else the centre's, were made."""
        methods = {"median": self.ranking.median_method, "mean": self.ranking.mean_method}
        said = ". ".join(methods[name] for name in statistics or [self.centre])
        said = "Single scores have no intervals" if self.is_single else said
        said += "; lower is better" if self.lower_is_better else ""
        return said + ("; nominal, after adaptive stopping" if self.ranking.is_adaptive else "")

    @property
    def why_untested(self) -> str:
        """What to say on a figure in which no two players could be compared."""
        if not self.board["contest"].duplicated().any():
            return (
                "No player has a rival under the same conditions, so there is nothing to compare."
            )
        if (self.board["n"] < 2).all():
            return "With one run each, luck cannot be told from skill: any order is possible."
        return "No two players have enough comparable runs for a test: any order is possible."

    def _size(self) -> str:
        if self.is_stated.all():
            return f"n = {counted(len(self.board), 'reported mean')}"
        published = self.board.index[self.board["origin"].isin(["published"])]
        games = f"{counted(len(published), 'single game')} published by SantotoBench's author"
        runs, unit = self.runs[~self.runs["player"].isin(published)], self.design.unit
        if runs.empty:
            return f"n = {games}"
        each = runs.groupby("player")
        size = f"n = {count_of(each.size(), 'run')}"
        if unit in runs and runs[unit].notna().all():
            size += f" on {count_of(each[unit].nunique(), unit)}"
        size += " per player"
        if has_values(runs, "participant"):
            people = each["participant"].nunique()
            size += f", with {count_of(people[people > 0], 'participant')} in a cohort"
        return f"{size}, and {games}" if len(published) else size


def count_of(counts: pd.Series, noun: str) -> str:
    """Such as `1 run` or `3–5 runs`."""
    return f"{span(counts)} {noun if counts.max() == 1 else plural(noun)}"


def _contests(shared: pd.DataFrame) -> pd.Series:
    """What each player shares with its rivals, in words."""
    cells = shared.convert_dtypes().astype(object)
    words = (", ".join(f"{k} {v}" for k, v in row.dropna().items()) for _, row in cells.iterrows())
    return pd.Series([text or "not stated" for text in words], shared.index)


class Games:
    """The finished games in the table `turns` or `review`, of runs at the stand.

    In `turns`, players are labelled as on a leaderboard, and each `game` is numbered.
    """

    def __init__(self, runs: Any, table: str, columns: list[str]) -> None:
        data = table_of(runs, table)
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
        self._caveats = data.attrs.get("notes", [])
        if (unfinished := len(data.drop_duplicates(keys)) - len(self._first)) > 0:
            self._caveats = [
                f"{counted(unfinished, 'run')} left out, having no score",
                *self._caveats,
            ]
        # Rows may have been dropped from a review, so that its sums are not whole games'.
        total = self._first["turns"].sum() if "turns" in turns else 0
        self.is_partial = len(turns) < total
        if self.is_partial:
            which = f"Only {len(turns):,} of these runs' {total:,} turns are counted"
            self._caveats = [f"{which} (turns {span(turns['turn'])})", *self._caveats]

    def standings(self, score: pd.Series, **options: Any) -> Standings:
        """The players in order of a `score`, which is indexed by `game`."""
        of_a_turn = ["turn", "repricing_gain", "cost_usd"]
        games = self._first.drop(columns=of_a_turn, errors="ignore").assign(score=score)
        found = Standings(games, "score", **options)
        found.caveats = [*self._caveats, *found.caveats]
        return found
