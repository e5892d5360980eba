"""A row per run, from a table in any of the documented layouts."""

from __future__ import annotations

import re
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd

from santoto.scores import rows
from santoto.scores.table import FAILURE, SUMMARY, Reading, Table, is_gap, key, usual_role

STANDARD = ("seed", "repeat", "task", "rules", "cost_usd", "tokens_in", "tokens_out")
_SHARED_BY_A_ROW = ("seed", "repeat", "task", "rules")
_SAMPLE = r"(question|problem|instance|doc|sample)_id"
_SUITES = ("task", "task_name", "benchmark", "dataset", "domain", "suite", "eval", "subset")
_RUN = (
    r"(((score|reward|result|return)_)?(?P<word>run|r|trial|rep|repeat|replica|replicate|attempt"
    r"|try|seed)|score)?_?(?P<number>\d{1,3}|(?<=[a-z_])\d+)(_(score|reward|result|return|acc))?"
)
_ERROR = r"(standard|std|st)_?err(or)?s?(_of_(the_)?mean)?|s_?e_?m?"
_DEVIATION = r"(standard|std|st)_?dev(iation)?|std|s_?d|sigma"
_SPREAD = rf"(\w+_)?({_ERROR}|{_DEVIATION})(_\w+)?"
_COUNT = (
    r"n|count|sample_size|n_total|((n|num|number_of|no_of|total)_?)?"
    r"(samples|runs|seeds|trials|episodes|tasks|questions|examples|items|games|obs)"
)
_DERIVED = rf"{SUMMARY}|min|max|range|rank|\w+_(std|sd|sem?|stderr|ci|ci95|var)|{_COUNT}"
_MEASURE = r"((train|val|test|eval|total)_)?(acc|accuracy|f1|win_rate|loss|reward|return)"
# What a run used up, known by the quantity or by its unit.
_EXPENSE = (
    r"(\w+_)?((run|wall)?time|latency|duration|tokens|cost|ms|secs?|seconds|minutes|hours|[mg]b)"
    r"(_\w+)?|\w{4,}_s"
)
_SETTING = r"temp(erature)?|top_[pk]|retries|gpus?|batch_size|budget|lr|learning_rate|week|month"


def read_table(
    table: Table,
    name: str,
    given: dict[str, list[str]],
    opening_cash: float | None,
    count_failures: bool | None,
) -> Reading:
    """The table's runs. `name` is the player if it names none; `given` has the caller's columns."""
    _assign_given(table, given)
    _assign_tasks(table)
    table.assign("player", players := _player_titles(table))
    titles = _score_titles(table)
    are_players = not players and len(titles) != 1
    table.assign("score", titles := titles or _columns_of_players(table))
    in_percent = _in_percent(table, titles)
    scores = pd.DataFrame({title: table.scores(title) for title in titles})
    if are_players and "score" not in given:
        _refuse_derived_columns(table, scores)
    names = _names(table, name)
    rows.refuse_summaries(table, scores)
    rows.refuse_curves(table, scores)
    if not table.is_declared:
        rows.refuse_pooling(table)
        _refuse_unshared_tasks(table, names)
    status = rows.statuses(table, scores, count_failures)
    if unused := scores[status != "finished"].count().sum():
        table.notes.append(f"{unused} unfinished run(s) have a score, which is not used")

    runs = scores.rename_axis(columns="title").unstack().reset_index("title", name="score")
    runs = runs.assign(player=names, status=status)
    is_finished = runs["status"] == "finished"
    runs["status"] = runs["status"].mask(is_finished & runs["score"].isna(), "failed")
    runs["score"] = runs["score"].where(is_finished)
    player = " and ".join(map(repr, players)) or "named after the source"
    reading = Reading(runs, player, _unit(table), repr(titles[0]), table.notes, in_percent)
    if are_players or len(titles) > 1:
        _finish_wide(table, reading, are_players)
        return reading
    del runs["title"]
    _add_other_columns(table, reading)
    _subtract_opening_cash(table, reading, opening_cash)
    _add_run(table, reading)
    _add_standard_errors(table, reading)
    return reading


