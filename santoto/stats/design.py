"""What a table's independent unit is, and which of its runs may be ranked together."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd

from santoto.stats.wording import joined, plural, split

# What is assumed of rows that declare nothing, such as those of a user's CSV.
PLAIN_UNITS = ("task", "seed")
PLAIN_RANKED_WITHIN = ("rules", "user")


@dataclass(frozen=True)
class Design:
    """The names of the columns that say how a table's runs relate. The table may lack them."""

    unit: str  # runs that share its value are repeats, and count as one score
    ranked_within: tuple[str, ...]  # runs that share all their values form a contest
    batches: tuple[str, ...] = ()  # runs on different units that share one's value share its luck
    lower_is_better: bool = False

    @property
    def sign(self) -> int:
        """Times this, more is better."""
        return -1 if self.lower_is_better else 1

    @property
    def is_seeded(self) -> bool:
        """Whether units are random draws of one problem, and not different problems."""
        return self.unit == "seed"

    @property
    def occasion(self) -> str:
        """A reader's word for one unit."""
        return "day" if self.is_seeded else self.unit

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
    lower_is_better = "lower_is_better" in table and table["lower_is_better"].eq(True).any()
    return Design(unit, _ranked_within(table), _batches(table, unit), bool(lower_is_better))


def has_values(table: pd.DataFrame, column: str) -> bool:
    """Whether the table has this column, with anything in it."""
    return column in table and bool(table[column].notna().any())


def _unit(table: pd.DataFrame) -> str:
    stated = table.reindex(columns=["sampling_unit"])["sampling_unit"]
    declared = sorted({str(name).strip() for name in stated.dropna().unique()} - {""})
    if declared == ["seed"] and has_values(table[stated.isna()], "task"):
        declared.append("task")  # the other rows' unit, which they leave unsaid
    if len(declared) > 1:
        raise ValueError(
            f"These runs have different sampling units: {joined(declared)}. "
            "Analyse each benchmark by itself, such as "
            f"table[table['sampling_unit'] == {declared[0]!r}]."
        )
    if declared and declared[0] not in PLAIN_UNITS and not has_values(table, declared[0]):
        raise ValueError(f"sampling_unit is {declared[0]!r}, but no column of that name is filled.")
    return next((name for name in [*declared, *PLAIN_UNITS] if has_values(table, name)), "seed")


def _batches(table: pd.DataFrame, unit: str) -> tuple[str, ...]:
    names = ["run"]
    if has_values(table, "episode") and not has_values(table, "run"):
        names = ["repeat", "trial", "replica", "run_id"]
    if not has_values(table, "sampling_unit"):  # which would say that seeds are mere repeats
        names.append("seed")
    names.append("participant")
    return tuple(name for name in names if name != unit and has_values(table, name))


def _ranked_within(table: pd.DataFrame) -> tuple[str, ...]:
    stated = table.reindex(columns=["ranked_within"])["ranked_within"]
    names = [name for cell in stated.dropna().unique() for name in split(cell, ",")]
    if stated.isna().any():
        names += PLAIN_RANKED_WITHIN
    return tuple(dict.fromkeys(names))
