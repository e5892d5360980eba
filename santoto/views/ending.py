"""The end screen of a day played by hand."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from santoto.harness.scripted import fresh
from santoto.stand.analysis.reviews import review
from santoto.stand.game import Game
from santoto.stand.players.baselines import PLAYERS
from santoto.stand.players.seat import play_day
from santoto.stand.runs.published import published
from santoto.store.run import Run
from santoto.views.phrases import Words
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


def totals(title: str, about: str, run: Run, words: Words, original: Run | None = None) -> str:
    """The player's own figures, and the gain over any game that they took over."""
    assert run.score is not None
    own, euros = run.own_turns, words.euros
    figures = {words["your_score"]: euros(run.score, 2)}
    if original and original.score is not None:
        figures[words["original"]] = euros(original.score, 2)
        figures[words["gain"]] = euros(run.score - original.score, 2)
    figures |= {
        words["customers_served"]: own["served"].sum(),
        words["customers_lost"]: own["lost"].sum(),
        words["left_over"]: euros(run.row["leftovers_eur"]),
    }
    return render("play.html", "heading", title=title, about=about, figures=figures)


def results(run: Run, words: Words) -> str:
    """The costliest of the player's own turns. A whole game is also ranked among others."""
    assert run.score is not None and run.seed is not None
    mine = Standing(words["you"], run.score, is_mine=True)
    among_scripts = among_published = None
    if not run.info.start_turn:
        rivals = [*RIVALS, "baseline/learner"] if run.rules.varied else RIVALS
        scripts = {n: play_day(fresh(PLAYERS[n]), Game(run.rules, run.seed)).score for n in rivals}
        among_scripts = _ranking(mine, scripts)
        if run.rules.name == "classic":
            among_published = _ranking(mine, published().set_index("player")["score"].to_dict())
    return render(
        "ending.html",
        "results",
        words=words,
        among_scripts=among_scripts,
        among_published=among_published,
        costliest=review(run).nlargest(3, "regret").itertuples(),
    )


def _ranking(mine: Standing, others: Mapping[str, float]) -> list[Standing]:
    rows = [mine, *(Standing(player, score) for player, score in others.items())]
    return sorted(rows, key=lambda row: row.score, reverse=True)
