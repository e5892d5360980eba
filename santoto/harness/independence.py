"""Playing the games of a user's code, with no score that depends on another game."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from santoto.harness.jobs import Job, JobContext
from santoto.harness.players import isolated
from santoto.harness.replaying import by_chance, first_difference
from santoto.harness.sharing import Baton, Hold
from santoto.harness.upkeep import opened
from santoto.models.adapter import Adapter, Request
from santoto.models.faults import Fault
from santoto.store.loading import read_run
from santoto.store.run import Run
from santoto.types import Reply

CARRIES_NOTES = (
    "its code carries notes from one game into the next, in a global or a closure, so this game "
    "would depend on the others. Keep notes in .memory. Replayed now, an earlier game differs: {}"
)
SHARES_NOTES = (
    "its games were played side by side, and alone it plays otherwise, perhaps because they share "
    "a file or a global. Keep notes in .memory, or give it a new version and concurrency=1. "
    "It differs {}"
)


class Independence:
    """Passes the baton between a batch's agents, and replays a game where it may not suffice."""

    def __init__(self) -> None:
        self._baton = Baton()
        # Each of these is by agent.
        self._first_played: dict[int, Path] = {}
        self._interleaved: dict[int, list[tuple[Job, Path]]] = defaultdict(list)
        self._refusals: dict[int, str] = {}
        self._harmless: dict[int, str | None] = {}  # the last shared state that changed no play
        self._unrepeatable: set[int] = set()
        self._shares_nothing: set[int] = set()

    def play(self, job: Job, context: JobContext, stored: Sequence[Run]) -> None:
        """Play one game of an agent's or a script's."""
        assert job.script and job.script.identity and context.journal.path
        agent, path = id(job.script), context.journal.path
        baton = None if job.one_at_a_time else self._baton
        hold = Hold(baton, job.script.code, context.progress.spend)

        def send(adapter: Adapter, request: Request) -> Reply:
            hold.give_way()
            return context.send(adapter, request)

        if refusal := self._refusals.get(agent):
            raise Fault("rejected", refusal)
        hold.enter()
        try:
            is_known = hold.state in (job.script.identity.code, self._harmless.get(agent))
            if not is_known and agent not in self._unrepeatable:
                self._check_fresh_start(job, stored)
                self._harmless[agent] = hold.state
            self._first_played.setdefault(agent, path)
            job.play(replace(context, send=send, hold=hold))
        finally:
            hold.leave()
        if hold.was_interleaved:
            self._interleaved[agent].append((job, path))

    def _check_fresh_start(self, job: Job, stored: Sequence[Run]) -> None:
        """Raise a `Fault` if what earlier games left in a global or a closure changes its play."""
        own = (run for run in stored if run.info.setup_id == job.header.setup_id)
        earlier = next((run for run in own if run.status == "finished"), None)
        if not earlier and (first := self._first_played.get(id(job.script))):
            earlier = read_run(first)
        if earlier is None:
            return
        # On a copy, or the replay would itself leave notes for the next game.
        if not (difference := first_difference(job, earlier, isolated)):
            return
        if not (job.one_at_a_time and by_chance(job, {earlier: difference}, isolated)):
            refusal = CARRIES_NOTES.format(job.without_keys(difference))
            raise Fault("rejected", self._refusals.setdefault(id(job.script), refusal))
        self._unrepeatable.add(id(job.script))

    def withdraw_entangled(self) -> bool:
        """Take back the scores of games that shared something unseen. Says whether any did."""
        found = False
        for agent, games in self._interleaved.items():
            if agent in self._shares_nothing or not _is_entangled(*games[-1]):
                self._shares_nothing.add(agent)
                continue
            found = True
            for job, path in games:
                if difference := first_difference(job, run := read_run(path)):
                    with opened(run) as journal:
                        journal.withdraw(SHARES_NOTES.format(job.without_keys(difference)))
        self._interleaved.clear()
        return found


def _is_entangled(job: Job, path: Path) -> bool:
    difference = first_difference(job, run := read_run(path))
    return bool(difference and not by_chance(job, {run: difference}))
