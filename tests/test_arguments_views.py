"""Wrong arguments to the figures, the widgets and the site."""

from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import santoto as st
from santoto import plots

TASK = "bank-found-card"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    players, store = ["baseline/steady", "baseline/idle"], tmp_path_factory.mktemp("stand")
    return st.run(players, range(2), rules={"turns": 2}, store=store, progress=False)


@pytest.fixture(scope="module")
def flow(tmp_path_factory):
    return st.flow.run("baseline/idle", TASK, store=tmp_path_factory.mktemp("flow"), progress=False)


@pytest.fixture(scope="module")
def ax(runs):
    plt.switch_backend("agg")
    yield plots.leaderboard(runs)
    plt.close("all")


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        ("plots.leaderboard('scores.csv')", TypeError, "'scores.csv'.*st.read_scores"),
        ("plots.day(Path('runs'))", TypeError, "st.load"),
        ("plots.ranks(None)", TypeError, "DataFrame or runs"),
        ("plots.cash(['baseline/idle'])", TypeError, "runs"),
        ("plots.cash(flow)", ValueError, "of the stand"),
        ("plots.leaderboard(runs, 'revenue')", TypeError, "ax is .* not 'revenue'"),
        ("plots.profile(runs, ax=ax.figure)", TypeError, "ax is one matplotlib Axes"),
        ("plots.benchmarks(flow, runs)", ValueError, "stand holds scores of Agent Flow"),
        ("plots.benchmarks(runs, runs)", ValueError, "flow holds scores at the stand"),
        ("plots.effects(runs)", TypeError, "st.stats.effects"),
        ("plots.save('figure', ax)", TypeError, "Axes .* not 'figure'"),
        ("plots.save(ax, None)", ValueError, "path names the files"),
        ("plots.save(ax, '.')", ValueError, "path names the files"),
        ("plots.save(ax, 'figure', ['one'])", ValueError, "width must be"),
        ("plots.caption(ax.figure)", TypeError, "not <Figure"),
        ("st.publish('site', runs)", TypeError, "folder is one folder"),
        ("st.publish(runs, 'site', title=None)", TypeError, "title is text"),
        ("st.publish(runs, 'site', reasoning='no')", TypeError, "True or False, not 'no'"),
        ("st.play('Maite')", ValueError, "seed"),
        ("st.play(store=None)", TypeError, "store is one folder"),
        ("st.play_task([])", ValueError, "task is one task"),
        ("st.play_task(None)", ValueError, "task is one task"),
        ("st.play_task([TASK, TASK])", ValueError, "task is one task"),
        ("st.play_task(TASK, store=None)", TypeError, "store is one folder"),
        ("st.replay(runs, turn='1')", ValueError, "turn is a whole number"),
        ("st.replay(runs, turn=0.5)", ValueError, "turn is a whole number"),
        ("st.replay(runs, store=None)", TypeError, "store is one folder"),
        ("st.run_panel(budget='5')", ValueError, "budget is a number"),
        ("st.run_panel(budget=None)", ValueError, "budget is a number"),
        ("st.run_panel(store=None)", TypeError, "store is one folder"),
    ],
)
def test_a_wrong_argument_is_named_and_nothing_is_written(runs, flow, ax, call, error, message):
    with pytest.raises(error, match=message):
        eval(call)
    assert not list(Path().iterdir())


def test_a_figure_takes_one_run_or_a_list_of_them(runs):
    assert plots.numbers(plots.leaderboard(runs[0]))["mean"].tolist() == [runs[0].score]
    assert plots.numbers(plots.cash([runs[0]]))["median"].tolist() == list(runs[0].turns["cash"])
    plt.close("all")
