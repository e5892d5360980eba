"""Figures in which a player is a named point: score against cost, or against another score."""

import itertools
import math
from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from santoto.arguments import checked
from santoto.plots.canvas import DASHED, GREY, INK, Canvas, Style, symbol
from santoto.plots.chart import Chart, Where
from santoto.plots.players import fitted, width
from santoto.plots.results import Standings, Subject, count_of
from santoto.plots.text import cells, dollars
from santoto.stats.tables import Table, has_values
from santoto.stats.wording import ORIGINALS, Detail

_AXES = {"cost_usd": "Cost per run (USD)", "tokens": "Tokens per run"}
# Pale and underneath, since its risers run along the points' intervals.
_FRONTIER: Style = {"color": "#cfcfcf", "lw": 2.2, "zorder": 1.2}
_UNCACHED = _FRONTIER | {"ls": (0, (1, 0.8))}
_CAPS: Style = {"marker": "_", "ms": 8, "mew": 0.9, "lw": 0.9}  # wide, so that a short bar shows
_LEADER: Style = {"arrowstyle": "-", "color": GREY, "lw": 0.4, "shrinkA": 0.5, "shrinkB": 3}
_SIDES = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])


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
    centre, sign = found.centre, found.design.sign
    board = found.board.assign(**found.estimates(centre), **{x: spending(found, x)})
    points = _contenders(board, x, sign)
    scripts = board["estimate"][board["played_by"].isin(["script"])]
    # A script that spends, such as the rehearsal, may be a point itself.
    best = scripts[(sign * scripts).nlargest(1).index.difference(points.index)]
    found.keep([*points.index, *board.index[board[x].isna()]])
    found.keep(points.index, "as the amount is unknown")

    def draw(canvas: Canvas) -> None:
        ax = canvas.ax
        _draw_points(canvas, points[x], points)
        ax.margins(y=0.1)
        for level in best:
            canvas.key["best script"] = ax.axhline(level, **DASHED)
        _scale_spending(canvas, points[x], _AXES[x])
        canvas.scale("y", found.measure + (", median" if centre == "median" else ""))
        for uncached, front in points[points["frontier"]].sort_values(x).groupby("uncached"):
            xs, ys = [*front[x], ax.get_xlim()[1]], [*front["estimate"], front["estimate"].iloc[-1]]
            (line,) = ax.step(xs, ys, where="post", **_UNCACHED if uncached else _FRONTIER)
            canvas.key["frontier, without caching" if uncached else "frontier"] = line
        _name_points(canvas, np.column_stack([points[x], points["estimate"]]))

    columns = {
        found.measure: points["estimate"],
        "Interval": points[["low", "high"]],
        _AXES[x]: points[x].map("{:,.0f}".format if x == "tokens" else dollars),
        "Frontier": np.where(points["frontier"], "yes", "no"),
    }
    what = "Score" if found.is_single else f"{centre.capitalize()} score"
    shows = f"{what} against {x.removesuffix('_usd')}; the frontier is not a test"
    caching = "The original's costs ignore caching"
    if not points["uncached"].all():
        caching += ", so have their own frontier"
    details = [
        f"No player on the same frontier had a better {centre} for less than a ringed one",
        *(f"The dashed line is the {centre} of the best scripted player, {n}" for n in best.index),
        *(note for note in found.notes_on(best.index) if not isinstance(note, Detail)),
        len(points) < board[x].count() and "Scripts and people do not compete with models",
    ]
    numbers = points[["n", "runs", "estimate", "low", "high", x, "frontier", "played_by"]]
    numbers = numbers.rename(columns={"estimate": centre}).reset_index()
    method, caveats = found.method(centre), [points["uncached"].any() and caching]
    chart = Chart(found.subject, draw, numbers, cells(columns), shows, method, caveats, details)
    return chart.show(ax)


