"""Players' names, lengthened wherever one name would pool unlike runs."""

from __future__ import annotations

import pandas as pd

from santoto.stats.design import PLAIN_RANKED_WITHIN, Design
from santoto.stats.wording import as_text

SECOND_TRY = " (second try)"


def player_labels(runs: pd.DataFrame, design: Design) -> pd.Series:
    """Each run's row on a leaderboard. Labelling a labelled table changes nothing."""
    labels = runs["player"].astype(str)
    named = [name for name in design.ranked_within if name in runs]
    varying = [name for name in named if runs[name].nunique(dropna=name in PLAIN_RANKED_WITHIN) > 1]
    if contest := [name for name in varying if name != "user"]:
        suffixes = _suffixes(runs, contest)
        labelled = [suffix in label for label, suffix in zip(labels, suffixes, strict=True)]
        labels = labels.where(labelled, labels + suffixes)
    if "kind" in runs:
        published = runs["kind"].isin(["published"])
        labels = labels.mask(published & _differs(published, labels), labels + " (published)")
    if "second_try" in runs:  # at a day that the person had already seen
        is_second = runs["second_try"].eq(True).fillna(False)
        is_labelled = labels.str.contains(SECOND_TRY, regex=False)
        labels = labels.mask(is_second & ~is_labelled, labels + SECOND_TRY)
    if "variant" in runs:
        variants = " (#" + runs["variant"].astype(str) + ")"
        labels = labels.mask(_differs(runs["variant"], labels), labels + variants)
    # Scripts and models usually meet different users, so the user is named only if it must be.
    if "user" in varying:
        labels = labels.mask(_differs(runs["user"], labels), labels + _suffixes(runs, ["user"]))
    return labels


def _differs(values: pd.Series, labels: pd.Series) -> pd.Series:
    """The rows whose label comes with more than one of the values."""
    return values.groupby(labels).transform("nunique") > 1


def _suffixes(runs: pd.DataFrame, columns: list[str]) -> pd.Series:
    """A run that lacks a column of some other runs' design, such as a start, has nothing to say."""

    def text(name: str, value: object) -> str:
        if pd.notna(value):
            return as_text(value)
        return f"unknown {name}" if name in PLAIN_RANKED_WITHIN else ""

    texts = [[text(name, value) for value in runs[name]] for name in columns]
    rows = (", ".join(filter(None, row)) for row in zip(*texts, strict=True))
    return pd.Series([row and f" [{row}]" for row in rows], runs.index)
