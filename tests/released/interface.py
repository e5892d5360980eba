"""The public names, signatures, columns and commands, as plain data."""

import argparse
import inspect

import santoto as st
from santoto import cli

# What the docs show of the objects that users are handed.
MEMBERS = {
    "Run": "player seed status reason score events turns records row rules header path",
    "Runs": "table turns damaged labels",
    "Game": "call turn done score report history cash stock prices forecast rules seed",
}


def signature(function):
    def default(parameter):
        given = parameter.default
        return None if given is parameter.empty else repr(given)

    parameters = inspect.signature(function).parameters.values()
    return [[each.name, each.kind.name, default(each)] for each in parameters]


def signatures():
    found = {}
    for prefix, module in {
        "": st,
        "stats.": st.stats,
        "plots.": st.plots,
        "flow.": st.flow,
    }.items():
        for name in module.__all__:
            value = getattr(module, name)
            found[prefix + name] = signature(value) if callable(value) else None
    return found


def commands():
    (choices,) = [
        action.choices
        for action in cli.parser()._actions
        if isinstance(action, argparse._SubParsersAction)
    ]
    return {
        name: {
            " ".join(action.option_strings) or action.dest: [action.nargs, repr(action.default)]
            for action in command._actions
        }
        for name, command in choices.items()
    }


def columns(stand, flow):
    """Every table that the kit returns, from runs of each benchmark."""
    scripts = st.Runs([run for run in stand if run.player.startswith("baseline/")])
    tables = {
        "stand.table": stand.table,
        "stand.turns": stand.turns,
        "flow.table": flow.table,
        "flow.turns": flow.turns,
        "published": st.published(),
        "forecast": st.forecast("openai/gpt-5.2"),
        "review": st.review(scripts[0], rollouts=2),
        "less_luck": st.less_luck(scripts, rollouts=2),
        "share_of_reference": st.share_of_reference(scripts),
        "flow.leaderboard": st.flow.leaderboard(flow),
        "flow.regrade": st.flow.regrade(flow),
        "flow.check": st.flow.check("parcels-neighbour"),
        "stats.pass_k": st.stats.pass_k(flow),
    }
    for name in ("leaderboard", "intervals", "official", "compare", "variance_split"):
        tables[f"stats.{name}"] = getattr(st.stats, name)(scripts)
    return {
        name: [*filter(None, table.index.names), *table.columns] for name, table in tables.items()
    }
