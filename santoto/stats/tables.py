"""Reading a table: the columns that count, what they declare, and the runs that can be ranked."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import AfterValidator

from santoto.arguments import checked, described, takes
from santoto.stats.wording import (
    ORIGINALS,
    OTHER_PROMPT,
    SECOND_TRY,
    UNVERIFIED,
    as_text,
    joined,
    plural,
    split,
)
from santoto.store import registry
from santoto.store.naming import contests_told_apart
from santoto.store.run import Run
from santoto.store.runs import Runs

# `tidy` hands on these columns, and those that they name, so no other can change a result.
COLUMNS = (
    *("player", "score", "status", "seed", "task", "run", "sampling_unit", "ranked_within"),
    *("lower_is_better", "lowest_score", "highest_score", "standard_error", "n"),
    *("cost_usd", "success", "strict_score", "caveat", "answered_as", "played_by", "origin"),
)
# These too, but only in rows that the kit wrote. In other rows they may mean anything.
KIT_COLUMNS = (
    *("variant", "factors", "start_turn", "participant", "second_try", "adaptive", "verified"),
    *("never_acted", "repricing_gain", "failure", "user_answered_as", "measure", "plain_score"),
)
# And these, in a table whose scores were made into shares of a `reference_score`.
SHARE_COLUMNS = ("measure", "raw_score", "score_less_repricing")
# What is assumed of rows that declare nothing, such as those of a user's CSV.
PLAIN_UNITS = ("task", "seed")
PLAIN_RANKED_WITHIN = ("rules", "user")
FINISHED = {"finished", "ok", "done", "complete", "completed", "success", "succeeded", "true"}
OTHER_SHAPES = "st.read_scores reads tables of other shapes."


def as_table(given: Any) -> pd.DataFrame:
    """A DataFrame, from itself, a run, a list of runs, or anything that has one as `.table`."""
    several = given if isinstance(given, list | tuple) else [given]
    if several and all(isinstance(each, Run) for each in several):
        given = Runs(several)
    table = given if isinstance(given, pd.DataFrame) else getattr(given, "table", None)
    if not isinstance(table, pd.DataFrame):
        advice = "Join several tables with pd.concat."
        if isinstance(given, str | os.PathLike):
            advice = "Open a path with st.read_results."
        raise ValueError(f"should be a DataFrame or runs, not {described(given)}. {advice}")
    if len(doubled := table.columns[table.columns.duplicated()]):
        raise ValueError(f"should not have two columns named {doubled[0]!r}. Rename one.")
    return table


Table = Annotated[Any, AfterValidator(as_table)]  # runs or a table, which arrives as a table
Score = Annotated[str | None, takes("the name of a column")]  # None is what the table is ranked by


@dataclass(frozen=True)
class Design:
    """The names of the columns that say how a table's runs relate. The table may lack them."""

    unit: str  # runs that share its value are repeats, and count as one score
    ranked_within: tuple[str, ...]  # runs that share all their values form a contest
    batches: tuple[str, ...]  # runs on different units that share one's value share its luck
    lower_is_better: bool
    occasion: str  # a reader's word for one unit

    @property
    def sign(self) -> int:
        """Times this, more is better."""
        return -1 if self.lower_is_better else 1

    @property
    def is_seeded(self) -> bool:
        """Whether units are random draws of one problem, and not different problems."""
        return self.unit == "seed"

    @property
    def difference(self) -> str:
        """What keeps contests apart, such as "different levels"."""
        return "different " + " or ".join(map(plural, self.ranked_within))


