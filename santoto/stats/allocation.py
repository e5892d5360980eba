"""Whether a question is settled, and if not, whose run would help most."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from santoto.stats.differences import moderated, welch
from santoto.stats.planning import checked_question, one_contest
from santoto.stats.samples import Floats, Table, provenance_of
from santoto.stats.wording import plural

PILOT = 3


def threshold(goal: str, players: int) -> float:
    """The evidence that closes a pair. Not a theorem: benchmarks/calibration.py measures it."""
    return 20.0 + 3 * players if goal == "winner" else max(26.0, 5.0 * players)


def weigh(
    means: Floats, variances: Floats, counts: Floats, costs: Floats, tolerance: float, goal: str
) -> tuple[NDArray[np.bool_], Floats]:
    """The pairs still open, and what a run of each player is worth per dollar.

    Players are on the last axis, so that many simulated studies can advance together. The
    evidence is a mixture likelihood ratio against "the one behind is really better by more than
    the tolerance", which unlike a p-value may be looked at after every run.
    """
    players = means.shape[-1]
    spread, freedom = moderated(variances, counts - 1)
    variance, nu = welch(np.maximum(spread, 1e-12 * tolerance**2), freedom, counts)
    t2 = (np.abs(means[..., :, None] - means[..., None, :]) + tolerance) ** 2 / variance
    g = 1 + 1 / (1 / counts[..., :, None] + 1 / counts[..., None, :])
    log_evidence = np.log(2 / np.sqrt(g)) + (nu + 1) / 2 * np.log((nu + t2) / (nu + t2 / g))
    still_open = (log_evidence < np.log(threshold(goal, players))) & ~np.eye(players, dtype=bool)
    if goal == "winner":
        leads = np.arange(players) == means.argmax(axis=-1)[..., None]
        still_open &= leads[..., :, None] | leads[..., None, :]
    gain = np.maximum(spread, 1e-12 * tolerance**2) / (counts * (counts + 1))
    return still_open, (still_open / variance).sum(axis=-1) * gain / costs


def worth_buying(worth: Floats) -> NDArray[np.bool_]:
    """The best run, and those nearly as good, which can be played at the same time."""
    return np.asarray((worth > 0) & (worth >= worth.max(axis=-1, keepdims=True) / 2))


@dataclass(frozen=True, repr=False)
class Verdict:
    """What the runs so far establish. `next` names who should play again, most useful first."""

    settled: bool
    leader: str
    open_pairs: list[tuple[str, str]]
    next: list[str]
    sentence: str

    def __repr__(self) -> str:
        return self.sentence


def verdict(
    table: Table,
    tolerance: float,
    goal: str = "winner",
    score: str = "score",
    retired: Collection[str] = (),
) -> Verdict:
    """Whether the "winner", or the "order", is settled to within `tolerance`.

    It may be asked after every run: stopping when it says so is wrong in under 5% of simulated
    studies. Each player needs three runs first. `retired` players are never named to play next.
    """
    checked_question(goal, tolerance)
    found = one_contest(table, score)
    names = [sample.player for sample in found]
    provenance = "".join(f" {note}." for note in provenance_of(found))
    if short := [sample.player for sample in found if sample.n < PILOT]:
        sentence = f"Nothing is established: fewer than {PILOT} runs of {_listed(short)}."
        return Verdict(False, names[0], [], short, sentence + provenance)
    if len({sample.only for sample in found}) > 1:
        unit, others = found[0].design.unit, plural(found[0].design.occasion)
        raise ValueError(f"Repeats on one {unit} cannot be weighed against runs on other {others}.")

    costs = np.array([sample.mean_of("cost_usd") for sample in found])
    dearest = np.nanmax(np.append(costs, 0)) or 1.0
    # Free runs are not worth infinitely much, and an unknown cost is taken to be high.
    costs = np.maximum(np.nan_to_num(costs, nan=dearest), dearest / 50)
    means, variances, counts = np.array(
        [(sample.array.mean(), sample.array.var(ddof=1), sample.n) for sample in found]
    ).T
    still_open, worth = weigh(means, variances, counts, costs, tolerance, goal)
    worth[[name in retired for name in names]] = 0
    pairs = [(names[i], names[j]) for i, j in zip(*np.nonzero(np.triu(still_open)), strict=True)]
    buy = [names[i] for i in np.argsort(-worth, kind="stable") if worth_buying(worth)[i]]

    sentence = _sentence(names, pairs, tolerance, goal)
    if found[0].only:
        sentence += f" This holds for {found[0].only} only."
    if collapsed := [sample.player for sample in found if sample.collapses]:
        sentence += f" Runs of {_listed(collapsed)} collapsed, which makes this less sure."
    if gaps := [f"{s.player} ({s.unfinished} of {len(s.runs)})" for s in found if s.unfinished]:
        sentence += f" Runs without a score are left out: {_listed(gaps)}."
    return Verdict(not pairs, names[0], pairs, buy, sentence + provenance)


def _listed(names: list[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")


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
