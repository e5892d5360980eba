"""Making sure that a server reads the whole prompt and passes on calls: in a run, or by `check`.

Ollama cuts a prompt to its window, and vLLM without a tool parser returns a call as text. Neither
says so. A doubt is settled by one more request, which asks the server to show that it can.
"""

from __future__ import annotations

import math
import re
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple, NoReturn

from santoto.display import dollars
from santoto.harness.ordering import Orders
from santoto.models.adapter import Adapter, Request
from santoto.models.faults import Fault
from santoto.models.model import Model
from santoto.models.prices import dig, fewest_tokens
from santoto.store.events import ReplyEvent, StopEvent, now, only, replies_in
from santoto.store.header import Header
from santoto.store.journal import Journal
from santoto.store.summary import activity, spent_in
from santoto.types import Json, Reply, Tool, compact

FILLER = "we sell bread and cider to people in the square "
FILLED_MESSAGES = 40  # of a long prompt
NOTE = Tool(
    "note",
    "Write a number down.",
    {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]},
)
SMALLEST_WINDOW = 256  # tokens
TEMPLATE_SLACK = 8  # tokens that a chat template may add to one prompt and not to the next
TURNS_WITHOUT_A_CALL = 3
DENSE, SPARSE = 3, 6  # characters a token; prompts and tools take about 4
CUTS = "its server cuts the prompt without saying so"
LARGER_WINDOW = (
    "Give the server a larger context (for Ollama, restart it with OLLAMA_CONTEXT_LENGTH=65536), "
    "or the model a shorter memory="
)
NO_TOOLS = (
    "it made no tool call, even when told to, so its server probably has no tool parser. For vLLM, "
    "pass --enable-auto-tool-choice and --tool-call-parser; for llama.cpp, --jinja and a template "
    "with tools. Or else the model cannot call tools"
)
# The limits of `check`.
BUDGET = 0.02
MAX_REQUESTS = 4
MAX_TOKENS = 2048
MOST_WORDS = 20_000  # a terse game's history is about this long by closing time
FEWEST_WORDS = 5_000  # just over Ollama's default window


def least_count(request: Request) -> int:
    """The fewest prompt tokens that a server can count, if it reads all of this request."""
    return sum(map(fewest_tokens, [request.system, *map(_kept_text, request.messages)]))


def long_prompt(adapter: Adapter, words: int, conversation: str) -> Request:
    """A history of at least this many words, which a server may cut in any of the usual ways."""
    text = FILLER * math.ceil(words / FILLED_MESSAGES / len(FILLER.split()))
    history = [adapter.user(text), *adapter.assistant("Noted.", [])] * FILLED_MESSAGES
    # No other prompt begins like it, since some servers do not count what they have cached.
    system = f"{now()}. Answer in one word."
    return Request(system, [], [*history, adapter.user("Say: OK")], conversation)


