"""Effects of factors: their numbers, what they refuse to say, their coverage and their figure."""

import itertools

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import scipy.stats
from pytest import approx

import santoto as st
from benchmarks import effects as simulation
from santoto import plots, stats
from santoto.plots.chart import Chart
from tests.test_plots import HOSTILE, LONG, check_layout

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
NUMBERS = ["difference", "low", "high"]
KIT = {"origin": "santoto", "sampling_unit": "seed"}
GAINS = {"plan": 10, "terse": -5, "fair": -100, "large": 1000}


@pytest.fixture(autouse=True)
def no_windows():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def grid(noise=1.0, **columns):
    """Every combination, with `GAINS` for its levels and 50 more for each later seed."""
    columns = {"prompt": ["default", "plan"], "seed": range(5)} | columns
    table = pd.DataFrame(itertools.product(*columns.values()), columns=list(columns))
    gains = table.map(lambda value: GAINS.get(value, 0)).sum(axis=1)
    luck = noise * np.random.default_rng(0).standard_normal(len(table))
    return table.assign(score=gains + 50 * table["seed"] + luck)


def only(table, factors="prompt", **options):
    (_, row), *others = stats.effects(table, factors, **options).iterrows()
    assert not others
    return row


def t_interval(values, level=0.95):
    """Student's, joined with the range, which is the sign test's interval on so few units."""
    low, high = scipy.stats.ttest_1samp(values, 0).confidence_interval(level)
    return approx([values.mean(), min(low, values.min()), max(high, values.max())])


def test_a_full_grid_gives_bonferroni_t_intervals_of_each_seeds_contrast():
    table = grid(prompt=["terse", "default", "plan"], rules=["fair", "classic"], repeat=range(2))
    found = stats.effects(table, ["prompt", "rules"], interactions=True)
    assert list(found) == ["factor", "level", "against", *NUMBERS, "separated", "n", "note"]
    assert found[["factor", "level", "against"]].to_numpy().tolist() == [
        ["prompt", "plan", "default"],
        ["prompt", "terse", "default"],
        ["rules", "fair", "classic"],
        ["prompt × rules", "plan × fair", "default × classic"],
        ["prompt × rules", "terse × fair", "default × classic"],
    ]
    cells = table.pivot_table("score", "seed", ["prompt", "rules"])
    gain = cells["plan"] - cells["default"]
    assert list(found.loc[0, NUMBERS]) == t_interval(gain.mean(axis=1), 0.99)
    assert list(found.loc[3, NUMBERS]) == t_interval(gain["fair"] - gain["classic"], 0.99)
    assert set(found["n"]) == {5} and set(found["note"]) == {""}
    assert "corrected for all 5 effects" in repr(found)


@pytest.mark.parametrize("seeds", ["unshared", "one", "none"])
def test_without_shared_seeds_it_holds_welchs_interval(seeds):
    table = grid().drop(index=0)
    table["seed"] = range(9) if seeds == "unshared" else 42
    row = only(table.drop(columns="seed") if seeds == "none" else table)
    plan, default = table["score"][4:], table["score"][:4]
    welch = scipy.stats.ttest_ind(plan, default, equal_var=False).confidence_interval()
    assert row["low"] <= welch.low < welch.high <= row["high"] and row["n"] == 4
    notes = {"unshared": "levels met different seeds, so luck is part of the difference"}
    assert row["note"] == (notes | {"one": "holds for seed 42 only", "none": ""})[seeds]


def test_repeats_are_not_more_evidence():
    table = grid()
    assert list(only(pd.concat([table] * 4))[NUMBERS]) == approx(list(only(table)[NUMBERS]))


@pytest.mark.parametrize("other", ["model", "player", "rules", "start", "board"])
def test_imbalance_in_what_is_not_named_is_no_effect(other):
    table = grid(0, **{other: [None if other == "start" else "small", "large"]})
    table = table.assign(ranked_within="board")
    favoured = table[(table[other] == "large") & (table["prompt"] == "plan")]
    row = only(pd.concat([table.drop(index=0), favoured, favoured]))
    assert row["difference"] == approx(10)
    assert "paired on as few as 4 of 5 seeds" in row["note"]


def test_settings_count_equally_however_many_seeds_they_have():
    table = grid(0, model=["small", "large"])
    table.loc[(table["model"] == "large") & (table["prompt"] == "plan"), "score"] += 20
    assert only(table[(table["model"] == "small") | (table["seed"] < 2)])["difference"] == 20


