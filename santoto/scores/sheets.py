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
from santoto.scores import cells
from santoto.scores.table import SUMMARY, Table, key, usual_role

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
    if path.suffix.lower() == ".xls":
        raise FileError(f"{path}: an old .xls file; save it as .xlsx or CSV")
    if path.suffix.lower() in (".xlsx", ".xlsm") and path.is_file():
        return _workbook(path)
    # Pasting from a chat brings code fences along.
    text = re.sub(r"(?m)^```\w*$", "", read_text(path, MAX_BYTES))
    if re.search(r"[\x01-\x08]", text[:2000]):
        raise FileError(f"{path}: not CSV, TSV, JSON Lines or .xlsx")
    if path.suffix.lower() not in (".json", ".jsonl") and not re.match(r"\s*(\[\s*)?\{", text):
        return _delimited(path, text)
    if not (records := json_records(path, text)):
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
    return Table(source, list(frame.columns), body, "row")


def json_records(path: Path, text: str) -> list[dict[str, Any]]:
    """The objects in a JSON list, or in JSON Lines."""
    records = []
    is_list = text.lstrip().startswith("[")
    for number, line in enumerate([text] if is_list else text.split("\n")):
        try:
            if line.strip():
                records += json.loads(line if is_list else f"[{line}]")
        except (ValueError, RecursionError) as error:
            place = f"line {number + getattr(error, 'lineno', 1)}"
            why = getattr(error, "msg", "too long or too deeply nested")
            raise FileError(f"{path}, {place}: not valid JSON: {why}") from None
    if not all(isinstance(record, dict) for record in records):
        raise FileError(f'{path}: every row must be an object, such as {{"score": 1}}')
    return records


