"""A row per run, from a table in any of the documented layouts."""

from __future__ import annotations

import re
from typing import Any

import pandas as pd

from santoto.scores import cells, doubts
from santoto.scores.statuses import FLAG, statuses
from santoto.scores.table import SUMMARY, Reading, Table, key, usual_role, without_unit

STANDARD = ("seed", "repeat", "task", "rules", "cost_usd", "tokens_in", "tokens_out")
_SHARED_BY_A_ROW = ("seed", "repeat", "task", "rules")
_SAMPLE_IDS = ("question_id", "problem_id", "instance_id", "doc_id", "sample_id")
_SUITES = ("task", "task_name", "benchmark", "dataset", "domain", "suite", "eval", "subset")
_RUN = (
    r"(((score|reward|result|return)_)?(?P<word>run|r|trial|rep|repeat|replica|replicate|attempt"
    r"|try|seed)|score)?_?(?P<number>\d{1,3}|(?<=[a-z_])\d+)(_(score|reward|result|return|acc))?"
)
_REMARK = r"(\w+_)?(id|notes?|comments?|remarks?|date|time|timestamp|batch|experiment|game)"
_ERROR = r"(standard|std|st)_?err(or)?s?(_of_(the_)?mean)?|s_?e_?m?"
_DEVIATION = r"(standard|std|st)_?dev(iation)?|std|s_?d|sigma"
_SPREAD = rf"(\w+_)?({_ERROR}|{_DEVIATION})(_\w+)?"
_COUNT = (
    r"n|count|sample_size|n_total|((n|num|number_of|no_of|total)_?)?"
    r"(samples|runs|seeds|trials|episodes|tasks|questions|examples|items|games|obs)"
)
_DERIVED = rf"{SUMMARY.pattern}|min|max|range|rank|\w+_(std|sd|sem?|stderr|ci|ci95|var)|{_COUNT}"
_MEASURE = r"((train|val|test|eval|total)_)?(acc|accuracy|f1|win_rate|loss|reward|return)"
# What a run used up, known by the quantity or by its unit.
_EXPENSE = (
    r"(\w+_)?((run|wall)?time|latency|duration|tokens|cost|ms|secs?|seconds|minutes|hours|[mg]b)"
    r"(_\w+)?|\w{4,}_s"
)


def read_table(
    table: Table,
    name: str,
    given: dict[str, list[str]],
    opening_cash: float | None,
    count_failures: bool | None,
) -> Reading:
    """The table's runs. `name` is the player if it names none; `given` has the caller's columns."""
    for role, names in given.items():
        for wanted in names:
            if (title := table.find(wanted)) is None:
                raise table.error(f"no column {wanted!r} among {table.listed()}")
            if any(title in titles for titles in table.named.values()):
                raise table.error(f"column {title!r} is named twice")
            table.named.setdefault(role, []).append(title)
    _settle_units(table)
    players = table.named["player"] = table.named.get("player") or _player_titles(table)
    titles = table.named.get("score") or _score_titles(table)
    are_players = not players and len(titles) != 1
    titles = table.named["score"] = titles or _columns_of_players(table)
    doubts.refuse_mixed_scales(table, titles)
    cells_of = pd.DataFrame({title: table.scores(title) for title in titles})
    doubts.refuse_summaries(table, cells_of, set(given))
    names = _names(table, name)

    def runs_of(title: str) -> pd.DataFrame:
        scores = cells_of[title]
        doubts.refuse_curve(table, scores)
        status = statuses(table, scores, count_failures)
        if unused := scores[status != "finished"].count():
            table.notes.append(f"{unused} unfinished run(s) have a score, which is not used")
        scores = scores.where(status == "finished")
        return pd.DataFrame({"player": names, "score": scores, "status": status})

    parts = {title: runs_of(title) for title in titles}
    player = " and ".join(map(repr, players)) or "named after the source"
    reading = Reading(parts[titles[0]], player, _unit(table), repr(titles[0]), table.notes)
    reading.in_percent = any(table.texts(title).str.contains("%").any() for title in titles)
    if are_players or len(titles) > 1:
        _stack(table, reading, parts, are_players)
    else:
        _subtract_opening_cash(table, reading, opening_cash)
        _add_other_columns(table, reading)
        _check_units(table, reading, is_task_given="task" in given)
        _add_standard_errors(table, reading)
    doubts.refuse_pooling(table)
    return reading


def _is_inspects(table: Table) -> bool:
    """Whether it is one of Inspect's exported tables."""
    return bool(table.find("eval_id") or (table.find("id") and table.find("epoch")))


