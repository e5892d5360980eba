"""Games side by side on one clock: their headings, their charts, and one turn."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from santoto.stand.names import CAUSES, INGREDIENTS, PRODUCTS
from santoto.views.charts import Axis, Chart, Series, Strips, Style, round_up
from santoto.views.formats import dollars, euros
from santoto.views.templating import render
from santoto.views.timeline import Timeline

# Each chart's title, and its series: label, column of the turns table, and style.
PANELS: dict[str, list[tuple[str, str, Style]]] = {
    "Cash, €": [("after the turn", "cash", "line")],
    "Revenue and spending, €": [("revenue", "revenue", "bars"), ("spent", "spent", "line")],
    "Prices, €": [(name, f"price_{name}", "line") for name in PRODUCTS],
    "Stock": [(name, f"stock_{name}", "line") for name in INGREDIENTS],
    "Customers": [("served", "served", "bars"), ("in the queue", "queue", "line")],
    "Tool calls": [("calls", "calls", "bars"), ("refused", "refused_calls", "crosses")],
}
TURNS_PER_HOUR = 4
MOST_TIME_LABELS = 5


class Heading(NamedTuple):
    """Who played, and the totals."""

    label: str
    about: list[str]
    figures: dict[str, str]
    prompt: str | None


def headings(timelines: Sequence[Timeline], labels: Sequence[str]) -> str:
    """Each game's heading."""
    games = [_heading(timeline, label) for timeline, label in zip(timelines, labels, strict=True)]
    return render("replay.html", "headings", games=games)


def _heading(timeline: Timeline, label: str) -> Heading:
    run, row = timeline.run, timeline.row
    if row["tokens_in"] is None or row["tokens_out"] is None:
        tokens = "unknown"
    else:
        tokens = f"{row['tokens_in']:,} / {row['tokens_out']:,}"
    figures = {
        "Score": euros(run.score, 2) if run.status == "finished" else run.status,
        "Cost": dollars(row["cost_usd"]),
        "Tokens in / out": tokens,
        "Calls": f"{row['calls']} ({row['refused_calls']} refused)",
    }
    kind = "a script" if run.info.played_by == "script" else row["kind"]
    about = [f"seed {run.seed}", f"{row['rules']} rules", kind]
    if run.reason:
        about.append(run.reason)
    if row.get("caveat"):
        about.append(row["caveat"])
    if row.get("second_try"):
        about.append("second try")
    return Heading(label, about, figures, run.info.prompt)


def time_axis(timelines: Sequence[Timeline]) -> Axis:
    """A step for each turn of the longest day, labelled at whole hours from its start."""
    rules = max((timeline.rules for timeline in timelines), key=lambda rules: rules.turns)
    hours_apart = math.ceil(rules.turns / TURNS_PER_HOUR / MOST_TIME_LABELS)
    labelled = range(0, rules.turns, hours_apart * TURNS_PER_HOUR)
    return Axis(rules.turns, {turn: rules.time(turn) for turn in labelled})


def charts(timelines: Sequence[Timeline], axis: Axis) -> str:
    """Each game's charts, on shared scales."""
    games = [_charts_of(timeline, timelines, axis) for timeline in timelines]
    return render("replay.html", "charts", games=games, axis=axis)


def _charts_of(game: Timeline, all_games: Sequence[Timeline], axis: Axis) -> list[Chart | Strips]:
    if game.turns.empty:
        return []
    all_turns = pd.concat([other.turns for other in all_games])
    drawn: list[Chart | Strips] = []
    for title, lines in PANELS.items():
        series = [Series(name, game.turns[column].tolist(), style) for name, column, style in lines]
        highest = all_turns[[column for _, column, _ in lines]].max().max()
        drawn.append(Chart(title, series, axis, high=round_up(max(2, highest))))
        if title == "Customers":
            drawn.append(_lost_customers(game.turns, axis, high=all_turns["lost"].max()))
    if game.review is not None:
        reviews = [other.review for other in all_games if other.review is not None]
        drawn.append(_regret(game.review["regret"], pd.concat(reviews)["regret"], axis))
    return drawn


def _lost_customers(turns: pd.DataFrame, axis: Axis, high: float) -> Strips:
    by_cause = [Series(cause, turns[f"lost_{cause}"].tolist()) for cause in CAUSES]
    lost = [series for series in by_cause if sum(series.values) > 0]
    if turns["lost"].isna().any():
        note = "unknown"
    elif lost:
        note = "for lack of"
    else:
        note = "none"
    return Strips("Lost customers", note, lost, axis, high)


def _regret(regret: pd.Series, all_regrets: pd.Series, axis: Axis) -> Chart:
    series = Series(f"{euros(regret.sum())} in all", regret.tolist(), "bars")
    high = round_up(max(all_regrets.max(), 10))
    return Chart("Regret, €", [series], axis, high=high, low=min(all_regrets.min(), 0))


def one_turn(timelines: Sequence[Timeline], turn: int) -> str:
    """The clock, and each game's picture and account of that turn."""
    return render(
        "replay.html",
        "one_turn",
        turn=turn,
        time=timelines[0].rules.time(turn),
        pictures=[timeline.picture(turn) for timeline in timelines],
        accounts=[timeline.account(turn) for timeline in timelines],
    )
