"""Whether a question is settled, and if not, whose run would help most.

Evidence is the logarithm of an e-process, against the claim that one player is behind another by
more than a tolerance. While that claim is true, the chance that an e-process ever reaches 1/α is at
most α (Ville's inequality), however often it is looked at. None depends on the order of the runs.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Annotated

import numpy as np
from scipy import optimize, special

from santoto.arguments import Probability, checked, takes
from santoto.stats.comparisons import Standings, comparable
from santoto.stats.differences import Differences, Flags
from santoto.stats.means import UNBOUNDED, Bounds, Range, range_of, unseen_collapse
from santoto.stats.planning import Goal, Tolerance, odd_tolerance
from santoto.stats.samples import (
    Floats,
    Sample,
    as_array,
    controlled,
    one_contest,
    provenance_of,
    samples,
    single_batches,
)
from santoto.stats.tables import (
    Column,
    Table,
)
from santoto.stats.wording import as_percent, plural

# Gaps are expected to be about this many standard deviations. Any choice is valid; the first suits
# close rivals, and the second lets a clear loser go after a few runs.
SCALES = (0.7, 2.0)
# Shares of its wealth that each of a crowd of gamblers stakes: more of them small, for fine gaps.
STAKES = ((np.arange(32) + 0.5) / 32) ** 1.5
PILOT = 3  # runs; the fewest that give any idea of a spread
CONTROLS_SHARE = 0.25  # of the error, so that a control which does not help costs little
CHEAPEST = 0.02  # of the dearest run: a free one is not worth infinitely much
MOST_LISTED = 5  # names in a sentence
Players = Annotated[str | list[str] | tuple[str, ...], takes("a player's name, or a list of names")]


def t_evidence(margin: Floats, variance: Floats, freedom: Floats, n: Floats) -> Floats:
    """Lai's one-sided t e-process, for a mean `margin` of n normal scores whose true mean is ≤ 0.

    It is the Bayes factor of half-normal priors on the effect size. Where no spread was seen, each
    result counts as one toss of a coin.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        t = margin / np.sqrt(variance)
        factors = []
        for scale in SCALES:
            g = 1 + scale**2 * n
            rest = freedom + t**2 / g
            two_sided = (freedom + 1) / 2 * np.log((freedom + t**2) / rest) - np.log(g) / 2
            positive = special.stdtr(freedom + 1, t * np.sqrt((1 - 1 / g) * (freedom + 1) / rest))
            factors.append(two_sided + np.log(2 * positive / len(SCALES)))
        tosses = np.where(margin > 0, (n - 1) * np.log(2), -np.inf)
        return np.where(variance == 0, tosses, np.logaddexp.reduce(factors))


def betting_evidence(above_floor: Floats, mean: float) -> float:
    """Against "these scores, which cannot be below 0, average at most `mean`", for any shape.

    It is the gamblers' average wealth, when each bets on every score passing that mean
    (Waudby-Smith and Ramdas).
    """
    if mean <= 0:
        return np.inf
    values, counts = np.unique(above_floor, return_counts=True)
    wealth = np.log1p(STAKES[:, None] * (values / mean - 1)) @ counts
    return float(special.logsumexp(wealth) - np.log(len(STAKES)))


def bounded_evidence(a: Floats, b: Floats, paired: bool, tolerance: float, width: float) -> float:
    """Against "b is ahead of a by the tolerance or more", for scores from 0 to `width`.

    Each has a place for every occasion, with NaN where that player has no score.
    """
    if tolerance >= width:
        return np.inf
    if paired:
        gaps = a - b
        return betting_evidence(gaps[np.isfinite(gaps)] + width, width - tolerance)
    # Two bets multiply only if they are independent, so a shared day counts for one player.
    mine, theirs = a[np.isfinite(a)], b[np.isfinite(b) & np.isnan(a)]

    def against(mean: float) -> float:
        room = width - mean - tolerance
        return betting_evidence(mine, mean) + betting_evidence(width - theirs, room)

    # It is convex in the first player's true mean, and must hold for the least favourable one.
    search = {"bounds": (0, width - tolerance), "options": {"xatol": width * 1e-6}}
    return float(optimize.minimize_scalar(against, method="bounded", **search).fun)


