"""Which of a table's rows count. Each must have finished, be a run, and be like its repeats."""

from __future__ import annotations

import re

import pandas as pd
from scipy.stats import pearsonr

from santoto.scores.table import FAILURE, SUMMARY, Table, key, readings, usual_role

_YES = r"true|yes|y|1"
_NO = r"false|no|n|0|falsch|faux|falso|nein|non"
_FINE = r"|0|2\d\d|ok|true|finished|done|completed?|success|succeeded|submitted|pass(ed)?"
_FAILED = r"fail|failed|failure|false"  # which may be said of an answer, and not of a run
_STOPPED = r"paused|unfinished|pending"
_UNDER_WAY = r"running|started|scheduled|queued|in progress|incomplete|killed"
_AMOUNT = r"[2-9]|\d[\d.,]+"

_FINISHED = r"((is|has|was|run|trial|episode|game)_)?(completed?|finished|done)"
_BROKEN = (
    r"((is|has|was)_)?(incomplete|unfinished|crashed|errored|aborted|cancell?ed|interrupted|error)"
)
_CODE = r"exit_(status|reason)|(exit|return|status)_?code|error_(type|code|kind|class|name|reason)"
# The titles of columns that say how a run ended, and what they hold if all went well.
_ALL_WELL = {
    f"{_FINISHED}|(is_)?valid": f"{_YES}|x|✓|ja|oui|s[ií]|wahr|vrai|verdadero|{_AMOUNT}",
    f"{_BROKEN}|(is_)?(failed|timed_out|timeout|invalid|excluded?)": f"|{_NO}|{_AMOUNT}",
    _CODE: f"{_FINE}|false|no",
}
FLAG = "|".join(_ALL_WELL)
_ENDING = r"(?!termination)(\w+_)?(status|state|outcome|reason|subtype|notes?|comments?|remarks?)"
REMARK = r"(\w+_)?(id|notes?|comments?|remarks?|date|time|timestamp)|batch|experiment|game"
STEP = (
    r"(?!(best|final|last|max|end|stop\w*)_)(\w+_)?(step|timestep|epoch|checkpoint|ckpt)"
    r"|wall_time|relative_time\w*"
)
# These may as well say which repeat a row is, or how long its run lasted.
COUNTER = (
    r"(\w+_)?(episode|steps|timesteps|frames?|iter(ation)?s?|updates?|generation|tokens_seen)"
    r"|turn|round|day"
)
_NUMBERS_A_REPEAT = r"(\w+_)?(episode|ep|attempt|try|sample|run)(_id|_index|_idx)?"
# Free text, in which repeats may well differ.
_SAID = (
    r"(\w+_)?(notes?|comments?|remarks?|date|time|timestamp|answer|output|response|completion"
    r"|prediction|explanation|status|state|outcome|reason|subtype)"
)
_TOTAL = r"(sub|grand )?totals?|overall|average|avg\.?|mean"
_NAMES_A_TOTAL = (
    rf"((.+ |macro.|micro.|weighted.)?({_TOTAL})|.+_(total|mean)|(avg|average|overall|total)_.+"
    rf"|({_TOTAL}|all)( \S+){{0,2}}|(median|sum of)( \S+){{1,2}})( ?\(.*\))?"
)
_BY_CHANCE = 0.003  # how often independent scores are taken for a trend, or for a total


def statuses(table: Table, scores: pd.DataFrame, count_failures: bool | None) -> pd.Series[str]:
    """Each row's status. A score that may or may not count is left to `count_failures`."""
    status = _stated(table, scores, count_failures)
    troubles = _troubles(table)
    for title in troubles.keys() & table.matching(f"{_FINISHED}|{_BROKEN}"):
        words, troubled = table.words(title), troubles[title]
        is_plain = words[troubled | (words != "")].str.fullmatch(f"{_YES}|{_NO}").all()
        may_mean_solved = scores.eq(~troubled, axis=0).all().any()
        if is_plain and not may_mean_solved:
            status = status.mask(troubled & (status == "finished"), "unfinished")
    for title, troubled in troubles.items():
        if count_failures or not (marked := troubled & (status == "finished")).any():
            continue
        if count_failures is None or troubled.all():  # when no word is known to mean "finished"
            other = "count_failures=False if such runs did not finish"
            raise table.error(
                f"{title} is {table.text[title][marked].iloc[0][:60]!r} beside a score; pass "
                "count_failures=True if such scores count, or "
                + ("write true and false in that column" if troubled.all() else other),
                marked,
            )
        status = status.mask(marked, "failed")
    return status


