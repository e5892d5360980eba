"""A table of anyone's cells: what its titles stand for, and its columns as text or numbers."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from santoto.files import FileError

# The titles that give a column its role, the preferred one first.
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
    "cost_total estimated_cost est_cost_usd est_cost",
    "tokens_in": "tokens_in input_tokens tokens_input prompt_tokens total_input_tokens",
    "tokens_out": "tokens_out output_tokens tokens_output completion_tokens total_output_tokens",
    "provider": "provider",
    "effort": "effort reasoning_effort",
}
_ROLES = {title: role for role, titles in _TITLES.items() for title in titles.split()}
_AMOUNTS = ("score", "other_score", "cash_final", "cash_initial")
# Names that may look like numbers: model 4.5, version 1.10, id 12e345.
_LABEL = r"(\w+_)?(id|variant|version|sha\d*|hash|date|time)"
SUMMARY = (
    r"(grand_|sub_?)?totals?|sum|mean|average|avg|median|overall|media|promedio"
    r"|(std?|standard)_?(dev(iation)?|err(or)?)|std|sd|sem|variance"
)

_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_GRADES |= dict.fromkeys(["true", "yes", "pass", "passed"], 1.0)
_GRADES |= dict.fromkeys(["false", "no", "fail", "failed"], 0.0)
_BLANKS = ["", "-", "--", "–", "—", "na", "n/a", "#n/a", "<na>", "nan", "none", "null"]
FAILURE = r"^#.*[!?]$|error|exception|fail|crash|abort|cancel|time[d _-]*out|^dnf$"
UNIT = r"(?:€|us\$|\$|euros?|eur|usd|points|pts|tokens)"
_NUMBER = {
    mark: re.compile(
        rf"[-+]?(\d*|[1-9]\d{{0,2}}([{group}' ]\d{{3}})+(?!\d*e))([{mark}]\d*)?(e[-+]?\d{{1,3}})?"
    )
    for mark, group in (".,", ",.")
}
_PLAIN_DECIMAL = re.compile(r"-?\d+\.(\d{1,2}|\d{4,})")  # most cells, so worth a short cut
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\0\u200b\ufeff]")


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


def _usual_title(title: object) -> str:
    """The same, and without the unit that a score's title may have."""
    bare = re.sub(r"_(eur|euros|usd|points|pts)$", "", key(str(title)))
    return bare if _ROLES.get(bare) in _AMOUNTS else key(str(title))


def usual_role(title: object) -> str | None:
    """What a column with this title holds, if the title is a known one."""
    return _ROLES.get(_usual_title(title))


def text(cell: object) -> str:
    """The cell as text, spelled one way, so that names which look equal are equal."""
    if not isinstance(cell, str):
        return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
    typed = unicodedata.normalize("NFC", _INVISIBLE.sub("", cell)).replace("\xa0", " ").strip()
    # An apostrophe stops a spreadsheet from taking a name for a formula.
    return typed[1:] if typed.startswith(("'=", "'+", "'-", "'@")) else typed


def is_gap(cell: object) -> bool:
    """Whether it is empty, or says why there is no number, as `NA` and `timeout` do."""
    word = str(cell)[:200].lower()
    return word in _BLANKS or re.search(FAILURE, word) is not None


def grade(cell: object) -> float | None:
    """The worth of true and false, yes and no, pass and fail, and Inspect's grades."""
    return _GRADES.get(str(cell), _GRADES.get(str(cell).lower()))


def readings(cell: object) -> dict[str, float]:
    """The number that a cell means under each decimal mark that fits it; empty if it is none.

    >>> readings("1.234"), readings("-1.234,5 €")
    ({'.': 1.234, ',': 1234}, {',': -1234.5})
    """
    if isinstance(cell, str):
        return _typed_readings(cell) if len(cell) <= 60 else {}
    if isinstance(cell, int | float) and not isinstance(cell, bool) and abs(cell) < 1e300:
        return {".": cell, ",": cell}
    return readings(cell.item()) if isinstance(cell, np.integer | np.float32) else {}


