"""Playing a day by hand."""

from __future__ import annotations

from pathlib import Path

from santoto.files import checked_folder
from santoto.stand.rulesfile import RulesLike, as_rules
from santoto.stand.runs.running import STORE
from santoto.stand.runs.session import Session
from santoto.views.phrases import Words
from santoto.widgets.game import Play
from santoto.widgets.replay import replay_of_session


def play(
    seed: int = 42,
    name: str = "you",
    rules: RulesLike = "classic",
    store: str | Path = STORE,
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
    words, store = Words(language), checked_folder(store)
    return Play(Session.latest(name, as_rules(rules), seed, store), words, replay_of_session)
