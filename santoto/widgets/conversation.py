"""Agent Flow: taking the agent's seat in a conversation."""

from __future__ import annotations

import json
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import ipywidgets as w
from pydantic import InstanceOf

from santoto.arguments import Folder, Label, Whole, checked, listed, takes
from santoto.flow.runs.running import STORE, one_task
from santoto.flow.runs.session import PlayTest
from santoto.flow.task import CLOSE, Task
from santoto.store.events import CallEvent, only
from santoto.types import Call, Json
from santoto.views import templating
from santoto.views.conversation import Talk, page
from santoto.widgets.app import App, View, box, set_visible, typed_number

OneTask = Annotated[
    InstanceOf[Task] | str | Path | tuple[Any],  # the last is a list of one, as `tasks(id)` gives
    takes("one task, its id or its file, such as st.flow.tasks()[0]"),
]


class Field:
    """One value. `read` gives None if it is blank, and raises `ValueError` if it will not do."""

    def __init__(self, app: App, name: str, schema: Any, is_required: bool = True) -> None:
        self._app, self._name = app, name
        self._schema = schema = schema if isinstance(schema, dict) else {}  # or true, or false
        self._kind = schema.get("type", "string" if "enum" in schema else None)
        self.fields: dict[str, Field] = {}
        self.rows: list[Field] = []
        self._may_be_empty = is_required and self._kind == "array" and not schema.get("minItems")
        label = name if is_required else f"{name} (optional)"
        if "properties" in schema:
            for key, part in schema["properties"].items():
                self.fields[key] = Field(app, key, part, key in schema.get("required", []))
            self.control = box("stack", *(field.box for field in self.fields.values()))
        elif self._kind == "array" and isinstance(schema.get("items"), dict):
            self.control = box("stack", app.button("Add an item", self.add_row))
            self.add_row()
        elif choices := schema.get("enum") or (self._kind == "boolean" and [True, False]):
            options = [("", None), *((str(choice), choice) for choice in choices)]
            self.control = w.Dropdown(options=options, description=label)
        elif self._kind in ("string", "integer", "number"):
            self.control = w.Text(description=label, placeholder=self._kind)
        else:
            self.control = w.Textarea(description=label, placeholder="JSON", rows=3)
        is_group = isinstance(self.control, w.Box)
        title = [w.HTML(templating.paragraph(label))] if is_group and name else []
        hint = [w.HTML(templating.note(schema["description"]))] if schema.get("description") else []
        inner = [*title, *hint, self.control] if is_group else [self.control, *hint]
        self.box: w.Box = box("group" if title else "field", *inner)

    def add_row(self) -> None:
        """Make room for another item of a list."""
        name = f"{self._name} {len(self.rows) + 1}"
        self.rows.append(Field(self._app, name, self._schema["items"]))
        self.control.children = [*(row.box for row in self.rows), self.control.children[-1]]

    def read(self) -> Any:
        """The value as it has been filled in."""
        if "properties" in self._schema:
            return self._read_fields()
        if self.rows:
            return [value for row in self.rows if (value := row.read()) is not None] or None
        if isinstance(self.control, w.Dropdown):
            return self.control.value
        return self._parsed(text) if (text := self.control.value.strip()) else None

    def _read_fields(self) -> Json | None:
        """A list that is required, and may be empty, is sent empty if it is left blank."""
        values = {name: field.read() for name, field in self.fields.items()}
        given = {name: value for name, value in values.items() if value is not None}
        if self._name and not given:  # the whole form has no name, and is never blank
            return None
        given = {name: [] for name, field in self.fields.items() if field._may_be_empty} | given
        if missing := [name for name in self._schema.get("required", []) if name not in given]:
            raise ValueError(f"Fill in {', '.join(missing)}. No turn was used.")
        return given

    def _parsed(self, text: str) -> Any:
        if self._kind == "string":
            return text
        if self._kind in ("integer", "number"):
            refusal = f"{self._name} is a number, such as 1200 or 3.5. No turn was used."
            number = typed_number(text, refusal)
            return int(number) if number.is_integer() else number
        try:
            return json.loads(text)
        except ValueError:
            raise ValueError(f'{self._name} is JSON, such as ["a"]. No turn was used.') from None


