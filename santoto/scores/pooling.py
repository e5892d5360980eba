"""Rows that would be averaged although some column says that they are unlike."""

from __future__ import annotations

import re

import pandas as pd

from santoto.scores import cells, headers
from santoto.scores.table import Table

_MEASURES = ("metric", "metric_name", "scorer", "key", "filter")
_NAMES_A_TASK = re.compile(r"id|(question|problem|prompt|item|example|puzzle|case|scenario)(_id)?")
_NUMBERS_A_REPEAT = re.compile(r"(\w+_)?(episode|ep|attempt|try|sample|run)(_id|_index|_idx)?")
_NEARLY_ALL = 0.8  # of the combinations, since a designed grid may have lost a few runs


def refuse_mixed_measures(table: Table) -> None:
    """A column such as `metric` says that the scores are of different things."""
    within = table.find("ranked_within")
    declared = " ".join(table.words(within)) if within else ""
    task = table.title("task")
    for title in filter(None, map(table.find, _MEASURES)):
        if table.role(title) or title in declared or len(table.words(title)) < 2:
            continue
        if title == table.find("key") and not table.find("value"):
            continue
        if task is None or table.texts(title).groupby(table.texts(task)).nunique().max() > 1:
            raise table.error(
                f"{title!r} has several values, whose scores must not be pooled; "
                f"keep the rows of one, or pass task={title!r} to average over them"
            )


def point_out_conditions(table: Table, who: pd.DataFrame, runs: pd.DataFrame, score: str) -> None:
    """Warn of a column such as `difficulty`, whose every value each player met in turn."""
    if table.find("sampling_unit"):
        return
    units = runs.reindex(columns=["task", "seed", "repeat", "run"]).dropna(axis=1, how="all")
    keys = pd.concat([who, units.astype(str)], axis=1, ignore_index=True)
    group = keys.groupby(list(keys), dropna=False).ngroup()
    if group.is_unique:
        return
    for title, column in table.columns.items():
        spelled = headers.key(title)
        is_free = table.role(title) in (None, "player") and title not in table.titles("player")[:1]
        if title == score or not is_free or _NUMBERS_A_REPEAT.fullmatch(spelled):
            continue
        values = table.texts(title)
        counts = values.groupby([group, values]).size()
        if len(counts) == group.nunique() or any(cells.truth(c) is not None for c in column):
            continue
        # What is measured comes in uneven numbers; what is set by design does not.
        combinations = group.nunique() * values.nunique()
        is_crossed = counts.nunique() == 1 and len(counts) >= _NEARLY_ALL * combinations
        if units.empty:
            is_pooled = counts.max() > 1 and (is_crossed or _NAMES_A_TASK.fullmatch(spelled))
        else:
            is_pooled = is_crossed and group.nunique() > 1
        if is_pooled:
            table.warn(
                f"rows that differ in {title!r} are pooled; pass task={title!r} if it names "
                "tasks, or list it in player= to rank its values apart"
            )