@lru_cache(maxsize=1 << 16)
def _typed_readings(cell: str) -> dict[str, float]:
    if _PLAIN_DECIMAL.fullmatch(cell):
        return {".": float(cell)}
    typed = unicodedata.normalize("NFKC", cell).lower().translate(str.maketrans("−–’", "--'"))
    typed = re.sub(r"^\((.*)\)$", r"-\1", typed)  # as accountants write a loss
    typed = re.sub(rf"^([-+]?){UNIT} ?| ?({UNIT}|%)$", r"\1", typed)
    found = {}
    for mark, pattern in _NUMBER.items():
        if pattern.fullmatch(typed) and re.match(r"[-+]?[.,]?\d", typed):
            plain = re.sub(rf"[^-+\de{mark}]", "", typed).replace(mark, ".")
            value = int(plain) if plain.lstrip("-+").isdigit() else float(plain)
            if math.isfinite(value):
                found[mark] = value / 100 if "%" in cell else value
    return found


def _number(cell: object, mark: str | None, whole: bool) -> Any:
    """The cell's number, or NaN if it is blank or an error. A ValueError says what else it is."""
    found = readings(cell)
    if mark in found:
        return found[mark]
    if found and mark is None and (whole or len(set(found.values())) == 1):
        return max(found.values(), key=abs)  # 1,234 tokens are never 1.234 tokens
    if isinstance(cell, str) and is_gap(cell):
        return math.nan
    if "±" in str(cell) or "+/-" in str(cell):
        why = "has a spread; move that to a column 'standard_error', or to 'std' beside 'n'"
    elif not found:
        why = "is not a number; correct it, or leave the cell empty"
    elif mark:
        why = f"is not a number with decimal={mark!r}"
    else:
        why = f'is ambiguous: pass decimal="." for {found["."]}, or decimal="," for {found[","]}'
    raise ValueError(f"{text(cell)[:60]!r} {why}")


