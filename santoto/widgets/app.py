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
from santoto.views.templating import ENGLISH, Words

Action = Callable[[], object]

DOUBLE_CLICK_SECONDS = 0.5
ACROSS = ("row", "columns", "line", "top", "finish", "finder", "seat")  # the rest go down


def box(css_class: str, *children: w.Widget) -> w.Box:
    """Widgets that style.css lays out by this class."""
    container = w.HBox(children) if css_class in ACROSS else w.VBox(children)
    container.add_class(css_class)
    return container


def set_visible(widget: w.Widget, visible: bool) -> None:
    """Show or hide a widget."""
    widget.layout.display = None if visible else "none"


class Frame(AnyWidget):
    """See frame.js. It asks for the kernel when a control is used, or else `keeps_asking`."""

    _esm = files("santoto.widgets").joinpath("frame.js").read_text("utf-8")
    notice = traitlets.Unicode().tag(sync=True)
    keeps_asking = traitlets.Bool().tag(sync=True)


class App(w.VBox):  # type: ignore[misc]
    """The base of every widget."""

    label = "widget"  # what is printed where it cannot be shown
    is_served = False

    def __init__(self, words: Words = ENGLISH) -> None:
        super().__init__()
        self.add_class("santoto")
        notice = templating.render("parts.html", "cut_off", words, self.is_served)
        self.frame = Frame(notice=notice).add_class("frame")
        self.frame.on_msg(lambda *_: self.frame.send("here"))
        self.status = w.HTML().add_class("status")
        self._redrawing = False
        self._clicked_at: dict[str, float] = {}
        self.inside: App | None = None
        self._style = w.HTML(templating.style(), layout={"display": "none"})

    def __repr__(self) -> str:
        return f"<santoto {self.label}: run this cell in JupyterLab to use it>"

    def lay_out(self, children: Sequence[w.Widget]) -> None:
        """Set the content, which should include `status`."""
        self.children = [self._style, self.frame, *children]

    def say(self, message: str) -> None:
        """Put a message in the status line."""
        self.status.value = templating.status(message)

    def reveal(self, selector: str) -> None:
        """Scroll this part into view, once what the user asked for is done."""
        if not self._redrawing:
            self.frame.send({"reveal": selector})

    @contextmanager
    def guarded(self, line: w.HTML | None = None) -> Iterator[None]:
        """Jupyter hides a callback's exception in its log; show it in this line, or in `status`."""
        try:
            yield
        except Exception as error:
            (line or self.status).value = templating.alert(self.explain(error))

    def explain(self, error: Exception) -> str:
        """What the user is told of an error."""
        is_for_the_user = isinstance(error, ValueError | OSError)
        return str(error) if is_for_the_user else f"{type(error).__name__}: {error}"

    @contextmanager
    def redrawing(self) -> Iterator[None]:
        """Set controls without their callbacks taking it for the user's doing."""
        before, self._redrawing = self._redrawing, True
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
        before, self.inside = self.children[2:], other

        def come_back() -> None:
            self.inside = None
            self.lay_out(before)

        self.lay_out([box("row", self.button(way_back, come_back)), other])

    def callback(self, action: Action, line: w.HTML | None = None) -> Callable[..., None]:
        """`action`, for whatever the user does, with any failure shown as in `guarded`."""

        def callback(*_: Any) -> None:
            if not self._redrawing:
                self.status.value = (line or self.status).value = ""
                self.frame.send("working")
                with self.guarded(line):
                    action()
                self.frame.send("here")

        return callback

    def button(
        self, label: str, action: Action, primary: bool = False, line: w.HTML | None = None
    ) -> w.Button:
        """A button that calls `action`. It needs a `line` for refusals if `status` is far off."""
        button = w.Button(description=label, button_style="primary" if primary else "")
        button.on_click(self.callback(action, line))
        return button

    def watch(self, control: w.Widget, action: Action) -> None:
        """Call `action` when the user changes `control`."""
        control.observe(self.callback(action), "value")


class View(AnyWidget):
    """It shows `html`. `value` is the turn, if that is a replay."""

    _esm = templating.script() + files("santoto.widgets").joinpath("view.js").read_text("utf-8")
    html = traitlets.Unicode().tag(sync=True)
    value = traitlets.CInt(0).tag(sync=True)


_NUMBER = re.compile(r"-?(\d{1,15}([.,]\d*)?|[.,]\d+)")
_THOUSANDS = {"en": ",", "es": "."}


def typed_number(
    text: str, refusal: str, fits: Callable[[float], bool] = math.isfinite, words: Words = ENGLISH
) -> float:
    """A number that `fits`, with a decimal point or comma, or else a `ValueError` of `refusal`.

    One that could be read two ways is refused with both readings.

    >>> [typed_number(text, "No number.") for text in ["3,5", "€ 4", "-2", "9.979"]]
    [3.5, 4.0, -2.0, 9.979]
    """
    text = text.strip().strip("€$ ").replace("−", "-")
    if not _NUMBER.fullmatch(text):
        raise ValueError(refusal)
    number, mark = float(text.replace(",", ".")), _THOUSANDS[words.language]
    if re.fullmatch(rf"-?[1-9]\d{{0,2}}[{mark}]\d{{3}}", text):
        readings = text.replace(mark, ""), words.local(f"{number:g}")
        raise ValueError(words["two_ways"].format(text, *readings))
    if not fits(number):
        raise ValueError(refusal)
    return number
