"""Every figure's caption is short, says what was measured and how, and loses no caveat."""

import re
from functools import partial

import pandas as pd
import pytest

import santoto as st
from santoto import plots
from tests.test_plots import LONG, fresh, made_up

__all__ = ["fresh"]

TWO = ["baseline/tuned", "baseline/steady"]
OF_SCORES = {
    "leaderboard": (plots.leaderboard, "[Ii]ntervals"),
    "ranks": (plots.ranks, "tests|one run each"),
    "pairwise": (plots.pairwise, "tests|one run each"),
    "profile": (plots.profile, "Clopper|one run each"),
}
AT_THE_STAND = {
    "gaps": (plots.gaps, "tests; [0-9.]+%"),
    "intervals": (plots.intervals, "intervals"),
    "cost": (lambda runs: plots.cost(runs.table.assign(cost_usd=1)), "[Ii]ntervals"),
    "variance": (plots.variance, "analysis of variance"),
    "reliability": (
        lambda x: plots.reliability(x, tolerance=st.stats.usual_tolerance(x)),
        "forecast",
    ),
    "effects": (lambda runs: plots.effects(st.stats.effects(runs, "player")), "intervals"),
    "lost": (plots.lost, "means"),
    "cash": (plots.cash, "Medians"),
    "day": (lambda runs: plots.day(runs.turns), "Medians"),
}


@pytest.fixture(scope="module")
def play(tmp_path_factory):
    return partial(st.run, store=tmp_path_factory.mktemp("runs"), progress=False)


@pytest.fixture(scope="module")
def stand(play):
    return {name: play(TWO, range(3), repeats=2, rules=name) for name in ("classic", "varied")}


@pytest.fixture(scope="module")
def flow(tmp_path_factory):
    players, tasks = ["baseline/reference", "baseline/idle"], st.flow.tasks(level=1, count=3)
    return st.flow.run(players, tasks, store=tmp_path_factory.mktemp("flow"), progress=False)


def check(ax, setting, method):
    caption = plots.caption(ax)
    assert len(caption.split()) <= 60
    assert re.search(rf"^{setting}.* n = \d.*({method})", caption), caption
    assert not re.search(r"\bst\.|\w\(\w*\)|\w=\w|[a-z]_[a-z]", caption), caption
    words = caption.lower().split()
    phrases = [tuple(words[at : at + 6]) for at in range(len(words) - 5)]
    assert len(set(phrases)) == len(phrases), caption


@pytest.mark.slow
@pytest.mark.parametrize("rules", ["classic", "varied"])
@pytest.mark.parametrize("name", OF_SCORES | AT_THE_STAND)
def test_at_the_stand_a_caption_names_the_rules(stand, name, rules):
    draw, method = (OF_SCORES | AT_THE_STAND)[name]
    check(draw(stand[rules]), f"SantotoBench, {rules} rules", method)


@pytest.mark.slow
def test_so_do_the_captions_of_regret(stand):
    review = st.review(stand["classic"][:1], rollouts=2, progress=False)
    check(plots.regret(review), "SantotoBench, classic rules", "no intervals")
    check(plots.day(review, "regret"), "SantotoBench, classic rules", "Means")


@pytest.mark.parametrize("name", OF_SCORES)
def test_a_caption_names_the_suite_and_user_or_credits_the_author(flow, name):
    draw, method = OF_SCORES[name]
    check(draw(flow), "Agent Flow, generated suite of level 1, scripted user", method)
    ax = draw(st.published())
    check(ax, "SantotoBench, classic rules", method)
    assert "published by SantotoBench's author" in plots.caption(ax)


def test_a_caption_of_both_benchmarks_names_both(stand, flow):
    names = dict(zip(flow.table["player"].unique(), TWO, strict=True))
    ax = plots.benchmarks(stand["varied"], flow.table.replace({"player": names}))
    check(ax, "SantotoBench, varied rules, against Agent Flow.* scripted user", "[Ii]ntervals")


def test_varied_fairs_are_drawn_in_shares(stand):
    assert plots.leaderboard(stand["varied"]).get_xlabel() == "Share of the reference's score"
    assert plots.leaderboard(stand["varied"], score="score").get_xlabel() == "Score (€)"


def test_caveats_that_do_not_fit_are_under_the_table(tmp_path):
    table = made_up(LONG[:6]).table
    table["caveat"] = "was shown answer sheet " + table["player"].str.extract(r"-(\d)-")[0]
    ax = plots.leaderboard(table)
    caption = plots.caption(ax)
    assert len(caption.split()) <= 60 and "answer sheet" in caption and "table's notes" in caption
    plots.save(ax, tmp_path / "board")
    for ending in ("md", "tex"):
        written = (tmp_path / f"board.{ending}").read_text("utf-8")
        assert all(f"answer sheet {number}" in written for number in range(6))


@pytest.mark.parametrize("name", sorted((OF_SCORES | AT_THE_STAND).keys() - {"variance"}))
def test_every_caption_of_the_pilot_says_that_it_is_an_example(name):
    draw, _ = (OF_SCORES | AT_THE_STAND)[name]
    caption = plots.caption(draw(st.load(st.DATA / "pilot" / "stand")))
    assert "model-played" in caption and "no leaderboard result" in caption


@pytest.mark.slow
def test_published_games_take_no_day_from_a_script(play, tmp_path):
    table = pd.concat([play(TWO, [7, 8, 9]).table, st.published()])
    plots.save(ax := plots.leaderboard(table), tmp_path / "board")
    notes = (tmp_path / "board.md").read_text("utf-8")
    assert "has a score on" not in notes and "luck is part" in notes
    expected = st.stats.leaderboard(table)[["mean", "low", "high", "rank_best", "rank_worst"]]
    assert plots.numbers(ax).set_index("player")[list(expected)].equals(pd.DataFrame(expected))
