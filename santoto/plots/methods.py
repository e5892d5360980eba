"""A paper's account of its methods. Each sentence rests on something that the data record."""

import re
from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from santoto.plots.results import Standings, has_values
from santoto.plots.text import dollars
from santoto.stats.wording import ORIGINALS, OTHER_PROMPT, counted, joined, plural
from santoto.store.benchmark import benchmark_of
from santoto.store.naming import DEFAULT, factors
from santoto.store.runs import Runs
from santoto.types import Json

_SAID = ("model", "origin", "user")  # the settings that have a sentence of their own
_KINDS = {"script": "Scripts, and not language models", "person": "Played by people"}


def what_was_played(found: Standings, runs: Runs, attrs: Json) -> Iterator[str]:
    """The benchmark, the players, and when they played. A table has `attrs`, and no `runs`."""
    headers = [run.info for run in runs]
    if headers:
        yield from benchmark_of(headers[0]).methods(headers)
    else:
        source = f" ({found.setting})" if found.setting else ""
        yield f"The scores come from a table{source}, and were not checked against any journal"
        yield re.sub(r"(?<!\w)'([^']*)'", r"“\1”", attrs.get("read_as", ""))
        if others := int(found.board["origin"].isin(ORIGINALS).sum()):
            yield f"Of the players, {others} {OTHER_PROMPT}"
    if own := [header for header in headers if header.origin == "santoto"]:
        versions = joined(sorted({header.versions.get("santoto", "") for header in own} - {""}))
        first, last = (end(header.started[:10] for header in own) for end in (min, max))
        when = f"on {first}" if first == last else f"from {first} to {last}"
        count = "The" if len(own) == len(headers) else f"{len(own):,} of the"
        yield f"{count} runs were begun {when}, with santoto {versions}"
    yield f"We report {counted(len(found.board), 'player')}, with {found.size}"
    yield from _models(found, runs)
    for kind, words in _KINDS.items():
        if names := list(found.board.index[found.board["played_by"].isin([kind])]):
            yield f"{words}: {joined(names)}"
    for note in found.provenance:
        yield f"A caveat on {note.replace('All players', 'all players', 1)}"
    if unfinished := int(found.ranking.board["unfinished"].sum()):
        yield f"We left out {counted(unfinished, 'run')} that had no score"
    yield from _cost(found.table)


def _models(found: Standings, runs: Runs) -> Iterator[str]:
    """Each model with the settings that were chosen for it, and any other name in its replies."""
    answers: dict[tuple[str, str], list[str]] = defaultdict(list)
    settings = factors([run.info for run in runs])
    for run, label, own in zip(runs, runs.labels, settings, strict=True):
        if run.info.played_by == "model" and run.info.origin == "santoto":
            chosen = {k: v for k, v in own.items() if k not in _SAID and v not in (None, DEFAULT)}
            said = ", ".join(f"{name.replace('_', ' ')}: {value}" for name, value in chosen.items())
            asked = f"{run.info.model_name} ({said})" if said else str(run.info.model_name)
            answers[label, asked] += filter(None, [run.summary.get("answered_as")])
    for (label, asked), names in answers.items():
        others = sorted({f"“{name}”" for name in names if f"/{name} " not in f"/{asked} "})
        answered = f", which answered as {joined(others)}" if others else ""
        yield f"The player {label} was the model {asked}{answered}"


def _cost(table: pd.DataFrame) -> Iterator[str]:
    """Only what the kit paid for. Scripts cost nothing, and others' bills are their own."""
    rows = table.reindex(columns=["played_by", "origin", "cost_usd", "user_cost_usd"])
    rows = rows[rows["origin"].isin(["santoto"])]
    costs = rows["cost_usd"][rows["played_by"].isin(["model", "external"])].astype(float)
    if has_values(rows, "user_cost_usd") and (user := rows["user_cost_usd"].sum()):
        yield f"The simulated user's recorded cost is {dollars(user)} US dollars"
    if costs.sum():
        which = f"{costs.count():,} of the" if costs.hasnans else "The"
        yield f"{which} models' {counted(len(costs), 'run')} cost {dollars(costs.sum())} US dollars"
    if costs.hasnans:
        yield f"No cost is recorded for {counted(int(costs.isna().sum()), 'run')}"


def how_it_was_analysed(found: Standings) -> Iterator[str]:
    """The units, the intervals and the ranks."""
    unit, runs = found.design.unit, found.runs
    if found.is_single:
        yield "Each player has one score, so there are no intervals and no tests"
        return
    if has_values(runs, unit) and runs[unit].nunique() > 1:
        is_repeated = runs.dropna(subset=unit).duplicated(["player", unit]).any()
        averaged = f", and a player's runs on one {unit} were averaged" if is_repeated else ""
        yield f"{plural(unit).capitalize()} were the independent units{averaged}"
    if found.has_medians:
        yield f"{found.ranking.median_method}, from order statistics"
        if found.board["n"].min() < 6:
            yield "Below six units, that is their range, widened to hold Student's t interval"
    yield found.method("mean")
    if found.ranking.tested:
        yield found.ranking.rank_method
    if "adjusted" in found.board:
        yield "Some players missed some units, so the order follows means fitted to the shared ones"
