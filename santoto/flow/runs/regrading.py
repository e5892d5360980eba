"""Grading recorded conversations again."""

from __future__ import annotations

import pandas as pd

from santoto.arguments import checked_seed
from santoto.flow import reader
from santoto.flow.runs.benchmark import FLOW
from santoto.flow.runs.header import FlowHeader, versions
from santoto.flow.task import CLOSE, Task
from santoto.store.events import CallEvent, EndEvent, StopEvent, only
from santoto.store.run import Run
from santoto.store.runs import Runs, as_runs
from santoto.store.summary import summarise


def regrade(runs: Runs, tasks: reader.TasksLike = None) -> pd.DataFrame:
    """Grade some runs again from their recorded calls, and return a table like `runs.table`.

    No model is called, and the store is not changed. `tasks` are edited tasks, given as for `run`.
    Each one's goal and limits replace the recorded ones of the task with the same id. It is an
    error if none of them matches a run.

    A conversation that ended when its goal was met cannot show what a harder goal would have
    drawn out. It has no score until `run` continues it.
    """
    runs = as_runs(runs)
    played = {run.info.task for run in runs if isinstance(run.info, FlowHeader)}
    if len(runs) and not played:
        raise ValueError("runs holds no run of Agent Flow, so there is nothing to grade again.")
    edited = {task.id: task for task in reader.tasks(tasks)} if tasks is not None else {}
    if played and edited and played.isdisjoint(edited):
        raise ValueError(
            f"None of the tasks ({', '.join(edited)}) has the id of one that these runs played "
            f"({', '.join(sorted(played))}). A task's id is its file's name, unless it sets `id:`."
        )
    return Runs([_regraded(run, edited) for run in runs]).table


def _regraded(run: Run, edited: dict[str, Task]) -> Run:
    header = run.info
    if not isinstance(header, FlowHeader):
        return run
    if task := edited.get(header.task):
        used = {call.name for call in only(CallEvent, run.log) if call.ok}
        if gone := used - task.tools.keys() - {CLOSE}:
            raise ValueError(
                f"The edited {task.id} has no tool {min(gone)!r}, which these runs called. "
                "A task with other tools must be played again."
            )
        run = run.shown_as(
            task_data=task.seeded(checked_seed(header.seed)).data,
            grading=versions(task, task.system)["grading"],
            family=task.family,
            domain=task.domain,
            level=task.level or header.level,
        )
    if not isinstance(end := run.last, EndEvent):
        return run
    assert isinstance(run.info, FlowHeader)
    if run.status == "finished" and (why := FLOW.cut_short(run.info, run.log)):
        return Run(run.info, StopEvent(status="paused", reason=why), run.path, run.log)
    summary = summarise(run.info, run.log, run.status)
    return Run(run.info, end.model_copy(update={"summary": summary}), run.path, run.log)
