"""The table within a sheet: its header, its rows of data, and typed columns."""

from __future__ import annotations

import math
import re
import warnings
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import pandas as pd

from santoto.files import FileError
from santoto.scores import cells, headers
from santoto.scores.sheets import SAMPLE_ROWS, Row, Sheet, check_cells

# Labels that may look like numbers: model 4.5, task 1.10, id 12e345.
_LABEL = re.compile(r"(\w+_)?(id|variant|version|sha\d*|hash|date|time)")
_LABEL_ROLES = ("player", "task", "rules", "kind", "provider")
STANDARD = ("seed", "repeat", "task", "rules", "cost_usd", "tokens_in", "tokens_out", "kind")


class Table:
    """`columns` maps each title to its cells, and `lines` says where each row came from."""

    def __init__(self, sheet: Sheet, decimal: str | None) -> None:
        if not sheet.rows:
            raise FileError(f"{sheet.source}: empty")
        self.sheet, self.decimal = sheet, decimal
        start = 0 if sheet.starts_with_header else _header_position(sheet)
        self.header = sheet.rows[start]
        rows = self._data_rows(sheet.rows[start + 1 :])
        if not rows:
            raise self.error("a header with no rows below it")
        self.lines = [row.line for row in rows]
        self.columns = self._columns(rows)
        self.named: dict[str, list[str]] = {}  # roles that are settled, whatever the titles suggest

    def error(self, problem: str) -> FileError:
        """An error about the table as a whole."""
        if self.sheet.starts_with_header:
            return FileError(f"{self.sheet.source}: {problem}")
        return self.sheet.error(self.header.line, problem)

    def warn(self, message: str) -> None:
        warnings.warn(f"{self.sheet.source}: {message}", stacklevel=2)

    def titles(self, role: str) -> list[str]:
        """The columns that could have this role, the likeliest first."""
        if role in self.named:
            return self.named[role]
        return sorted((t for t in self.columns if self.role(t) == role), key=headers.preference)

    def role(self, title: str) -> str | None:
        for role, titles in self.named.items():
            if title in titles:
                return role
        return headers.role(title)

    def find(self, *names: str) -> str | None:
        """The first of these columns that the table has, however it is spelled."""
        for name in names:
            for spell in (str, headers.key):
                for title in self.columns:
                    if spell(title) == spell(name):
                        return title
        return None

    def listed(self) -> str:
        return ", ".join(self.columns)[:300]

    def texts(self, title: str) -> pd.Series[str]:
        return pd.Series([cells.name(cell) for cell in self.columns[title]], dtype=str)

    def holds_scores(self, title: str) -> bool:
        """Whether the column has numbers, or true and false."""
        return any(cells.readings(c) or cells.truth(c) is not None for c in self.columns[title])

    def words(self, title: str) -> set[str]:
        """The column's different values that are not numbers."""
        column = self.columns[title]
        return {cell for cell in column if isinstance(cell, str) and not cells.readings(cell)}

    def title(self, role: str) -> str | None:
        return next(iter(self.titles(role)), None)

    def numbers(self, title: str, whole: bool = False) -> list[Any]:
        """The column's numbers, with NaN for cells that are blank or report an error."""
        marks = cells.decimal_marks(self.columns[title]) or self._marks_elsewhere
        mark = self.decimal or (next(iter(marks)) if len(marks) == 1 else None)
        values = []
        for line, cell in zip(self.lines, self.columns[title], strict=True):
            try:
                values.append(cells.number(cell, mark, whole))
            except ValueError as error:
                if not (cells.is_blank(cell) or cells.is_failure(cell)):
                    raise self.sheet.error(line, f"{title}: {error}") from None
                values.append(math.nan)
        return values

    def scores(self, title: str) -> pd.Series[float]:
        """Like `numbers`, and a column of true and false counts as 1 and 0."""
        if (truths := self._truths(title)) is not None:
            return pd.Series(truths, dtype=float)
        if headers.key(title).startswith("score_") or self.find("epoch"):  # as Inspect exports them
            column = self.columns[title]
            if all(cells.is_blank(cell) or cells.grade(cell) is not None for cell in column):
                return pd.Series(map(cells.grade, column), dtype=float)
        return pd.Series(self.numbers(title), dtype=float)

    def passed_on(self, title: str) -> pd.Series[Any]:
        """A column that we only pass on: numbers or booleans if all its cells are, else as is."""
        column, role = self.columns[title], self.role(title)
        if all(cell is None for cell in column):
            return pd.Series(math.nan, index=range(len(column)))
        if (truths := self._truths(title)) is not None:
            return pd.Series(truths)
        whole = role in ("seed", "repeat", "tokens_in", "tokens_out")
        counts = role == "task" and all(re.fullmatch(r"\d*", cells.text(c)) for c in column)
        padded = any(isinstance(cell, str) and re.match(r"0\d", cell) for cell in column)
        if (counts or self._is_numeric(title)) and (whole or not padded):
            try:
                values = self.numbers(title, whole)
            except FileError:
                return pd.Series(column)
            return _whole_numbers(values) if role in ("seed", "repeat") else pd.Series(values)
        return pd.Series(column)

    def other_columns(self, titles: list[str]) -> dict[str, pd.Series[Any]]:
        """These columns, under our names for those that we know."""
        renamed = {self.title(role): role for role in STANDARD}
        cost = self.title("cost_usd")
        if cost and any("eur" in headers.key(cell) for cell in self.columns[cost]):
            del renamed[cost]  # euros are not dollars
        taken = {"player", "score", *(role for title, role in renamed.items() if title)}
        columns = {}
        for title in titles:
            name = renamed.get(title, f"file_{title}" if title in taken else title)
            if name in ("cost_usd", "tokens_in", "tokens_out"):
                columns[name] = pd.Series(self.numbers(title, whole=name != "cost_usd"))
            else:
                columns[name] = self.passed_on(title)
            if title in renamed and headers.role(title) != name:
                columns.setdefault(f"file_{title}" if title in taken else title, columns[name])
        return columns

    def unit(self) -> str:
        """In words, what makes rows independent."""
        if declared := self.find("sampling_unit"):
            return f"as {declared!r} declares"
        units = [f"the {role} ({t!r})" for role in ("task", "seed") if (t := self.title(role))]
        return " and ".join(units) or "the row"

    def _truths(self, title: str) -> list[bool | None] | None:
        column = self.columns[title]
        if all(cells.is_blank(cell) or cells.truth(cell) is not None for cell in column):
            truths = [cells.truth(cell) for cell in column]
            return truths if set(truths) != {None} else None
        return None

    def _is_numeric(self, title: str) -> bool:
        if self.role(title) in _LABEL_ROLES or _LABEL.fullmatch(headers.key(title)):
            return False
        filled = [cell for cell in self.columns[title] if not cells.is_blank(cell)]
        return bool(filled) and all(map(cells.readings, filled))

    @cached_property
    def _marks_elsewhere(self) -> set[str]:
        numeric = filter(self._is_numeric, self.columns)
        return {mark for title in numeric for mark in cells.decimal_marks(self.columns[title])}

    def _data_rows(self, rows: list[Row]) -> list[Row]:
        if self.sheet.starts_with_header:
            return rows
        # Files that were joined end to end repeat their header.
        rows = [row for row in rows if row.cells != self.header.cells and not _is_comment(row)]
        if rows and _is_units(rows[0].cells):
            rows = rows[1:]
        for at, title in enumerate(self.header.cells):
            if headers.role(title) in ("seed", "repeat"):
                rows = self._numbered_rows(rows, at)
        while len(rows) > 1 and (label := _summary_label(rows)):
            self._leave_out(rows.pop(), label)
        return rows

    def _leave_out(self, row: Row, label: str) -> None:
        place = f"{self.sheet.counted_in} {row.line}"
        self.warn(f"{place} is left out, because {label!r} marks it as a summary")

    def _numbered_rows(self, rows: list[Row], at: int) -> list[Row]:
        """Among numbered seeds or repeats, a word marks a row that is no run."""
        labels = [row.cells[at] if at < len(row.cells) else None for row in rows]
        if not any(map(cells.readings, labels)):
            return rows
        kept = []
        for row, label in zip(rows, labels, strict=True):
            is_word = not (cells.is_blank(label) or cells.is_failure(label)) and re.fullmatch(
                r"\D+|.*%.*", cells.text(label)
            )
            if not is_word:
                kept.append(row)
            elif headers.is_summary(label):
                self._leave_out(row, str(label))
            else:
                raise self.sheet.error(
                    row.line,
                    f"{self.header.cells[at]}: {cells.text(label)[:60]!r} stands among numbers; "
                    "remove the row if it is a summary, or else give it a number",
                )
        return kept

    def _columns(self, rows: list[Row]) -> dict[str, list[Any]]:
        titles = [cells.name(cell) for cell in self.header.cells]
        for line, row in rows:
            if self.sheet.counted_in == "line" and any(row[len(titles) :]):
                raise self.sheet.error(
                    line,
                    f"{len(row)} cells under a header of {len(titles)}; "
                    "put quotes around a value that holds the separator, such as a decimal comma",
                )
        width = max(len(row.cells) for row in [self.header, *rows])
        check_cells(self.sheet.source, width * len(rows))
        columns: dict[str, list[Any]] = {}
        seen: set[str] = set()
        for position, title in enumerate(titles + [""] * (width - len(titles))):
            column = [row[position] if position < len(row) else None for _, row in rows]
            if not title and all(cell is None for cell in column):
                continue
            numbering = all(re.fullmatch(r"\d*", cells.text(cell)) for cell in column)
            if headers.is_row_number(title) and numbering and (title or not seen):
                seen.add(title)
                continue
            title = title or f"unnamed_{position + 1}"
            spelled = headers.key(title) if headers.role(title) else title
            if spelled in seen:
                raise self.error(f"two columns are named {title!r}; rename or remove one")
            seen.add(spelled)
            columns[title] = column
        return columns


