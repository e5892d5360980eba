"""From results to a folder of LaTeX: a table, a verdict, the methods and a few figures."""

import io
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from santoto import plots, stats
from santoto.arguments import Folder, checked
from santoto.harness.settling import Study
from santoto.plots import balanced, export, methods
from santoto.plots.chart import WIDTHS, Chart, Drawn, sentences
from santoto.plots.folder import MAIN, earlier_paper, write_paper
from santoto.plots.frontier import spending
from santoto.plots.results import COLLAPSED, Standings, has_values
from santoto.plots.text import dollars, for_latex, number_format
from santoto.plots.timing import reply_seconds
from santoto.scores.reading import read_results, read_scores
from santoto.stats.samples import samples
from santoto.stats.tables import column
from santoto.stats.verdicts import Tolerance
from santoto.stats.wording import ORIGINALS, as_text, joined
from santoto.store.loading import is_paths
from santoto.store.runs import Runs, as_runs
from santoto.types import digest

_MAIN = r"""% For two columns, give the class the option twocolumn. This file is yours to edit.
\documentclass{article}
\usepackage[hmargin=0.875in,vmargin=1in,columnsep=0.25in]{geometry}
\usepackage{booktabs,graphicx}
\renewcommand{\topfraction}{0.9}\renewcommand{\dbltopfraction}{0.9}
\renewcommand{\textfraction}{0.05}\renewcommand{\floatpagefraction}{0.8}
\makeatletter\setlength{\@fptop}{0pt}\setlength{\@dblfptop}{0pt}\makeatother
\begin{document}
\sloppy\raggedbottom
\section{Methods}
\input{methods}
\section{Results}
\input{results}
\end{document}
"""
_SPENT = ("Cost (USD)", "Tokens", "Time (s)")
_FEWEST_FOR_IQM = 5  # scores; with fewer, it is the mean or the median


@checked
def paper(runs: Any, folder: Folder, *, tolerance: Tolerance | None = None, **columns: Any) -> Path:
    """Write a study's results and methods as LaTeX, and return the path of its `main.tex`.

    - `runs` is runs, a store's path, or a table of scores or its path. Any other keywords, such as
      `score=`, go to `read_scores`.
    - `folder` gets `main.tex`, `results.tex`, `methods.tex` and `figures/`. They compile with
      pdflatex, in one column or two.
    - `tolerance` is the verdict's. By default it is a `Study`'s own, or `stats.usual_tolerance`.

    Each contest has a section, with one table, the verdict, and the figures that its data support.

    Call it again as the study grows. It refuses a folder that holds another study, and never
    replaces a file that you wrote or changed.
    """
    folder = Path(folder)
    contests = _contests(_results(runs, columns))
    if isinstance(runs, Study):
        asked = tolerance or runs.verdict.tolerance, runs.goal
        sections = [Section(table.assign(adaptive=True), own, *asked) for table, own in contests]
    else:
        sections = [Section(table, own, tolerance) for table, own in contests]
    reported = {mark for section in sections for mark in section.marks}
    earlier_paper(folder, reported)  # before the slow part
    files, results, accounts = {MAIN: _MAIN.encode()}, [], []
    for number, section in enumerate(sections, start=1):
        suffix = f"-{number}" if len(sections) > 1 else ""
        heading = rf"\subsection{{{for_latex(section.title)}}}" if suffix else ""
        played, analysis = section.methods
        is_said = number > 1 and analysis == sections[number - 2].methods[1]
        accounts += [heading, played, "The analysis is as above." if is_said else analysis]
        results += [heading, _results_text(section, suffix), _table(section, suffix)]
        for name, chart in section.charts.items():
            stem = f"figures/{name}{suffix}"
            files |= {f"{stem}.pdf": _pdf(chart, "one"), f"{stem}-wide.pdf": _pdf(chart, "two")}
            files[f"{stem}.csv"] = export.as_csv(chart.numbers).encode()
            results.append(_figure(chart, name + suffix, section.notes))
        if number < len(sections):
            results.append(r"\clearpage")  # or floats would drift among the next contest's
    for name, parts in ("results.tex", results), ("methods.tex", accounts):
        files[name] = ("\n\n".join(filter(None, parts)) + "\n").encode()
    write_paper(folder, reported, files)
    return folder / MAIN


def _results(given: Any, columns: dict[str, Any]) -> Runs | pd.DataFrame:
    if isinstance(given, pd.DataFrame):
        is_tidy = {"player", "score"} <= set(given) and not columns
        return given if is_tidy else read_scores(given, **columns)
    if is_paths(given):
        return read_scores(given, **columns) if columns else read_results(given)
    if columns:
        raise ValueError(f"{min(columns)}= is for a table of scores, and these are runs.")
    return as_runs(given)