def spending(found: Standings, x: str) -> pd.Series:
    """Each player's mean per finished run. One unknown amount makes it unknown."""
    if x == "cost_usd":
        return found.board["cost_usd"].astype(float)
    runs = found.runs
    parts = runs.reindex(columns=["tokens"] if "tokens" in runs else ["tokens_in", "tokens_out"])
    totals = parts.astype(float).sum(axis=1, skipna=False)
    return totals.groupby(runs["player"]).mean(skipna=False)[found.board.index]


def competes(board: pd.DataFrame, amounts: pd.Series) -> pd.Series:
    """The players that `cost` draws: the models if there are any, and whose amount is known."""
    drawn = board["played_by"].isin(["model"])
    if not drawn.any():
        drawn = ~board["played_by"].isin(["script", "person"]) | (amounts > 0)
    return drawn & amounts.notna()


def _contenders(board: pd.DataFrame, x: str, sign: int) -> pd.DataFrame:
    """The players to draw, whether each one's cost is `uncached`, and if it is on its frontier."""
    points = board[competes(board, board[x])]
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
    uncached = points["origin"].isin(ORIGINALS).to_numpy() & (x == "cost_usd")
    beaten &= uncached[:, None] == uncached
    return points.assign(uncached=uncached, frontier=~beaten.any(axis=1))


def _scale_spending(canvas: Canvas, amounts: pd.Series, label: str) -> None:
    """Logarithmic if amounts differ widely, with a stretch down to zero if a model is free."""
    ax, low, high = canvas.ax, amounts[amounts > 0].min(), amounts.max()
    margin = (high / low) ** 0.17
    if high < 8 * low:
        ax.set_xlim(-0.04 * high if amounts.min() == 0 else 0, 1.15 * high)
        canvas.scale("x", label)
    elif amounts.min() > 0:
        ax.set(xscale="log", xlim=(low / margin, high * margin))
        canvas.scale("x", label)
    else:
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
    if has_values(stand, "strict_score") or has_values(flow, "cash_final"):
        raise ValueError("The order is benchmarks(stand, flow), with Agent Flow's scores second.")
    across, up = Standings(stand), Standings(flow)
    alone = ", ".join(across.board.index.symmetric_difference(up.board.index))
    across.keep(up.board.index)
    up.keep(across.board.index)
    if across.board.empty:
        raise ValueError("No player has a score in both tables. Names must be the same in each.")
    xs, ys = across.estimates(across.centre), up.estimates(up.centre).loc[across.board.index]

    def draw(canvas: Canvas) -> None:
        for player in canvas.players:
            ends, y = xs.loc[player.name, ["low", "high"]], ys["estimate"][player.name]
            canvas.ax.plot(ends, [y, y], color=player.colour, lw=0.9)
        _draw_points(canvas, xs["estimate"], ys.assign(frontier=False))
        canvas.ax.margins(0.12)
        canvas.scale("x", across.measure.replace("Score", "Score at the stand"))
        canvas.scale("y", f"Agent Flow, {up.measure.lower()}")
        _name_points(canvas, np.column_stack([xs["estimate"], ys["estimate"]]))

    columns: dict[str, list[str]] = {}
    numbers = []
    for title, found, own in (f"Stand{across.in_euros}", across, xs), ("Agent Flow", up, ys):
        columns |= cells({title: own["estimate"], f"{title}, interval": own[["low", "high"]]})
        numbers.append(found.board[["n"]].join(own.rename(columns={"estimate": found.centre})))
    first, second = across.subject, up.subject
    sizes = " and ".join(count_of(found.board["runs"], "run") for found in (across, up))
    subject = Subject(
        f"{first.setting or 'The stand'}, against {second.setting or 'Agent Flow'}",
        f"n = {sizes} per player",
        [alone and f"Left out, having played only one: {alone}", *first.notes, *second.notes],
        first.players,
    )
    centres = " against ".join(dict.fromkeys([f"{across.centre}s", f"{up.centre}s"]))
    method = f"Points are {centres}, with the leaderboards' intervals"
    details = [
        f"Across: {across.method(across.centre)}{first.qualifier}",
        f"Up: {up.method(up.centre)}{second.qualifier}",
    ]
    both = numbers[0].join(numbers[1].add_suffix("_flow")).reset_index()
    return Chart(subject, draw, both, columns, "", method, details=details).show(ax)


