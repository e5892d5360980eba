"""Playing a day by hand."""

from __future__ import annotations

from pydantic import SkipValidation

from santoto.arguments import Folder, Label, Whole, checked
from santoto.stand.rulesfile import RulesLike, as_rules
from santoto.stand.runs.running import STORE
from santoto.stand.runs.session import Session
from santoto.views.phrases import Words
from santoto.widgets.game import Play
from santoto.widgets.replay import replay_of_session


@checked
def play(
    seed: Whole = 42,
    name: Label = "you",
    rules: SkipValidation[RulesLike] = "classic",
    store: Folder = STORE,
    *,
    language: str = "en",
) -> Play:
    """Return a widget for playing a day yourself, with the same tools and knowledge as a model.

    - `seed`: which day to play.
    - `name`, `store`: every action is saved in the folder `store`, as the player `human/<name>`.
    - `rules`: one released name, YAML file, mapping or `Rules`.
    - `language`: `"en"` or `"es"`.

    Call it again, even after a restart, and the game continues where it was.
    """
    words = Words(language)
    return Play(Session.latest(name, as_rules(rules), seed, store), words, replay_of_session)
