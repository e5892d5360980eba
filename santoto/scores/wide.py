"""A row per run, from a table with a column per player, per run or per task."""

from __future__ import annotations

import re

import pandas as pd

from santoto.scores import cells, curves, headers, roles
from santoto.scores.reading import Reading
from santoto.scores.statuses import is_flag, statuses
from santoto.scores.table import Table

_SHARED_BY_A_ROW = ("seed", "repeat", "task", "rules")
_DERIVED = re.compile(
    r"(\w+_)?(mean|average|avg|overall|total)(_\w+)?|range|spread|best|worst|rank|n"
)
# Words in the titles of columns that measure different things, and so are not tasks or players.
_MEASURES = re.compile(
    r"acc|accuracy|f1|precision|recall|auc|em|bleu|rouge\w*|loss|perplexity|ppl|elo|rating|rate"
    r"|score|reward|train|val|test|latency|duration|runtime|seconds|ms|speed|tokens|cost|price|usd"
    r"|params|parameters|size|length|votes|wins|losses|year|lr|temperature|steps|turns|calls"
    r"|ci|ci95|lower|upper|low|high|margin|std|sd|se|stderr|n|num|count|pass"
)
_ABOUT_OTHERS = re.compile(r"\w+_(std?|sd|stdev|sem?|stderr|ci|ci95|var)|(n|num|count)(_\w+)?")
_AMOUNT = re.compile(r"\d+[kmb]?")  # a year, a step or a size
_NEVER_A_PLAYER = re.compile(
    r"((train|val|test|eval|total)_)?(acc|accuracy|f1|win_rate|loss|reward|return|latency|duration|tokens)"
    r"(_ms|_s)?"
)


def has_run_columns(table: Table) -> bool:
    return sum(headers.numbered_run(title) is not None for title in table.columns) > 1


def column_per_run_or_task(table: Table) -> Reading:
    """For a table with a row per player."""
    names, used = roles.players(table, "")
    unused = [title for title in table.columns if title not in used]
    titles = table.named.get("score") or _score_columns(table, unused, names)
    numbered = [headers.numbered_run(title) for title in titles]
    are_runs = all(numbered)
    if not are_runs and table.title("task"):
        raise _no_score(table)
    kept = [t for t in unused if t not in titles and t != table.title("status")]
    others = table.other_columns([t for t in kept if table.role(t) or not table.holds_scores(t)])
    parts = []
    has_no_run = ~pd.DataFrame({title: _filled(table, title) for title in titles}).any(axis=1)
    for title, run in zip(titles, numbered, strict=True):
        role, label = run if run and are_runs else ("task", title)
        part = _part(table, title, names).assign(**others).assign(**{role: label})
        # Players may have made different numbers of runs, but a task left out is missing.
        is_run = pd.Series(_filled(table, title)) | (has_no_run & (title == titles[0]))
        parts.append(part[is_run] if are_runs else part)
    runs = pd.concat(parts).sort_index(kind="stable")
    shown = ", ".join(map(repr, titles)) if len(titles) <= 6 else f"{titles[0]!r} to {titles[-1]!r}"
    unit = (
        table.unit() if table.title("task") else f"the {role.replace('repeat', 'run')} (a column)"
    )
    return Reading(runs, " and ".join(map(repr, used)), unit, f"each of {shown}")


def _score_columns(table: Table, unused: list[str], names: pd.Series[str]) -> list[str]:
    about_the_row = [t for t in unused if headers.is_remark(t) or is_flag(table, t)]
    numeric = [t for t in unused if table.holds_scores(t) and t not in about_the_row]
    if has_run_columns(table):
        titles = [title for title in unused if headers.numbered_run(title)]
    else:
        titles = [title for title in numeric if not _is_derived(title)]
        described = any(table.role(title) not in (None, "player", "provider") for title in unused)
        if len(titles) < 2 or described or not names.is_unique:
            raise _no_score(table)
        if _name_measures(titles) or len({_scale(table, t) for t in titles} - {None}) > 1:
            raise table.error(
                f"no score column among {table.listed()}, and they may measure different things; "
                "pass score= with one column's name, or with a list of those that are tasks"
            )
        table.warn(
            f"{', '.join(titles)[:200]} are read as tasks and averaged; to confirm that, list "
            "them in score=, or name one if they measure different things"
        )
    for title in numeric:
        if title not in titles and not table.role(title) and not _is_derived(title):
            table.warn(f"column {title!r} is left out, because it is not a numbered run")
    return titles


