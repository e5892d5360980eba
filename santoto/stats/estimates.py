"""The leaderboard, and intervals for each player."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from santoto.stats import onesample
from santoto.stats.comparisons import adaptive_caveat, comparable, rank_method
from santoto.stats.differences import beaten
from santoto.stats.onesample import BOOTSTRAPS, STATISTICS, Interval
from santoto.stats.provenance import grouped_notes
from santoto.stats.samples import Sample, Table, checked_level, contests, is_constant, samples
from santoto.stats.wording import as_percent, joined, plural, split

REPRICING_LIMIT = 0.05
NOMINAL = "nominal interval, after adaptive stopping"
NO_INTERVAL = Interval(np.nan, np.nan, np.nan)
MAX_RESAMPLED_VALUES = 50_000_000


def leaderboard(
    table: Table, score: str = "score", *, level: float = 0.95, floor: float | None = None
) -> pd.DataFrame:
    """A row per player, best first. Read its `note` column: it says what the numbers cannot.

    n                      independent scores: sampling units, such as seeds, with repeats averaged
    mean, low, high        the mean and its Student t interval
    median, worst          over all finished runs
    rank_best, rank_worst  the ranks that the data allow, holding for all players together
    tier                   a new tier starts at the first player shown to trail the tier's best
    cost_usd               the mean cost of a finished run
    unfinished, repriced   runs without a score, and runs owing over 5% of it to repricing
    never_acted            runs in which a model made no tool call

    `floor`, the lowest possible score, widens intervals to allow for collapses not yet seen.

    >>> table = pd.DataFrame({"player": list("aaabbb"), "score": [9, 10, 11, 1, 2, 3]})
    >>> leaderboard(table)["rank_worst"].to_dict()
    {'a': 1, 'b': 2}
    """
    found, rows = samples(table, score), []
    groups = contests(found)
    for group in groups:
        gaps = comparable(group)
        better = beaten(gaps, checked_level(level))
        tested = list((np.isfinite(gaps.p_values()) & ~np.eye(len(group), dtype=bool)).sum(axis=1))
        ranked = sum(sample.n > 0 for sample in group)
        for i, (sample, tier) in enumerate(zip(group, _tiers(better, tested), strict=True)):
            row = _row(sample, _mean_interval(sample, level, floor))
            row |= {"rank_best": None, "rank_worst": None, "tier": tier}
            if sample.n:
                row["rank_best"] = 1 + better[:, i].sum()
                row["rank_worst"] = ranked - better[i].sum()
            notes = list(_notes(sample, row, floor))
            if len(groups) > 1:
                shared = joined(sample.design.ranked_within)
                notes.append(f"ranked only among runs with the same {shared}")
            rows.append(row | {"note": "; ".join(notes)})
    order = ["n", "mean", "low", "high", "median", "worst", "rank_best", "rank_worst", "tier"]
    order += ["cost_usd", "runs", "unfinished", "repriced", "never_acted", "kind", "note"]
    board = pd.DataFrame(rows).set_index("player")[order]
    board = board.astype(dict.fromkeys(["rank_best", "rank_worst", "tier"], "Int64"))
    units = " or ".join(dict.fromkeys(plural(sample.unit) for sample in found if sample.n > 1))
    kind = "Student t intervals" + ("" if floor is None else f", lowered for a floor of {floor:g}")
    board.attrs = {
        "method": f"Means with {as_percent(level)} {kind} over {units or 'runs'}"
        + adaptive_caveat(found),
        "rank_method": rank_method(found, level),
        "notes": board_notes(board),
    }
    return board


def _tiers(better: NDArray[np.bool_], tested: Sequence[int]) -> Iterator[int | None]:
    tier, top = 0, None
    for player, has_tier in enumerate(tested):
        if has_tier and (top is None or better[top, player]):
            tier, top = tier + 1, player
        yield tier if has_tier else None


def _mean_interval(sample: Sample, level: float, floor: float | None) -> Interval:
    x = sample.array
    if floor is not None and (sample.runs["score"] < floor).any():
        raise ValueError(f"{sample.player} has a score below the floor of {floor:g}.")
    if sample.n < 2:
        return NO_INTERVAL
    over_tasks = sample.unit != "run" and not sample.design.is_seeded
    on_unit_scale = over_tasks and x.min() >= 0 and x.max() <= 1
    if is_constant(x):
        unseen = 1 - ((1 - level) / 2) ** (1 / sample.n)  # the share of tasks that might differ
        bounded = Interval(x[0] * (1 - unseen), x[0] + (1 - x[0]) * unseen, level)
        return bounded if on_unit_scale else NO_INTERVAL
    if floor is not None:
        return onesample.floor_aware(x, floor, level)
    low, high, _ = onesample.classical(x, "mean", level)
    return (
        Interval(max(low, 0), min(high, 1), level) if on_unit_scale else Interval(low, high, level)
    )


def _row(sample: Sample, interval: Interval) -> dict[str, object]:
    scores = sample.runs["score"].dropna()
    gains = sample.runs.get("repricing_gain", sample.runs["score"] * 0).astype(float)
    owed = gains > REPRICING_LIMIT * sample.runs.get("raw_score", sample.runs["score"]).abs()
    return {
        "player": sample.player,
        "n": sample.n,
        "mean": sample.values.mean(),
        "low": interval.low,
        "high": interval.high,
        "median": scores.median(),
        "worst": scores.min(),
        "cost_usd": sample.mean_of("cost_usd"),
        "runs": len(scores),
        "unfinished": sample.unfinished,
        "repriced": int(owed.sum()),
        "never_acted": int(sample.runs.reindex(columns=["never_acted"]).eq(True).sum().iloc[0]),
        "kind": sample.first("kind"),
    }


def _why_no_interval(sample: Sample) -> str:
    if sample.n < 2:
        return "one run, so no interval" if sample.n else "no finished run"
    alike = "identical" if is_constant(sample.array) else "mostly identical"
    return f"{alike} scores, which is not certainty, so no interval"


def _notes(sample: Sample, row: dict[str, object], floor: float | None) -> Iterator[str]:
    if pd.isna(row["low"]):
        yield _why_no_interval(sample)
    elif is_constant(sample.array):
        yield "identical scores, so the interval is an exact bound for scores from 0 to 1"
    if sample.only and sample.n > 1:
        yield f"repeats on {sample.only}, so this holds for that {sample.design.occasion} only"
    if sample.collapses and floor is None:
        yield "some runs collapsed, so the interval may be too narrow"
    if row["unfinished"] and sample.n:
        yield f"{row['unfinished']} of {len(sample.runs)} runs left out, having no score"
    if row["repriced"]:
        yield f"repricing made over 5% of the score in {row['repriced']} of {row['runs']} runs"
    if "verified" in sample.runs and sample.runs["verified"].eq(False).any():
        yield "not verified against our engine"
    if "second_try" in sample.runs and sample.runs["second_try"].eq(True).any():
        yield "includes second tries at a day already seen"
    yield from sample.provenance
    if adaptive_caveat([sample]):
        yield NOMINAL


def board_notes(board: pd.DataFrame) -> list[str]:
    """Each note of a leaderboard once, less the one that its method makes already."""
    return grouped_notes(
        {
            str(player): [note for note in split(text, "; ") if note != NOMINAL]
            for player, text in board["note"].items()
        }
    )


def intervals(
    table: Table,
    statistic: str | Sequence[str] = "mean",
    method: str | None = None,
    *,
    score: str = "score",
    level: float = 0.95,
    resamples: int = 10_000,
    seed: int = 0,
) -> pd.DataFrame:
    """Each player's `mean`, `median` or `iqm` (interquartile mean), or several, with intervals.

    The default method keeps its coverage on few runs: Student's t, order statistics, and Yuen's t.
    `method` may instead be "percentile", "bca" or "bootstrap-t", which resample seeds. Below six
    runs no median interval reaches 95%, and `level` gives what the range does reach.
    """
    wanted = [statistic] if isinstance(statistic, str) else list(statistic)
    if not set(wanted) <= STATISTICS.keys() or method not in (None, *BOOTSTRAPS):
        raise ValueError(f"Statistics: {', '.join(STATISTICS)}. Methods: {', '.join(BOOTSTRAPS)}.")
    rows, level = [], checked_level(level)
    for sample in samples(table, score):
        x = np.sort(sample.array)
        if method and not 100 <= resamples <= MAX_RESAMPLED_VALUES / max(sample.n, 1):
            raise ValueError(
                f"Use 100 resamples or more, and {MAX_RESAMPLED_VALUES:,} values at most."
            )
        if sample.n < 2:
            found = [NO_INTERVAL] * len(wanted)
        elif method:
            found = onesample.bootstrap(x, wanted, method, level, resamples, seed)
        else:
            found = [onesample.classical(x, name, level) for name in wanted]
        for name, interval in zip(wanted, found, strict=True):
            estimate = float(STATISTICS[name][0](x)) if sample.n else np.nan
            if not interval.high - interval.low > 1e-9 * abs(estimate):
                interval = NO_INTERVAL
            notes = [*_interval_notes(sample, interval, method, level), *sample.provenance]
            rows.append([sample.player, name, sample.n, estimate, *interval, "; ".join(notes)])
    columns = ["player", "statistic", "n", "estimate", "low", "high", "level", "note"]
    return pd.DataFrame(rows, columns=columns).set_index("player")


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
    if method in ("percentile", "bca") and sample.n < 30:
        yield "covers less than it claims below 30 runs"
    if sample.only:
        yield f"holds for {sample.only} only"
    if adaptive_caveat([sample]):
        yield "nominal, after adaptive stopping"


def official(table: Table) -> pd.DataFrame:
    """The original's official score: the median of each player's first three finished runs.

    A published game is such a median already. Any other game in its format is one run.
    """
    rows = []
    for sample in samples(table):
        first = sample.runs["score"].dropna().head(3)
        if len(first) == 3 or sample.first("kind") == "published":
            median, notes = first.median(), []
        else:
            median, notes = np.nan, [f"needs three finished runs, and has {len(first)}"]
        rows.append([sample.player, median, "; ".join(notes + sample.provenance)])
    board = pd.DataFrame(rows, columns=["player", "median_of_three", "note"]).set_index("player")
    return board.sort_values("median_of_three", ascending=False)