def _header_position(sheet: Sheet) -> int:
    """Of the rows above the numbers, the one most like a header."""
    merits = {}
    for position, (line, row) in enumerate(sheet.rows[:SAMPLE_ROWS]):
        filled = [cell for cell in row if not cells.is_blank(cell)]
        numbers = sum(bool(cells.readings(cell)) for cell in filled)
        known = sum(bool(headers.role(cell)) for cell in filled)
        words = sum(not (cells.is_unit(c) or cells.is_failure(c)) for c in filled) - numbers
        if not known and (numbers > 1 or (numbers and not words and position)):
            break
        if words and (known or not numbers):
            after_gap = position > 0 and line > sheet.rows[position - 1].line + 1
            merits[position] = (known if known > 1 else 0, words + numbers, known, after_gap)
    if not merits:
        raise sheet.error(
            sheet.rows[0].line,
            "no header; add a row that names the columns, such as player,score, or the players",
        )
    return max(merits, key=merits.__getitem__)


def _is_comment(row: Row) -> bool:
    first, *others = row.cells
    return str(first).startswith("# ") and not any(map(cells.readings, others))


def _is_units(row: list[Any]) -> bool:
    return any(map(cells.is_unit, row)) and not any(map(cells.readings, row))


def _summary_label(rows: list[Row]) -> str | None:
    """The label of a last row such as `Total`, unless a player above has that name too."""
    position, label = next((i, c) for i, c in enumerate(rows[-1].cells) if c is not None)
    above = (row.cells[position : position + 1] for row in rows[:-1])
    return label if headers.is_summary(label) and [label] not in above else None


def _whole_numbers(values: Iterable[int | float]) -> pd.Series[Any]:
    """Integers stay exact beside a gap, where floats would round a long seed."""
    known = [None if math.isnan(v) else int(v) if v == int(v) else v for v in values]
    fits = all(v is None or (isinstance(v, int) and abs(v) < 2**63) for v in known)
    return pd.Series(known, dtype="Int64" if fits and None in known else None)
