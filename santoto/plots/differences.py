"""Figures of differences: from the leader, between every two players, and between levels."""

import itertools
from typing import Annotated

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.patches import Patch
from pydantic import AfterValidator

from santoto.arguments import Probability, checked, takes
from santoto.plots.canvas import GREY, INK, ZERO, Canvas, Style, symbol
from santoto.plots.chart import Chart, Where
from santoto.plots.players import fitted, width
from santoto.plots.results import Standings, Subject, count_of, has_days, score_label, setting_of
from santoto.plots.text import cells, one_line, p_value, percent, uncapitalised
from santoto.stats.tables import Score, Table
from santoto.stats.wording import plural

_GAP = ["difference", "low", "high"]
_CLEAR: Style = {"marker": "o", "ms": 4.2, "mew": 0.9, "color": INK, "ls": ""}
_UNCLEAR = _CLEAR | {"mfc": "w"}
_UNTESTED = "#e4e4e4"
_SHADES = LinearSegmentedColormap.from_list("wins", ["#f0a04b", "#f7f7f7", "#5ba3cf"])


@checked
def gaps(
    table: Table,
    ax: Where = None,
    *,
    score: Score = None,
    level: Probability = 0.95,
    lower_is_better: bool = False,
) -> Axes:
    """Draw each player's score less the leader's, with a dot for each seed or task that they share.

    `table` is as for `leaderboard`, and the keywords go to `st.stats.compare`, whose numbers these
    are. The black mark is the mean gap, and is solid if one of the pair is shown to be better on
    most days. The bar is an interval for a typical day's gap. Each contest has its own leader.

    Returns the Axes, which is `ax` if you give one.
    """
    found = Standings(table, score, level=level, lower_is_better=lower_is_better)
    if found.why_untested:
        raise ValueError(f"{found.why_untested}.")
    found.keep(found.ranking.tested, "having too few runs for a test")
    pairs = found.ranking.pairs
    names = found.board.index.to_series()
    leaders = names.groupby(found.board["contest"]).transform("first")
    rows = pairs.reindex(pd.MultiIndex.from_arrays([names, leaders], names=pairs.index.names))
    paired = rows.index[rows["paired"].eq(True)]
    daily = {pair: pd.Series(found.ranking.gaps(*pair)).round(9) for pair in paired}
    ties = max((each.value_counts().max() for each in daily.values()), default=0)
    heading, day = f"Less the leader{found.in_euros}", found.design.occasion
    columns = _gap_columns(heading, rows)

    def draw(canvas: Canvas) -> None:
        canvas.rows()
        for row, (pair, line) in enumerate(rows.iterrows()):
            if pair in daily:
                canvas.dots(row, daily[pair], ties)
            if pair[0] == pair[1]:
                canvas.ax.plot(0, row, **canvas.players[row].dot(5))
            elif line["separated"]:
                canvas.estimate(row, line[_GAP], "mean, separated", _CLEAR)
            else:
                canvas.estimate(row, line[_GAP], "mean", _UNCLEAR)
        canvas.ax.axvline(0, **ZERO)
        canvas.scale("x", f"Gap in {uncapitalised(found.measure)}")
        canvas.column("Mean gap", list(np.where(names == leaders, "leads", columns[heading])))
        canvas.finish(markers=False)

    shows = "Score less the leader's" + (f"; dots are shared {plural(day)}" if daily else "")
    method = found.ranking.rank_method
    if not found.is_stated.all():
        method = f"Bars are intervals for a typical {day}'s gap ({found.ranking.tests})"
    numbers = pd.DataFrame(rows.dropna(subset="note")).reset_index()
    details = [pairs.attrs["method"]]
    return Chart(found.subject, draw, numbers, columns, shows, method, details=details).show(ax)


def _gap_columns(heading: str, pairs: pd.DataFrame) -> dict[str, list[str]]:
    tests = {"Interval": pairs[["low", "high"]], "Holm p": pairs["p_holm"].map(p_value)}
    return cells({heading: pairs["difference"], **tests})


