"""The one place that retries: with backoff, the oldest request first, and limited patience."""

from __future__ import annotations

import itertools
import math
import time
from collections.abc import Callable

import tenacity

from santoto.models import faults
from santoto.models.faults import Fault
from santoto.types import Reply

MAX_BILLED_TRIES = 4


class RequestQueue:
    """One model's requests that a rate limit holds up.

    Left to race, short requests would use up each minute's tokens before a long one could fit,
    and the games nearest their end would never finish.
    """

    def __init__(self) -> None:
        self.tickets = itertools.count()
        self.holds_until: dict[int, float] = {}  # by ticket: until when younger ones must wait
        self.last_success = -math.inf


class Tries:
    """The tries of one request."""

    def __init__(self, queue: RequestQueue) -> None:
        self.billed = 0
        self._queue, self._ticket = queue, next(queue.tickets)
        self._first_failure = math.inf
        self._faults: list[Fault] = []

    @property
    def poll_seconds(self) -> float:
        """How often to look whether it is this request's turn."""
        return max(faults.FIRST_WAIT / 4, 0.005)

    def take_turn(self) -> bool:
        """Whether no older request is held up. If so, this one is taken to be sent now."""
        holds, now = self._queue.holds_until, time.monotonic()
        if any(ticket < self._ticket and until > now for ticket, until in holds.copy().items()):
            return False
        if self._ticket in holds:  # a refusal comes quickly, so a reply need not be waited for
            holds[self._ticket] = now + faults.FIRST_WAIT
        return True

    def step_aside(self) -> None:
        """Stop holding up younger requests."""
        self._queue.holds_until.pop(self._ticket, None)

    def run(self, attempt: Callable[[], Reply], sleep: Callable[[float, Fault], object]) -> Reply:
        """Try until a passing fault has passed. One that lasts pauses the model."""
        backoff = tenacity.wait_random_exponential(
            faults.FIRST_WAIT, faults.LONGEST_WAIT, min=faults.FIRST_WAIT / 2
        )
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(self._is_worth_retrying),
            wait=lambda state: max(backoff(state), self._faults[-1].retry_after),
            stop=self._is_hopeless,
            sleep=lambda seconds: sleep(seconds, self._faults[-1]),  # type: ignore[arg-type]
        )
        try:
            reply = retrying(attempt)
        except tenacity.RetryError:
            raise self._giving_up() from None
        finally:
            self.step_aside()
        self._queue.last_success = time.monotonic()
        return reply

    def _is_worth_retrying(self, error: BaseException) -> bool:
        if not (isinstance(error, Fault) and error.kind in ("passing", "rate", "garbled")):
            return False
        self._faults.append(error)
        self._first_failure = min(self._first_failure, time.monotonic())
        if error.kind == "rate":
            self._queue.holds_until[self._ticket] = math.inf
        else:
            self.step_aside()
        return True

    def _is_hopeless(self, state: tenacity.RetryCallState) -> bool:
        """Patience runs from the first failure's arrival, and any success renews it."""
        since = max(self._first_failure, self._queue.last_success)
        waited = time.monotonic() - since + state.upcoming_sleep
        return self.billed >= MAX_BILLED_TRIES or waited > faults.PATIENCE

    def _giving_up(self) -> Fault:
        last = self._faults[-1]
        if self.billed < MAX_BILLED_TRIES:
            return Fault("model", f"it is not answering; run again later ({last})")
        serves_others = self._queue.last_success > self._first_failure
        why = f"{self.billed} tries that may have been billed brought no reply ({last})"
        return Fault("rejected" if serves_others else "model", why)
