"""`santoto mcp`: one run, for any client of the Model Context Protocol to play over stdio."""

from __future__ import annotations

import argparse
import asyncio
import logging
from collections.abc import Callable
from contextlib import closing
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any

from santoto.flow.runs import running as flow
from santoto.harness.episode import Episode, Observation
from santoto.stand.rulesfile import as_rules
from santoto.stand.runs import running as stand
from santoto.store.journal import Locked
from santoto.types import Call, Json, Reply, Tool, compact

try:
    from mcp import types
    from mcp.server import Server, ServerRequestContext
    from mcp.server.stdio import stdio_server
except ImportError as error:
    raise ImportError('This command needs the MCP SDK: pip install "mcp>=2.4,<3"') from error


def _taking(**properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties)}


_CALL = _taking(name={"type": "string"}, arguments={"type": "object"})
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
    _taking(calls={"type": "array", "items": _CALL}),
)
SAY = Tool(
    "say_to_user",
    "Say something to the user whom you are helping, who hears nothing else that you write, and "
    "get their answer. This is a whole reply, and cannot go in call_together.",
    _taking(text={"type": "string"}),
)
EXAMPLES = {
    TOGETHER.name: '{"calls":[{"name":"a_tool","arguments":{}}]}',
    SAY.name: '{"text":"Hello."}',
}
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


def main(args: argparse.Namespace) -> int:
    """Answer one client until it disconnects."""

    async def serve(server: Server[Any]) -> None:
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    with closing(Session(args)) as session:
        asyncio.run(serve(session.server))
    return 0


class Session:
    """A connection to the run that the flags name. The journal is its only state."""

    def __init__(self, args: argparse.Namespace) -> None:
        self._store, self._label = _checked_store(args.store.expanduser()), args.name.strip()
        self._open = _opener(args)
        self._episode: Episode | None = None
        self._ours = [TOGETHER] if args.task is None else [TOGETHER, SAY]
        theirs = self._open().tools  # in memory, as a client may never be asked to play
        if taken := {tool.name for tool in theirs} & {tool.name for tool in [START, *self._ours]}:
            raise ValueError(f"The server needs the name {min(taken)}; rename the task's tool.")
        self._tools = [
            types.Tool(name=tool.name, description=tool.description, input_schema=tool.parameters)
            for tool in [START, *self._ours, *theirs]
        ]
        # The low-level server leaves the checking of arguments to the benchmark and its journal.
        self.server = Server(
            "santoto",
            version=metadata.version("santoto"),
            instructions=f"Call {START.name} first, and follow what it says.",
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
        )

    def close(self) -> None:
        """Let another connection play the run."""
        episode, self._episode = self._episode, None
        if episode:
            episode.journal.close()

    async def _list_tools(self, *_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=self._tools)

    async def _call_tool(
        self, context: ServerRequestContext[Any], request: types.CallToolRequestParams
    ) -> types.CallToolResult:
        """Nothing here is awaited, so concurrent calls run one at a time."""
        try:
            if request.name != START.name:
                return self._step(Call(request.name, request.arguments))
            client = context.session.client_params
            return self._start(client.client_info.name.strip() if client else "")
        except Locked:
            return _result(BUSY, is_error=True)
        except Exception:  # whose own words stay in the log, as they may name the seed
            logging.getLogger(__name__).exception("santoto: %s failed", request.name)
            self.close()
            return _result(BROKEN, is_error=True)

    def _start(self, client: str) -> types.CallToolResult:
        if self._episode is None:
            name = "/".join(filter(None, ["mcp", client or "unnamed", self._label]))
            self._episode = self._open(name=name, store=self._store)
            self._episode.journal.add_caveat(CAVEAT)
        history: list[str] = []
        now = self._episode.reset(lambda seen, reply: history.extend([*_shown(seen), _done(reply)]))
        if now.done:
            self.close()
            return _result(WAS_OVER, is_error=True)
        so_far = [RESUMED, *history] if history else []
        # The prompt speaks of replies, which a client can make only through these tools.
        how = [*(f"{tool.name}: {tool.description}" for tool in self._ours), GO_ON]
        return _result(self._episode.prompt, "\n".join(how), "\n".join(so_far + _shown(now)))

    def _step(self, call: Call) -> types.CallToolResult:
        if self._episode is None:
            # Also after a reconnection, when a client may repeat a call whose answer it lost.
            return _result(NOT_STARTED, is_error=True)
        is_ours = any(tool.name == call.name for tool in self._ours)
        reply = _as_reply(call) if is_ours else Reply(calls=[call])
        seen = self._episode.step(reply)
        texts = _shown(seen)
        if seen.done:
            self.close()
            texts.append(OVER)
        if reply.outcome == "malformed":
            advice = f"Wrong arguments. Example: {EXAMPLES[call.name]}"
            return _result(advice, *texts, is_error=True)
        # Not if a part was done, since a client may hide an error's text or try it again.
        is_refused = bool(seen.results) and not any(result["ok"] for result in seen.results)
        return _result(*texts, is_error=is_refused)


def _checked_store(store: Path) -> Path:
    if not store.is_absolute():
        raise ValueError(
            f"Give --store as a full path, such as {store.absolute()}: a client may start the "
            "server in any folder."
        )
    if store.exists() and not store.is_dir():
        raise NotADirectoryError(f"{store}: a store is a folder, and this is not one")
    return store


def _opener(args: argparse.Namespace) -> Callable[..., Episode]:
    which = {"repeat": args.repeat} | ({} if args.seed is None else {"seed": args.seed})
    if args.task is None:
        rules = as_rules(args.rules or "classic")
        return partial(stand.open_episode, rules, language=args.language or "en", **which)
    if args.rules or args.language:
        raise ValueError("--rules and --language are for the stand, not --task.")
    return partial(flow.open_episode, flow.one_task(args.task), **which)


def _as_reply(call: Call) -> Reply:
    """The reply that a model would have made in place of a call to one of our tools."""
    match call.name, call.arguments:
        case SAY.name, {"text": str(text)}:
            return Reply(text=text)
        case TOGETHER.name, {"calls": list(calls)} if all(map(_names_a_tool, calls)):
            return Reply(calls=[Call(each["name"], each.get("arguments")) for each in calls])
    return Reply(calls=[call], outcome="malformed")


def _names_a_tool(call: object) -> bool:
    return isinstance(call, dict) and isinstance(call.get("name"), str)


def _result(*texts: str, is_error: bool = False) -> types.CallToolResult:
    blocks: list[Any] = [types.TextContent(type="text", text=text) for text in texts]
    return types.CallToolResult(content=blocks, is_error=is_error)


def _shown(seen: Observation) -> list[str]:
    """What a model is sent: each call's result, and then any message."""
    return [*map(compact, seen.results), *filter(None, [seen.text])]


def _done(reply: Reply) -> str:
    calls = [f"{call.name} {compact(call.arguments or {})}" for call in reply.calls]
    return f"> You called: {'; '.join(calls)}" if calls else f"> You said: {reply.text}"