def threshold(goal: str, players: int, level: float) -> float:
    """The log of the evidence that closes a pair, with the error shared as Bonferroni would.

    A winner is wrong only if it was cleared against the true best. An order can fail at any pair.
    """
    ways_to_err = players - 1 if goal == "winner" else players * (players - 1) / 2
    return math.log(ways_to_err / (1 - level))


def still_open(evidence: Floats, goal: str, level: float = 0.95) -> Flags:
    """The pairs that are not yet closed, above the diagonal. Players are in order, best first."""
    players = evidence.shape[-1]
    is_open = np.triu(~(evidence >= threshold(goal, players, level)), 1)
    if goal == "winner":
        is_open[..., 1:, :] = False
    return is_open


def to_play(is_open: Flags, paired: Flags, counts: Floats, costs: Floats) -> Flags:
    """Who should play next. Players are on the last axis, so simulated studies advance together.

    In a pair, that is whoever has fewer seeds, or both. Otherwise it is the run that takes most
    from the open pairs' variance per dollar, and those half as good, which can be played beside it.
    Spreads are taken as equal: a player that merely looked steady would never be put right.
    """
    is_open = is_open | np.swapaxes(is_open, -1, -2)
    own, other = counts[..., :, None], counts[..., None, :]
    share_of_variance = other / (own + other)
    worth = (share_of_variance * (is_open & ~paired)).sum(axis=-1) / ((counts + 1) * costs)
    is_best_value = (worth > 0) & (worth >= worth.max(axis=-1, keepdims=True) / 2)
    return np.asarray((is_open & paired & (own <= other)).any(axis=-1) | is_best_value)


@dataclass(frozen=True, repr=False)
class Verdict:
    """What the runs so far establish, as `verdict` returns it.

    - `settled`: whether the goal is reached, so that you can stop buying runs.
    - `leader`: the player who is ahead, whether or not that is established.
    - `open_pairs`: the pairs of players that are still in doubt.
    - `next`: the players who should play again, best first.
    - `sentence`: what is established and what is not, ready to quote.
    - `method`: the test and the pairing, in words.
    - `goal`, `tolerance`: the question that was asked.
    - `bounds`: the lowest and highest possible scores, or None if the test assumed normal scores.
    - `level`: the least chance that a settled verdict is right.
    """

    settled: bool
    leader: str
    open_pairs: list[tuple[str, str]]
    next: list[str]
    sentence: str
    method: str = ""
    goal: str = "winner"
    tolerance: float = math.nan
    bounds: Range | None = None
    level: float = 0.95

    def __repr__(self) -> str:
        return "\n".join(filter(None, [self.sentence, self.method]))


