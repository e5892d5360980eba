"""The leaderboard, and intervals for each player."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from santoto.arguments import Probability, Whole, checked, listed, takes
from santoto.stats.comparisons import NOMINAL_ONLY, Standings, in_measure, rank_method
from santoto.stats.limits import NO_INTERVAL, Interval, mean_interval, median_interval, rate_limits
from santoto.stats.samples import Bounds, Floats, Sample, contests, is_constant, samples
from santoto.stats.tables import Score, Table, column, is_true
from santoto.stats.wording import Note, as_percent, counted, grouped_notes, joined, noted, plural

REPRICING_LIMIT = 0.05  # of a score; a run that owes more than this to repricing is pointed out
MAX_RESAMPLED_VALUES = 50_000_000  # they are all held in memory: 400 MB
BOOTSTRAP_NEEDS = 30  # runs; with fewer, its intervals are too narrow
_COLLAPSES = ["collapses", "collapse_low", "collapse_high"]
Statistic = Literal["mean", "median", "iqm"]
Statistics = Annotated[
    Statistic | list[Statistic], takes("'mean', 'median', 'iqm' or a list of these")
]
# With fewer, a tail of 2.5% rests on one or two.
Resamples = Annotated[int, Field(ge=100), takes("a whole number, 100 or more")]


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
    method = f"{found.median_method}{in_measure(players[0])}. {found.mean_method}"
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
        groups = [Standings.of(group) for group in contests(found)]
        rows, notes, tested = [], {}, set()
        for each in groups:
            better, ranked = each.beaten(level), sum(sample.n > 0 for sample in each.players)
            for place, sample in enumerate(each.players):
                ranks = 1 + better[:, place].sum(), ranked - better[place].sum()
                row = _row(sample, level, each.adjusted[place], ranks if sample.n else (None, None))
                own = notes[sample.player] = [*each.notes(place), *_notes(sample, row)]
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
        medians = _median_method(found, list(board["median_level"].dropna()))
        methods = medians, _mean_method(found, level), rank_method(groups, level)
        return cls(board, notes, tested, any(sample.is_adaptive for sample in found), *methods)


def _over(found: list[Sample]) -> str:
    units = ["participant" if s.participants and s.only else s.unit for s in found if s.n > 1]
    batches = [s.batches.column for s in found if s.batches and s.batches.size > 1]
    over = " or ".join(map(plural, dict.fromkeys(units)))
    return f"over {over} and {plural(batches[0])}" if batches else f"over {over}"


def _median_method(found: list[Sample], levels: list[float]) -> str:
    if not levels:
        return "Medians have no intervals"
    span = " to ".join(map(as_percent, dict.fromkeys([min(levels), max(levels)])))
    return f"Medians have exact {span} intervals {_over(found)}"


def _mean_method(found: list[Sample], level: float) -> str:
    if limits := next((s.limits for s in found if s.limits and s.n > 1), None):
        scores = f"for scores from {limits[0]:g} to {limits[1]:g}"
        return f"Means have {as_percent(level)} Gaffke intervals {scores}"
    if any(sample.stated for sample in found):
        return f"Means have {as_percent(level)} t intervals from their stated standard errors"
    return "Means have no intervals" + ("" if found[0].limits else " without a known range")


def _row(sample: Sample, level: float, adjusted: float, ranks: tuple[Any, Any]) -> dict[str, Any]:
    scores, has_runs = sample.finished["score"], sample.n and not sample.stated
    mean, median = mean_interval(sample, level), median_interval(sample, level)
    worst = scores.max() if sample.design.lower_is_better else scores.min()
    rate: Any = np.nan, np.nan
    if sample.n >= 3:  # fewer show no usual run. Repeats on a unit are one trial
        rate = rate_limits(sample.n * (sample.collapses / len(scores)), sample.n, level)
    gains = column(sample.runs, "repricing_gain").astype(float)
    euros = column(sample.runs, "raw_score").fillna(sample.runs["score"])
    return {
        "player": sample.player,
        "n": int(sample.first("n") or 1) if sample.stated else sample.participants or sample.n,
        "median": np.median(sample.array) if has_runs else np.nan,
        **{f"median_{name}": value for name, value in median._asdict().items()},
        "mean": sample.mean,
        "low": mean.low,
        "high": mean.high,
        "adjusted": adjusted,
        "rank_best": ranks[0],
        "rank_worst": ranks[1],
        "worst": worst if has_runs else np.nan,
        **dict(zip(_COLLAPSES, [sample.collapses, *map(float, rate)], strict=True)),
        "cost_usd": sample.mean_of("cost_usd"),
        "runs": len(scores),
        "unfinished": sample.unfinished,
        "repriced": int((gains > REPRICING_LIMIT * euros.abs()).sum()),
        "never_acted": int(is_true(sample.runs, "never_acted").sum()),
        "played_by": sample.first("played_by"),
        "origin": sample.first("origin"),
    }


def _too_few(sample: Sample) -> str:
    if sample.stated:
        return "only a mean and its standard error are known"
    return "one run, so no interval" if sample.n else "no finished run"


def _notes(sample: Sample, row: dict[str, Any]) -> Iterator[Note]:
    occasion = sample.design.occasion
    if sample.n < 2 and pd.isna(row["low"]):
        yield Note(_too_few(sample), "layout")
    if sample.batches and sample.batches.size == 1:
        yield Note(f"this holds for its one {sample.batches.column} only")
    if sample.participants > 1 and sample.unit != "run":
        days = counted(sample.n, occasion)
        yield Note(f"n counts participants, and intervals also allow for their {days}", "estimates")
    if sample.only and sample.n > 1:
        yield Note(f"repeats on {sample.only}, so this holds for that {occasion} only")
    if sample.collapses:
        yield Note(f"{sample.collapses} of {row['runs']} runs collapsed", "estimates")
    if row["unfinished"] and sample.n:
        yield Note(f"{row['unfinished']} of {len(sample.runs)} runs left out, having no score")
    if row["repriced"]:
        made = f"repricing made over {as_percent(REPRICING_LIMIT)} of the score"
        yield Note(f"{made} in {row['repriced']} of {row['runs']} runs")
    if column(sample.runs, "verified").eq(False).any():
        yield Note("not verified against our engine")
    if is_true(sample.runs, "second_try").any():
        yield Note("played after seeing that day")
    yield from map(Note, sample.provenance)


@checked
def intervals(
    table: Table,
    statistic: Statistics = "mean",
    method: Literal["t", "percentile", "basic", "bca"] | None = None,
    *,
    score: Score = None,
    level: Probability = 0.95,
    resamples: Resamples = 10_000,
    seed: Whole = 0,
    bounds: Bounds | None = None,
    lower_is_better: bool = False,
) -> pd.DataFrame:
    """Estimate each player's mean, median or interquartile mean, with an interval.

    - `statistic` is `"mean"`, `"median"` or `"iqm"`, or a list of these.
    - Without a `method`, you get only the leaderboard's intervals, which hold for any scores.
      `"t"` is Student's for the mean and Yuen's for the interquartile mean. `"percentile"`,
      `"basic"` and `"bca"` are SciPy's bootstraps. On a few real runs, these all cover less than
      they claim.
    - `resamples` and `seed` are for the bootstrap.
    - `score`, `level`, `bounds` and `lower_is_better` are as for `leaderboard`.

    The result has a row for each player and statistic, with the columns `statistic`, `n`,
    `estimate`, `low`, `high`, `level` and `note`. The method is named under the table, and in
    `attrs["method"]`.
    """
    wanted, rows = listed(statistic, "statistic"), []
    everyone = samples(table, score, lower_is_better, bounds)
    most = MAX_RESAMPLED_VALUES // max(1, *(sample.n for sample in everyone))
    if method not in (None, "t") and resamples > most:
        raise ValueError(f"resamples should be at most {most:,} for these runs, not {resamples}.")
    if method == "t" and "median" in wanted:
        raise ValueError("A median has no t interval. Leave out method for its exact one.")
    units = set().union(*(sample.units for sample in everyone))
    for sample in everyone:
        for name in wanted:
            is_known = sample.n and (name == "mean" or not sample.stated)
            estimate = float(_STATISTICS[name](sample.array)) if is_known else np.nan
            if method:
                interval = _by_name(sample, name, method, level, resamples, seed)
            else:
                exact = {"mean": mean_interval, "median": median_interval}.get(name)
                interval = exact(sample, level) if exact else NO_INTERVAL
            notes = [*_interval_notes(sample, interval, method), *sample.provenance]
            if not sample.design.is_seeded and 1 < len(sample.units) < len(units):
                notes.append(f"over only {sample.n:,} of {counted(len(units), sample.unit)}")
            rows.append([sample.player, name, sample.n, estimate, *interval, "; ".join(notes)])
    columns = ["player", "statistic", "n", "estimate", "low", "high", "level", "note"]
    report = pd.DataFrame(rows, columns=columns).set_index("player")
    if method:
        kind = "t" if method == "t" else f"bootstrap ({method}, {resamples:,} resamples)"
        said = f"Nominal {as_percent(level)} {kind} intervals, which a rare collapse can upset"
    else:
        levels = list(report["level"][report["statistic"] == "median"].dropna())
        each = {"mean": _mean_method(everyone, level), "median": _median_method(everyone, levels)}
        said = ". ".join(each.get(name, "Interquartile means have no intervals") for name in wanted)
    said += in_measure(everyone[0])
    return noted(report, said, method=said)


def _iqm(x: Floats, axis: int = -1) -> Floats:
    n = x.shape[axis]
    return np.asarray(np.sort(x, axis).take(range(n // 4, n - n // 4), axis).mean(axis))


_STATISTICS: dict[str, Any] = {"mean": np.mean, "median": np.median, "iqm": _iqm}


def _by_name(
    sample: Sample, statistic: str, method: str, level: float, resamples: int, seed: int
) -> Interval:
    from scipy import stats  # which is slow to load

    x = np.sort(sample.array)
    if sample.n < 2 or is_constant(x):
        return NO_INTERVAL
    with warnings.catch_warnings(action="ignore"):  # where it finds no interval, a note says so
        if method != "t":
            options = {"n_resamples": resamples, "confidence_level": level, "method": method}
            ends = stats.bootstrap((x,), _STATISTICS[statistic], rng=seed, **options)
            ends = ends.confidence_interval
        elif statistic == "mean":
            variance, freedom = sample.error
            ends = stats.t.interval(level, freedom, sample.mean, np.sqrt(variance))
        else:
            test = stats.ttest_ind(x, np.zeros_like(x), trim=0.25, equal_var=False)
            ends = test.confidence_interval(level)
    low, high = np.clip(ends, *sample.limits or (-np.inf, np.inf))
    return Interval(low, high, level) if low < high else NO_INTERVAL


def _interval_notes(sample: Sample, interval: Interval, method: str | None) -> Iterator[str]:
    if interval is NO_INTERVAL:
        why = "mostly identical scores" if method else 'no exact interval, but method="t" gives one'
        yield _too_few(sample) if sample.n < 2 else why
        return
    if method not in (None, "t") and sample.n < BOOTSTRAP_NEEDS:
        yield f"covers less than it claims below {BOOTSTRAP_NEEDS} runs"
    if sample.batches and (method or sample.batches.size == 1):
        yield f"holds for these {plural(sample.batches.column)} only"
    if sample.only:
        yield f"holds for {sample.only} only"
    if sample.is_adaptive:
        yield NOMINAL_ONLY


@checked
def official(table: Table) -> pd.DataFrame:
    """Give the original SantotoBench's score: the median of a player's first three finished runs.

    A published game is such a median already. Any other game in its format is one run. The result
    has a row for each player, best first, with the columns `median_of_three` and `note`.
    """
    rows = []
    for sample in samples(table, "score"):
        first = sample.runs["score"].dropna().head(3)
        if len(first) == 3 or sample.first("origin") == "published":
            median, notes = first.median(), []
        else:
            median, notes = np.nan, [f"needs three finished runs, and has {len(first)}"]
        rows.append([sample.player, median, "; ".join(notes + sample.provenance)])
    board = pd.DataFrame(rows, columns=["player", "median_of_three", "note"]).set_index("player")
    return noted(board.sort_values(["median_of_three", "player"], ascending=[False, True]))
