"""Whether a question is settled, and if not, who should play next."""

from __future__ import annotations

import decimal
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np

from santoto.arguments import Positive, Probability, checked, takes
from santoto.stats.pairs import Standings
from santoto.stats.samples import Bounds, Floats, Range, Sample, one_contest, provenance_of, samples
from santoto.stats.tables import Score, Table
from santoto.stats.wording import as_percent, plural, some

PILOT = 3  # runs; the fewest that give any idea of a spread
FINEST_TOLERANCE = 1e-3  # of the largest mean
# Each gambler's reach, against the boldest's. The last few serve a tolerance far below the spread.
STEPS = 2.0 ** np.append(np.arange(20) / 2, range(10, 22, 2))
FIRST_WEALTH = 1 / STEPS / (1 / STEPS).sum()
BOLDEST = 3  # tolerances: the shortest reach, where the scores' range does not set it
# Of a gambler's wealth, in a day. More would let a clear loser go sooner, but a few lucky days
# would then pass the test under a low cap, where the plain mean disagrees.
MOST_GAINED = 1.5
RICHEST = 600  # the largest log wealth that is kept, so that sums do not overflow

Goal = Literal["winner", "order"]
# No number of runs can order an exact tie, so a tolerance of 0 will not do.
Tolerance = Annotated[Positive, takes("a number above 0: the largest gap that does not matter")]
Players = Annotated[str | list[str] | tuple[str, ...], takes("a player's name, or a list of names")]
Pair = tuple[int, int]  # the places of the player ahead and of its rival


@dataclass(frozen=True)
class Bets:
    """The test behind a verdict: a crowd of gamblers who bet, day by day, on the player ahead.

    A day's lead is its gap plus the tolerance. A gambler of reach r multiplies its wealth by
    1 + lead / r, kept within 0 to 2.5, and so counts no day as worse than −r. If the leads so
    counted average 0 or less, its bets are at best fair, as are those of every longer reach. By
    Ville's inequality, their joint wealth then ever reaches 1/α with a chance of at most α.
    """

    tolerance: float
    goal: str
    players: int
    level: float = 0.95
    width: float | None = None  # of the scores' range, if the outright claim is the one to test

    @classmethod
    def on(
        cls, found: list[Sample], tolerance: float, goal: str, level: float, bounds: Range | None
    ) -> Bets:
        """The claim is outright for `bounds`, and for tasks or passes that have a range."""
        first = found[0]
        check_tolerance(tolerance, first.limits)
        is_outright = bounds or first.pass_mark or not first.design.is_seeded
        width = first.limits[1] - first.limits[0] if first.limits and is_outright else None
        return cls(tolerance, goal, len(found), level, width)

    @property
    def pairs(self) -> list[Pair]:
        """Those that must be closed."""
        pairs = itertools.combinations(range(self.players), 2)
        return [pair for pair in pairs if self.goal == "order" or pair[0] == 0]

    @property
    def enough(self) -> float:
        """The wealth that closes a pair, with the error shared among them as Bonferroni would."""
        return len(self.pairs) / (1 - self.level)

    @property
    def reach(self) -> Floats:
        """Each gambler's. With a `width`, no day can be out of anyone's reach."""
        boldest = self.width - self.tolerance if self.width else BOLDEST * self.tolerance
        return np.asarray(boldest * STEPS)

    def wealth(self, leads: Floats, feared: Floats, times: float = 1) -> Floats:
        """Each gambler's wealth in place of the last axis, whose days each count so many `times`.

        One who cannot reach the `feared` loss is left with nothing, so every day counts in full.
        """
        gains = np.clip(leads[..., None, :] / self.reach[:, None], -1, MOST_GAINED)
        with np.errstate(divide="ignore"):
            logs = times * np.log1p(gains).sum(axis=-1)
        counts = True if self.width else self.reach >= feared[..., None]
        return np.asarray(FIRST_WEALTH * np.exp(np.minimum(logs, RICHEST)) * counts)

    def loss_allowed(self, gaps: Floats) -> Floats:
        """The largest loss on one day that the claim "not behind by the tolerance" allows for.

        `gaps` ends in pairings × days. It is 0 where the claim is not shown, and infinite where it
        is shown outright.
        """
        leads = gaps + self.tolerance
        # The best day's mirror image is feared too: what befell a rival may befall anyone.
        mirrored = leads.max(axis=-1) - 2 * leads.mean(axis=-1)
        each = self.wealth(leads, np.maximum(-leads.min(axis=-1), mirrored)).mean(axis=-2)
        is_shown = each[..., ::-1].cumsum(axis=-1)[..., ::-1] >= self.enough  # without bolder ones
        losses = np.inf if self.width else self.tolerance + self.reach
        return np.asarray(np.where(is_shown, losses, 0).max(axis=-1))

    def loss(self, standings: Standings, pair: Pair, less: float = 0) -> float:
        """The same for two players' gaps `less` so much, in the view that is least kind to them."""
        views = [view for view in (standings, standings.less_repricing, standings.by_batch) if view]
        if not all(view.has_days(*pair) for view in views):
            return 0
        gaps = [standings.design.sign * view.gaps(*pair) - less for view in views]
        return float(min(map(self.loss_allowed, gaps)))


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
    found = samples(table, score, lower_is_better, bounds)
    retired = _checked_retired(retired, [*(s.player for s in found), *table["player"].astype(str)])
    answer = verdict_on(found, tolerance, goal, level, bounds)
    return replace(answer, next=[name for name in answer.next if name not in retired])


