"""What must be said beside a player's numbers about where its runs came from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping

import pandas as pd

from santoto.stats.wording import counted, joined, split

ORIGINAL_KINDS = ("published", "imported")  # games in the original's file format
OTHER_PROMPT = "played under the original's prompt, which differs from ours"


def has_our_prompt(runs: pd.DataFrame) -> bool:
    """Whether a language model, or code that may be one, played any of the runs in this kit."""
    return "kind" in runs and bool(runs["kind"].isin(["model", "agent", "external"]).any())


def provenance_notes(runs: pd.DataFrame, beside_our_prompt: bool) -> list[str]:
    """The notes on one player's runs: a change of model, every caveat, and another prompt."""
    notes = _changed_model(runs, "answered_as", "models")
    notes += _changed_model(runs, "user_answered_as", "simulated users") + _caveats(runs)
    notes += _hollow_passes(runs)
    if "better_measure" in runs:
        notes += list(runs["better_measure"].dropna().unique())
    if beside_our_prompt and "kind" in runs:
        original = int(runs["kind"].isin(ORIGINAL_KINDS).sum())
        if original:
            notes.append(_with_count(OTHER_PROMPT, original, len(runs)))
    return notes


def _hollow_passes(runs: pd.DataFrame) -> list[str]:
    if "strict_score" not in runs:
        return []
    passes = runs[runs["score"] > 0]
    hollow = passes[pd.to_numeric(passes["strict_score"], errors="coerce") == 0]
    if hollow.empty:
        return []
    kinds = hollow.reindex(columns=["failure"])["failure"].value_counts().index
    why = f" ({', '.join(kinds)})" if len(kinds) else ""
    return [f"{len(hollow):,} of its {len(passes):,} passes fail the strict score{why}"]


def _changed_model(runs: pd.DataFrame, column: str, who: str) -> list[str]:
    """Only runs with a score count, since only they are pooled."""
    if column not in runs:
        return []
    by_run = [split(cell, ",") for cell in runs[column][runs["score"].notna()].dropna()]
    counts = Counter(model for models in by_run for model in models)
    # An agent's "a + b" and a plain "a" show no change in a.
    teams = [set(split(model, " + ")) for model in counts]
    if sum(not any(team < other for other in teams) for team in teams) < 2:
        return []
    shares = [f"{model} in {counted(count, 'run')}" for model, count in counts.most_common()]
    note = f"pools different {who}, having answered as {joined(shares)}"
    if midway := sum(len(models) > 1 for models in by_run):
        note += f" (the model changed within {counted(midway, 'run')})"
    return [note]


def _caveats(runs: pd.DataFrame) -> list[str]:
    if "caveat" not in runs:
        return []
    counts = Counter(caveat for cell in runs["caveat"].dropna() for caveat in split(cell, "; "))
    return [_with_count(caveat, count, len(runs)) for caveat, count in counts.items()]


def _with_count(note: str, count: int, total: int) -> str:
    return note if count == total else f"{note} ({count:,} of {total:,} runs)"


def grouped_notes(notes: Mapping[str, Iterable[str]]) -> list[str]:
    """Each note once, with the players that it is about.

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
        return ", ".join(players) if len(players) <= 5 else f"{len(players)} players"

    return [f"{who(players)}: {note}" for note, players in about.items()]
