"""The figure of cash by the hour."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from santoto import stats
from santoto.plots import labels
from santoto.plots.canvas import SPREAD, Canvas, Legend, sign_entries, symbol
from santoto.plots.chart import NOTHING_FINISHED, Chart, HasTurns, frame, require, sentences
from santoto.plots.clock import OPENING_HOUR, hour_after, time_axis
from santoto.plots.players import as_players, sample_size
from santoto.plots.text import for_matplotlib, intervals, number_format
from santoto.stats import balanced
from santoto.stats.samples import contests, provenance_of, samples

_DASHED = (0, (4, 1.2))  # a script's line


def cash(turns: pd.DataFrame | HasTurns, ax: Axes | None = None) -> Axes:
    """Draw each player's median cash through the day, in a band that holds the middle 80% of runs.

    `turns` is runs at the stand, or their table `runs.turns`. The band shows how runs vary, and not
    how sure the median is. A single run has none. Every seed weighs the same, however often it was
    played.

    Returns the Axes, which is `ax` if you give one.
    """
    data = frame(turns, "turns")
    require(data, ["player", "turn", "cash"], "runs.turns")
    played = stats.scored(data, score="cash")
    if played.empty:
        raise ValueError(NOTHING_FINISHED)
    by = ["player", "turn"]
    found = played.groupby(by)["score"].agg(runs="count")
    for name, share in ("median", 0.5), ("p10", 0.1), ("p90", 0.9):
        found[name] = balanced.quantile(played, by, "score", share)
    found.loc[found["runs"] < 2, ["p10", "p90"]] = np.nan
    found = found.reset_index()
    found.insert(2, "hour", hour_after(found["turn"]))
    closing = found.groupby("player").tail(1).set_index("player")
    closing = closing.sort_values("median", ascending=False, kind="stable")
    facts = played.reindex(columns=["player", "kind", "played_by", "never_acted"])
    who = facts.groupby("player").first()
    players = as_players(closing.join(who))
    one_row_a_run = played[played["turn"] == played.groupby("player")["turn"].transform("min")]
    everyone = samples(one_row_a_run)
    notes = provenance_of(everyone)
    if len(contests(everyone)) > 1:
        notes.append("Not all lines are under the same rules and start")
    if "seed" in played and played.groupby("player")["seed"].agg(frozenset).nunique() > 1:
        notes.append("Not everyone met the same days, so luck is part of the gaps between lines")

    def draw(canvas: Canvas) -> None:
        ax = canvas.ax
        for player in players:
            day = found[found["player"] == player.name]
            shade = min(0.2, 1 / len(players))
            ax.fill_between(
                day["hour"], day["p10"], day["p90"], color=player.colour, alpha=shade, lw=0
            )
            style = _DASHED if player.scripted else "-"
            ax.plot(day["hour"], day["median"], color=player.colour, lw=1.2, ls=style)
        canvas.scale("y", "Cash (€)")
        end = found["hour"].max()
        step = np.ceil((end - OPENING_HOUR) / (2 if canvas.narrow else 5))
        time_axis(canvas, end, np.arange(OPENING_HOUR, end + 0.01, step))
        key: Legend = {"median": symbol(lw=1.2)}
        if found["p10"].notna().any():
            key["middle 80% of runs"] = Patch(color=SPREAD, lw=0)
        for kind, entry in sign_entries(players).items():
            key[kind] = symbol(lw=1.2, ls=_DASHED) if "scripted" in kind else entry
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
                "color": "#bbbbbb",  # so that a long one, from a short day, is not read as data
                "lw": 0.5,
                "ls": ":",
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