def _contests(results: Runs | pd.DataFrame) -> list[tuple[pd.DataFrame, Runs]]:
    """The table and the journals of each contest in which anything has a score."""
    if isinstance(results, Runs):
        names = dict.fromkeys(run.info.benchmark for run in results)
        each = [Runs(run for run in results if run.info.benchmark == name) for name in names]
        benchmarks = [(runs.table, runs) for runs in each]
    else:
        table = pd.DataFrame(results).reset_index(drop=True)
        groups = table.groupby(column(table, "sampling_unit").ffill().bfill(), dropna=False)
        benchmarks = [(rows, Runs([])) for _, rows in groups]
    found = [
        (part, Runs(runs[place] for place in part.index if runs))
        for table, runs in benchmarks
        for part in stats.by_contest(table).values()
        if part["score"].notna().any()
    ]
    for part, _ in found:
        part.attrs = getattr(results, "attrs", {})  # how a file was read
    if not found:
        raise ValueError("No run has finished, so there is nothing to report.")
    return found


@dataclass
class Section:
    """One contest. `runs` are the journals of the table's rows, or empty."""

    table: pd.DataFrame
    runs: Runs
    tolerance: float | None
    goal: Any = "winner"

    @cached_property
    def found(self) -> Standings:
        """Its players, best first."""
        return Standings(self.table)

    @property
    def title(self) -> str:
        """What sets it apart from the others."""
        return self.found.setting or "Other scores"

    @property
    def marks(self) -> set[str]:
        """A digest of each scored run, which stays the same as others join it."""
        rows = self.table.dropna(subset="score")
        who = column(rows, "variant").fillna(rows["player"])
        facts = rows.reindex(columns=["seed", "task", "score"]).assign(who=who)
        counts = Counter(tuple(map(as_text, row)) for row in facts.itertuples(index=False))
        return {digest([*row, copy]) for row, count in counts.items() for copy in range(count)}

    @cached_property
    def is_published(self) -> pd.Series:
        """The rows of published games, which no further run can join."""
        return column(self.table, "origin").isin(["published"])

    @cached_property
    def verdict(self) -> stats.Verdict | str:
        """The verdict on all but the published games, or why there is none."""
        if len(self.found.board) < 2:
            return "There is one player, so nothing is compared"
        if self.found.is_stated.any():
            return "A verdict needs single runs, and only means were reported"
        if not self.found.ranking.tested:
            return self.found.why_untested
        table = self.table[~self.is_published]
        if len({sample.only for sample in samples(table) if sample.n > 1}) > 1:
            return "There is no verdict, since some players only repeated one day or task"
        return stats.verdict(table, self.tolerance or stats.usual_tolerance(table), self.goal)

    @cached_property
    def methods(self) -> list[str]:
        """Two paragraphs of LaTeX."""
        analysis = list(methods.how_it_was_analysed(self.found))
        if isinstance(verdict := self.verdict, stats.Verdict):
            chosen = "set from the results, at 5% of the largest mean, rounded down"
            analysis += [
                f"The verdict rests on a{verdict.method[1:]}",
                f"Its tolerance was {f'{self.tolerance:,g}' if self.tolerance else chosen}",
            ]
            if verdict.loss_cap is not None:
                analysis.append(
                    "No few runs can rule out a rare disaster, so the verdict counts any one loss "
                    "to a rival as at most the cap that it states"
                )
        if "intervals" in self.charts:
            analysis.append(
                "Dotted intervals in the figures are nominal, and no claim rests on them"
            )
        paragraphs = methods.what_was_played(self.found, self.runs, self.table.attrs), analysis
        return [for_latex(" ".join(sentences(paragraph))) for paragraph in paragraphs]

    @cached_property
    def charts(self) -> dict[str, Chart]:
        """The figures that these data support, by name."""
        return {
            name: Drawn.on(draw(self.table, ax=Figure(figsize=(WIDTHS["two"], 3)).subplots())).chart
            for name, draw in self._figures()
        }

    def _figures(self) -> Iterator[tuple[str, Callable[..., Axes]]]:
        found, board = self.found, self.found.board
        yield "leaderboard", plots.leaderboard
        if found.ranking.tested:
            yield "gaps", plots.gaps
        if "collapses" in board and board["n"].where(~found.is_stated).max() >= _FEWEST_FOR_IQM:
            yield "intervals", plots.intervals
        for x in "cost_usd", "tokens":
            if (spending(found, x)[~board["played_by"].isin(["script", "person"])] > 0).sum() > 1:
                yield "cost", partial(plots.cost, x=x)
                break
        if has_values(found.runs, "lost_server"):
            yield "lost", plots.lost

    @cached_property
    def extras(self) -> dict[str, tuple[pd.Series, str]]:
        """The table's columns beyond the leaderboard's that anything is known of, with a note."""
        found, board, runs = self.found, self.found.board, self.found.runs
        extras = {}
        if has_values(runs, "raw_score"):
            euros = balanced.mean(runs, ["player"], "raw_score")[board.index]
            extras["Mean (€)"] = euros.map(number_format(euros)), "Ranks do not go by euros"
        if "collapses" in board and has_values(board, "collapse_low"):
            counts = board["collapses"].map(str) + "/" + board["runs"].map(str)
            extras["Collapses"] = (
                counts.where(board["collapse_low"].notna(), "–"),
                "A collapse is a run twice as bad as the player's median, on a day that was not "
                "so bad for others",
            )
        seconds = column(runs, "decision_seconds").astype(float)
        if self.runs:
            seconds = seconds.fillna(pd.Series(map(reply_seconds, self.runs), dtype=float))
        amounts = {
            "Cost (USD)": spending(found, "cost_usd"),
            "Tokens": spending(found, "tokens"),
            "Time (s)": seconds.groupby(runs["player"]).mean(skipna=False),
        }
        for name, amount in amounts.items():
            amount = amount[board.index]
            is_free = board["played_by"].isin(["model"]) & (name == "Cost (USD)")
            amount = amount.where((amount > 0) | is_free)
            if (amount > 0).any():
                write = dollars if name == "Cost (USD)" else number_format(amount)
                what = "Time is that spent waiting for the player" if name == "Time (s)" else ""
                extras[name] = amount.map(write), what
        return extras

    @cached_property
    def notes(self) -> str:
        """What is said under the table, after its caption."""
        chart, extras = self.charts["leaderboard"], self.extras
        remarks = [note for _, note in extras.values()]
        if spent := [name.split()[0].lower() for name in extras if name in _SPENT]:
            remarks.insert(0, f"We give a run's mean {joined(spent)}, where known")
        if "Cost (USD)" in extras and self.found.board["origin"].isin(ORIGINALS).any():
            remarks.append("The original's costs ignore caching")
        said = sentences([*chart.remarks, *remarks])
        counted = (f"{COLLAPSED}.",) if "Collapses" in extras else ()
        return " ".join(s for s in said if s not in self.caption and not s.endswith(counted))

    @property
    def caption(self) -> list[str]:
        """The sentences of the table's caption."""
        found = self.found
        shows = f"Each player's {found.measure[:1].lower()}{found.measure[1:]}"
        return sentences([found.setting, shows, found.size, *found.provenance[:1]])