@checked
def pairwise(
    table: Table,
    ax: Where = None,
    *,
    score: Score = None,
    level: Probability = 0.95,
    lower_is_better: bool = False,
) -> Axes:
    """Draw a matrix of how often a run of the row's player beats a run of the column's.

    `table` is as for `leaderboard`, and the keywords go to `st.stats.compare`, whose numbers these
    are. A triangle marks a pair in which one is shown to be better on most days. A pair that cannot
    be tested, such as two single games, is grey.

    Returns the Axes, which is `ax` if you give one.
    """
    found = Standings(table, score, level=level, lower_is_better=lower_is_better)
    names, count = found.board.index, len(found.board)
    if not found.board["contest"].duplicated().any():
        raise ValueError(f"{found.why_untested}.")
    pairs = found.ranking.pairs

    def square(values: pd.Series) -> np.ndarray:
        return np.asarray(values.astype(float).unstack().reindex(names, columns=names))

    is_tested = pairs["p_holm"].notna()
    beats = square(pairs["beats"].where(is_tested))
    # Reported means are tested but have no runs to count, and are shaded as even.
    shades = square(pairs["beats"].fillna(0.5).where(is_tested, -1))
    ahead = square(found.design.sign * np.sign(pairs["difference"]) * pairs["separated"])
    note = found.why_untested
    if np.isnan(beats).all() and not note:
        note = "Only means are known, so no runs won can be counted"

    def draw(canvas: Canvas) -> None:
        ax, edges = canvas.ax, np.arange(count + 1) - 0.5
        canvas.rows(canvas.names(0.33), striped=False)
        ax.tick_params(axis="y", pad=6 + width(str(count), canvas.font))
        for row, player in enumerate(canvas.players):
            canvas.write(str(row + 1), (-0.5, row), (-2, 0), ha="right", color=GREY)
            ax.plot(row, row, **player.dot(4 if count > 15 else 5))
        mesh = ax.pcolormesh(edges, edges, shades, cmap=_SHADES.with_extremes(under=_UNTESTED))
        mesh.set(clim=(0, 1), edgecolor="white", linewidth=0.5 if count < 15 else 0.2)
        ax.spines[:].set_visible(False)
        ax.tick_params(axis="x", length=0, labelcolor=GREY)
        ax.set(xlim=edges[[0, -1]], xticks=range(count))
        ax.set_xlabel("Opponent", fontsize=canvas.font)
        if not note:
            scale = canvas.figure.colorbar(mesh, cax=ax.inset_axes((1.025, 0, 0.025, 1)))
            scale.set_ticks([0, 0.5, 1], labels=["0", "50", "100"])
            scale.set_label("Runs won (%)", fontsize=canvas.small, labelpad=0)
            scale.ax.tick_params(labelsize=canvas.small, length=0, pad=1.5)
            scale.ax.spines[:].set_visible(False)
        if pairs["separated"].any():
            canvas.key["shown ahead"] = symbol(marker="^", ls="", color=INK)
            canvas.key["shown behind"] = symbol(marker="v", ls="", color=INK)
        if (shades < 0).any():
            canvas.key["no test"] = Patch(color=_UNTESTED)
        canvas.finish(56, note=note)
        _fill_cells(canvas, beats, ahead)

    # The last has no next player, so its row is empty.
    steps = pairs.reindex(list(itertools.pairwise([*names, names[-1]])))
    columns = _gap_columns(f"Less the next{found.in_euros}", steps)
    shows = "How often the row's run beats the column's"
    method = found.why_untested or pairs.attrs["method"]
    numbers, details = pairs.reset_index(), [pairs.attrs.get("interval_method")]
    return Chart(found.subject, draw, numbers, columns, shows, method, [note], details).show(ax)


def _fill_cells(canvas: Canvas, beats: np.ndarray, ahead: np.ndarray) -> None:
    """As many triangles, shares and opponents' numbers as there is room for."""
    ax, count = canvas.ax, len(beats)
    wide, tall = canvas.area.width / count, canvas.area.height / count
    step = next(s for s in (1, 2, 5, 10, count) if s * wide > 1.5 * canvas.font or s == count)
    shown = [i for i in range(count) if (i + 1) % step == 0 or (i == 0 and step > 2)]
    ax.set_xticks(shown, [str(i + 1) for i in shown])
    if wide > 5 * canvas.small:  # the triangle, then the number
        mark, number = (-10, 0), (2, -0.5)
    elif min(wide, tall) > 2.1 * canvas.small:  # the triangle above the number
        mark, number = (0, 4), (0, -2.5)
    else:
        mark, number = (0, 0), None
    style: Style = {"ms": min(3.4, 0.7 * wide), "color": INK, "mew": 0}
    for sign, marker in (1, "^"), (-1, "v"):
        rows, columns = np.nonzero(ahead == sign)
        ax.plot(columns, rows, marker, **style, transform=ax.transData + canvas.shift(*mark))
    for row, column in np.argwhere(~np.isnan(beats)) if number else []:
        text = percent(beats[row, column]).removesuffix("%")
        canvas.write(text, (column, row), number, ha="center", color=INK, in_layout=False)


