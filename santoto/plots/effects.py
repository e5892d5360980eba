"""The figure of what each factor of an experiment does to the score."""

from typing import Annotated, Any

import pandas as pd
from matplotlib.axes import Axes
from pydantic import AfterValidator

from santoto.arguments import checked, takes
from santoto.plots import labels
from santoto.plots.canvas import GREY, INK, STRIPE, Canvas, symbol
from santoto.plots.chart import Chart, Where
from santoto.plots.players import Player
from santoto.plots.results import Subject, count_of, score_label, setting_of
from santoto.plots.text import intervals, number_format, one_line

_NEEDED = ["factor", "level", "against", "difference", "low", "high"]
CLEAR: dict[str, Any] = {"marker": "o", "ms": 4.2, "mew": 0.9, "color": INK, "ls": ""}
UNCLEAR = CLEAR | {"mfc": "w"}


def _with_effects(table: pd.DataFrame) -> pd.DataFrame:
    if not set(_NEEDED) <= set(table):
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
    found = found.assign(**{name: found[name].map(one_line) for name in _NEEDED[:3]})
    if found["difference"].isna().all():
        raise ValueError("No effect could be estimated, so there is nothing to draw.")
    example, score = pd.DataFrame([about.get("example", {})]), about.get("score", "score")
    measure = "Difference in " + score_label(example, score)
    measure = measure.replace("in S", "in s")
    write = number_format(found[["difference", "low", "high"]])
    clear = (found["low"] > 0) | (found["high"] < 0)

    def draw(canvas: Canvas) -> None:
        ax = canvas.ax

        def fitted(texts: list[str], share: float) -> list[str]:
            return labels.names([Player(text) for text in texts], share * canvas.width, canvas.font)

        def remark(text: str) -> None:
            canvas.write(text, (0, len(names)), (3, 0), ax.get_yaxis_transform(), color=GREY)

        names: list[str] = []
        values: list[str] = []
        for (factor, against), rows in found.groupby(["factor", "against"], sort=False):
            ax.axhspan(len(names) - 0.5, len(names) + 0.5, color=STRIPE, lw=0, zorder=2.1)
            remark(*fitted([f"against {against}"], 0.45))
            names += fitted([factor], 0.33)  # bold is wider
            values.append("")
            for name, line in zip(fitted(list(rows["level"]), 0.4), rows.itertuples(), strict=True):
                if pd.isna(line.difference):
                    remark("not estimable")
                else:
                    canvas.interval(line.low, line.high, len(names))
                    style = CLEAR if clear[line.Index] else UNCLEAR
                    ax.plot(line.difference, len(names), **style)
                names.append(name)
                values.append(write(line.difference))
        canvas.rows(names)
        for label, value in zip(ax.get_yticklabels(), values, strict=True):
            label.set_fontweight("normal" if value else "bold")
        ax.axvline(0, color=GREY, lw=0.7, zorder=1)
        canvas.scale("x", measure)
        canvas.column("Effect", values)
        canvas.legend({"interval excludes zero": symbol(**CLEAR)} if clear.any() else {})
        canvas.fit()

    columns = {
        "Effect": found["factor"] + ": " + found["level"] + " against " + found["against"],
        **({"n": found["n"].map("{:,}".format)} if "n" in found else {}),
        measure: found["difference"].map(write),
        "Interval": intervals(found[["low", "high"]], write),
    }
    method, size = about.get("method", ""), ""
    if "n" in found:
        counts = found["n"][found["difference"].notna()]
        size = f"n = {count_of(counts, about.get('unit', 'unit'))} per level"
    # The example is one run, which does not speak for all where the rules were varied.
    if "rules" in example and ("rules" in method or found["factor"].eq("rules").any()):
        levels = found.loc[found["factor"] == "rules", ["level", "against"]].to_numpy().ravel()
        example = example.assign(rules=[list(levels) or ["several"]]).explode("rules")
    subject = Subject(setting_of(example), size, [*about.get("notes", []), *_notes(found, method)])
    details = [
        found["factor"].str.contains("×").any()
        and "A row with × is an interaction: how much larger the first factor's effect is at that "
        "level of the second"
    ]
    return Chart(subject, draw, found, columns, "", method, details=details).show(ax)


def _notes(found: pd.DataFrame, method: str) -> list[str]:
    """Each note that the method does not make, after the effects that it is about unless all."""
    about: dict[str, list[str]] = {}
    for row in found.reindex(columns=["factor", "level", "note"]).dropna().itertuples():
        for note in row.note.split("; "):
            about.setdefault(note, []).append(f"{row.factor} {row.level}")
    return [
        f"{'Throughout,' if len(rows) == len(found) else 'For ' + ', '.join(rows) + ':'} {note}"
        for note, rows in about.items()
        if note not in method
    ]