def _assign_given(table: Table, given: dict[str, list[str]]) -> None:
    named: list[str] = []
    for role, names in given.items():
        for wanted in names:
            if (title := table.find(wanted)) is None:
                raise table.error(f"no column {wanted!r} among {table.listed()}")
            if title in named:
                raise table.error(f"column {title!r} is named twice")
            named.append(title)
        table.assign(role, named[-len(names) :])
    table.given = set(given)


def _is_inspects(table: Table) -> bool:
    """Whether it is one of Inspect's exported tables."""
    return bool(table.find("eval_id") or (table.find("id") and table.find("epoch")))


def _assign_tasks(table: Table) -> None:
    """Find the task where its usual titles are absent or would mislead, and the task's eval."""
    samples = table.matching(_SAMPLE)
    if _is_inspects(table):  # whose task_id belongs to one log, and sample_id to one epoch
        samples = list(filter(None, [table.find("id"), *samples, table.find("task_name")]))
        if samples and (epochs := table.matching("epoch")):
            table.assign("repeat", epochs)
    elif table.title("task"):
        samples = []
    elif table.title("player"):  # an id that never recurs only numbers the rows
        samples = [title for title in samples if not table.text[title].is_unique]
    if samples and not table.given & {"task", table.roles.get(samples[0])}:
        table.assign("task", samples[:1])
    if (task := table.title("task")) and not table.is_declared:
        found = filter(None, map(table.find, _SUITES))
        suites = (title for title in found if table.roles.get(title) not in table.given)
        table.assign("suite", [title for title in suites if table.varies(title, [task])])


def _player_titles(table: Table) -> list[str]:
    """The caller's columns, or the likeliest. The index of a saved DataFrame has no title."""
    titles = table.titles("player")
    if "player" in table.given:
        return titles
    is_tracked = table.find("run_id", "source_type", "runtime", "sweep")  # by MLflow or W&B
    if titles and key(titles[0]) == "name" and is_tracked and table.text[titles[0]].is_unique:
        raise table.error(f"{titles[0]!r} names runs; pass player= with one of {table.listed()}")
    return (titles or [t for t in table.matching("unnamed_[01]") if not table.holds_scores(t)])[:1]


def _names(table: Table, default: str) -> pd.Series[str]:
    """Each row's player."""
    if not (titles := table.titles("player")):
        return pd.Series(default, table.cells.index)
    first, *others = (table.text[title] for title in titles)
    if (first == "").any():
        problem = "is empty; name the player in every row, or pass player= with another column"
        raise table.error(f"{titles[0]} {problem}", first == "")
    return first.str.cat(others, sep=" / ") if others else first


def _score_titles(table: Table) -> list[str]:
    """The columns of scores. There are none if each column is a player."""
    if "score" in table.given:
        return table.titles("score")
    found = table.titles("score", "cash_final")[:1] or table.titles("other_score")
    if not found and _is_inspects(table):
        scorers = table.matching(r"score_.*(?<!_answer)(?<!_explanation)(?<!_metadata)")
        found = table.matching("score_headline_value") or scorers
    if len(found) > 1:
        raise table.error(f"{' or '.join(found)} could be the score; pass score={found[0]!r}")
    if len(runs := table.matching(_RUN)) > 1:
        if found:
            raise table.error(f"pass score={found[0]!r}, or score={runs} for the numbered runs")
        if not table.title("player"):
            raise table.error(f"whose runs are {runs}? Pass player=, or score= if they are players")
        return runs
    if found or not table.title("player"):
        return found
    measures = _measures(table)
    means = [t for t in measures if re.search(r"(^|_)(mean|average|avg)(_|$)", key(t))] or measures
    if table.matching(_SPREAD) and len(means) == 1:
        return means
    tasks = [title for title in measures if not re.fullmatch(_DERIVED, key(title))]
    may_be_tasks = len(tasks) > 1 and not table.title("task")
    advice = f", or score={tasks} if each of these is a task" if may_be_tasks else ""
    if may_be_tasks:
        advice += f", or seed={table.title('player')!r} if each is a player"
    raise table.error(f"no score column among {table.listed()}; pass score= with one{advice}")


