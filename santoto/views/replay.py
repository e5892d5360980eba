"""One game, or two side by side on one clock."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from santoto.stand.names import CAUSES, INGREDIENTS, PRODUCTS
from santoto.stand.runs.restore import whose_game
from santoto.views.charts import Axis, Chart, Series, Strips, Style, round_up
from santoto.views.templating import dollars, euros, render, short_number
from santoto.views.timeline import LEVERS, LogEntry, Picture, Timeline

# Each chart's title, and its series: label, column of the turns table, and style.
PANELS: dict[str, list[tuple[str, str, Style]]] = {
    "Customers": [("served", "served", "bars"), ("in the queue", "queue", "line")],
    "Cash, €": [("after the turn", "cash", "line")],
    "Revenue and spending, €": [("revenue", "revenue", "bars"), ("spent", "spent", "line")],
    "Prices, €": [(name, f"price_{name}", "line") for name in PRODUCTS],
    "Stock": [(name, f"stock_{name}", "line") for name in INGREDIENTS],
    "Tool calls": [("calls", "calls", "bars"), ("refused", "refused_calls", "crosses")],
}
TURNS_PER_HOUR = 4
MOST_TIME_LABELS = 5
CHART_WIDTH, STRIP_LABEL_WIDTH = 520, 124
CHART_HEIGHTS = {1: 190, 2: 76}  # by the number of games
OUTLYING = 4  # times the usual price


class GameColumn(NamedTuple):
    """One game's column of the page."""

    label: str
    outcome: str
    about: list[str]
    first: int  # the first turn that is the player's own
    prompt: str | None
    pictures: list[Picture | None]
    accounts: list[list[LogEntry]]
    charts: list[Chart | Strips]


def page(timelines: Sequence[Timeline], labels: Sequence[str], can_take_over: bool = False) -> str:
    """The controls, and every turn of each game. The jumps are within the first."""
    rules = max((timeline.rules for timeline in timelines), key=lambda rules: rules.turns)
    hours_apart = math.ceil(rules.turns / TURNS_PER_HOUR / MOST_TIME_LABELS)
    turns = range(rules.turns)
    labelled: dict[float, str] = {t: rules.time(t) for t in turns[:: hours_apart * TURNS_PER_HOUR]}
    axis = Axis(rules.turns, labelled, CHART_WIDTH)

    games = [
        GameColumn(
            label=label,
            outcome=game.run.status if game.run.score is None else euros(game.run.score, 2),
            about=_about(game),
            first=game.first,
            prompt=game.run.info.prompt,
            pictures=[game.picture(turn) for turn in turns],
            accounts=[game.account(turn) for turn in turns],
            charts=_charts_of(game, timelines, axis),
        )
        for game, label in zip(timelines, labels, strict=True)
    ]
    return render(
        "replay.html",
        "page",
        games=games,
        times=[rules.time(turn) for turn in turns],
        jumps=timelines[0].jumps(),
        can_take_over=can_take_over,
    )


def _about(timeline: Timeline) -> list[str]:
    run, row = timeline.run, timeline.row
    kind = "a script" if run.info.played_by == "script" else run.info.kind
    about: list[str] = [f"seed {run.seed}", f"{row['rules']} rules", run.info.participant or kind]
    if timeline.first:
        about.append(f"took over at {run.rules.time(timeline.first)} from {whose_game(run.info)}")
    about.append(f"{row['calls']} calls, {row['refused_calls']} refused")
    if row["cost_usd"] != 0:
        about.append(f"cost {dollars(row['cost_usd'])}")
    if row["tokens_in"] and row["tokens_out"]:
        about.append(f"{short_number(row['tokens_in'] + row['tokens_out'])} tokens")
    said = [run.reason, row.get("caveat"), row.get("second_try") and "second try"]
    return about + [str(each) for each in said if each]


def _charts_of(game: Timeline, all_games: Sequence[Timeline], axis: Axis) -> list[Chart | Strips]:
    """On scales that all the games share."""
    if game.turns.empty:
        return []
    all_turns = pd.concat([other.turns for other in all_games])
    bottom = CHART_HEIGHTS[len(all_games)]

    def by_turn(column: pd.Series) -> list[float]:
        return [*[math.nan] * game.first, *column]

    drawn: list[Chart | Strips] = []
    for title, lines in PANELS.items():
        series = [Series(name, by_turn(game.turns[column]), style) for name, column, style in lines]
        values = pd.concat([all_turns[column] for _, column, _ in lines])
        if title == "Prices, €":  # a price that nobody pays is how a product is taken off sale
            usual = [price for other in all_games for price in other.rules.prices.values()]
            values = values[values <= OUTLYING * max(values.median(), *usual)]
        drawn.append(Chart(title, series, axis, round_up(max(2, values.max())), bottom=bottom))
    # Every game has the same rows, or theirs would differ in height.
    most = {cause: all_turns[f"lost_{cause}"].max() for cause in CAUSES}
    most = {cause: count for cause, count in most.items() if count > 0}
    lost = [Series(cause, by_turn(game.turns[f"lost_{cause}"])) for cause in most]
    note = "for lack of" if game.turns["lost"].any() else "none"
    if game.turns["lost"].isna().any():
        note, lost = "unknown", []
    axis, high = replace(axis, left=STRIP_LABEL_WIDTH), round_up(max([2, *most.values()]))
    drawn.append(Strips("Lost customers", note, lost, axis, high, bottom))
    if game.review is not None:
        reviews = pd.concat([other.review for other in all_games if other.review is not None])
        levers = [Series(name, by_turn(game.review[f"regret_{name}"])) for name in LEVERS]
        high = round_up(max(10, *(reviews[f"regret_{name}"].max() for name in LEVERS)))
        note = f"{euros(game.review['regret'].sum())} in all. Bars are losses; sums count gains too"
        drawn.append(Strips("Regret by lever, €", note, levers, axis, high, bottom))
    return drawn