def _is_derived(title: str) -> bool:
    return headers.is_summary(title) or _DERIVED.fullmatch(headers.key(title)) is not None


def _name_measures(titles: list[str]) -> bool:
    """True of `acc` and `loss`, but not of `sums_acc` and `maps_acc`."""
    words = [set(headers.key(title).split("_")) for title in titles]
    common = set.intersection(*words)
    if common & {"task", "question", "problem"}:
        return False
    own = set().union(*words) - common
    return any(map(_MEASURES.fullmatch, own)) or all(map(_AMOUNT.fullmatch, own))


def _scale(table: Table, title: str) -> str | None:
    """What the column's largest value suggests that it is measured in."""
    largest = table.scores(title).abs().max()
    if not largest > 0:
        return None
    if largest <= 1:
        return "share"
    return "percentage" if largest <= 100 else "larger"


def _no_score(table: Table, detail: str = "") -> ValueError:
    return table.error(
        f"no score column among {table.listed()}{detail}; pass score= with the column's name, "
        "and player= or task= if a column names those"
    )


def _filled(table: Table, title: str) -> list[bool]:
    return [not cells.is_blank(cell) for cell in table.columns[title]]


def _part(table: Table, title: str, player: str | pd.Series[str]) -> pd.DataFrame:
    scores = table.scores(title)
    status, _ = statuses(table, title, scores)
    finished = status == "finished"
    return pd.DataFrame({"player": player, "score": scores.where(finished), "status": status})


def _counts_rows(column: list[object]) -> bool:
    """Whether it reads 0, 1, 2… or 1, 2, 3…"""
    written, count = [cells.text(cell) for cell in column], len(column)
    return count > 2 and any(written == list(map(str, range(n, n + count))) for n in (0, 1))


def column_per_player(table: Table) -> Reading:
    curves.refuse_wide_curve(table)
    roles.settle_sample_ids(table)
    shared, players = [], []
    for title, column in table.columns.items():
        role = table.role(title)
        filled = [cell for cell in column if not (cells.is_blank(cell) or cells.is_failure(cell))]
        if role in _SHARED_BY_A_ROW or headers.is_remark(title) or is_flag(table, title):
            shared.append(title)
        elif role or (filled and not table.holds_scores(title)):
            raise _no_score(table, f", and {title!r} is not a player's scores")
        elif title.startswith("unnamed_"):
            raise table.error(f"column {title.removeprefix('unnamed_')} has scores but no name")
        elif headers.is_summary(title) or _ABOUT_OTHERS.fullmatch(headers.key(title)):
            table.warn(f"column {title!r} is left out, because it is a summary")
        elif all(map(cells.is_blank, column)):
            table.warn(f"column {title!r} is left out, because it is empty")
        elif title == next(iter(table.columns)) and _counts_rows(column):
            table.warn(
                f"column {title!r} is left out, because it counts the rows; "
                f"if each row is one seed, pass seed={title!r}"
            )
        else:
            players.append(title)
    if not players:
        raise table.error(f"no scores among the columns {table.listed()}")
    for title in players:
        if _NEVER_A_PLAYER.fullmatch(headers.key(title)):
            raise _no_score(table, f", and {title!r} is a measure, not a player")
    if len(players) > 1 and all(map(headers.numbered_run, players)):
        table.warn(f"{players[0]!r} is read as a player; if it is a run, add a column 'player'")
    others = table.other_columns(shared)
    parts = [_part(table, name, name).assign(**others)[_filled(table, name)] for name in players]
    return Reading(pd.concat(parts), "each column's title", table.unit(), "each cell")
