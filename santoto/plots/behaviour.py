"""Figures of how the day went: cash by the hour, and why customers left."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from santoto import stats
from santoto.plots import labels
from santoto.plots.canvas import Canvas, Legend, sign_entries, symbol
from santoto.plots.chart import Chart, HasTurns, Table, frame, sentences
from santoto.plots.players import as_players, sample_size
from santoto.plots.ranking import standings
from santoto.plots.text import for_matplotlib, intervals, number_format
from santoto.stats.samples import provenance_of, samples
from santoto.stats.tidying import is_finished

_OPENING_HOUR, _TURNS_AN_HOUR = 10, 4
# Blues are a lack of hands and oranges a lack of stock; lightness tells neighbours apart.
_CAUSES = {
    "server": "#08306b",
    "grill": "#4292c6",
    "preparer": "#6a51a3",
    "opener": "#c6dbef",
    "txistorra": "#8c2d04",
    "bread": "#f58b33",
    "cider": "#fdd9a8",
}


def _require(table: pd.DataFrame, columns: list[str], source: str) -> None:
    if table.empty or ("status" in table and not is_finished(table["status"]).any()):
        raise ValueError("No run has finished, so there is nothing to draw.")
    if missing := [name for name in columns if name not in table]:
        raise ValueError(f"The table has no {', '.join(missing)}; pass {source} of the stand.")


def cash(turns: pd.DataFrame | HasTurns, ax: Axes | None = None) -> Axes:
    """Median cash after each turn, in a band that holds the middle 80% of a player's runs.

    The band shows how runs vary, not how sure the median is. A single run has none.
    """
    data = frame(turns, "turns")
    _require(data, ["player", "turn", "cash"], "runs.turns")
    played = stats.scored(data, score="cash")
    if played.empty:
        raise ValueError("No run has finished, so there is nothing to draw.")
    groups = played.groupby(["player", "turn"])["score"]
    found = groups.agg(runs="count", median="median")
    found = found.assign(p10=groups.quantile(0.1), p90=groups.quantile(0.9))
    found.loc[found["runs"] < 2, ["p10", "p90"]] = np.nan
    found = found.reset_index()
    found.insert(2, "hour", _OPENING_HOUR + (found["turn"] + 1) / _TURNS_AN_HOUR)
    closing = found.groupby("player").tail(1).set_index("player")
    closing = closing.sort_values("median", ascending=False, kind="stable")
    facts = played.reindex(columns=["player", "kind", "played_by", "never_acted"])
    who = facts.groupby("player").first()
    players = as_players(closing.join(who))
    one_row_a_run = played[played["turn"] == played.groupby("player")["turn"].transform("min")]
    notes = provenance_of(samples(one_row_a_run))

    def draw(canvas: Canvas) -> None:
        ax = canvas.ax
        for player in players:
            day = found[found["player"] == player.name]
            shade = min(0.2, 1 / len(players))
            ax.fill_between(
                day["hour"], day["p10"], day["p90"], color=player.colour, alpha=shade, lw=0
            )
            style = (0, (4, 1.2)) if player.scripted else "-"
            ax.plot(day["hour"], day["median"], color=player.colour, lw=1.2, ls=style)
        canvas.scale("y", "Cash (€)")
        end = found["hour"].max()
        hours = np.arange(
            _OPENING_HOUR, end + 0.01, np.ceil((end - _OPENING_HOUR) / (2 if canvas.narrow else 5))
        )
        ax.set_xticks(hours, [f"{hour % 24:.0f}:00" for hour in hours])
        ax.set_xlim(_OPENING_HOUR, end)
        ax.set_xlabel("Time of day", fontsize=canvas.font)
        key: Legend = {"median": symbol(lw=1.2)}
        if found["p10"].notna().any():
            key["middle 80% of runs"] = Patch(color="#cccccc", lw=0)
        key |= sign_entries(players)
        if "† scripted" in key:
            key["† scripted"] = symbol(lw=1.2, ls=(0, (4, 1.2)))
        names = canvas.names(players, 0.32, lines=2 if len(players) <= 12 else 1)
        canvas.legend(key, overhang=max(labels.width(name, canvas.font) for name in names))
        heights = np.array([canvas.font * (1.3 + 1.05 * name.count("\n")) for name in names])
        texts = [
            ax.annotate(
                for_matplotlib(name),
                (1, 0.5),
                (14, 0),
                "axes fraction",
                "offset points",
                va="center",
                linespacing=1.0,
            )
            for name in names
        ]
        canvas.fit(max(130 if canvas.narrow else 180, heights.sum() + 6))
        (low, high), room = ax.get_ylim(), canvas.area.height
        ends = (closing["median"].to_numpy() - low) / (high - low)
        spots = labels.spread(ends * room, heights, room) / room
        for player, text, spot, (_, last) in zip(
            players, texts, spots, closing.iterrows(), strict=True
        ):
            text.xy = (1, spot)
            leader = {
                "arrowstyle": "-",
                "color": player.colour,
                "lw": 0.6,
                "shrinkA": 0,
                "shrinkB": 1,
            }
            beside = ax.transAxes + canvas.shift(10, 0)
            ax.annotate(
                "",
                (last["hour"], last["median"]),
                (1, spot),
                "data",
                beside,
                leader,
                in_layout=False,
            )
            ax.plot(1, spot, **player.dot(4), transform=beside, clip_on=False, in_layout=False)

    write = number_format(closing[["median", "p10", "p90"]].to_numpy(float).ravel())
    readable = {
        "Player": [player.label for player in players],
        "Runs": closing["runs"].map("{:,}".format),
        "At close (€)": closing["median"].map(write),
        "Middle 80%": intervals(closing[["p10", "p90"]].to_numpy(float), write),
    }
    caption = sentences(
        "Cash after each turn of the finished runs. Lines are medians. Bands run from the 10th to "
        "the 90th percentile, so they show how runs vary and are not confidence intervals",
        (closing["runs"] < 2).any() and "A single run has no band",
        sample_size(closing["runs"]),
        *notes,
    )
    return Chart(draw, found, readable, caption, players, method=sentences(*notes)).show(ax)


def lost(table: Table, ax: Axes | None = None) -> Axes:
    """Customers who gave up per run, by what was lacking: blue for hands, orange for stock."""
    data = frame(table)
    columns = [f"lost_{cause}" for cause in _CAUSES if f"lost_{cause}" in data]
    _require(data, columns or ["lost_server"], "runs.table")
    board, _ = standings(data)
    groups = stats.scored(data).dropna(subset=columns).groupby("player")
    known = board.index.isin(list(groups.groups))
    if not known.any():
        raise ValueError("No finished run records why its customers were lost.")
    means = groups[columns].mean().reindex(board.index[known]).astype(float)
    found = means.assign(lost=means.sum(axis=1), runs=groups.size())
    causes = {name.removeprefix("lost_"): means[name] for name in columns if means[name].any()}
    players = as_players(board[known])
    write = number_format([max(found["lost"].max(), 10)])

    def draw(canvas: Canvas) -> None:
        ax, rows = canvas.ax, np.arange(len(players))
        height = canvas.rows(players)
        canvas.swatches(players)
        left = np.zeros(len(players))
        for cause, counts in causes.items():
            ax.barh(rows, counts, 0.68, left=left, color=_CAUSES[cause], ec="white", lw=0.3)
            left = left + counts.to_numpy()
        ax.set_xlim(0, max(left.max() * 1.02, 1))
        canvas.scale("x", "Customers lost per run")
        canvas.column("All", [write(total) for total in found["lost"]])
        key: Legend = {f"no {cause}": Patch(color=_CAUSES[cause]) for cause in causes}
        canvas.legend(key | sign_entries(players))
        canvas.fit(height)

    readable = {
        "Player": [player.label for player in players],
        **{cause.capitalize(): counts.map(write) for cause, counts in causes.items()},
        "All": found["lost"].map(write),
    }
    notes = provenance_of(sample for sample in samples(data) if sample.player in found.index)
    absent = ", ".join(map(str, board.index[~known]))
    caption = sentences(
        "Mean number of customers who gave up in a finished run, with the best-scoring player on "
        "top. Each is counted once, under the first thing that was lacking at their last chance, "
        "in the order of the bars. Those put off by prices never came, and are not counted",
        sample_size(found["runs"]),
        *notes,
        absent and f"Left out because no causes are recorded: {absent}",
    )
    method = sentences(*notes)
    return Chart(draw, found.reset_index(), readable, caption, players, method=method).show(ax)
