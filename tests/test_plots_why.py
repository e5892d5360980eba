"""The figures of regret, of the day, and of the spread of scores."""

from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

import santoto as st
from santoto import plots
from santoto.plots.chart import Chart
from tests.test_plots import (
    FIGURES,
    LONG,
    check_layout,
    dots,
    fresh,
    legend_of,
    made_up,
    notes_of,
    panels_of,
)

__all__ = ["fresh"]
pytestmark = pytest.mark.filterwarnings("error::UserWarning")

LEVERS = ["regret_pricing", "regret_staffing", "regret_shopping"]
SHORT = {"turns": 6, "market": [40]}


def reviewed(*games):
    """Two turns of each game, which is a player, seed, repeat, status and its levers a turn."""
    table = pd.DataFrame(games, columns=["player", "seed", "repeat", "status", *LEVERS])
    table["regret"] = table[LEVERS].sum(axis=1)
    return table.merge(pd.DataFrame({"turn": [0, 1]}), how="cross")


def test_regret_stacks_gains_to_the_left_and_counts_each_finished_seed_once():
    ax = plots.regret(
        reviewed(
            ("a", 0, 0, "finished", -10, 5, 10),
            ("a", 0, 1, "finished", -30, 5, 30),
            ("a", 1, 0, "finished", -40, 15, 60),
            ("a", 2, 0, "failed", 900, 900, 900),
            ("b", 0, 0, "finished", 1, 2, 3),
        )
    )
    found = plots.numbers(ax)[["player", "runs", "regret", *LEVERS]]
    assert found.to_numpy().tolist() == [["b", 1, 12, 2, 4, 6], ["a", 3, 40, -60, 20, 80]]
    bars = [(lever[1].get_x(), lever[1].get_width()) for lever in ax.containers]
    assert bars == [(0, -60), (0, 20), (20, 80)]
    assert "assuming that it plays on" in plots.caption(ax)


def test_two_games_that_share_a_name_and_seed_are_not_added_together():
    table = reviewed(("a", 0, 0, "finished", 1, 0, 0), ("a", 0, 0, "finished", 3, 0, 0))
    assert plots.numbers(plots.regret(table))[["runs", "regret"]].to_numpy().tolist() == [[2, 4]]


@pytest.mark.slow
def test_runs_and_their_reviews_draw_the_same_regret():
    runs = st.run(["baseline/idle"], seeds=[0], rules=SHORT, progress=False)
    total = st.review(runs[0])["regret"].sum()
    assert total > 0
    for given in (runs, runs[0], st.review(runs), st.review(runs[0])):
        assert plots.numbers(plots.regret(given))["regret"][0] == pytest.approx(total)
        assert plots.numbers(plots.day(given, "regret"))["mean"].iloc[-1] == pytest.approx(total)


@pytest.mark.slow
def test_opus_lost_on_prices_and_gpt_on_operations(published):
    runs = [run for run in st.load(published) if run.row["player"] in ("Opus-4.5", "GPT-5.1")]
    found = plots.numbers(plots.regret(st.review(runs, 100))).set_index("player")
    assert found["regret_pricing"]["Opus-4.5"] > 600 > 100 > found["regret_pricing"]["GPT-5.1"]


@pytest.fixture(scope="module")
def references(tmp_path_factory):
    """The reference itself, on other seeds under other rules, and from a position."""
    options = {"store": tmp_path_factory.mktemp("runs"), "progress": False}
    calm = st.run(["baseline/reference"], [0, 1, 2], rules=SHORT, **options)
    busy = st.run(["baseline/reference"], [2, 3], rules=SHORT | {"market": [200]}, **options)
    idle = st.run(["baseline/idle"], [2], rules=SHORT, **options)
    return calm + busy + idle + st.run(["baseline/reference"], start=(idle[0], 3), **options)


