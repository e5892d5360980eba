"""Which columns name the player, the task and the score, where their titles leave doubt."""

from __future__ import annotations

import re

import pandas as pd

from santoto.scores import cells, headers
from santoto.scores.table import Table

_SAMPLE_IDS = [f"{word}_id" for word in ("question", "problem", "instance", "doc", "sample")]
_SUITES = ("task", "task_name", "benchmark", "dataset", "domain", "suite", "eval", "subset")
_TRACKERS = ("run_id", "source_type", "runtime", "sweep")  # in MLflow's and W&B's exports


def score_title(table: Table) -> str | None:
    others = table.titles("other_score")
    best = table.title("score") or table.title("cash_final")
    if best is None and not others and table.find("eval_id", "epoch"):  # Inspect's exports
        if headline := table.find("score_headline_value"):
            return headline
        others = [
            title
            for title in table.columns
            if re.fullmatch(
                r"score_.*(?<!_answer)(?<!_explanation)(?<!_metadata)", headers.key(title)
            )
        ]
    if best is None and len(others) > 1:
        raise table.error(f"{' or '.join(others)} could be the score; pass score={others[0]!r}")
    return best or next(iter(others), None)


def label_titles(table: Table) -> list[str]:
    """The columns of several words that have no known role, and so could name players."""
    return [
        title
        for title in table.columns
        if not (table.role(title) or headers.is_remark(title))
        and len(table.words(title)) > 1
        and not any(map(cells.readings, table.columns[title]))
        and not all(cells.grade(word) is not None for word in table.words(title))
    ]


def players(table: Table, default: str) -> tuple[pd.Series[str], list[str]]:
    """Each row's player, and the columns that gave it."""
    if "player" in table.named:
        titles = table.named["player"]
        first, *others = map(table.texts, titles)
        _check_named(table, titles[0], first)
        return (first.str.cat(others, sep=" / ") if others else first), titles
    labels = label_titles(table)
    title = table.title("player") or ("unnamed_1" if "unnamed_1" in labels else None)
    if title is None:
        log = table.find("eval_id")
        if log and table.texts(log).nunique() > 1:
            raise table.error(f"several logs but no model; add that column, or pass player={log!r}")
        # Pooling several players under the file's name would look like a result.
        for label in labels:
            table.warn(f"read as one player; if {label!r} names players, pass player={label!r}")
        return pd.Series(default, range(len(table.lines)), dtype=str), []
    names = table.texts(title)
    for fallback in table.titles("player") + table.titles("provider"):
        names = names.where(names != "", table.texts(fallback))
    _check_named(table, title, names)
    _refuse_rivals(table, title, names, labels)
    for name in filter(headers.is_summary, names.unique()):
        table.warn(f"{name!r} is read as a player; if its rows are summaries, remove them")
    return names, [title]


def _check_named(table: Table, title: str, names: pd.Series[str]) -> None:
    if (empty := names == "").any():
        raise table.sheet.error(
            table.lines[int(empty.argmax())],
            f"{title} is empty; name the player in every row, or pass player= with another column",
        )


def _refuse_rivals(table: Table, title: str, names: pd.Series[str], labels: list[str]) -> None:
    spelled = headers.key(title)
    if spelled == "name" and names.is_unique and table.find(*_TRACKERS):
        for label in labels:
            if not table.texts(label).is_unique:
                raise table.error(
                    f"{title!r} seems to name runs, not players; pass player={label!r} "
                    f"or another column, or player={title!r} if it is right"
                )
    for other in table.titles("player"):
        if spelled == "player" or headers.key(other).endswith("name"):
            continue
        values = table.texts(other)
        if values.where(values != "").groupby(names).nunique().max() > 1:
            raise table.error(
                f"one {title!r} comes with several of {other!r}; pass player={[title, other]} "
                f"to tell them apart, or player={title!r} to pool them"
            )


def settle_sample_ids(table: Table) -> None:
    """With a column per player, a column such as `question_id` names the tasks."""
    if not table.title("task") and (title := table.find(*_SAMPLE_IDS)):
        table.named["task"] = [title]


def settle_units(table: Table, names: pd.Series[str]) -> None:
    """Choose the task and the repeat where the usual titles are absent or would mislead."""

    def is_shared(title: str) -> bool:
        return bool(names.groupby(table.texts(title)).nunique().max() > 1)

    epoch, log = table.find("epoch"), table.find("eval_id")
    task, task_name = table.title("task"), table.find("task_name")
    if "task" not in table.named:
        sample = table.find(*_SAMPLE_IDS)
        own_id = table.find("id") or sample  # Inspect's sample_id is per epoch
        if epoch and own_id:
            if table.texts(own_id).duplicated().any() or table.texts(epoch).nunique() == 1:
                table.named["task"] = [own_id]
        elif log and sample and own_id:
            table.named["task"] = [own_id]
        elif task and task_name and headers.key(task) == "task_id":
            if log or (is_shared(task_name) and not is_shared(task)):  # an id of the log
                table.named["task"] = [task_name]
        elif sample and not task and table.texts(sample).duplicated().any():
            table.named["task"] = [sample]
    task = table.title("task")
    is_training = any("loss" in headers.key(title).split("_") for title in table.columns)
    if epoch and task and not (table.title("repeat") or table.role(epoch) or is_training):
        table.named["repeat"] = [epoch]
        if table.texts(epoch).nunique() > 1 and not table.find("id", "eval_id", *_SAMPLE_IDS):
            table.warn(f"{epoch!r} is read as a repeat; if it counts training, keep only the last")
    if task and names.nunique() > 1 and not is_shared(task):
        table.warn(f"no two players share a {task!r}; if another column pairs them, pass task=")


def full_tasks(table: Table, names: pd.Series[str]) -> pd.Series[str] | None:
    """Each task behind the name of its eval, if several evals use the same ids."""
    if (task := table.title("task")) is None:
        return None
    ids = labels = table.texts(task)
    # Inspect's task_id belongs to one log and its retries.
    log, retried = table.find("eval_id"), table.find("task_id")
    for suite in filter(None, map(table.find, _SUITES)):
        values = table.texts(suite)
        if suite != task and values.where(values != "").groupby(labels).nunique().max() > 1:
            labels = values + "/" + labels
    if log and table.find("epoch", "sample_id"):
        logs = table.texts(log)
        if not table.find(*_SUITES) and logs.groupby([names, ids]).nunique().max() > 1:
            raise table.error(
                "a player's logs share sample ids, and may be of different evals; "
                "add the column task_name, or read the logs themselves"
            )
        if retried and logs.groupby([names, ids, table.texts(retried)]).nunique().max() > 1:
            raise table.error("holds retries of a log; keep the last, or read the logs themselves")
    return None if labels is ids else labels
