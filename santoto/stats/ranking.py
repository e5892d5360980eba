"""Who is better than whom: the leaderboard, and the pairs that its ranks rest on."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from santoto.arguments import Probability, checked
from santoto.stats import differences, limits
from santoto.stats.differences import Differences, Flags, gap_interval
from santoto.stats.samples import (
    Bounds,
    Floats,
    Sample,
    Variance,
    as_array,
    best_first,
    contests,
    provenance_of,
    samples,
    unit_keys,
)
from santoto.stats.tables import Score, Table, column, is_true
from santoto.stats.wording import (
    NOMINAL_ONLY,
    Note,
    as_percent,
    counted,
    grouped_notes,
    joined,
    noted,
    plural,
)

UNPAIRED_WEIGHT = 1e-3  # against a shared unit: enough to place a player who shares none
REPRICING_LIMIT = 0.05  # of a score; a run that owes more than this to repricing is pointed out
_COLLAPSES = ["collapses", "collapse_low", "collapse_high"]


class Standings:
    """The players of one contest, and what their runs say of each pair at a confidence level."""

    def __init__(self, players: list[Sample], level: float) -> None:
        self.players, self.level, self.design = players, level, players[0].design
        self.scores, self.counts = as_array(players), np.array([sample.n for sample in players])
        self.pairs = self._differences()
        # Whether some pair is compared on fewer units than one of them played.
        self.is_ragged = bool((self.pairs.paired & (self.pairs.shared < self.counts)).any())
        fewer = np.minimum.outer(self.counts, self.counts)
        self.days = np.where(self.pairs.paired, self.pairs.shared, fewer)  # for each pair

    @classmethod
    def of(cls, group: list[Sample], level: float = 0.95) -> Standings:
        """The players in order of their `adjusted` means. `group` is in order of the plain ones."""
        by_mean = cls(group, level)
        return cls(best_first(group, by_mean.adjusted), level) if by_mean.is_ragged else by_mean

    def _differences(self) -> Differences:
        """The runs cannot tell for a single run, nor between one day's repeats and other days."""
        group, shape = self.players, (len(self.players),) * 2
        means = np.array([sample.mean for sample in group])
        variance, freedom = np.full((2, *shape), np.nan)
        shared, paired = np.zeros(shape), np.zeros(shape, dtype=bool)
        found = Differences(means[:, None] - means, variance, freedom, shared, paired)
        for only in {sample.only for sample in group}:
            rows = [i for i, sample in enumerate(group) if sample.only == only and sample.n > 1]
            if len(rows) > 1:
                like_terms = not self.design.is_seeded and all(group[i].unit != "run" for i in rows)
                among = differences.differences(self.scores[rows], like_terms, group[0].pass_mark)
                for into, values in zip(found, among, strict=True):
                    into[np.ix_(rows, rows)] = values
        extra = differences.welch(Variance(*np.transpose([sample.extra for sample in group])))
        whole = Variance(variance, np.maximum(freedom, 1)).plus(extra)
        # A published mean can be paired with nothing.
        apart = differences.welch(Variance(*np.transpose([sample.error for sample in group])))
        is_stated = [sample.stated is not None for sample in group]
        variance, freedom = np.where(np.logical_or.outer(is_stated, is_stated), apart, whole)
        np.fill_diagonal(variance, np.nan)
        return found._replace(variance=variance, freedom=freedom)

    @cached_property
    def adjusted(self) -> Floats:
        """Their means, allowing for the units that they missed."""
        adjusted = np.array([sample.mean for sample in self.players])
        if self.is_ragged:
            scored = np.flatnonzero(self.counts)
            among = np.ix_(scored, scored)
            weights = np.where(self.pairs.paired, self.pairs.shared, UNPAIRED_WEIGHT)
            fitted = differences.strengths(self.pairs.estimate[among], weights[among])
            fullest = self.counts[scored] == self.counts.max()
            adjusted[scored] = fitted + (adjusted[scored] - fitted)[fullest].mean()
        return adjusted

    @cached_property
    def less_repricing(self) -> Standings | None:
        """The same players without their gains from repricing, if there are any."""
        return self._as([sample.less_repricing for sample in self.players])

    @cached_property
    def by_batch(self) -> Standings | None:
        """The same players with a score for each batch, if their batches differ."""
        return self._as([sample.by_batch for sample in self.players])

    def _as(self, others: list[Sample]) -> Standings | None:
        is_same = all(map(operator.is_, others, self.players))
        return None if is_same else Standings(others, self.level)

    def gaps(self, i: int, j: int) -> Floats:
        """One player's scores less the other's, as pairings × days."""
        if i > j:
            return -self.gaps(j, i)
        return differences.daily_gaps(self.scores[i], self.scores[j], self.pairs.paired[i, j])

    def has_days(self, i: int, j: int) -> bool:
        """Whether the pair can be compared day by day. A published mean has no days."""
        return bool(self.days[i, j] > 1 and np.isfinite(self.pairs.variance[i, j]))

    def wins_most(self, i: int, j: int) -> bool:
        """Whether the first passes the sign test against the second."""
        return differences.wins_most(self.design.sign * self.gaps(i, j), self.level)

    @cached_property
    def p_values(self) -> Floats:
        """Each pair's t test, adjusted for testing all the pairs."""
        pairs, n = self.pairs, self.counts
        # Where every result is the same, the chance of that order is exact.
        by_chance = np.where(pairs.paired, 0.5**pairs.shared, 1 / special.comb(n[:, None] + n, n))
        is_sweep = (pairs.variance == 0) & (np.abs(pairs.estimate) > 1e-9 * np.abs(self.adjusted))
        return differences.holm(np.where(is_sweep, np.minimum(2 * by_chance, 1), pairs.p_values()))

    @cached_property
    def ahead(self) -> Flags:
        """Where the row passes both the t test and the sign test against the column."""
        ahead = (self.p_values < 1 - self.level) & (self.design.sign * self.pairs.estimate > 0)
        for i, j in np.argwhere(ahead):
            ahead[i, j] = not self.has_days(i, j) or self.wins_most(i, j)
        return np.asarray(ahead)

    @cached_property
    def beaten(self) -> Flags:
        """Where the row is shown to be better than the column, and not through repricing."""
        return self.ahead & (self.less_repricing or self).ahead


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
    players = samples(table, score, lower_is_better, bounds)
    found = Ranking.of(players, level)
    method = f"{found.median_method}{limits.in_measure(players[0])}. {found.mean_method}"
    line = f"{method}. {found.rank_method}" if found.tested else method
    line += f". All of this is {NOMINAL_ONLY}" if found.is_adaptive else ""
    read_as = table.attrs.get("read_as", "") if score in (None, "score") else ""
    notes = grouped_notes({name: [note.text for note in own] for name, own in found.notes.items()})
    return noted(found.board, line, read_as, *notes, method=method, rank_method=found.rank_method)


