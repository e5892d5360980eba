"""Rows of cells from delimited text, JSON Lines, Excel workbooks and DataFrames."""

from __future__ import annotations

import csv
import io
import json
import re
import warnings
import zipfile
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from santoto.files import FileError, decode
from santoto.scores import cells, headers

MAX_BYTES = 20_000_000
MAX_UNZIPPED_BYTES = 50_000_000
MAX_CELLS = 2_000_000
SAMPLE_ROWS = 60
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_UNCALCULATED = re.compile(
    rb'<c r="(\w+)"(?![^<>]*t="str")[^<>]*><f[^<>]*>[^<]*</f>(<v ?/>|<v></v>)?</c>'
)


class Row(NamedTuple):
    line: int
    cells: list[Any]


@dataclass(frozen=True)
class Sheet:
    """Rows that are not blank. An empty cell is None."""

    source: str
    rows: list[Row]
    counted_in: str = "line"
    starts_with_header: bool = False

    def error(self, line: int, problem: str) -> FileError:
        return FileError(f"{self.source}, {self.counted_in} {line}: {problem}")


def read_sheets(path: Path) -> list[Sheet]:
    """The file's sheets; only a workbook has several. The content decides the format."""
    if not path.is_file():
        why = "a folder without logs; list its files, or open a store with st.load"
        raise FileError(f"{path}: {why if path.is_dir() else 'no such file'}")
    if path.stat().st_size > MAX_BYTES:
        raise FileError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes")
    data = path.read_bytes()
    if data.startswith(_OLD_EXCEL):
        raise FileError(f"{path}: an old .xls or password-protected file; save it as .xlsx or CSV")
    if data.startswith(b"PK\x03\x04"):
        return _workbook(str(path), data)
    # Pasting from a chat brings code fences along.
    text = re.sub(r"(?m)^```\w*$", "", decode(data))
    if re.search(r"[\x01-\x08]", text[:2000]):
        raise FileError(f"{path}: not CSV, TSV, Excel or JSON Lines")
    is_json = path.suffix.lower() in (".jsonl", ".ndjson", ".json")
    if is_json or re.match(r"\s*(\[\s*)?\{", text):
        return [_json(str(path), text)]
    return [_delimited(str(path), text)]


def frame_sheet(frame: pd.DataFrame) -> Sheet:
    """A DataFrame as a sheet. Its index is a column, unless it only numbers the rows."""
    if frame.columns.nlevels > 1:
        raise FileError("the DataFrame has several levels of column names; keep one")
    names = [name or "" for name in frame.index.names]
    numbered = names == [""] and pd.api.types.is_integer_dtype(frame.index)
    if not numbered and not set(names) <= set(frame.columns):
        frame = frame.reset_index(names=names, allow_duplicates=True)
    values = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    plain = ([cell.item() if isinstance(cell, np.generic) else cell for cell in v] for v in values)
    rows = [Row(line, row) for line, row in enumerate(plain, 1)]
    return _titled("the DataFrame", list(frame.columns), rows, "row")


def _titled(source: str, titles: list[Any], rows: list[Row], counted_in: str) -> Sheet:
    # In a lone column, a missing value is a run without a score and not a blank row.
    rows = [Row(line, ["NA"] if row == [None] else row) for line, row in rows]
    return Sheet(
        source, _without_blank_rows([Row(0, titles), *rows]), counted_in, starts_with_header=True
    )


def check_cells(source: str, count: int) -> None:
    if count > MAX_CELLS:
        raise FileError(f"{source}: more than the limit of {MAX_CELLS:,} cells")


def _without_blank_rows(rows: list[Row]) -> list[Row]:
    stripped = (
        Row(line, [cell.strip() or None if isinstance(cell, str) else cell for cell in row])
        for line, row in rows
    )
    return [row for row in stripped if any(cell is not None for cell in row.cells)]


