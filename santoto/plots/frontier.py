"""The figure of score against what it costs."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from santoto import stats
from santoto.plots import labels
from santoto.plots.canvas import GREY, INK, Canvas, Legend, sign_entries, symbol
from santoto.plots.chart import Chart, Table, frame, score_label, sentences
from santoto.plots.players import Player, as_players, played_by, sample_size
from santoto.plots.standings import standings
from santoto.plots.text import dollars, for_matplotlib, number_format
from santoto.stats.design import PLAIN_RANKED_WITHIN, design_of
from santoto.stats.estimates import board_notes
from santoto.stats.provenance import ORIGINAL_KINDS

_AXES = {"cost_usd": "Cost per run (USD)", "tokens": "Tokens per run"}


def _spending(table: pd.DataFrame, board: pd.DataFrame, x: str) -> pd.Series:
    """Each player's mean per finished run. One unknown amount makes it unknown."""
    if x == "cost_usd":
        return board["cost_usd"].astype(float)
    runs = stats.scored(table)
    parts = runs.reindex(columns=["tokens"] if "tokens" in runs else ["tokens_in", "tokens_out"])
    tokens = parts.astype(float).sum(axis=1, skipna=False)
    return tokens.groupby(runs["player"]).mean(skipna=False).reindex(board.index)


def _is_model(board: pd.DataFrame, x: str) -> pd.Series:
    """The language models. Where the original's games do not say, a model is one that spent."""
    who = played_by(board)
    return who.isin(["model"]) | (who.isna() & board["kind"].isin(ORIGINAL_KINDS) & (board[x] > 0))


def _contenders(board: pd.DataFrame, x: str, sign: int) -> pd.DataFrame:
    """The players to draw, and whether each is on the frontier."""
    drawn = _is_model(board, x)
    if not drawn.any():
        drawn = ~played_by(board).isin(["script", "person"]) | (board[x] > 0)
    points = board[drawn & board[x].notna()]
    if not (points[x] > 0).any():
        needs = "cost_usd" if x == "cost_usd" else "tokens_in and tokens_out"
        hint = ' For free or local models, try x="tokens".' if x == "cost_usd" else ""
        raise ValueError(
            f"No player has a known cost above zero in {needs}, so there is no frontier. "
            f"Scripted players cost nothing; add a model's runs, or st.published().{hint}"
        )
    price, score = points[x].to_numpy(), sign * points["mean"].to_numpy()
    saves, gains = price[:, None] - price, score - score[:, None]  # by switching to the column
    beaten = (saves >= 0) & (gains >= 0) & ((saves > 0) | (gains > 0))
    return points.assign(frontier=~beaten.any(axis=1))


def cost(
    table: Table, x: Literal["cost_usd", "tokens"] = "cost_usd", ax: Axes | None = None
) -> Axes:
    """Draw each player's mean score against the cost of a run, with the best score at each cost.

    - `table`: runs, or a table of them, all under the same rules.
    - `x`: `"cost_usd"` for dollars, or `"tokens"` for tokens in and out, which suits free models.

    Where the table has language models, only they are drawn, and the best scripted player is a
    dashed line. A player whose cost is unknown is left out, and named in the caption.

    Returns the Axes, which is `ax` if you give one.
    """
    if not isinstance(x, str) or x not in _AXES:
        raise ValueError(f'x must be "cost_usd" or "tokens", not {x!r}.')
    data = frame(table)
    design = design_of(data)
    board, _ = standings(data)
    # A table that does not state its rules may join any. A run without a start is a whole day.
    stated = [name for name in design.ranked_within if name in data]
    if any(data[name].nunique(dropna=name in PLAIN_RANKED_WITHIN) > 1 for name in stated):
        raise ValueError(f"These runs have {design.difference}. Draw a frontier for each.")
    board = board.assign(**{x: _spending(data, board, x)})
    points = _contenders(board, x, design.sign)
    script = next((player for player in as_players(board) if player.scripted), None)
    if script and script.name in points.index:  # one that spends, such as the rehearsal
        script = None
    players, others = as_players(points), board.drop(points.index)
    front = points[points["frontier"]].sort_values(x)

    def draw(canvas: Canvas) -> None:
        ax = canvas.ax
        for player, (_, line) in zip(players, points.iterrows(), strict=True):
            ax.plot([line[x]] * 2, [line["low"], line["high"]], color=player.colour, lw=0.9)
            ring = 0.8 if line["frontier"] else 0
            ax.plot(line[x], line["mean"], **player.dot(5.5, mec=INK, mew=ring), zorder=3)
        key: Legend = {"frontier": symbol(color=INK)}
        levels = []
        if script:
            levels.append(float(others["mean"][script.name]))
            ax.axhline(levels[0], color=GREY, lw=0.7, ls="--", zorder=1)
            key["best script"] = symbol(ls="--")
        ax.margins(y=0.1)
        _scale_spending(canvas, points[x], _AXES[x])
        canvas.scale("y", score_label(data))
        xs, ys = [*front[x], ax.get_xlim()[1]], [*front["mean"], front["mean"].iloc[-1]]
        (steps,) = ax.step(xs, ys, where="post", color=INK, lw=0.8, zorder=1.8)
        names = canvas.names(players, 0.3)
        crowded = sum(labels.width(name, canvas.small) for name in names) > 2.6 * canvas.width
        if crowded:
            names = [str(i + 1) for i in range(len(players))]
            key |= _numbered(canvas, players)
        canvas.legend(key | sign_entries(players), below=crowded)
        canvas.fit(150 if canvas.narrow else 200)
        corners = np.asarray(steps.get_path().vertices)
        name_points(
            canvas, points[[x, "mean", "low", "high"]].to_numpy(float), names, corners, levels
        )

    write = number_format(points["mean"])
    readable = {
        "Player": [player.label for player in players],
        score_label(data): points["mean"].map(write),
        ("Tokens per run" if x == "tokens" else "USD per run"): [
            f"{value:,.0f}" if x == "tokens" else dollars(value) for value in points[x]
        ],
        "Frontier": ["yes" if on else "no" for on in points["frontier"]],
    }
    unknown = ", ".join(map(str, others.index[others[x].isna()]))
    if _is_model(board, x).any():
        left_off = "Players not known to be language models are left off the frontier"
    else:
        left_off = "Scripts and people that spent nothing are left off the frontier"
    notes = board_notes(board[board.index.isin([*points.index, script and script.name])])
    caption = sentences(
        f"Mean score against mean {'cost' if x == 'cost_usd' else 'tokens (in and out)'} per run",
        "The line is the frontier of observed means: no player did better for less than the "
        "ringed ones. It is not a test",
        points["low"].notna().any() and f"Bars are intervals for the mean. {board.attrs['method']}",
        script and f"The dashed line is the mean of the best scripted player, {script.name}",
        others[x].notna().any() and left_off,
        unknown and f"Left out because the amount is unknown: {unknown}",
        sample_size(points["runs"]),
        *notes,
    )
    found = points[["n", "runs", "mean", "low", "high", x, "frontier", "kind"]].reset_index()
    return Chart(draw, found, readable, caption, players, method=sentences(*notes)).show(ax)


