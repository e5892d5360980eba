"""Who plays a run: a model, a baseline, or a user's own script or agent."""

from __future__ import annotations

import copy
import inspect
import io
import pickle
import sys
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, NamedTuple, NoReturn

import cloudpickle

from santoto.arguments import Count, Label, checked, listed
from santoto.harness.fingerprint import GENERATORS, fingerprint, held_values
from santoto.models.access import address_id
from santoto.models.model import Model
from santoto.models.secrets import without_keys
from santoto.store.summary import joined
from santoto.types import Json, digest, plain

FIRST_ROLE = "model"
MAX_REQUESTS = 50  # in a turn; a model on its own is allowed 12


class Identity(NamedTuple):
    """Digests of a user's own player."""

    code: str
    values: str | None


# A function may keep notes in a global or a closure. That it changed them while playing must
# not make it a new player: this maps its fingerprint after playing to who it was.
_AFTER_PLAYING: dict[str, Identity] = {}


@dataclass(frozen=True)
class Scripted:
    """A baseline, or a user's own function, object or class."""

    name: str
    code: Any
    identity: Identity | None = None  # a baseline is known by its name alone
    models: ClassVar[Mapping[str, Model]] = {}  # unlike an `Agent`, it asks none
    max_requests: ClassVar[int] = 0

    @classmethod
    def of(cls, player: object, baselines: Mapping[str, object]) -> Scripted:
        """From a baseline's name or anything callable."""
        code = code_of(player, baselines)
        if isinstance(player, str):
            return cls(player, code)
        return cls(_name(code), code, _identify(code))

    @property
    def setup(self) -> Json:
        """This player's part of a run's identity."""
        if self.identity is None:
            return {"player": self.name, "kind": "baseline", "settings": {}}
        settings = self._fields
        if (version := _version(self.code)) is None:
            settings["code"] = self.identity.code
        else:
            settings["version"] = version
            if self.identity.values:
                settings["values"] = self.identity.values
        return {"player": self.name, "kind": "scripted", "settings": settings}

    @property
    def _fields(self) -> Json:
        has_fields = isinstance(self.code, tuple) and hasattr(self.code, "_asdict")
        return dict(plain(self.code._asdict())) if has_fields else {}

    @property
    def own_code(self) -> Scripted | None:
        """Itself, unless it is a baseline."""
        return self if self.identity else None

    def header_notes(self, setup: Json) -> Json:
        """What its runs record about it, outside their identity."""
        notes: Json = {}
        if isinstance(caveat := getattr(self.code, "caveat", None), str):
            notes["caveat"] = caveat
        if self.identity:
            notes["code"] = self.identity.code
        if self.identity and (parameters := _parameters(self.code)):
            notes["parameters"] = parameters
        return notes

    def note_state(self) -> None:
        """Remember what playing has made of the globals and closures that its games share."""
        if self.identity and (now := fingerprint(self.code)) != self.identity.code:
            _AFTER_PLAYING[now] = self.identity


def no_model(*_: object, **__: object) -> NoReturn:
    """What `ask` does for a plain function."""
    raise TypeError("To ask a model, pass st.Agent(function, model) as the player")


def fresh(player: Any) -> Any:
    """A player for one game, which carries nothing over from the last."""
    if inspect.isclass(player.func if isinstance(player, partial) else player):
        return player()
    with suppress(TypeError, copy.Error):  # one that holds a lock or a socket is shared
        return copy.deepcopy(player)
    return player


def isolated(player: Any) -> Any:
    """A fresh player with its own copy of its closure and globals, apart from random generators."""
    shared: list[object] = []

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, value: object) -> int | None:
            if not isinstance(value, GENERATORS):
                return None
            shared.append(value)
            return len(shared) - 1

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, place: int) -> object:
            return shared[place]

    # What can be imported would be pickled by its name alone.
    source = player.func if isinstance(player, partial) else player
    home = sys.modules.get(getattr(source, "__module__", ""))
    with ExitStack() as undo, suppress(TypeError, pickle.PicklingError):  # a lock cannot be copied
        if home and not home.__name__.startswith("santoto."):
            cloudpickle.register_pickle_by_value(home)
            undo.callback(cloudpickle.unregister_pickle_by_value, home)
        Pickler(buffer := io.BytesIO()).dump(player)
        player = Unpickler(io.BytesIO(buffer.getvalue())).load()
    return fresh(player)


