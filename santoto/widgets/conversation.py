"""Agent Flow: taking the agent's seat in a conversation."""

from __future__ import annotations

from pathlib import Path

import ipywidgets as w
from pydantic import SkipValidation

from santoto.arguments import Folder, Label, Whole, checked
from santoto.flow.runs.running import STORE, one_task
from santoto.flow.runs.session import PlayTest
from santoto.flow.task import Task
from santoto.store.events import CallEvent, only
from santoto.types import Call
from santoto.views import conversation, parts
from santoto.widgets.app import App, box, set_visible
from santoto.widgets.form import Field
from santoto.widgets.view import View


class AgentSeat(App):
    """See `play_task`."""

    def __init__(self, test: PlayTest) -> None:
        super().__init__("play-test")
        self.test, self.view = test, View()
        self._queued: list[Call] = []
        self.words = w.Textarea(description="Say", placeholder="To the user", rows=2)
        self.send = self.button("Send", self._send_words, primary=True)
        self.give_up = self.button("Give up", self._give_up)
        self.tool = w.Dropdown(options=list(test.task.tools), description="Tool")
        self.watch(self.tool, self._reset_form)
        self._form, self.queue = box("form"), w.HTML()
        self.call = self.button("Call", self._call_tool, primary=True)
        self.add = self.button("Add another call", self._queue_call)
        self.clear = self.button("Clear", self._clear)
        self.again = self.button("Try again", self._try_again)
        speaking = [box("field", self.words), box("row", self.send, self.give_up)]
        calling = [box("field", self.tool), self._form, self.queue, self.status]
        controls = box("controls", *speaking, *calling, box("row", self.call, self.add, self.clear))
        briefing = box("pane", w.HTML(conversation.briefing(test.task)))
        self._seat = box("seat", briefing, self.view, controls)
        self._clear()
        self._redraw()

    def _reset_form(self) -> None:
        if self.tool.value is not None:
            tool = self.test.task.tools[self.tool.value]
            self.form = Field(self, "", tool.json_schema)
            self._form.children = [w.HTML(parts.note(tool.description)), self.form.box]

    def _clear(self) -> None:
        self._queued = []
        self._show_queue()
        self._reset_form()

    def _show_queue(self) -> None:
        names = ", ".join(call.name for call in self._queued)
        self.queue.value = parts.status(f"Waiting to go in this turn: {names}") if names else ""
        set_visible(self.clear, bool(names))

    def _send_words(self) -> None:
        if not self.words.value.strip():
            raise ValueError("Write something to the user first.")
        self.test.take_turn(self.words.value)
        self.words.value = ""
        self._redraw()

    def _queue_call(self) -> None:
        self._queued.append(Call(self.tool.value, self.form.read() or {}))
        self._reset_form()
        self._show_queue()

    def _call_tool(self) -> None:
        if self.is_double_click("turn"):
            return
        calls = list(self._queued)
        if not calls or not self.form.is_blank:
            calls.append(Call(self.tool.value, self.form.read() or {}))
        self.test.take_turn(calls)
        self._queued = []
        self._show_queue()
        if all(call.ok for call in only(CallEvent, self.test.run.log)[-1:]):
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
            self.view.html = conversation.page([run], [run.player])
            self.lay_out([self.view, box("row", self.again, self.status)])
        else:
            self.view.html = conversation.in_play(run)
            self.lay_out([self._seat])


@checked
def play_task(
    task: SkipValidation[Task | str | Path],
    seed: Whole = 0,
    name: Label = "you",
    store: Folder = STORE,
) -> AgentSeat:
    """Return a widget in which you are the agent, to try a task against the scripted user.

    - `task`: one `Task`, a bundled task's id, or a task file. Its goal stays hidden until the end.
    - `seed`: chooses the task's identifiers, as in `st.flow.run`.
    - `name`, `store`: each turn is saved in the folder `store`, as the player `human/<name>`.

    Call it again, even after a restart, and the conversation continues or shows its result.
    """
    if task is None or (isinstance(task, list | tuple) and len(task) != 1):
        raise ValueError(
            f"task is one task, its id or its file, such as st.flow.tasks()[0], not {task!r:.60}."
        )
    return AgentSeat(PlayTest(one_task(task), seed, name, store))