def _scale_spending(canvas: Canvas, amounts: pd.Series, label: str) -> None:
    """Logarithmic if amounts differ widely, with a stretch down to zero if a model is free."""
    ax, low, high = canvas.ax, amounts[amounts > 0].min(), amounts.max()
    if high < 8 * low:
        left = -0.04 * high if amounts.min() == 0 else 0
        ax.set_xlim(left, 1.15 * high)
        canvas.scale("x", label)
        return
    margin = (high / low) ** 0.17
    if amounts.min() > 0:
        ax.set(xscale="log", xlim=(low / margin, high * margin))
        canvas.scale("x", f"{label}, log scale", log=True)
        return
    powers = 10.0 ** np.arange(math.floor(math.log10(low)), math.log10(high * margin))
    ax.set_xscale("symlog", linthresh=powers[0], linscale=0.5)
    canvas.scale("x", f"{label}, log scale and zero")
    ax.set(xticks=[0, *powers], xlim=(-0.3 * powers[0], high * margin))


def _numbered(canvas: Canvas, players: Sequence[Player]) -> Legend:
    room = canvas.width / (2 if canvas.narrow else 3) - 40
    names = labels.names(players, room, canvas.small, lines=1)
    return {
        f"{i}  {name}": symbol(**player.dot())
        for i, (player, name) in enumerate(zip(players, names, strict=True), 1)
    }


def name_points(
    canvas: Canvas, points: np.ndarray, names: list[str], corners: np.ndarray, levels: list[float]
) -> None:
    """Name each point (x, mean, low, high), off the lines if there is room."""
    ax, size = canvas.ax, canvas.small

    def at(xy: np.ndarray) -> np.ndarray:
        return np.asarray(ax.transData.transform(xy) * 72 / canvas.figure.dpi)

    lines = [corners[i : i + 2] for i in range(len(corners) - 1)]
    lines += [np.array([[x, low], [x, high]]) for x, _, low, high in points if not np.isnan(low)]
    lines += [np.array([[x, level] for x in ax.get_xlim()]) for level in levels]
    spots = at(points[:, :2])
    sizes = [(labels.width(name, size), size * (1.05 * name.count("\n") + 1)) for name in names]
    boxes = labels.place(spots, sizes, canvas.area, [Bbox(at(line)) for line in lines])
    for point, spot, name, box in zip(points, spots, names, boxes, strict=True):
        xy, centre = tuple(point[:2]), box.get_points().mean(axis=0) - spot
        ax.annotate(
            for_matplotlib(name),
            xy,
            tuple(centre),
            textcoords="offset points",
            size=size,
            ha="center",
            va="center",
            linespacing=1.0,
            in_layout=False,
        )
        nearest = np.clip(spot, box.min, box.max) - spot
        if np.hypot(*nearest) > 7:
            leader = {"arrowstyle": "-", "color": GREY, "lw": 0.4, "shrinkA": 0.5, "shrinkB": 3}
            ax.annotate("", xy, tuple(nearest), "data", "offset points", leader, in_layout=False)