def _settle_units(table: Table) -> None:
    """Name the task and the repeat where their usual titles are absent or would mislead."""
    task, epoch = table.find(*_SAMPLE_IDS), table.find("epoch")
    if _is_inspects(table):  # whose task_id belongs to one log, and sample_id to one epoch
        task = table.find("id", *_SAMPLE_IDS, "task_name")
        if task and epoch and not table.role(epoch):
            table.named["repeat"] = [epoch]
    elif task and table.title("task"):
        return
    elif task and table.title("player") and table.texts(task).is_unique:
        return  # it only numbers the rows
    if task and not any(task in titles for titles in table.named.values()):
        table.named.setdefault("task", [task])


def _player_titles(table: Table) -> list[str]:
    """The column that names the players, if there is one and no other is its rival."""
    title = table.title("player")
    if title is None:  # the index of a saved DataFrame has no title
        return [t for t in table.matching("unnamed_[01]") if not table.holds_scores(t)][:1]
    is_tracked = table.find("run_id", "source_type", "runtime", "sweep")  # by MLflow or W&B
    if key(title) == "name" and is_tracked and table.texts(title).is_unique:
        raise table.error(
            f"{title!r} seems to name runs; pass player= with the column, among "
            f"{table.listed()}, that names players"
        )
    rivals = [t for t in table.titles("player") if key(title) != "player" and key(t) != "name"]
    for other in rivals + ([] if table.find("sampling_unit") else table.matching("variant")):
        if table.varies(other, [title]):
            raise table.error(
                f"one {title!r} comes with several of {other!r}; pass player={[title, other]} "
                f"to tell them apart, or player={title!r} to pool them"
            )
    return [title]


def _names(table: Table, default: str) -> pd.Series[str]:
    """Each row's player."""
    if titles := table.named["player"]:
        first, *others = map(table.texts, titles)
        if (first == "").any():
            problem = "is empty; name the player in every row, or pass player= with another column"
            raise table.error(f"{titles[0]} {problem}", first == "")
        return first.str.cat(others, sep=" / ") if others else first
    units = [table.title(role) for role in _SHARED_BY_A_ROW]
    for title in table.matching(f"eval_id|(?!({_REMARK}|{FLAG})$).*"):
        if not table.holds_scores(title) and table.varies(title, units):
            raise table.error(
                f"no column is known to name players; pass player={title!r} if it does, "
                f"or task={title!r} if all rows are one player's"
            )
    return pd.Series(default, table.lines)


def _score_titles(table: Table) -> list[str]:
    """The columns of scores. There are none if each column is a player."""
    found = table.titles("score")[:1] or table.titles("cash_final")[:1]
    found = found or table.titles("other_score")
    if not found and _is_inspects(table):
        scorers = table.matching(r"score_.*(?<!_answer)(?<!_explanation)(?<!_metadata)")
        found = table.matching("score_headline_value") or scorers
    if len(found) > 1:
        raise table.error(f"{' or '.join(found)} could be the score; pass score={found[0]!r}")
    if len(runs := table.matching(_RUN)) > 1:
        if found:
            raise table.error(f"pass score={found[0]!r}, or score={runs} for the numbered runs")
        if not table.named["player"]:
            raise table.error(f"whose runs are {runs}? Pass player=, or score= if they are players")
        return runs
    if found or not table.named["player"]:
        return found
    measures = _measures(table)
    if table.matching(_SPREAD):
        means = [t for t in measures if re.search(r"(^|_)(mean|average|avg)(_|$)", key(t))]
        if len(means or measures) == 1:
            return means or measures
    tasks = [title for title in measures if not re.fullmatch(_DERIVED, key(title))]
    may_be_tasks = len(tasks) > 1 and not table.title("task")
    advice = f", or score={tasks} if each of these is a task" if may_be_tasks else ""
    raise table.error(f"no score column among {table.listed()}; pass score= with one{advice}")


def _measures(table: Table) -> list[str]:
    """The columns of numbers that have no known meaning."""
    unknown = table.matching(f"(?!({_SPREAD}|{_COUNT}|{_REMARK}|rank)$).*")
    return [title for title in unknown if table.holds_scores(title)]


