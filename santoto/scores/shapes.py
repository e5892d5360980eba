"""A row per run, from a table that has a row per run or a column per player."""

from __future__ import annotations

from typing import Any

import pandas as pd

from santoto.scores import cells, headers
from santoto.scores.table import Table
from santoto.stats.tidying import FINISHED

STANDARD = ("seed", "repeat", "task", "rules", "cost_usd", "tokens_in", "tokens_out", "kind")
_SHARED_BY_A_ROW = ("seed", "repeat", "task", "rules")
_STOPPED = {"paused", "unfinished", "pending"}
_VERDICTS = {"pass", "passed", "fail", "failed"}
_NO_ERROR = {"0", "false", "no", "ok", "no error"}


def runs(table: Table, name: str, score: str | None, opening_cash: float) -> pd.DataFrame:
    """The table's runs. `name` is the player if the table names none."""
    title = _score_title(table, score)
    return _wide(table) if title is None else _long(table, title, name, opening_cash)


def _score_title(table: Table, wanted: str | None) -> str | None:
    if wanted is not None:
        for spell in (str, headers.key):
            for title in table.columns:
                if spell(title) == spell(wanted):
                    return title
        raise table.error(f"no column {wanted!r} among {_listed(table)}")
    others = table.titles("other_score")
    best = table.title("score") or table.title("cash_final")
    if best is None and len(others) > 1:
        raise table.error(f"{' or '.join(others)} could be the score; pass score={others[0]!r}")
    return best or next(iter(others), None)


def _listed(table: Table) -> str:
    return ", ".join(table.columns)[:300]


def _long(table: Table, title: str, name: str, opening_cash: float) -> pd.DataFrame:
    scores = table.scores(title)
    used = {title, table.title("status")}
    if headers.role(title) == "cash_final":
        initial = table.title("cash_initial")
        opening = table.scores(initial).fillna(opening_cash) if initial else opening_cash
        scores = (scores - opening).round(10)  # 3997.85 - 500 leaves binary dust
        used.remove(title)
    statuses, reasons = _statuses(table, title, scores)
    finished = statuses == "finished"
    if discarded := int(scores[~finished].count()):
        table.warn(f"{discarded} run(s) marked as not finished have a score, which is not used")
    player = _player_title(table, title)
    columns: dict[str, Any] = {
        "player": _players(table, player) if player else name,
        "score": scores.where(finished),
        "status": statuses,
    }
    columns |= _other_columns(table, [t for t in table.columns if t not in used | {player}])
    if headers.role(title) == "cash_final":
        columns[title] = table.scores(title)
    if any(reasons):
        columns.setdefault("reason", pd.Series(reasons))
    return pd.DataFrame(columns)


def _player_title(table: Table, score: str) -> str | None:
    if title := table.title("player"):
        return title
    # Pooling several players under the file's name would look like a result.
    for title, column in table.columns.items():
        if title == score or headers.role(title) or headers.is_remark(title):
            continue
        words = {cell for cell in column if isinstance(cell, str) and not cells.readings(cell)}
        if len(words) > 1 and title == "unnamed_1":
            return title
        if len(words) > 1:
            table.warn(f"read as one player; if {title!r} names players, rename it to 'player'")
    return None


def _players(table: Table, title: str) -> list[str]:
    names = [cells.name(cell) for cell in table.columns[title]]
    for fallback in table.titles("player") + table.titles("provider"):
        names = [n or cells.name(c) for n, c in zip(names, table.columns[fallback], strict=True)]
    if "" in names:
        line = table.lines[names.index("")]
        raise table.sheet.error(line, f"{title} is empty; name the player in every row")
    for name in filter(headers.is_summary, dict.fromkeys(names)):
        table.warn(f"{name!r} is read as a player; if its rows are summaries, remove them")
    return names


