"""Figures in which a player is a named point: score against cost, or against another score."""

import math
from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from santoto.arguments import checked
from santoto.plots import labels
from santoto.plots.canvas import DASHED, GREY, INK, Canvas, Legend, symbol
from santoto.plots.chart import Chart, Where
from santoto.plots.results import Standings, Subject, Table, count_of, has_values
from santoto.plots.text import dollars, intervals, number_format

_AXES = {"cost_usd": "Cost per run (USD)", "tokens": "Tokens per run"}
# Pale and underneath, since its risers run along the points' intervals.
_FRONTIER: dict[str, Any] = {"color": "#cfcfcf", "lw": 2.2, "zorder": 1.2}
_UNCACHED = _FRONTIER | {"ls": (0, (1, 0.8))}


@checked
def cost(table: Table, x: Literal["cost_usd", "tokens"] = "cost_usd", ax: Where = None) -> Axes:
    """Draw each player's score against the cost of a run, with the best score at each cost.

    - `table`: runs, or a table of them, all under the same rules.
    - `x`: `"cost_usd"` for dollars, or `"tokens"` for tokens in and out, which suits free models.

    A point is a mean if the scores' range gives that an interval, and otherwise a median.

    Where the table has language models, only they are drawn, and the best scripted player is a
    dashed line. A player whose cost is unknown is left out, and named in the caption. The
    original's costs ignore caching, so its games have a frontier of their own.

    Returns the Axes, which is `ax` if you give one.
    """
    found = Standings(table)
    if found.board["contest"].nunique() > 1:
        raise ValueError(f"These runs have {found.design.difference}. Draw a frontier for each.")
    board, centre, method = (
        found.points.assign(**{x: spending(found, x)}),
        found.centre,
        found.method(),
    )
    points = _contenders(board, x, -1 if found.lower_is_better else 1)
    best_first = board.sort_values("estimate", ascending=found.lower_is_better, kind="stable")
    script = next(iter(best_first.index[best_first["played_by"].isin(["script"])]), None)
    # A script that spends, such as the rehearsal, may be a point itself.
    levels = [] if script is None or script in points.index else [board["estimate"][script]]
    on_script = found.caveats_on([str(script)] if levels else [])
    found.keep([*points.index, *board.index[board[x].isna()]])
    found.keep(points.index, "as the amount is unknown")

    def draw(canvas: Canvas) -> None:
        ax = canvas.ax
        _draw_points(canvas, points[x], points, rings=points["frontier"])
        ax.margins(y=0.1)
        key: Legend = {}
        for level in levels:
            ax.axhline(level, **DASHED)
            key["best script"] = symbol(**DASHED)
        _scale_spending(canvas, points[x], _AXES[x])
        canvas.scale("y", found.measure + (", median" if centre == "median" else ""))
        lines = [np.array([[end, level] for end in ax.get_xlim()]) for level in levels]
        for uncached, front in points[points["frontier"]].sort_values(x).groupby("uncached"):
            style = _UNCACHED if uncached else _FRONTIER
            xs, ys = [*front[x], ax.get_xlim()[1]], [*front["estimate"], front["estimate"].iloc[-1]]
            corners = ax.step(xs, ys, where="post", **style)[0].get_path().vertices
            lines += [np.asarray(corners)[i : i + 2] for i in range(2 * len(front))]
            key["frontier, without caching" if uncached else "frontier"] = symbol(**style)
        _name_points(canvas, points[x], points, key, lines)

    write = number_format(points["estimate"])
    columns = {
        found.measure: points["estimate"].map(write),
        "Interval": intervals(points[["low", "high"]], write),
        _AXES[x]: points[x].map("{:,.0f}".format if x == "tokens" else dollars),
        "Frontier": ["yes" if on else "no" for on in points["frontier"]],
    }
    spent = "cost" if x == "cost_usd" else "tokens"
    what = "Score" if found.is_single else f"{centre.capitalize()} score"
    shows = f"{what} against {spent}; the frontier is not a test"
    caching = "The original's costs ignore caching"
    if not points["uncached"].all():
        caching += ", so have their own frontier"
    details = [
        f"No player on the same frontier had a better {centre} for less than a ringed one",
        levels and f"The dashed line is the {centre} of the best scripted player, {script}",
        *on_script,
        len(points) < board[x].count() and "Scripts and people do not compete with models",
    ]
    numbers = points[["n", "runs", "estimate", "low", "high", x, "frontier", "played_by"]]
    numbers = numbers.rename(columns={"estimate": centre}).reset_index()
    caveats = [points["uncached"].any() and caching]
    return Chart(found, draw, numbers, columns, shows, method, caveats, details).show(ax)


