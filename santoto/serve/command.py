"""`santoto serve` and `santoto withdraw`, and the cohort that their flags name."""

from __future__ import annotations

import argparse
import ipaddress
import socket
import warnings
from itertools import islice

from santoto.files import read_text
from santoto.harness import grid
from santoto.stand.runs.cohort import Cohort, Plan
from santoto.stand.runs.conditions import conditions
from santoto.types import Json, checked_seed

MOST_DAYS = 100
MAX_CONSENT_BYTES = 100_000


def _chosen(args: argparse.Namespace) -> Json:
    """The settings that were given. A cohort that has begun remembers the others."""
    chosen: Json = {"language": args.language} if args.language else {}
    if args.rules is not None:
        condition = conditions(args.rules)[0]
        chosen |= {"rules": condition.rules.model_dump(mode="json"), **condition.rules_names}
    if args.seeds is not None:
        seeds = list(islice(grid.parse_seeds(args.seeds), MOST_DAYS + 1))
        if len(seeds) > MOST_DAYS:
            raise ValueError(f"A participant plays at most {MOST_DAYS} days.")
        chosen["seeds"] = list(dict.fromkeys(map(checked_seed, seeds)))
    if args.practice is not None:
        chosen["practice"] = checked_seed(args.practice)
    if args.consent is not None:
        chosen["consent"] = read_text(args.consent, MAX_CONSENT_BYTES).strip()
        if not chosen["consent"] or "\0" in chosen["consent"]:
            raise ValueError(f"{args.consent} holds no plain text. Save the consent as .txt.")
    return chosen


def main(args: argparse.Namespace) -> int:
    """Print the links, and serve them until interrupted."""
    try:
        from santoto.serve.server import serve
    except ImportError as error:
        raise ValueError(str(error)) from error  # which the command line prints as one line
    cohort, chosen = Cohort(args.store, args.name), _chosen(args)
    last = cohort.read().plan if cohort.has_begun else Plan.model_construct(rules={}, seeds=[])
    host = last.host if args.host is None else args.host
    port = last.port if args.port is None else args.port
    if not 0 <= port < 2**16:
        raise ValueError(f"A port is from 0 to 65535, not {port}.")
    with socket.create_server((host, port)) as listener:
        bound, port = listener.getsockname()
        cohort.prepare(args.participants, host=host, port=port, **chosen)
        address = ipaddress.ip_address(bound)
        if not cohort.plan.consent:
            warnings.warn("nobody is asked for consent; see --consent", stacklevel=1)
        if not address.is_loopback:
            warnings.warn("other machines can connect, and HTTP is not encrypted", stacklevel=1)
        host = socket.gethostname() if address.is_unspecified else host
        for code, secret in cohort.plan.working_links.items():
            print(f"{code}  http://{host}:{port}/play/{secret}")
        print(f"Games are saved in {args.store}. Ctrl+C stops, and loses nothing.", flush=True)
        serve(cohort, listener)
    return 0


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
