"""Published means, each with a standard error or with what gives one."""

from __future__ import annotations

import re
from typing import Any

import pandas as pd

from santoto.scores import cells, headers
from santoto.scores.table import Table

_ERROR = r"(?:standard|std|st)_?err(?:or)?s?(?:_of_(?:the_)?mean)?|s_?e_?m?"
_DEVIATION = r"(?:standard|std|st)_?dev(?:iation)?|std|s_?d|sigma"
_MEAN = r"mean|average|avg|estimate"
_COUNT = re.compile(
    r"n|count|sample_size|n_total|((n|num|number_of|no_of|total)_?)?"
    r"(samples|runs|seeds|trials|episodes|tasks|questions|examples|items|games|obs)"
)


def _spreads(table: Table, pattern: str) -> dict[str, str]:
    """Columns such as `acc_stderr`, each with what it is the spread of: `acc`."""
    found = {}
    for title in table.columns:
        parts = re.fullmatch(rf"(?:(\w+?)_)??(?:{pattern})(?:_(\w+))?", headers.key(title))
        if parts and table.role(title) is None and table.holds_scores(title):
            found[title] = "_".join(filter(None, parts.groups()))
    return found


def _errors_and_deviations(table: Table) -> tuple[dict[str, str], dict[str, str]]:
    errors = _spreads(table, _ERROR)
    return errors, {t: of for t, of in _spreads(table, _DEVIATION).items() if t not in errors}


def has_spread(table: Table) -> bool:
    return any(_errors_and_deviations(table))


def _counts(table: Table) -> list[str]:
    return [t for t in table.columns if _COUNT.fullmatch(headers.key(t)) and table.holds_scores(t)]


def _measures(table: Table) -> list[str]:
    """The columns that a spread could belong to."""
    errors, deviations = _errors_and_deviations(table)
    others = {*errors, *deviations, *_counts(table), table.find("rank")}
    return [
        title
        for title in table.columns
        if title not in others
        and table.role(title) in (None, *headers.SCORE_ROLES)
        and table.holds_scores(title)
    ]


def _stem(title: str) -> str:
    """`acc`, for `mean_acc` and `acc_value`."""
    words = headers.key(title).split("_")
    return "_".join(word for word in words if not re.fullmatch(f"{_MEAN}|value|eur|usd", word))


def mean_title(table: Table) -> str | None:
    """The column of means, in a table that has a spread and no usual title for the score."""
    errors, deviations = _errors_and_deviations(table)
    spreads, measures = errors or deviations, _measures(table)
    if not spreads:
        return None
    stems = set(map(_stem, spreads.values()))
    found = [title for title in measures if _stem(title) in stems]
    if not found and stems == {""}:
        found = [t for t in measures if re.search(rf"(^|_)({_MEAN})(_|$)", headers.key(t))]
        before = [title for title in measures if _is_before(table, title, next(iter(spreads)))]
        found = before if len(before) == 1 else found or measures
    if len(found) == 1:
        return found[0]
    if errors:
        raise table.error(f"which of {table.listed()} is the mean? Pass score= with its name")
    return None


def _is_before(table: Table, title: str, other: str) -> bool:
    return list(table.columns).index(title) < list(table.columns).index(other)


def _spread_of(table: Table, score: str, spreads: dict[str, str]) -> str | None:
    """The spread that is named after the score, or else that follows it."""
    if named := [title for title, of in spreads.items() if _stem(of) == _stem(score)]:
        return named[0]
    measures = _measures(table)
    others = {_stem(title) for title in measures if title != score} - {""}
    taken = others | {word for stem in others for word in stem.split("_")}
    free = [title for title, of in spreads.items() if _stem(of) not in taken]
    for title in free:
        before = [other for other in measures if _is_before(table, other, title)]
        if before[-1:] == [score] or measures == [score]:
            return title
    if free:
        table.warn(
            f"{free[0]!r} is not used, as it may belong to another column; "
            f"if it belongs to {score!r}, move it right after that"
        )
    return None


def published(table: Table, score: str) -> tuple[dict[str, Any], str] | None:
    """The columns `standard_error` and `n` of a row per player, and where they came from."""
    errors, deviations = _errors_and_deviations(table)
    counts = _counts(table)
    count = table.find("n") or (counts[0] if len(counts) == 1 else None)
    columns = {"n": pd.Series(table.numbers(count, whole=True))} if count else {}
    if title := _spread_of(table, score, errors):
        columns["standard_error"] = _spread(table, title, score)
        return columns, f"a published mean with the standard error {title!r}"
    if not (title := _spread_of(table, score, deviations)):
        return None
    if not count:
        table.warn(
            f"{title!r} is a standard deviation, which gives no interval without the number of "
            "runs; put that in a column 'n'"
        )
        return None
    root = columns["n"].where(columns["n"] > 1) ** 0.5
    columns["standard_error"] = _spread(table, title, score) / root
    return columns, f"a published mean whose standard error is the SD {title!r} ÷ √{count!r}"


def _spread(table: Table, title: str, score: str) -> pd.Series[float]:
    values = pd.Series(table.numbers(title), dtype=float)
    if (negative := values < 0).any():
        raise table.sheet.error(table.lines[int(negative.argmax())], f"{title} is negative")
    if len({any("%" in cells.text(c) for c in table.columns[t]) for t in (title, score)}) > 1:
        raise table.error(f"only one of {score!r} and {title!r} has % signs; write both one way")
    return values