def spending(found: Standings, x: str) -> pd.Series:
    """Each player's mean per finished run. One unknown amount makes it unknown."""
    if x == "cost_usd":
        return found.board["cost_usd"].astype(float)
    runs = found.runs
    parts = runs.reindex(columns=["tokens"] if "tokens" in runs else ["tokens_in", "tokens_out"])
    return parts.astype(float).sum(axis=1, skipna=False).groupby(runs["player"]).mean(skipna=False)


def _contenders(board: pd.DataFrame, x: str, sign: int) -> pd.DataFrame:
    """The players to draw, whether each one's cost is `uncached`, and if it is on its frontier."""
    drawn = board["played_by"].isin(["model"])
    if not drawn.any():
        drawn = ~board["played_by"].isin(["script", "person"]) | (board[x] > 0)
    points = board[drawn & board[x].notna()]
    if not (points[x] > 0).any():
        needs = "cost_usd" if x == "cost_usd" else "tokens_in and tokens_out"
        hint = ' For free or local models, try x="tokens".' if x == "cost_usd" else ""
        raise ValueError(
            f"No player has a known cost above zero in {needs}, so there is no frontier. "
            f"Scripted players cost nothing; add a model's runs, or st.published().{hint}"
        )
    price, score = points[x].to_numpy(), sign * points["estimate"].to_numpy()
    saves, gains = price[:, None] - price, score - score[:, None]  # by switching to the column
    beaten = (saves >= 0) & (gains >= 0) & ((saves > 0) | (gains > 0))
    uncached = points["origin"].isin(["published", "original"]).to_numpy() & (x == "cost_usd")
    beaten &= uncached[:, None] == uncached
    return points.assign(uncached=uncached, frontier=~beaten.any(axis=1))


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


@checked
def benchmarks(stand: Table, flow: Table, ax: Where = None) -> Axes:
    """Draw each player's score at the stand against that on Agent Flow, with both intervals.

    `stand` and `flow` are each benchmark's runs, or tables of their scores. Players are matched by
    name. One who is in only one of them is left out, and named in the caption. Points are means or
    medians, as in `cost`.

    Returns the Axes, which is `ax` if you give one.
    """
    if has_values(stand, "strict_score"):
        raise ValueError("stand holds scores of Agent Flow. The order is benchmarks(stand, flow).")
    if has_values(flow, "cash_final") or has_values(flow, "lost_server"):
        raise ValueError("flow holds scores at the stand. The order is benchmarks(stand, flow).")
    across, up = Standings(stand), Standings(flow)
    both = across.points.join(up.points.add_suffix("_flow"), how="inner")
    if both.empty:
        raise ValueError("No player has a score in both tables. Names must be the same in each.")
    alone = ", ".join(across.board.index.symmetric_difference(up.board.index))
    across.keep(both.index)
    up.keep(both.index)

    def draw(canvas: Canvas) -> None:
        colours = [player.colour for player in across.players]
        canvas.ax.hlines(both["estimate_flow"], both["low"], both["high"], colours, lw=0.9)
        _draw_points(canvas, both["estimate"], up.points.loc[both.index])
        canvas.ax.margins(x=0.12, y=0.12)
        canvas.scale("x", across.measure.replace("Score", "Score at the stand"))
        canvas.scale("y", f"Agent Flow, {up.measure.lower()}")
        bars = both[["low", "estimate_flow", "high", "estimate_flow"]].dropna().to_numpy(float)
        _name_points(
            canvas, both["estimate"], up.points.loc[both.index], {}, [*bars.reshape(-1, 2, 2)]
        )

    columns: dict[str, Any] = {}
    for title, suffix in (f"Stand{across.in_euros}", ""), ("Agent Flow", "_flow"):
        write = number_format(both[f"estimate{suffix}"])
        columns[title] = both[f"estimate{suffix}"].map(write)
        columns[f"{title}, interval"] = intervals(both[[f"low{suffix}", f"high{suffix}"]], write)
    subject = Subject(
        f"{across.setting or 'The stand'}, against {up.setting or 'Agent Flow'}",
        f"n = {count_of(both['runs'], 'run')} and {count_of(both['runs_flow'], 'run')} per player",
        [alone and f"Left out, having played only one: {alone}", *across.caveats, *up.caveats],
        [*across.details, *up.details],
        across.players,
        [*across.provenance, *up.provenance],
    )
    centres = " against ".join(dict.fromkeys([f"{across.centre}s", f"{up.centre}s"]))
    method = f"Points are {centres}, with the leaderboards' intervals"
    numbers = both[["n", "estimate", "low", "high"]].rename(columns={"estimate": across.centre})
    other = up.points[["n", "estimate", "low", "high"]].rename(columns={"estimate": up.centre})
    numbers = numbers.join(other.add_suffix("_flow")).reset_index()
    details = [f"Across: {across.method()}. Up: {up.method()}"]
    return Chart(subject, draw, numbers, columns, "", method, (), details).show(ax)