def _delimited(source: str, text: str) -> Sheet:
    if declared := re.match(r'"?sep=(.)"?\n', text, re.IGNORECASE):
        separator, text = declared[1], text[declared.end() - 1 :]
    else:
        separator = _separator(text)
    if separator not in text:
        text = re.sub(r'(?m)^""$', "NA", text)  # how pandas saves a gap in a lone column
    check_cells(source, text.count(separator) + text.count("\n"))
    reader = csv.reader(io.StringIO(text + "\n\0"), delimiter=separator, skipinitialspace=True)
    rows, line = [], 1
    try:
        for row in reader:
            rows.append(Row(line, row))
            line = reader.line_num + 1
    except csv.Error as error:
        raise FileError(f"{source}, line {line}: {error}; is a quote left open?") from None
    # An open quote swallows the rest of the file, and with it the NUL that was added above.
    if (last := rows.pop()).cells != ["\0"]:
        raise FileError(f"{source}, line {last.line}: a quote is never closed")
    return Sheet(source, _without_blank_rows(rows))


def _separator(text: str) -> str:
    """The separator that lays bare the most known titles and then the most numbers."""
    filled = (line[:10_000] for line in io.StringIO(text) if line.strip())
    lines = list(islice(filled, SAMPLE_ROWS))
    # One column, perhaps with decimal commas.
    lone_column = lines and "," not in lines[0] and all(map(cells.readings, lines[1:]))
    candidates, fallback = ("\t;|", ";") if lone_column else ("\t;|,", ",")
    merits = {}
    for separator in candidates:
        rows = [[cell.strip(' "\n') for cell in line.split(separator)] for line in lines]
        if sum(len(row) > 1 for row in rows) >= min(2, len(rows)):
            merits[separator] = (
                max((sum(bool(headers.role(cell)) for cell in row) for row in rows), default=0),
                sum(len(cell) for row in rows for cell in row if cells.readings(cell)),
            )
    return max(merits, key=merits.__getitem__, default=fallback)


def _json(source: str, text: str) -> Sheet:
    """Objects one after another, however they are spread over lines, or in one list."""
    records: list[tuple[int, dict[str, Any]]] = []
    titles: dict[str, None] = {}
    decoder = json.JSONDecoder(parse_constant=str)
    between = re.compile(r"(?:[\s,\[\]\ufeff]|(?:#|//).*)*+")
    end, counted, line = 0, 0, 1
    while (gap := between.match(text, end)) and (start := gap.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            record, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            why = getattr(error, "msg", "too long or too deeply nested")
            raise FileError(f"{source}, line {line}: not valid JSON: {why}") from None
        if not isinstance(record, dict):
            raise FileError(f'{source}, line {line}: expected an object, such as {{"score": 1}}')
        if record.get("type") in ("header", "meta") or "state_before" in record:
            raise FileError(f"{source}: a journal of one run; use st.load({source!r}).table")
        records.append((line, record))
        titles.update(dict.fromkeys(record))
        check_cells(source, len(records) * max(len(titles), 1))
    rows = [Row(line, [record.get(title) for title in titles]) for line, record in records]
    return _titled(source, list(titles), rows, "line")


def _workbook(source: str, data: bytes) -> list[Sheet]:
    try:
        _check_archive(source, data)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # about styles it cannot keep
            return _visible_sheets(source, data)
    except FileError:
        raise
    except Exception as error:  # zipfile, the XML parser and openpyxl each have their own kinds
        raise FileError(f"{source}: not a readable .xlsx workbook ({error})") from None


def _check_archive(source: str, data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNZIPPED_BYTES:
            raise FileError(f"{source}: unzips past the limit of {MAX_UNZIPPED_BYTES:,} bytes")
        for part in archive.namelist():
            # Such a cell would read as empty, and its run as failed.
            if "worksheets/" in part and (formula := _UNCALCULATED.search(archive.read(part))):
                raise FileError(
                    f"{source}, cell {formula[1].decode()}: a formula that was never calculated; "
                    "open the workbook in a spreadsheet program and save it"
                )


def _visible_sheets(source: str, data: bytes) -> list[Sheet]:
    import openpyxl

    book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    sheets, count = [], 0
    for page in book.worksheets:
        if page.sheet_state == "visible":
            page.reset_dimensions()  # the stated size is often wrong
            rows = []
            for line, row in enumerate(page.iter_rows(values_only=True), 1):
                count += len(row) or 1
                check_cells(source, count)
                rows.append(Row(line, list(row)))
            sheets.append(
                Sheet(f"{source}, sheet {page.title!r}", _without_blank_rows(rows), "row")
            )
    return sheets