@checked
def verdict(
    table: Table,
    tolerance: Tolerance,
    goal: Goal = "winner",
    score: Column = "score",
    retired: Players = (),
    *,
    level: Probability = 0.95,
    bounds: Bounds | None = None,
    lower_is_better: bool = False,
) -> Verdict:
    """Say whether the winner, or the order, is settled, and if not, who should play next.

    You may ask after every run. If you stop when it is settled, you are wrong at most 5% of the
    time, provided that the scores are roughly normal. Each player first needs three independent
    scores, such as three seeds. It returns a `Verdict`.

    - `tolerance` is the largest gap in score that you do not care about.
    - `goal` is `"winner"`, for a player whom nobody beats by more than the tolerance, or `"order"`,
      for the order of all pairs that are further apart than that.
    - `score` names the column to rank by, and `lower_is_better` says which way.
    - `retired` names players who can play no more. They are still ranked, but are never in `next`.
    - `level` is the confidence level: 0.95 for that 5%.
    - `bounds` are the lowest and highest possible scores. With them, the 5% holds for scores of any
      shape, but more runs are needed. Pass-or-fail scores need none.
    """
    standings = Standings.of(one_contest(samples(table, score, lower_is_better)))
    found, gaps = standings.players, standings.own
    names, ends = [sample.player for sample in found], both_bounds(bounds, found)
    retired = _checked_retired(retired, [*names, *table["player"].astype(str)])
    notes = [*odd_tolerance(tolerance, found), *provenance_of(found)]
    provenance = "".join(f" {note}." for note in notes)
    if any(sample.stated for sample in found):
        raise ValueError("A verdict needs the runs themselves. leaderboard ranks published means.")
    answer = partial(
        Verdict,
        leader=names[0],
        goal=goal,
        tolerance=tolerance,
        bounds=None if ends == UNBOUNDED else ends,
        level=level,
    )
    if short := [sample.player for sample in found if sample.n < PILOT]:
        sentence = f"Nothing is established: fewer than {PILOT} runs of {_listed(short)}."
        return answer(
            settled=False,
            open_pairs=[],
            next=[name for name in short if name not in retired],
            sentence=sentence + provenance,
        )
    if len({sample.only for sample in found}) > 1:
        unit, others = found[0].design.unit, plural(found[0].design.occasion)
        raise ValueError(f"Repeats on one {unit} cannot be weighed against runs on other {others}.")

    evidence, method = _evidence(found, gaps, tolerance, ends)
    is_open = still_open(evidence, goal, level)
    pairs = [(names[i], names[j]) for i, j in zip(*np.nonzero(is_open), strict=True)]
    is_active = np.array([name not in retired for name in names])
    counts = np.array([sample.n for sample in found], dtype=float)
    costs = np.where(is_active, _costs(found), np.inf)
    plays = to_play(is_open, gaps.paired, counts, costs) & is_active
    sentence = " ".join([_sentence(names, pairs, tolerance, goal), *_caveats(standings, ends)])
    buy = [name for name, is_next in zip(names, plays, strict=True) if is_next]
    claims = "all rivals" if goal == "winner" else "all pairs"
    return answer(
        settled=not pairs,
        open_pairs=pairs,
        next=buy,
        sentence=sentence + provenance,
        method=f"{method}; anytime-valid at {as_percent(level)} over {claims} (Bonferroni).",
    )


def _checked_retired(retired: Players, players: list[str]) -> list[str]:
    """A misspelt name would leave its player to be bought again."""
    names = [retired] if isinstance(retired, str) else list(retired)
    if unknown := [name for name in names if name not in players]:
        known = _listed(sorted(set(players)))
        raise ValueError(f"retired should be among the players ({known}), not {unknown[0]!r}.")
    return names


def both_bounds(bounds: Bounds | None, found: list[Sample]) -> Range:
    """The bounds that were given, or those of pass-or-fail scores; both or neither."""
    if bounds is None and found and (mark := found[0].pass_mark):
        return 0, mark
    low, high = range_of(bounds, found)
    if math.isinf(low) != math.isinf(high):
        raise ValueError(f"A verdict needs both bounds, such as (0, 100), not {bounds!r}.")
    return low, high


def _evidence(
    found: list[Sample], gaps: Differences, tolerance: float, bounds: Range
) -> tuple[Floats, str]:
    """Against each "the column is better than the row by the tolerance", and the method's name."""
    tests, evidence = "Lai's t e-processes", _t_evidence(found, gaps, tolerance)
    if bounds != UNBOUNDED:
        tests = f"Betting e-processes for scores from {bounds[0]:g} to {bounds[1]:g}"
        by_betting = _bounded_evidence(found, gaps, tolerance, bounds)
        has_batches = any(sample.extra.value for sample in found)  # which only the t test counts
        evidence = np.minimum(evidence, by_betting) if has_batches else by_betting
    elif steadier := controlled(found):
        tests += ", with and without a control"
        evidence = np.fmax(
            evidence + math.log(1 - CONTROLS_SHARE),
            _t_evidence(steadier, comparable(steadier), tolerance) + math.log(CONTROLS_SHARE),
        )
    if gaps.paired.any():
        tests += f", paired on shared {plural(found[0].design.unit)}"
        if not gaps.paired[np.isfinite(gaps.variance)].all():
            tests += " where there are enough"
    else:
        tests += ", unpaired"
    return evidence, tests


