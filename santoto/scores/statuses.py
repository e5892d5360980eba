"""Which of a table's rows are runs that finished."""

from __future__ import annotations

import re

import pandas as pd

from santoto.scores import cells
from santoto.scores.table import Table, key

_YES = ["true", "yes", "y", "1"]
_NO = ["false", "no", "n", "0", "falsch", "faux", "falso", "nein", "non"]
_FINE = r"|0|2\d\d|ok|true|finished|done|completed?|success|succeeded|submitted|pass(ed)?"
_FAILED = ["fail", "failed", "failure", "false"]
_STOPPED = ["paused", "unfinished", "pending"]
_UNDER_WAY = ["running", "started", "scheduled", "queued", "in progress", "incomplete", "killed"]
_SAYS_FINISHED = r"((is|has|was|run|trial|episode|game)_)?(completed?|finished|done)"
_SAYS_UNFINISHED = (
    r"((is|has|was)_)?(incomplete|unfinished|crashed|errored|aborted|cancell?ed|interrupted|error)"
)
FLAG = f"{_SAYS_FINISHED}|{_SAYS_UNFINISHED}|(is_)?(failed|timed_out|timeout|invalid|valid)"
_CODE = r"exit_(status|reason)|(exit|return|status)_?code|error_(type|code|kind|class|name|reason)"
ENDING = rf"{_CODE}|(\w+_)?(status|state|outcome|reason|subtype)"


def statuses(table: Table, scores: pd.Series[float], count_failures: bool | None) -> pd.Series[str]:
    """Each row's status. A score that may or may not count is left to `count_failures`."""
    stated, errors = table.words(table.title("status")), table.words(table.title("error"))
    failed = scores.isna() | (stated.map(cells.is_failure) & ~stated.isin(_FAILED))
    if count_failures:
        failed &= scores.isna() | ~stated.str.contains("time[d _-]*out")
    elif table.find("sampling_unit") or (stated == "finished").any():
        failed |= stated == "failed"  # as the kit, W&B and MLflow say it of a run, not of an answer
    if not errors.str.fullmatch(r"\d*[.,]\d+").any():  # which would be a margin of error
        failed |= ~errors.isin(["", "ok", "no error", *_NO])
    # tau2-bench leaves out these runs, and counts every other ending.
    failed |= table.words(table.find("termination_reason")) == "infrastructure_error"
    status = pd.Series("finished", table.lines).mask(failed, "failed")
    status = status.mask(stated.isin(_UNDER_WAY), "unfinished").mask(stated.isin(_STOPPED), stated)
    flags = table.matching(FLAG)
    marks = {title: _flagged(table, title) for title in flags}
    for title in table.matching(f"{_SAYS_FINISHED}|{_SAYS_UNFINISHED}"):
        may_mean_solved = scores.eq(~marks[title]).all()
        if table.words(title).isin(["", *_YES, *_NO]).all() and not may_mean_solved:
            status = status.mask(marks[title] & (status == "finished"), "unfinished")
    # In the kit's own tables, the status says it all.
    endings = [] if table.find("sampling_unit") else table.matching(f"(?!termination)({ENDING})")
    marks |= {title: _ended_badly(table, title) for title in table.titles("status")[:1] + endings}
    for title, marked in marks.items():
        if count_failures or not (rows := marked & (status == "finished")).any():
            continue
        words = table.words(title)[rows]
        is_plain = words.map(cells.is_failure) | words.isin(_YES + _NO) & (title in flags)
        is_unknown = marked.all() and not is_plain.all()  # so no word is known to mean "finished"
        if count_failures is None or is_unknown:
            other = "count_failures=False if such runs did not finish"
            raise table.error(
                f"{title} is {table.texts(title)[rows].iloc[0][:60]!r} beside a score; pass "
                "count_failures=True if such scores count, or "
                + ("write true and false in that column" if is_unknown else other),
                rows,
            )
        status = status.mask(rows, "failed")
    return status


def _flagged(table: Table, title: str) -> pd.Series[bool]:
    """The rows that a flag sets apart. People tick a box with any sign, in any language."""
    words = table.words(title)
    ticked = ~words.isin(["", *_YES, *_NO]) & ~words.map(cells.readings).astype(bool)
    ticked &= words.map(cells.is_failure) | (words.nunique() > 1)
    if not re.fullmatch(f"{_SAYS_FINISHED}|(is_)?valid", key(title)):
        return words.isin(_YES) | ticked
    if words.isin(_NO).any() or words.str.contains(r"\d").any() or not ticked.any():
        return words.isin(_NO)
    return words == "" if (words == "").any() else ticked


def _ended_badly(table: Table, title: str) -> pd.Series[bool]:
    """The rows of a status or an exit code that do not say all went well."""
    words, is_status = table.words(title), table.role(title) == "status"
    if not is_status and not (re.fullmatch(_CODE, key(title)) and words.nunique() > 1):
        return words.map(cells.is_failure) & ~words.isin(_FAILED) | words.isin(
            _UNDER_WAY + _STOPPED
        )
    if is_status and (words == "1").sum() > (words == "0").sum():
        return words.notna()  # 1 may be an exit code, or mean true
    is_grade = words.isin(_FAILED) & words.isin(["pass", "passed"]).any()
    return ~(words.str.fullmatch(_FINE if is_status else f"{_FINE}|false|no") | is_grade)