def _draw_points(canvas: Canvas, xs: pd.Series, board: pd.DataFrame, rings: Any = None) -> None:
    """Each estimate and its interval, with caps wider than the marker so that a short one shows."""
    for player, x, line in zip(canvas.players, xs, board.itertuples(), strict=True):
        caps: dict[str, Any] = {
            "marker": "_",
            "ms": 8,
            "mew": 0.9,
            "lw": 0.9,
            "color": player.colour,
        }
        canvas.ax.plot([x, x], [line.low, line.high], **caps)
        ring = 0.8 if rings is not None and rings[player.name] else 0
        canvas.ax.plot(x, line.estimate, **player.dot(4.5, mec=INK, mew=ring), zorder=3)


def _name_points(
    canvas: Canvas, xs: pd.Series, board: pd.DataFrame, key: Legend, lines: list[np.ndarray]
) -> None:
    """Lay the figure out, and name each point clear of `lines`. A crowd is numbered instead."""
    ax, size, names = canvas.ax, canvas.small, canvas.names(0.3)
    if crowded := sum(labels.width(name, size) for name in names) > 2.6 * canvas.width:
        room = canvas.width / (2 if canvas.narrow else 3) - 40
        short = labels.names(canvas.players, room, size, lines=1)
        names = [str(i + 1) for i in range(len(names))]
        for number, name, player in zip(names, short, canvas.players, strict=True):
            key[f"{number}  {name}"] = symbol(**player.dot())
    canvas.legend(key | canvas.signs(), below=crowded)
    canvas.fit(150 if canvas.narrow else 200)

    def at(xy: np.ndarray) -> np.ndarray:
        return np.asarray(ax.transData.transform(xy) * 72 / canvas.figure.dpi)

    bars = board.assign(x=xs).dropna(subset="low")
    lines = [*lines, *bars[["x", "low", "x", "high"]].to_numpy(float).reshape(-1, 2, 2)]
    points = np.column_stack([xs, board["estimate"]])
    sizes = [(labels.width(name, size), size * (1.05 * name.count("\n") + 1)) for name in names]
    boxes = labels.place(at(points), sizes, canvas.area, [Bbox(at(line)) for line in lines])
    for point, spot, name, box in zip(points, at(points), names, boxes, strict=True):
        canvas.write(
            name, point, box.get_points().mean(axis=0) - spot, ha="center", in_layout=False
        )
        nearest = np.clip(spot, box.min, box.max) - spot
        if np.hypot(*nearest) > 7:
            leader = {"arrowstyle": "-", "color": GREY, "lw": 0.4, "shrinkA": 0.5, "shrinkB": 3}
            canvas.write("", point, nearest, arrowprops=leader, in_layout=False)