def _says_broken(words: pd.Series[str]) -> pd.Series[bool]:
    return words.str.contains(FAILURE) & ~words.str.fullmatch(_FAILED)


def _stated(table: Table, scores: pd.DataFrame, count_failures: bool | None) -> pd.Series[str]:
    """What the columns of status and error say beyond doubt."""
    stated, errors = table.words(table.title("status")), table.words(table.title("error"))
    failed = _says_broken(stated)
    if count_failures:
        failed &= ~stated.str.contains("time[d _-]*out")
    elif table.is_declared or (stated == "finished").any():
        failed |= stated == "failed"  # as the kit, W&B and MLflow say it of a run
    if not errors.str.fullmatch(r"\d*[.,]\d+").any():  # which would be a margin of error
        failed |= ~errors.str.fullmatch(f"|ok|no error|{_NO}")
    # tau2-bench leaves out these runs, and counts every other ending.
    failed |= table.words(table.find("termination_reason")) == "infrastructure_error"
    status = (failed | scores.isna().all(axis=1)).map({True: "failed", False: "finished"})
    status = status.mask(stated.str.fullmatch(_UNDER_WAY), "unfinished")
    return status.mask(stated.str.fullmatch(_STOPPED), stated)


def _troubles(table: Table) -> dict[str, pd.Series[bool]]:
    """For each column that says how runs ended, the rows of which it does not speak well."""
    found = {}
    if title := table.title("status"):
        words = table.words(title)
        is_graded = words.isin(["pass", "passed"]).any()
        found[title] = ~words.str.fullmatch(f"{_FINE}|{_FAILED}" if is_graded else _FINE)
        found[title] |= (words == "1").sum() > (words == "0").sum()  # an exit code, or true?
    if table.is_declared:  # in the kit's own tables, the status says it all
        return found
    for title in table.matching(_ENDING):
        words = table.words(title)
        found[title] = _says_broken(words) | words.str.fullmatch(f"{_UNDER_WAY}|{_STOPPED}")
    for pattern, all_well in _ALL_WELL.items():
        for title in table.matching(pattern):
            words = table.words(title)
            # An unknown word that every row has sets none apart.
            if words.nunique() > 1 or re.search(f"^({_YES}|{_NO})$|{FAILURE}", words.iloc[0]):
                found[title] = ~words.str.fullmatch(all_well)
    return found


def refuse_summaries(table: Table, scores: pd.DataFrame) -> None:
    """No row may sum up others, by its label or by its numbers."""
    labels = table.titles("player", "task", "seed", "repeat")
    labels += [title for title in table.matching(".*")[:1] if not table.holds_scores(title)]
    for title in labels or [""]:
        role = table.roles.get(title)
        # Naming a column vouches for its labels, unless that was needed to find it at all.
        may_vouch = role in ("player", "seed", "task") and usual_role(title) == role
        found = _summaries(table, scores, title, table.groups(set(labels) - {title}))
        if found.any() and not (may_vouch and role in table.given):
            label = f"{title} is {table.text[title][found].iloc[0][:60]!r}, so " if title else ""
            raise table.error(
                f"{label}it may be a summary of other rows; remove the row, or else "
                + (f"pass {role}={title!r}" if may_vouch else "give it a label of its own"),
                found,
            )


