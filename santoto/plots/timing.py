"""How long a model took, from the times in its journal."""

import itertools
import math
from datetime import datetime

from santoto.store.events import AwaitedEvent, ReplyEvent
from santoto.store.journalfile import read_journal
from santoto.store.run import Run


def reply_seconds(run: Run) -> float:
    """The time from each request to its reply, in all, so that no pause counts. NaN if unknown."""
    if run.summary.get("tokens_out") is None:  # it may have been relayed, as through a terminal
        return math.nan
    if run.info.played_by != "model" or run.info.origin != "santoto" or not run.file:
        return math.nan
    waits = [
        (datetime.fromisoformat(reply.at) - datetime.fromisoformat(request.at)).total_seconds()
        for request, reply in itertools.pairwise(read_journal(run.file).history)
        if isinstance(request, AwaitedEvent) and isinstance(reply, ReplyEvent)
        if reply.seat == "reply" and request.at and reply.at
    ]
    return sum(waits) if waits else math.nan