def _draw_points(canvas: Canvas, xs: pd.Series, points: pd.DataFrame) -> None:
    """Each estimate and its interval, with a ring if it is on a frontier."""
    for player, x, line in zip(canvas.players, xs, points.itertuples(), strict=True):
        canvas.ax.plot([x, x], [line.low, line.high], **_CAPS, color=player.colour)
        ring = 0.8 if line.frontier else 0
        canvas.ax.plot(x, line.estimate, **player.dot(mec=INK, mew=ring), zorder=3)


def _name_points(canvas: Canvas, points: np.ndarray) -> None:
    """Finish the figure, and name each point clear of all lines. A crowd is numbered instead."""
    ax, size, names = canvas.ax, canvas.small, canvas.names(0.3)
    if crowded := sum(width(name, size) for name in names) > 2.6 * canvas.width:
        room = canvas.width / (2 if canvas.narrow else 3) - 40
        short = fitted([player.label for player in canvas.players], room, size, lines=1)
        names = [str(i + 1) for i in range(len(names))]
        for number, name, player in zip(names, short, canvas.players, strict=True):
            canvas.key[f"{number}  {name}"] = symbol(**player.dot())
    canvas.finish(150 if canvas.narrow else 200, below=crowded)
    scale = 72 / canvas.figure.dpi
    spots = ax.transData.transform(points) * scale
    paths = (line.get_transform().transform(line.get_path().vertices) * scale for line in ax.lines)
    lines = [
        Bbox(ends) for path in paths if np.isfinite(path).all() for ends in itertools.pairwise(path)
    ]
    sizes = np.array([(width(name, size), size * (1.05 * name.count("\n") + 1)) for name in names])
    for i, box in _place(spots, sizes, canvas.area, lines).items():
        offset = box.get_points().mean(axis=0) - spots[i]
        canvas.write(names[i], points[i], offset, ha="center", in_layout=False)
        nearest = np.clip(spots[i], box.min, box.max) - spots[i]
        if np.hypot(*nearest) > 7:
            canvas.write("", points[i], nearest, arrowprops=_LEADER, in_layout=False)


def _place(spots: np.ndarray, sizes: np.ndarray, area: Bbox, lines: list[Bbox]) -> dict[int, Bbox]:
    """A box for each spot's label, near it and clear of other spots, labels and `lines`."""
    dots = [Bbox([spot - 3, spot + 3]) for spot in spots]
    boxes: dict[int, Bbox] = {}
    crowding = (np.linalg.norm(spots[:, None] - spots, axis=2) < 30).sum(axis=1)
    for i in np.argsort(-crowding, kind="stable"):
        taken, choices = dots + [box.padded(0.8) for box in boxes.values()], []
        for gap, side in itertools.product([4.5, 9, 14, 20, 28], _SIDES):
            centre = spots[i] + side * (gap / np.hypot(*side) + sizes[i] / 2)
            box = Bbox([centre - sizes[i] / 2, centre + sizes[i] / 2])
            is_inside = area.contains(*box.min) and area.contains(*box.max)
            clashes = box.count_overlaps(taken) + (0 if is_inside else 2)
            rivals = box.padded(6).count_overlaps(dots[:i] + dots[i + 1 :])  # it might seem theirs
            choices.append(
                (100 * clashes + 20 * box.count_overlaps(lines) + 15 * rivals + gap, box)
            )
        boxes[i] = min(choices, key=lambda choice: choice[0])[1]
    return boxes
