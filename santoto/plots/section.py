"""What a paper says of one contest. Each sentence rests on something that the data record."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from santoto import plots, stats
from santoto.plots.chart import Chart
from santoto.plots.frontier import competes, spending
from santoto.plots.results import Standings, average, samples_in
from santoto.plots.text import MISSING, dollars, number_format, sentences, uncapitalised
from santoto.stats.tables import column, has_values
from santoto.stats.verdicts import verdict_on, why_no_verdict
from santoto.stats.wording import ORIGINALS, OTHER_PROMPT, OnCollapses, counted, joined, plural
from santoto.store.benchmark import benchmark_of
from santoto.store.events import AwaitedEvent, ReplyEvent
from santoto.store.journalfile import read_journal
from santoto.store.naming import DEFAULT, factors
from santoto.store.run import Run
from santoto.store.runs import Runs

MOST_PAIRED = 12  # players, in a figure that shows each against every other
_FIGURES = ("leaderboard", "gaps", "intervals", "cost", "lost")
_FEWEST_FOR_IQM = 5  # scores; with fewer, it is the mean or the median
_SAID = ("model", "origin", "user")  # the settings that have a sentence of their own
_KINDS = {"script": "Scripts, and not language models", "person": "Played by people"}


class Section:
    """One contest, in the parts that the templates set. `runs` are its rows' journals, or empty."""

    def __init__(
        self, table: pd.DataFrame, runs: Runs, tolerance: float | None, goal: Any = "winner"
    ) -> None:
        found = Standings(table)
        self.charts = {name: Chart.on(ax) for name, ax in figures(found, *_FIGURES).items()}
        findings, tests = _verdict(found, table, tolerance, goal)
        dotted = "Dotted intervals in the figures are nominal, and no claim rests on them"
        self.title = found.setting or "Other scores"
        self.findings = _paragraph(_winner(found), *findings)
        self.played = _paragraph(*_source(found, runs, table.attrs), *_players(found, runs))
        self.analysis = _paragraph(*_analysis(found), *tests, "intervals" in self.charts and dotted)

        leaderboard = self.charts["leaderboard"]
        extras, remarks = _extras(found, runs)
        self.table = leaderboard.table.assign(**extras)
        shows = f"Each player's {uncapitalised(found.measure)}"
        about = leaderboard.subject
        self.caption = _paragraph(found.setting, shows, found.size, *about.sources[:1])
        if "Collapses" in extras:
            about = replace(about, notes=[n for n in about.notes if not isinstance(n, OnCollapses)])
        notes = [n for n in replace(leaderboard, subject=about).notes if n not in self.caption]
        self.notes = _paragraph(*notes, *remarks)

    def unsaid(self, chart: Chart) -> str:
        """What a figure's caption had no room for, and the table does not say either."""
        said = _paragraph(chart.caption, *self.charts["leaderboard"].notes, self.notes)
        return " ".join(sentence for sentence in chart.wanted if sentence not in said)


def _paragraph(*remarks: object) -> str:
    return " ".join(sentences(remarks))


def figures(found: Standings, *wanted: str) -> dict[str, Axes]:
    """Those of the `wanted` figures that these data support, drawn apart from pyplot."""
    board, tested = found.board, found.ranking.tested
    amounts = {x: spending(found, x) for x in ("cost_usd", "tokens")}
    spent = [x for x, each in amounts.items() if (each[competes(board, each)] > 0).sum() > 1]
    is_supported = {
        "leaderboard": True,
        "gaps": tested,
        "pairwise": tested and len(board) <= MOST_PAIRED,
        "intervals": "collapses" in board
        and board["n"].where(~found.is_stated).max() >= _FEWEST_FOR_IQM,
        "cost": spent and board["contest"].nunique() == 1,
        "lost": has_values(found.runs, "lost_server"),
    }
    drawn = {}
    for name in filter(is_supported.get, wanted):
        options = {"x": spent[0]} if name == "cost" else {}
        drawn[name] = getattr(plots, name)(found.table, ax=Figure().subplots(), **options)
    return drawn


def _extras(found: Standings, journals: Runs) -> tuple[dict[str, list[str]], list[object]]:
    """The table's columns beyond the leaderboard's that anything is known of, and notes on them."""
    board, runs = found.board, found.runs
    extras = {}
    notes: list[object] = []
    if has_values(runs, "raw_score"):
        euros = average(runs, ["player"], "raw_score")[board.index]
        extras["Mean (€)"] = euros.map(number_format(euros))
        notes.append("Ranks do not go by euros")
    if has_values(board, "collapse_low"):
        counts = board["collapses"].map(str) + "/" + board["runs"].map(str)
        extras["Collapses"] = counts.where(board["collapse_low"].notna(), MISSING)
        notes.append(
            "A collapse is a run twice as bad as the player's median, on a "
            f"{found.design.occasion} that was not so bad for others"
        )
    seconds = column(runs, "decision_seconds").astype(float)
    seconds = seconds.fillna(pd.Series(map(_reply_seconds, journals), dtype=float))
    # A script's zero is no measurement, but a model may be free.
    cost = spending(found, "cost_usd").where(lambda x: (x > 0) | board["played_by"].isin(["model"]))
    spent = {
        "Cost (USD)": cost,
        "Tokens": spending(found, "tokens").replace(0, np.nan),
        "Time (s)": seconds.groupby(runs["player"]).mean(skipna=False)[board.index],
    }
    spent = {name: amounts for name, amounts in spent.items() if (amounts > 0).any()}
    for name, amounts in spent.items():
        extras[name] = amounts.map(dollars if amounts is cost else number_format(amounts))
    known = joined([name.split()[0].lower() for name in spent])
    is_original = board["origin"].isin(ORIGINALS).any()
    notes += [
        spent and f"We give a run's mean {known}, where known",
        "Time (s)" in spent
        and "Time is that spent waiting for the player, queues and relays included",
        "Cost (USD)" in spent and is_original and "The original's costs ignore caching",
    ]
    return {name: list(cells) for name, cells in extras.items()}, notes


