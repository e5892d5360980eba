"""The end screen of a day played by hand."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from santoto.harness.scripted import fresh
from santoto.stand.analysis.reviews import review
from santoto.stand.game import Game
from santoto.stand.original.published import published
from santoto.stand.players.baselines import PLAYERS
from santoto.stand.players.seat import play_day
from santoto.store.run import Run
from santoto.views.formats import euros
from santoto.views.templating import render

RIVALS = (
    "baseline/reference",
    "baseline/tuned",
    "baseline/steady",
    "baseline/random",
    "baseline/idle",
)


class Standing(NamedTuple):
    """A row of a ranking."""

    player: str
    score: float
    is_mine: bool = False


def heading(title: str) -> str:
    """Who played."""
    return render("ending.html", "heading", title=title)


def results(run: Run) -> str:
    """The score beside the baselines', and under classic rules beside the published ones."""
    assert run.score is not None and run.seed is not None
    row = run.row
    figures = {
        "Your score": euros(run.score, 2),
        "Customers served": row["served"],
        "Gave up": row["lost"],
        "Left over": euros(row["leftovers_eur"]),
    }
    rivals = [*RIVALS, "baseline/learner"] if run.rules.varied else RIVALS
    scripts = {n: play_day(fresh(PLAYERS[n]), Game(run.rules, run.seed)).score for n in rivals}
    among_published = None
    if run.rules.name == "classic":
        scores = published().set_index("player")["score"].to_dict()
        among_published = _ranking(run.score, scores)
    return render(
        "ending.html",
        "results",
        figures=figures,
        among_scripts=_ranking(run.score, scripts),
        among_published=among_published,
        costliest=review(run).nlargest(3, "regret").itertuples(),
    )


def _ranking(my_score: float, others: Mapping[str, float]) -> list[Standing]:
    rows = [Standing("▶ You", my_score, is_mine=True)]
    rows += [Standing(player, score) for player, score in others.items()]
    return sorted(rows, key=lambda row: row.score, reverse=True)