def design_of(table: pd.DataFrame) -> Design:
    """The design that the `sampling_unit` and `ranked_within` columns declare.

    >>> design = design_of(pd.DataFrame({"task": ["a", "b"], "seed": [1, 1]}))
    >>> design.unit, design.batches
    ('task', ('seed',))
    """
    unit = _unit(table)
    # A run of unknown seed is just another draw. One of unknown task may be of anything.
    if unit != "seed" and table[unit].isna().any():
        raise ValueError(f"Only some rows name a {unit}. Analyse each benchmark by itself.")
    ranked_within = named_in(table, "ranked_within")
    if column(table, "ranked_within").isna().any():
        ranked_within += PLAIN_RANKED_WITHIN
    is_batch = {
        "run": has_values(table, "run"),
        # Where a unit is declared, seeds are mere repeats of it.
        "seed": has_values(table, "seed") and not has_values(table, "sampling_unit"),
        "participant": kit_column(table, "participant").notna().any(),
    }
    batches = tuple(name for name in is_batch if is_batch[name] and name != unit)
    lower_is_better = bool(is_true(table, "lower_is_better").any())
    occasion = "day" if unit == "seed" else unit
    return Design(unit, tuple(dict.fromkeys(ranked_within)), batches, lower_is_better, occasion)


def _unit(table: pd.DataFrame) -> str:
    stated = column(table, "sampling_unit")
    declared = sorted({str(name).strip() for name in stated.dropna().unique()} - {""})
    if declared == ["seed"] and has_values(table[stated.isna()], "task"):
        declared.append("task")  # the other rows' unit, which they leave unsaid
    if len(declared) > 1:
        raise ValueError(
            f"These runs have different sampling units: {joined(declared)}. Analyse each "
            f"benchmark by itself, such as table[table['sampling_unit'] == {declared[0]!r}]."
        )
    if declared and declared[0] not in PLAIN_UNITS and not has_values(table, declared[0]):
        raise ValueError(f"sampling_unit is {declared[0]!r}, but no column of that name is filled.")
    return next((name for name in [*declared, *PLAIN_UNITS] if has_values(table, name)), "seed")


def column(table: pd.DataFrame, name: str) -> pd.Series:
    """A column, which is empty if the table lacks it."""
    return table[name] if name in table else pd.Series(np.nan, table.index)


def kit_column(table: pd.DataFrame, name: str) -> pd.Series:
    """The same, but empty in the rows that do not declare themselves to be the kit's."""
    return table[name].where(_is_kits(table)) if name in table else column(table, name)


def _is_kits(table: pd.DataFrame) -> pd.Series:
    has_origin = column(table, "origin").isin(["santoto", *ORIGINALS])
    return has_origin & column(table, "sampling_unit").notna()


def has_values(table: pd.DataFrame, name: str) -> bool:
    """Whether the table has this column, with anything in it."""
    return name in table and bool(table[name].notna().any())


def is_true(table: pd.DataFrame, name: str) -> pd.Series:
    """The rows in which a column of flags, with or without gaps, is set."""
    return column(table, name).eq(True).fillna(False).astype(bool)


def named_in(table: pd.DataFrame, name: str) -> list[str]:
    """The columns that a column such as `ranked_within` lists."""
    return [each for cell in column(table, name).dropna().unique() for each in split(cell, ",")]


def require(table: pd.DataFrame, name: str, advice: str = OTHER_SHAPES) -> None:
    """Refuse a table that lacks this column."""
    if name not in table:
        columns = ", ".join(map(str, table))
        raise ValueError(f"The table has no column {name!r}, only {columns}. {advice}".strip())


def numbers_in(table: pd.DataFrame, name: str) -> pd.Series:
    """A column of scores, each of which is finite or missing."""
    require(table, name)
    values = pd.to_numeric(table[name], errors="coerce").astype(float)
    if len(wrong := table[name][table[name].notna() & ~np.isfinite(values)]):
        raise ValueError(f"{name} holds {wrong.iloc[0]!r}, which is not a number.")
    return values


def measured(table: pd.DataFrame, every_row: bool = False) -> pd.DataFrame:
    """The table in the measure that a benchmark named in `measured_by` has for it, if any.

    With `every_row`, all its contests get that measure, as one axis or one effect needs.
    """
    runs = pd.DataFrame(table).reset_index(drop=True)
    for name in kit_column(runs, "measured_by").dropna().unique():
        runs = registry.lookup(name).measured(runs, every_row).sort_index()
    return runs.drop(columns="measured_by", errors="ignore")