@dataclass(frozen=True)
class Ranking:
    """A leaderboard, with what is said of it in parts, for a figure to choose from."""

    board: pd.DataFrame
    notes: dict[str, list[Note]]  # by player
    tested: set[str]  # the players who could be compared with another
    is_adaptive: bool
    median_method: str
    mean_method: str
    rank_method: str

    @classmethod
    def of(cls, found: list[Sample], level: float) -> Ranking:
        """Rank each contest by itself."""
        groups = [Standings.of(group, level) for group in contests(found)]
        rows, notes, tested = [], {}, set()
        for each in groups:
            for place, sample in enumerate(each.players):
                row = _row(each, place)
                own = notes[sample.player] = [*_missed(each, place), *_notes(sample, row)]
                if len(groups) > 1:
                    shared = joined(sample.design.ranked_within)
                    own.append(Note(f"ranked only among runs with the same {shared}", "layout"))
                if sample.measure != found[0].measure:
                    own.append(Note(f"measured in {sample.measure.lower() or 'plain score'}"))
                if np.isfinite(each.p_values[place]).any():
                    tested.add(sample.player)
                rows.append(row | {"note": "; ".join(note.text for note in own)})
        board = pd.DataFrame(rows).set_index("player")
        board = board.astype(dict.fromkeys(["rank_best", "rank_worst"], "Int64"))
        if not any(each.is_ragged for each in groups):
            board = board.drop(columns="adjusted")
        if found[0].pass_mark or not found[0].design.is_seeded:
            board = board.drop(columns=_COLLAPSES)
        methods = limits.median_method(found, level), limits.mean_method(found, level)
        return cls(board, notes, tested, _is_adaptive(found), *methods, _rank_method(groups))


