"""Noticing a server that cuts the prompt to its window without saying so, as Ollama does."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from santoto.models.prices import Usage, dig, fewest_tokens
from santoto.types import Json, compact

FIX = (
    "Give the server a larger context (for Ollama, restart it with OLLAMA_CONTEXT_LENGTH=65536), "
    "or the model a shorter memory="
)
NOTICEABLE_CHARACTERS = 250
MOST_CHARACTERS_PER_TOKEN = 10  # no tokenizer packs reports and JSON this tightly
SMALLEST_WINDOW = 256
PINNED_PROMPTS = 3  # of different lengths, that all have the highest count
WINDOW_SLACK = 2  # tokens by which a cut prompt may fall short of its window


class PromptSize(NamedTuple):
    """What was sent in one request."""

    characters: int  # without the tools'
    fewest: int  # tokens, in the parts that every chat template keeps
    has_stalled: bool  # whether its count has failed to grow with its history


class Counts:
    """The counts of prompt tokens that one server has given."""

    def __init__(self) -> None:
        self.peak = 0
        self.proven_characters = 0  # a prompt up to this long is known to be read whole
        self._seen: set[int] = set()
        self._sizes_at_peak: set[int] = set()
        self._plausible: set[int] = set()

    def note(self, tokens: int, size: PromptSize) -> None:
        """Add a request's count."""
        self._seen.add(tokens)
        if tokens >= size.fewest:
            self._plausible.add(tokens)
        if tokens > self.peak:
            self.peak, self._sizes_at_peak = tokens, set()
        if tokens == self.peak:
            self._sizes_at_peak.add(size.characters)

    def is_made_up(self, tokens: int) -> bool:
        """Whether a long prompt's count is one that was given before, far below the highest."""
        return tokens in self._plausible and tokens < self.peak / 2 and not _is_a_window(tokens)

    def doubt(self, tokens: int, size: PromptSize) -> Literal["certain", "possible"] | None:
        """Whether this count, which is not yet noted, shows a cut."""
        is_at_a_window = _is_a_window(tokens) and tokens >= self.peak
        # A server that always gives one figure is not counting, unless that figure is a window.
        is_fixed = self._seen == self._plausible == {tokens} and not is_at_a_window
        if is_fixed or max(tokens, self.peak) < SMALLEST_WINDOW:
            return None
        is_too_low = tokens < size.fewest
        if is_too_low and tokens >= self.peak / 2:  # far fewer may be the uncached part alone
            return "certain"
        if size.characters <= self.proven_characters:
            return None
        sizes = self._sizes_at_peak | {size.characters}
        is_pinned = tokens == self.peak and (
            max(sizes) - min(sizes) >= NOTICEABLE_CHARACTERS or len(sizes) >= PINNED_PROMPTS
        )
        is_suspect = is_too_low or size.has_stalled or is_pinned or is_at_a_window
        return "possible" if is_suspect else None


@dataclass
class Findings:
    """What one call's runs have learnt of a model's server."""

    counts: dict[str | None, Counts] = field(default_factory=lambda: defaultdict(Counts))
    has_called: bool = False
    problem: str | None = None  # once one run finds it, why no other may go on
    window: int | None = None  # to which it cuts prompts
    since: str = ""  # the time of the first request

    def spoils(self, at: str, usage: Usage) -> bool:
        """Whether the problem may have touched a reply before it was found."""
        is_near_window = (usage.get("tokens_in") or 0) >= 0.95 * (self.window or 0)
        return bool(self.problem) and at >= self.since and is_near_window


class _Measure(NamedTuple):
    first: Json  # the message that the history began with
    heard: int  # characters that every chat template keeps: the user's and the tools'
    said: int  # the model's own characters
    called: int  # those in its calls' arguments, which every template keeps too
    said_this_turn: int  # those since the user last spoke, whose reasoning a template may drop
    last_user: Json  # the message with which the user last spoke
    tokens: int
    thought: int = 0  # this turn's tokens of reasoning, which the history may hold only in summary


class WindowWatch:
    """Holds one conversation's counts of prompt tokens against how much it has grown."""

    def __init__(self) -> None:
        self._measures: list[_Measure] = []
        self._sizes: dict[int, tuple[Json, int, int]] = {}
        self._last_reasoning = 0

    def measure(self, system: str, messages: list[Json], usage: Usage) -> PromptSize:
        """Note a request that has a count."""
        now, earlier = self._measure(messages, usage["tokens_in"] or 0), self._measures
        if earlier and earlier[-1].last_user is now.last_user:
            now = now._replace(thought=earlier[-1].thought + self._last_reasoning)
        has_stalled = any(_has_stalled(then, now) for then in earlier)
        self._measures = [now] if has_stalled else [*earlier, now]
        self._last_reasoning = usage.get("tokens_reasoning") or 0
        fewest = fewest_tokens(system) + sum(self._sizes[id(message)][2] for message in messages)
        return PromptSize(len(system) + now.heard + now.said, fewest, has_stalled)

    def _measure(self, messages: list[Json], tokens: int) -> _Measure:
        heard = said = called = said_this_turn = 0
        last_user = messages[0]
        for message in messages:
            if id(message) not in self._sizes:  # holding on to it keeps its id from being reused
                words = compact(_words_of(message))
                fewest = 0 if _is_the_models(message) else fewest_tokens(words)
                self._sizes[id(message)] = message, len(words), fewest
            size = self._sizes[id(message)][1]
            if _is_the_models(message):
                said, said_this_turn = said + size, said_this_turn + _reasoning_size(message)
                called += _arguments_size(message)
            else:
                heard += size
            if message.get("role") == "user" and isinstance(message["content"], str):
                said_this_turn, last_user = 0, message
        return _Measure(messages[0], heard, said, called, said_this_turn, last_user, tokens)


def _is_the_models(message: Json) -> bool:
    """In the form of Chat Completions, Responses or Messages."""
    is_result = message.get("type") == "function_call_output"
    return not is_result and message.get("role") not in ("user", "tool")


def _words_of(message: Json) -> object:
    return message if _is_the_models(message) else message.get("content", message.get("output"))


def _reasoning_size(message: Json) -> int:
    names = ("content", "reasoning", "reasoning_content", "summary", "encrypted_content")
    return sum(len(str(message.get(name) or "")) for name in names)


def _arguments_size(message: Json) -> int:
    calls = [dig(call, "function") for call in message.get("tool_calls") or []]
    return sum(len(str(dig(call, "arguments") or "")) for call in [message, *calls])


def _has_stalled(then: _Measure, now: _Measure) -> bool:
    grown = now.heard + now.called - then.heard - then.called
    may_be_gone = 0.0  # tokens
    if then.first is not now.first:
        may_be_gone = max(then.said / 2, then.thought)
    elif then.last_user is not now.last_user:
        may_be_gone = max(then.said_this_turn / 2, then.thought)
    least = then.tokens - may_be_gone + grown / MOST_CHARACTERS_PER_TOKEN
    return grown >= NOTICEABLE_CHARACTERS and now.tokens < least


def _is_a_window(tokens: int) -> bool:
    """Whether a count is at a power of two, as most windows are."""
    return any((tokens + short).bit_count() == 1 for short in range(WINDOW_SLACK + 1))
