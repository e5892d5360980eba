"""The refusal of tables that would be ranked wrongly."""

from __future__ import annotations

import re
from itertools import permutations

import numpy as np
import pandas as pd
import scipy.stats

from santoto.scores import cells
from santoto.scores.statuses import ENDING, FLAG
from santoto.scores.table import SUMMARY, Table, key, usual_role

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
_NOTE = rf"(\w+_)?(notes?|comments?|remarks?|date|time|timestamp)|{ENDING}"
_MENTIONS_A_SUMMARY = rf"(.*[ _(])?({SUMMARY.pattern}|all)([ _).:].*)?"
_AGGREGATE = r"totals?|overall|average|avg\.?|mean"
_BY_CHANCE = 0.003  # how often independent scores are taken for a trend, or for a mean


def describing(table: Table) -> list[str]:
    """The columns that say who played, and under what rules."""
    others = [table.title(role) for role in ("rules", "provider", "effort")]
    return [*table.named["player"], *filter(None, others)]


def _units(table: Table) -> list[str]:
    return [title for role in ("task", "seed", "repeat") for title in table.titles(role)]


def refuse_curve(table: Table, scores: pd.Series[float]) -> None:
    """No run may have a score at several steps, whatever counts them."""
    names = [*table.matching(_NAMES_A_RUN), table.find("name")]
    run = table.groups([*describing(table), *_units(table), *names])
    for title in [] if run.is_unique else table.matching(f"(?!({_NAMES_A_TASK}|rank)$).*"):
        if re.fullmatch(_AXIS, key(title)):
            is_curve = table.texts(title).groupby(run).nunique().max() > 1
        else:
            is_counter = re.fullmatch(_COUNTER, key(title)) is not None
            is_curve = _is_curve(scores, table.rough_numbers(title), run, is_counter)
        if is_curve:
            raise table.error(
                f"{title!r} makes this a learning curve, whose points are not independent runs; "
                f"keep each run's final score. If its values are separate runs or tasks, pass "
                f"seed={title!r} or task={title!r}"
            )


def _is_curve(
    scores: pd.Series[float], steps: pd.Series[float], run: pd.Series[int], is_counter: bool
) -> bool:
    """Whether a counter samples each run at intervals, or the scores follow the steps."""
    pairs = pd.DataFrame({"score": scores, "step": steps}).dropna()
    gaps = pairs["step"].groupby(run).diff().dropna().round(9)
    if len(gaps) < 3 or not ((gaps > 0).all() or (gaps < 0).all()):
        return False
    if is_counter and gaps.nunique() == 1 and gaps.abs().max() > 1:
        return True
    ranks = pairs.groupby(run).rank()
    ranks -= ranks.groupby(run).transform("mean")
    if len(gaps) < 5 or gaps.groupby(run).size().max() < 4 or not ranks["score"].any():
        return False  # too little to show a trend
    if not is_counter and gaps.nunique() > 1 and pairs["score"].corr(pairs["step"]) > 0.9999:
        return False  # the score in another unit, in a sorted table
    return bool(scipy.stats.pearsonr(ranks["score"], ranks["step"]).pvalue < _BY_CHANCE)


def refuse_mixed_scales(table: Table, titles: list[str]) -> None:
    """71% is read as 0.71, which must not meet a bare 65."""
    column = pd.concat([table.columns[title] for title in titles])
    is_percent = column.map(lambda cell: "%" in str(cell))
    is_bare = ~is_percent & column.map(lambda cell: any(cells.readings(cell).values()))
    if is_percent.any() and is_bare.any():
        bare, percent = column[is_bare].iloc[0], column[is_percent].iloc[0]
        raise table.error(f"{bare} stands beside {percent}; write % on all or none", is_bare)


def refuse_summaries(table: Table, scores: pd.DataFrame, given: set[str]) -> None:
    """No row may sum up others, by its label or by its numbers."""
    labels = [*table.named["player"], *_units(table)]
    labels += [title for title in table.matching(".*")[:1] if not table.holds_scores(title)]
    titles: list[str | None] = [*labels]
    for title in titles or [None]:
        texts, role = table.texts(title), title and table.role(title)
        others = [other for other in labels if other != title]
        # Naming a column vouches for its labels, unless that was needed to find it at all.
        may_vouch = role in ("player", "seed", "task") and usual_role(title) == role
        is_odd = (texts == "") & (texts != "").any()
        if not (may_vouch and role in given):
            is_odd |= texts.str.lower().str.fullmatch(_MENTIONS_A_SUMMARY)
        adds_up = _chance(table, scores, is_odd, others) < 1
        found = adds_up & (adds_up.groupby(texts).transform("mean") >= 0.5)
        has_option = may_vouch and (texts[found] != "").all()
        if not found.any() and role not in given:
            found, has_option = _may_be_summaries(table, scores, title, others), bool(title)
        if found.any():
            label = f"{title} is {texts[found].iloc[0][:60]!r}, and it" if title else "it"
            option = f"pass {role if role in ('player', 'seed') else 'task'}={title!r}"
            raise table.error(
                f"{label} looks like a summary of other rows; remove the row, or else "
                + (option if has_option else "give it a name or a seed of its own"),
                found,
            )


