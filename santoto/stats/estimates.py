"""The leaderboard, and intervals for each player."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from santoto.arguments import Probability, Whole, checked, listed, takes
from santoto.stats import balanced
from santoto.stats.comparisons import Standings, adaptive_caveat, rank_method
from santoto.stats.differences import Flags
from santoto.stats.means import (
    NO_INTERVAL,
    STATISTICS,
    UNBOUNDED,
    Bounds,
    Interval,
    Range,
    bootstrap,
    classical,
    mean_interval,
    range_of,
    unseen_collapse,
)
from santoto.stats.samples import Sample, contests, is_constant, samples, where_it_helps
from santoto.stats.tables import (
    Column,
    Table,
    column,
    is_true,
)
from santoto.stats.wording import as_percent, counted, grouped_notes, joined, noted, plural, split

REPRICING_LIMIT = 0.05  # of a score; a run that owes more than this to repricing is pointed out
NOMINAL = "nominal interval, after adaptive stopping"
MAX_RESAMPLED_VALUES = 50_000_000  # they are all held in memory: 400 MB
BOOTSTRAP_NEEDS = 30  # runs; with fewer, the percentile and BCa intervals are too narrow
_STATISTIC_NAMES = {"mean": "Means", "median": "Medians", "iqm": "Interquartile means"}
_COLUMNS = [
    *("n", "mean", "low", "high", "adjusted", "median", "worst", "rank_best", "rank_worst", "tier"),
    *("cost_usd", "runs", "unfinished", "repriced", "never_acted", "played_by", "origin", "note"),
]
Statistic = Literal["mean", "median", "iqm"]
Statistics = Annotated[
    Statistic | list[Statistic], takes("'mean', 'median', 'iqm' or a list of these")
]
# With fewer, a tail of 2.5% rests on one or two.
Resamples = Annotated[int, Field(ge=100), takes("a whole number, 100 or more")]


@checked
def leaderboard(
    table: Table,
    score: Column = "score",
    level: Probability = 0.95,
    *,
    bounds: Bounds | None = None,
    lower_is_better: bool = False,
) -> pd.DataFrame:
    """Rank the players, with an interval for each mean and the ranks that the data allow.

    `table` is runs, or any DataFrame with the columns `player` and `score`.

    - `score` names the column to rank by, and `lower_is_better` says which way.
    - `level` is the confidence level, for both the intervals and the ranks.
    - `bounds` are the lowest and highest possible scores. They give wider intervals, which allow
      for very bad runs that have not yet been seen. `(0, None)` is a lower bound alone.

    The result has a row for each player, best first:

    - `n`: the independent scores, such as seeds, with repeats averaged. For a cohort of people, it
      counts the participants.
    - `mean`, `low`, `high`: the mean score and its interval.
    - `adjusted`: the mean on like terms, which sets the order. It is there only if some player
      missed some seeds or tasks.
    - `median`, `worst`: over all finished runs. In a cohort's median, each day weighs the same.
    - `rank_best`, `rank_worst`: the ranks that the player may hold, for all players at once.
    - `tier`: a new tier starts at the first player who is shown to trail the best of the last one.
    - `cost_usd`: the mean cost of a finished run.
    - `runs`, `unfinished`: the runs that have a score, and those that have none.
    - `repriced`: the runs that owe over 5% of their score to repricing.
    - `never_acted`: the runs in which a model made no tool call.
    - `played_by`, `origin`: whether a model, a script or a person played, and in whose engine.
    - `note`: what the numbers cannot say. Read it.

    `attrs["method"]` and `attrs["rank_method"]` say how the intervals and the ranks were made.

    >>> table = pd.DataFrame({"player": list("aaabbb"), "score": [9, 10, 11, 1, 2, 3]})
    >>> leaderboard(table)["rank_worst"].to_dict()
    {'a': 1, 'b': 2}
    """
    found = samples(table, score, lower_is_better)
    ends, groups = range_of(bounds, found), contests(found)
    if ends == UNBOUNDED:  # a controlled score can leave any bounds
        groups = [where_it_helps(group) for group in groups]
    standings = [Standings.of(group) for group in groups]
    rows = [row for each in standings for row in _rows(each, level, ends, len(groups) > 1)]
    board = pd.DataFrame(rows).set_index("player")[_COLUMNS]
    board = board.astype(dict.fromkeys(["rank_best", "rank_worst", "tier"], "Int64"))
    if not any(each.is_ragged for each in standings):
        board = board.drop(columns="adjusted")
    used = [sample for group in groups for sample in group]
    collapse = unseen_collapse(used) if math.isinf(_worst_possible(found[0], ends)) else ""
    method = _method(used, level, ends)
    read_as = table.attrs.get("read_as", "") if score == "score" else ""
    notes = [method, read_as, collapse, *board_notes(board)]
    return noted(board, *notes, method=method, rank_method=rank_method(used, level))


def _worst_possible(sample: Sample, bounds: Range) -> float:
    return bounds[1] if sample.design.lower_is_better else bounds[0]


def _rows(
    standings: Standings, level: float, bounds: Range, among_others: bool
) -> Iterator[dict[str, object]]:
    group, better = standings.players, standings.beaten(level)
    tiers = _tiers(better, list(np.isfinite(standings.p_values).sum(axis=1)))
    ranked = sum(sample.n > 0 for sample in group)
    for place, (sample, tier) in enumerate(zip(group, tiers, strict=True)):
        row = _row(sample, mean_interval(sample, level, bounds))
        row |= {"adjusted": standings.adjusted[place], "tier": tier}
        row["rank_best"] = 1 + better[:, place].sum() if sample.n else None
        row["rank_worst"] = ranked - better[place].sum() if sample.n else None
        notes = [*standings.notes(place), *_notes(sample, row, bounds)]
        if among_others:
            shared = joined(sample.design.ranked_within)
            notes.append(f"ranked only among runs with the same {shared}")
        yield row | {"note": "; ".join(notes)}


def _method(found: list[Sample], level: float, bounds: Range) -> str:
    kind = "Student t intervals"
    if any(sample.pass_mark for sample in found):
        kind = "Clopper–Pearson intervals"
    if all(sample.stated for sample in found):
        kind += "" if bounds == UNBOUNDED else ", cut off at the bounds,"
    elif all(map(math.isfinite, bounds)):
        kind = f"Gaffke intervals for scores from {bounds[0]:g} to {bounds[1]:g}"
    elif bounds != UNBOUNDED:
        end, word = (bounds[0], "floor") if math.isfinite(bounds[0]) else (bounds[1], "ceiling")
        kind += f", with Gaffke's limit for a {word} of {end:g},"
    units = ("participant" if s.participants and s.only else s.unit for s in found if s.n > 1)
    sources = list(map(plural, units))
    over = " or ".join(dict.fromkeys(sources)) or "runs"
    if batches := [plural(s.batches.column) for s in found if s.batches and s.batches.size > 1]:
        over += f" and {batches[0]}"
    over = "from their stated standard errors" if all(s.stated for s in found) else f"over {over}"
    text = f"Means with {as_percent(level)} {kind} {over}"
    if any(sample.controlled for sample in found):
        text += ", regressed on a control"
    if found[0].design.lower_is_better:
        text += "; lower is better"
    return text + adaptive_caveat(found)


def _tiers(better: Flags, tested: Sequence[int]) -> Iterator[int | None]:
    tier, top = 0, None
    for player, has_tier in enumerate(tested):
        if has_tier and (top is None or better[top, player]):
            tier, top = tier + 1, player
        yield tier if has_tier else None


def _row(sample: Sample, interval: Interval) -> dict[str, object]:
    scores = sample.finished["score"]
    worst = scores.max() if sample.design.lower_is_better else scores.min()
    median = scores.median()
    if sample.participants:
        median = balanced.quantile(sample.finished, ["player"], "score").iloc[0]
    gains = column(sample.runs, "repricing_gain").astype(float)
    owed = gains > REPRICING_LIMIT * sample.runs.get("raw_score", sample.runs["score"]).abs()
    return {
        "player": sample.player,
        "n": int(sample.first("n") or 1) if sample.stated else sample.participants or sample.n,
        "mean": sample.mean,
        "low": interval.low,
        "high": interval.high,
        "median": np.nan if sample.stated else median,
        "worst": np.nan if sample.stated else worst,
        "cost_usd": sample.mean_of("cost_usd"),
        "runs": len(scores),
        "unfinished": sample.unfinished,
        "repriced": int(owed.sum()),
        "never_acted": int(is_true(sample.runs, "never_acted").sum()),
        "played_by": sample.first("played_by"),
        "origin": sample.first("origin"),
    }


def _why_no_interval(sample: Sample) -> str:
    if sample.stated:
        return "only a mean and its standard error are known"
    if sample.n < 2:
        return "one run, so no interval" if sample.n else "no finished run"
    alike = "identical" if is_constant(sample.array) else "mostly identical"
    return f"{alike} scores, which is not certainty, so no interval"


def _notes(sample: Sample, row: dict[str, object], bounds: Range) -> Iterator[str]:
    if pd.isna(row["low"]):
        yield _why_no_interval(sample)
    elif sample.n > 1 and is_constant(sample.array) and bounds == UNBOUNDED:
        mark = sample.pass_mark or 1
        yield f"identical scores, so the interval is an exact bound for scores from 0 to {mark:g}"
    if sample.batches and sample.batches.size == 1:
        yield f"one {sample.batches.column}, so this holds for that {sample.batches.column} only"
    if sample.participants > 1 and sample.unit != "run":
        days = counted(sample.n, sample.design.occasion)
        yield f"n counts participants, and the interval also allows for their {days}"
    if sample.only and sample.n > 1:
        yield f"repeats on {sample.only}, so this holds for that {sample.design.occasion} only"
    if sample.collapses and math.isinf(_worst_possible(sample, bounds)):
        yield "some runs collapsed, so the interval may be too narrow"
    if row["unfinished"] and sample.n:
        yield f"{row['unfinished']} of {len(sample.runs)} runs left out, having no score"
    if row["repriced"]:
        limit = as_percent(REPRICING_LIMIT)
        yield f"repricing made over {limit} of the score in {row['repriced']} of {row['runs']} runs"
    if column(sample.runs, "verified").eq(False).any():
        yield "not verified against our engine"
    if is_true(sample.runs, "second_try").any():
        yield "played after seeing that day"
    yield from sample.provenance
    if sample.is_adaptive:
        yield NOMINAL


def board_notes(board: pd.DataFrame) -> list[str]:
    """Each note of a leaderboard once, less the one that its method makes already."""
    return grouped_notes(
        {
            str(player): [note for note in split(text, "; ") if note != NOMINAL]
            for player, text in board["note"].items()
        }
    )


@checked
def intervals(
    table: Table,
    statistic: Statistics = "mean",
    method: Literal["percentile", "bca", "bootstrap-t"] | None = None,
    *,
    score: Column = "score",
    level: Probability = 0.95,
    resamples: Resamples = 10_000,
    seed: Whole = 0,
    bounds: Bounds | None = None,
    lower_is_better: bool = False,
) -> pd.DataFrame:
    """Estimate each player's mean, median or interquartile mean, with an interval.

    - `statistic` is `"mean"`, `"median"` or `"iqm"`, or a list of these.
    - `method` is best left out, since the defaults keep their coverage on few runs. They are the
      leaderboard's interval without a control, order statistics, and Yuen's t. For a bootstrap over
      seeds or tasks, give `"percentile"`, `"bca"` or `"bootstrap-t"`.
    - `resamples` and `seed` are for the bootstrap.
    - `score`, `level`, `bounds` and `lower_is_better` are as for `leaderboard`. Bounds widen the
      default interval of the mean, and only cut any other one short.

    The result has a row for each player and statistic, with the columns `statistic`, `n`,
    `estimate`, `low`, `high`, `level` and `note`. `level` is what the interval really reaches: with
    fewer than six runs, no interval for a median reaches 95%. The method is named under the table,
    and in `attrs["method"]`.
    """
    wanted, everyone = listed(statistic, "statistic"), samples(table, score, lower_is_better)
    rows, ends = [], range_of(bounds, everyone)
    most = MAX_RESAMPLED_VALUES // max(1, *(sample.n for sample in everyone))
    if method and resamples > most:
        raise ValueError(f"resamples should be at most {most:,} for these runs, not {resamples}.")
    units = {key for sample in everyone if sample.unit != "run" for key in sample.values.index}
    for sample in everyone:
        x = np.sort(sample.array)
        if sample.n < 2:
            found = [NO_INTERVAL] * len(wanted)
        elif method:
            found = bootstrap(x, wanted, method, level, resamples, seed)
        else:
            found = [classical(x, name, level) for name in wanted]
        for name, interval in zip(wanted, found, strict=True):
            is_known = sample.n and (name == "mean" or not sample.stated)
            estimate = float(STATISTICS[name][0](x)) if is_known else np.nan
            is_default_mean = name == "mean" and not method
            if is_default_mean:
                interval = mean_interval(sample, level, ends)
            low, high = np.clip(interval[:2], *ends)
            interval = interval._replace(low=low, high=high)
            if not interval.high - interval.low > 1e-9 * abs(estimate):
                interval = NO_INTERVAL
            notes = list(_interval_notes(sample, interval, method, level))
            if sample.batches and not (is_default_mean and sample.batches.size > 1):
                notes.append(f"holds for these {plural(sample.batches.column)} only")
            if sample.unit != "run" and not sample.design.is_seeded and sample.n < len(units):
                notes.append(f"over only {sample.n:,} of {counted(len(units), sample.unit)}")
            notes += sample.provenance
            rows.append([sample.player, name, sample.n, estimate, *interval, "; ".join(notes)])
    columns = ["player", "statistic", "n", "estimate", "low", "high", "level", "note"]
    report = pd.DataFrame(rows, columns=columns).set_index("player")
    said = [_statistic_method(everyone, name, method, resamples, level, ends) for name in wanted]
    if any("control_variate" in sample.runs for sample in everyone):
        said.append("The control is not used")
    return noted(report, *said, method=". ".join(said))


def _statistic_method(
    found: list[Sample],
    statistic: str,
    method: str | None,
    resamples: int,
    level: float,
    bounds: Range,
) -> str:
    if statistic == "mean" and not method:
        return _method(found, level, bounds)
    if method:
        kind = f"bootstrap intervals ({method}, {resamples:,} resamples)"
    else:
        kind = "intervals from order statistics" if statistic == "median" else "Yuen t intervals"
    text = f"{_STATISTIC_NAMES[statistic]} with {as_percent(level)} {kind}"
    return text if bounds == UNBOUNDED else f"{text}, cut off at the bounds"


def _interval_notes(
    sample: Sample, interval: Interval, method: str | None, level: float
) -> Iterator[str]:
    if interval is NO_INTERVAL:
        yield _why_no_interval(sample)
        return
    if interval.level < level:
        yield f"too few runs to reach {as_percent(level)}"
    if np.isinf(interval.high - interval.low):
        yield "too few runs for this method"
    if method in ("percentile", "bca") and sample.n < BOOTSTRAP_NEEDS:
        yield f"covers less than it claims below {BOOTSTRAP_NEEDS} runs"
    if sample.only:
        yield f"holds for {sample.only} only"
    if sample.is_adaptive:
        yield "nominal, after adaptive stopping"


@checked
def official(table: Table) -> pd.DataFrame:
    """Give the original SantotoBench's score: the median of a player's first three finished runs.

    A published game is such a median already. Any other game in its format is one run. The result
    has a row for each player, best first, with the columns `median_of_three` and `note`.
    """
    rows = []
    for sample in samples(table):
        first = sample.runs["score"].dropna().head(3)
        if len(first) == 3 or sample.first("origin") == "published":
            median, notes = first.median(), []
        else:
            median, notes = np.nan, [f"needs three finished runs, and has {len(first)}"]
        rows.append([sample.player, median, "; ".join(notes + sample.provenance)])
    board = pd.DataFrame(rows, columns=["player", "median_of_three", "note"]).set_index("player")
    return noted(board.sort_values(["median_of_three", "player"], ascending=[False, True]))
