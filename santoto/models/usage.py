"""Token counts and stated costs, from responses in which anything may be missing or wrong."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

Usage = dict[str, int | None]
LARGEST_AMOUNT = 1e12
TICKS_PER_DOLLAR = 1e10  # xAI's unit


def dig(data: Any, *path: str) -> Any:
    """A nested field of a response, or None."""
    for name in path:
        data = data.get(name) if isinstance(data, dict) else None
    return data


def amount(reported: Any) -> float | None:
    """A count or a cost; one that makes no sense is unknown."""
    with suppress(TypeError, ValueError, OverflowError):
        if 0 <= float(reported) < LARGEST_AMOUNT and not isinstance(reported, bool):
            return float(reported)
    return None


def added(first: Any, *others: Any) -> float | None:
    """A count with others that a provider may leave out. One that makes no sense spoils the sum."""
    amounts = [amount(first), *(amount(other) for other in others if other is not None)]
    return None if None in amounts else sum(each or 0 for each in amounts)


def counted(tokens_in: Any, tokens_out: Any, total: Any = None, **parts: Any) -> Usage:
    """Counts in which cached tokens are part of `tokens_in`, and reasoning of `tokens_out`."""
    given = {"tokens_in": tokens_in, "tokens_out": tokens_out, "total": total} | parts
    usage = {
        name: None if (n := amount(count)) is None else round(n) for name, count in given.items()
    }
    everything, read, written = usage.pop("total"), usage["tokens_in"], usage["tokens_out"]
    cache = (usage.get("tokens_cached") or 0) + (usage.get("tokens_cache_write") or 0)
    reasoning = usage.get("tokens_reasoning") or 0
    beside = (everything or 0) - (read or 0) - (written or 0)
    # A gateway that counts as Anthropic does: it shows in the cache's size, or in the total.
    if read is not None and (cache > read or cache == beside != reasoning):
        usage["tokens_in"] = read = read + cache
    if not read:  # every request has a prompt, so these counts were never filled in
        return dict.fromkeys(usage) | {"tokens_out": written or None}
    if written is not None:
        # Some servers count reasoning beside the completion, which shows in the total or its size.
        usage["tokens_out"] = max(
            written + reasoning if reasoning > written else written, (everything or 0) - read
        )
    return usage


def fewest_tokens(text: str) -> int:
    """What no tokenizer counts less than: nearly one token for each word, even a short one.

    >>> fewest_tokens("We sell bread and cider to people in the square. " * 100)
    850
    """
    return int(min(0.85 * len(re.findall(r"\w+", text)), len(text) / 5))


def stated_cost(usage: Any) -> float | None:
    """What a server says it billed. With the user's own key upstream, that is only its fee."""
    own = (
        amount(dig(usage, "cost"))
        or amount(dig(usage, "cost", "total_cost"))
        or amount(dig(usage, "estimated_cost"))
        or (amount(dig(usage, "cost_in_usd_ticks")) or 0) / TICKS_PER_DOLLAR
    )
    upstream = amount(dig(usage, "cost_details", "upstream_inference_cost"))
    if dig(usage, "is_byok") or (upstream or 0) > own:
        return upstream and upstream + own
    return own