def _is_adaptive(found: list[Sample]) -> bool:
    return any(is_true(sample.runs, "adaptive").any() for sample in found)


def _rank_method(groups: list[Standings]) -> str:
    """What a rank claims, with the level that holds for any one pair whatever the scores' shape."""
    first, level = groups[0].players[0], groups[0].level
    if all(sample.stated for each in groups for sample in each.players):
        return f"Ranks by Welch tests on stated errors, Holm-corrected at {as_percent(level)}"
    days = np.concatenate([each.days[np.isfinite(each.p_values)] for each in groups])
    sure = as_percent(limits.guaranteed(min(days, default=np.inf), level))
    most = f"better on most {plural(first.design.occasion)}"
    if first.pass_mark or not first.design.is_seeded:
        most += " that are not tied"
    if any(each.less_repricing for each in groups):
        most += ", with and without repricing"
    return f"Ranks claim {most} (sign and Holm-corrected t tests; {sure} for each pair)"


def _row(standings: Standings, place: int) -> dict[str, Any]:
    sample, level, beaten = standings.players[place], standings.level, standings.beaten
    scores, has_runs = sample.finished["score"], sample.n and not sample.stated
    mean, median = limits.mean_interval(sample, level), limits.median_interval(sample, level)
    worst = scores.max() if sample.design.lower_is_better else scores.min()
    rate: Any = np.nan, np.nan
    if sample.n >= 3:  # fewer show no usual run. Repeats on a unit are one trial
        rate = limits.rate_limits(sample.n * (sample.collapses / len(scores)), sample.n, level)
    gains = column(sample.runs, "repricing_gain").astype(float)
    euros = column(sample.runs, "raw_score").fillna(sample.runs["score"])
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
        "repriced": int((gains > REPRICING_LIMIT * euros.abs()).sum()),
        "never_acted": int(is_true(sample.runs, "never_acted").sum()),
        "played_by": sample.first("played_by"),
        "origin": sample.first("origin"),
    }


def _missed(standings: Standings, place: int) -> Iterator[Note]:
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
        yield Note(f"not everyone met the same {occasions}, so luck is part of some gaps")
    elif any(not own & other for other in met):
        yield Note(f"not compared with those who met other {occasions}")
    if standings.pairs.paired[place].any() and len(own) < (everything := len(set().union(*met))):
        has = f"has a score on {len(own):,} of {everything:,} {occasions}"
        yield Note(f"{has}, so it is ranked on those that it shares", "estimates")


def _notes(sample: Sample, row: dict[str, Any]) -> Iterator[Note]:
    if sample.n < 2 and pd.isna(row["low"]):
        yield Note(limits.too_few(sample), "layout")
    if sample.participants > 1 and sample.unit != "run":
        days = counted(sample.n, sample.design.occasion)
        yield Note(f"n counts participants, and intervals also allow for their {days}", "estimates")
    if sample.collapses:
        yield Note(f"{sample.collapses} of {row['runs']} runs collapsed", "estimates")
    if row["repriced"]:
        made = f"repricing made over {as_percent(REPRICING_LIMIT)} of the score"
        yield Note(f"{made} in {row['repriced']} of {row['runs']} runs")
    yield from map(Note, sample.caveats)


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
    found = samples(table, score, lower_is_better)
    groups = [Standings.of(each, level) for each in contests(found)]
    pairs = pd.concat(map(_pairs, groups)).set_index(["player", "other"])
    method = _rank_method(groups) + (f"; {NOMINAL_ONLY}" if _is_adaptive(found) else "")
    typical = f"a typical {found[0].design.occasion}'s gap{limits.in_measure(found[0])}"
    intervals = f"Intervals are for {typical}"
    return noted(pairs, method, intervals, method=method, interval_method=intervals)


