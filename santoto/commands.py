"""What the commands in `cli.py` do. Each returns its exit status."""

from __future__ import annotations

import argparse
import sys
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from santoto import stats
from santoto.flow import checker, reader
from santoto.flow.runs import running as flow
from santoto.flow.runs import tables
from santoto.harness.budget import summarise
from santoto.harness.inspection import check
from santoto.harness.jobs import Job
from santoto.harness.runner import CONCURRENCY, Batch, warn_of_trouble
from santoto.models.model import Model
from santoto.scores.reading import holds_runs, read_scores
from santoto.stand.runs.cohort import Cohort
from santoto.stand.runs.gridfile import read_grid
from santoto.stand.runs.running import STORE, stand_jobs
from santoto.stats.tables import design_of
from santoto.store.loading import load
from santoto.store.runs import Runs
from santoto.store.verifying import verify
from santoto.types import UNFINISHED

_MODEL_FLAGS = ("effort", "max_tokens", "memory", "base_url", "price", "options", "label")
_GRID_FLAGS = ("seeds", "repeats")
_STAND_FLAGS = ("rules", "language", "prompt")
_TABLE_FLAGS = ("score", "player", "seed", "task", "decimal", "opening_cash", "count_failures")
_FLOW_FLAGS = ("flow", "tasks", "level", "count", "user")


def _given(args: argparse.Namespace, *flags: str) -> dict[str, Any]:
    return {flag: getattr(args, flag) for flag in flags if getattr(args, flag) is not None}


def _models(name: str, args: argparse.Namespace) -> list[Model]:
    settings = _given(args, *_MODEL_FLAGS)
    return [Model(name, effort, **settings) for effort in settings.pop("effort", [None])]


def _jobs(args: argparse.Namespace) -> tuple[list[Job], int | None]:
    """The jobs, and any concurrency that a grid file asks for."""
    if args.players[0].lower().endswith((".yml", ".yaml")):
        if len(args.players) > 1:
            raise ValueError("With a grid file, set players in the file.")
        if clashes := _given(args, *_MODEL_FLAGS, *_GRID_FLAGS, *_STAND_FLAGS, *_FLOW_FLAGS):
            raise ValueError(f"With a grid file, set {', '.join(clashes)} in the file.")
        return read_grid(args.players[0])
    players: list[str | Model] = []
    for name in args.players:
        players += [name] if name.startswith("baseline/") else _models(name, args)
    occasions, for_the_stand = _given(args, *_GRID_FLAGS), _given(args, *_STAND_FLAGS)
    if args.flow:
        if for_the_stand:
            raise ValueError("--rules, --language and --prompt are for the stand, not --flow.")
        tasks = reader.tasks(args.tasks, level=args.level, count=args.count)
        store = args.store or flow.STORE
        return flow.flow_jobs(players, tasks, user=args.user, store=store, **occasions), None
    if _given(args, *_FLOW_FLAGS):
        raise ValueError("--tasks, --level, --count and --user go with --flow.")
    return stand_jobs(players, **occasions, **for_the_stand), None


def run(args: argparse.Namespace) -> int:
    jobs, workers = _jobs(args)
    new_batch = partial(
        Batch,
        jobs,
        args.store or (flow.STORE if args.flow else STORE),
        args.budget,
        args.concurrency or workers or CONCURRENCY,
    )
    batch = new_batch()
    if args.forecast:
        forecast = batch.forecast()
        print(forecast.drop(columns="assumes").round(2).to_string(), summarise(forecast), sep="\n")
        return 0
    runs = warn_of_trouble(batch.play())
    while batch.unsaved_replies and sys.stdin.isatty():  # they would end with this process
        input("Press Enter once the store can be written, or Ctrl-C to give those replies up. ")
        batch = new_batch()
        runs = warn_of_trouble(batch.play())
    finished = sum(run.status == "finished" for run in runs)
    print(f"{finished} of {len(batch.entries)} runs finished, in {batch.store}.")
    return 0 if finished == len(batch.entries) else UNFINISHED


def _results(args: argparse.Namespace) -> Runs | pd.DataFrame:
    path, named = Path(args.store), _given(args, *_TABLE_FLAGS)
    if not holds_runs(path):
        return read_scores(path, **named)
    if path.exists() and named:
        raise ValueError(f"--{min(named)} is for other tools' files, and this is a store.")
    return load(path)


def leaderboard(args: argparse.Namespace) -> int:
    runs = _results(args)
    if not isinstance(runs, Runs):
        _print_board(runs, is_store=False)
        return 0
    benchmarks = sorted({run.info.benchmark for run in runs})
    if len(benchmarks) < 2:
        _print_board(runs.table, is_store=True)
        return 0
    for name in benchmarks:
        print(f"== {name} ==")
        _print_board(Runs(run for run in runs if run.info.benchmark == name).table, is_store=True)
    return 0


def _print_board(table: pd.DataFrame, is_store: bool) -> None:
    is_flow = (is_store or "strict_score" in table) and design_of(table).unit == "task"
    board = (tables if is_flow else stats).leaderboard(table)
    in_the_notes = ["median_level", "repriced", "never_acted", "played_by", "origin", "note"]
    shown = board.drop(columns=in_the_notes, errors="ignore").round(2)
    print(shown.astype(object).where(shown.notna(), "-").to_string(), end="\n\n")
    print(*board.attrs["notes"], sep="\n")


def paper(args: argparse.Namespace) -> int:
    from santoto.plots.paper import paper  # matplotlib is slow to load

    print(paper(_results(args), args.folder, tolerance=args.tolerance))
    return 0


def publish(args: argparse.Namespace) -> int:
    from santoto.site.writing import publish  # matplotlib is slow to load

    shown = {"reasoning": not args.no_reasoning, "spoilers": args.spoilers}
    print(publish(args.stores, args.folder, title=args.title, **shown))
    return 0


def verify_stores(args: argparse.Namespace) -> int:
    table = verify(args.stores, args.rules)
    failed = table[~table["ok"]]
    for file, reason in zip(failed["file"], failed["reason"], strict=True):
        print(f"{file}: {reason}")
    print(f"{len(table) - len(failed)} of {len(table)} run(s) give their recorded result.")
    if unscored := int((table["ok"] & table["score"].isna()).sum()):
        print(f"{unscored} of those have no score, and were checked as far as they go.")
    return UNFINISHED if len(failed) else 0


def check_tasks(args: argparse.Namespace) -> int:
    tasks = reader.tasks(args.tasks or None)
    problems = checker.check(tasks)
    for task, problem in problems.itertuples(index=False):
        print(f"{task}: {problem}")
    print(f"{len(tasks)} task(s) checked, {len(problems)} problem(s).")
    return UNFINISHED if len(problems) else 0


def check_model(args: argparse.Namespace) -> int:
    results = [check(model) for model in _models(args.model, args)]
    print(*(account for _, account in results), sep="\n")
    return 0 if all(passed for passed, _ in results) else UNFINISHED


def withdraw(args: argparse.Namespace) -> int:
    """End a participant's link, and delete all that the store holds of them."""
    code = args.code.strip().upper()
    for cohort in Cohort.all_in(args.store):
        if code in cohort.plan.links:
            games = cohort.withdraw(code)
            print(f"{code} is withdrawn: their link, consent and {games} game(s) are gone.")
            print("If you have published a site, publish it again.")
            return 0
    raise ValueError(f"No participant in {args.store} has the code {code}.")
