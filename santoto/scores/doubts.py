"""Which of a table's rows count, and the refusal of those that would be ranked wrongly."""

from __future__ import annotations

import re

import pandas as pd
import scipy.stats

from santoto.scores import cells
from santoto.scores.table import SUMMARY, Table, key

_SUCCEEDED = ["success", "succeeded"]
_FINISHED = ["", "finished", "ok", "done", "complete", "completed", "true", *_SUCCEEDED]
_PASSED, _FAILED = ["pass", "passed"], ["fail", "failed", "failure"]
_STOPPED = ["paused", "unfinished", "pending"]
_UNDER_WAY = ["running", "started", "scheduled", "queued", "in progress", "incomplete", "killed"]
_YES, _NO = ["true", "yes", "y", "1"], ["false", "no", "n", "0"]
_SAYS_FINISHED = r"((is|has|was|run|trial|episode|game)_)?(completed?|finished|done)"
_SAYS_UNFINISHED = (
    r"((is|has|was)_)?(incomplete|unfinished|crashed|errored|aborted|cancell?ed|interrupted|error)"
)
_SAYS_FAILED = r"(is_)?(failed|timed_out|timeout|invalid)"
FLAG = f"{_SAYS_FINISHED}|{_SAYS_UNFINISHED}|{_SAYS_FAILED}|(is_)?valid"

_AXIS = (
    r"(?!(best|final|last|max|end|stop\w*)_)(\w+_)?(step|timestep|epoch|checkpoint|ckpt)"
    r"|wall_time|relative_time\w*"
)
# These may as well say which repeat a row is, or how long its run lasted.
_COUNTER = (
    r"(\w+_)?(episode|steps|timesteps|frames?|iter(ation)?s?|updates?|generation|tokens_seen)"
    r"|turn|round|day|time"
)
STEP = f"{_AXIS}|{_COUNTER}"
_NAMES_A_RUN = r"id|run(_id|_name|_uuid)?|trial_id|eval_id"
_NUMBERS_A_REPEAT = r"(\w+_)?(episode|ep|attempt|try|sample|run)(_id|_index|_idx)?"
_NAMES_A_TASK = r"id|(question|problem|prompt|item|example|puzzle|case|scenario)(_id)?"
_BY_CHANCE = 0.003  # how often independent scores are taken for a trend


def statuses(table: Table, scores: pd.Series[float], count_failures: bool | None) -> pd.Series[str]:
    """Each row's status. A score that may or may not count is left to `count_failures`."""
    stated, errors = table.words(table.title("status")), table.words(table.title("error"))
    failed = scores.isna() | (stated == "false")
    failed |= stated.map(cells.is_failure) & ~stated.isin(_FAILED)
    if not errors.str.fullmatch(r"\d*[.,]\d+").any():  # which would be a margin of error
        failed |= ~errors.isin(["", "ok", "no error", *_NO])
    # tau2-bench leaves out these runs, and counts every other ending.
    failed |= table.words(table.find("termination_reason")) == "infrastructure_error"
    if not stated.isin(_PASSED + _SUCCEEDED).any():  # beside those, "failed" may be a grade
        failed |= stated.isin(_FAILED)
    status = pd.Series("finished", table.lines).mask(failed, "failed")
    status = status.mask(stated.isin(_UNDER_WAY), "unfinished").mask(stated.isin(_STOPPED), stated)
    doubts = _signs_of_trouble(table)
    for title in table.matching(f"{_SAYS_FINISHED}|{_SAYS_UNFINISHED}"):
        words = table.words(title)
        unfinished = words.isin(_NO if re.fullmatch(_SAYS_FINISHED, key(title)) else _YES)
        if scores.eq(~unfinished).all():  # the flag may as well mean "solved"
            doubts[title] = unfinished
        elif words.isin(["", *_YES, *_NO]).all():
            status = status.mask(unfinished & (status == "finished"), "unfinished")
    for title, rows in doubts.items():
        rows = rows & (status == "finished")
        if rows.any() and count_failures is None:
            raise table.error(
                f"{title} is {table.texts(title)[rows].iloc[0][:60]!r} beside a score; pass "
                "count_failures=True if such scores count, or count_failures=False if such runs "
                "did not finish",
                rows,
            )
        if not count_failures:
            status = status.mask(rows, "failed")
    return status


def _signs_of_trouble(table: Table) -> dict[str, pd.Series[bool]]:
    """For each column that hints at it, the rows that were either marked down or cut short."""
    signs = {title: table.words(title).isin(_YES) for title in table.matching(_SAYS_FAILED)}
    signs |= {title: table.words(title).isin(_NO) for title in table.matching("(is_)?valid")}
    if status := table.title("status"):
        words = table.words(status)
        grades = _PASSED + _FAILED if words.isin(_PASSED).any() else []
        signs[status] = ~words.isin(_FINISHED + grades)
    if not table.find("sampling_unit"):  # in the kit's own tables, the status says it all
        for title in table.matching(r"(?!termination)(\w+_)?(status|state|outcome|reason|subtype)"):
            words = table.words(title)
            is_trouble = words.map(cells.is_failure) | words.isin(_UNDER_WAY + _STOPPED)
            signs[title] = is_trouble & ~words.isin(_FAILED)
        for title in table.matching("error_(type|code|kind|class|name|reason)"):
            signs[title] = ~table.words(title).isin(["", "ok", *_NO])
    return signs