class Table:
    """`cells` and `text` have a column for each title, and the source's line numbers as index."""

    def __init__(self, source: str, cells: pd.DataFrame, counted_in: str) -> None:
        self.source, self.cells, self.counted_in = source, cells, counted_in
        if cells.empty:
            raise self.error("no rows of scores")
        spelled = pd.Index([key(title) if usual_role(title) else title for title in cells])
        for title in cells.columns[spelled.duplicated()]:
            raise self.error(f"two columns are named {title!r}; rename or remove one")
        self.text = cells.map(text).astype(str)
        known = [title for usual in _ROLES for title in cells if _usual_title(title) == usual]
        self.roles = {title: _ROLES[_usual_title(title)] for title in known}
        self.is_declared = bool(self.find("sampling_unit"))  # as the kit's own tables are
        self.given: set[str] = set()  # the roles whose columns the caller named
        self.notes: list[str] = []
        self.decimal: str | None = None
        self.separator: str | None = None  # of a text file

    def error(self, problem: str, rows: pd.Series[bool] | None = None) -> FileError:
        """An error about the table, or about the first of these rows."""
        place = "" if rows is None else f", {self.counted_in} {rows.idxmax()}"
        return FileError(f"{self.source}{place}: {problem}")

    def listed(self) -> str:
        return ", ".join(self.cells)[:300]

    def find(self, *names: str) -> str | None:
        """The first of these columns that the table has, however it is spelled."""
        spelled = {key(title): title for title in self.cells}
        found = (name if name in self.cells else spelled.get(key(name)) for name in names)
        return next(filter(None, found), None)

    def matching(self, pattern: str) -> list[str]:
        """The columns without a role whose titles fit the pattern."""
        return [t for t in self.cells if t not in self.roles and re.fullmatch(pattern, key(t))]

    def assign(self, role: str, titles: list[str]) -> None:
        """Give the role to these columns alone. Any that had it are then only kept."""
        others = {t: "spare" if r == role else r for t, r in self.roles.items() if t not in titles}
        self.roles = others | dict.fromkeys(titles, role)

    def titles(self, *roles: str) -> list[str]:
        """The columns that have these roles, the preferred one first."""
        return [title for role in roles for title in self.roles if self.roles[title] == role]

    def title(self, role: str) -> str | None:
        return next(iter(self.titles(role)), None)

    def who_played(self) -> list[str]:
        """The columns that say who played, and under what rules."""
        return self.titles("player", "rules", "provider", "effort")

    def words(self, title: str | None) -> pd.Series[str]:
        """The column as keywords: in lower case, and empty where it says `NA` or is absent."""
        words = self.text.get(title, pd.Series("", self.cells.index))
        words = words.str.normalize("NFKC").str.lower().str.replace(r"\.0?$", "", regex=True)
        return words.mask(words.isin(_BLANKS), "")

    def groups(self, titles: Iterable[str | None]) -> pd.Series[int]:
        """A number for each row, which is shared by the rows that agree in these columns."""
        found = list(dict.fromkeys(filter(None, titles)))
        return self.text.groupby(found).ngroup() if found else pd.Series(0, self.cells.index)

    def varies(self, title: str, within: Iterable[str | None]) -> bool:
        """Whether rows that agree in some columns differ in this one."""
        values = self.text[title].where(self.text[title] != "")
        return bool(values.groupby(self.groups(within)).nunique().max() > 1)

    def holds_scores(self, title: str) -> bool:
        """Whether the column has numbers or verdicts."""
        verdicts = ("true", "false", "pass", "passed", "fail")
        return any(readings(cell) or str(cell).lower() in verdicts for cell in self.cells[title])

    def numbers(self, title: str, whole: bool = False) -> pd.Series[Any]:
        """The column's numbers, with NaN for cells that are blank or report an error."""
        mark, values = self._decimal_mark(title, whole), []
        for line, cell in self.cells[title].items():
            try:
                values.append(_number(cell, mark, whole))
            except ValueError as why:
                raise self.error(f"{title}: {why}", pd.Series(True, [line])) from None
        return pd.Series(values, self.cells.index)

    def scores(self, title: str) -> pd.Series[float]:
        """The column's numbers, or the worth of its grades."""
        grades, words = self.cells[title].map(grade).astype(float), self.words(title)
        if not (grades.notna() | self.text[title].map(is_gap)).all():
            return self.numbers(title).astype(float)
        return grades.mask((words == "failed") & ~words.isin(["pass", "passed"]).any())

    def as_kept(self, title: str) -> pd.Series[Any]:
        """A column that is only kept: booleans or numbers if all its cells are, or else as is."""
        role, texts = self.roles.get(title), self.text[title]
        if (texts == "").all():
            return pd.Series(math.nan, texts.index)
        if texts.str.lower().isin(["true", "false", ""]).all():
            return texts.str.lower().map({"true": True, "false": False})
        if role in ("seed", "repeat") and texts.str.fullmatch(r"(-?\d{1,18}(\.0+)?)?").all():
            # Not by way of floats, which would round a long seed.
            whole = [int(text.partition(".")[0]) if text else None for text in texts]
            return pd.Series(whole, texts.index, dtype="Int64" if None in whole else int)
        is_label = role in ("task", "rules") or re.fullmatch(_LABEL, key(title))
        is_numbered = role == "task" and texts.str.fullmatch(r"\d*").all()
        is_numeric = all(readings(cell) or str(cell).lower() in _BLANKS for cell in texts)
        if is_numeric and (is_numbered or not is_label) and not texts.str.match(r"0\d").any():
            with suppress(FileError):
                return self.numbers(title)
        return self.cells[title].mask(texts == "").infer_objects()

    def _decimal_mark(self, title: str, whole: bool) -> str | None:
        """The caller's mark, or the column's own, or else that of the other scores and costs."""

        def shown_in(titles: list[str]) -> set[str]:
            found = map(readings, self.cells[titles].to_numpy().flat)
            return {mark for each in found if len(each) == 1 for mark in each}

        marks = {self.decimal} if self.decimal else shown_in([title])
        if not marks and not whole:
            marks = shown_in(self.titles(*_AMOUNTS, "cost_usd"))
            pointed = "".join(c for c in self.cells[title] if isinstance(c, str) and "." in c)
            if pointed and "," in marks:  # another column's commas never turn 71.234 into 71234
                return None
            # A program writes bare numbers, but 1.512 € was formatted for a person, of any country.
            is_bare = not re.search(r"[€a-zA-Z]", pointed)
            if not marks and is_bare and self.separator in ([",", None] if pointed else [","]):
                return "."
        return marks.pop() if len(marks) == 1 else None
