"""Making sure that a server reads the whole prompt and passes on calls, before a reply counts.

A doubt is settled by one more request, which asks the server to show that it can.
"""

from __future__ import annotations

import re
from collections import defaultdict

from santoto.harness.ordering import Orders
from santoto.models.adapter import Adapter, Request
from santoto.models.faults import Fault
from santoto.models.window import FIX, PromptSize, WindowWatch
from santoto.store.events import now
from santoto.store.header import Header
from santoto.types import Reply, Tool, compact

FILLER = "we sell bread and cider to people in the square "
NOTE = Tool(
    "note",
    "Write a number down.",
    {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]},
)
TURNS_WITHOUT_A_CALL = 3
DENSE_CHARACTERS_PER_TOKEN, SPARSE_CHARACTERS_PER_TOKEN = 3, 6  # prompts and tools take about 4
CUT_PROMPT = "its server cuts the prompt without saying so, to about {:,} tokens. {}"
NO_TOOLS = (
    "it made no tool call, even when told to, so its server probably has no tool parser. For vLLM, "
    "pass --enable-auto-tool-choice and --tool-call-parser; for llama.cpp, --jinja and a template "
    "with tools. Or else the model cannot call tools"
)


class Inspector:
    """Watches one conversation, and adds what it finds to its adapter's `findings`."""

    def __init__(self, adapter: Adapter, orders: Orders, header: Header) -> None:
        self._adapter, self._orders, self._header = adapter, orders, header
        self._findings = adapter.findings
        self._findings.since = self._findings.since or now()
        self._first_turn: int | None = None
        # By host, since each counts with a tokenizer and a template of its own.
        self._watches: dict[str | None, WindowWatch] = defaultdict(WindowWatch)

    def forget_history(self) -> None:
        """The next request does not grow out of the last."""
        self._watches.clear()

    def recall(self, request: Request, reply: Reply) -> None:
        """Take in a reply that was accepted before."""
        if self._adapter.may_be_imitation and (tokens := reply.usage.get("tokens_in")):
            size = self._watches[reply.host].measure(request.system, request.messages, reply.usage)
            self._findings.counts[reply.host].note(tokens, size)

    def check(self, request: Request, reply: Reply, turn: int) -> None:
        """Raise a `Fault` if the server, and not the model, made this reply what it is."""
        if not self._adapter.may_be_imitation:
            return
        size = None
        if reply.usage.get("tokens_in"):
            size = self._watches[reply.host].measure(request.system, request.messages, reply.usage)
            self._check_prompt(request, reply, size, turn)
        self._first_turn = turn if self._first_turn is None else self._first_turn
        self._findings.has_called |= bool(reply.calls)
        if not self._findings.has_called and self._lacks_a_call(request, reply, size, turn):
            self._check_tools(request, turn)

    def _check_prompt(self, request: Request, reply: Reply, size: PromptSize, turn: int) -> None:
        counts, tokens = self._findings.counts[reply.host], reply.usage["tokens_in"] or 0
        doubt = counts.doubt(tokens, size)
        counts.note(tokens, size)
        if doubt == "possible":
            words = round(max(1.6 * tokens, min(size.characters / 2.5, 3 * tokens))) + 300
            system = FILLER * (words // len(FILLER.split())) + "\nAnswer in one word."
            probe = Request(system, [], request.messages[:1], request.conversation)
            answer = self._try(probe, turn, "a check that the server reads a long prompt")
            read = answer.usage.get("tokens_in") if answer else None
            # A server that refuses it does not cut in silence.
            if read is None or read >= 0.7 * words or counts.is_made_up(read):
                counts.proven_characters = round(1.3 * size.characters)
                return
            counts.peak = max(counts.peak, read)
        if doubt:
            self._findings.window = counts.peak
            self._condemn(CUT_PROMPT.format(counts.peak, FIX))

    def _lacks_a_call(
        self, request: Request, reply: Reply, size: PromptSize | None, turn: int
    ) -> bool:
        if not request.tools or reply.outcome not in ("text_only", "empty"):
            return False
        last_turn, late = self._header.last_turn, (self._first_turn or 0) + TURNS_WITHOUT_A_CALL - 1
        is_late = turn >= (late if last_turn is None else min(late, last_turn))
        is_doubtful = _shows_tools_lost(request, reply, size) or (size is None and is_late)
        if last_turn is None:  # words may do
            return is_doubtful
        may_be_told_not_to = self._header.kind == "agent" and reply.outcome != "empty"
        return is_late and (not may_be_told_not_to or is_doubtful)

    def _check_tools(self, request: Request, turn: int) -> None:
        messages = [self._adapter.user("Call note with n = 3.")]
        probe = Request("Use the tool.", [NOTE], messages, request.conversation)
        answer = self._try(probe, turn, "a check that the server passes on calls")
        if answer and answer.outcome in ("text_only", "empty") and not self._findings.has_called:
            self._condemn(NO_TOOLS)
        self._findings.has_called = True

    def _try(self, probe: Request, turn: int, why: str) -> Reply | None:
        try:
            answer = self._orders.buy_one(probe, turn)
        except Fault as fault:
            if fault.kind == "context_full":
                return None
            raise
        self._orders.write_off(answer, turn, why)
        return answer

    def _condemn(self, problem: str) -> None:
        self._findings.problem = f"{self._adapter.model.name}: {problem}"
        raise Fault("rejected", self._findings.problem)


def _shows_tools_lost(request: Request, reply: Reply, size: PromptSize | None) -> bool:
    """Whether a reply has a call in its text, or a count too low to hold the tools."""
    names = "|".join(re.escape(tool.name) for tool in request.tools)
    if re.search(rf"""["'=<>\[]({names})\b|\b({names})\s*[({{]""", reply.text):
        return True
    if size is None:
        return False
    tokens, tools = reply.usage["tokens_in"] or 0, compact([vars(tool) for tool in request.tools])
    fits_the_rest = size.fewest <= tokens <= size.characters / DENSE_CHARACTERS_PER_TOKEN
    is_low = tokens < (size.characters + len(tools)) / SPARSE_CHARACTERS_PER_TOKEN
    return fits_the_rest and is_low and len(request.messages) == 1