def code_of(player: object, baselines: Mapping[str, object]) -> Any:
    """The baseline that a name stands for, or the user's own code if it can be played."""
    if isinstance(player, str):
        if player not in baselines:
            raise ValueError(f"Unknown player {player!r}. Use one of: {', '.join(baselines)}.")
        return baselines[player]
    if not callable(player):
        raise TypeError(f"A player is a name, a Model or a function, not {player!r}.")
    if any(map(_is_deferred, (player, type(player).__call__))):
        raise TypeError(
            f"{_name(player)} is async or a generator, so calling it would do nothing. "
            "A player is a plain function, called once a turn."
        )
    return player


def _identify(player: object) -> Identity:
    code = fingerprint(player)
    return _AFTER_PLAYING.get(code) or Identity(code, held_values(player))


def _stated(player: object, attribute: str, kinds: Any) -> Any:
    """An attribute of the player, or of the function that it is a partial of."""
    value = getattr(player, attribute, None)
    if isinstance(value, kinds):
        return value
    return _stated(player.func, attribute, kinds) if isinstance(player, partial) else None


def _parameters(player: object) -> Json:
    """The numbers and short words that a partial or an object was given."""
    given = player.keywords if isinstance(player, partial) else getattr(player, "__dict__", {})
    if inspect.isclass(player) or inspect.isroutine(player):
        return {}
    return {
        name: plain(value)
        for name, value in given.items()
        if not name.startswith("_") and name not in ("name", "version", "caveat")
        if isinstance(value, int | float) or (isinstance(value, str) and _is_a_word(name, value))
    }


def _is_a_word(name: str, value: str) -> bool:
    """Short, and surely no key."""
    return len(value) <= 12 and without_keys({name: value}) == {name: value}


def _version(player: object) -> str | None:
    version = _stated(player, "version", str | int | float)
    return None if version is None else str(version)


def _is_deferred(function: object) -> bool:
    tests = inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction
    return any(test(function) for test in tests)


def _name(player: object) -> str:
    if (name := _stated(player, "name", str)) is not None:
        return str(name)
    if isinstance(player, partial):
        return _name(player.func)
    return str(getattr(player, "__name__", type(player).__name__)).strip("<>")