def _measures(table: Table) -> list[str]:
    """The columns of numbers that have no known meaning."""
    unknown = table.matching(f"(?!({_SPREAD}|{_COUNT}|{rows.REMARK}|rank)$).*")
    return list(filter(table.holds_scores, unknown))


def _columns_of_players(table: Table) -> list[str]:
    """Every column that does not describe its row, or sum it up."""
    table.notes += [f"column {t!r} is left out as a summary" for t in table.matching(_DERIVED)]
    others = table.matching(f"{_DERIVED}|{rows.COUNTER}|{rows.STEP}|{rows.REMARK}|{rows.FLAG}")
    others += table.titles(*_SHARED_BY_A_ROW, "suite", "status", "error", "spare")
    titles = [t for t in table.cells if t not in others and (table.words(t) != "").any()]
    if not titles:
        raise table.error(f"no scores among the columns {table.listed()}")
    if any(title.endswith(("__MIN", "__MAX")) for title in titles):  # as W&B exports a panel
        raise table.error("this is a learning curve; export each run's final score instead")
    # Expenses are scores where all columns have the same, as ppo_seconds and sac_seconds do.
    are_alike = len(titles) > 1 and len({key(t).partition("_")[2] or t for t in titles}) == 1
    measures = table.matching(
        f"{_MEASURE}|{_SETTING}|unnamed_.*" + ("" if are_alike else f"|{_EXPENSE}")
    )
    for title in titles:
        is_numeric = table.holds_scores(title) or table.cells[title].map(is_gap).all()
        if title in table.roles or title in measures or not is_numeric:
            raise table.error(
                f"no score column, and {title!r} is not a player's scores; pass score= and "
                "player=, or score= with a list of the players' columns"
            )
    return titles


def _refuse_derived_columns(table: Table, scores: pd.DataFrame) -> None:
    """No player's column counts the rows, or follows from those before it, as a mean does."""
    first, *others = titles = list(scores)
    steps = scores[first].diff().iloc[1:].round(9)
    is_even = steps.nunique() == 1 and len(steps) > (1 if steps.min() >= 1 else 4)
    if is_even and steps.min() > 0 and others and first == table.cells.columns[0]:
        raise table.error(
            f"{first!r} counts the rows, as in a learning curve; pass seed={first!r} if "
            f"each row is a run, or score={titles} if all these are players"
        )
    sample = scores.dropna().iloc[:20]
    for at, title in enumerate(titles[2:20], 2):
        own, before = sample[title], sample.iloc[:, :at]
        slack, guesses = own.map(rows.rounding).min(), [before.sum(axis=1)]
        if before.std(axis=1).mean() > 10 * slack:  # among close players, any is near the mean
            guesses += [before.mean(axis=1), before.max(axis=1), before.min(axis=1)]
        with np.errstate(all="ignore"):
            for a, b in permutations(before.to_numpy().T, 2):
                guesses += [a - b, abs(a - b), a / b] if b.any() else []
        if own.nunique() > 2 and (abs(np.array(guesses) - own.to_numpy()) <= slack).all(1).any():
            rest = [other for other in titles if other != title]
            raise table.error(f"{title!r} follows from other columns; pass score={rest}")


def _in_percent(table: Table, titles: list[str]) -> bool:
    """Whether these columns hold percentages. 71% is 0.71, which must not meet a bare 65."""
    column = pd.concat([table.text[title] for title in titles])
    is_percent = column.str.contains("%")
    is_bare = ~is_percent & column.str.contains("[1-9]") & ~column.map(is_gap)
    if is_percent.any() and is_bare.any():
        bare, percent = column[is_bare].iloc[0], column[is_percent].iloc[0]
        raise table.error(f"{bare} stands beside {percent}; write % on all or none", is_bare)
    return bool(is_percent.any())


