"""One client's connection to a run. The journal is the only state, so any process can go on."""

from __future__ import annotations

import logging
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from santoto.flow.runs.episode import Dialogue
from santoto.harness.episode import Episode, Observation
from santoto.store.journal import Locked
from santoto.types import Call, Json, Reply, Tool, compact


def _taking(**properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties)}


START = Tool(
    "start_episode",
    "Call this first, and again after reconnecting. It returns your instructions and all that has "
    "happened so far. It costs no turn and restarts nothing.",
    _taking(),
)
TOGETHER = Tool(
    "call_together",
    "Make several calls in order, as one reply. A call made on its own is a whole reply, even if "
    "you send it in parallel with others.",
    _taking(
        calls={
            "type": "array",
            "items": _taking(name={"type": "string"}, arguments={"type": "object"}),
        }
    ),
)
SAY = Tool(
    "say_to_user",
    "Say something to the user whom you are helping, who hears nothing else that you write, and "
    "get their answer. This is a whole reply, and cannot go in call_together.",
    _taking(text={"type": "string"}),
)
ADVICE = {
    TOGETHER.name: 'Example: {"calls":[{"name":"a_tool","arguments":{}}]}',
    SAY.name: 'Example: {"text":"Hello."}',
}


def as_reply(call: Call, ours: list[Tool]) -> Reply:
    """The reply that a model would have made in place of this call."""
    arguments = call.arguments or {}
    if call.name not in [tool.name for tool in ours]:
        return Reply(calls=[call])  # the benchmark judges it, as it would a model's
    if call.name == SAY.name and isinstance(text := arguments.get("text"), str):
        return Reply(text=text)
    if call.name == TOGETHER.name and _are_calls(calls := arguments.get("calls")):
        return Reply(calls=[Call(each["name"], each.get("arguments")) for each in calls or []])
    return Reply(calls=[call], outcome="malformed")


def _are_calls(calls: object) -> bool:
    return isinstance(calls, list) and all(
        isinstance(each, dict) and isinstance(each.get("name"), str) for each in calls
    )


CAVEAT = (
    "played over MCP by an outside assistant, which may have had other tools, instructions or "
    "memory"
)
NOT_STARTED = f"Not run. Call {START.name} first: it tells you where things stand."
GO_ON = "Keep going, without waiting for anyone, until you are told that the run is over."
RESUMED = "So far, and not to be done again:"
OVER = "The run is over and saved. Make no more calls."
WAS_OVER = (
    "This run is already over and saved, and cannot be played again. For another, the person "
    "who set up this server can change its --seed or --repeat."
)
BUSY = f"Another client is playing this run. Close that one, then call {START.name} again."
BROKEN = f"The run could not be read or saved; the server's log says why. Try {START.name} again."


class Answer(NamedTuple):
    """A tool's result, in blocks of text."""

    texts: list[str]
    is_error: bool = False


class Session:
    """`open_episode` takes a `name` and a `store`. `label` follows the client's name."""

    def __init__(self, open_episode: Callable[..., Episode], store: Path, label: str = "") -> None:
        if not store.is_absolute():
            raise ValueError(
                f"Give --store as a full path, such as {store.absolute()}: a client may start "
                "the server in any folder."
            )
        if store.exists() and not store.is_dir():
            raise NotADirectoryError(f"{store}: a store is a folder, and this is not one")
        self._open_episode, self._store, self._label = open_episode, store, label
        self._episode: Episode | None = None
        self._is_over = False
        # In memory: clients start their servers long before anyone asks them to play.
        sample = open_episode()
        self._ours = [START, TOGETHER, SAY] if isinstance(sample, Dialogue) else [START, TOGETHER]
        if taken := {tool.name for tool in sample.tools} & {tool.name for tool in self._ours}:
            raise ValueError(f"The server needs the name {min(taken)}; rename the task's tool.")
        self.tools = self._ours + sample.tools

    def call(self, client: str, call: Call) -> Answer:
        """Answer a call. An error's own words stay in the log, as they may name the seed."""
        try:
            return self._start(client) if call.name == START.name else self._step(call)
        except Locked:
            return Answer([BUSY], is_error=True)
        except Exception:
            logging.getLogger(__name__).exception("santoto: %s failed", call.name)
            self.close()
            return Answer([BROKEN], is_error=True)

    def close(self) -> None:
        """Let another connection play the run."""
        episode, self._episode = self._episode, None
        if episode:
            episode.journal.close()

    def _start(self, client: str) -> Answer:
        if self._episode is None:
            name = "/".join(filter(None, ["mcp", client.strip() or "unnamed", self._label]))
            self._episode = self._open_episode(name=name, store=self._store)
            self._episode.journal.add_caveat(CAVEAT)
        episode, history = self._episode, list[str]()
        now = episode.reset(lambda seen, reply: history.extend([*_shown(seen), _done(reply)]))
        if now.done:
            self._finish()
            return Answer([WAS_OVER], is_error=True)
        so_far = [RESUMED, *history] if history else []
        # The prompt speaks of replies, which a client can make only through these tools.
        how = [f"{tool.name}: {tool.description}" for tool in self._ours if tool is not START]
        return Answer([episode.prompt, "\n".join([*how, GO_ON]), "\n".join(so_far + _shown(now))])

    def _step(self, call: Call) -> Answer:
        if self._episode is None:
            # Also after a reconnection, when a client may repeat a call whose answer it lost.
            return Answer([WAS_OVER if self._is_over else NOT_STARTED], is_error=True)
        reply = as_reply(call, self._ours)
        seen = self._episode.step(reply)
        texts, is_malformed = _shown(seen), reply.outcome == "malformed"
        if is_malformed:
            texts.insert(0, f"Wrong arguments. {ADVICE[call.name]}")
        if seen.done:
            self._finish()
            texts.append(OVER)
        # Not if a part was done, since a client may hide an error's text or try it again.
        is_refused = bool(seen.results) and not any(result["ok"] for result in seen.results)
        return Answer(texts, is_error=is_malformed or is_refused)

    def _finish(self) -> None:
        self._is_over = True
        self.close()


def _shown(seen: Observation) -> list[str]:
    """What a model is sent: each call's result, and then any message."""
    return [*map(compact, seen.results), *filter(None, [seen.text])]


def _done(reply: Reply) -> str:
    calls = [f"{call.name} {compact(call.arguments or {})}" for call in reply.calls]
    return f"> You called: {'; '.join(calls)}" if calls else f"> You said: {reply.text}"