@checked
class Agent:
    """Your own code as a player, which asks models through the kit.

    Its requests are recorded, priced, retried and held to the budget as a model's are, and a
    resumed run does not buy them again. docs/agents.md has examples.

    - `code`: a function, or a class whose instances are callable. It is called once a turn with
      its view of the game or conversation, whose `ask` sends messages to a model.
    - `models`: each a `Model` or a model's name. `ask` uses the first unless told otherwise.
    - `roles`: more models, by names of your choice, as in `Agent(code, big, executor=small)` and
      `ask(..., model="executor")`.
    - `label`: its name in tables, in place of the code's. Changing it buys nothing again.
    - `max_requests`: the most requests in one turn. Past this, the code is taken to be in a loop,
      and the run stops.
    """

    def __init__(
        self,
        code: Callable[..., Any],
        *models: Any,
        label: Label | None = None,
        max_requests: Count = MAX_REQUESTS,
        **roles: Any,
    ) -> None:
        numbered = {f"model_{n}" if n > 1 else FIRST_ROLE: m for n, m in enumerate(models, start=1)}
        if taken := numbered.keys() & roles.keys():
            raise ValueError(f"{taken.pop()} is given twice.")
        self.models = {role: _checked(role, model) for role, model in (numbered | roles).items()}
        if not self.models:
            raise ValueError("An Agent needs a model, as in Agent(code, model).")
        self.code, self.label, self.max_requests = code, label, max_requests
        self.own_code = Scripted.of(code, {})

    def __repr__(self) -> str:
        return (
            f"<Agent {self.label or self.name}: {', '.join(m.name for m in self.models.values())}>"
        )

    @property
    def name(self) -> str:
        """The name of its function or class."""
        return self.own_code.name

    def refreshed(self) -> Agent:
        """Return a copy whose identity takes in any edits to what its code uses."""
        return Agent(self.code, label=self.label, max_requests=self.max_requests, **self.models)

    @property
    def setup(self) -> Json:
        """The code and model settings that tell this agent's runs from any other player's."""
        (_, first), *others = self.models.items()
        settings = {"agent": self.name, "model": first.name, **first.setup["settings"]}
        if others:
            settings["roles"] = {
                role: {"model": model.name, **model.setup["settings"]}
                for role, model in sorted(others)
            }
        settings = self.own_code.setup["settings"] | settings
        return {"player": self.name, "kind": "agent", "settings": settings}

    def header_notes(self, setup: Json) -> Json:
        """Return what a journal records about it beyond `setup`, such as its label."""
        notes = self.own_code.header_notes(setup)
        asked = [model.header_notes(model.setup) for model in self.models.values()]
        notes["address_id"] = digest([each["address_id"] for each in asked])
        if labels := [each["label"] for each in asked if "label" in each]:
            notes["model_labels"] = labels
        if stand_ins := [each for each in asked if each.get("stands_in")]:
            notes["caveat"] = joined([notes.get("caveat"), stand_ins[0]["caveat"]])
            if len(stand_ins) == len(asked):
                notes |= {"played_by": "script", "stands_in": True}
        return notes | ({"label": self.label} if self.label else {})


def _checked(role: str, model: object) -> Model:
    if role in Model.__dataclass_fields__ and not (isinstance(model, Model) or "/" in str(model)):
        raise ValueError(
            f"{role} is a setting of a model, so write Agent(code, Model(name, {role}=...))."
        )
    model = Model(model) if isinstance(model, str) else model
    if not isinstance(model, Model):
        raise TypeError(f"An Agent's models are each a Model or a name, not {model!r:.80}.")
    if model.memory is not None:
        raise ValueError(f"An Agent's code chooses what {model.name} is shown, so remove memory=.")
    return model


Entrant = Model | Agent | Scripted


def entrant(player: object, baselines: Mapping[str, object]) -> Entrant:
    """What a name, a `Model`, an `Agent` or a function stands for."""
    if isinstance(player, str) and not player.startswith("baseline/"):
        return Model(player)
    if isinstance(player, Agent):
        return player.refreshed()
    return player if isinstance(player, Entrant) else Scripted.of(player, baselines)


def entrants(players: Any, baselines: Mapping[str, object]) -> list[Entrant]:
    """The entrant for each of one player or several."""
    found = [entrant(player, baselines) for player in listed(players, "players")]
    seen: dict[str, list[Model | Agent]] = defaultdict(list)
    for player in (each for each in found if not isinstance(each, Scripted)):
        for twin in seen[digest(player.setup)]:
            _check_twins(twin, player)
        seen[digest(player.setup)].append(player)
    return found


def _check_twins(one: Model | Agent, other: Model | Agent) -> None:
    """With the same settings, two players must differ in both address and label, or in neither."""
    addresses = {tuple(map(address_id, models_of(each))) for each in (one, other)}
    labels = {(each.label, *(model.label for model in models_of(each))) for each in (one, other)}
    if len(addresses) > len(labels):
        raise ValueError(
            f"{one.name} is given twice, on different servers. If they are different models, give "
            "them different labels."
        )
    if len(labels) > len(addresses):
        raise ValueError(
            f"{one.label or one.name} and {other.label or other.name} are one player under "
            "two labels. To play it twice, use repeats=2."
        )


def models_of(player: Entrant) -> list[Model]:
    """The models that a player pays for."""
    return [player] if isinstance(player, Model) else list(player.models.values())
