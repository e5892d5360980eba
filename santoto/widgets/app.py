"""What every widget has: the style, a status line, and callbacks that cannot fail unseen."""

from __future__ import annotations

import math
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.resources import files
from typing import Any

import ipywidgets as w
import traitlets
from anywidget import AnyWidget

from santoto.views import templating
from santoto.views.templating import script

DOUBLE_CLICK_SECONDS = 0.5
ACROSS = ("row", "columns", "line", "top", "finder", "seat")


def box(css_class: str, *children: w.Widget) -> w.Box:
    """Widgets that style.css lays out by this class."""
    container = w.HBox(children) if css_class in ACROSS else w.VBox(children)
    container.add_class(css_class)
    return container


def sized(width: str = "auto", label_width: str = "initial") -> dict[str, Any]:
    """A control's `layout` and `style` arguments. Left alone, ipywidgets cuts long labels."""
    return {"layout": {"width": width}, "style": {"description_width": label_width}}


def set_visible(widget: w.Widget, visible: bool) -> None:
    """Show or hide a widget."""
    widget.layout.display = None if visible else "none"


class App(w.VBox):  # type: ignore[misc]
    """The frame of a widget."""

    def __init__(self, label: str) -> None:
        super().__init__()
        self.add_class("santoto")
        self.status = w.HTML()
        self.status.add_class("status")
        self._label = label
        self._redrawing = False
        self._clicked_at: dict[str, float] = {}
        self.inside: App | None = None
        self._style = w.HTML(templating.style(), layout={"display": "none"})

    def __repr__(self) -> str:
        return f"<santoto {self._label}: run this cell in JupyterLab to use it>"

    def lay_out(self, children: Sequence[w.Widget]) -> None:
        """Set the content, which should include `status`."""
        self.children = [self._style, *children]

    def say(self, message: str) -> None:
        """Put a message in the status line."""
        self.status.value = templating.status(message)

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Jupyter hides a callback's exception in its log; show it here instead."""
        try:
            yield
        except Exception as error:
            self.complain(error)

    def complain(self, error: Exception) -> None:
        """Put an error in the status line."""
        is_for_the_user = isinstance(error, ValueError | OSError)
        kind = "" if is_for_the_user else f"{type(error).__name__}: "
        self.status.value = templating.alert(f"{kind}{error}")

    @contextmanager
    def redrawing(self) -> Iterator[None]:
        """Set controls without their callbacks taking it for the user's doing."""
        before = self._redrawing
        self._redrawing = True
        try:
            yield
        finally:
            self._redrawing = before

    def note_click(self, action: str) -> None:
        """Start the moment in which asking for this action is the second half of a double click."""
        self._clicked_at[action] = time.monotonic()

    def is_double_click(self, action: str) -> bool:
        """Whether that moment is still on."""
        return time.monotonic() - self._clicked_at.get(action, -math.inf) < DOUBLE_CLICK_SECONDS

    def open_inside(self, other: App, way_back: str) -> None:
        """Show another widget in place of this one, below a button that comes back."""
        if self.inside is not None:
            return
        before, self.inside = self.children[1:], other

        def come_back() -> None:
            self.inside = None
            self.lay_out(before)

        self.back = self.button(way_back, come_back)
        self.lay_out([box("row", self.back), other])

    def callback(self, action: Callable[[], object]) -> Callable[..., None]:
        """`action`, for whatever the user does, with any failure shown in the status line."""

        def callback(*_: Any) -> None:
            if not self._redrawing:
                self.status.value = ""
                with self.guarded():
                    action()

        return callback

    def button(self, label: str, action: Callable[[], object], primary: bool = False) -> w.Button:
        """A button that calls `action`."""
        button = w.Button(description=label, button_style="primary" if primary else "")
        button.on_click(self.callback(action))
        return button

    def watch(self, control: w.Widget, action: Callable[[], object]) -> None:
        """Call `action` when the user changes `control`."""
        control.observe(self.callback(action), "value")


class View(AnyWidget):
    """It shows `html`. `value` is the turn, if that is a replay."""

    _esm = script() + files("santoto.widgets").joinpath("view.js").read_text("utf-8")
    html = traitlets.Unicode().tag(sync=True)
    value = traitlets.CInt(0).tag(sync=True)


_NUMBER = re.compile(r"[-−]?(\d{1,15}([.,]\d*)?|[.,]\d+)")
_AMBIGUOUS = re.compile(r"[-−]?[1-9]\d{0,2}[.,]\d{3}")  # a thousand to some, and one to others


def typed_number(text: str) -> float | None:
    """With a decimal point or comma. None if it is no number, or could be read two ways.

    >>> [typed_number(text) for text in ["3,5", "€ 4", "-2", "1,000", "many"]]
    [3.5, 4.0, -2.0, None, None]
    """
    text = text.strip().strip("€$ ")
    if not _NUMBER.fullmatch(text) or _AMBIGUOUS.fullmatch(text):
        return None
    return float(text.replace(",", ".").replace("−", "-"))