def _summaries(
    table: Table, scores: pd.DataFrame, title: str, group: pd.Series[int]
) -> pd.Series[bool]:
    """The rows that sum up others, by one sure sign or by both a label and their numbers."""
    role, words = table.roles.get(title), table.words(title)
    is_number, is_end = words.map(readings).astype(bool), ~group.duplicated(keep="last")
    is_empty = table.text.get(title, words) == ""
    is_blank = is_empty & (not is_empty.all()) & scores.notna().any(axis=1)
    is_suspect = words.str.fullmatch(_NAMES_A_TOTAL) | is_blank
    adds_up = pd.Series(dtype=bool)
    for line in words.index[is_suspect][:20]:  # each against the rows that are above suspicion
        is_own = words.index.to_series() == line
        adds_up[line] = _chance(scores.mask(is_suspect & ~is_own, axis=0), is_own, group) < 1
    mostly = adds_up.groupby(words).mean() >= 0.5
    is_odd = is_suspect & words.isin(mostly.index[mostly])
    numbers_runs = role in ("seed", "repeat") or re.fullmatch(_NUMBERS_A_REPEAT, key(title))
    if role not in table.given:  # or else only the numbers can speak against a label
        if role == "player":
            is_odd |= words.map(key).str.fullmatch(SUMMARY)
        elif numbers_runs and is_number.mean() >= 0.5:
            is_odd |= ~is_number & (words != "")
        else:
            is_odd |= words.str.fullmatch(f"{_TOTAL}|all") | (is_end & is_suspect & ~is_blank)
    is_last = is_end & (words == words.iloc[-1]) & ~is_number
    return is_odd | (is_last & (is_last.any() and _chance(scores, is_last, group) < _BY_CHANCE))


def _chance(scores: pd.DataFrame, rows: pd.Series[bool], group: pd.Series[int]) -> float:
    """How often runs come as near as these to the others' sum or mean; 1 if these do not."""
    own, rest = scores[rows], scores.mask(rows, axis=0)
    slack, chances = own.map(rounding), [1.0]
    block = (rows.shift(fill_value=False) & ~rows).cumsum()
    for by in group, block, group * 0:  # of its own group, the rows above, or the whole table
        total, mean, low, high = (
            rest.groupby(by).transform(how)[rows] for how in ("sum", "mean", "min", "max")
        )
        terms = (rest.abs() > 0).groupby(by).transform("sum")[rows]
        of_sum = (0.1**terms).where(((own - total).abs() <= slack) & (terms > 1))
        of_mean = (2 * slack.mask(own % 1 == 0, 0.5) / (high - low)).clip(0.1 ** (terms - 1), 0.5)
        of_mean = of_mean.where(((own - mean).abs() <= slack) & (high > low))
        chances += [each.mask(own.isna(), 1).to_numpy().prod() for each in (of_sum, of_mean)]
    return float(pd.Series(chances).min())


def rounding(value: float) -> float:
    """How far rounding may have moved it. A small whole number is taken as exact."""
    decimals = len(f"{value:.9f}".rstrip("0").partition(".")[2])
    return 0.501 / 10**decimals if decimals or abs(value) >= 10 else 1e-9


def _units(table: Table) -> list[str]:
    return [*table.titles("task", "suite", "seed", "repeat"), *table.matching("run_id|run_name")]


def refuse_curves(table: Table, scores: pd.DataFrame) -> None:
    """No run may have a score at several steps, whatever counts them."""
    names = [*table.matching("id|run_uuid|trial_id|eval_id"), table.find("name")]
    run = table.groups([*table.who_played(), *_units(table), *names])
    for title in [] if run.is_unique else table.matching("(?!(rank|(question|item)(_id)?)$).*"):
        if _is_curve(table, title, scores, run):
            raise table.error(
                f"{title!r} makes this a learning curve, whose points are not independent runs; "
                f"keep each run's final score. If its values are separate runs or tasks, pass "
                f"seed={title!r} or task={title!r}"
            )


