"""Which of a table's rows finished."""

from __future__ import annotations

import re

import pandas as pd

from santoto.scores import cells, headers
from santoto.scores.logs.tau2 import AGENTS_OWN_ENDINGS, NOT_THE_AGENTS_FAULT
from santoto.scores.table import Table
from santoto.stats.tidying import FINISHED, are_verdicts

_STOPPED = {"paused", "unfinished", "pending"}
_UNDER_WAY = {"running", "started", "scheduled", "queued", "in progress", "incomplete", "killed"}
_VERDICTS = {"pass", "passed", "fail", "failed"}
_NO_ERROR = {"0", "false", "no", "ok", "no error"}
_YES, _NO = ("true", "yes", "y", "1"), ("false", "no", "n", "0")
_SAYS_FINISHED = re.compile(r"((is|has|was|run|trial|episode|game)_)?(completed?|finished|done)")
_SAYS_UNFINISHED = re.compile(
    r"((is|has|was)_)?(incomplete|unfinished|crashed|errored|aborted|cancell?ed|interrupted)"
    r"|(is|has)_error"
)
# These may as well be verdicts on runs that finished, whose zeros must count.
_MAY_SAY_UNFINISHED = re.compile(r"(is_)?(failed|timed_out|timeout|invalid)")
_MAY_BE_A_STATUS = re.compile(r"(\w+_)?(status|state|outcome|reason|subtype)|error_\w+")


def statuses(
    table: Table, title: str, scores: pd.Series[float]
) -> tuple[pd.Series[str], list[str | None]]:
    """Each run's status, and the file's own words for a failure where they would be lost."""
    stated, reasons = _stated(table, title, scores)
    for other in table.columns:
        if other != title and (unfinished := _flagged(table, other, scores)) is not None:
            stated = stated.mask(unfinished & (stated == "finished"), "unfinished")
    return stated, reasons


def is_flag(table: Table, title: str) -> bool:
    """Whether the column says, by yes or no, which rows finished."""
    spelled = headers.key(title)
    is_named = _SAYS_FINISHED.fullmatch(spelled) or _SAYS_UNFINISHED.fullmatch(spelled)
    return bool(is_named and _words(table, title).isin([*_YES, *_NO, ""]).all())


def point_out_doubts(table: Table, score: str, finished: pd.Series[bool]) -> None:
    """Warn of rows that count although some other column suggests trouble."""
    for title in table.columns:
        spelled = headers.key(title)
        if title in (score, table.title("status"), table.title("error")):
            continue
        if _MAY_SAY_UNFINISHED.fullmatch(spelled):
            doubtful = _words(table, title).isin(_YES)
        elif spelled in ("valid", "is_valid"):
            doubtful = _words(table, title).isin(_NO)
        elif _MAY_BE_A_STATUS.fullmatch(spelled) and not table.find("sampling_unit"):
            words = _words(table, title)
            doubtful = words.isin(_UNDER_WAY | _STOPPED) | words.map(cells.is_failure)
            if spelled.startswith("error_"):
                doubtful = words.map(_is_error)
            doubtful &= ~words.isin(_VERDICTS | AGENTS_OWN_ENDINGS)
        else:
            continue
        if (counted := doubtful & finished).any():
            table.warn(
                f"{counted.sum()} row(s) count although {title!r} is "
                f"{table.texts(title)[counted].iloc[0][:60]!r}; "
                "if they did not finish, empty their scores"
            )


def _words(table: Table, title: str) -> pd.Series[str]:
    return table.texts(title).str.lower().str.removesuffix(".0")


def _is_error(cell: object) -> bool:
    return not cells.is_blank(cell) and cells.text(cell).lower() not in _NO_ERROR


def _flagged(table: Table, title: str, scores: pd.Series[float]) -> pd.Series[bool] | None:
    """The rows that a column such as `completed` marks as unfinished."""
    spelled = headers.key(title)
    if spelled == "termination_reason":
        return table.texts(title).isin(NOT_THE_AGENTS_FAULT)
    if not is_flag(table, title):
        return None
    says_finished, words = _SAYS_FINISHED.fullmatch(spelled), _words(table, title)
    if says_finished and (scores == words.isin(_YES)).all() and words.isin(_NO).any():
        table.warn(
            f"{title!r} equals the score, so it is read as pass or fail, and its zeros count"
        )
        return None
    return words.isin(_NO if says_finished else _YES)


def _stated(
    table: Table, title: str, scores: pd.Series[float]
) -> tuple[pd.Series[str], list[str | None]]:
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
    verdicts = are_verdicts(pd.Series(words, scores.index), scores)
    words = ["" if is_verdict else word for word, is_verdict in zip(words, verdicts, strict=True)]
    statuses, reasons = [], []
    rows = zip(table.lines, words, stated, errors, table.columns[title], scores.isna(), strict=True)
    for line, word, status, error, score, missing in rows:
        erred = _is_error(error)
        reason = cells.text(score) if missing and not cells.is_blank(score) else None
        if word in _STOPPED:
            statuses.append(word)
        elif word in _UNDER_WAY and not missing:
            statuses.append("unfinished")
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