def _pairs(standings: Standings) -> pd.DataFrame:
    group, pairs, level = standings.players, standings.pairs, standings.level
    separated, passes_t = standings.beaten | standings.beaten.T, standings.p_values < 1 - level
    # Each t interval is as wide as the step of Holm's test that decided its pair.
    left = (np.isfinite(standings.p_values) & ~passes_t).sum() / 2
    tail = (1 - level) / 2 / np.maximum(left + passes_t, 1)
    half = Variance(pairs.variance, pairs.freedom).half_width(tail)
    low, notes = np.full(half.shape, np.nan), np.full(half.shape, "", dtype=object)
    for i, j in itertools.combinations(range(len(group)), 2):
        if np.isfinite(pairs.variance[i, j]):
            is_daily = standings.has_days(i, j) and not group[i].pass_mark
            gaps = standings.gaps(i, j) if is_daily else None
            ends = gap_interval(pairs.estimate[i, j], half[i, j], gaps, separated[i, j], level)
            low[i, j], low[j, i] = ends[0], -ends[1]
        said = [*_pair_notes(standings, i, j), *provenance_of([group[i], group[j]])]
        notes[i, j] = notes[j, i] = "; ".join(said)
    if group[0].limits:
        low = np.maximum(low, -np.ptp(group[0].limits))
    names, beats = np.array([sample.player for sample in group]), _beats(group, pairs.paired)
    beats_low, beats_high = limits.rate_limits(beats * standings.days, standings.days, level)
    squares = {
        "player": np.broadcast_to(names[:, None], low.shape),
        "other": np.broadcast_to(names, low.shape),
        "difference": pairs.estimate,
        "low": low,
        "high": 0 - low.T,
        "p_holm": standings.p_values,
        "separated": separated,
        "beats": beats,
        "beats_low": beats_low,
        "beats_high": beats_high,
        "paired": pairs.paired,
        "note": notes,
    }
    others = ~np.eye(len(group), dtype=bool)
    return pd.DataFrame({name: square[others] for name, square in squares.items()})


def _pair_notes(standings: Standings, i: int, j: int) -> Iterator[str]:
    """What a pair was compared on, and why one that looks decided is not separated."""
    a, b = standings.players[i], standings.players[j]
    days, is_paired = int(standings.days[i, j]), standings.pairs.paired[i, j]
    occasions = plural(a.design.occasion)
    if np.isnan(standings.pairs.variance[i, j]):
        why = "too few runs" if days < 2 else f"they share fewer than two {occasions}"
        yield f"not tested: {why}"
        return
    if is_paired and days < max(a.n, b.n):
        had = f"{a.player} has {a.n:,} and {b.player} {b.n:,}"
        yield f"on the {counted(days, a.design.occasion)} that they share, where {had}"
    elif not is_paired and "run" not in (a.unit, b.unit):
        yield f"they met different {occasions}"
    if standings.ahead[i, j] or standings.ahead[j, i]:
        if not (standings.beaten[i, j] or standings.beaten[j, i]):
            yield "not separated once repricing is taken out"
    elif standings.p_values[i, j] < 1 - standings.level:
        yield f"the means differ, but neither is shown to win most {occasions}"
    elif standings.has_days(i, j) and (standings.wins_most(i, j) or standings.wins_most(j, i)):
        yield f"one won most {occasions}, but its mean is not shown to be better"


def _beats(group: list[Sample], paired: np.ndarray) -> Floats:
    """Mann and Whitney's count, by binary search. Paired, it is made within each unit."""
    runs = pd.concat([sample.finished for sample in group])
    ends = np.cumsum([len(sample.finished) for sample in group])[:-1]
    _, ranks = np.unique(group[0].design.sign * runs["score"].to_numpy(), return_inverse=True)
    units = unit_keys(runs, group[0].design.unit).factorize()[0] if paired.any() else ranks * 0
    span = len(runs) + 1  # so that unit × span + rank sorts by unit, and then by score
    overall = [np.sort(own) for own in np.split(ranks, ends)]
    by_unit = [np.sort(own) for own in np.split(units * span + ranks, ends)]
    beats = np.full(paired.shape, np.nan)
    for i, j in itertools.combinations(range(len(group)), 2):
        if not (group[i].n and group[j].n) or group[i].stated or group[j].stated:
            continue
        mine, theirs = (by_unit[i], by_unit[j]) if paired[i, j] else (overall[i], overall[j])
        first = mine - mine % span
        start, stop = theirs.searchsorted(first), theirs.searchsorted(first + span)
        below = (theirs.searchsorted(mine) + theirs.searchsorted(mine, "right")) / 2 - start
        beats[i, j] = below.sum() / (stop - start).sum()
        beats[j, i] = 1 - beats[i, j]
    return beats
