"""The flags of `santoto mcp`, and the run that they name."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

from santoto.flow.runs import running as flow
from santoto.harness.episode import Episode
from santoto.mcp.session import Session
from santoto.stand.rulesfile import as_rules
from santoto.stand.runs import running as stand


def add_flags(command: argparse.ArgumentParser) -> None:
    """Make this the `mcp` command."""
    command.set_defaults(action=_serve)
    add = command.add_argument
    add("--store", type=Path, required=True, help="the folder for the run, as a full path")
    add("--rules", help="a released name or a YAML file (default: classic)")
    add("--language", choices=("en", "es"), help="of the stand (default: en)")
    add("--task", help="play this Agent Flow task instead of the stand: an id or a file")
    add("--seed", type=int, help="default: 42, or 0 for a task")
    add("--repeat", type=int, default=0, help="1, 2, ... for further attempts on one seed")
    add("--name", default="", help="added to the client's name, such as the model that it uses")


def _episode(args: argparse.Namespace) -> Callable[..., Episode]:
    which = {"repeat": args.repeat} | ({} if args.seed is None else {"seed": args.seed})
    if args.task is None:
        rules = as_rules(args.rules or "classic")
        return partial(stand.open_episode, rules, language=args.language or "en", **which)
    if args.rules or args.language:
        raise ValueError("--rules and --language are for the stand, not --task.")
    return partial(flow.open_episode, flow.one_task(args.task), **which)


def _serve(args: argparse.Namespace) -> int:
    try:
        from santoto.mcp.server import serve
    except ImportError as error:
        raise ValueError(str(error)) from error  # which the command line prints as one line
    serve(Session(_episode(args), args.store.expanduser(), args.name.strip()))
    return 0