def test_names_and_variants_that_follow_the_factors_do_not_split_them():
    plain = grid(rules=["classic", "fair"], model=["small", "large"])
    ours = plain.assign(player=plain["model"] + " " + plain["prompt"], id=plain.index.astype(str))
    ours = ours.assign(variant=ours["player"] + ours["rules"], ranked_within="rules", **KIT)
    script = grid(prompt=[None], rules=["classic", "fair"]).assign(player="baseline/tuned")
    for factors in (["prompt", "rules"], ["rules"]):
        found = stats.effects(pd.concat([ours, ours, script]), factors)
        pd.testing.assert_frame_equal(found, stats.effects(plain, factors))
        assert "Left out: 10 runs with no " in repr(found) and "by baseline/tuned" in repr(found)
    ours.loc[0, "variant"] = "edited"
    with pytest.raises(ValueError, match=r"small default \(#edited\) and .* differ in more than"):
        stats.effects(ours, "prompt")


def test_real_runs_agree_with_the_table(tmp_path):
    players = ["baseline/tuned", "baseline/steady"]
    tables = [st.run(players, range(3), rules=r, store=tmp_path).table for r in ("classic", "fair")]
    table = pd.concat(tables)
    means = table.pivot_table("score", "seed", "rules")
    found = stats.effects(table, ["rules"])
    assert list(found.loc[0, NUMBERS]) == t_interval(means["fair"] - means["classic"])
    assert found["note"][0] == ""
    assert plots.effects(found).get_xlabel() == "Difference in score (€)"


def test_a_confounded_factor_gets_no_number():
    table = grid()
    table["model"] = table["prompt"].map({"default": "small", "plan": "large"})
    row = only(table)
    assert row[NUMBERS].isna().all() and row["note"] == "not estimable: confounded with model"
    with pytest.raises(ValueError, match="nothing to draw"):
        plots.effects(stats.effects(table, ["prompt", "model"]))


def agents(column, stock, **own):
    """A stock model and an agent that gains 1,000, each with its value in `column`."""
    table = grid(0, agent=["default", "large"], model=["m"], **own)
    table[column] = table[column].where(table["agent"] == "large", stock)
    return table.drop_duplicates().assign(factors=f"model,prompt,agent,{column}", **KIT)


@pytest.mark.parametrize(
    ("column", "stock"),
    [("version", "default"), ("code", "default"), ("roles.critic", None), ("n", None)],
)
def test_what_describes_an_agent_is_not_confounded_with_it(column, stock):
    table = agents(column, stock, **{column: ["1"]})
    found = stats.effects(table, ["agent", "prompt"], interactions=True)
    assert found["difference"].tolist() == [1000, 10, 0]
    assert f"The effect of an agent includes that of its {column}." in repr(found)


@pytest.mark.parametrize("column", ["temperature", "top_p"])
def test_a_models_setting_is_confounded_with_the_only_agent_that_has_it(column):
    row = only(agents(column, "default", **{column: ["1"]}), "agent")
    assert row["note"] == f"not estimable: confounded with {column}"


def test_two_versions_of_an_agent_are_never_pooled():
    table = agents("version", "default", version=["1", "2"])
    other = table.query("version == '1'").assign(agent="other", score=lambda t: t["score"] + 7)
    found = stats.effects(pd.concat([table, other]), ["agent", "prompt"]).set_index("level")
    assert "confounded with version (one agent has several" in found.loc["large", "note"]
    assert found["difference"].dropna().to_dict() == {"other": 1007, "plan": 10}


def test_a_version_that_changed_with_the_prompt_is_confounded_with_it():
    table = agents("version", "default", version=["1"])
    table.loc[(table["agent"] == "large") & (table["prompt"] == "plan"), "version"] = "2"
    assert only(table.query("agent == 'large'"))["note"] == "not estimable: confounded with version"
    agent, prompt = stats.effects(table, ["agent", "prompt"])["note"]
    assert "confounded with version" in agent
    assert "no comparison at (agent large, version 1), (agent large, version 2)" in prompt


def test_an_agent_with_a_version_is_compared_with_a_stock_model(tmp_path):
    def mine(stand):
        stand.call("set_prices", {"prices": {"cider": 6}})

    mine.version = 1
    players = [st.rehearsal(), st.Agent(mine, st.rehearsal())]
    table = st.run(players, range(3), rules={"turns": 1}, store=tmp_path, progress=False).table
    cells = table.pivot_table("score", "seed", "agent")
    assert list(only(table, "agent")[NUMBERS]) == t_interval(cells["mine"] - cells["default"])