def _statuses(
    table: Table, title: str, scores: pd.Series[float]
) -> tuple[pd.Series[str], list[str | None]]:
    """Each run's status, and the file's own words for a failure where they would be lost."""
    nothing = [None] * len(scores)
    stated = table.columns.get(table.title("status") or "", nothing)
    errors = table.columns.get(table.title("error") or "", nothing)
    if any(value % 1 for cell in errors for value in cells.readings(cell).values()):
        errors = nothing  # a margin of error
    words = ["" if cells.is_blank(cell) else cells.text(cell).lower() for cell in stated]
    # Beside "passed", "failed" is a verdict on a run that finished, and its zero counts.
    graded = any(word.startswith("pass") for word in words)
    finished = FINISHED | {""}
    if graded:
        finished |= _VERDICTS
    statuses, reasons = [], []
    rows = zip(table.lines, words, stated, errors, table.columns[title], scores.isna(), strict=True)
    for line, word, status, error, score, missing in rows:
        erred = not cells.is_blank(error) and cells.text(error).lower() not in _NO_ERROR
        reason = cells.text(score) if missing and not cells.is_blank(score) else None
        if word in _STOPPED:
            statuses.append(word)
        elif word in finished:
            statuses.append("failed" if missing or erred else "finished")
        elif missing or erred or word == "false" or cells.is_failure(word):
            statuses.append("failed")
            reason = reason if word == "failed" else cells.text(status)
        else:
            raise table.sheet.error(
                line,
                f"is a run with status {cells.text(status)[:60]!r} finished or failed? "
                "Write one of these, or rename the column",
            )
        reasons.append(reason)
    return pd.Series(statuses), reasons


def _other_columns(table: Table, titles: list[str]) -> dict[str, pd.Series[Any]]:
    renamed = {table.title(role): role for role in STANDARD}
    cost = table.title("cost_usd")
    if cost and any("eur" in headers.key(cell) for cell in table.columns[cost]):
        del renamed[cost]  # euros are not dollars
    columns = {}
    for title in titles:
        name = renamed.get(title, title)
        if name in ("cost_usd", "tokens_in", "tokens_out"):
            columns[name] = pd.Series(table.numbers(title, whole=name != "cost_usd"))
        else:
            columns["file_score" if name == "score" else name] = table.passed_on(title)
    return columns


def _counts_rows(column: list[Any]) -> bool:
    """Whether it reads 0, 1, 2… or 1, 2, 3…"""
    written, count = [cells.text(cell) for cell in column], len(column)
    return count > 2 and any(written == list(map(str, range(n, n + count))) for n in (0, 1))


def _wide(table: Table) -> pd.DataFrame:
    shared, players = [], []
    for title, column in table.columns.items():
        role = headers.role(title)
        filled = [cell for cell in column if not (cells.is_blank(cell) or cells.is_failure(cell))]
        numeric = any(cells.readings(cell) or cells.truth(cell) is not None for cell in filled)
        if role in _SHARED_BY_A_ROW or headers.is_remark(title):
            shared.append(title)
        elif role or (filled and not numeric):
            raise table.error(
                f"no score column among {_listed(table)}, and {title!r} is not a player's scores; "
                "pass score= with the column's name, or give each player a column of numbers"
            )
        elif title.startswith("unnamed_"):
            raise table.error(f"column {title.removeprefix('unnamed_')} has scores but no name")
        elif headers.is_summary(title):
            table.warn(f"column {title!r} is left out, because it is a summary")
        elif all(map(cells.is_blank, column)):
            table.warn(f"column {title!r} is left out, because it is empty")
        elif title == next(iter(table.columns)) and _counts_rows(column):
            table.warn(
                f"column {title!r} is left out, because it counts the rows; "
                "if each row is one seed, rename it to 'seed'"
            )
        else:
            players.append(title)
    if not players:
        raise table.error(f"no scores among the columns {_listed(table)}")
    others = _other_columns(table, shared)
    parts = []
    for player in players:
        scores = table.scores(player)
        status = scores.isna().map({True: "failed", False: "finished"})
        part = pd.DataFrame({"player": player, "score": scores, "status": status, **others})
        parts.append(part[[not cells.is_blank(cell) for cell in table.columns[player]]])
    return pd.concat(parts, ignore_index=True)
