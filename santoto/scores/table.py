"""A table of anyone's cells: what its titles stand for, and its columns as text or numbers."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import pandas as pd

from santoto.files import FileError
from santoto.scores import cells

# The titles of each role, the preferred one first.
_TITLES = {
    "player": "player player_name model model_name agent agent_name llm algorithm method system "
    "policy name jugador modelo display_name",
    "score": "score profit final_score puntuación puntuacion beneficio",
    "other_score": "reward return points accuracy result value",
    "cash_final": "cash_final final_cash cash_end ending_cash closing_cash",
    "cash_initial": "cash_initial initial_cash cash_start starting_cash opening_cash",
    "seed": "seed seeds random_seed semilla",
    "repeat": "repeat replica replicate repetition rep trial replica_index replica_id run",
    "task": "task task_id task_name",
    "rules": "rules",
    "status": "status run_status state",
    "error": "error error_message error_msg exception",
    "cost_usd": "cost_usd total_cost_usd cost_total_usd estimated_cost_usd cost total_cost "
    "cost_total estimated_cost",
    "tokens_in": "tokens_in input_tokens tokens_input prompt_tokens total_input_tokens",
    "tokens_out": "tokens_out output_tokens tokens_output completion_tokens total_output_tokens",
    "provider": "provider",
    "effort": "effort reasoning_effort",
}
_ROLES = {title: role for role, titles in _TITLES.items() for title in titles.split()}
_AMOUNTS = ("score", "other_score", "cash_final", "cash_initial")
# Names that may look like numbers: model 4.5, version 1.10, id 12e345.
_LABEL = re.compile(r"(\w+_)?(id|variant|version|sha\d*|hash|date|time)")
_ROW_NUMBER = re.compile(r"|unnamed_\d+|index|level_0|row|no")
SUMMARY = re.compile(
    r"(grand_|sub_?)?totals?|sum|mean|average|avg|median|overall|media|promedio"
    r"|(std?|standard)_?(dev(iation)?|err(or)?)|std|sd|sem|variance"
)


@dataclass
class Reading:
    """A source's runs, and in words what was taken for the player, the unit and the score."""

    runs: pd.DataFrame
    player: str
    unit: str
    score: str
    notes: list[str]
    in_percent: bool = False


@lru_cache(maxsize=4096)
def key(title: str) -> str:
    """A title in one spelling.

    >>> key("Cost ($)"), key("cashFinal")
    ('cost_usd', 'cash_final')
    """
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title[:200]).lower()
    return "_".join(re.findall(r"[^\W_]+", words.replace("€", " eur").replace("$", " usd")))


def without_unit(title: str) -> str:
    return re.sub(r"_(eur|euros|usd|points|pts)$", "", key(title))


def usual_role(title: object) -> str | None:
    """What a column with this title holds, if the title is a known one."""
    role = _ROLES.get(without_unit(str(title)))
    return role if role in _AMOUNTS else _ROLES.get(key(str(title)))


