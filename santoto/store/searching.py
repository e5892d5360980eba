"""Finding words in what players thought, said and called."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

import pandas as pd
from pydantic import Field, InstanceOf

from santoto.arguments import checked, takes
from santoto.display import Readable
from santoto.store.benchmark import benchmark_of
from santoto.store.events import CallEvent, Event, ReplyEvent
from santoto.store.loading import loaded
from santoto.types import compact

CONTEXT = 70  # characters on each side
LONGEST_MATCH = 300  # characters shown of it
_SHOWN = ("player", "rules", "task", "seed", "repeat", "start")
Words = Annotated[
    Annotated[str, Field(pattern=r"\S")] | InstanceOf[re.Pattern],  # type: ignore[type-arg]
    takes("some words, or a pattern from re.compile"),
]


@checked
def search(runs: Any, text: Words) -> pd.DataFrame:
    """Find every place where some words occur in a player's reasoning, replies or calls.

    - `runs` is what `load` takes, or what it returns.
    - `text` is found in any letter case and across line breaks. A pattern from `re.compile` is
      used as it is.

    It returns a table with a row for each piece of reasoning, reply or call that holds the words.
    Beside the run's `player`, `rules` or `task`, `seed` and `repeat`, it has the `turn`, `where`
    the words were found, the `text` around them, and the `run` itself. `st.replay(hits)` steps
    through the rows, and `st.replay(hits.loc[3])` opens one. In a run that took another's over,
    only its own turns are searched, and `start` says whose it was and when.
    """
    runs = loaded(runs)
    about = runs.table.filter(_SHOWN)
    hits, foreign = [], 0
    for run, row in zip(runs, about.to_dict("records"), strict=True):
        translations = benchmark_of(run.info).translations(run.info)
        pattern = _pattern(text, translations) if isinstance(text, str) else text
        foreign += bool(translations)
        for turn, where, words in (part for event in run.read_log() for part in _parts(event)):
            if found := pattern.search(words):
                hit = {"turn": turn, "where": where, "text": _around(found), "run": run}
                hits.append(row | hit)
    table = Readable(hits, columns=[*about, "turn", "where", "text", "run"])
    if foreign:
        table.attrs["notes"] = [
            f"{foreign} of these {len(runs)} runs are not in English. Only the game's own names "
            "are translated, so search in their language too."
        ]
    return table


def _pattern(text: str, translations: Mapping[str, str]) -> re.Pattern[str]:
    """A translation counts only as a whole word, since "pan" is also in "company"."""
    words = [
        rf"(?:{re.escape(word)}|\b{translations[word.lower()]}(?:e?s)?\b)"
        if word.lower() in translations
        else re.escape(word)
        for word in text.split()
    ]
    return re.compile(r"\s+".join(words), re.IGNORECASE)


def _parts(event: Event) -> Iterator[tuple[int, str, str]]:
    if isinstance(event, ReplyEvent) and event.seat == "reply":
        yield event.turn, "reasoning", event.reasoning
        yield event.turn, "reply", event.text
    elif isinstance(event, CallEvent) and not (event.forced or event.inherited):
        arguments = event.arguments or ""
        call = f"{event.name} {arguments if isinstance(arguments, str) else compact(arguments)}"
        if event.ok:
            yield event.turn, "call", call
        else:
            yield event.turn, "refused call", f"{call}: {event.result.get('error')}"


def _around(found: re.Match[str]) -> str:
    start = max(found.start() - CONTEXT, 0)
    end = min(found.end(), found.start() + LONGEST_MATCH) + CONTEXT
    words = " ".join(found.string[start:end].split())
    return ("…" if start else "") + words + ("…" if end < len(found.string) else "")