def test_unlike_players_are_not_pooled_in_a_level():
    table = grid(gpu=["small", "large"])
    with pytest.raises(ValueError, match="differ in more than prompt"):
        only(table.assign(player=table["gpu"] + table["prompt"]))


def test_an_empty_cell_narrows_the_main_effect_and_rules_out_the_interaction():
    table = grid(rules=["classic", "fair"]).query("prompt == 'default' or rules == 'classic'")
    found = stats.effects(table, ["prompt", "rules"], interactions=True)
    assert found["difference"][0] == only(table.query("rules == 'classic'"))["difference"]
    assert found["note"][0] == "holds for 1 of 2 settings, with no comparison at (rules fair)"
    assert found["note"][2] == "not estimable: no finished run of plan × fair"
    assert found.loc[2, NUMBERS].isna().all()


def test_unfinished_runs_on_hard_seeds_flatter_nobody():
    table = grid().assign(status="finished")
    table.loc[(table["prompt"] == "plan") & (table["seed"] < 2), "status"] = "failed"
    row, cells = only(table), table.pivot_table("score", "seed", "prompt")[2:]
    assert list(row[NUMBERS]) == t_interval(cells["plan"] - cells["default"])
    assert "2 runs left out, having no score (2 of plan)" in row["note"] and row["n"] == 3


def test_settings_with_one_seed_each_give_a_somewhat_wider_interval():
    table = grid()
    row, plain = only(table.assign(start=table["seed"])), only(table)
    assert row["difference"] == approx(plain["difference"])
    assert 1 < (row["high"] - row["low"]) / (plain["high"] - plain["low"]) < 1.5
    assert "a setting has one seed" in row["note"]


@pytest.mark.parametrize(
    ("table", "why"),
    [
        (grid(0).assign(score=lambda t: t["score"] + 0.1), "no spread was seen"),
        (grid(seed=[0], rules=["classic", "fair"]), "too few runs"),
        (grid(repeat=range(3)).query("prompt == 'default' or seed == 0"), "too few seeds"),
    ],
)
def test_no_interval_is_given_without_evidence_of_spread(table, why):
    row = only(table)
    assert row["difference"] == approx(10, abs=2) and row[["low", "high"]].isna().all()
    assert f"no interval: {why}" in row["note"]


def test_tasks_are_compared_only_where_shared():
    table = grid().drop(columns="seed").assign(task=range(10))
    assert only(table)["note"] == "not estimable: the levels share no task"


def test_the_variance_between_seeds_is_added_to_that_between_tasks():
    table = grid(0, task=range(20), seed=range(3))
    table["score"] += (table["prompt"] == "plan") * table["seed"] * 3 + 7 * table["task"]
    row = only(table)
    assert list(row[NUMBERS]) == t_interval(np.array([10, 13, 16])) and row["n"] == 20
    assert "holds for seed 0 only" in only(table.query("seed == 0"))["note"]


@pytest.mark.parametrize("passes", [0, 3, 12])
def test_pass_or_fail_agrees_with_compare(passes):
    table = grid(task=range(12), seed=[0]).drop(columns="seed")
    table["score"] = ((table["prompt"] == "plan") & (table["task"] < passes)).astype(int)
    pair = stats.compare(table.rename(columns={"prompt": "player"})).loc["plan", "default"]
    row = only(table)
    assert list(row[NUMBERS]) == approx(list(pair[NUMBERS])) and row["low"] < row["high"] <= 1


@pytest.mark.parametrize(
    "order",
    [
        ["default", "a", "b"],
        ["default", "low", "medium", "high"],
        ["default", 2, 10],
        [0, 0.5, 10],
        [False, True],
        pd.Categorical(["z", "default"], ["unused", "z", "default"]),
    ],
)
def test_levels_have_a_stated_order(order):
    table = grid(prompt=list(order)[::-1])
    if isinstance(order, pd.Categorical):
        table["prompt"] = table["prompt"].astype(order.dtype)
    found = stats.effects(table, "prompt")
    assert [*set(found["against"]), *found["level"]] == [str(level) for level in order]