class Table:
    """`columns` holds the cells under each title. Their index is the line or row in the source."""

    def __init__(self, source: str, titles: list[Any], body: pd.DataFrame, counted_in: str) -> None:
        self.source, self.counted_in, self.lines = source, counted_in, body.index
        self.columns: dict[str, pd.Series[Any]] = {}
        self.named: dict[str, list[str]] = {}  # roles that are settled, whatever the titles suggest
        self._texts: dict[str | None, pd.Series[str]] = {None: pd.Series("", self.lines)}
        self.notes: list[str] = []
        self.decimal: str | None = None
        self.separator: str | None = None  # of a text file
        if body.empty:
            raise self.error("a header with no rows below it")
        for position, title in enumerate(titles):
            self._add(cells.text(title), body[position])

    def _add(self, title: str, column: pd.Series[Any]) -> None:
        is_index = _ROW_NUMBER.fullmatch(key(title)) and not self.columns
        if is_index and column.map(cells.text).str.fullmatch(r"\d*").all():
            return
        if not title and (column == "").all():
            return
        if not title and self.columns and self.counted_in == "line":
            raise self.error(
                "a cell has no title above it; name its column, or put quotes around a value that "
                "holds the separator, such as a decimal comma",
                column != "",
            )
        title = title or f"unnamed_{len(self.columns) + 1}"
        if title in self.columns or (usual_role(title) and self.find(title)):
            raise self.error(f"two columns are named {title!r}; rename or remove one")
        self.columns[title] = column

    def error(self, problem: str, rows: pd.Series[bool] | None = None) -> FileError:
        """An error about the table, or about the first of these rows."""
        place = "" if rows is None else f", {self.counted_in} {rows.idxmax()}"
        return FileError(f"{self.source}{place}: {problem}")

    def listed(self) -> str:
        return ", ".join(self.columns)[:300]

    def find(self, *names: str) -> str | None:
        """The first of these columns that the table has, however it is spelled."""
        spelled = {key(title): title for title in self.columns}
        found = (name if name in self.columns else spelled.get(key(name)) for name in names)
        return next(filter(None, found), None)

    def matching(self, pattern: str) -> list[str]:
        """The columns without a role whose titles fit the pattern."""
        return [t for t in self.columns if not self.role(t) and re.fullmatch(pattern, key(t))]

    def role(self, title: str) -> str | None:
        return next((r for r, titles in self.named.items() if title in titles), usual_role(title))

    def titles(self, role: str) -> list[str]:
        """The columns that could have this role, the likeliest first."""
        if role in self.named:
            return self.named[role]
        usual = _TITLES[role].split()
        found = [title for title in self.columns if self.role(title) == role]
        return sorted(
            found, key=lambda t: usual.index(key(t) if key(t) in usual else without_unit(t))
        )

    def title(self, role: str) -> str | None:
        return next(iter(self.titles(role)), None)

    def texts(self, title: str | None) -> pd.Series[str]:
        """The column as text. A column that the table lacks is empty."""
        if title and title not in self._texts:
            self._texts[title] = self.columns[title].map(cells.text).astype(str)
        return self._texts[title]

    def words(self, title: str | None) -> pd.Series[str]:
        """The column as keywords: in lower case, and empty where it says `NA`."""
        words = self.texts(title).str.normalize("NFKC").str.lower()
        words = words.str.replace(r"\.0?$", "", regex=True)
        return words.mask(words.map(cells.is_blank), "")

    def groups(self, titles: Iterable[str | None]) -> pd.Series[int]:
        """A number for each row, which is shared by the rows that agree in these columns."""
        return self.texts(None).groupby([self.texts(t) for t in (None, *titles)]).ngroup()

    def varies(self, title: str, within: Iterable[str | None]) -> bool:
        """Whether rows that agree in some columns differ in this one."""
        values = self.texts(title)
        return bool(values.where(values != "").groupby(self.groups(within)).nunique().max() > 1)

    def holds_scores(self, title: str) -> bool:
        """Whether the column has numbers or verdicts."""
        verdicts = ("true", "false", "pass", "passed", "fail")
        return any(cells.readings(c) or str(c).lower() in verdicts for c in self.columns[title])

    def rough_numbers(self, title: str) -> pd.Series[float]:
        """The column's numbers, for seeing a pattern, with NaN for whatever is none."""
        values = (max(cells.readings(cell).values(), default=None) for cell in self.columns[title])
        return pd.Series(list(values), self.lines, dtype=float)

    def numbers(self, title: str, whole: bool = False) -> pd.Series[Any]:
        """The column's numbers, with NaN for cells that are blank or report an error."""
        mark, values = self._decimal_mark(title, whole), []
        for line, cell in self.columns[title].items():
            try:
                values.append(cells.number(cell, mark, whole))
            except ValueError as why:
                raise self.error(f"{title}: {why}", pd.Series(True, [line])) from None
        return pd.Series(values, self.lines, dtype=object)

    def scores(self, title: str) -> pd.Series[float]:
        """The column's numbers, or the worth of its grades."""
        column = self.columns[title]
        if all(
            cells.is_blank(c) or cells.is_failure(c) or cells.grade(c) is not None for c in column
        ):
            words = self.words(title)
            crashed = (words == "failed") & ~words.isin(["pass", "passed"]).any()
            return column.map(cells.grade).astype(float).mask(crashed)
        return self.numbers(title).astype(float)

    def passed_on(self, title: str) -> pd.Series[Any]:
        """A column that is only kept: booleans or numbers if all its cells are, or else as is."""
        column, role, texts = self.columns[title], self.role(title), self.texts(title)
        if (texts == "").all():
            return pd.Series(float("nan"), self.lines)
        if texts.str.lower().isin(["true", "false", ""]).all():
            return texts.str.lower().map({"true": True, "false": False})
        if role in ("seed", "repeat") and texts.str.fullmatch(r"(-?\d{1,18}(\.0+)?)?").all():
            # Not by way of floats, which would round a long seed.
            whole = [int(text.partition(".")[0]) if text else None for text in texts]
            return pd.Series(whole, self.lines, dtype="Int64" if None in whole else int)
        is_label = role in ("player", "task", "rules") or bool(_LABEL.fullmatch(key(title)))
        if role == "task" and texts.str.fullmatch(r"\d*").all():
            is_label = False
        is_numeric = all(cells.readings(cell) or cells.is_blank(cell) for cell in column)
        if is_numeric and not is_label and not texts.str.match(r"0\d").any():
            with suppress(FileError):
                return self.numbers(title).infer_objects()
        return column.mask(texts == "").infer_objects()

    def _decimal_mark(self, title: str, whole: bool) -> str | None:
        """The caller's mark, or the column's own, or else that of the other scores and costs."""
        column = self.columns[title]
        marks = {self.decimal} if self.decimal else cells.decimal_marks(column)
        is_ambiguous = (len(set(cells.readings(cell).values())) > 1 for cell in column)
        if not marks and not whole and any(is_ambiguous):
            amounts = [t for t in self.columns if self.role(t) in (*_AMOUNTS, "cost_usd")]
            marks = cells.decimal_marks(cell for t in amounts for cell in self.columns[t])
            pointed = [cell for cell in column if isinstance(cell, str) and "." in cell]
            if pointed and "," in marks:  # another column's commas never turn 71.234 into 71234
                return None
            # A program writes bare numbers, but 1.512 € was formatted for a person, of any country.
            is_bare = all(
                re.fullmatch(r"[-+($\d.%) ]*[\d%)]", c.replace("−", "-")) for c in pointed
            )
            if (
                not marks
                and is_bare
                and (self.separator == "," or (pointed and not self.separator))
            ):
                return "."
        return marks.pop() if len(marks) == 1 else None