class AgentSeat(App):
    """See `play_task`."""

    label = "play-test"

    def __init__(self, test: PlayTest) -> None:
        super().__init__()
        self.test, self.view = test, View()
        self.frame.keeps_asking = True
        self._queued: list[Call] = []
        self.words = w.Textarea(description="Say", placeholder="To the user", rows=2)
        self.unsent = w.HTML().add_class("status")
        self.send = self.button("Send", self._speak, primary=True, line=self.unsent)
        self.give_up = self.button("Give up", self._give_up, line=self.unsent)
        self.finish = self.button("Send and end", partial(self._speak, ends=True), line=self.unsent)
        set_visible(self.finish, any(tool["name"] == CLOSE for tool in test.run.info.tools or []))
        self.tool = w.Dropdown(description="Tool")
        self.watch(self.tool, self._reset_form)
        self._form, self.queue = box("form"), w.HTML()
        self.call = self.button("Call", self._call_tool, primary=True)
        self.add = self.button("Add another call", self._queue_call)
        self.clear = self.button("Clear", self._clear)
        self.again = self.button("Try again", self._try_again)
        buttons = box("row", self.send, self.finish, self.give_up)
        speaking = [box("field", self.words), self.unsent, buttons]
        calling = [box("field", self.tool), self._form, self.queue, self.status]
        controls = box("controls", *speaking, *calling, box("row", self.call, self.add, self.clear))
        briefing = w.HTML(templating.render("conversation.html", "briefing", Talk(test.run)))
        self._seat = box("seat", box("pane", briefing), self.view, controls)
        self._clear()
        self._redraw()

    def _reset_form(self) -> None:
        self._form.children = []
        if self.tool.value:
            tool = self.test.task.tools[self.tool.value]
            self.form = Field(self, "", tool.json_schema)
            self._form.children = [w.HTML(templating.note(tool.description)), self.form.box]

    def _clear(self) -> None:
        self._set_queue([])
        self._reset_form()

    def _set_queue(self, calls: list[Call]) -> None:
        """While calls wait, a further one is made only if its tool is chosen."""
        self._queued, chosen = calls, self.tool.value
        tools = [(name, name) for name in self.test.task.tools]
        with self.redrawing():
            self.tool.options = [("no further call", ""), *tools] if calls else tools
            self.tool.index = 0 if self.tool.options else None
            if chosen and not calls:
                self.tool.value = chosen
        waiting = f"Waiting to go in this turn: {', '.join(call.name for call in calls)}"
        self.queue.value = templating.status(waiting) if calls else ""
        set_visible(self.clear, bool(calls))

    def _speak(self, ends: bool = False) -> None:
        if not (words := self.words.value).strip():
            raise ValueError("Write something to the user first.")
        self.test.take_turn([Call(CLOSE, {"message": words})] if ends else words)
        self.words.value = ""
        self._redraw()

    def _calls(self) -> list[Call]:
        chosen = [Call(self.tool.value, self.form.read() or {})] if self.tool.value else []
        return [*self._queued, *chosen]

    def _queue_call(self) -> None:
        self._set_queue(self._calls())
        self._reset_form()

    def _call_tool(self) -> None:
        if self.is_double_click("turn"):
            return
        has_form = bool(self.tool.value)
        self.test.take_turn(self._calls())
        self._set_queue([])
        if not has_form or all(call.ok for call in only(CallEvent, self.test.run.log)[-1:]):
            self._reset_form()  # after a refusal it stays, to be corrected
        self._redraw()
        self.note_click("turn")

    def _give_up(self) -> None:
        if self.give_up.description == "Give up":
            self.give_up.description = "Really give up?"
            self.note_click("give up")
        elif not self.is_double_click("give up"):
            self.test.give_up()
            self._redraw()

    def _try_again(self) -> None:
        if self.test.is_over:  # else this is the second half of a double click
            self.test.next_try()
            self._clear()
            self._redraw()

    def _redraw(self) -> None:
        run, self.give_up.description = self.test.run, "Give up"
        if self.test.is_over:
            self.view.html = page([run], [run.player])
            self.lay_out([self.view, box("row", self.again, self.status)])
        else:
            self.view.html = templating.render("conversation.html", "in_play", Talk(run))
            self.lay_out([self._seat])


@checked
def play_task(
    task: OneTask, seed: Whole = 0, name: Label = "you", store: Folder = STORE
) -> AgentSeat:
    """Return a widget in which you are the agent, to try a task against the scripted user.

    - `task`: one `Task`, a bundled task's id, or a task file. Its goal stays hidden until the end.
    - `seed`: chooses the task's identifiers, as in `st.flow.run`.
    - `name`, `store`: each turn is saved in the folder `store`, as the player `human/<name>`.

    Call it again, even after a restart, and the conversation continues or shows its result.
    """
    return AgentSeat(PlayTest(one_task(*listed(task, "task")), seed, name, store))