def _is_curve(table: Table, title: str, scores: pd.DataFrame, run: pd.Series[int]) -> bool:
    """Whether the column has several steps of a run: by its title, its gaps, or the scores."""
    if re.fullmatch(STEP, key(title)):
        return bool(table.text[title].groupby(run).nunique().max() > 1)
    steps = table.cells[title].map(lambda cell: max(readings(cell).values(), default=None))
    gaps = steps.astype(float).dropna().groupby(run).diff().dropna().round(9)
    if len(gaps) < 3 or not ((gaps > 0).all() or (gaps < 0).all()):
        return False
    if re.fullmatch(f"{COUNTER}|time", key(title)):
        if gaps.nunique() == 1 and gaps.abs().max() > 1:
            return True
    elif gaps.nunique() > 1 and scores.corrwith(steps.astype(float)).max() > 0.9999:
        return False  # the score in another unit, in a sorted table
    if len(gaps) < 5 or gaps.groupby(run).size().max() < 4:
        return False  # too little to show a trend
    ranks = scores.assign(**{title: steps}).groupby(run).rank()
    ranks = (ranks - ranks.groupby(run).transform("mean")).fillna(0)
    return any(ranks[n].any() and pearsonr(ranks[n], ranks[title])[1] < _BY_CHANCE for n in scores)


def refuse_pooling(table: Table) -> None:
    """Rows that agree in the known columns are repeats, and may differ only in their results."""
    players = table.titles("player")
    contests = table.words(table.find("ranked_within")).iloc[0].replace(",", " ").split()
    known = [*table.who_played(), *_units(table), *map(table.find, contests)]
    # These name another player or another measure, even if no two rows share a seed.
    rivals = [title for title in _rivals(table) if table.varies(title, players)]
    measures = "metric|metric_name|scorer|filter" + ("|key" if table.find("value") else "")
    unlike = [t for t in table.matching(measures) if table.varies(t, [table.title("task")])]
    if not (group := table.groups(known)).is_unique:
        others = table.matching(f"(?!({_NUMBERS_A_REPEAT}|{FLAG})$).*")
        unlike += [title for title in others if _is_condition(table, title, group)]
    for title in (title for title in rivals + unlike if title not in known):
        advice = f"pass player={[*players, title] if players else title!r} to rank them apart"
        if title in rivals:
            advice += f", player={players[0]!r} to pool them"
        elif not table.title("task"):
            advice += f", task={title!r} if it names tasks"
        raise table.error(
            f"rows that differ in {title!r} must not be pooled; {advice}, or keep the rows of one "
            "value. If the column only describes a run, remove it"
        )


def _rivals(table: Table) -> list[str]:
    """The columns that may name the players too, unless the caller has chosen."""
    player = table.title("player")
    if not player or "player" in table.given:
        return []
    others = [title for title in table.cells if usual_role(title) == "player"]
    rivals = [title for title in others if key(player) != "player" and key(title) != "name"]
    return rivals + table.matching("variant")


def _is_condition(table: Table, title: str, group: pd.Series[int]) -> bool:
    """Whether a column differs within these groups by design, and not as a result."""
    values, player = table.words(title), table.groups(table.who_played())
    has_players, is_text = bool(table.title("player")), not table.holds_scores(title)
    has_units = bool(_units(table)) or (has_players and len(table.titles("score")) > 1)
    names_rows = key(title) == "id" or (has_players and is_text and values.nunique() > 4)
    if values.groupby(group).nunique().max() == 1:
        return False
    if key(title) == "variant" and usual_role(table.title("player")) == "player":
        return False  # the caller was asked about it, and chose to pool
    if values.isin(["", "true", "false", "yes", "no", "0", "1"]).all():
        if not has_units or not table.varies(table.titles("score")[0], [title]):
            return False  # a verdict
    elif not has_units and names_rows and not re.fullmatch(_SAID, key(title)):
        return bool(values.groupby(group).value_counts().max() > 1)  # as questions do, once each
    elif is_text and not re.fullmatch(_SAID, key(title)):
        # A text that never recurs is an answer or a path, if it had the chance to recur.
        may_name_players = not has_players and not re.fullmatch(REMARK, key(title))
        had_no_chance = has_units and group.nunique() == player.nunique()
        return not values.is_unique or may_name_players or had_no_chance
    # What is measured comes in uneven numbers. What is set by design fills most of a grid.
    for own in values, *(own for _, own in values.groupby(player) if has_units):
        counts, groups = own.groupby([group, own]).size(), group[own.index].nunique()
        is_grid = counts.nunique() == 1 and len(counts) >= 0.8 * groups * own.nunique()
        if is_grid and (len(counts) > groups > 1 if has_units else counts.max() > 1):
            return True
    return False
