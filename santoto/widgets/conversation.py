"""Agent Flow: reading a conversation, and taking the agent's seat in one."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import ipywidgets as w

from santoto.flow import reader
from santoto.flow.episode import calls_in
from santoto.flow.grader import grade
from santoto.flow.match import shown
from santoto.flow.running import STORE
from santoto.flow.session import PlayTest
from santoto.flow.task import Task
from santoto.flow.tools import parsed
from santoto.stand.game import checked_seed
from santoto.store.runs import Run, Runs
from santoto.types import USABLE, Json, compact
from santoto.widgets.app import App, box, show
from santoto.widgets.html import alert, dollars, fold, long_text, step, text, tiles

MOST_BOXES = 30


def tree(value: Any) -> str:
    """Nested data whose branches fold."""
    if not isinstance(value, dict | list):
        return f"<code>{long_text(compact(value))}</code>"
    rows = []
    for key, item in value.items() if isinstance(value, dict) else enumerate(value, start=1):
        if isinstance(item, dict | list) and item:
            rows.append(fold(f"{key}: {_preview(item)}", tree(item)))
        else:
            rows.append(f"<div>{text(key)}: <code>{long_text(compact(item))}</code></div>")
    return f'<div class="tree">{"".join(rows)}</div>'


def _preview(value: Any) -> str:
    whole = compact(value)
    return whole if len(whole) <= 70 else whole[:70] + "…"


def _entries(event: Json) -> str:
    if event["type"] == "message":
        return step("told", "User", long_text(event["text"]))
    if event["type"] == "reply":
        thought = event.get("reasoning") and fold("Reasoning", long_text(event["reasoning"]))
        said = event["text"] and step("", "Agent", long_text(event["text"]))
        unused = event["outcome"] not in USABLE
        unusable = step("refused", "✕ Reply not used", text(event["outcome"])) * unused
        return f"<h4>Turn {int(event['turn']) + 1}</h4>{thought or ''}{said}{unusable}"
    if event["type"] != "call":
        return ""
    result = event["result"]
    arguments = long_text(compact(parsed(event["arguments"])))
    call = f"<code><b>{text(event['name'])}</b> {arguments}</code>"
    if not result["ok"]:
        return step("refused", "✕ Rejected", f"{call}<br>{text(result['error'])}")
    answer = {key: value for key, value in result.items() if key != "ok"}
    return step("call", "Call", call + fold(f"Result: {_preview(answer)}", tree(answer)))


def _turn_count(task: Task, used: int) -> str:
    ideal = task.ideal_turns or task.max_turns
    boxes = "".join(
        f'<i class="{"used" * (turn <= used)} {"late" * (turn > ideal)}">{turn}</i>'
        for turn in range(1, min(task.max_turns, MOST_BOXES) + 1)
    )
    words = f"{used} used. Full marks within {ideal}, and none after {task.max_turns}."
    return f'<h4>Turns</h4><div class="turns">{boxes}</div><p class="faint">{words}</p>'


def _checklist(task: Task, run: Run) -> str:
    result = grade(task, calls_in(run.events), len(run.records))
    items = "".join(
        step(
            "told" if turn else "refused",
            f"✓ turn {turn}" if turn else "✕ not met",
            f"<code><b>{text(expected.tool)}</b> {text(shown(expected.arguments))}</code>",
        )
        for expected, turn in result.checklist
    )
    ways = f", one of {len(task.paths)} ways" * (len(task.paths) > 1)
    failures = result.failures if run.status == "finished" else []
    reasons = "".join(alert(f"{kind.capitalize()}: {why}") for kind, why in failures)
    return f"<h4>Goal{ways}</h4>{items}{reasons}{alert(run.reason or '')}"


def page(run: Run, label: str, with_goal: bool = True) -> str:
    """A conversation beside its turn count and, unless that would give it away, its goal."""
    task, row = Task.model_validate(run.header["task_data"]), run.row
    about = [label, f"user: {row['user']}", row.get("caveat")]
    about += [task.family and f"family: {task.family}"] * with_goal
    figures = {"Status": run.status}
    if run.score is not None:
        figures = {"Score": f"{run.score:.2f}", "Strict": f"{row['strict_score']:.2f}"}
    figures |= {"Calls": row["calls"], "Cost": dollars(row["cost_usd"])}
    tools = "".join(
        fold(f"{t.name}: {t.description}", tree(t.parameters["properties"]))
        for t in task.shown_tools
    )
    side = tiles(figures) + _turn_count(task, len(run.records))
    side += _checklist(task, run) if with_goal else ""
    side += fold("System prompt", long_text(task.system), not with_goal) + fold("Tools", tools)
    return (
        f"<h3>{text(task.id if with_goal else 'You are the agent')}</h3>"
        f'<p class="faint">{text(" · ".join(filter(None, about)))}</p><div class="scene">'
        f'<div class="log tall" style="flex:3 1 400px" tabindex="0" aria-label="Conversation">'
        f'{"".join(map(_entries, run.events))}</div><div style="flex:2 1 260px;min-width:0">{side}'
        "</div></div>"
    )


def _outcome(run: Run) -> str:
    return run.status if run.score is None else f"{run.score:.2f}"


class Viewer(App):
    """What `replay` gives for Agent Flow runs."""

    def __init__(self, runs: Runs) -> None:
        super().__init__("conversation")
        self.runs, self.page = runs, w.HTML()
        options = [
            (
                f"{label}, {run.header['task']}: {_outcome(run)}",
                i,
            )
            for i, (run, label) in enumerate(zip(runs, runs.labels, strict=True))
        ]
        self.picker = w.Dropdown(options=options, description="Run", layout={"width": "auto"})
        self.picker.style.description_width = "initial"
        show(self.picker, len(runs) > 1)
        self.lay_out([self.watch(self.picker, self._redraw), self.status, self.page])
        self._redraw()

    def _redraw(self) -> None:
        index = self.picker.value
        self.page.value = page(self.runs[index], self.runs.labels[index])


class AgentSeat(App):
    """See `play_task`."""

    def __init__(self, test: PlayTest) -> None:
        super().__init__("play-test")
        self.test, self.page, self.help = test, w.HTML(), w.HTML()
        wide = {"layout": {"width": "auto"}, "style": {"description_width": "initial"}}
        self.words = w.Textarea(description="Say", rows=3, **wide)
        self.tool = self.watch(
            w.Dropdown(options=list(test.task.tools), description="Tool", **wide), self._offer
        )
        self.fields: dict[str, w.Text] = {}
        self._form = box("stack")
        self.send, self.call = (
            self.button("Send", self._say, True),
            self.button("Call", self._call, True),
        )
        speaking = box("card", self.words, box("row", self.send))
        self.controls = box(
            "columns",
            speaking,
            box("card", self.tool, self.help, self._form, box("row", self.call)),
        )
        self.again = box("row", self.button("Try again", self._try_again))
        self.lay_out([self.page, self.status, self.controls, self.again])
        self._offer()
        self._redraw()

    def _offer(self) -> None:
        """A field for each argument of the chosen tool."""
        if self.tool.value is None:
            return
        tool = self.test.task.tools[self.tool.value]
        self.help.value = f'<p class="faint">{text(tool.description)}</p>'
        self.fields = {
            name: w.Text(
                description=name,
                placeholder=_hint(schema, name in tool.json_schema["required"]),
                layout={"width": "auto"},
                style={"description_width": "120px"},
            )
            for name, schema in tool.json_schema["properties"].items()
        }
        self._form.children = list(self.fields.values())

    def _say(self) -> None:
        if not self.words.value.strip():
            raise ValueError("Write something to the user first.")
        self.test.take_turn(self.words.value)
        self.words.value = ""
        self._redraw()

    def _call(self) -> None:
        schema = self.test.task.tools[self.tool.value].json_schema
        typed = {
            name: field.value.strip() for name, field in self.fields.items() if field.value.strip()
        }
        if self.just_took_a_turn and not typed:  # a double click, on the form just emptied
            return
        if missing := [name for name in schema["required"] if name not in typed]:
            raise ValueError(f"Fill in {', '.join(missing)}. No turn was used.")
        arguments = {
            name: _typed(name, value, schema["properties"][name]) for name, value in typed.items()
        }
        self.test.take_turn([(self.tool.value, arguments)])
        self._offer()
        self._redraw()
        self.note_turn_taken()

    def _try_again(self) -> None:
        self.test.next_try()
        self._redraw()

    def _redraw(self) -> None:
        over = self.test.run.status != "unfinished"
        self.page.value = page(self.test.run, self.test.run.player, with_goal=over)
        show(self.controls, not over)
        show(self.again, over)


def _hint(schema: Any, required: bool) -> str:
    schema = schema if isinstance(schema, dict) else {}
    kind = " | ".join(map(str, schema.get("enum", []))) or str(schema.get("type", ""))
    kind += " as JSON; see Tools" * (kind in ("object", "array"))
    return ", ".join(filter(None, ["optional" * (not required), kind, schema.get("description")]))


def _typed(name: str, value: str, schema: Any) -> Any:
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
    found = reader.tasks(task)
    if len(found) > 1:
        raise ValueError(f"{task} holds {len(found)} tasks; name one.")
    return AgentSeat(PlayTest(found[0], checked_seed(seed), name, store))
