"""A row per run, from a table of any shape."""

from __future__ import annotations

from typing import Any

import pandas as pd

from santoto.scores import curves, headers, means, pooling, roles, wide
from santoto.scores.reading import Reading
from santoto.scores.statuses import point_out_doubts, statuses
from santoto.scores.table import Table

STAND_CASH = 500


def runs(
    table: Table, name: str, named: dict[str, list[str]], opening_cash: float | None
) -> Reading:
    """The table's runs. `name` is the player if it names none; `named` has the user's choices."""
    for role, names in named.items():
        for wanted in names:
            if (title := table.find(wanted)) is None:
                raise table.error(f"no column {wanted!r} among {table.listed()}")
            if any(title in titles for titles in table.named.values()):
                raise table.error(f"column {title!r} is named twice")
            table.named.setdefault(role, []).append(title)
    several = len(table.named.get("score", [])) > 1
    has_runs = wide.has_run_columns(table)
    labels = roles.label_titles(table)
    is_summary = several or has_runs or means.has_spread(table)
    if "unnamed_1" in labels:  # the index of a saved DataFrame
        labels = ["unnamed_1"]
    only_label = len(labels) == 1 and table.texts(labels[0]).is_unique
    if is_summary and only_label and not (table.title("player") or table.title("task")):
        table.named["player"] = labels
    score = None if several else roles.score_title(table)
    if table.title("player") and score is None and not (several or has_runs):
        score = means.mean_title(table)
    if score:
        if has_runs and "score" not in table.named:
            table.warn(f"{score!r} is the score; to use the numbered runs, list them in score=")
        return _long(table, score, name, opening_cash)
    if table.title("player"):
        return wide.column_per_run_or_task(table)
    if several:
        raise table.error("a list of scores needs a row per player; pass player= too")
    return wide.column_per_player(table)


def _long(table: Table, title: str, name: str, opening_cash: float | None) -> Reading:
    names, player_titles = roles.players(table, name)
    roles.settle_units(table, names)
    curves.refuse_long_curve(table, names, title)
    pooling.refuse_mixed_measures(table)
    scores, score_text = table.scores(title), repr(title)
    is_cash = headers.role(title) == "cash_final"
    if is_cash:
        opening, wording = _opening(table, title, opening_cash)
        scores = (scores - opening).round(10)  # 3997.85 - 500 leaves binary dust
        score_text += wording
    status, reasons = statuses(table, title, scores)
    finished = status == "finished"
    point_out_doubts(table, title, finished)
    if discarded := int(scores[~finished].count()):
        table.warn(f"{discarded} run(s) marked as not finished have a score, which is not used")
    columns: dict[str, Any] = {"player": names, "score": scores.where(finished), "status": status}
    used = {table.title("status"), *player_titles, None if is_cash else title}
    columns |= table.other_columns([t for t in table.columns if t not in used])
    if is_cash:
        columns[title] = table.scores(title)
    if any(reasons):
        columns.setdefault("reason", pd.Series(reasons))
    player = " and ".join(map(repr, player_titles)) or "named after the source"
    reading = Reading(pd.DataFrame(columns), player, table.unit(), score_text)
    if (tasks := roles.full_tasks(table, names)) is not None:
        reading.runs["task"] = tasks
        reading.notes.append("tasks are named with their eval, whose ids are not unique")
    described = [t for role in ("rules", "provider", "effort") for t in table.titles(role)]
    who = pd.concat([names, *map(table.texts, described)], axis=1, ignore_index=True)
    _add_runs(table, reading, who)
    pooling.point_out_conditions(table, who, reading.runs, title)
    _add_standard_errors(table, reading, who, title)
    return reading


def _opening(table: Table, title: str, stated: float | None) -> tuple[Any, str]:
    """What to take from the final cash, and the words for that."""
    initial = table.title("cash_initial")
    if initial and table.scores(initial).notna().all():
        return table.scores(initial), f" less {initial!r}"
    is_the_stands = headers.key(title) in ("cash_final", "cash_final_eur")  # its own title
    if stated is None and not (is_the_stands or initial):
        table.warn(f"nothing is taken from {title!r}; for the profit, pass opening_cash=")
        return 0, " as it is"
    if stated is None:
        stated = STAND_CASH
        table.warn(
            f"the stand's {stated} is taken from {title!r}; for another game, pass opening_cash="
        )
    if initial:
        return table.scores(initial).fillna(stated), f" less {initial!r}, or else {stated:g}"
    return stated, f" less {stated:g}"


def _add_runs(table: Table, reading: Reading, who: pd.DataFrame) -> None:
    """Mark the rows that come from one run, such as a trained agent's episodes."""
    episode = table.find("episode", "episode_id", "episode_index", "eval_episode", "ep")
    run = table.find("run", "run_id", "run_name") or (table.title("repeat") if episode else None)
    if run is None or table.role(run) not in (None, "repeat") or table.find("eval_id"):
        return
    labels = table.texts(run)
    keys = who.assign(run=labels, seed=reading.runs.get("seed", 0))
    has_several = labels.groupby(who[0]).nunique().max() > 1
    if not keys[labels != ""].duplicated().any() or not (episode or has_several):
        return
    reading.runs["run"] = table.passed_on(run)
    if episode:
        reading.runs["episode"] = table.passed_on(episode)
    unit = f"the run ({run!r})"
    reading.unit = unit if reading.unit == "the row" else f"{reading.unit} and {unit}"


def _add_standard_errors(table: Table, reading: Reading, who: pd.DataFrame, score: str) -> None:
    runs = reading.runs
    if not means.has_spread(table):
        return
    if who.duplicated().any():
        reading.notes.append("each row is one score, and the file's spreads are not used")
    elif found := means.published(table, score):
        columns, reading.unit = found
        reading.runs = runs.assign(**columns)
        if "task" in runs and runs["task"].nunique() > 1:
            reading.runs["ranked_within"] = "task"
        return
    # The leaderboard would take this column for the error of a published mean.
    reading.runs = runs.rename(columns={"standard_error": "file_standard_error"})