class Inspector:
    """Watches one conversation, and adds what it finds to its adapter's `findings`."""

    def __init__(self, adapter: Adapter, orders: Orders, journal: Journal) -> None:
        self._adapter, self._orders, self._header = adapter, orders, journal.header
        # A server that cut this run's prompt must show that it has been mended.
        self._was_cut = any(CUTS in (stop.reason or "") for stop in only(StopEvent, journal.events))
        self._findings = adapter.findings
        self._findings.since = self._findings.since or now()
        self._growth = _Growth()
        self._first_turn: int | None = None

    def recall(self, request: Request, reply: Reply) -> None:
        """Take in a reply that was accepted before."""
        if self._adapter.may_be_imitation and (tokens := reply.usage.get("tokens_in")):
            self._note(request, reply, tokens)

    def check(self, request: Request, reply: Reply, turn: int) -> None:
        """Raise a `Fault` if the server, and not the model, made this reply what it is."""
        if not self._adapter.may_be_imitation:
            return
        if tokens := reply.usage.get("tokens_in"):
            self._check_prompt(request, reply, tokens, turn)
        self._findings.has_called |= bool(reply.calls)
        if not self._findings.has_called and self._misses_a_call(request, reply, turn):
            self._check_tools(turn)

    def _note(self, request: Request, reply: Reply, tokens: int) -> bool:
        """Remember a count, and say whether it has failed to grow with the conversation."""
        surplus = tokens - least_count(request)
        if surplus >= 0:
            self._findings.lengths[reply.host].setdefault(tokens, set()).add(_length(request))
        return self._growth.has_stalled(request, reply, surplus)

    def _check_prompt(self, request: Request, reply: Reply, tokens: int, turn: int) -> None:
        lengths = self._findings.lengths[reply.host]
        is_constant = lengths.keys() == {tokens}
        has_stalled = self._note(request, reply, tokens)
        peak = max([tokens, *lengths])
        is_at_a_window = tokens == peak and _is_a_usual_window(tokens)
        # Where the history is limited, dropped messages show only as counts just under a window.
        if self._growth.was_shortened and len(request.messages) > 1 and len(lengths) > 1:
            is_at_a_window |= _is_a_usual_window(tokens, short=tokens // 20)
        # A server that always gives one figure is not counting, unless that figure is a window.
        if not self._was_cut and (peak < SMALLEST_WINDOW or (is_constant and not is_at_a_window)):
            return
        is_too_low = tokens < least_count(request)
        if is_too_low and tokens >= max(peak / 2, SMALLEST_WINDOW):  # fewer may be what is uncached
            self._condemn_window(peak)
        is_odd = is_too_low or has_stalled or (tokens == peak and _are_unlike(lengths[tokens]))
        is_doubtful = is_odd or is_at_a_window or self._was_cut
        if is_doubtful and _length(request) > self._findings.read_whole[reply.host]:
            self._check_window(request, tokens, is_odd, reply.host, turn)

    def _check_window(
        self, request: Request, tokens: int, is_odd: bool, host: str | None, turn: int
    ) -> None:
        """Send well over what the doubtful prompt had, to clear somewhat longer ones too."""
        length, is_whole = _length(request), tokens >= least_count(request)
        size = tokens if is_whole else length / SPARSE
        needed = 1.1 * (tokens if is_whole else length / DENSE)  # a window that surely held it
        words = round(max(1.6 * size, min(length / 2.5, 3 * size))) + 300
        probe = long_prompt(self._adapter, words, self._header.id)
        answer = self._try(probe, turn, "a check that the server reads a long prompt")
        read = answer and answer.usage.get("tokens_in")  # one that refuses does not cut in silence
        room = 1.3  # as a multiple of this prompt
        if read and read < least_count(probe):
            counts = list(self._findings.lengths[host])
            peak = max(read, tokens, *counts)
            # A figure that it gave before, far below its highest, is no measure of a window.
            is_made_up = read in counts and read < peak / 2 and not _is_a_usual_window(read)
            if read > needed and not (is_odd and is_whole):
                room = min(room, read / needed)
            elif read < 0.9 * tokens and not is_odd:  # it kept less of the probe than of this
                room = 1
            elif not is_made_up:
                self._condemn_window(peak)
        self._findings.read_whole[host] = round(room * length)

    def _misses_a_call(self, request: Request, reply: Reply, turn: int) -> bool:
        """Whether a server that has passed on no call so far should have done so by now."""
        self._first_turn = turn if self._first_turn is None else self._first_turn
        if not request.tools or reply.outcome not in ("text_only", "empty"):
            return False
        last_turn = self._header.last_turn
        is_late = turn - self._first_turn + 1 >= TURNS_WITHOUT_A_CALL or turn == last_turn
        has_no_count = not reply.usage.get("tokens_in")
        is_doubtful = _shows_tools_lost(request, reply) or (is_late and has_no_count)
        if last_turn is None:  # in a conversation, words may do
            return is_doubtful
        may_be_told_not_to = self._header.kind == "agent" and reply.outcome != "empty"
        return is_late and (is_doubtful or not may_be_told_not_to)

    def _check_tools(self, turn: int) -> None:
        messages = [self._adapter.user("Call note with n = 3.")]
        probe = Request("Use the tool.", [NOTE], messages, self._header.id)
        answer = self._try(probe, turn, "a check that the server passes on calls")
        if answer and answer.outcome in ("text_only", "empty") and not self._findings.has_called:
            self._condemn(NO_TOOLS)
        self._findings.has_called = True

    def _try(self, probe: Request, turn: int, why: str) -> Reply | None:
        """The reply, which is paid for and not used, or None if the request does not fit."""
        try:
            answer = self._orders.buy_one(probe, turn)
        except Fault as fault:
            if fault.kind == "context_full":
                return None
            raise
        self._orders.write_off(answer, turn, why)
        return answer

    def _condemn_window(self, tokens: int) -> NoReturn:
        self._findings.window = tokens
        self._condemn(f"{CUTS}, to about {tokens:,} tokens. {LARGER_WINDOW}")

    def _condemn(self, problem: str) -> NoReturn:
        self._findings.problem = f"{self._adapter.model.name}: {problem}"
        raise Fault("rejected", self._findings.problem)


class _Mark(NamedTuple):
    host: str | None
    surplus: int  # of a prompt's count over its `least_count`
    written: int  # the model's tokens in that prompt since the user last spoke


class _Growth:
    """One conversation's counts, whose surplus can only rise as its history grows.

    The exception is that once the user speaks, a chat template may drop the model's reasoning.
    """

    def __init__(self) -> None:
        self._last = Request("", [], [], "")
        self._marks: list[_Mark] = []
        self._written = 0
        self.was_shortened = False  # whether the last request left out some of the one before

    def has_stalled(self, request: Request, reply: Reply, surplus: int) -> bool:
        """Note a request, and say whether its surplus is below an earlier one's."""
        last, known = self._last, len(self._last.messages)
        is_same_setting = (request.system, request.tools) == (last.system, last.tools)
        self.was_shortened = request.messages[:known] != last.messages
        if not is_same_setting or self.was_shortened:
            self._marks, self._written = [], 0
        elif any(map(_is_the_users, request.messages[known:])):
            self._marks = [_Mark(m.host, m.surplus - m.written, 0) for m in self._marks]
            self._written = 0
        earlier = (mark.surplus for mark in self._marks if mark.host == reply.host)
        has_stalled = surplus < max(earlier, default=surplus) - TEMPLATE_SLACK
        mark = _Mark(reply.host, surplus, self._written)
        self._last, self._marks = request, [mark] if has_stalled else [*self._marks, mark]
        self._written += reply.usage.get("tokens_out") or reply.usage.get("estimated_out") or 0
        return has_stalled


def _is_the_users(message: Json) -> bool:
    return message.get("role") == "user" and isinstance(message["content"], str)


def _kept_text(message: Json) -> str:
    """What every chat template keeps of a message of Chat Completions, Responses or Messages."""
    if message.get("role") in ("user", "tool"):
        return str(message["content"])
    calls = [message, *(dig(call, "function") for call in message.get("tool_calls") or [])]
    return str(message.get("output") or " ".join(str(dig(c, "arguments") or "") for c in calls))


def _length(request: Request) -> int:
    """In characters."""
    return len(compact([request.system, [vars(tool) for tool in request.tools], request.messages]))


def _is_a_usual_window(tokens: int, short: int = 2) -> bool:
    """Whether a count is at a power of two, or at most so many short of one."""
    return (1 << (tokens - 1).bit_length()) - tokens <= short


def _are_unlike(lengths: set[int]) -> bool:
    """Whether prompts of these lengths would hardly have the same count by chance."""
    return len(lengths) >= 3 or max(lengths) - min(lengths) >= 250


def _shows_tools_lost(request: Request, reply: Reply) -> bool:
    """Whether a reply has a call in its text, or an opening's count has no room for the tools."""
    names = "|".join(re.escape(tool.name) for tool in request.tools)
    if re.search(rf"""["'=<>\[]({names})\b|\b({names})\s*[({{]""", reply.text):
        return True
    tokens = reply.usage.get("tokens_in")
    if not tokens or len(request.messages) > 1:
        return False
    without_tools = _length(replace(request, tools=[]))
    return least_count(request) <= tokens < min(without_tools / DENSE, _length(request) / SPARSE)


def check(model: Model) -> tuple[bool, str]:
    """Whether a model made a tool call in each of two turns, and an account of it.

    A server that may cut prompts silently is also sent a long one. Errors are not retried, and no
    request follows once two cents are spent.
    """
    model = replace(model, max_tokens=model.max_tokens or MAX_TOKENS)
    journal = Journal(Header.new(model.setup, {"benchmark": "check", "seed": 0, "repeat": 0}))
    with closing(model.connect()) as adapter:
        orders = Orders(adapter, journal, type(adapter).send, "reply")
        turns = _play(adapter, orders, journal)
        is_cut, context = _probe(adapter, orders, journal)
    replies, totals = replies_in(journal.events), activity(journal.events)
    if adapter.may_be_imitation and all(r.outcome in ("text_only", "empty") for r in replies):
        verdict = f"answers, but {NO_TOOLS}"
    elif turns < 2:
        verdict = "answers, but did not call the tool in both turns"
    elif is_cut:
        verdict = "answers, but its server cuts long prompts without saying so"
    else:
        verdict = "works"
    cost = dollars(totals["cost_usd"])
    lines = [
        f"{model.name} {verdict}.",
        f"Answered as: {replies[-1].model}",
        f"Replies: {', '.join(reply.outcome for reply in replies)}",
        f"Reasoning recorded: {'yes' if any(reply.reasoning for reply in replies) else 'no'}",
        f"Context: {context}" if context else "",
        f"Tokens: {totals['tokens_in']} in, {totals['tokens_out']} out. Cost: {cost}",
    ]
    return verdict == "works", "\n".join(filter(None, lines))


def _play(adapter: Adapter, orders: Orders, journal: Journal) -> int:
    """Count the turns with a call. The second sends back the first's reasoning, call and result."""
    messages: list[Json] = []
    turns = 0
    for _ in range(MAX_REQUESTS):
        messages = [*messages, adapter.user(f"Call note with n = {17 + turns} * 3.")]
        reply = orders.buy(Request("Use the tool.", [NOTE], messages, journal.header.id), turns)
        journal.append(ReplyEvent.of(replace(reply, billed=True), turns))
        messages = messages + reply.native
        if reply.outcome == "ok":
            messages += adapter.results([(call, {"ok": True}) for call in reply.calls])
            turns += 1
        if turns == 2 or spent_in(journal.events) > BUDGET:
            break
    return turns


def _probe(adapter: Adapter, orders: Orders, journal: Journal) -> tuple[bool, str]:
    """Whether a long history is cut, and what was seen."""
    if not adapter.may_be_imitation:
        return False, ""
    words = _affordable_words(adapter, activity(journal.events))
    if words < FEWEST_WORDS:
        return False, "not tried, since a long prompt would cost over two cents"
    probe = long_prompt(adapter, words, journal.header.id)
    try:
        reply = orders.buy_one(probe, 0)
    except Fault as fault:
        if fault.kind == "context_full":
            return False, f"under {words:,} tokens, so a game would lose history. {LARGER_WINDOW}"
        return False, f"a prompt of {words:,} words brought no reply: {fault}"
    orders.write_off(reply, 0, "only its count was wanted")
    read = reply.usage.get("tokens_in")
    earlier = {(each.usage or {}).get("tokens_in") for each in replies_in(journal.events)}
    if read is None or earlier == {read}:
        return False, "unknown, since the server does not count tokens"
    if read < least_count(probe):
        return True, f"only {read:,} tokens were read of {words:,} words. {LARGER_WINDOW}"
    return False, f"a prompt of {read:,} tokens was read whole"


def _affordable_words(adapter: Adapter, spent: Json) -> int:
    if spent["cost_usd"] == 0:
        return MOST_WORDS
    if spent["cost_usd"] is None or not spent["tokens_in"]:
        return MOST_WORDS if adapter.is_on_this_machine else FEWEST_WORDS
    at_most_a_word = spent["cost_usd"] / spent["tokens_in"]
    return min(int((BUDGET - spent["cost_usd"]) / at_most_a_word), MOST_WORDS)
