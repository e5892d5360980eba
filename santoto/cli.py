"""The command line, for jobs too long for a notebook."""

from __future__ import annotations

import argparse
import io
import json
import os
import sys
import warnings
from collections.abc import Sequence
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any

import pandas as pd

from santoto import stats
from santoto.bundled import copy_course
from santoto.flow import reader
from santoto.flow.checking import checker
from santoto.flow.runs import running as flow
from santoto.flow.runs import tables
from santoto.harness import grid
from santoto.harness.check import check
from santoto.harness.forecasts import summarise
from santoto.harness.jobs import Job
from santoto.harness.runner import CONCURRENCY, Batch, warn_of_trouble
from santoto.mcp import command as mcp
from santoto.models.faults import Fault
from santoto.models.model import EFFORTS, Model
from santoto.models.settings import PROVIDERS
from santoto.scores.results import holds_runs
from santoto.scores.scorefile import read_scores
from santoto.serve import command as serve
from santoto.stand.analysis.yardstick import as_ranked
from santoto.stand.runs.conditions import conditions
from santoto.stand.runs.gridfile import read_grid
from santoto.stand.runs.running import STORE, stand_jobs
from santoto.stats.design import design_of
from santoto.store.journal import Locked
from santoto.store.loading import load
from santoto.store.runs import Runs
from santoto.store.verifying import verify

UNFINISHED, BAD_INPUT, INTERRUPTED = 1, 2, 130


class _Several(argparse.Action):
    """A flag that may be repeated, and whose first use replaces its default."""

    def __call__(self, _: Any, args: Any, value: Any, flag: Any = None) -> None:
        before = getattr(args, self.dest)
        setattr(args, self.dest, [*before, value] if isinstance(before, list) else [value])


def _with_flags_repeated(words: Sequence[str]) -> list[str]:
    """`--rules a b` as `--rules a --rules b`. Unlike nargs="+", this lets a player follow."""
    found: list[str] = []
    for word in words:
        is_player = word.partition("/")[0] in ("baseline", *PROVIDERS) and not Path(word).exists()
        is_player |= found[-2:-1] == ["--effort"] and word not in EFFORTS
        follows_value = found[:1] == ["run"] and found[-2:-1] in (
            ["--rules"],
            ["--prompt"],
            ["--effort"],
        )
        if follows_value and not is_player and not word.startswith("-"):
            found.append(found[-2])
        found.append(word)
    return found


