"""What may go public: which people's games, and a copy of each journal that still verifies."""

from __future__ import annotations

import os
import re
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from santoto.flow.match import walk
from santoto.models.access import known_secrets
from santoto.stand.runs.cohort import Cohort
from santoto.stand.runs.header import StandHeader
from santoto.store import journalfile
from santoto.store.events import REASONING_FIELDS
from santoto.store.header import PLAYED_BY
from santoto.store.loading import Store
from santoto.store.run import Run
from santoto.store.runs import Runs
from santoto.types import Json, Reply, compact

LEFT_OUT = "(left out)"
QUOTED_CHARACTERS = 20  # in a row, by which an agent's words are taken to quote reasoning
# `verify` holds these against the engine, so they stay as they are.
_CHECKED = ("task_data", "rules_data", "start_data", "tools", "calls", "arguments", "result")
_NAMES = ("player", "label", "model_labels", "settings", "user_settings", "parameters", "model")
# The folders in a name that is a path, with or without a provider before it.
_FOLDERS_OF_A_NAME = re.compile(
    r"(?:\w+/)??((?:~|\.\.?|[A-Za-z]:)?[\\/].*[\\/]|\.\.?/|~/)[^\\/]+/?"
)
_ROOTS = "home|Users|root|tmp|mnt|media|scratch|data|var|opt|srv|Volumes"
_MACHINES_FOLDER = rf"(?<![\w/.])(?:/(?:{_ROOTS})|~|[A-Z]:)[\\/]+"
_SUBFOLDERS = r"(?:[^\\/\s\"']+[\\/]+)*"

Day = tuple[int | None, bool]  # a seed, and whether it draws a `varied` fair


def public_copy(path: Path, reasoning: bool) -> bytes:
    """Without errors' text, local paths or a person's times, and perhaps without reasoning."""
    data = journalfile.read_bytes(path)
    lines = journalfile.parse_lines(path, data)
    if lines[0].get("type") != "header":  # the original's format
        copied = _without_paths(lines if reasoning else list(map(_calls_only, lines)))
        return data if copied == lines else b"".join(map(journalfile.encode, copied))
    if not reasoning:
        is_agent = "agent" in lines[0]["settings"]
        lines = list(_without_quotes(lines) if is_agent else map(_without_reasoning, lines))
    if PLAYED_BY.get(lines[0]["kind"]) == "person":
        lines = [_without(line, "at", "consent") for line in lines]
        lines[0]["started"] = ""
    public = bytearray()
    for line in _without_paths(_without_errors(lines)):
        if line["type"] == "end":
            line["crc32"] = journalfile.checksum(zlib.crc32(public), line)
        public += journalfile.encode(line)
    return bytes(public)


def _without(line: Json, *names: str) -> Json:
    return {name: value for name, value in line.items() if name not in names}