def _t_evidence(found: list[Sample], gaps: Differences, tolerance: float) -> Floats:
    counts = np.array([sample.n for sample in found])
    n = np.where(gaps.paired, gaps.shared, 2 / (1 / counts[:, None] + 1 / counts))
    margin = found[0].design.sign * gaps.estimate + tolerance
    return t_evidence(margin, gaps.variance, gaps.freedom, np.minimum(n, gaps.freedom + 2))


def _bounded_evidence(
    found: list[Sample], gaps: Differences, tolerance: float, bounds: Range
) -> Floats:
    (low, high), scores = bounds, as_array(found)
    scores = high - scores if found[0].design.lower_is_better else scores - low
    evidence = np.full(gaps.variance.shape, np.nan)
    for i, j in zip(*np.nonzero(np.triu(np.isfinite(gaps.variance))), strict=True):
        paired = bool(gaps.paired[i, j])
        evidence[i, j] = bounded_evidence(scores[i], scores[j], paired, tolerance, high - low)
    return evidence


def _costs(found: list[Sample]) -> Floats:
    """An unknown cost is taken to be high."""
    costs = np.array([sample.mean_of("cost_usd") for sample in found])
    dearest = np.nanmax(np.append(costs, 0)) or 1.0
    return np.asarray(np.maximum(np.nan_to_num(costs, nan=dearest), CHEAPEST * dearest))


def _caveats(standings: Standings, bounds: Range) -> Iterator[str]:
    found = standings.players
    occasions = plural(found[0].design.occasion)
    if found[0].design.lower_is_better:
        yield "Lower is better."
    if found[0].only:
        yield f"This holds for {found[0].only} only."
    for name in single_batches(found):
        yield f"This holds for these {plural(name)} only."
    if standings.is_ragged:
        yield f"Each pair is compared on the {occasions} that it shares."
    if np.isnan(standings.own.variance[np.triu_indices(len(found), 1)]).any():
        yield f"Players who share fewer than two {occasions} cannot be compared."
    if gaps := [f"{s.player} ({s.unfinished} of {len(s.runs)})" for s in found if s.unfinished]:
        yield f"Runs without a score are left out: {_listed(gaps)}."
    if bounds != UNBOUNDED:
        return
    if collapsed := [sample.player for sample in found if sample.collapses]:
        yield f"Runs of {_listed(collapsed)} collapsed, which makes this less sure."
    if unseen := unseen_collapse(found):
        yield f"{unseen}."


def _listed(names: list[str]) -> str:
    shown, more = ", ".join(names[:MOST_LISTED]), len(names) - MOST_LISTED
    return f"{shown} and {more} more" if more > 0 else shown


def _sentence(names: list[str], pairs: list[tuple[str, str]], tolerance: float, goal: str) -> str:
    if goal == "order":
        order = " > ".join(names)
        if not pairs:
            return (
                f"Established: the order {order} is right for every pair further apart than "
                f"{tolerance:g}. Not established: the order of closer pairs."
            )
        open_pairs = _listed([f"{a} against {b}" for a, b in pairs])
        return (
            f"The order so far is {order}. Not established, to within {tolerance:g}: {open_pairs}."
        )
    rivals = [b for _, b in pairs]
    cleared = [name for name in names[1:] if name not in rivals]
    if not pairs:
        return (
            f"Established: no player is better than {names[0]} by more than {tolerance:g}. "
            "Not established: that it is strictly the best, or the order of the others."
        )
    known = f" Established: this is not so for {_listed(cleared)}." if cleared else ""
    return (
        f"Not established: {names[0]} leads, but {_listed(rivals)} may yet be better by more "
        f"than {tolerance:g}.{known}"
    )