@pytest.mark.parametrize("measure", ["price", "queue", "stock"])
def test_each_panel_has_the_reference_on_its_own_rules_seeds_and_start(references, measure):
    ax = plots.day(references, measure)
    found = plots.numbers(ax)
    own = found[found["player"].str.contains("reference")]
    assert own["player"].nunique() == 3 and len(own) == 6 + 6 + 3
    np.testing.assert_allclose(own["reference"], own["median"])
    for panel, player in zip(panels_of(ax), Chart.on(ax).subject.players, strict=True):
        day = found[found["player"] == player.name]
        lines = [line.get_ydata() for line in panel.lines if line.get_marker() != "^"]
        expected = day[["reference", "median"]]
        np.testing.assert_allclose(lines, expected.mask(expected > ax.get_ylim()[1]).T)


def test_the_crew_is_stacked_by_task(references):
    runs = references[:3]
    ax = plots.day(runs, "crew")
    found, means = plots.numbers(ax), runs.turns.groupby("turn").mean(numeric_only=True)
    assert found["workers_fry"].tolist() == means["workers_fry"].tolist()
    assert np.allclose(found["reference"], found["mean"] - found["workers_shopping"])
    assert len(panels_of(ax)[0].collections) == 5


def test_a_table_of_turns_has_no_reference_and_says_so(references):
    ax = plots.day(references.turns, "queue")
    assert "reference" not in legend_of(ax) and plots.numbers(ax)["reference"].isna().all()
    assert "no reference line" in ax.get_legend().get_title().get_text()


@pytest.mark.parametrize("turns", [[7], range(40)], ids=["one turn", "all day"])
def test_an_outlying_price_is_marked_and_flattens_nothing(turns):
    table = pd.DataFrame({"player": ["a", "b"], "price_level": [1.0, 1.5]})
    table = table.merge(pd.DataFrame({"turn": range(40)}), how="cross")
    table.loc[(table["player"] == "b") & table["turn"].isin(turns), "price_level"] = 500
    ax = plots.day(table)
    assert all(1 < panel.get_ylim()[1] < 1.6 for panel in panels_of(ax))
    marked = [sum(len(line.get_xdata()) for line in dots(panel, "^")) for panel in panels_of(ax)]
    assert marked == [0, len(turns)] and "off the scale, is 500" in plots.caption(ax)


def test_the_references_spikes_do_not_set_the_scale_of_prices(monkeypatch):
    turns = pd.DataFrame({"player": "a", "seed": 0, "turn": range(40), "price_level": 1.0})
    spiky = turns.assign(price_level=[0.9, 1.1, 1.1, 5] * 10)
    monkeypatch.setattr(st.Runs, "turns", turns)
    monkeypatch.setattr(st.Runs, "reference_turns", spiky)
    ax = plots.day(st.Runs([]))
    assert 1.1 < ax.get_ylim()[1] < 1.3
    assert sum(len(line.get_xdata()) for line in dots(panels_of(ax)[0], "^")) == 10


@pytest.mark.parametrize("count", [1, 5, pytest.param(20, marks=pytest.mark.slow)])
def test_panels_fit_either_width_or_a_given_ax_and_follow_its_limits(count):
    figure, ax = plt.subplots(figsize=(6, 5), layout="constrained")
    assert plots.day(made_up(LONG[:count]).turns, ax=ax) is ax
    for each in (figure, *map(Chart.on(ax).figure, (3.25, 6.75))):
        assert len(panels_of(each.axes[0])) == count
        check_layout(each)
    ax.set_ylim(1, 3)
    assert {panel.get_ylim() for panel in panels_of(ax)} == {(1, 3)}


