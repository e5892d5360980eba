"""Notes on a result and on where its runs came from, and the words that they are made of."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

import pandas as pd

from santoto.display import Readable

ORIGINALS = ("published", "original")  # the origins of games in the original's file format
MOST_LISTED = 5  # names in a sentence
OTHER_PROMPT = "played under the original's prompt, which differs from ours"
UNVERIFIED, SECOND_TRY = "not verified against our engine", "played after seeing that day"
NOMINAL_ONLY = "nominal only, since adaptive stopping chose the number of runs"


# A note is a string. These kinds tell a figure where it goes; any other is an ordinary caveat.
class Source(str):
    """A caveat that the runs themselves carry, which a caption gives before any other."""


class OnAverages(str):
    """A caveat on means and medians, which a figure of neither leaves out."""


class OnCollapses(OnAverages):
    """A count of collapses, which a table may have as a column."""


class Detail(str):
    """What a figure shows by itself, so that only its table has to say it."""


def plural(noun: str) -> str:
    """The plural of a column's name, which may be one already.

    >>> plural("puzzle"), plural("query"), plural("match"), plural("rules")
    ('puzzles', 'queries', 'matches', 'rules')
    """
    if noun.endswith(("ss", "x", "ch", "sh")):
        return noun + "es"
    if noun.endswith("y") and not noun.endswith(("ay", "ey", "oy")):
        return noun[:-1] + "ies"
    return noun if noun.endswith("s") else noun + "s"


def counted(count: int, noun: str) -> str:
    """`1 run`, or `1,200 runs`."""
    return f"{count:,} {noun if count == 1 else plural(noun)}"


def joined(parts: Sequence[str]) -> str:
    """`a`, `a and b`, or `a, b and c`."""
    if len(parts) < 2:
        return "".join(parts)
    return f"{', '.join(parts[:-1])} and {parts[-1]}"


def some(names: Iterable[str]) -> str:
    """The distinct names, or the first few and how many more there are."""
    names = list(dict.fromkeys(names))
    more = len(names) - MOST_LISTED
    return ", ".join(names[:MOST_LISTED]) + (f" and {more} more" if more > 0 else "")


def as_percent(level: float) -> str:
    """A level in words, never rounded: 0.999 is not 100%."""
    return f"{100 * level:g}%"


def as_text(value: object) -> str:
    """A cell as text. A whole number stays one, though a gap in its column made it a float."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)


def split(cell: object, separator: str) -> list[str]:
    """The distinct parts of a cell that holds a list."""
    parts = (part.strip() for part in str(cell).split(separator))
    return list(dict.fromkeys(part for part in parts if part))


def noted(result: pd.DataFrame, *notes: str, **methods: str) -> pd.DataFrame:
    """A result with its notes, as sentences to show under it, and the names of its methods."""
    result = Readable(result)
    sentences = dict.fromkeys(f"{note.removesuffix('.')}." for note in notes if note)
    result.attrs = {"notes": list(sentences), **methods}
    return result


def provenance_notes(runs: pd.DataFrame) -> list[str]:
    """The notes on one player's runs: a change of model, every caveat, and hollow passes."""
    done = runs[runs["score"].notna()]  # only these are pooled
    caveats = Counter(caveat for cell in runs["caveat"].tolist() for caveat in split(cell, "; "))
    notes = [*_changed_model(done.get("answered_as"), "models")]
    notes += _changed_model(done.get("user_answered_as"), "simulated users")
    for caveat, count in caveats.items():
        said = caveat if count == len(runs) else f"{caveat} ({count:,} of {len(runs):,} runs)"
        notes.append(said if caveat in (UNVERIFIED, SECOND_TRY, OTHER_PROMPT) else Source(said))
    return [*notes, *_hollow_passes(done)]


def _changed_model(answered_as: pd.Series | None, who: str) -> Iterator[str]:
    by_run = [] if answered_as is None else [split(cell, ",") for cell in answered_as.dropna()]
    counts = Counter(model for models in by_run for model in models)
    # An agent's "a + b" and a plain "a" show no change in a.
    teams = [set(split(model, " + ")) for model in counts]
    if sum(not any(team < other for other in teams) for team in teams) > 1:
        shares = [f"{model} in {counted(count, 'run')}" for model, count in counts.most_common()]
        midway = sum(len(models) > 1 for models in by_run)
        within = f" (the model changed within {counted(midway, 'run')})" if midway else ""
        yield f"pools different {who}, having answered as {joined(shares)}{within}"


def _hollow_passes(done: pd.DataFrame) -> Iterator[str]:
    if "strict_score" not in done:
        return
    passes = done[done.get("plain_score", done["score"]) > 0]
    hollow = passes[pd.to_numeric(passes["strict_score"], errors="coerce") == 0]
    if len(hollow):
        kinds = hollow.reindex(columns=["failure"])["failure"].value_counts().index
        why = f" ({', '.join(kinds)})" if len(kinds) else ""
        yield f"{len(hollow):,} of its {len(passes):,} passes fail the strict score{why}"


def grouped_notes(notes: Mapping[str, Iterable[str]]) -> list[str]:
    """Each note once, of the kind that it was, after the players that it is about.

    >>> grouped_notes({"a": ["one run"], "b": ["one run"], "c": []})
    ['a, b: one run']
    """
    about: dict[str, list[str]] = {}
    for player, own in notes.items():
        for note in own:
            about.setdefault(note, []).append(player)

    def who(players: list[str]) -> str:
        if len(players) == len(notes) > 2:
            return "All players"
        return ", ".join(players) if len(players) <= MOST_LISTED else f"{len(players)} players"

    return [type(note)(f"{who(players)}: {note}") for note, players in about.items()]