def _unit(table: Table) -> str:
    """In words, what makes rows independent."""
    if table.is_declared:
        return "as 'sampling_unit' declares"
    units = [f"the {role} ({t!r})" for role in ("task", "seed") if (t := table.title(role))]
    return " and ".join(units) or "the row"


def _finish_wide(table: Table, reading: Reading, are_players: bool) -> None:
    """Make the title above each score its player, its run or its task."""
    runs, titles = reading.runs, table.titles("score")
    numbered = {title: run for title in titles if (run := re.fullmatch(_RUN, key(title)))}
    is_run = pd.DataFrame({title: table.words(title) != "" for title in titles})
    reading.score = f"each of {', '.join(map(repr, titles))[:200]}"
    if are_players:
        runs["player"] = runs.pop("title")
        reading.player, reading.score = "each column's title", "each cell"
    elif len(numbered) == len(titles):
        role = "seed" if all(run["word"] == "seed" for run in numbered.values()) else "repeat"
        runs[role] = runs.pop("title").map(lambda title: int(numbered[title]["number"]))
        is_run.iloc[:, 0] |= ~is_run.any(axis=1)  # a player without scores is still listed
        if not table.title("task"):
            reading.unit = f"the {'seed' if role == 'seed' else 'run'} (a column)"
    elif task := table.title("task"):
        raise table.error(f"{task!r} names the tasks, so pass score= with one column")
    else:
        runs["task"] = runs.pop("title")
        is_run[:] = True
        reading.unit = "the task (a column)"
    runs = runs[is_run.to_numpy().ravel("F")]
    # A row's amounts, such as its cost, are not those of each of its cells.
    labels = table.titles(*_SHARED_BY_A_ROW, "suite", "provider", "effort")
    labels += [title for title in table.matching(".*") if not table.holds_scores(title)]
    kept = {name: column for name, column in _kept(table, labels).items() if name not in runs}
    reading.runs = (runs if are_players else runs.sort_index(kind="stable")).assign(**kept)


def _subtract_opening_cash(table: Table, reading: Reading, stated: float | None) -> None:
    (title,), initial = table.titles("score"), table.title("cash_initial")
    if usual_role(title) != "cash_final":
        return
    reading.runs[title] = table.scores(title)
    if stated is None and not initial and not key(title).startswith("cash_final"):
        reading.score += " as it is"  # only the stand's own title suggests that profit is meant
        return
    opening = table.scores(initial) if initial else pd.Series(np.nan, table.cells.index)
    opening = opening if stated is None else opening.fillna(stated)
    if (opening.isna() & reading.runs["score"].notna()).any():
        raise table.error(
            f"what was the cash before {title!r}? Pass opening_cash=500 for SantotoBench's games, "
            "or opening_cash=0 to rank the final cash as it is"
        )
    reading.runs["score"] = (reading.runs["score"] - opening).round(10)  # no binary dust
    reading.score += f" less {initial!r}" if initial else f" less {stated:g}"


def _add_other_columns(table: Table, reading: Reading) -> None:
    (score,), status = table.titles("score"), table.title("status")
    used = [score, status, *table.titles("player")]
    runs = reading.runs.assign(**_kept(table, [t for t in table.cells if t not in used]))
    # The file's own words for a failure would otherwise be lost.
    said = table.text[score].where(table.words(score).str.contains(FAILURE))
    said = said.fillna(table.words(status).replace(["", "failed"], None))
    if "reason" not in runs and (said := said.where(runs["status"] == "failed")).notna().any():
        runs["reason"] = said
    reading.runs = runs