def _add_model_flags(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("for every model named").add_argument
    add("--effort", choices=EFFORTS, action=_Several)
    add("--max-tokens", type=int, help="the longest reply")
    add("--memory", type=int, help="show only this many earlier turns")
    add("--base-url", help="the server's address")
    add("--price", type=json.loads, help='per million tokens: 0, or {"input": 2, "output": 10}')
    add("--label", help="its name in tables")
    add("--options", type=json.loads, default={}, help="further request fields, as JSON")


def _models(name: str, args: argparse.Namespace) -> list[Model]:
    flags = ("max_tokens", "memory", "base_url", "price", "options", "label")
    settings = {flag: getattr(args, flag) for flag in flags}
    return [Model(name, effort, **settings) for effort in args.effort or [None]]


def parser() -> argparse.ArgumentParser:
    """Every command and flag."""
    top = argparse.ArgumentParser(prog="santoto", description="Benchmark LLM agents.")
    top.add_argument("--version", action="version", version=metadata.version("santoto"))
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    lab = commands.add_parser("lab", help="copy the notebooks and manual, and open JupyterLab")
    lab.set_defaults(action=_lab)
    lab.add_argument("folder", type=Path, help="files already there are left as they are")
    lab.add_argument("--no-open", action="store_true", help="only copy the files")

    run = commands.add_parser("run", help="play a grid of runs; repeat the command to resume")
    run.set_defaults(action=_run)
    run.add_argument("players", nargs="+", help="such as openai/gpt-5.2, or one grid file (.yml)")
    run.add_argument("--seeds", help="such as 0-9,42 (default: 42, or 0 for --flow)")
    run.add_argument("--repeats", type=int, default=1)
    run.add_argument(
        "--rules", default="classic", action=_Several, help="released names or YAML files"
    )
    run.add_argument("--flow", action="store_true", help="run Agent Flow instead of the stand")
    run.add_argument("--tasks", nargs="+", help="for --flow: ids, files or folders (default: all)")
    run.add_argument("--level", type=int, help="for --flow: generate tasks, of level 1, 2 or 3")
    run.add_argument("--count", type=int, help=f"how many to generate (default: {reader.COUNT})")
    run.add_argument("--user", help=f"for --flow: scripted, or a model ({flow.DEFAULT_USER})")
    run.add_argument("--store", help=f"the folder for the runs (default: {STORE} or {flow.STORE})")
    run.add_argument(
        "--budget",
        type=float,
        help="a cap in dollars on the whole store, which keeps it; inf lifts it",
    )
    run.add_argument("--language", choices=("en", "es"), default="en")
    run.add_argument("--prompt", action=_Several, help="prompt files, or default for ours")
    run.add_argument("--concurrency", type=int, help=f"games per provider (default: {CONCURRENCY})")
    run.add_argument("--forecast", action="store_true", help="show the cost and play nothing")
    _add_model_flags(run)

    board = commands.add_parser("leaderboard", help="rank a store, a table of scores or logs")
    board.set_defaults(action=_leaderboard)
    board.add_argument("store", help="a store, a table of scores, or another tool's log or logs")
    board.add_argument("--score", action="append", help="the column, scorer or metric to rank by")
    board.add_argument("--player", action="append", help="the column that names players")
    board.add_argument("--seed", help="the column that names seeds")
    board.add_argument("--task", help="the column that names tasks")

    proof = commands.add_parser("verify", help="check that runs' calls give their scores")
    proof.set_defaults(action=_verify)
    proof.add_argument("stores", nargs="+", metavar="STORE", help="stores or single files")
    proof.add_argument("--rules", default="classic", help="for games in the original's format")

    tasks = commands.add_parser("check-tasks", help="check Agent Flow task files")
    tasks.set_defaults(action=_check_tasks)
    tasks.add_argument("tasks", nargs="*", help="files or folders (default: the bundled suite)")

    mcp.add_flags(commands.add_parser("mcp", help="let an MCP client play one run, over stdio"))

    serve.add_flags(commands.add_parser("serve", help="let people play by link, in a browser"))

    site = commands.add_parser("publish", help="write a leaderboard and replays as a static site")
    site.set_defaults(action=_publish)
    site.add_argument("stores", nargs="+", metavar="STORE")
    site.add_argument("folder", metavar="DIR")
    site.add_argument("--title", default="Leaderboard")
    site.add_argument("--no-reasoning", action="store_true", help="leave models' reasoning out")
    site.add_argument(
        "--spoilers", action="store_true", help="show days that people have yet to play"
    )

    live = commands.add_parser("check", help="prove a key and an adapter, for about a cent")
    live.set_defaults(action=_check)
    live.add_argument("model")
    _add_model_flags(live)
    return top


def _lab(args: argparse.Namespace) -> int:
    folder = args.folder.expanduser()
    new, kept = copy_course(folder)
    if new:
        print(f"Put {new} files in {folder}, and left {kept} that were already there.")
    if args.no_open:
        return 0
    from jupyterlab.labapp import main as jupyterlab

    first = min((folder / "notebooks").glob("01-*.ipynb")).resolve()
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    arguments = [str(first), f"--ServerApp.root_dir={folder.resolve()}"]
    jupyterlab([*arguments, "--allow-root"] if is_root else arguments)
    return 0


def _jobs(args: argparse.Namespace) -> tuple[list[Job], int | None]:
    if args.players[0].lower().endswith((".yml", ".yaml")):
        alone = vars(parser().parse_args(["run", args.players[0]]))
        differing = {flag for flag, value in vars(args).items() if value != alone[flag]}
        if clashes := differing - {"store", "budget", "concurrency", "forecast"}:
            raise ValueError(f"With a grid file, set {', '.join(sorted(clashes))} in the file.")
        return read_grid(args.players[0])
    players: list[str | Model] = []
    for name in args.players:
        players += [name] if name.startswith("baseline/") else _models(name, args)
    occasions = grid.occasions(
        grid.parse_seeds(args.seeds or ("0" if args.flow else "42")), args.repeats
    )
    if args.flow:
        if args.rules not in ("classic", ["classic"]) or args.language != "en" or args.prompt:
            raise ValueError("--rules, --language and --prompt are for the stand, not --flow.")
        tasks = reader.tasks(args.tasks, level=args.level, count=args.count)
        return flow.flow_jobs(players, tasks, occasions, args.user), None
    if args.tasks or args.user or args.level or args.count:
        raise ValueError("--tasks, --level, --count and --user go with --flow.")
    studied = conditions(args.rules, args.prompt, args.language)
    return stand_jobs(players, occasions, studied), None


def _run(args: argparse.Namespace) -> int:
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


def _leaderboard(args: argparse.Namespace) -> int:
    path = Path(args.store)
    named = {name: getattr(args, name) for name in ("score", "player", "seed", "task")}
    is_store = holds_runs(path)
    if is_store and path.exists() and any(named.values()):
        raise ValueError("--score, --player, --seed and --task are for other tools' files")
    if not is_store:
        _print_board(read_scores(path, **named), is_store)
        return 0
    runs = load(path)
    benchmarks = sorted({run.info.benchmark for run in runs})
    if len(benchmarks) < 2:
        _print_board(as_ranked(runs), is_store)
        return 0
    for name in benchmarks:
        print(f"== {name} ==")
        _print_board(as_ranked(Runs(run for run in runs if run.info.benchmark == name)), is_store)
    return 0


def _print_board(table: pd.DataFrame, is_store: bool) -> None:
    if is_store and "measure" in table:
        print("Scores are shares of baseline/reference's on the same seed.", end="\n\n")
    if "read_as" in table.attrs:
        print(table.attrs["read_as"], end="\n\n")
    is_flow = (is_store or "strict_score" in table) and design_of(table).unit == "task"
    board = (tables if is_flow else stats).leaderboard(table)
    in_the_notes = ["repriced", "never_acted", "kind", "note"]
    aliases = board.attrs.get("alias", {})
    shown = board.drop(columns=[*in_the_notes, *aliases], errors="ignore").round(2)
    print(shown.astype(object).where(shown.notna(), "-").to_string(), end="\n\n")
    print(*(board.attrs[name] + "." for name in ("method", "rank_method")), sep="\n")
    print(*board.attrs["notes"], sep="\n")


def _publish(args: argparse.Namespace) -> int:
    from santoto.site.writing import publish  # matplotlib is slow to load

    shown = {"reasoning": not args.no_reasoning, "spoilers": args.spoilers}
    print(publish(args.stores, args.folder, title=args.title, **shown))
    return 0


def _verify(args: argparse.Namespace) -> int:
    table = verify(args.stores, args.rules)
    failed = table[~table["ok"]]
    for file, reason in zip(failed["file"], failed["reason"], strict=True):
        print(f"{file}: {reason}")
    print(f"{len(table) - len(failed)} of {len(table)} run(s) give their recorded result.")
    if unscored := int((table["ok"] & table["score"].isna()).sum()):
        print(f"{unscored} of those have no score, and were checked as far as they go.")
    return UNFINISHED if len(failed) else 0


def _check_tasks(args: argparse.Namespace) -> int:
    tasks = reader.tasks(args.tasks or None)
    problems = checker.check(tasks)
    for task, problem in problems.itertuples(index=False):
        print(f"{task}: {problem}")
    print(f"{len(tasks)} task(s) checked, {len(problems)} problem(s).")
    return UNFINISHED if len(problems) else 0


def _check(args: argparse.Namespace) -> int:
    results = [check(model) for model in _models(args.model, args)]
    print(*(account for _, account in results), sep="\n")
    return 0 if all(passed for passed, _ in results) else UNFINISHED


def _say(message: object, *_: Any, **__: Any) -> None:
    print(f"santoto: {message}", file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    args = parser().parse_args(
        _with_flags_repeated(sys.argv[1:] if arguments is None else arguments)
    )
    if isinstance(sys.stdout, io.TextIOWrapper):  # a Windows console may lack a name's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.showwarning = _say
        try:
            return int(args.action(args))
        except (ValueError, OSError, Locked, Fault) as error:
            _say(error)
            return UNFINISHED if isinstance(error, Fault) else BAD_INPUT
        except KeyboardInterrupt:
            _say("stopped; the same command resumes")
            return INTERRUPTED