def _with_effects(table: pd.DataFrame) -> pd.DataFrame:
    if not {"factor", "level", "against", "n", "note", *_GAP} <= set(table):
        raise ValueError
    return table


Effects = Annotated[
    pd.DataFrame, AfterValidator(_with_effects), takes("the table that st.stats.effects returns")
]


@checked
def effects(effects: Effects, ax: Where = None) -> Axes:
    """Draw how much each level of a factor changed the score, as a dot with its interval.

    `effects` is the table that `st.stats.effects` returns, or some of its rows. A dot is solid if
    its interval excludes zero.

    Returns the Axes, which is `ax` if you give one.
    """
    about, found = effects.attrs, pd.DataFrame(effects).reset_index(drop=True)
    if found["difference"].isna().all():
        raise ValueError("No effect could be estimated, so there is nothing to draw.")
    found = found.assign(**found[["factor", "level", "against"]].map(one_line))
    example, method = pd.DataFrame([about.get("example", {})]), about.get("method", "")
    if not has_days(example):
        method = method.replace("for a typical day", "for a typical seed")
    measure = f"Difference in {uncapitalised(score_label(example, about.get('score')))}"
    titles = found["factor"] + ": " + found["level"] + " against " + found["against"]
    amounts = {measure: found["difference"], "Interval": found[["low", "high"]]}
    columns = cells({"Effect": titles, "n": found["n"], **amounts})

    def draw(canvas: Canvas) -> None:
        def fit(texts: list[str], share: float) -> list[str]:
            return fitted(texts, share * canvas.width, canvas.font)

        def remark(text: str) -> None:
            canvas.write(text, (0, len(names)), (3, 0), canvas.ax.get_yaxis_transform(), color=GREY)

        names: list[str] = []
        values: list[str] = []
        for (factor, against), rows in found.groupby(["factor", "against"], sort=False):
            canvas.stripe(len(names), zorder=2.1)
            remark(*fit([f"against {against}"], 0.45))
            names += fit([factor], 0.33)  # bold is wider
            values += ["", *(columns[measure][place] for place in rows.index)]
            for name, gap in zip(fit(list(rows["level"]), 0.4), rows[_GAP].to_numpy(), strict=True):
                if np.isnan(gap[0]):
                    remark("not estimable")
                elif gap[1] > 0 or gap[2] < 0:
                    canvas.estimate(len(names), gap, "interval excludes zero", _CLEAR)
                else:
                    canvas.estimate(len(names), gap, "", _UNCLEAR)
                names.append(name)
        canvas.rows(names)
        for label, value in zip(canvas.ax.get_yticklabels(), values, strict=True):
            label.set_fontweight("normal" if value else "bold")
        canvas.ax.axvline(0, **ZERO)
        canvas.scale("x", measure)
        canvas.column("Effect", values)
        canvas.finish()

    # The example is one run, which does not speak for all where the rules were varied.
    if "rules" in example and ("rules" in method or found["factor"].eq("rules").any()):
        levels = found.loc[found["factor"] == "rules", ["level", "against"]].to_numpy().ravel()
        example = example.assign(rules=[list(levels) or ["several"]]).explode("rules")
    size = count_of(found["n"][found["difference"].notna()], about.get("unit", "unit"))
    said = [note for note in about.get("notes", []) if note != f"{about.get('method')}."]
    caveats = [*said, *_notes(found, method)]
    subject = Subject(setting_of(example), f"n = {size} per level", caveats)
    details = [
        found["factor"].str.contains("×").any()
        and "A row with × is an interaction: how much larger the first factor's effect is at that "
        "level of the second"
    ]
    return Chart(subject, draw, found, columns, "", method, details=details).show(ax)


def _notes(found: pd.DataFrame, method: str) -> list[str]:
    """Each note that the method does not make, after the effects that it is about unless all."""
    about: dict[str, list[str]] = {}
    for row in found.dropna(subset="note").itertuples():
        for note in row.note.split("; "):
            about.setdefault(note, []).append(f"{row.factor} {row.level}")
    return [
        f"{'Throughout,' if len(rows) == len(found) else 'For ' + ', '.join(rows) + ':'} {note}"
        for note, rows in about.items()
        if note not in method
    ]