def ranked_by(table: pd.DataFrame) -> str:
    """The column that the table declares, if every run with a score has it; or else `score`."""
    is_scored = column(table, "score").notna()
    for name in column(table, "ranked_by").dropna().unique():
        if name in table and table[name][is_scored].notna().all():
            return str(name)
    return "score"


def tidy(
    table: pd.DataFrame,
    score: Score = None,
    lower_is_better: bool = False,
    also: Iterable[str] = (),
) -> pd.DataFrame:
    """The rankable runs, by their places in the table, with only the columns that are read.

    `score` is missing unless the run finished, unlike players have different names, and `caveat`
    holds all that is to be said of a run. `also` names more columns to keep.
    """
    runs = _declared(_scored_by(table, score), also)
    if score not in (None, "score", ranked_by(table)):
        runs = runs.drop(columns="strict_score", errors="ignore")
    if lower_is_better:
        runs["lower_is_better"] = True
    # A person who took over a game had seen how it went.
    is_late = kit_column(runs, "start_turn").astype(float) > 0
    runs = contests_told_apart(runs[~(is_late & column(runs, "played_by").isin(["person"]))])
    if runs["player"].isna().any():
        raise ValueError("Some rows name no player.")
    if "status" in runs:
        runs["score"] = runs["score"].where(_is_finished(runs))
    return runs.assign(player=_labels(runs), caveat=_caveats(runs))


def _scored_by(table: pd.DataFrame, score: Score) -> pd.DataFrame:
    """The table with that column as its `score`, less what spoke of the one that it replaces."""
    if table.columns.empty:
        raise ValueError("The table holds no runs.")
    require(table, "player")
    runs = pd.DataFrame(table).reset_index(drop=True) if score else measured(table)
    declared, stale = ranked_by(runs), ["ranked_by", "measured_by"]
    score = score or declared
    new = {"score": numbers_in(runs, score)}
    if score != "score":
        stale += ["repricing_gain", "standard_error", "reference_score", *SHARE_COLUMNS]
        if score == declared:
            new["plain_score"] = column(runs, "score")
            new["measure"] = score.replace("_", " ").capitalize()
        else:
            stale += ["lowest_score", "highest_score"]
    return runs.drop(columns=stale, errors="ignore").assign(**new)


def _declared(table: pd.DataFrame, also: Iterable[str]) -> pd.DataFrame:
    """The columns that are read, and no other. The kit's own are empty in anyone else's rows."""
    contest = [*PLAIN_RANKED_WITHIN, *named_in(table, "ranked_within")]
    shares = SHARE_COLUMNS if "reference_score" in table else ()
    names = {*COLUMNS, *shares, *contest, *named_in(table, "sampling_unit"), *also}
    runs, kits = table.loc[:, table.columns.isin(names)], table[_is_kits(table)]
    more = {*KIT_COLUMNS, *named_in(kits, "factors"), *(f"{name}_id" for name in contest)}
    return runs.join(kits.loc[:, kits.columns.isin(more - names)]) if len(kits) else runs


def _is_finished(runs: pd.DataFrame) -> pd.Series:
    """The runs with a word for finished or no status, and those whose "failure" is a mark.

    It is a mark if every "success" has one score, and the run has a lower one.
    """
    words = runs["status"].astype(str).str.lower()
    passed = runs["score"][words.isin(["success", "succeeded", "passed", "pass"])].dropna()
    failed = words.isin(["failure", "failed", "fail"]) & (runs["score"] < passed.min())
    are_marks = len(passed) > 1 and passed.nunique() == 1
    return words.isna() | words.isin(FINISHED) | (failed & are_marks)


