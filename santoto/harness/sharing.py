"""Keeping apart the games of an agent whose code writes to a global or a closure.

Only one game's code runs at a time, and it gives way while it waits for a model. One that has
written to something shared does not give way, so it ends as it would have alone.
"""

from __future__ import annotations

import threading
from dataclasses import dataclass, field

from santoto.harness.budget import RunSpend
from santoto.harness.fingerprint import fingerprint


class Disturbed(Exception):
    """Another game changed what this one had read, so it must be replayed from its start."""


@dataclass
class Baton:
    """Passed between all the agents' games of a batch."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    holder: object = None  # now, or last
    writers: int = 0


class Hold:
    """One game's claim on the baton."""

    def __init__(
        self,
        baton: Baton | None = None,
        code: object = None,
        spend: RunSpend | None = None,
    ) -> None:
        self._baton, self._code, self._spend = baton or Baton(), code, spend
        self._is_held = self._is_kept = False
        self._writers = -1
        self.state: str | None = None  # a digest of all that the code shares, as it was found
        self.was_interleaved = False

    def enter(self) -> None:
        """Wait until the code may run."""
        if self._is_held:
            return
        baton = self._baton
        baton.lock.acquire()
        self.was_interleaved |= self.state is not None and baton.holder is not self
        self._is_held, baton.holder = True, self
        if self._writers != baton.writers:
            before, self.state, self._writers = self.state, fingerprint(self._code), baton.writers
            if before not in (None, self.state):
                self._keep()
                raise Disturbed

    def give_way(self) -> None:
        """Let other games run, unless this one has written to what they share."""
        if self._is_held and not self._is_kept:
            if fingerprint(self._code) == self.state:
                self._is_held = False
                self._baton.lock.release()
            else:
                self._keep()

    def leave(self) -> None:
        """The game is over, or paused."""
        self.give_way()
        if self._is_held:
            self._baton.writers += 1
            self._is_held = False
            self._baton.lock.release()

    def _keep(self) -> None:
        self._is_kept = True
        if self._spend:
            self._spend.goes_first = True