def _may_be_summaries(
    table: Table, scores: pd.DataFrame, title: str | None, others: list[str]
) -> pd.Series[bool]:
    """The rows with one strong sign: a summary's label, or the last place and a total's numbers."""
    words, role = table.words(title), title and table.role(title)
    is_number = words.map(cells.readings).astype(bool) & ~words.str.contains("%")
    is_end = ~table.groups(others).duplicated(keep="last")
    closing = (words == words.iloc[-1]) & ~is_number if title else is_end
    chance = _chance(table, scores, closing & is_end, others)[closing]
    found = closing & bool(chance.max() < 1 and chance.prod() < _BY_CHANCE)
    if role == "player":
        found |= words.map(lambda word: bool(SUMMARY.fullmatch(key(word))))
    elif role == "task":
        found |= words.str.fullmatch(f"{_AGGREGATE}|all")
        found |= is_end & words.str.fullmatch(rf"(\S+ )?({_AGGREGATE})( \S+| \(.*\))?")
    elif role == "seed" and is_number.mean() >= 0.5:
        found |= ~is_number & (words != "")
    return found


def _chance(
    table: Table, scores: pd.DataFrame, rows: pd.Series[bool], within: list[str]
) -> pd.Series[float]:
    """For these rows, how often a run would be as near the others' sum or mean; 1 if it is not."""
    chance = pd.Series(1.0, table.lines)
    if not rows.any():
        return chance
    own, rest = scores[rows], scores.mask(rows, axis=0)
    slack = own.map(_rounding)
    block = (rows.shift(fill_value=False) & ~rows).cumsum()
    for group in table.groups([]), table.groups(within), block:
        total, mean, low, high = (
            rest.groupby(group).transform(how)[rows] for how in ("sum", "mean", "min", "max")
        )
        terms = (rest.fillna(0) != 0).groupby(group).transform("sum")[rows]
        of_sum = (0.1**terms).where(((own - total).abs() <= slack / 10) & (terms > 1))
        of_mean = (2 * slack.mask(own % 1 == 0, 0.5) / (high - low)).clip(0.1 ** (terms - 1), 0.5)
        of_mean = of_mean.where(((own - mean).abs() <= slack) & (high > low))
        for each in of_sum, of_mean:
            fits = (each.notna() | own.isna()).all(axis=1)
            chance[rows] = np.minimum(chance[rows], each.prod(axis=1).where(fits, 1))
    return chance


def _rounding(value: float) -> float:
    """How far rounding may have moved it. A small whole number is taken as exact."""
    decimals = len(f"{value:.9f}".rstrip("0").partition(".")[2])
    return 0.501 / 10**decimals if decimals or abs(value) >= 10 else 1e-9


def derived_column(scores: pd.DataFrame) -> str | None:
    """A column that is the difference, ratio, sum or mean of columns before it."""
    scores = scores.dropna().iloc[:20, :20]
    for at, title in enumerate(scores):
        own, before = scores[title], scores.iloc[:, :at]
        if at < 2 or own.nunique() < 3:
            continue
        slack, guesses = own.map(_rounding).min(), [before.sum(axis=1).to_numpy()]
        if before.std(axis=1).mean() > 10 * slack:  # among close players, any is near the mean
            guesses.append(before.mean(axis=1).to_numpy())
        with np.errstate(all="ignore"):
            for a, b in permutations(before.to_numpy().T, 2):
                guesses += [a - b, abs(a - b), a / b] if b.any() else []
        if (abs(np.array(guesses) - own.to_numpy()) <= slack).all(axis=1).any():
            return str(title)
    return None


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
    units = [*_units(table), *table.named.get("suite", []), *table.matching("run_id|run_name")]
    group = table.groups([*describing(table), *units, *map(table.find, contests)])
    if group.is_unique:
        return
    has_units = bool(units or (len(table.named["score"]) > 1 and table.named["player"]))
    ignored = f"{_NUMBERS_A_REPEAT}|{FLAG}"
    if any(usual_role(title) == "player" for title in table.named["player"]):
        ignored += "|variant"  # the caller was asked about it, and chose to pool
    for title in table.matching(f"(?!({ignored})$).*"):
        if table.words(title).groupby(group).nunique().max() == 1:
            continue
        if _is_condition(table, title, group, has_units):
            average = "" if table.title("task") else f", pass task={title!r} if it names tasks"
            raise table.error(
                f"rows that differ in {title!r} would be pooled; list it in player= to rank its "
                f"values apart{average}, or remove the column if it only describes a run"
            )


def _is_condition(table: Table, title: str, group: pd.Series[int], has_units: bool) -> bool:
    """Whether a column that varies within these groups was set by design, and not measured."""
    values, player = table.words(title), table.groups(describing(table))
    if values.isin(["", "true", "false", "yes", "no", "0", "1"]).all():
        if not has_units or not table.varies(table.named["score"][0], [title]):
            return False  # a verdict
    elif not table.holds_scores(title) and not re.fullmatch(_NOTE, key(title)):
        if has_units:  # a text that never recurs, on any unit, is an answer or a path
            same = values.groupby([group, table.groups(table.matching(_NUMBERS_A_REPEAT))])
            may_recur = not values.is_unique or group.nunique() == player.nunique()
            if may_recur and same.nunique().max() > 1:
                return True
        elif values.groupby(player).nunique().min() == 1 and not values.is_unique:
            return True
    # What is measured comes in uneven numbers. What is set by design fills most of a grid.
    for own in values, *(own for _, own in values.groupby(player) if has_units):
        counts, groups = own.groupby([group, own]).size(), group[own.index].nunique()
        is_grid = counts.nunique() == 1 and len(counts) >= 0.8 * groups * own.nunique()
        if has_units and is_grid and len(counts) > groups > 1:
            return True
    is_task = re.fullmatch(_NAMES_A_TASK, key(title)) is not None
    return not has_units and counts.max() > 1 and (is_grid or is_task)
