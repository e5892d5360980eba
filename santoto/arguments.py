"""Checking a public function's arguments against its signature."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import cache, wraps
from numbers import Integral
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    WrapValidator,
    validate_call,
)

Function = TypeVar("Function", bound=Callable[..., Any])


def checked(function: Function) -> Function:
    """Have pydantic check and convert the arguments. A `ValueError` names the one at fault.

    >>> @checked
    ... def play(repeats: Count = 1):
    ...     return repeats
    >>> play(0)
    Traceback (most recent call last):
    ValueError: repeats should be a whole number, 1 or more, not 0.
    """
    if isinstance(function, type):
        function.__init__ = checked(function.__init__)  # type: ignore[misc]
        return cast("Function", function)
    signature = inspect.signature(function)

    # Apart from the call, so that an error inside the function is not blamed on an argument.
    @wraps(function)
    def received(*args: Any, **kwargs: Any) -> Any:
        return args, kwargs

    @cache  # built on first use, to keep importing quick
    def validator() -> Callable[..., Any]:
        return validate_call(config=ConfigDict(arbitrary_types_allowed=True))(received)

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            args, kwargs = validator()(*args, **kwargs)
        except ValidationError as error:
            signature.bind(*args, **kwargs)  # a missing or unknown argument is a TypeError
            raise ValueError(explained(error, list(signature.parameters))) from None
        return function(*args, **kwargs)

    return cast("Function", call)


def explained(error: ValidationError, names: list[str]) -> str:
    """The first fault in a sentence. pydantic knows a positional argument only by its place."""
    fault = error.errors()[0]
    place = fault["loc"][0]
    name = names[min(place, len(names) - 1)] if isinstance(place, int) else place
    if fault["type"] == "value_error":
        message = fault["msg"].removeprefix("Value error, ").removeprefix(f"{name} ")
        return f"{name} {message}" if message.startswith("should") else f"{name}: {message}"
    return f"{name} {fault['msg'].partition(' ')[2]}, not {described(fault['input'])}."


def described(given: object) -> str:
    """A wrong argument, in a few words for an error's message."""
    is_table = hasattr(given, "iloc")
    return f"a {type(given).__name__}" if is_table else f"{given!r:.80}"


def takes(what: str) -> WrapValidator:
    """An annotation that says in our words what a type takes. It is never `True` or `False`."""

    def check(given: Any, validate: Callable[[Any], Any]) -> Any:
        refusal = ValueError(f"should be {what}, not {described(given)}.")
        if isinstance(given, bool):  # which pydantic would take for 0 or 1
            raise refusal
        try:
            return validate(int(given) if isinstance(given, Integral) else given)  # NumPy's too
        except ValidationError:
            raise refusal from None

    return WrapValidator(check)


def is_several(given: object) -> bool:
    """Whether this is a list of things, and not one that happens to be iterable."""
    is_one = isinstance(given, str | bytes | Mapping | BaseModel) or callable(given)
    return isinstance(given, Iterable) and not is_one


def listed(given: Any, name: str) -> list[Any]:
    """One thing or several, as a list."""
    found = list(given) if is_several(given) else [given]
    if not found:
        raise ValueError(f"The list given as {name} is empty.")
    return found


def _one_line(text: str) -> str:
    if not (text.strip() and text.isprintable()):
        raise ValueError
    return text


Whole = Annotated[int, Field(ge=0), takes("a whole number, 0 or more")]
Count = Annotated[int, Field(ge=1), takes("a whole number, 1 or more")]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False), takes("a number above 0")]
Probability = Annotated[
    float, Field(ge=0.5, lt=1), takes("a probability from 0.5 up to 1, such as 0.95")
]
Label = Annotated[str, AfterValidator(_one_line), takes('one line of text, such as "cheap"')]
Folder = Annotated[
    Path | str,
    AfterValidator(lambda given: Path(given).expanduser()),
    takes('one folder, such as "runs/mine"'),
]


@checked
def _seed(seed: Whole) -> int:
    return seed


checked_seed: Callable[[object], int] = _seed  # type: ignore[assignment]
