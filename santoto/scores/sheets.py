"""The table in a text file, a workbook or a DataFrame, without what surrounds it."""

from __future__ import annotations

import csv
import io
import json
import re
import warnings
import zipfile
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from santoto.files import FileError, read_text
from santoto.scores.table import SUMMARY, UNIT, Table, is_gap, key, readings, text, usual_role

MAX_BYTES = 20_000_000
MAX_UNZIPPED_BYTES = 50_000_000
MAX_CELLS = 2_000_000
_HEAD = 60  # the rows in which to look for the header
_UNCALCULATED = re.compile(
    rb'<c r="(\w+)"(?![^<>]*t="str")[^<>]*><f[^<>]*>[^<]*</f>(<v ?/>|<v></v>)?</c>'
)


def file_table(path: Path) -> Table:
    """The table in a CSV, TSV, JSON Lines or Excel file."""
    if path.is_dir():
        raise FileError(f"{path}: holds no logs; list its files, or open a store with st.load")
    if path.suffix.lower() in (".xlsx", ".xlsm") and path.is_file():
        return _workbook(path)
    # Pasting from a chat brings code fences along.
    content = re.sub(r"(?m)^```\w*$", "", read_text(path, MAX_BYTES))
    if re.search(r"[\x01-\x08]", content[:2000]):
        raise FileError(f"{path}: not CSV, TSV, JSON Lines or .xlsx; save it as one of these")
    if path.suffix.lower() not in (".json", ".jsonl") and not re.match(r"\s*(\[\s*)?\{", content):
        return _delimited(path, content)
    if not (records := json_records(path, content)):
        raise FileError(f"{path}: empty")
    if records[0].get("type") in ("header", "meta") or "state_before" in records[0]:
        raise FileError(f"{path}: a journal of one run; use st.load({str(path)!r}).table")
    _check_size(path, len(records) * len({title for record in records for title in record}))
    return frame_table(pd.DataFrame(records, dtype=object), str(path))


def frame_table(frame: pd.DataFrame, source: str = "the DataFrame") -> Table:
    """A DataFrame's table. Its index is a column, unless it only numbers the rows."""
    if frame.columns.nlevels > 1:
        raise FileError(f"{source} has several levels of column names; keep one")
    names = [name or "" for name in frame.index.names]
    is_numbered = names == [""] and pd.api.types.is_integer_dtype(frame.index)
    if not is_numbered and not set(names) <= set(frame.columns):
        frame = frame.reset_index(names=names, allow_duplicates=True)
    body = _cleaned(source, frame)
    if body.shape[1] > 1:  # in a lone column, a gap is a run without a score
        body = body[(body != "").any(axis=1)]
    return _titled(source, list(frame.columns), body, "row")


def json_records(path: Path, content: str) -> list[dict[str, Any]]:
    """The objects in a JSON list, or in JSON Lines."""
    records = []
    is_list = content.lstrip().startswith("[")
    for number, line in enumerate([content] if is_list else content.split("\n")):
        try:
            records += json.loads(line if is_list else f"[{line.strip()}]")
        except (ValueError, RecursionError) as error:
            place = f"line {number + getattr(error, 'lineno', 1)}"
            why = getattr(error, "msg", "too long or too deeply nested")
            raise FileError(f"{path}, {place}: not valid JSON: {why}") from None
    if not all(isinstance(record, dict) for record in records):
        raise FileError(f'{path}: every row must be an object, such as {{"score": 1}}')
    return records


