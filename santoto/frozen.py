"""Data that cannot be changed in place, so that a name or a version worked out from it stays true.

The containers are subclasses of `dict` and `list`, because JSON, pandas and jsonschema accept
nothing else as such. Their deep copies are plain, and may be edited.
"""

from __future__ import annotations

import difflib
from collections.abc import Mapping
from typing import Any, NoReturn, Self, TypeVar, cast

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import PydanticCustomError

T = TypeVar("T")

HOW_TO_CHANGE = (
    "Rules and tasks cannot be changed in place. Make a changed copy, such as "
    'rules.model_copy(update={"costs": {"cider": 3}}) or task.model_copy(update={"max_turns": 9}).'
)


def _refuse_change(*args: object, **kwargs: object) -> NoReturn:
    raise TypeError(HOW_TO_CHANGE)


class FrozenDict(dict[Any, Any]):
    """A read-only dict. All that it holds must be read-only too, as `freeze` makes it."""

    __slots__ = ()
    __setitem__ = __delitem__ = __ior__ = _refuse_change
    clear = pop = popitem = setdefault = update = _refuse_change

    def __deepcopy__(self, memo: object) -> dict[Any, Any]:
        return thaw(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenDict, (dict(self),)


class FrozenList(list[Any]):
    """A read-only list. All that it holds must be read-only too, as `freeze` makes it."""

    __slots__ = ()
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse_change
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse_change

    def __deepcopy__(self, memo: object) -> list[Any]:
        return thaw(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenList, (list(self),)


_SCALARS = frozenset({str, int, float, bool, type(None)})
_READ_ONLY = _SCALARS | {FrozenDict, FrozenList}


def freeze(value: T) -> T:
    """A read-only copy of plain data. What is read-only already is shared."""
    if type(value) in _READ_ONLY:
        return value
    frozen: Any = value
    if isinstance(value, dict):
        frozen = FrozenDict({key: freeze(item) for key, item in value.items()})
    elif isinstance(value, list):
        frozen = FrozenList([freeze(item) for item in value])
    elif isinstance(value, tuple):
        frozen = tuple([freeze(item) for item in value])
    elif isinstance(value, set):
        frozen = frozenset(value)
    return cast("T", frozen)


def thaw(value: T) -> T:
    """A copy in plain dicts and lists. Models within it stay as they are."""
    if type(value) in _SCALARS:
        return value
    plain: Any = value
    if isinstance(value, dict):
        plain = {key: thaw(item) for key, item in value.items()}
    elif isinstance(value, list):
        plain = [thaw(item) for item in value]
    elif isinstance(value, tuple):
        plain = tuple([thaw(item) for item in value])
    return cast("T", plain)


def field_error(model: BaseModel, field: str, message: str) -> Exception:
    """An error that names its field, which one raised by a model's validator would not."""
    fault = PydanticCustomError("value_error", "{message}", {"message": message})
    return ValidationError.from_exception_data(
        type(model).__name__,
        [{"type": fault, "loc": (field,), "input": getattr(model, field, None)}],
    )


class FrozenModel(BaseModel):
    """A model that is read-only at every depth, and in which a misspelt field is an error.

    A subclass's cached properties must `freeze` what they return.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    def model_post_init(self, context: Any, /) -> None:
        """Freeze the fields, which also parts them from the data that was passed in."""
        fields = self.__dict__
        for name, value in fields.items():
            if type(value) not in _READ_ONLY:
                fields[name] = freeze(value)

    # pydantic would let a cached name be set, and its old `copy` would keep one for changed fields.
    __setattr__ = __delattr__ = copy = _refuse_change

    def __deepcopy__(self, memo: dict[int, Any] | None = None) -> Self:
        return self

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Return a copy with some fields changed, which is validated and named as a new one.

        `update` maps the names of fields to their new values. Where a field has fields of its own,
        those that are not named keep their values. An unknown name is an error.
        """
        if not isinstance(update, Mapping | None):
            raise ValueError(f"update maps the names of fields to new values; not {update!r:.80}.")
        if not update:
            return self
        fields = {name: getattr(self, name) for name in self.model_fields_set}
        for key, value in update.items():
            name = self._field_named(key)
            fields[name] = self._updated(name, value)
        return self.model_validate(fields, by_name=True)

    def _updated(self, name: str, value: Any) -> Any:
        """What a field becomes in a changed copy. A part keeps the fields that are not named."""
        current = getattr(self, name)
        if isinstance(current, FrozenModel) and isinstance(value, Mapping):
            return current.model_copy(update=value)
        return value

    def _field_named(self, key: str) -> str:
        fields = type(self).model_fields
        for name, field in fields.items():
            if key in (name, field.alias or name):
                return name
        close = difflib.get_close_matches(str(key), fields, 1)
        advice = f"did you mean {close[0]}?" if close else f"use one of: {', '.join(fields)}"
        raise ValueError(f"{type(self).__name__} has no field {key!r}; {advice}")
