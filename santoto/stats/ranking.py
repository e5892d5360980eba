"""Who is better than whom: the leaderboard, and the pairs that its ranks rest on."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from santoto.arguments import Probability, checked
from santoto.stats import limits
from santoto.stats.pairs import Standings, pair_rows
from santoto.stats.samples import (
    Bounds,
    Floats,
    Sample,
    contests,
    samples,
)
from santoto.stats.tables import Score, Table, column, is_true
from santoto.stats.wording import (
    NOMINAL_ONLY,
    Detail,
    OnAverages,
    OnCollapses,
    as_percent,
    counted,
    grouped_notes,
    joined,
    noted,
    plural,
)

REPRICING_LIMIT = 0.05  # of a score; a run that owes more than this to repricing is pointed out
_COLLAPSES = ["collapses", "collapse_low", "collapse_high"]


@checked
def leaderboard(
    table: Table,
    score: Score = None,
    level: Probability = 0.95,
    *,
    bounds: Bounds | None = None,
    lower_is_better: bool = False,
) -> pd.DataFrame:
    """Rank the players, with an interval for each median and the ranks that the data allow.

    `table` is runs, or any DataFrame with the columns `player` and `score`.

    - `score` names the column to rank by, and `lower_is_better` says which way. By default it is
      the table's own measure, such as shares of the reference's score under `varied`.
    - `level` is the confidence level, for both the intervals and the ranks.
    - `bounds` are the lowest and highest possible scores, which a mean's interval needs.

    The result has a row for each player, best mean first:

    - `n`: the independent scores, such as seeds, with repeats averaged. For a cohort of people, it
      counts the participants.
    - `median`, `median_low`, `median_high`: the median of those scores, and its exact interval.
      `median_level` is what that guarantees, which is less than 95% below six runs.
    - `mean`, `low`, `high`: their mean, with an interval only if the scores' range is known.
    - `adjusted`: the mean on like terms, which sets the order. It is there only if some player
      missed some seeds or tasks.
    - `rank_best`, `rank_worst`: the ranks that the player may hold. One player is ranked above
      another if it is shown to be better on most days.
    - `worst`, `collapses`: the worst run, and how many were twice as bad as the player's usual one.
      `collapse_low` and `collapse_high` are an interval for their rate. Tasks have no collapses.
    - `cost_usd`: the mean cost of a finished run.
    - `runs`, `unfinished`: the runs that have a score, and those that have none.
    - `repriced`: the runs that owe over 5% of their score to repricing.
    - `never_acted`: the runs in which a model made no tool call.
    - `played_by`, `origin`: whether a model, a script or a person played, and in whose engine.
    - `note`: what the numbers cannot say.

    `attrs["method"]` and `attrs["rank_method"]` say how the intervals and the ranks were made.

    >>> table = pd.DataFrame({"player": list("aaabbb"), "score": [9, 10, 11, 1, 2, 3]})
    >>> leaderboard(table)["rank_worst"].to_dict()
    {'a': 1, 'b': 2}
    """
    found = Ranking(samples(table, score, lower_is_better, bounds), level)
    method = f"{found.median_method}{limits.in_measure(found.first)}. {found.mean_method}"
    line = f"{method}. {found.rank_method}" if found.tested else method
    line += f". All of this is {NOMINAL_ONLY}" if found.is_adaptive else ""
    read_as = table.attrs.get("read_as", "") if score in (None, "score") else ""
    notes = grouped_notes(found.notes)
    return noted(found.board, line, read_as, *notes, method=method, rank_method=found.rank_method)


@checked
def compare(
    table: Table,
    score: Score = None,
    level: Probability = 0.95,
    *,
    lower_is_better: bool = False,
) -> pd.DataFrame:
    """Compare each pair of players, on the seeds or tasks that they share where possible.

    `score`, `level` and `lower_is_better` are as for `leaderboard`. The result is indexed by
    `player` and `other`, with each pair in both directions:

    - `difference`: the mean of `player` less that of `other`.
    - `separated`: whether one of them is shown to be better on most days. Ranks rest on this.
    - `low`, `high`: an interval for the gap on a typical day. It leaves out 0 just where the pair
      is separated.
    - `p_holm`: the t test's p-value, corrected for the number of pairs. A pair must also pass a
      sign test, or be won on every day.
    - `beats`, `beats_low`, `beats_high`: how often a run of `player` does better than one of
      `other`, with a conservative interval. Ties count half.
    - `paired`: whether the comparison rests only on the seeds or tasks that both played.
    - `note`: what the numbers cannot say.

    The method is named under the table, and in `attrs["method"]`.
    """
    return Ranking(samples(table, score, lower_is_better), level).pairs


class Ranking:
    """Each contest ranked by itself. What is said of it is in parts, for figures to choose from."""

    def __init__(self, found: list[Sample], level: float) -> None:
        self.first, self.level = found[0], level
        self.groups = [Standings.of(group, level) for group in contests(found)]
        self.places = {
            sample.player: (group, place)
            for group in self.groups
            for place, sample in enumerate(group.players)
        }
        # The players who could be compared with another.
        self.tested = {n for n, (g, at) in self.places.items() if np.isfinite(g.p_values[at]).any()}
        self.is_adaptive = any(is_true(sample.runs, "adaptive").any() for sample in found)
        self.median_method = limits.median_method(found, level)
        self.mean_method = limits.mean_method(found, level)

    @cached_property
    def notes(self) -> dict[str, list[str]]:
        """Those on each player."""
        return {name: [*_missed(*at), *self._notes(*at)] for name, at in self.places.items()}

    def _notes(self, group: Standings, place: int) -> Iterator[str]:
        sample = group.players[place]
        runs = len(sample.finished)
        if sample.n < 2 and np.isnan(limits.mean_interval(sample, self.level).low):
            yield Detail(limits.too_few(sample))
        if sample.participants > 1 and sample.unit != "run":
            days = counted(sample.n, sample.design.occasion)
            yield OnAverages(f"n counts participants, and intervals also allow for their {days}")
        if sample.collapses:
            yield OnCollapses(f"{sample.collapses} of {runs} runs collapsed")
        if repriced := _repriced(sample):
            made = f"repricing made over {as_percent(REPRICING_LIMIT)} of the score"
            yield f"{made} in {repriced} of {runs} runs"
        yield from sample.caveats
        if len(self.groups) > 1:
            shared = joined(sample.design.ranked_within)
            yield Detail(f"ranked only among runs with the same {shared}")
        if sample.measure != self.first.measure:
            yield f"measured in {sample.measure.lower() or 'plain score'}"

    @cached_property
    def board(self) -> pd.DataFrame:
        """The table of `leaderboard`."""
        board = pd.DataFrame([_row(*at) for at in self.places.values()]).set_index("player")
        board = board.astype(dict.fromkeys(["rank_best", "rank_worst"], "Int64"))
        if not any(each.is_ragged for each in self.groups):
            board = board.drop(columns="adjusted")
        if self.first.pass_mark or not self.first.design.is_seeded:
            board = board.drop(columns=_COLLAPSES)
        return board.assign(note=["; ".join(own) for own in self.notes.values()])

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """The table of `compare`."""
        pairs = pd.concat(map(pair_rows, self.groups)).set_index(["player", "other"])
        method = self.rank_method + (f"; {NOMINAL_ONLY}" if self.is_adaptive else "")
        typical = f"a typical {self.first.design.occasion}'s gap{limits.in_measure(self.first)}"
        intervals = f"Intervals are for {typical}"
        return noted(pairs, method, intervals, method=method, interval_method=intervals)

    def gaps(self, player: str, other: str) -> Floats:
        """One player's scores less the other's, on each day of a pair that is `paired`."""
        (group, i), (_, j) = self.places[player], self.places[other]
        return group.gaps(i, j).ravel()

    @property
    def rank_method(self) -> str:
        """What a rank claims, and by which tests."""
        if all(sample.stated for each in self.groups for sample in each.players):
            level = as_percent(self.level)
            return f"Ranks by Welch tests on stated errors, Holm-corrected at {level}"
        most = f"better on most {plural(self.first.design.occasion)}"
        if self.first.pass_mark or not self.first.design.is_seeded:
            most += " that are not tied"
        if any(each.less_repricing for each in self.groups):
            most += ", with and without repricing"
        return f"Ranks claim {most} ({self.tests})"

    @property
    def tests(self) -> str:
        """Their names, with the level that holds for any one pair whatever the scores' shape."""
        days = np.concatenate([each.days[np.isfinite(each.p_values)] for each in self.groups])
        sure = as_percent(limits.guaranteed(min(days, default=np.inf), self.level))
        return f"sign and Holm-corrected t tests; {sure} for each pair"