def _columns_of_players(table: Table) -> list[str]:
    """Every column that does not describe its row, or sum it up."""
    derived = table.matching(_DERIVED)
    table.notes += [f"column {title!r} is left out as a summary" for title in derived]
    others = derived + table.matching(f"{_REMARK}|{doubts.STEP}|{FLAG}")
    titles = [
        title
        for title in table.columns
        if title not in others
        and table.role(title) not in (*_SHARED_BY_A_ROW, "status", "error")
        and (table.words(title) != "").any()
    ]
    advice = "pass score= and player=, or score= with a list of the players' columns"
    if any(title.endswith(("__MIN", "__MAX")) for title in titles):  # as W&B exports a panel
        raise table.error("this is a learning curve; export each run's final score instead")
    expenses = [title for title in titles if re.fullmatch(_EXPENSE, key(title))]
    if len(titles) > 1 and len({key(title).partition("_")[2] or title for title in titles}) == 1:
        expenses = []  # all measure the same, as ppo_seconds and sac_seconds do
    for title in titles:
        words = filter(None, table.words(title))
        is_numeric = table.holds_scores(title) or all(map(cells.is_failure, words))
        is_measure = re.fullmatch(f"{_MEASURE}|unnamed_.*", key(title)) or title in expenses
        if table.role(title) or not is_numeric or is_measure:
            raise table.error(f"no score column, and {title!r} is not a player's scores; {advice}")
    if not titles:
        raise table.error(f"no scores among the columns {table.listed()}")
    numbers = pd.DataFrame({title: table.rough_numbers(title) for title in titles})
    if made := doubts.derived_column(numbers):
        rest = [title for title in titles if title != made]
        raise table.error(f"{made!r} follows from other columns; name the players: score={rest}")
    steps = numbers[titles[0]].diff().iloc[1:].round(9)
    is_even = steps.nunique() == 1 and len(steps) > (1 if steps.min() >= 1 else 4)
    if is_even and steps.min() > 0 and len(titles) > 1 and titles[0] == next(iter(table.columns)):
        raise table.error(
            f"{titles[0]!r} counts the rows, as in a learning curve; pass seed={titles[0]!r} if "
            f"each row is a run, or score={titles} if all these are players"
        )
    return titles


def _unit(table: Table) -> str:
    """In words, what makes rows independent."""
    if declared := table.find("sampling_unit"):
        return f"as {declared!r} declares"
    units = [f"the {role} ({t!r})" for role in ("task", "seed") if (t := table.title(role))]
    return " and ".join(units) or "the row"


def _stack(
    table: Table, reading: Reading, parts: dict[str, pd.DataFrame], are_players: bool
) -> None:
    """Put the columns of a wide table, each a player, a run or a task, below one another."""
    numbered = {title: run for title in parts if (run := re.fullmatch(_RUN, key(title)))}
    is_filled = pd.DataFrame({title: table.words(title) != "" for title in parts})
    if are_players:
        stacked = [part.assign(player=title)[is_filled[title]] for title, part in parts.items()]
        reading.player, reading.score = "each column's title", "each cell"
    elif len(numbered) == len(parts):
        role = "seed" if all(run["word"] == "seed" for run in numbered.values()) else "repeat"
        is_filled.iloc[:, 0] |= ~is_filled.any(axis=1)  # a player without scores is still listed
        stacked = [
            parts[title].assign(**{role: int(run["number"])})[is_filled[title]]
            for title, run in numbered.items()
        ]
        if not table.title("task"):
            reading.unit = f"the {'seed' if role == 'seed' else 'run'} (a column)"
    elif task := table.title("task"):
        raise table.error(f"{task!r} names the tasks, so pass score= with one column")
    else:
        stacked = [part.assign(task=title) for title, part in parts.items()]
        reading.unit = "the task (a column)"
    runs = pd.concat(stacked)
    if not are_players:
        runs = runs.sort_index(kind="stable")
        reading.score = f"each of {', '.join(map(repr, parts))[:200]}"
    # A row's amounts, such as its cost, are not those of each of its cells.
    labels = [
        title
        for title in table.columns
        if table.role(title) in (*_SHARED_BY_A_ROW, "provider", "effort")
        or not (table.role(title) or table.holds_scores(title))
    ]
    others = {name: column for name, column in _kept(table, labels).items() if name not in runs}
    reading.runs = runs.join(pd.DataFrame(others, table.lines))


def _subtract_opening_cash(table: Table, reading: Reading, stated: float | None) -> None:
    (title,), initial = table.named["score"], table.title("cash_initial")
    if usual_role(title) != "cash_final":
        return
    reading.runs[title] = table.scores(title)
    if stated is None and not initial and without_unit(title) != "cash_final":
        reading.score += " as it is"  # only the stand's own title suggests that profit is meant
        return
    opening = table.scores(initial) if initial else pd.Series(float("nan"), table.lines)
    opening = opening if stated is None else opening.fillna(stated)
    if (opening.isna() & reading.runs["score"].notna()).any():
        raise table.error(
            f"what was the cash before {title!r}? Pass opening_cash=500 for SantotoBench's games, "
            "or opening_cash=0 to rank the final cash as it is"
        )
    reading.runs["score"] = (reading.runs["score"] - opening).round(10)  # no binary dust
    reading.score += f" less {initial!r}" if initial else f" less {stated:g}"


