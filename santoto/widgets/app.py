"""What every widget has: the style, a status line, and callbacks that cannot fail unseen."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import ipywidgets as w

from santoto.views import parts

DOUBLE_CLICK_SECONDS = 0.5


def box(css_class: str, *children: w.Widget) -> w.Box:
    """A `row` that wraps, equal `columns`, or a `card` or `stack` of things one above another."""
    container = w.HBox(children) if css_class in ("row", "columns") else w.VBox(children)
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
        self._turn_taken_at = -math.inf
        self._style = w.HTML(parts.style(), layout={"display": "none"})

    def __repr__(self) -> str:
        return f"<santoto {self._label}: run this cell in JupyterLab to use it>"

    def lay_out(self, children: Sequence[w.Widget]) -> None:
        """Set the content, which should include `status`."""
        self.children = [self._style, *children]

    def say(self, message: str) -> None:
        """Put a message in the status line."""
        self.status.value = parts.status(message)

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Jupyter hides a callback's exception in its log; show it here instead."""
        try:
            yield
        except (ValueError, OSError) as error:  # their messages are written for the user
            self.status.value = parts.alert(str(error))
        except Exception as error:
            self.status.value = parts.alert(f"{type(error).__name__}: {error}")

    @contextmanager
    def redrawing(self) -> Iterator[None]:
        """Set controls without their callbacks taking it for the user's doing."""
        before = self._redrawing
        self._redrawing = True
        try:
            yield
        finally:
            self._redrawing = before

    def note_turn_taken(self) -> None:
        """Start the moment in which another click is the second half of a double click."""
        self._turn_taken_at = time.monotonic()

    @property
    def just_took_a_turn(self) -> bool:
        """Whether that moment is still on."""
        return time.monotonic() - self._turn_taken_at < DOUBLE_CLICK_SECONDS

    def _callback(self, action: Callable[[], object]) -> Callable[[Any], None]:
        def callback(_: Any) -> None:
            if not self._redrawing:
                self.status.value = ""
                with self.guarded():
                    action()

        return callback

    def button(self, label: str, action: Callable[[], object], primary: bool = False) -> w.Button:
        """A button that calls `action`."""
        button = w.Button(description=label, button_style="primary" if primary else "")
        button.on_click(self._callback(action))
        return button

    def watch(self, control: w.Widget, action: Callable[[], object]) -> None:
        """Call `action` when the user changes `control`."""
        control.observe(self._callback(action), "value")