def describing(table: Table) -> list[str]:
    """The columns that say who played, and under what rules."""
    others = [table.title(role) for role in ("rules", "provider", "effort")]
    return [*table.named["player"], *filter(None, others)]


def _units(table: Table) -> list[str]:
    return [title for role in ("task", "seed", "repeat") for title in table.titles(role)]


def refuse_curve(table: Table, scores: pd.Series[float]) -> None:
    """No run may have a score at several steps."""
    names = [*table.matching(_NAMES_A_RUN), table.find("name")]
    run = table.groups([*describing(table), *_units(table), *names])
    for title in table.matching(STEP):
        steps = table.columns[title].map(lambda c: max(cells.readings(c).values(), default=None))
        if re.fullmatch(_AXIS, key(title)):
            is_curve = table.texts(title).groupby(run).nunique().max() > 1
        else:
            is_curve = _is_curve(scores, steps.astype(float), run)
        if is_curve:
            raise table.error(
                f"{title!r} makes this a learning curve, whose points are not independent runs; "
                f"keep each run's final score. If its values are separate runs or tasks, pass "
                f"seed={title!r} or task={title!r}"
            )


def _is_curve(scores: pd.Series[float], steps: pd.Series[float], run: pd.Series[int]) -> bool:
    """Whether the steps sample each run at intervals, or the scores rise or fall with them."""
    pairs = pd.DataFrame({"score": scores, "step": steps}).dropna()
    gaps = pairs["step"].groupby(run).diff().dropna()
    if len(gaps) < 3 or not ((gaps > 0).all() or (gaps < 0).all()):
        return False
    if gaps.nunique() == 1 and gaps.abs().max() > 1:
        return True
    if len(gaps) < 5 or gaps.groupby(run).size().max() < 4:  # too few points to show a trend
        return False
    ranks = pairs.groupby(run).rank()
    ranks -= ranks.groupby(run).transform("mean")
    if not ranks["score"].any():
        return False
    return bool(scipy.stats.pearsonr(ranks["score"], ranks["step"]).pvalue < _BY_CHANCE)


def refuse_mixed_scales(table: Table, titles: list[str]) -> None:
    """71% is read as 0.71, which must not meet a bare 65."""
    column = pd.concat([table.columns[title] for title in titles])
    is_percent = column.map(lambda cell: "%" in str(cell))
    is_bare = ~is_percent & column.map(lambda cell: any(cells.readings(cell).values()))
    if is_percent.any() and is_bare.any():
        bare, percent = column[is_bare].iloc[0], column[is_percent].iloc[0]
        raise table.error(f"{bare} stands beside {percent}; write % on all or none", is_bare)


def refuse_labels(table: Table, role: str) -> None:
    """A summary's label must not pass for a player or a seed."""
    if (title := table.title(role)) is None:
        return
    names = table.texts(title)
    if role == "player":
        odd = names.map(lambda name: bool(SUMMARY.fullmatch(key(name))))
    else:
        odd = names.str.fullmatch(r"\D+|.*%.*") & (table.words(title) != "")
        odd &= table.holds_scores(title)
    if odd.any():
        raise table.error(
            f"{title} is {names[odd].iloc[0][:60]!r}; remove the row if it is a summary, "
            f"or else pass {role}={title!r}",
            odd,
        )


def refuse_pooling(table: Table) -> None:
    """Rows are averaged only if no column says that they are of unlike things."""
    if table.find("sampling_unit"):
        return
    contests = table.texts(table.find("ranked_within")).iloc[0].replace(",", " ").split()
    measures = "metric|metric_name|scorer|filter" + ("|key" if table.find("value") else "")
    for title in table.matching(measures):
        if title not in contests and table.varies(title, table.titles("task")[:1]):
            raise table.error(
                f"{title!r} has several values, whose scores must not be pooled; "
                f"keep the rows of one, or pass task={title!r} to average over them"
            )
    units = [*_units(table), *table.matching("run_id|run_name")]
    group = table.groups([*describing(table), *units, *map(table.find, contests)])
    if group.is_unique:
        return
    has_units_in_columns = len(table.named["score"]) > 1 and table.named["player"]
    for title in table.matching(f"(?!({_NUMBERS_A_REPEAT}|{FLAG})$).*"):
        values = table.words(title)
        counts = values.groupby([group, values]).size()
        if len(counts) == group.nunique() or values.isin(["", *_YES, *_NO]).all():
            continue
        # What is measured comes in uneven numbers. What is set by design fills most of a grid.
        is_grid = counts.nunique() == 1 and len(counts) >= 0.8 * group.nunique() * values.nunique()
        if units or has_units_in_columns:
            is_condition = is_grid and group.nunique() > 1
        else:
            is_task = re.fullmatch(_NAMES_A_TASK, key(title)) is not None
            is_condition = counts.max() > 1 and (is_grid or is_task)
        if is_condition:
            raise table.error(
                f"rows that differ in {title!r} would be pooled; pass task={title!r} if it names "
                "tasks, or list it in player= to rank its values apart"
            )
