"""The words of the play widget: the rules at hand, the report and the end screen."""

from __future__ import annotations

from santoto.stand.analysis.yardstick import review
from santoto.stand.game import Game
from santoto.stand.original.published import published
from santoto.stand.players.baselines import PLAYERS
from santoto.stand.players.seat import play_day
from santoto.stand.prompts import Wording
from santoto.stand.rules import MINUTES_PER_TURN, Briefing
from santoto.store.runs import Run
from santoto.types import Json
from santoto.widgets.html import euros, fold, meter, step, text, tiles
from santoto.widgets.scene import amounts, output

RIVALS = (
    "baseline/reference",
    "baseline/tuned",
    "baseline/steady",
    "baseline/random",
    "baseline/idle",
)


def _faint(words: str) -> str:
    return f'<p class="faint">{text(words)}</p>'


def rules_at_hand(rules: Briefing, is_open: bool) -> str:
    """How to play, from no more than a model is told."""
    wording = Wording(rules)
    steps = [
        f"<b>Close at {rules.time(rules.turns)} with as much cash as you can.</b> Leftovers are "
        f"worth nothing. Rival stands sell the same things.{text(wording.busy_hours())}",
        "<b>Give the workers tasks</b> and set your prices. Both stay until you change them. An "
        "order needs staff and stock; otherwise the customer queues."
        + wording.phrases["paying"]
        * rules.pay_on_arrival,
        f"<b>Shop before you run out.</b> Shoppers are away for "
        f"{rules.trip_turns * MINUTES_PER_TURN} minutes, and come back without a task.",
        f"<b>End the turn</b> to let {MINUTES_PER_TURN} minutes pass.",
    ]
    items = "".join(f"<li>{step}</li>" for step in steps)
    full = fold("The rules as a model reads them", f'<p class="text">{text(wording.system())}</p>')
    return fold("How to play", f'<ol style="margin:2px 0">{items}</ol>{full}', is_open)


def recipes(rules: Briefing) -> str:
    """What each product uses."""
    return "".join(_faint(f"{name}: {amounts(uses)}") for name, uses in rules.recipes.items())


def capacities(rules: Briefing) -> str:
    """What a worker can do."""
    each = ", ".join(output(task, n) for task, n in rules.capacity.items() if n)
    return _faint(f"One worker in one turn: {each}. At most {rules.max_per_task} on a task.")


def per_unit(rules: Briefing, ingredient: str) -> str:
    """An ingredient's cost and weight."""
    return _faint(f"{euros(rules.costs[ingredient], 2)}, {rules.weights[ingredient]:g} kg")


def last_turn(rules: Briefing, turn: int, report: Json, forecast: Json | None) -> str:
    """The turn's report, and the morning's forecast."""
    words = f"Served {amounts(report['served'])}."
    if report["waiting_for_staff"]:
        words += f" Waiting for lack of staff: {amounts(report['waiting_for_staff'])}."
    if report.get("ran_out"):
        words += f" Ran out of {', '.join(report['ran_out'])}."
    told = f"<p><b>Last turn.</b> {text(words)}</p>" if turn else ""
    return told + _faint(Wording(rules).forecast(forecast))


def _standings(title: str, scores: dict[str, float], mine: float, note: str) -> str:
    rows = sorted([("▶ You", mine), *scores.items()], key=lambda row: -row[1])
    cells = "".join(
        f'<span class="{"mine" * (name == "▶ You")}">{text(name)}</span>'
        f"{meter(score, rows[0][1], name == '▶ You')}<b>{euros(score)}</b>"
        for name, score in rows
    )
    board = f'<h4>{title}</h4><div class="amounts">{cells}</div>{_faint(note)}'
    return f'<div style="flex:1 1 300px">{board}</div>'


def ending(run: Run) -> str:
    """The score beside the baselines', and under classic rules beside the published ones."""
    assert run.score is not None and run.seed is not None
    row = run.row
    figures = {"Your score": euros(run.score, 2), "Customers served": row["served"]}
    figures |= {"Gave up": row["lost"], "Left over": euros(row["leftovers_eur"])}
    scripts = {name: play_day(PLAYERS[name], Game(run.rules, run.seed)).score for name in RIVALS}
    boards = _standings(
        "Scripts, on this same day",
        scripts,
        run.score,
        "The reference knows the demand model, and tuned was fitted to it.",
    )
    if run.rules.name == "classic":
        others = dict(published()[["player", "score"]].to_numpy())
        note = "One game each, from SantotoBench, on seed 1 or 42 and under its own prompt."
        boards += _standings("Published players", others, run.score, note)
    worst = review(run).nlargest(3, "regret").itertuples()
    lessons = "".join(
        step("call", f"{turn.time}, about {euros(turn.regret)}", text(turn.advice))
        for turn in worst
    )
    lessons = f"<h4>Your three costliest decisions</h4>{lessons}"
    return f'{tiles(figures)}<div class="scene">{boards}</div>{lessons}'
