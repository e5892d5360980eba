"""From results to a folder of LaTeX, in which nothing of the user's is overwritten."""

import hashlib
import io
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel, ValidationError

from santoto import stats
from santoto.arguments import Folder, checked
from santoto.harness.settling import Study
from santoto.plots.chart import as_csv
from santoto.plots.section import Section
from santoto.plots.text import latex
from santoto.scores.reading import read_results, read_scores
from santoto.stats.tables import column
from santoto.stats.verdicts import Tolerance
from santoto.stats.wording import as_text
from santoto.store.loading import is_paths
from santoto.store.runs import Runs, as_runs
from santoto.types import digest

_RECORD, _MAIN = ".santoto-paper.json", "main.tex"


class Contents(BaseModel):
    """Digests of the runs that a paper reports, and of the files that were written for it."""

    runs: list[str] = []
    files: dict[str, str] = {}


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
    folder, contests = Path(folder), _contests(_results(runs, columns))
    marks = sorted({mark for table, _ in contests for mark in _marks(table)})
    earlier = _earlier_paper(folder, marks)
    if isinstance(runs, Study):
        asked = tolerance or runs.verdict.tolerance, runs.goal
        sections = [Section(table.assign(adaptive=True), own, *asked) for table, own in contests]
    else:
        sections = [Section(table, own, tolerance) for table, own in contests]
    # Where there are several, each one's labels and files end in its number.
    numbered = {f"-{n}" if sections[1:] else "": each for n, each in enumerate(sections, start=1)}
    names = _MAIN, "results.tex", "methods.tex"
    files = {name: latex(name, sections=numbered).encode() for name in names}
    for suffix, section in numbered.items():
        for name, chart in section.charts.items():
            files[f"figures/{name}{suffix}.csv"] = as_csv(chart.numbers).encode()
            for width, ending in ("one", ".pdf"), ("two", "-wide.pdf"):
                chart.write(width, {"pdf": (pdf := io.BytesIO())})
                files[f"figures/{name}{suffix}{ending}"] = pdf.getvalue()
    now = Contents(runs=marks, files={name: _digest(data) for name, data in files.items()})
    _write(folder, files, earlier, now)
    return folder / _MAIN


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


def _marks(table: pd.DataFrame) -> set[str]:
    """A digest of each scored run, which stays the same as others join it."""
    rows = table.dropna(subset="score")
    who = column(rows, "variant").astype(object).fillna(rows["player"])
    facts = rows.reindex(columns=["seed", "task", "score"]).assign(who=who)
    counts = Counter(tuple(map(as_text, row)) for row in facts.itertuples(index=False))
    return {digest([*row, copy]) for row, count in counts.items() for copy in range(count)}


def _earlier_paper(folder: Path, marks: list[str]) -> Contents:
    """What the folder holds. It is refused unless these runs include all of that paper's."""
    try:
        earlier = Contents.model_validate_json((folder / _RECORD).read_bytes())
    except FileNotFoundError:
        return Contents()
    except ValidationError:
        raise ValueError(f"{folder / _RECORD} is damaged. Choose another folder.") from None
    if missing := set(earlier.runs) - set(marks):
        raise FileExistsError(
            f"{folder} holds the paper of another study: {len(missing):,} of its runs are not "
            "among these. Choose another folder, or delete that one."
        )
    return earlier


def _write(folder: Path, files: dict[str, bytes], earlier: Contents, now: Contents) -> None:
    """Write all of `files` or none, and remove the earlier paper's other figures."""
    figures = (f"figures/{path.name}" for path in folder.glob("figures/*"))
    stale = [name for name in figures if name in earlier.files and name not in files]
    there = {
        n: _digest((folder / n).read_bytes()) for n in [*files, *stale] if (folder / n).exists()
    }
    users = [n for n in there if there[n] not in (earlier.files.get(n), now.files.get(n))]
    if _MAIN in users and _MAIN in earlier.files:  # it is there to be written in
        users.remove(_MAIN)
        del files[_MAIN]
    if users:
        raise FileExistsError(
            f"{folder} has files that you wrote or changed: {', '.join(users)}. Move them, or "
            "choose another folder."
        )
    (folder / "figures").mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        (folder / name).write_bytes(data)
    for name in stale:
        (folder / name).unlink()
    (folder / _RECORD).write_text(now.model_dump_json())


def _digest(data: bytes) -> str:
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()  # git may change line ends
