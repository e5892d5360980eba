"""Keeping keys out of journals, warnings and tables."""

from __future__ import annotations

import base64
import os
import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from santoto.types import digest

MASK = "[key]"
_NAMES_A_KEY = re.compile(r"api.?key|authorization|secret|password|(auth|access).?token", re.I)
_MAY_NAME_A_KEY = re.compile(r"(key|token|auth|credentials?|cookie|signature|bearer|jwt)$", re.I)
_NAMES_A_MODELS_TOKEN = re.compile(r"(stop|end|start|eos|bos|eot|pad|sep|unk|mask).?token$", re.I)
_PLAIN_HEADERS = re.compile(r"(-beta|-version|^content-type|^accept|referer|^x-title)$", re.I)
_KEY_SHAPES = re.compile(
    r"\b(sk-|xai-|gsk_|hf_|AIza)[\w*.-]{6,}|(?<=://)[^/@\s]+(?=@)|(?<=Bearer )[\w.~+/=-]{12,}"
)
_SHORTEST_KEY = 6  # a shorter one is a placeholder, and would be found in ordinary words
_TELLING_PART = 8  # characters of a key in a row
_WORD = re.compile(r"[\w.~+/=%\\-]+")
HEADER_VARIABLES = ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS")  # which the SDKs read


def without_keys(option: Any, name: str = "", is_header: bool = False) -> Any:
    """An option as it may be recorded.

    A value that is named as a key is masked, so that a new key is the same player. One that only
    may be a key becomes a digest, so that unlike settings are still told apart.
    """
    if _NAMES_A_KEY.search(name):
        return MASK
    holds_headers = name.lower().endswith(("headers", "query"))
    if isinstance(option, dict):
        return {key: without_keys(item, key, holds_headers) for key, item in option.items()}
    if isinstance(option, list):
        return [without_keys(item, name, is_header or holds_headers) for item in option]
    return _recorded(option, name, is_header) if isinstance(option, str) else option


def _recorded(text: str, name: str, is_header: bool) -> str:
    hidden = f"[hidden {digest(text)[:6]}]"
    if len(text) >= 8 and _MAY_NAME_A_KEY.search(name) and not _NAMES_A_MODELS_TOKEN.search(name):
        is_named_plainly = _MAY_NAME_A_KEY.fullmatch(name)  # unlike `adapter_key` or `think_token`
        return MASK if is_header or is_named_plainly or _is_like_a_key(text) else hidden
    if is_header:
        return text if _PLAIN_HEADERS.search(name) else hidden
    has_query = "://" in text and "?" in text
    return hidden if has_query or _is_like_a_key(text) else text


def _is_like_a_key(text: str) -> bool:
    return bool(_KEY_SHAPES.search(text)) or _looks_random(text)


def _looks_random(text: str) -> bool:
    words = re.findall(r"[A-Za-z0-9]{16,}", text)
    return any(not word.isalpha() and not word.isdigit() for word in words)


def _is_no_word(text: str) -> bool:
    """Whether it is unlike a placeholder such as "lm-studio", or a name in a header."""
    is_mixed = re.search(r"\d", text) and re.search("[A-Za-z]", text)
    return len(text) >= (_TELLING_PART if is_mixed else 16)


class Secrets:
    """Some keys, and those in a model's address and options. A server may echo any spelling."""

    def __init__(self, keys: Collection[str], addresses: Iterable[str], options: list[Any]) -> None:
        options = [*options, *({"headers": each} for each in _headers_from_environment())]
        found = {*keys, *_hidden(options, without_keys(options))}
        found |= {text for address in addresses for text in _in_address(address)}
        found |= {word for text in found for word in text.split()[1:]}  # as in "Bearer KEY"
        words = {word for text in found for word in _words_in(text) if _is_no_word(word)}
        found |= words
        found |= {base64.b64encode(text.encode(errors="replace")).decode() for text in found}
        long = sorted((text for text in found if len(text) >= _SHORTEST_KEY), key=len, reverse=True)
        self._parts = {part for word in words for part in _parts_of(word)}
        self._patterns = {text: re.compile("".join(map(_any_spelling, text))) for text in long}
        self._sure_keys = [
            text
            for text in long
            if _looks_random(text)
            or _KEY_SHAPES.match(text)
            or (text in keys and _is_no_word(text))
        ]

    def mask_error(self, text: str) -> str:
        """An error's text, without these keys, parts of them, or anything shaped like one."""
        for pattern in self._patterns.values():
            text = pattern.sub(MASK, text)
        return _KEY_SHAPES.sub(MASK, _WORD.sub(self._mask_part, text))

    def _mask_part(self, word: re.Match[str]) -> str:
        unescaped = unquote(word[0]).replace("\\", "")
        return word[0] if self._parts.isdisjoint(_parts_of(unescaped)) else MASK

    def mask_reply(self, text: str) -> str:
        """A reply, changed only where it holds one of the keys that could be nothing else."""
        for key in self._sure_keys:
            text = self._patterns[key].sub(MASK, text)
        return text


def _headers_from_environment() -> Iterator[dict[str, str]]:
    for variable in HEADER_VARIABLES:
        for line in os.environ.get(variable, "").splitlines():
            name, _, value = line.partition(":")
            yield {name.strip(): value.strip()}


def _words_in(value: str) -> list[str]:
    """The pieces of a value such as JSON or a cookie, with and without any `name=`."""
    words = _WORD.findall(re.sub(r"://[^\s\"]*", " ", value))  # an address is read by its parts
    return words + [word.partition("=")[2] for word in words]


def _parts_of(word: str) -> Iterator[str]:
    return (word[end - _TELLING_PART : end] for end in range(_TELLING_PART, len(word) + 1))


def _any_spelling(character: str) -> str:
    """As itself, or escaped for JSON, an address or HTML, once or several times."""
    if character.isalnum() and character.isascii():
        return character
    code = ord(character)
    escapes = rf"\\{{1,8}}u{code:04x}|%(?:25)*{code:02x}|&#(?:{code}|x{code:x});|&[a-z]{{2,6}};"
    return rf"(?i:\\{{0,8}}{re.escape(character)}|{escapes})"


def _in_address(address: str) -> Iterator[str]:
    try:
        parts = urlsplit(address if "//" in address else f"//{address}")
    except ValueError:
        yield address
        return
    credentials = unquote(parts.netloc.rpartition("@")[0])
    yield from (credentials, *credentials.split(":", 1))
    for name, value in parse_qsl(parts.query.replace("+", "%2B")):
        if not _PLAIN_HEADERS.search(name):
            yield value
    yield from filter(_looks_random, parts.path.split("/"))


def _hidden(option: Any, recorded: Any) -> Iterator[str]:
    """The texts in an option that are not recorded as they are."""
    if isinstance(option, dict | list):
        for place in option if isinstance(option, dict) else range(len(option)):
            yield from _hidden(option[place], MASK if recorded == MASK else recorded[place])
    elif isinstance(option, str) and option != recorded:
        yield option
        if "://" in option:
            yield from _in_address(option)