def _caveats(runs: pd.DataFrame) -> pd.Series:
    """Each run's own caveats, and those that its other columns imply."""
    origin, played_by = column(runs, "origin"), column(runs, "played_by")
    has_our_prompt = origin.isin(["santoto"]) & played_by.isin(["model", "external"])
    implied = {
        UNVERIFIED: column(runs, "verified").isin([False]),
        SECOND_TRY: is_true(runs, "second_try"),
        OTHER_PROMPT: origin.isin(ORIGINALS) & has_our_prompt.any(),
    }
    caveats = column(runs, "caveat").astype(str).fillna("")
    for caveat, rows in implied.items():
        if rows.any():
            caveats[rows] += f"; {caveat}"
    return caveats


def _labels(runs: pd.DataFrame) -> pd.Series:
    """Each run's row on a leaderboard. Labelling a labelled table changes nothing.

    A store has told its own namesakes apart. That leaves a player's several contests, second
    tries, and namesakes from tables that were joined afterwards.
    """
    labels = runs["player"].astype(str)
    named = [name for name in design_of(runs).ranked_within if name in runs]
    varying = [name for name in named if runs[name].nunique(dropna=name in PLAIN_RANKED_WITHIN) > 1]
    if contest := [name for name in varying if name != "user"]:
        labels = _ending(labels, _brackets(runs, contest))
    if (is_published := column(runs, "origin").isin(["published"])).any():
        labels[is_published & _differs(is_published, labels)] += " (published)"
    if (is_second := is_true(runs, "second_try")).any():  # at a day that the person had seen
        labels = _ending(labels, [" (second try)" if flag else "" for flag in is_second])
    if (variants := kit_column(runs, "variant")).notna().any():
        labels[variants.notna() & _differs(variants, labels)] += " (#" + as_texts(variants) + ")"
    # Scripts and models usually meet different users, so the user is named only if it must be.
    if "user" in varying:
        labels = labels.mask(_differs(runs["user"], labels), labels + _brackets(runs, ["user"]))
    return labels


def _ending(labels: pd.Series, endings: list[str]) -> pd.Series:
    """Each label with its ending, unless it has that already."""
    has_it = [ending in label for label, ending in zip(labels, endings, strict=True)]
    return labels.where(has_it, labels + endings)


def _differs(values: pd.Series, labels: pd.Series) -> pd.Series:
    """The rows whose label comes with more than one of the values."""
    return values.groupby(labels).transform("nunique") > 1


def _brackets(runs: pd.DataFrame, columns: list[str]) -> list[str]:
    """A run that lacks a column of some other runs' design, such as a start, has nothing to say."""
    texts = [as_texts(runs[n], f"unknown {n}" if n in PLAIN_RANKED_WITHIN else "") for n in columns]
    rows = (", ".join(filter(None, row)) for row in zip(*texts, strict=True))
    return [row and f" [{row}]" for row in rows]


def as_texts(cells: pd.Series, missing: str = "unset") -> pd.Series:
    """A column as text, with this word in its gaps."""
    texts = [missing if pd.isna(cell) else as_text(cell) for cell in cells.tolist()]
    return pd.Series(texts, cells.index, dtype=str)


def labelled(
    table: pd.DataFrame, score: Score = None, tidied: pd.DataFrame | None = None
) -> pd.DataFrame:
    """`tidy`'s runs, or those already `tidied`, with all of the table's columns."""
    runs = tidy(table, score) if tidied is None else tidied
    changed = runs.filter(["player", "score", *design_of(runs).ranked_within])
    return _scored_by(table, score).loc[runs.index].assign(**changed)


@checked
def scored(table: Table, score: Score = None) -> pd.DataFrame:
    """Return a table of the finished runs, with players labelled as on the leaderboard.

    Its `score` is what the leaderboard ranks by, or the column that `score` names. Use it for an
    analysis of your own that should count the same runs as the kit's.
    """
    return labelled(table, score).dropna(subset="score")