def _delimited(path: Path, content: str) -> Table:
    content = re.sub(r'(?i)^"?sep=."?\n', "\n", content)  # a hint for Excel
    content = re.sub(r'(?m)^""$', "NA", content)  # how pandas saves a gap in a lone column
    try:
        separator = _separator(content)
        width = max(map(len, _head(content, separator)), default=1)
        _check_size(path, width * content.count("\n"))
        grid = pd.read_csv(
            io.StringIO(content.replace("\0", "")),
            sep=separator,
            names=range(width),
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except (pd.errors.ParserError, csv.Error) as error:
        why = str(error).strip().rpartition("C error: ")[2]
        raise FileError(f"{path}: a quote is missing or never closed ({why})") from None
    table = _under_header(str(path), grid, "line")
    table.separator = separator
    return table


def _head(content: str, separator: str) -> list[list[str]]:
    rows = csv.reader(io.StringIO(content), delimiter=separator, skipinitialspace=True)
    return list(islice(filter(None, rows), _HEAD))


def _separator(content: str) -> str:
    """The one that lays bare the most known titles. Commas come last, as numbers hold them too."""
    first, *others = content[:10_000].strip().split("\n")[:_HEAD]
    if usual_role(first) and all(map(readings, others)):
        return ";"  # a lone column, perhaps with decimal commas
    known = {}
    for separator in "\t;|,":
        rows = _head(content[:100_000], separator)
        if separator == "," or 2 * sum(len(row) > 1 for row in rows) >= max(len(rows), 3):
            known[separator] = max(map(_known_titles, rows), default=0)
    return max(known, key=known.__getitem__)


def _workbook(path: Path) -> Table:
    """The one visible sheet with numbers; a workbook often has notes beside it."""
    if path.stat().st_size > MAX_BYTES:
        raise FileError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNZIPPED_BYTES:
                raise FileError(f"{path}: unzips past the limit of {MAX_UNZIPPED_BYTES:,} bytes")
        with warnings.catch_warnings(action="ignore"), pd.ExcelFile(path, "openpyxl") as book:
            visible = [page for page in book.book.worksheets if page.sheet_state == "visible"]
            grids = {page.title: _sheet(path, book, page) for page in visible}
    except FileError:
        raise
    except Exception as error:  # zipfile, the XML parser and openpyxl each have their own kinds
        raise FileError(f"{path}: not a readable .xlsx workbook ({error})") from None
    names = [n for n in grids if len(grids) == 1 or any(map(readings, grids[n].to_numpy().flat))]
    if len(names) != 1:
        raise FileError(
            f"{path}: {f'several sheets hold numbers, {names}' if names else 'no numbers'}; "
            f"pass one as pd.read_excel({str(path)!r}, sheet_name=..., header=...)"
        )
    return _under_header(f"{path}, sheet {names[0]!r}", grids[names[0]], "row")


def _sheet(path: Path, book: pd.ExcelFile, page: Any) -> pd.DataFrame:
    """A sheet's cells, with a label repeated in each row that its merged cell spans."""
    from openpyxl.utils import range_boundaries

    # openpyxl lists merged cells only after building each cell, which has no limit.
    xml = zipfile.Path(path, page._worksheet_path).read_bytes()
    if formula := _UNCALCULATED.search(xml):  # which would read as empty, and its run as failed
        raise FileError(
            f"{path}, cell {formula[1].decode()}: a formula that was never calculated; "
            "open the workbook in a spreadsheet program and save it"
        )
    grid = book.parse(page.title, header=None, dtype=object, na_filter=False).fillna("#ERROR!")
    is_empty = (grid == "").to_numpy()
    for span in re.findall(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"', xml):
        left, top, right, bottom = range_boundaries(span.decode())
        # Labels come first in a row.
        if left == right <= grid.shape[1] and top < len(grid) and is_empty[top, :left].all():
            grid.iloc[top:bottom, left - 1] = grid.iloc[top - 1, left - 1]
    return grid


def _check_size(source: object, count: int) -> None:
    if count > MAX_CELLS:
        raise FileError(f"{source}: more than the limit of {MAX_CELLS:,} cells")


def _cleaned(source: str, grid: pd.DataFrame) -> pd.DataFrame:
    """The cells with their text in one spelling, "" for a gap, and rows numbered from 1."""
    _check_size(source, grid.size)
    rows = grid.astype(object).where(grid.notna(), "").to_numpy().tolist()
    cleaned = [[text(c) if isinstance(c, str) else c for c in row] for row in rows]
    return pd.DataFrame(cleaned, range(1, len(rows) + 1), range(grid.shape[1]), dtype=object)


def _titled(source: str, titles: list[Any], body: pd.DataFrame, counted_in: str) -> Table:
    """The columns under their titles, less row numbers and empty columns that have none."""
    names: dict[int, str] = {}
    for at, title in enumerate(map(text, titles)):
        is_index = not names and re.fullmatch(r"|unnamed_\d+|index|level_0|row|no", key(title))
        if is_index and body[at].map(text).astype(str).str.fullmatch(r"\d*").all():
            continue
        if not title and (body[at] == "").all():
            continue
        if not title and names and counted_in == "line":
            raise FileError(
                f"{source}, line {(body[at] != '').idxmax()}: a cell has no title above it; name "
                "its column, or put quotes around a value that holds the separator"
            )
        names[at] = title or f"unnamed_{len(names) + 1}"
    return Table(source, body[list(names)].rename(columns=names), counted_in)


def _known_titles(row: list[Any]) -> int:
    return sum(usual_role(cell) not in (None, "error") for cell in row)


def _is_unit(cell: object) -> bool:
    return re.fullmatch(rf"[(\[]?({UNIT}|%|#)[)\]]?", str(cell).lower()) is not None


def _header(source: str, grid: pd.DataFrame, counted_in: str) -> int:
    """Of the rows above the numbers, the one with the most known titles, or else the most words."""
    merits: dict[int, tuple[int, ...]] = {}
    rows_of_numbers = 0
    for line, *row in grid.head(_HEAD).itertuples():
        filled = [c for c in row if not is_gap(c) and not _is_unit(c)]
        known, numbers = _known_titles(filled), sum(bool(readings(c)) for c in filled)
        if not known and (numbers > 1 or (merits and numbers and numbers == len(filled))):
            break
        if known or (filled and not numbers):
            merits[line] = (known if known > 1 else 0, len(filled), known, -rows_of_numbers, line)
        rows_of_numbers += numbers > 0
    if not merits:
        raise FileError(
            f"{source}, {counted_in} {grid.index[0]}: no header; "
            "add a row that names the columns, such as player,score, or the players"
        )
    return max(merits, key=merits.__getitem__)


def _under_header(source: str, grid: pd.DataFrame, counted_in: str) -> Table:
    """The table without the title above it, its row of units, its remarks and its summaries."""
    grid = _cleaned(source, grid)
    grid = grid[(grid != "").any(axis=1)]
    if grid.empty:
        raise FileError(f"{source}: empty")
    start = _header(source, grid, counted_in)
    titles, body = grid.loc[start].tolist(), grid.loc[start + 1 :]
    first = body.head(1).to_numpy().ravel()
    if any(map(_is_unit, first)) and not any(map(readings, first)):
        body = body.iloc[1:]
    if body.empty:
        raise FileError(f"{source}: a header with no rows below it")
    repeats = (body == titles).all(axis=1)  # files joined end to end repeat their header
    # A label that starts several rows is a player's.
    labels = pd.Series([next(c for c in row if c != "") for row in body.values], body.index, str)
    labels = labels.mask(labels.duplicated(keep=False), "")
    remarks = _remarks(titles, body, labels, repeats)
    comments = pd.Series(map(_is_comment, body.values), body.index, bool)
    left_out = comments | (remarks | comments | labels.map(_says_summary))[::-1].cummin()[::-1]
    for at in _places(titles, "seed", "repeat"):
        left_out |= body[at].map(_says_summary)
    for line in body.index[remarks & ~left_out]:  # which may name a condition
        raise FileError(
            f"{source}, {counted_in} {line}: {labels[line][:60]!r} heads a block of rows; "
            "put what it says in a column, or remove it if the blocks may be pooled"
        )
    table = _titled(source, titles, body[~repeats & ~left_out], counted_in)
    lines = body.index[left_out][:9]
    table.notes += [f"{counted_in} {n} is left out as a summary or a remark" for n in lines]
    return table


def _places(titles: list[Any], *roles: str) -> list[int]:
    return [at for at, title in enumerate(titles) if usual_role(title) in roles]


def _remarks(
    titles: list[Any], body: pd.DataFrame, labels: pd.Series[str], repeats: pd.Series[bool]
) -> pd.Series[bool]:
    """The lone texts. A run without a score still has its seed or task, and no prose for a name."""
    units = _places(titles, "seed", "task")
    is_lone = ((body != "").sum(axis=1) == 1) & (len(titles) > 1)
    is_lone &= ~labels.map(readings).astype(bool) & ~labels.map(is_gap)
    lacks_unit = (body[units] == "").all(axis=1) & bool(units)
    return is_lone & (lacks_unit | labels.str.contains(": ") | repeats.shift(-1, fill_value=False))


def _is_comment(row: Any) -> bool:
    return str(row[0]).startswith("# ") and not any(map(readings, row))


def _says_summary(label: object) -> bool:
    """Whether it is such as `Total` or `Mean (n=3)`."""
    return re.fullmatch(SUMMARY, key(str(label).partition("(")[0])) is not None
