"""Whether a question is settled, and if not, who should play next."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

from santoto.arguments import Positive, Probability, checked, takes
from santoto.stats.betting import loss_allowed, threshold
from santoto.stats.comparisons import Standings
from santoto.stats.samples import Bounds, Range, Sample, one_contest, provenance_of, samples
from santoto.stats.tables import Score, Table
from santoto.stats.wording import as_percent, plural, some

PILOT = 3  # runs; the fewest that give any idea of a spread
FINEST_TOLERANCE = 1e-3  # of the largest mean
Goal = Literal["winner", "order"]
# No number of runs can order an exact tie, so a tolerance of 0 will not do.
Tolerance = Annotated[Positive, takes("a number above 0: the largest gap that does not matter")]
Players = Annotated[str | list[str] | tuple[str, ...], takes("a player's name, or a list of names")]
Pair = tuple[int, int]  # the places of the player ahead and of its rival


@dataclass(frozen=True, repr=False)
class Verdict:
    """What the runs so far establish, as `verdict` returns it.

    - `settled`: whether the goal is reached, so that you can stop buying runs.
    - `leader`: the player who is ahead, whether or not that is established.
    - `loss_cap`: the largest loss on one day that the claim allows for. It is None if no loss is
      capped, because the claim holds outright or nothing is claimed.
    - `open_pairs`: the pairs of players that are still in doubt.
    - `next`: the players who should play again, best first.
    - `sentence`: what is established and what is not, ready to quote.
    - `method`: the test and the pairing, in words.
    - `goal`, `tolerance`, `level`: the question that was asked.
    - `bounds`: the lowest and highest possible scores, where they are known.
    """

    settled: bool
    leader: str
    loss_cap: float | None
    open_pairs: list[tuple[str, str]]
    next: list[str]
    sentence: str
    method: str
    goal: str
    tolerance: float
    level: float
    bounds: Range | None

    def __repr__(self) -> str:
        return f"{self.sentence}\n{self.method}"


@checked
def verdict(
    table: Table,
    tolerance: Tolerance,
    goal: Goal = "winner",
    score: Score = None,
    retired: Players = (),
    *,
    level: Probability = 0.95,
    bounds: Bounds | None = None,
    lower_is_better: bool = False,
) -> Verdict:
    """Say whether the winner, or the order, is settled, and if not, who should play next.

    You may ask after every run. Its sentence is false at most 5% of the time, for scores of any
    shape. No few runs can rule out a rare disaster, so the sentence states the largest loss that it
    allows for. It returns a `Verdict`.

    - `tolerance` is the largest gap in mean score that you do not care about.
    - `goal` is `"winner"`, for a player whom nobody beats by more than the tolerance, or `"order"`,
      for an order in which nobody beats a player above it by that much.
    - `retired` names players who can play no more. They are still ranked, but are never in `next`.
    - `bounds` are the lowest and highest possible scores. They ask for the outright claim, with no
      loss capped, which takes more runs. Tasks scored from 0 to 1 always get that one.
    - `score`, `level` and `lower_is_better` are as for `leaderboard`.
    """
    standings = Standings.of(one_contest(samples(table, score, lower_is_better, bounds)))
    found = standings.players
    names, limits = [sample.player for sample in found], found[0].limits
    retired = _checked_retired(retired, [*names, *table["player"].astype(str)])
    check_tolerance(tolerance, limits)
    if any(sample.stated for sample in found):
        raise ValueError("A verdict needs the runs themselves. leaderboard ranks published means.")
    width = outright_width(found, bounds)
    test = _Test(standings, tolerance, threshold(goal, len(found), level))
    cap, still_open = math.inf, []
    if due := [name for name, sample in zip(names, found, strict=True) if sample.n < PILOT]:
        said = [f"Nothing is established: fewer than {PILOT} runs of {some(due)}"]
    else:
        if len({sample.only for sample in found}) > 1:
            unit, others = found[0].design.unit, plural(found[0].design.occasion)
            raise ValueError(
                f"Repeats on one {unit} cannot be weighed against runs on other {others}."
            )
        pairs = itertools.combinations(range(len(found)), 2)
        losses = {p: test.loss(p, width) for p in pairs if goal == "order" or p[0] == 0}
        still_open = [pair for pair, loss in losses.items() if not loss]
        if still_open:
            due = test.to_play(still_open, width)
            said = [_doubt(names, still_open, tolerance, goal), *test.reasons(still_open, level)]
        else:
            if limits and not width:  # a pair may hold outright too
                span = limits[1] - limits[0]
                losses = {p: x for p, x in losses.items() if x < span and not test.loss(p, span)}
            cap = _rounded_down(min(losses.values(), default=math.inf))
            said = [_claim(found, tolerance, goal, cap)]
    said += [*_caveats(standings), *odd_tolerance(tolerance, found), *provenance_of(found)]
    return Verdict(
        settled=not (due or still_open),
        leader=names[0],
        loss_cap=cap if math.isfinite(cap) else None,
        open_pairs=[(names[i], names[j]) for i, j in still_open],
        next=[name for name in due if name not in retired],
        sentence=" ".join(f"{sentence}." for sentence in said),
        method=_method(standings, goal, level),
        goal=goal,
        tolerance=tolerance,
        level=level,
        bounds=limits,
    )


def outright_width(found: list[Sample], bounds: Bounds | None) -> float | None:
    """The width of the scores' range, if the outright claim is the one to test."""
    first = found[0]
    is_outright = bounds or first.pass_mark or not first.design.is_seeded
    return first.limits[1] - first.limits[0] if first.limits and is_outright else None


