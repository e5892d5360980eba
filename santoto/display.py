"""Saying in a notebook what the numbers cannot."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from xml.etree import ElementTree

import pandas as pd

_WHOLE = ("display.max_colwidth", None, "display.max_columns", 60)


class Readable(pd.DataFrame):  # type: ignore[misc]
    """A DataFrame whose text and columns are not cut short, with its `attrs["notes"]` below it."""

    @property
    def _constructor(self) -> Any:
        return Readable

    @property
    def _footer(self) -> str:
        return " ".join(self.attrs.get("notes", []))

    def __repr__(self) -> str:
        with pd.option_context(*_WHOLE):
            return "\n".join(filter(None, [super().__repr__(), self._footer]))

    def _repr_html_(self) -> str | None:
        with pd.option_context(*_WHOLE):
            table: str | None = super()._repr_html_()
        footer = ElementTree.Element("p")
        footer.text = self._footer
        return table + ElementTree.tostring(footer, "unicode") if table and footer.text else table


def dollars(amount: float | None) -> str:
    """Money spent on models. Less than a cent is never rounded down to nothing.

    >>> dollars(1234.5), dollars(0.00312), dollars(0)
    ('$1,234.50', '$0.0031', '$0.00')
    """
    if amount is None or pd.isna(amount):
        return "unknown"
    decimals = 1 - math.floor(math.log10(amount)) if 0 < amount < 0.01 else 2
    return f"${amount:,.{decimals}f}"


@contextmanager
def if_possible() -> Iterator[None]:
    """Let a notebook go on past a figure or table that its data cannot support.

    Inside `with st.if_possible():`, a `ValueError` is printed in one line instead of being raised,
    and the rest of the block is skipped. Other errors are raised as usual.
    """
    try:
        yield
    except ValueError as error:
        print(f"These results cannot show this. {error}")