def _row(standings: Standings, place: int) -> dict[str, Any]:
    sample, level, beaten = standings.players[place], standings.level, standings.beaten
    scores, has_runs = sample.finished["score"], sample.n and not sample.stated
    mean, median = limits.mean_interval(sample, level), limits.median_interval(sample, level)
    worst = scores.max() if sample.design.lower_is_better else scores.min()
    rate: Any = np.nan, np.nan
    if sample.n >= 3:  # fewer show no usual run. Repeats on a unit are one trial
        rate = limits.rate_limits(sample.n * (sample.collapses / len(scores)), sample.n, level)
    ranked = np.count_nonzero(standings.counts)
    return {
        "player": sample.player,
        "n": int(sample.first("n") or 1) if sample.stated else sample.participants or sample.n,
        "median": np.median(sample.array) if has_runs else np.nan,
        **{f"median_{name}": value for name, value in median._asdict().items()},
        "mean": sample.mean,
        "low": mean.low,
        "high": mean.high,
        "adjusted": standings.adjusted[place],
        "rank_best": 1 + beaten[:, place].sum() if sample.n else None,
        "rank_worst": ranked - beaten[place].sum() if sample.n else None,
        "worst": worst if has_runs else np.nan,
        **dict(zip(_COLLAPSES, [sample.collapses, *map(float, rate)], strict=True)),
        "cost_usd": sample.cost,
        "runs": len(scores),
        "unfinished": len(sample.runs) - len(scores),
        "repriced": _repriced(sample),
        "never_acted": int(is_true(sample.runs, "never_acted").sum()),
        "played_by": sample.first("played_by"),
        "origin": sample.first("origin"),
    }


def _repriced(sample: Sample) -> int:
    gains = column(sample.runs, "repricing_gain").astype(float)
    euros = column(sample.runs, "raw_score").fillna(sample.runs["score"])
    return int((gains > REPRICING_LIMIT * euros.abs()).sum())


def _missed(standings: Standings, place: int) -> Iterator[str]:
    """What the others met that a player did not.

    Runs that are all on one unit are paired with nothing, so nobody has missed that unit.
    """
    sample, occasions = standings.players[place], plural(standings.design.occasion)
    if not (own := sample.units):
        return
    met = [
        each.units for each in standings.players if each.units and (sample.only or not each.only)
    ]
    strangers = any(2 * len(own & other) <= min(len(own), len(other)) for other in met)
    if strangers and sample.design.is_seeded:
        yield f"not everyone met the same {occasions}, so luck is part of some gaps"
    elif any(not own & other for other in met):
        yield f"not compared with those who met other {occasions}"
    if standings.pairs.paired[place].any() and len(own) < (everything := len(set().union(*met))):
        has = f"has a score on {len(own):,} of {everything:,} {occasions}"
        yield OnAverages(f"{has}, so it is ranked on those that it shares")