def test_a_profile_weighs_tasks_equally_and_repeats_do_not_narrow_it():
    once = pd.DataFrame({"player": "a", "task": list("wxyz"), "score": [1, 2, 3, 4]})
    found = plots.numbers(plots.profile(once))
    assert found["threshold"][1:-1].tolist() == [1, 2, 3, 4]
    assert found["share"].tolist() == [1, 0.75, 0.5, 0.25, 0, 0]
    exact = [binomtest(above, 4).proportion_ci() for above in (4, 3, 2, 1, 0, 0)]
    assert np.allclose(found[["low", "high"]], exact)
    repeated = pd.concat([once, *[once[:1]] * 6])
    pd.testing.assert_frame_equal(plots.numbers(plots.profile(repeated)), found)
    ax = plots.profile(once, lower_is_better=True)
    assert plots.numbers(ax)["share"].tolist() == [0, 0, 0.25, 0.5, 0.75, 1]
    assert ax.lines[0].get_drawstyle() == "steps-pre" and "below" in ax.get_ylabel()


@pytest.mark.parametrize(("players", "seeds", "panels"), [(2, 3, 0), (3, 3, 3), (4, 1, 0)])
def test_a_profile_overlays_no_more_than_two_bands(players, seeds, panels):
    table = made_up("abcd"[:players]).table.query(f"seed < {seeds} and repeat == 0")
    assert len(panels_of(plots.profile(table))) == panels


@pytest.mark.parametrize("width", [3.25, 6.75])
def test_a_profiles_ticks_fit_when_they_fall_on_the_extreme_scores(width):
    table = pd.DataFrame({"player": list("aabbccdd"), "score": [-2000, 2000] * 4})
    check_layout(Chart.on(plots.profile(table)).figure(width))


def test_a_profiles_table_counts_no_score_as_beating_itself():
    table = pd.DataFrame({"player": "a", "task": list("wxyz"), "score": [0.2, 0.25, 0.3, 0.4]})
    cells = Chart.on(plots.profile(table, lower_is_better=True)).table.iloc[0]
    assert cells["Below 0.3"] == "50%"


def test_a_quiet_turns_stock_cover_is_in_view_and_flattens_nothing():
    turns = pd.DataFrame({"player": "a", "turn": range(4), "stock_cover": [80, 3, 1, 0]})
    ax = plots.day(turns, "stock")
    (panel,) = panels_of(ax)
    to_shares = panel.transData + panel.transAxes.inverted()
    none, one, most = to_shares.transform([(11, 0), (11, 1), (11, 80)])[:, 1]
    assert none > 0 and one > none + 0.15 and most < 1
    assert "logarithmic" in plots.caption(ax)


def test_the_profile_of_passes_and_fails_is_the_published_pass_rate(scores):
    ax = plots.profile(st.read_scores(scores / "taubench_gpt4o_airline.csv"))
    passing = plots.numbers(ax).set_index("threshold").loc[0]
    assert (passing["n"], passing["share"]) == (50, pytest.approx(0.42))


@pytest.mark.slow
@pytest.mark.parametrize("figure", ["regret", "day", "profile"])
def test_figures_export_their_numbers_and_keep_names_as_text(figure, tmp_path):
    name = "=$\\bad$"
    ax = FIGURES[figure](made_up([name]))
    files = {path.name: path for path in plots.save(ax, tmp_path / "f")}
    saved = pd.read_csv(files["f.csv"])
    assert set(saved["player"]) == {f"'{name}"} and saved.shape == plots.numbers(ax).shape
    assert name in files["f.svg"].read_text(encoding="utf-8")


def test_the_cash_figure_says_when_players_met_different_days():
    play = partial(st.run, rules={"turns": 2}, store="cash", progress=False)
    tuned = play("baseline/tuned", [0, 1])
    for seeds, differ in ([0, 1], False), ([2], True):
        caption = st.plots.caption(st.plots.cash(tuned + play("baseline/steady", seeds)))
        assert ("not everyone met the same days" in caption) == differ


def test_the_errors_of_a_games_turns_add_as_variances():
    run = st.run("baseline/steady", rules={"turns": 2}, store="noise", progress=False)
    turns = st.review(run, rollouts=2, progress=False).assign(regret_error=[30.0, 40.0])
    assert "standard error of at most €50 " in notes_of(plots.regret(turns))
