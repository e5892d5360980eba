"""Noticing a server that cuts the prompt to its window without saying so, as Ollama does."""

from __future__ import annotations

from typing import NamedTuple

from santoto.models.usage import Usage
from santoto.types import Json, compact

FIX = (
    "Give the server a larger context (for Ollama, restart it with OLLAMA_CONTEXT_LENGTH=65536), "
    "or the model a shorter memory="
)
NOTICEABLE_CHARACTERS = 250
MOST_CHARACTERS_PER_TOKEN = 10  # no tokenizer packs reports and JSON this tightly
MOST_PREAMBLE_TOKENS = 20_000  # the system prompt and tools, which are not among the messages
WINDOW_SLACK = 8  # tokens by which a cut prompt may fall short of its window


class _Measure(NamedTuple):
    first: Json  # the message that the history began with
    heard: int  # characters that every chat template keeps: the user's and the tools'
    said: int  # the model's own characters
    said_this_turn: int  # those since the user last spoke, whose reasoning a template may drop
    last_user: Json  # the message with which the user last spoke
    tokens: int
    thought: int = 0  # this turn's tokens of reasoning, which the history may hold only in summary


class WindowWatch:
    """Holds one conversation's counts of prompt tokens against how much it has grown."""

    def __init__(self) -> None:
        self._measures: list[_Measure] = []
        self._sizes: dict[int, tuple[Json, int]] = {}
        self._counts_truly = False
        self._last_reasoning = 0
        self._last_stall: tuple[int, int] | None = None  # the highest count, and `heard`, by then
        self.suspected = False

    def is_cut(self, messages: list[Json], usage: Usage) -> bool:
        """Note a request. One stall only sets `suspected`: a gateway may have changed tokenizer."""
        if not (tokens := usage.get("tokens_in")):
            return False
        now, earlier = self._measure(messages, tokens), self._measures
        if earlier and earlier[-1].last_user is now.last_user:
            now = now._replace(thought=earlier[-1].thought + self._last_reasoning)
        self._measures, self._last_reasoning = [*earlier, now], usage.get("tokens_reasoning") or 0
        if earlier and _is_pinned(earlier[-1], now):
            self.suspected = True
            return True
        # A server that always gives one figure is not counting, unless that figure is a window.
        has_grown = bool(earlier) and tokens > earlier[-1].tokens
        self._counts_truly |= has_grown and tokens < now.heard + now.said + MOST_PREAMBLE_TOKENS
        if not (self._counts_truly or _is_a_window(tokens)):
            return False
        peak = max(each.tokens for each in self._measures)
        # Far fewer is a count of the uncached part alone. A cut prompt still fills the window.
        if tokens < peak / 2 or not any(_has_stalled(then, now) for then in earlier):
            return False
        before, self._last_stall = self._last_stall, (peak, now.heard)
        self._measures, self.suspected = [now], True
        if before is None:
            return False
        return peak <= before[0] + abs(now.heard - before[1]) / MOST_CHARACTERS_PER_TOKEN

    def _measure(self, messages: list[Json], tokens: int) -> _Measure:
        heard = said = said_this_turn = 0
        last_user = messages[0]
        for message in messages:
            if id(message) not in self._sizes:  # holding on to it keeps its id from being reused
                self._sizes[id(message)] = message, len(compact(_words_of(message)))
            size = self._sizes[id(message)][1]
            if _is_the_models(message):
                said, said_this_turn = said + size, said_this_turn + _reasoning_size(message)
            else:
                heard += size
            if message.get("role") == "user" and isinstance(message["content"], str):
                said_this_turn, last_user = 0, message
        return _Measure(messages[0], heard, said, said_this_turn, last_user, tokens)


def _is_the_models(message: Json) -> bool:
    """In the form of Chat Completions, Responses or Messages."""
    is_result = message.get("type") == "function_call_output"
    return not is_result and message.get("role") not in ("user", "tool")


def _words_of(message: Json) -> object:
    return message if _is_the_models(message) else message.get("content", message.get("output"))


def _reasoning_size(message: Json) -> int:
    names = ("content", "reasoning", "reasoning_content", "summary", "encrypted_content")
    return sum(len(str(message.get(name) or "")) for name in names)


def _is_pinned(then: _Measure, now: _Measure) -> bool:
    """A longer history with the very same count, at a window's size, is no change of tokenizer."""
    is_longer = then.first is now.first and now.heard > then.heard
    return is_longer and now.tokens == then.tokens and _is_a_window(now.tokens)


def _has_stalled(then: _Measure, now: _Measure) -> bool:
    grown = now.heard - then.heard
    may_be_gone = 0.0  # tokens
    if then.first is not now.first:
        may_be_gone = max(then.said / 2, then.thought)
    elif then.last_user is not now.last_user:
        may_be_gone = max(then.said_this_turn / 2, then.thought)
    least = then.tokens - may_be_gone + grown / MOST_CHARACTERS_PER_TOKEN
    return grown >= NOTICEABLE_CHARACTERS and now.tokens < least


def _is_a_window(tokens: int) -> bool:
    """Whether a count is at a usual size of window: 512, 1,024 or a multiple of 2,048."""
    shortfalls = (512 - tokens, 1_024 - tokens, -tokens % 2_048)
    return any(0 <= shortfall <= WINDOW_SLACK for shortfall in shortfalls)
