"""Agent Flow: taking the agent's seat in a conversation."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import ipywidgets as w

from santoto.flow.running import STORE, one_task
from santoto.flow.session import PlayTest
from santoto.flow.task import Task
from santoto.types import checked_seed
from santoto.views import conversation, parts
from santoto.widgets.app import App, box, set_visible, sized


class AgentSeat(App):
    """See `play_task`."""

    def __init__(self, test: PlayTest) -> None:
        super().__init__("play-test")
        self.test = test
        self.page = w.HTML()

        self.words = w.Textarea(description="Say", rows=3, **sized())
        self.send = self.button("Send", self._send_words, primary=True)
        speaking = box("card", self.words, box("row", self.send))

        self.tool = w.Dropdown(options=list(test.task.tools), description="Tool", **sized())
        self.watch(self.tool, self._reset_form)
        self.help = w.HTML()
        self.fields: dict[str, w.Text] = {}
        self._form = box("stack")
        self.call = self.button("Call", self._call_tool, primary=True)
        calling = box("card", self.tool, self.help, self._form, box("row", self.call))

        self.controls = box("columns", speaking, calling)
        self.again = box("row", self.button("Try again", self._try_again))
        self.lay_out([self.page, self.status, self.controls, self.again])
        self._reset_form()
        self._redraw()

    def _reset_form(self) -> None:
        """An empty field for each argument of the chosen tool."""
        if self.tool.value is None:
            return
        tool = self.test.task.tools[self.tool.value]
        self.help.value = parts.note(tool.description)
        self.fields = {
            name: w.Text(
                description=name,
                placeholder=_hint(schema, required=name in tool.json_schema["required"]),
                **sized(label_width="120px"),
            )
            for name, schema in tool.json_schema["properties"].items()
        }
        self._form.children = list(self.fields.values())

    def _send_words(self) -> None:
        if not self.words.value.strip():
            raise ValueError("Write something to the user first.")
        self.test.take_turn(self.words.value)
        self.words.value = ""
        self._redraw()

    def _call_tool(self) -> None:
        schema = self.test.task.tools[self.tool.value].json_schema
        typed = {
            name: field.value.strip() for name, field in self.fields.items() if field.value.strip()
        }
        if self.just_took_a_turn and not typed:  # a double click, on the form just emptied
            return
        if missing := [name for name in schema["required"] if name not in typed]:
            raise ValueError(f"Fill in {', '.join(missing)}. No turn was used.")
        arguments = {
            name: _parse_argument(name, value, schema["properties"][name])
            for name, value in typed.items()
        }
        self.test.take_turn([(self.tool.value, arguments)])
        self._reset_form()
        self._redraw()
        self.note_turn_taken()

    def _try_again(self) -> None:
        self.test.next_try()
        self._redraw()

    def _redraw(self) -> None:
        over = self.test.run.status != "unfinished"
        self.page.value = conversation.page(self.test.run, self.test.run.player, with_goal=over)
        set_visible(self.controls, not over)
        set_visible(self.again, over)


def _hint(schema: Any, required: bool) -> str:
    """What a field takes, such as `optional, integer, How many to list`."""
    if not isinstance(schema, dict):  # a schema may also be true or false
        schema = {}
    kind = " | ".join(map(str, schema.get("enum", []))) or str(schema.get("type", ""))
    if kind in ("object", "array"):
        kind += " as JSON; see Tools"
    hints = [kind, schema.get("description")]
    if not required:
        hints.insert(0, "optional")
    return ", ".join(hint for hint in hints if hint)


def _parse_argument(name: str, value: str, schema: Any) -> Any:
    if isinstance(schema, dict) and schema.get("type", "string") == "string":
        return value
    try:
        return json.loads(value)
    except ValueError:
        raise ValueError(
            f'{name} must be JSON, such as 3, true or ["a"]. No turn was used.'
        ) from None


def play_task(
    task: Task | str | Path, seed: int = 0, name: str = "you", store: str | Path = STORE
) -> AgentSeat:
    """A widget in which you are the agent, to try a task against the scripted user.

    `task` is a bundled task's id or a task file. The goal stays hidden until the end. Each turn
    is saved in `store` as player `human/<name>`, and calling it again continues.
    """
    return AgentSeat(PlayTest(one_task(task), checked_seed(seed), name, store))