def check_tolerance(tolerance: float, limits: Range | None) -> None:
    """Refuse one that no gap could pass, since it was surely meant in another unit."""
    if limits and tolerance >= limits[1] - limits[0]:
        raise ValueError(
            f"tolerance should be in the unit of the scores, which run from {limits[0]:g} to "
            f"{limits[1]:g}, not {tolerance:g}."
        )


def odd_tolerance(tolerance: float, found: list[Sample]) -> Iterator[str]:
    """A note if it looks like points given for shares, or like a share given for euros."""
    largest = max((abs(sample.mean) for sample in found if sample.n), default=0)
    if 0 < largest <= 1 < tolerance or tolerance < min(1, largest * FINEST_TOLERANCE):
        yield (
            f"Check the tolerance: {tolerance:g} is in the unit of the scores, "
            f"whose means reach {largest:,.4g}"
        )


def _checked_retired(retired: Players, players: list[str]) -> list[str]:
    """A misspelt name would leave its player to be bought again."""
    names = [retired] if isinstance(retired, str) else list(retired)
    if unknown := [name for name in names if name not in players]:
        known = some(sorted(set(players)))
        raise ValueError(f"retired should be among the players ({known}), not {unknown[0]!r}.")
    return names


@dataclass(frozen=True)
class _Test:
    """The bets on one contest."""

    standings: Standings
    tolerance: float
    enough: float

    def loss(self, pair: Pair, width: float | None) -> float:
        """The largest loss that the pair's claim allows for in every view, or 0 if it is open."""
        views = [self.standings, self.standings.less_repricing, self.standings.by_batch]
        return min(self._loss(view, pair, width) for view in views if view)

    def _loss(self, view: Standings, pair: Pair, width: float | None, less: float = 0) -> float:
        if np.isnan(view.own.variance[pair]):
            return 0
        gaps = view.players[0].design.sign * view.gaps(*pair) - less
        return float(loss_allowed(gaps, self.tolerance, width, self.enough))

    def to_play(self, pairs: list[Pair], width: float | None) -> list[str]:
        """In each pair, whoever has fewer runs, or both, so that every run finds a partner."""
        found, honest, due = self.standings.players, self.standings.less_repricing, set()
        for i, j in pairs:
            # More runs are wasted on a rival who is shown to win once repricing is taken out.
            if not (honest and self._loss(honest, (j, i), width, 2 * self.tolerance)):
                due |= {k for k in (i, j) if found[k].n == min(found[i].n, found[j].n)}
        return [found[place].player for place in sorted(due)]

    def reasons(self, pairs: list[Pair], level: float) -> Iterator[str]:
        """Why pairs that look decided are open."""
        found, honest = self.standings.players, self.standings.less_repricing
        sign, days = found[0].design.sign, plural(found[0].design.occasion)
        repriced = [i for i, j in pairs if honest and sign * honest.own.estimate[i, j] < 0]
        if repriced:
            yield f"The lead of {some([found[i].player for i in repriced])} rests on repricing"
        beaten = self.standings.beaten(level)
        if any(beaten[pair] for pair in pairs):
            yield (
                f"The ranks say only who is better on most {days}; a verdict is about the average "
                "and may be asked after every run, so it needs more"
            )


