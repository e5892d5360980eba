"""Threads that an interrupt stops without abandoning what they are doing."""

from __future__ import annotations

import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import TypeVar

Item = TypeVar("Item")
TICK_SECONDS = 0.25


def work_through(
    lanes: Iterable[tuple[deque[Item], int]],
    work: Callable[[Item], object],
    tick: Callable[[], object],
    stop: Callable[[], object],
    cleanup: ExitStack,
) -> None:
    """Empty each queue with its number of threads, calling `tick` while waiting.

    An interrupt calls `stop` and waits on. A second one leaves `cleanup` until the threads end.
    """
    finished: list[threading.Event] = []

    def drain(queue: deque[Item], done: threading.Event) -> None:
        try:
            while (item := _next(queue)) is not None:
                work(item)
        finally:
            done.set()

    def wait() -> None:
        for done in finished:
            while not done.wait(TICK_SECONDS):
                tick()

    try:
        for queue, threads in lanes:
            for _ in range(min(threads, len(queue))):
                done = threading.Event()
                threading.Thread(target=drain, args=(queue, done), daemon=True).start()
                finished.append(done)
        wait()
    except BaseException:
        stop()
        print("Stopping. Waiting for replies that are already paid for.", file=sys.stderr)
        try:
            wait()
        except KeyboardInterrupt:  # the threads still record those replies, if they live
            later = cleanup.pop_all()
            threading.Thread(target=_close_after, args=(finished, later), daemon=True).start()
        raise


def _next(queue: deque[Item]) -> Item | None:
    try:
        return queue.popleft()
    except IndexError:
        return None


def _close_after(finished: list[threading.Event], cleanup: ExitStack) -> None:
    with cleanup:
        for done in finished:
            done.wait()