def test_row_order_changes_nothing():
    table = grid(rules=["classic", "fair"], model=["a", "b"], repeat=range(2))
    table = table.assign(caveat=["one", "two"] * 40).sample(frac=0.5, random_state=0)
    first, second = (
        stats.effects(rows, ["prompt", "rules"], interactions=True) for rows in (table, table[::-1])
    )
    assert first.equals(second) and first.attrs == second.attrs


def test_provenance_and_adaptive_stopping_reach_the_notes():
    table = grid(model=["a", "b"]).assign(adaptive=True, caveat="saw the answers", **KIT)
    table["answered_as"] = table["model"].mask(table["prompt"] + table["model"] == "plana", "a2")
    found = stats.effects(table, "prompt")
    for text in (found["note"][0], repr(found)):
        assert "a: pools different models, having answered as a in 5 runs and a2 in 5" in text
        assert "b: pools" not in text and "saw the answers" in text
    assert "adaptive stopping" in found.attrs["method"]


@pytest.mark.parametrize(
    ("factors", "options", "message"),
    [
        ("promt", {}, "no column 'promt', only prompt"),
        ([], {}, "factors is empty"),
        (["prompt", "rules"], {}, "rules is 'fair' in every run"),
        ("seed", {}, "cannot be a factor"),
        ("prompt", {"interactions": True}, "needs two factors"),
        ("prompt", {"level": 95}, "such as 0.95"),
    ],
)
def test_mistakes_are_explained(factors, options, message):
    with pytest.raises(ValueError, match=message):
        stats.effects(grid(rules=["fair"]), factors, **options)


@pytest.mark.parametrize("name", ["30% missing", "unshared seeds", "pass or fail, 20% missing"])
def test_the_simulation_measures_what_users_get(name):
    case = (simulation.ON_SEEDS | simulation.ON_TASKS)[name]
    scores, _ = simulation.draw(case, 20 if case.pass_or_fail else 4, np.random.default_rng(0))
    table = simulation.as_table(scores, "task" if case.pass_or_fail else "seed")
    found = stats.effects(table, simulation.FACTORS, interactions=True)
    ends = simulation.intervals(scores, True, case.pass_or_fail)
    np.testing.assert_allclose(found[["low", "high"]].T, ends)


@pytest.mark.parametrize(
    "name",
    ["complete", "20% missing, effects vary by seed", "one prompt loses 60% of hard seeds"],
)
def test_intervals_hold_together(name):
    covered, given = simulation.coverage(simulation.ON_SEEDS[name], 5, 400)
    assert 0.93 <= covered < 0.995 and given > 0.98


def test_the_figure_draws_the_tables_numbers():
    table = grid(prompt=["default", "plan", "same"], rules=["classic", "fair"])
    found = stats.effects(table, ["prompt", "rules"])
    ax = plots.effects(found)
    dots = [line for line in ax.lines if line.get_marker() == "o"]
    bars = [list(line.get_xdata()) for line in ax.lines if line.get_linewidth() == 1]
    assert [dot.get_xdata()[0] for dot in dots] == list(found["difference"])
    assert [dot.get_markerfacecolor() == "w" for dot in dots] == [False, True, False]
    assert bars == found[["low", "high"]].to_numpy().tolist()
    names = [text.get_text() for text in ax.get_yticklabels()]
    assert [names[dot.get_ydata()[0]] for dot in dots] == ["plan", "same", "fair"]
    assert plots.numbers(ax)[NUMBERS].equals(found[NUMBERS])
    assert "n = 5 seeds" in plots.caption(ax)
    assert "all 3 effects" in plots.caption(plots.effects(found[found["factor"] == "rules"]))
    with pytest.raises(ValueError, match=r"st\.stats\.effects"):
        plots.effects(table)


def test_long_and_odd_names_fit_and_stay_text(tmp_path):
    table = grid(prompt=["+$x$", *HOSTILE, LONG[0]], rules=LONG[1:3])
    ax = plots.effects(stats.effects(table[1:], ["prompt", "rules"], interactions=True))
    for width in (3.25, 6.75):
        check_layout(Chart.on(ax).figure(width))
    plots.save(ax, tmp_path / "effects")
    written = {
        end: (tmp_path / f"effects.{end}").read_text("utf-8") for end in ("csv", "tex", "svg")
    }
    assert "prompt,'=1+$\\bad_x$ 50%,'+$x$," in written["csv"]
    assert r"\bad" not in written["tex"] and "against +$x$" in written["svg"]