def _rounded_down(loss: float) -> float:
    """To three figures. A smaller cap claims less, so the sentence stays true."""
    step = 10 ** (math.floor(math.log10(loss)) - 2) if math.isfinite(loss) else 0
    return float(f"{math.floor(loss / step + 1e-9) * step:.3g}") if step else loss


def _claim(found: list[Sample], tolerance: float, goal: str, cap: float) -> str:
    who = f"nobody beats {found[0].player}"
    if goal == "order":
        order = " > ".join(sample.player for sample in found)
        who = f"in the order {order}, nobody beats a player above it"
    claim = f"Established: {who} by more than {tolerance:g} on average"
    if math.isinf(cap):
        return f"{claim}, outright"
    claim += f", counting no lost {found[0].design.occasion} as worse than {cap:,g}"
    return f"{claim} (not yet outright)" if found[0].limits else claim


def _doubt(names: list[str], pairs: list[Pair], tolerance: float, goal: str) -> str:
    if goal == "order":
        doubts = some([f"{names[i]} against {names[j]}" for i, j in pairs])
        order = " > ".join(names)
        return f"Not established: the order {order} is in doubt, by {tolerance:g}, for {doubts}"
    rivals = some([names[j] for _, j in pairs])
    return (
        f"Not established: {names[0]} leads, but {rivals} may yet be better by more than "
        f"{tolerance:g}"
    )


def _caveats(standings: Standings) -> Iterator[str]:
    found = standings.players
    occasions = plural(found[0].design.occasion)
    if found[0].measure:
        yield f"The measure is the {found[0].measure.lower()}"
    if found[0].design.lower_is_better:
        yield "Lower is better"
    if found[0].only and found[0].n > 1:
        yield f"This holds for {found[0].only} only"
    for name in sorted({s.batches.column for s in found if s.batches and s.batches.size == 1}):
        yield f"This holds for these {plural(name)} only"
    unknown = np.isnan(standings.own.variance[np.triu_indices(len(found), 1)])
    if unknown.any() and min(sample.n for sample in found) >= PILOT:
        yield f"Players who share fewer than two {occasions} cannot be compared"
    if gaps := [f"{s.player} ({s.unfinished} of {len(s.runs)})" for s in found if s.unfinished]:
        yield f"Runs without a score are left out: {some(gaps)}"


def _method(standings: Standings, goal: str, level: float) -> str:
    paired = standings.own.paired[np.isfinite(standings.own.variance)]
    on = f"shared {plural(standings.players[0].design.unit)}"
    if not paired.all():
        on = f"{on}, or else runs paired at random" if paired.any() else "runs paired at random"
    also = ", with and without repricing" if standings.less_repricing else ""
    claims = "rivals" if goal == "winner" else "pairs"
    valid = f"anytime-valid at {as_percent(level)} over all {claims}"
    return f"A betting test on {on}{also}, which is {valid}."