def _reply_seconds(run: Run) -> float:
    """The time from each request to its reply, in all, so that no pause counts. NaN if unknown."""
    history = read_journal(run.file).history if run.file and run.info.origin == "santoto" else []
    waits = [
        (datetime.fromisoformat(reply.at) - datetime.fromisoformat(request.at)).total_seconds()
        for request, reply in itertools.pairwise(history)
        if isinstance(request, AwaitedEvent) and isinstance(reply, ReplyEvent)
        if reply.seat == "reply" and request.at and reply.at
    ]
    return sum(waits) if waits else np.nan


def _winner(found: Standings) -> str:
    """The plain finding, where the ranks have one. A verdict claims less, and about the mean."""
    board = found.board
    if found.ranking.tested and not found.is_stated.any() and board["rank_worst"].iloc[0] == 1:
        return f"The player {board.index[0]} ranks first, and is separated from every other"
    return ""


def _verdict(
    found: Standings, table: pd.DataFrame, tolerance: float | None, goal: Any
) -> tuple[list[object], list[object]]:
    """The verdict or why there is none, and its method. No run can join a published game."""
    if found.why_untested:
        return [found.why_untested], []
    is_published = column(table, "origin").isin(["published"]) & (not found.is_stated.any())
    rivals = samples_in(table := table[~is_published])
    if why := why_no_verdict(rivals):
        return [why], []
    verdict = verdict_on(rivals, tolerance or stats.usual_tolerance(table), goal)
    left_out = is_published.any() and "The verdict leaves out the single published games"
    chosen = "set from the results, as the round number next below 5% of the largest mean"
    return [left_out, verdict.sentence], [
        f"The verdict rests on {uncapitalised(verdict.method)}",
        f"Its tolerance was {f'{tolerance:,g}' if tolerance else chosen}",
        verdict.loss_cap is not None
        and "No few runs can rule out a rare disaster, so the verdict counts any one loss to a "
        "rival as at most the cap that it states",
    ]


def _source(found: Standings, runs: Runs, attrs: dict[str, Any]) -> Iterator[str]:
    """The benchmark, and when it was played. A table has `attrs`, and no `runs`."""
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


def _players(found: Standings, runs: Runs) -> Iterator[str]:
    """Who played, and what that cost."""
    yield f"We report {counted(len(found.board), 'player')}, with {found.size}"
    yield from _models(runs)
    for kind, words in _KINDS.items():
        if names := list(found.board.index[found.board["played_by"].isin([kind])]):
            yield f"{words}: {joined(names)}"
    for note in found.subject.sources:
        yield f"A caveat on {note.replace('All players', 'all players', 1)}"
    if unfinished := int(found.ranking.board["unfinished"].sum()):
        yield f"We left out {counted(unfinished, 'run')} that had no score"
    yield from _cost(found.table)


def _models(runs: Runs) -> Iterator[str]:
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
    if user := rows["user_cost_usd"].sum():
        yield f"The simulated user's recorded cost is {dollars(user)} US dollars"
    if costs.sum():
        which = f"{costs.count():,} of the" if costs.hasnans else "The"
        yield f"{which} models' {counted(len(costs), 'run')} cost {dollars(costs.sum())} US dollars"
    if costs.hasnans:
        yield f"No cost is recorded for {counted(int(costs.isna().sum()), 'run')}"


def _analysis(found: Standings) -> Iterator[str]:
    """The units, the intervals and the ranks."""
    unit, runs = found.design.unit, found.runs
    if found.is_single:
        yield "Each player has one score, so there are no intervals and no tests"
        return
    if column(runs, unit).nunique() > 1:
        is_repeated = runs.dropna(subset=unit).duplicated(["player", unit]).any()
        averaged = f", and a player's runs on one {unit} were averaged" if is_repeated else ""
        yield f"{plural(unit).capitalize()} were the independent units{averaged}"
    if "median" in found.statistics:
        yield f"{found.ranking.median_method}, from order statistics"
        if found.board["n"].min() < 6:
            yield "Below six units, that is their range, widened to hold Student's t interval"
    yield found.method("mean") + found.subject.qualifier
    if found.ranking.tested:
        yield found.ranking.rank_method
    if "adjusted" in found.board:
        yield "Some players missed some units, so the order follows means fitted to the shared ones"
