"""`santoto withdraw`, which is apart from `serve` so that it works without Voilà."""

import argparse

from santoto.stand.runs.cohort import Cohort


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