def _rewritten(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        kept = _without(value, "address_id")  # an address can be guessed from its digest
        return {change(name): _rewritten(item, change) for name, item in kept.items()}
    if isinstance(value, list):
        return [_rewritten(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def _without_errors(lines: list[Json]) -> list[Json]:
    """A server's or a program's error may name anything: an account, a host or a password."""
    errors = [
        line["text"] for line in lines if line.get("outcome") == "malformed" and line.get("text")
    ]
    secrets = known_secrets([])

    def without_them(text: str) -> str:
        for error in errors:
            text = text.replace(error, LEFT_OUT)
        return secrets.mask_reply(text)

    def public(line: Json) -> Json:
        if line["type"] == "stop" or line["type"].startswith("failed_"):
            return _without(line, "reason", "response")
        if line["type"] == "ask":  # an agent may pass one on
            line = line | {"messages": _rewritten(line["messages"], without_them)}
        return line | {"text": ""} if line.get("outcome") == "malformed" else line

    return list(map(public, lines))


def _without_paths(lines: list[Json]) -> list[Json]:
    """Each path is cut down to its last part."""
    named = walk([line.get(field) for line in lines for field in _NAMES])
    names = [name for _, name in named if isinstance(name, str)]
    folders = {found[1] for name in names if (found := _FOLDERS_OF_A_NAME.fullmatch(name))}
    folders |= {f"{place}{os.sep}" for place in (Path.home(), Path.cwd()) if place.name}
    starts = [*map(re.escape, sorted(folders, key=len, reverse=True)), _MACHINES_FOLDER]
    folder = re.compile(f"(?:{'|'.join(starts)}){_SUBFOLDERS}")
    task = compact(lines[0].get("task_data"))

    def shortened(text: str) -> str:
        return folder.sub(lambda found: found[0] if found[0] in task else "", text)

    def public(line: Json) -> Json:
        checked = [*_CHECKED, "prompt"] if "task_data" in line else _CHECKED
        return _without(line, "address_id") | dict(_rewritten(_without(line, *checked), shortened))

    return [line if line.get("type") in ("message", "turn") else public(line) for line in lines]


def _without_reasoning(line: Json) -> Json:
    if not line["type"].endswith(("reply", "ask")):
        return line
    public = _without(line, *REASONING_FIELDS)
    reply = Reply(line.get("text") or "").without_thoughts()
    if reply.reasoning:
        public["text"] = reply.text
    if line["type"] == "ask":  # an agent's code may pass reasoning on in any form
        public |= {"kept": 0, "messages": [{"role": "user", "content": LEFT_OUT}]}
    return public


def _without_quotes(lines: list[Json]) -> Iterator[Json]:
    """An agent's lines without reasoning, even where its code quotes some in a reply or a call."""
    thoughts: set[str] = set()  # every stretch of them
    aloud = compact(_without(lines[0], "settings"))  # all that was said or shown in the open

    def unquoted(text: str) -> str:
        is_quote = not thoughts.isdisjoint(_stretches(text)) and compact(text)[1:-1] not in aloud
        return LEFT_OUT if is_quote else text

    for line in lines:
        public = _without_reasoning(line)
        if line["type"].endswith(("reply", "ask")):
            tagged = Reply(line.get("text") or "").without_thoughts().reasoning
            thoughts.update(_stretches(line.get("reasoning") or ""), _stretches(tagged))
        if line["type"] in ("reply", "call"):
            written = public.keys() & {"text", "calls", "arguments"}
            public = public | {name: _rewritten(public[name], unquoted) for name in written}
        aloud += compact(public)
        yield public


def _stretches(text: str) -> Iterator[str]:
    return (text[end - QUOTED_CHARACTERS : end] for end in range(QUOTED_CHARACTERS, len(text) + 1))


def _calls_only(line: Json) -> Json:
    """In the original's format, a turn's other actions are reasoning."""
    if not line.get("agent_actions"):
        return line
    calls = [action for action in line["agent_actions"] if action.get("type") == "tool_call"]
    return line | {"agent_actions": calls}


def days_shown_by(run: Run) -> set[Day]:
    """Those that its replay or journal would give away."""
    if not isinstance(info := run.info, StandHeader):
        return set()
    return {(seed, bool(info.rules_data.get("varied"))) for seed in (info.seed, info.day_seed)}


def outstanding(runs: Runs) -> tuple[set[str], set[Day]]:
    """The participants who have not finished, and the days that they have still to play."""
    people = {run.info.participant for run in runs if run.status != "finished"}
    days: set[Day] = set()
    stores = {run.file.parent for run in runs if run.file}
    for cohort in (cohort for store in stores for cohort in Cohort.all_in(store)):
        plan, stored = cohort.plan, Store.at(cohort.store).runs
        done = {(run.info.participant, run.seed) for run in stored if run.status == "finished"}
        for code in plan.links:
            left = [seed for seed in plan.seeds if (code, seed) not in done]
            if left == plan.seeds and plan.practice is not None:
                left.append(plan.practice)
            if left:
                people.add(code)
            days |= {(seed, bool(plan.rules.get("varied"))) for seed in left}
    return set(filter(None, people)), days
