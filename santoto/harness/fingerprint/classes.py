"""What the user wrote in a class, as against what Python and its decorators added."""

from collections.abc import Callable
from contextlib import suppress
from enum import Enum
from types import FunctionType, GetSetDescriptorType, MemberDescriptorType
from typing import Any

from pydantic import BaseModel

from santoto.harness.fingerprint.data import is_dunder
from santoto.types import Json

_ADDED = {"_abc_impl", "_is_protocol", "_is_runtime_protocol", "__annotate__", "__annotate_func__"}
_INNER = ("__func__", "func", "fget", "__wrapped__")


def layers(value: Any) -> list[Any]:
    """A callable, what it wraps, what that wraps, and so on."""
    found = [value]
    with suppress(Exception):
        while len(found) < 20:  # it may wrap itself
            is_standard = type(value).__module__ in ("builtins", "functools")
            names = _INNER if is_standard else ["__wrapped__"]
            value = next(getattr(value, name) for name in names if hasattr(value, name))
            found.append(value)
    return found


def written(cls: type, is_own: Callable[[Any], bool]) -> Json:
    """A class's members, without those that Python adds, which vary by version."""
    found = {}
    added = set(_ADDED)
    if issubclass(cls, tuple):
        added |= {"_make", "_replace", "_asdict", *getattr(cls, "_fields", ())}
    for name, member in vars(cls).items():
        if name in added or type(member) in (MemberDescriptorType, GetSetDescriptorType):
            continue
        reserved = issubclass(cls, Enum) and name.startswith("_") and name.endswith("_")
        if name != "__call__" and (reserved or is_dunder(name)):
            function = layers(member)[-1]
            if type(function) is not FunctionType or not is_own(function):
                continue
            by_dataclass = function.__code__.co_qualname.startswith("__create_fn__")
            if by_dataclass or "_tuple_new" in function.__globals__:  # or by `namedtuple`
                continue
        found[name] = member
    return found


def declared(cls: Any) -> Json:
    """A record's fields and options, or an enumeration's members, in order."""
    if issubclass(cls, Enum):
        return dict(cls.__members__)
    if issubclass(cls, tuple):
        return {"defaults": getattr(cls.__new__, "__defaults__", None)}
    if issubclass(cls, BaseModel):
        fields: Json = cls.__private_attributes__ | cls.model_fields
        decorators = cls.__pydantic_decorators__
        validators: Json = decorators.field_validators | decorators.model_validators
        options = [(k, v.info.mode, getattr(v.info, "fields", ())) for k, v in validators.items()]
    elif given := vars(cls).get("__dataclass_params__"):
        fields, options = (
            cls.__dataclass_fields__,
            [given.init, given.eq, given.order, given.frozen],
        )
    else:
        return {}
    keys = "default", "default_factory", "init", "compare", "kw_only", "alias", "metadata"
    found = {name: [getattr(field, key, None) for key in keys] for name, field in fields.items()}
    return found | {"__options__": options}
