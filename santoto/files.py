"""Reading users' text and YAML files, with errors that name the file, line and field."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

MAX_YAML_BYTES = 256_000
MAX_YAML_DEPTH = 40
MAX_YAML_VALUES = 100_000  # counted with aliases expanded
MAX_FAULTS_SHOWN = 10
_TOO_DEEP = f"nested deeper than the limit of {MAX_YAML_DEPTH} levels"

Schema = TypeVar("Schema", bound=BaseModel)
Location = Sequence[str | int]


class FileError(ValueError):
    """A file cannot be used; the message says where and why."""


def decode(data: bytes) -> str:
    """Text from bytes as editors save them: UTF-8, UTF-16 or Windows-1252."""
    from bs4 import UnicodeDammit  # slow to import, and loading sealed journals does without

    text = (
        UnicodeDammit(
            data, user_encodings=[json.detect_encoding(data), "windows-1252"]
        ).unicode_markup
        or ""
    )
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: str | Path, max_bytes: int) -> str:
    """A user's text file, refused unread if it is larger than `max_bytes`."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise FileError(f"{path}: no such file")
    if path.stat().st_size > max_bytes:
        raise FileError(f"{path}: larger than the limit of {max_bytes:,} bytes")
    return decode(path.read_bytes())


def field_name(location: Location) -> str:
    """`("mix", 1, "shares")` as `mix[1].shares`."""
    parts = (f"[{p}]" if isinstance(p, int) else f".{p}" for p in location if p != "[key]")
    return "".join(parts).lstrip(".")


def problems(error: ValidationError) -> list[tuple[Location, str]]:
    """Where and what each fault in a validation error is, in plain words."""
    found: list[tuple[Location, str]] = []
    for fault in error.errors(include_url=False):
        message = fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "extra_forbidden":
            message = "unknown field"
        elif fault["type"] not in ("missing", "value_error"):
            message += f", not {_shortened(fault['input'])}"
        found.append((fault["loc"], message))
    return found


def _shortened(value: object) -> str:
    if isinstance(value, int) and abs(value) > 10**40:
        return "a huge number"
    return f"a {type(value).__name__}" if isinstance(value, dict | list) else repr(value)[:60]


@dataclass(frozen=True)
class YamlFile:
    """A YAML mapping that remembers the line of each field."""

    path: Path
    data: dict[str, Any]
    root: yaml.Node

    def line(self, location: Location) -> int:
        """The line of the deepest part of `location` that the file has."""
        node, line = self.root, self.root.start_mark.line
        for part in location:
            if isinstance(node, yaml.MappingNode):
                for key, value in node.value:
                    if key.value == str(part):
                        node, line = value, key.start_mark.line
                        break
            elif isinstance(node, yaml.SequenceNode) and part in range(len(node.value)):
                node = node.value[int(part)]
                line = node.start_mark.line
        return int(line) + 1

    def error(self, *faults: tuple[Location, str]) -> FileError:
        """An error listing each fault with its line and field."""
        lines = [
            ": ".join(filter(None, [f"{self.path}, line {self.line(at)}", field_name(at), why]))
            for at, why in faults[:MAX_FAULTS_SHOWN]
        ]
        return FileError("\n".join(dict.fromkeys(lines)))

    def as_model(self, schema: type[Schema]) -> Schema:
        """The file's content, validated."""
        try:
            return schema.model_validate(self.data)
        except ValidationError as error:
            raise self.error(*problems(error)) from None


_FastLoader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _Loader(_FastLoader):  # type: ignore[misc]
    """Plain data only. Dates, 12:30, 007 and `no` stay the text that their author typed."""

    def plain_int(self, node: yaml.ScalarNode) -> int | str:
        digits = node.value.lstrip("+-")
        as_text = ":" in digits or (digits.startswith("0") and len(digits) > 1)
        return str(node.value) if as_text else int(self.construct_yaml_int(node))

    def plain_bool(self, node: yaml.ScalarNode) -> bool | str:
        return {"true": True, "false": False}.get(node.value.lower(), str(node.value))


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.plain_int)
_Loader.add_constructor("tag:yaml.org,2002:bool", _Loader.plain_bool)
_Loader.add_constructor("tag:yaml.org,2002:timestamp", _Loader.construct_yaml_str)


def read_yaml(path: str | Path) -> YamlFile:
    """Read a YAML mapping. Nothing in it is executed, and its size and nesting are bounded."""
    path = Path(path)
    # Pasting from a web page or a chat brings no-break spaces and code fences along.
    text = re.sub(r"(?m)^```\w*$", "", read_text(path, MAX_YAML_BYTES).replace("\xa0", " "))
    try:
        _check_size(text)
        loader = _Loader(text)
        root = loader.get_single_node()
        if not isinstance(root, yaml.MappingNode):
            raise FileError(f"{path}, line 1: expected fields, such as `name: value`")
        _check_repeated_keys(root)
        return YamlFile(path, loader.construct_document(root), root)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        tabbed = "\t" in "".join(text.split("\n")[line : line + 1])
        hint = " (indent with spaces, not tabs)" if tabbed else ""
        problem = _TOO_DEEP if "nesting depth" in str(error.problem) else error.problem
        raise FileError(f"{path}, line {line + 1}: {problem}{hint}") from None
    except FileError:
        raise
    except (yaml.YAMLError, ValueError) as error:
        raise FileError(f"{path}: not readable as YAML: {error}") from None


def _refusal(problem: str, at: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=at.start_mark)


@dataclass
class _OpenCollection:
    anchor: str | None
    values_before: int
    deepest: int


def _check_size(text: str) -> None:
    """Measure the expanded document from parser events, before anything is built."""
    anchors: dict[str | None, tuple[int, int]] = {}  # values and depth under each anchor
    unclosed: list[_OpenCollection] = []
    values = 0
    for event in yaml.parse(text, Loader=_Loader):
        depth = len(unclosed)
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
            unclosed.append(_OpenCollection(event.anchor, values_before=values, deepest=depth))
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            closed = unclosed.pop()
            anchors[closed.anchor] = values - closed.values_before, closed.deepest - len(unclosed)
            depth = closed.deepest
        elif isinstance(event, yaml.AliasEvent):
            if any(outer.anchor == event.anchor for outer in unclosed):
                raise _refusal("an alias refers to the value that holds it", event)
            size, below = anchors.get(event.anchor, (1, 0))
            values, depth = values + size, depth + below
        else:
            values += 1
        if unclosed:
            unclosed[-1].deepest = max(unclosed[-1].deepest, depth)
        if depth > MAX_YAML_DEPTH:
            raise _refusal(_TOO_DEEP, event)
        if values > MAX_YAML_VALUES:
            raise _refusal(f"expands past the limit of {MAX_YAML_VALUES:,} values", event)


def _check_repeated_keys(node: yaml.Node) -> None:
    """YAML would silently keep the last of two equal keys."""
    if isinstance(node, yaml.MappingNode):
        seen = set()
        for key, value in node.value:
            if str(key.value) in seen:
                raise _refusal(f"{key.value}: given twice", key)
            seen.add(str(key.value))
            _check_repeated_keys(value)
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _check_repeated_keys(item)
