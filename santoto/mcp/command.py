"""`santoto mcp`, and the run that its flags name."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from functools import partial

from santoto.flow.runs import running as flow
from santoto.harness.episode import Episode
from santoto.mcp.session import Session
from santoto.stand.rulesfile import as_rules
from santoto.stand.runs import running as stand


def _episode(args: argparse.Namespace) -> Callable[..., Episode]:
    which = {"repeat": args.repeat} | ({} if args.seed is None else {"seed": args.seed})
    if args.task is None:
        rules = as_rules(args.rules or "classic")
        return partial(stand.open_episode, rules, language=args.language or "en", **which)
    if args.rules or args.language:
        raise ValueError("--rules and --language are for the stand, not --task.")
    return partial(flow.open_episode, flow.one_task(args.task), **which)


def main(args: argparse.Namespace) -> int:
    """Serve one client."""
    try:
        from santoto.mcp.server import serve
    except ImportError as error:
        raise ValueError(str(error)) from error  # which the command line prints as one line
    serve(Session(_episode(args), args.store.expanduser(), args.name.strip()))
    return 0