def _delimited(path: Path, text: str) -> Table:
    text = re.sub(r'(?i)^"?sep=."?\n', "\n", text)  # a hint for Excel
    text = re.sub(r'(?m)^""$', "NA", text)  # how pandas saves a gap in a lone column
    try:
        separator = _separator(text)
        width = max(map(len, _head(text, separator)), default=1)
        _check_size(path, width * text.count("\n"))
        grid = pd.read_csv(
            io.StringIO(text.replace("\0", "")),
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
    table = _under_header(str(path), _cleaned(path, grid), "line")
    table.separator = separator
    return table


def _head(text: str, separator: str) -> list[list[str]]:
    rows = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    return list(islice(filter(None, rows), _HEAD))


def _separator(text: str) -> str:
    """The one that lays bare the most known titles. Commas come last, as numbers hold them too."""
    first, *others = text[:10_000].strip().split("\n")[:_HEAD]
    if usual_role(first) and all(map(cells.readings, others)):
        return ";"  # a lone column, perhaps with decimal commas
    known = {}
    for separator in "\t;|,":
        rows = _head(text[:100_000], separator)
        if separator == "," or 2 * sum(len(row) > 1 for row in rows) >= max(len(rows), 3):
            known[separator] = max(map(_known_titles, rows), default=0)
    return max(known, key=known.__getitem__)


def _workbook(path: Path) -> Table:
    """The one visible sheet with numbers; a workbook often has notes beside it."""
    try:
        _check_workbook(path)
        with warnings.catch_warnings(action="ignore"), pd.ExcelFile(path, "openpyxl") as book:
            names = [page.title for page in book.book.worksheets if page.sheet_state == "visible"]
            pages = book.parse(names, header=None, dtype=object, na_filter=False)
            for name in names:
                _unmerge(pages[name], path, book.book[name]._worksheet_path)
    except FileError:
        raise
    except Exception as error:  # zipfile, the XML parser and openpyxl each have their own kinds
        raise FileError(f"{path}: not a readable .xlsx workbook ({error})") from None
    if len(names) > 1:
        names = [n for n in names if any(map(cells.readings, pages[n].to_numpy().flat))]
    if len(names) != 1:
        raise FileError(
            f"{path}: {f'several sheets hold numbers, {names}' if names else 'no numbers'}; "
            f"choose a sheet with read_scores(pd.read_excel({str(path)!r}, sheet_name=...))"
        )
    source, grid = f"{path}, sheet {names[0]!r}", pages[names[0]].fillna("#ERROR!")
    return _under_header(source, _cleaned(source, grid), "row")


def _unmerge(grid: pd.DataFrame, path: Path, part: str) -> None:
    """Repeat a label in each row that its merged cell spans. Labels come first in a row."""
    from openpyxl.utils import range_boundaries

    # openpyxl lists merged cells only after building each cell, which has no limit.
    xml = zipfile.Path(path, part).read_text(encoding="utf-8")
    is_empty = (grid == "").to_numpy()
    for span in re.findall(r'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"', xml):
        left, top, right, bottom = range_boundaries(span)
        if left == right <= grid.shape[1] and top < len(grid) and is_empty[top, :left].all():
            grid.iloc[top:bottom, left - 1] = grid.iloc[top - 1, left - 1]


def _check_workbook(path: Path) -> None:
    if path.stat().st_size > MAX_BYTES:
        raise FileError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes")
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNZIPPED_BYTES:
            raise FileError(f"{path}: unzips past the limit of {MAX_UNZIPPED_BYTES:,} bytes")
        for part in archive.namelist():
            # Such a cell would read as empty, and its run as failed.
            if "worksheets/" in part and (formula := _UNCALCULATED.search(archive.read(part))):
                raise FileError(
                    f"{path}, cell {formula[1].decode()}: a formula that was never calculated; "
                    "open the workbook in a spreadsheet program and save it"
                )


def _check_size(source: object, count: int) -> None:
    if count > MAX_CELLS:
        raise FileError(f"{source}: more than the limit of {MAX_CELLS:,} cells")


def _cleaned(source: object, grid: pd.DataFrame) -> pd.DataFrame:
    """The cells with their text in one spelling, "" for a gap, and rows numbered from 1."""
    _check_size(source, grid.size)
    rows = grid.astype(object).where(grid.notna(), "").to_numpy().tolist()
    cleaned = [[cells.text(c) if isinstance(c, str) else c for c in row] for row in rows]
    return pd.DataFrame(cleaned, range(1, len(rows) + 1), range(grid.shape[1]), dtype=object)


def _known_titles(row: list[Any]) -> int:
    return sum(usual_role(cell) not in (None, "error") for cell in row)


def _under_header(source: str, grid: pd.DataFrame, counted_in: str) -> Table:
    """The table without the title above it, its row of units, or the summaries among its rows."""
    grid = grid[(grid != "").any(axis=1)]
    start = _header(source, grid, counted_in)
    titles, body = grid.loc[start].tolist(), grid.loc[start + 1 :]
    repeats = (body == titles).all(axis=1)  # files joined end to end repeat their header
    remarks = _remarks(source, titles, body, repeats, counted_in)
    body = body[~repeats & ~remarks]
    first = body.head(1).to_numpy().ravel()
    if any(map(cells.is_unit, first)) and not any(map(cells.readings, first)):
        body = body.iloc[1:]
    summaries = _summaries(titles, body)
    table = Table(source, titles, body.drop(summaries), counted_in)
    table.notes += [f"{counted_in} {line} is left out as a summary" for line in summaries]
    table.notes += [f"{counted_in} {n} is left out as a remark" for n in remarks.index[remarks][:9]]
    return table


def _remarks(
    source: str, titles: list[Any], body: pd.DataFrame, repeats: pd.Series[bool], counted_in: str
) -> pd.Series[bool]:
    """The comments and footnotes. A heading between rows is refused: it may be a condition."""
    is_filled = body != ""
    remarks = body[0].astype(str).str.startswith("# ")
    for line, row in body[remarks].iterrows():
        remarks[line] = not any(map(cells.readings, row))
    units = [at for at, title in enumerate(titles) if usual_role(title) in ("seed", "task")]
    is_lone = (is_filled.sum(axis=1) == 1) & (len(titles) > 1)
    for line in body.index[is_lone][::-1][:_HEAD]:
        at = is_filled.loc[line].idxmax()
        label, below = body.loc[line, at], body.index > line
        if cells.readings(label) or cells.is_unit(label) or cells.is_failure(label):
            continue
        is_title = repeats[below].head(1).any()
        # A run without a score still has its seed or task, and no prose for a name.
        is_prose = is_filled[units].drop(columns=at, errors="ignore").any(axis=None)
        is_prose = is_prose or ": " in str(label)
        if (body[at] == label).sum() > 1 or not (is_title or (is_prose and not remarks[line])):
            continue
        if not remarks[below].all():
            raise FileError(
                f"{source}, {counted_in} {line}: {str(label)[:60]!r} heads a block of rows; put "
                "what it says in a column, or remove it if the blocks may be pooled"
            )
        remarks[line] = True
    return remarks


def _header(source: str, grid: pd.DataFrame, counted_in: str) -> int:
    """Of the rows above the numbers, the one with the most known titles, or else the most words."""
    if grid.empty:
        raise FileError(f"{source}: empty")
    merits: dict[int, tuple[int, ...]] = {}
    rows_of_numbers = 0
    for line, *row in grid.head(_HEAD).itertuples():
        filled = [c for c in row if not (cells.is_blank(c) or cells.is_unit(c))]
        known, numbers = _known_titles(filled), sum(bool(cells.readings(c)) for c in filled)
        if not known and (numbers > 1 or (merits and numbers and numbers == len(filled))):
            break
        if known or not (numbers or all(map(cells.is_failure, filled))):
            merits[line] = (known if known > 1 else 0, len(filled), known, -rows_of_numbers, line)
        rows_of_numbers += numbers > 0
    if not merits:
        raise FileError(
            f"{source}, {counted_in} {grid.index[0]}: no header; "
            "add a row that names the columns, such as player,score, or the players"
        )
    return max(merits, key=merits.__getitem__)


def _summaries(titles: list[Any], body: pd.DataFrame) -> list[int]:
    """The rows such as `Total`: in place of a seed's number, or at the foot of the table."""

    def is_summary(cell: object) -> bool:
        return isinstance(cell, str) and SUMMARY.fullmatch(key(cell)) is not None

    counters = [at for at, title in enumerate(titles) if usual_role(title) in ("seed", "repeat")]
    found = set()
    for at in counters:
        labels = body[at].astype(str).str.replace(r"\(.*", "", regex=True)  # as in Mean (n=3)
        found |= {line for line, label in labels.items() if is_summary(label)}
    for line in body.index[:0:-1]:
        at = (body.loc[line] != "").idxmax()
        label = body.loc[line, at]
        if not is_summary(label) or (body[at] == label).sum() > 1:
            break
        found.add(line)
    return sorted(found)