def why_no_verdict(found: list[Sample]) -> str:
    """What keeps these players from any verdict, however many runs they add. It may be empty."""
    if any(sample.stated for sample in found):
        return "A verdict needs the runs themselves, and only means were reported"
    if min(sample.n for sample in found) >= PILOT and len({sample.only for sample in found}) > 1:
        unit, others = found[0].design.unit, plural(found[0].design.occasion)
        return f"Repeats on one {unit} cannot be weighed against runs on other {others}"
    return ""


def verdict_on(
    found: list[Sample],
    tolerance: float,
    goal: str,
    level: float = 0.95,
    bounds: Range | None = None,
) -> Verdict:
    """`verdict`, from samples."""
    standings = Standings.of(one_contest(found), level)
    found, cap, still_open = standings.players, math.inf, []
    names, bets = [s.player for s in found], Bets.on(found, tolerance, goal, level, bounds)
    if why := why_no_verdict(found):
        raise ValueError(f"{why}.")
    if due := [sample.player for sample in found if sample.n < PILOT]:
        said = [f"Nothing is established: fewer than {PILOT} runs of {some(due)}"]
    elif still_open := [pair for pair in bets.pairs if not bets.loss(standings, pair)]:
        due = _to_play(standings, bets, still_open)
        said = [_doubt(names, bets, still_open), *_reasons(standings, still_open)]
    else:
        cap = _cap(standings, bets)
        said = [_claim(found, bets, cap)]
    return Verdict(
        settled=not (due or still_open),
        leader=names[0],
        loss_cap=cap if math.isfinite(cap) else None,
        open_pairs=[(names[i], names[j]) for i, j in still_open],
        next=due,
        sentence=" ".join(f"{sentence}." for sentence in [*said, *caveats(found, tolerance)]),
        method=_method(standings, goal),
        goal=goal,
        tolerance=tolerance,
        level=level,
        bounds=found[0].limits,
    )


def check_tolerance(tolerance: float, limits: Range | None) -> None:
    """Refuse one that no gap could pass, since it was surely meant in another unit."""
    if limits and tolerance >= limits[1] - limits[0]:
        raise ValueError(
            f"tolerance should be in the unit of the scores, which run from {limits[0]:g} to "
            f"{limits[1]:g}, not {tolerance:g}."
        )


def caveats(found: list[Sample], tolerance: float = 0) -> Iterator[str]:
    """What is to be said of any verdict or forecast on these players."""
    if found[0].measure:
        yield f"The measure is the {found[0].measure.lower()}"
    if found[0].design.lower_is_better:
        yield "Lower is better"
    # It may be points given for shares, or a share given for euros.
    largest = max((abs(sample.mean) for sample in found if sample.n), default=0)
    if 0 < largest <= 1 < tolerance or 0 < tolerance < min(1, largest * FINEST_TOLERANCE):
        yield (
            f"Check the tolerance: {tolerance:g} is in the unit of the scores, "
            f"whose means reach {largest:,.4g}"
        )
    yield from provenance_of(found)