def _results_text(section: Section, suffix: str) -> str:
    figures = [rf"\ref{{fig:{name}{suffix}}}" for name in section.charts]
    where = f"Figures~{figures[0]}--{figures[-1]}" if figures[1:] else f"Figure~{figures[0]}"
    verdict = section.verdict
    said = verdict if isinstance(verdict, str) else verdict.sentence
    if isinstance(verdict, stats.Verdict) and section.is_published.any():
        said = f"The verdict leaves out the single published games. {said}"
    findings = " ".join(sentences([*_winner(section.found), said]))
    return rf"Table~\ref{{tab:results{suffix}}} and {where} give the results. {for_latex(findings)}"


def _winner(found: Standings) -> Iterator[str]:
    """The plain finding, where the ranks have one. A verdict claims less, and about the mean."""
    board = found.board
    if found.ranking.tested and not found.is_stated.any() and board["rank_worst"].iloc[0] == 1:
        yield f"The player {board.index[0]} ranks first, and is separated from every other"


def _table(section: Section, suffix: str) -> str:
    extras = {name: list(cells) for name, (cells, _) in section.extras.items()}
    table = section.charts["leaderboard"].table.assign(**extras)
    caption = for_latex(" ".join(section.caption))
    return (
        "\\begin{table*}[!htp]\n"
        f"\\caption{{{caption}}}\\label{{tab:results{suffix}}}\\smallskip\n"
        f"{export.as_latex(table, section.notes, WIDTHS['two'])}"
        "\\end{table*}"
    )


def _figure(chart: Chart, name: str, table_notes: str) -> str:
    """A float that takes the drawing made for its column, with any caveat not said elsewhere."""
    said = chart.caption + table_notes
    caveats = [each for each in chart.wanted if not each.endswith(f"{COLLAPSED}.")]  # a column
    unsaid = " ".join(each for each in caveats if each not in said)
    lines = [
        r"\begin{figure}[!htbp]\centering",
        rf"\ifdim\linewidth<4.5in\includegraphics[width=\linewidth]{{figures/{name}.pdf}}",
        rf"\else\includegraphics[width=\linewidth]{{figures/{name}-wide.pdf}}\fi",
        unsaid and rf"\par{{\footnotesize {for_latex(unsaid)}\par}}",
        rf"\caption{{{for_latex(chart.caption)}}}\label{{fig:{name}}}",
        r"\end{figure}",
    ]
    return "\n".join(filter(None, lines))


def _pdf(chart: Chart, width: str) -> bytes:
    file = io.BytesIO()
    export.draw(chart, WIDTHS[width], {"pdf": file}, {})
    return file.getvalue()
