"""The command line, for jobs too long for a notebook. It imports a command only to run it."""

from __future__ import annotations

import argparse
import io
import json
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from santoto.bundled import copy_course
from santoto.types import BAD_INPUT, INTERRUPTED, UNFINISHED


def _add_model_flags(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("for every model named").add_argument
    add("--effort", action="append", help="how hard it reasons, from none to max; may be repeated")
    add("--max-tokens", type=int, help="the longest reply")
    add("--memory", type=int, help="show only this many earlier turns")
    add("--base-url", help="the server's address")
    add("--price", type=json.loads, help='per million tokens: 0, or {"input": 2, "output": 10}')
    add("--label", help="its name in tables")
    add("--options", type=json.loads, help="further request fields, as JSON")


def _add_table_flags(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("for a table of scores, or logs").add_argument
    add("--score", action="append", help="the column or metric to rank by; may be repeated")
    add("--player", action="append", help="the column that names players; may be repeated")
    add("--seed", help="the column that names seeds")
    add("--task", help="the column that names tasks")
    add("--decimal", choices=(".", ","), help="the file's decimal mark")
    add("--opening-cash", type=float, help="to take from a column of final cash")
    add(
        "--count-failures",
        action=argparse.BooleanOptionalAction,
        help="whether the scores of failed rows count",
    )


def _add_mcp_flags(command: argparse.ArgumentParser) -> None:
    command.set_defaults(action="santoto.mcp:main")
    add = command.add_argument
    add("--store", type=Path, required=True, help="the folder for the run, as a full path")
    add("--rules", help="a released name or a YAML file (default: classic)")
    add("--language", choices=("en", "es"), help="of the stand (default: en)")
    add("--task", help="play this Agent Flow task instead of the stand: an id or a file")
    add("--seed", type=int, help="default: 42, or 0 for a task")
    add("--repeat", type=int, default=0, help="1, 2, ... for further attempts on one seed")
    add("--name", default="", help="added to the client's name, such as the model that it uses")


def _add_serve_flags(command: argparse.ArgumentParser) -> None:
    command.set_defaults(action="santoto.serve:main")
    add = command.add_argument
    add("--store", type=Path, default="runs/stand", help="for the games (default: %(default)s)")
    add("--name", default="people", help="they are ranked as human/NAME (default: people)")
    add("--participants", type=int, help="how many links in all; raise it later for more")
    add("--seeds", help="the days that each plays, such as 0-2")
    add("--practice", type=int, metavar="SEED", help="a day to play first, which does not count")
    add("--rules", help="a released name or a YAML file (default: classic)")
    add("--consent", type=Path, metavar="FILE", help="plain text that each must agree to")
    add("--language", choices=("en", "es"), help="default: en")
    add("--host", help="where to listen (default: as last time, or this machine only)")
    add("--port", type=int, help="default: as last time, or 8866")


def parser() -> argparse.ArgumentParser:
    """Every command and flag."""
    top = argparse.ArgumentParser(prog="santoto", description="Benchmark LLM agents.")
    top.add_argument("--version", action="version", version=metadata.version("santoto"))
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    lab = commands.add_parser("lab", help="copy the notebooks and manual, and open JupyterLab")
    lab.set_defaults(action="santoto.cli:lab")
    lab.add_argument("folder", type=Path, help="files already there are left as they are")
    lab.add_argument("--no-open", action="store_true", help="only copy the files")

    run = commands.add_parser("run", help="play a grid of runs; repeat the command to resume")
    run.set_defaults(action="santoto.commands:run")
    run.add_argument("players", nargs="+", help="such as openai/gpt-5.2, or one grid file (.yml)")
    run.add_argument("--seeds", help="such as 0-9,42 (default: 42, or 0 for --flow)")
    run.add_argument("--repeats", type=int, help="default: 1")
    run.add_argument(
        "--rules", action="append", help="a released name or a YAML file; may be repeated"
    )
    run.add_argument(
        "--flow", action="store_const", const=True, help="run Agent Flow instead of the stand"
    )
    run.add_argument("--tasks", nargs="+", help="for --flow: ids, files or folders (default: all)")
    run.add_argument("--level", type=int, help="for --flow: generate tasks, of level 1 to 4")
    run.add_argument("--count", type=int, help="how many to generate")
    run.add_argument("--user", help="for --flow: scripted, or a model")
    run.add_argument("--store", help="the folder for the runs (default: runs/stand or runs/flow)")
    run.add_argument(
        "--budget",
        type=float,
        help="a cap in dollars on the whole store, which keeps it; inf lifts it",
    )
    run.add_argument("--language", choices=("en", "es"), help="default: en")
    run.add_argument(
        "--prompt", action="append", help="a file, or default for ours; may be repeated"
    )
    run.add_argument("--concurrency", type=int, help="games at once for each provider")
    run.add_argument("--forecast", action="store_true", help="show the cost and play nothing")
    _add_model_flags(run)

    board = commands.add_parser("leaderboard", help="rank a store, a table of scores or logs")
    board.set_defaults(action="santoto.commands:leaderboard")
    board.add_argument("store", help="a store, a table of scores, or another tool's log or logs")
    _add_table_flags(board)

    paper = commands.add_parser("paper", help="write results, methods and figures as LaTeX")
    paper.set_defaults(action="santoto.commands:paper")
    paper.add_argument("store", metavar="STORE", help="a store, a table of scores, or logs")
    paper.add_argument("folder", metavar="DIR", help="a folder for this study alone")
    paper.add_argument("--tolerance", type=float, help="the largest gap that does not matter")
    _add_table_flags(paper)

    proof = commands.add_parser("verify", help="check that runs' calls give their scores")
    proof.set_defaults(action="santoto.commands:verify_stores")
    proof.add_argument("stores", nargs="+", metavar="STORE", help="stores or single files")
    proof.add_argument("--rules", default="classic", help="for games in the original's format")

    tasks = commands.add_parser("check-tasks", help="check Agent Flow task files")
    tasks.set_defaults(action="santoto.commands:check_tasks")
    tasks.add_argument("tasks", nargs="*", help="files or folders (default: the bundled suite)")

    _add_mcp_flags(commands.add_parser("mcp", help="let an MCP client play one run, over stdio"))

    _add_serve_flags(commands.add_parser("serve", help="let people play by link, in a browser"))

    leave = commands.add_parser("withdraw", help="end a participant's link, and delete their data")
    leave.set_defaults(action="santoto.commands:withdraw")
    leave.add_argument("code", help="such as P-7KX2M")
    leave.add_argument("--store", type=Path, default="runs/stand", help="default: %(default)s")

    site = commands.add_parser("publish", help="write a leaderboard and replays as a static site")
    site.set_defaults(action="santoto.commands:publish")
    site.add_argument("stores", nargs="+", metavar="STORE")
    site.add_argument("folder", metavar="DIR")
    site.add_argument("--title", default="Leaderboard")
    site.add_argument("--no-reasoning", action="store_true", help="leave models' reasoning out")
    site.add_argument(
        "--spoilers", action="store_true", help="show days that people have yet to play"
    )

    live = commands.add_parser("check", help="prove a key and an adapter, for about a cent")
    live.set_defaults(action="santoto.commands:check_model")
    live.add_argument("model")
    _add_model_flags(live)
    return top


def lab(args: argparse.Namespace) -> int:
    """Copy the course to a folder, and open it."""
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


def _say(message: object, *_: Any, **__: Any) -> None:
    print(f"santoto: {message}", file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    args = parser().parse_args(arguments)
    from santoto.models.faults import Fault
    from santoto.store.journal import Locked

    if isinstance(sys.stdout, io.TextIOWrapper):  # a Windows console may lack a name's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.showwarning = _say
        try:
            return int(resolve_name(args.action)(args))
        except (ValueError, OSError, ImportError, Locked, Fault) as error:
            _say(error)
            return UNFINISHED if isinstance(error, Fault) else BAD_INPUT
        except KeyboardInterrupt:
            _say("stopped; the same command resumes")
            return INTERRUPTED