def _checked_retired(retired: Players, players: list[str]) -> list[str]:
    """A misspelt name would leave its player to be bought again."""
    names = [retired] if isinstance(retired, str) else list(retired)
    if unknown := [name for name in names if name not in players]:
        known = some(sorted(set(players)))
        raise ValueError(f"retired should be among the players ({known}), not {unknown[0]!r}.")
    return names


def _to_play(standings: Standings, bets: Bets, pairs: list[Pair]) -> list[str]:
    """In each pair, whoever has fewer runs, or both, so that every run finds a partner."""
    found, honest, due = standings.players, standings.less_repricing, set()
    for i, j in pairs:
        # More runs are wasted on a rival who is shown to win once repricing is taken out.
        if not (honest and bets.loss(honest, (j, i), less=2 * bets.tolerance)):
            due |= {k for k in (i, j) if found[k].n == min(found[i].n, found[j].n)}
    return [found[place].player for place in sorted(due)]


def _cap(standings: Standings, bets: Bets) -> float:
    """The least loss allowed for by a pair that does not hold outright too."""
    losses = {pair: bets.loss(standings, pair) for pair in bets.pairs}
    if limits := standings.players[0].limits:
        width = limits[1] - limits[0]
        outright = replace(bets, width=width)
        losses = {p: x for p, x in losses.items() if x < width and not outright.loss(standings, p)}
    # Down to three figures. A smaller cap claims less, so the sentence stays true.
    least = f"{min(losses.values(), default=math.inf):.12g}"
    return float(decimal.Context(3, decimal.ROUND_DOWN).create_decimal(least))


def _claim(found: list[Sample], bets: Bets, cap: float) -> str:
    who = f"nobody beats {found[0].player}"
    if bets.goal == "order":
        order = " > ".join(sample.player for sample in found)
        who = f"in the order {order}, nobody beats a player above it"
    claim = f"Established: {who} by more than {bets.tolerance:g} on average"
    if math.isinf(cap):
        return f"{claim}, outright"
    claim += f", counting no lost {found[0].design.occasion} as worse than {cap:,g}"
    return f"{claim} (not yet outright)" if found[0].limits else claim


def _doubt(names: list[str], bets: Bets, pairs: list[Pair]) -> str:
    gap = f"{bets.tolerance:g}"
    if bets.goal == "order":
        doubts = some(f"{names[i]} against {names[j]}" for i, j in pairs)
        return f"Not established: the order {' > '.join(names)} is in doubt, by {gap}, for {doubts}"
    rivals = some(names[j] for _, j in pairs)
    return f"Not established: {names[0]} leads, but {rivals} may yet be better by more than {gap}"


def _reasons(standings: Standings, pairs: list[Pair]) -> Iterator[str]:
    """Why pairs that look decided are open."""
    found, honest, design = standings.players, standings.less_repricing, standings.design
    repriced = [i for i, j in pairs if honest and design.sign * honest.pairs.estimate[i, j] < 0]
    if repriced:
        yield f"The lead of {some(found[i].player for i in repriced)} rests on repricing"
    days = plural(design.occasion)
    if any(standings.beaten[pair] for pair in pairs):
        yield (
            f"The ranks say only who is better on most {days}; a verdict is about the average "
            "and may be asked after every run, so it needs more"
        )
    if not all(standings.has_days(*pair) for pair in pairs):
        yield f"Players who share fewer than two {days} cannot be compared"


def _method(standings: Standings, goal: str) -> str:
    paired = standings.pairs.paired[np.isfinite(standings.pairs.variance)]
    on = f"shared {plural(standings.design.unit)}"
    if not paired.all():
        on = f"{on}, or else runs paired at random" if paired.any() else "runs paired at random"
    also = ", with and without repricing" if standings.less_repricing else ""
    claims = "rivals" if goal == "winner" else "pairs"
    valid = f"anytime-valid at {as_percent(standings.level)} over all {claims}"
    return f"A betting test on {on}{also}, which is {valid}."
