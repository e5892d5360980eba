"""A view from `santoto.views` that needs its script: to step through turns, or to keep folds."""

from __future__ import annotations

from importlib.resources import files

import traitlets
from anywidget import AnyWidget

from santoto.views.templating import script


class View(AnyWidget):
    """It shows `html`. `value` is the turn, if that is a replay."""

    _esm = script() + files("santoto.widgets").joinpath("view.js").read_text("utf-8")
    html = traitlets.Unicode().tag(sync=True)
    value = traitlets.CInt(0).tag(sync=True)
