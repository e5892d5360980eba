"""Whether a reply names the model that was asked for."""

from __future__ import annotations

import re
from functools import lru_cache

# A date or a build, or a word for how one model is released or stored.
_EDITION = re.compile(
    r"\d{4}-\d\d-\d\d|\d{8}|\b(\d\d-\d\d(-\d{4})?|\d{4}|0\d\d)$|preview|latest|\.gguf|:(free|nitro)"
)


@lru_cache(maxsize=1024)
def is_same_model(asked: str, answered: str) -> bool:
    """Whether they differ only as a model and its dated snapshot do.

    >>> is_same_model("openai/gpt-5.2", "gpt-5.2-2025-12-11")
    True
    >>> is_same_model("openai/gpt-5.4", "gpt-5.4-mini")
    False
    """
    return _essence(asked) == _essence(answered)


def _essence(name: str) -> str:
    last = re.split(r"[/\\]", name.lower().rstrip("/"))[-1]
    return re.sub(r"[^a-z0-9]", "", _EDITION.sub("", last))