def _kept(table: Table, titles: list[str]) -> dict[str, pd.Series[Any]]:
    """These columns, under the kit's names for those that it knows."""
    renamed = {title: role for role in STANDARD if (title := table.title(role))}
    if (cost := table.title("cost_usd")) and table.words(cost).str.contains("€|eur").any():
        del renamed[cost]  # euros are not dollars
    taken = {"player", "score", "status", "cost_usd", "standard_error", *renamed.values()}
    columns = {}
    for title in titles:
        own = f"file_{title}" if title in taken else title
        name = renamed.get(title, own)
        if name in ("cost_usd", "tokens_in", "tokens_out"):
            columns[name] = table.numbers(title, whole=name != "cost_usd")
        else:
            columns[name] = table.as_kept(title)
        if title in renamed and usual_role(title) != name:
            columns[own] = columns[name]
    for suite in table.titles("suite"):
        columns["task"] = table.text[suite] + "/" + columns["task"].astype(str)
        table.notes.append("tasks are named with their eval, whose ids are not unique")
    return columns


def _refuse_unshared_tasks(table: Table, names: pd.Series[str]) -> None:
    task = table.title("task")
    if not task or "task" in table.given or names.nunique() == 1:
        return
    if names.groupby(table.text[task]).nunique().max() == 1:
        raise table.error(
            f"no two players share a {task!r}; pass task= with the column that pairs them, "
            f"or task={task!r} if they met different tasks"
        )


def _add_run(table: Table, reading: Reading) -> None:
    """Mark the rows that come from one run, and so share its luck."""
    players = table.who_played()
    episode = table.find("episode", "episode_id", "episode_index", "eval_episode", "ep")
    run = table.find("run", "run_id", "run_name") or (episode and table.title("repeat"))
    if not run or table.roles.get(run, "repeat") != "repeat" or _is_inspects(table):
        return
    has_several_rows = not table.groups([*players, run, table.title("seed")]).is_unique
    if has_several_rows and (episode or table.varies(run, players)):
        reading.runs["run"] = table.as_kept(run)
        unit = f"the run ({run!r})"
        reading.unit = unit if reading.unit == "the row" else f"{reading.unit} and {unit}"


def _add_standard_errors(table: Table, reading: Reading) -> None:
    """For published means, give each its `standard_error` and `n`."""
    (score,), runs = table.titles("score"), reading.runs
    if not (spreads := list(filter(table.holds_scores, table.matching(_SPREAD)))):
        return
    own = [title for title in spreads if _belongs_to(table, title, score)]
    errors = [title for title in own if re.search(rf"(^|_)({_ERROR})(_|$)", key(title))]
    counts = list(filter(table.holds_scores, table.matching(_COUNT)))
    count = table.find("n") or (counts[0] if len(counts) == 1 else None)
    if not table.groups(table.who_played()).is_unique or not (errors or (own and count)):
        reading.notes.append(
            "the file's spreads are not used, which takes one row for each player and, right "
            "after its score, a 'standard_error', or a 'std' with 'n'"
        )
        return
    title = (errors or own)[0]
    _in_percent(table, [score, title])
    if ((spread := table.scores(title)) < 0).any():
        raise table.error(f"{title} is negative", spread < 0)
    if count:
        runs["n"] = table.numbers(count, whole=True)
    runs["standard_error"] = spread if errors else spread / runs["n"].where(runs["n"] > 1) ** 0.5
    source = repr(title) if errors else f"the SD {title!r} ÷ √{count!r}"
    reading.unit = f"a published mean with the standard error {source}"
    if "task" in runs and runs["task"].nunique() > 1:
        runs["ranked_within"] = "task"
    reading.runs = runs.drop(columns="file_standard_error", errors="ignore")


def _belongs_to(table: Table, spread: str, score: str) -> bool:
    """Whether the spread is named after the score or, if it is named after nothing, follows it."""
    filler = rf"(^|_)({_ERROR}|{_DEVIATION}|mean|average|avg|value|eur|usd)(?=_|$)"
    order = table.cells.columns.get_loc
    measures = sorted([score, *_measures(table)], key=order)
    stem, *stems = (re.sub(filler, "", key(t)).strip("_") for t in [spread, *measures])
    if stem in stems:
        return measures[stems.index(stem)] == score
    before = [title for title in measures if order(title) < order(spread)]
    return (before or measures)[-1] == score