def _add_other_columns(table: Table, reading: Reading) -> None:
    (score,), status = table.named["score"], table.title("status")
    used = [score, status, *table.named["player"]]
    runs = reading.runs.assign(**_kept(table, [t for t in table.columns if t not in used]))
    # The file's own words for a failure would otherwise be lost.
    said = table.texts(score).where(table.columns[score].map(cells.is_failure))
    said = said.fillna(table.texts(status).where(~table.words(status).isin(["", "failed"])))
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
            columns[name] = table.numbers(title, whole=name != "cost_usd").infer_objects()
        else:
            columns[name] = table.passed_on(title)
        if title in renamed and usual_role(title) != name:
            columns[own] = columns[name]
    return columns


def _check_units(table: Table, reading: Reading, is_task_given: bool) -> None:
    """Make tasks mean the same to every player, and mark the rows that come from one run."""
    runs, players = reading.runs, doubts.describing(table)
    if task := table.title("task"):
        is_shared = runs["player"].groupby(table.texts(task)).nunique().max() > 1
        is_declared = is_task_given or table.find("sampling_unit")
        if runs["player"].nunique() > 1 and not is_shared and not is_declared:
            raise table.error(
                f"no two players share a {task!r}; pass task= with the column that pairs them, "
                f"or task={task!r} if they met different tasks"
            )
        suites = [t for t in map(table.find, _SUITES) if t and table.varies(t, [task])]
        for suite in [t for t in suites if t not in players and not table.find("sampling_unit")]:
            runs["task"] = table.texts(suite) + "/" + runs["task"].astype(str)
            table.named.setdefault("suite", []).append(suite)
            reading.notes.append("tasks are named with their eval, whose ids are not unique")
        # Inspect's task_id is shared by a log's retries.
        same = [*players, task, *suites, table.find("task_id") if table.find(*_SUITES) else None]
        if (log := table.find("eval_id")) and table.varies(log, same):
            raise table.error(
                "a player's logs share tasks, so they may be retries or different evals; "
                "add the columns task_name and task_id, or read the logs themselves"
            )
    episode = table.find("episode", "episode_id", "episode_index", "eval_episode", "ep")
    run = table.find("run", "run_id", "run_name") or (episode and table.title("repeat"))
    if not run or table.role(run) not in (None, "repeat") or _is_inspects(table):
        return
    has_several_rows = not table.groups([*players, run, table.title("seed")]).is_unique
    if has_several_rows and (episode or table.varies(run, players)):
        runs["run"] = table.passed_on(run)
        unit = f"the run ({run!r})"
        reading.unit = unit if reading.unit == "the row" else f"{reading.unit} and {unit}"


def _add_standard_errors(table: Table, reading: Reading) -> None:
    """For published means, give each its `standard_error` and `n`."""
    (score,), runs = table.named["score"], reading.runs
    spreads = [title for title in table.matching(_SPREAD) if table.holds_scores(title)]
    if not spreads:
        return
    own = [title for title in spreads if _belongs_to(table, title, score)]
    errors = [title for title in own if re.search(rf"(^|_)({_ERROR})(_|$)", key(title))]
    counts = [title for title in table.matching(_COUNT) if table.holds_scores(title)]
    count = table.find("n") or (counts[0] if len(counts) == 1 else None)
    if not table.groups(doubts.describing(table)).is_unique or not (errors or (own and count)):
        reading.notes.append(
            "the file's spreads are not used, which takes one row for each player and, right "
            "after its score, a 'standard_error', or a 'std' with 'n'"
        )
        return
    title = (errors or own)[0]
    doubts.refuse_mixed_scales(table, [score, title])
    spread = table.scores(title)
    if (spread < 0).any():
        raise table.error(f"{title} is negative", spread < 0)
    if count:
        runs["n"] = table.numbers(count, whole=True).infer_objects()
    runs["standard_error"] = spread if errors else spread / runs["n"].where(runs["n"] > 1) ** 0.5
    source = repr(title) if errors else f"the SD {title!r} ÷ √{count!r}"
    reading.unit = f"a published mean with the standard error {source}"
    if "task" in runs and runs["task"].nunique() > 1:
        runs["ranked_within"] = "task"
    reading.runs = runs.drop(columns="file_standard_error", errors="ignore")


def _belongs_to(table: Table, spread: str, score: str) -> bool:
    """Whether the spread is named after the score or, if it is named after nothing, follows it."""
    filler = rf"(^|_)({_ERROR}|{_DEVIATION}|mean|average|avg|value|eur|usd)(?=_|$)"
    order = list(table.columns).index
    measures = sorted([score, *_measures(table)], key=order)
    stem, *stems = (re.sub(filler, "", key(t)).strip("_") for t in [spread, *measures])
    if stem in stems:
        return measures[stems.index(stem)] == score
    before = [title for title in measures if order(title) < order(spread)]
    return (before or measures)[-1] == score
