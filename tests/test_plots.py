import itertools
import re
import shutil
import subprocess
import warnings
from types import SimpleNamespace
from xml.etree import ElementTree

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

import santoto as st
from santoto import plots, stats
from santoto.plots.chart import Chart

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

HOSTILE = ["=1+$\\bad_x$ 50%", "[a]|<b>&c\x07 {ñ}~^#"]
ODD = "(_ & % € † ñ 通义千问 🚀 Яндекс ąþ)"
LONG = [f"provider/a-very-long-model-name-{i}-instruct-2026 (effort=high)" for i in range(28)]
FIGURES = {
    "leaderboard": plots.leaderboard,
    "ranks": plots.ranks,
    "pairwise": plots.pairwise,
    "gaps": plots.gaps,
    "intervals": plots.intervals,
    "cost": plots.cost,
    "cash": lambda data: plots.cash(data.turns),
    "lost": plots.lost,
    "variance": plots.variance,
    "regret": lambda data: plots.regret(data.turns),
    "day": lambda data: plots.day(data.turns),
    "profile": plots.profile,
    "reliability": lambda data: plots.reliability(data, tolerance=900),
}


@pytest.fixture(autouse=True)
def fresh():
    plt.switch_backend("agg")
    plots.colours.clear()
    yield
    plt.close("all")


def made_up(names):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"player": name, "seed": seed, "repeat": repeat, "cost_usd": 1.3 ** (7 * i % 31)}
        | {"score": rng.normal(3500 - 100 * i, 80), "played_by": "model"}
        for (i, name), seed, repeat in itertools.product(enumerate(names), range(3), range(2))
    )
    for cause in ("server", "grill", "preparer", "opener", "txistorra", "bread", "cider"):
        table[f"lost_{cause}"] = rng.integers(0, 200, len(table))
    turns = table.merge(pd.DataFrame({"turn": [0, 19, 39]}), how="cross")
    turns["cash"] = 500 + turns.pop("score") * turns["turn"] / 39
    for column in ("price_level", "regret_pricing", "regret_staffing", "regret_shopping"):
        turns[column] = rng.uniform(1, 2, len(turns))
    turns["regret"] = turns.filter(like="regret_").sum(axis=1)
    return SimpleNamespace(table=table, turns=turns)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    store = tmp_path_factory.mktemp("runs")
    return st.run(["baseline/tuned", "baseline/random"], seeds=range(3), repeats=2, store=store)


def dots(ax, marker):
    return [line for line in ax.lines if line.get_marker() == marker]


def panels_of(ax):
    return [child for child in ax.child_axes if child.get_title("left")]


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def notes_of(ax):
    return " ".join(Chart.on(ax).notes)


def names_drawn(names, width=3.25):
    """The labels of a leaderboard of these players, in their order."""
    ax = plt.figure(figsize=(width, 3)).subplots()
    table = pd.DataFrame({"player": names, "score": -np.arange(len(names))})
    return names_on(plots.leaderboard(table, ax))


def names_on(ax):
    return [text.get_text() for text in ax.get_yticklabels()]


def check_layout(figure):
    figure.draw_without_rendering()
    ax = figure.axes[0]
    texts = []
    for each in [ax, *panels_of(ax)]:
        low, high = each.get_xlim()
        texts += [text for text in each.get_xticklabels() if low <= text.get_position()[0] <= high]
        low, high = sorted(each.get_ylim())
        texts += [text for text in each.get_yticklabels() if low <= text.get_position()[1] <= high]
    texts += [panel._left_title for panel in panels_of(ax)]
    texts += [*ax.texts, ax.xaxis.label, ax.yaxis.label, ax.title]
    texts += ax.get_legend().findobj(Text) if ax.get_legend() else []
    boxes = [(text, Text.get_window_extent(text)) for text in texts if text.get_text()]
    for text, box in boxes:
        assert text.get_fontsize() >= 6.5
        assert figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max), text
    for (a, one), (b, other) in itertools.combinations(boxes, 2):
        assert not one.padded(-2).overlaps(other.padded(-2)), (a, b)
    assert ax.get_position().width > 0.3
    assert figure.get_figheight() < 9


@pytest.mark.parametrize(
    "names", [HOSTILE, pytest.param(HOSTILE + LONG, marks=pytest.mark.slow)], ids=["2", "30"]
)
@pytest.mark.parametrize("name", FIGURES)
def test_one_column_holds_every_text_apart_and_global_style_is_untouched(name, names):
    before = dict(mpl.rcParams)
    ax = FIGURES[name](made_up(names))
    check_layout(Chart.on(ax).figure(3.25))
    assert dict(mpl.rcParams) == before
    assert "n = " in plots.caption(ax)


def test_a_given_ax_is_used_and_its_figure_keeps_its_size(runs):
    figure, (left, right) = plt.subplots(1, 2, figsize=(8, 3))
    assert plots.ranks(runs, left) is left and plots.cash(runs.turns, ax=right) is right
    assert tuple(figure.get_size_inches()) == (8, 3)
    assert plt.get_fignums() == [figure.number]


def test_leaderboard_draws_each_finished_run_and_no_interval_for_one_game(runs):
    table = pd.concat([runs.table, st.published().head(1)], ignore_index=True)
    table.loc[0, "status"] = "failed"
    ax = plots.leaderboard(table, bounds=(-500, 5000))
    drawn = np.concatenate([line.get_xdata() for line in dots(ax, "s") + dots(ax, "D")])
    assert sorted(drawn) == sorted(table["score"][1:])
    found = plots.numbers(ax).set_index("player")
    assert found["low"].equals(stats.leaderboard(table, bounds=(-500, 5000))["low"])
    medians = [line.get_xdata()[0] for line in dots(ax, "|")]
    assert np.isnan(found["low"]["GPT-5.2"]) and np.isfinite(medians).sum() == 2
    assert {"baseline/tuned†", "GPT-5.2‡"} < {text.get_text() for text in ax.get_yticklabels()}
    assert "having no score" in notes_of(ax)


def test_rank_bars_span_the_rank_intervals():
    table = made_up("abcd").table
    bars = [bar for group in plots.ranks(table).containers for bar in group]
    spans = [[round(bar.get_x()), round(bar.get_x() + bar.get_width())] for bar in bars]
    assert spans == stats.leaderboard(table)[["rank_best", "rank_worst"]].to_numpy().tolist()


def test_pairwise_shades_only_what_was_tested(runs):
    table = pd.concat([runs.table, st.published().head(1)])  # tuned, GPT-5.2, random
    ax = plots.pairwise(table)
    written = {tuple(text.xy): text.get_text() for text in ax.texts if text.xy[0] >= 0}
    assert written == {(2, 0): "100", (0, 2): "0"} and "no test" in legend_of(ax)
    assert dots(ax, "^")[0].get_xydata().round().tolist() == [[2, 0]]


def test_only_models_of_known_cost_are_on_the_frontier(runs):
    published = st.published()
    published.loc[published["player"] == "GPT-5", "cost_usd"] = np.nan
    ax = plots.cost(pd.concat([runs.table, published]))
    found = plots.numbers(ax).set_index("player")
    best = ["GPT-5.2", "Haiku-4.5", "GPT-5-mini", "Grok-4.1-fast"]
    assert list(found.index[found["frontier"]]) == best
    assert not {"Human", "GPT-5", "baseline/tuned"} & set(found.index)
    assert "unknown: GPT-5." in plots.caption(ax) and "baseline/random" not in plots.caption(ax)
    assert plots.numbers(plots.cost(published, x="tokens"))["tokens"][0] == 2662706 + 20502


def test_published_costs_share_no_frontier_with_cached_bills():
    ours = made_up("a").table.assign(rules="classic", cost_usd=0.01, score=9000)
    alone = plots.numbers(plots.cost(st.published())).query("frontier")["player"]
    ax = plots.cost(pd.concat([ours, st.published()]))
    assert set(plots.numbers(ax).query("frontier")["player"]) == {"a", *alone}
    assert {"frontier", "frontier, without caching"} < set(legend_of(ax))
    assert "ignore caching" in plots.caption(ax)
    by_tokens = plots.cost(
        pd.concat([ours.assign(tokens_in=1, tokens_out=1), st.published()]), "tokens"
    )
    assert list(plots.numbers(by_tokens).query("frontier")["player"]) == ["a"]


def test_intervals_lie_over_the_frontier_and_have_caps():
    ax = plots.cost(made_up("abc"))
    (frontier,) = [line for line in ax.lines if line.get_drawstyle() == "steps-post"]
    bars = dots(ax, "_")
    assert np.allclose(
        [bar.get_ydata() for bar in bars], plots.numbers(ax)[["low", "high"]], equal_nan=True
    )
    assert all(bar.get_zorder() > frontier.get_zorder() for bar in bars)


def test_tied_runs_are_one_dot_whose_area_counts_them():
    table = pd.DataFrame({"player": "a", "task": range(50), "score": [1] * 40 + [0] * 10})
    areas = {dot.get_xdata()[0]: dot.get_ms() ** 2 for dot in dots(plots.leaderboard(table), "o")}
    assert len(areas) == 2 and areas[1] == pytest.approx(4 * areas[0])


def test_a_triangle_points_up_for_the_lower_mean_where_lower_is_better():
    table = pd.DataFrame({"player": list("aaabbb"), "score": [1, 2, 3, 91, 92, 93]})
    ax = plots.pairwise(table, lower_is_better=True)
    assert names_on(ax) == ["a", "b"] and dots(ax, "^")[0].get_xydata().round().tolist() == [[1, 0]]


def test_a_free_model_stays_in_view():
    table = made_up("abc").table
    table["cost_usd"] = table["player"].map({"a": 20, "b": 0.02, "c": 0})
    ax = plots.cost(table)
    assert plots.numbers(ax)["frontier"].all() and ax.get_xlim()[0] < 0


def test_cash_ends_at_the_score_and_one_run_has_no_band(runs):
    closing = plots.numbers(plots.cash(runs)).query("hour == 20").set_index("player")
    scores = runs.table.groupby("player")["score"]
    assert np.allclose(closing["median"], 500 + scores.median())
    assert np.allclose(closing["p90"], 500 + scores.quantile(0.9))
    assert plots.numbers(plots.cash(runs[:1]))["p10"].isna().all()


def test_causes_add_up_and_unknown_ones_are_not_zero(runs):
    ax = plots.lost(pd.concat([runs.table, st.published().head(1)]))
    widths = np.sum([[bar.get_width() for bar in cause] for cause in ax.containers], axis=0)
    assert np.allclose(widths, runs.table.groupby("player", sort=False)["lost"].mean())
    assert "no causes are recorded: GPT-5.2" in plots.caption(ax)


def test_variance_and_reliability_draw_what_stats_found(runs):
    widths = [bars[0].get_width() for bars in plots.variance(runs).containers]
    assert np.allclose(widths, stats.variance_split(runs)[["day_sd", "player_sd"]].stack())
    plan = stats.runs_needed(st.published(), tolerance=150, spread=0.1)
    ax = plots.reliability(plan, x="cost_usd")
    assert np.allclose(ax.lines[0].get_xydata(), plan.curve[["cost_usd", "assurance"]])
    assert dots(ax, "o")[0].get_xdata()[0] == pytest.approx(plan.cost_usd)
    assert "what-if" in plots.caption(ax)


def test_task_scores_have_decimals_and_no_euros():
    table = made_up("ab").table.rename(columns={"seed": "task"})
    ax = plots.leaderboard(table.assign(score=table["score"] / 5000))
    assert ax.get_xlabel() == "Score" and "3 tasks" in plots.caption(ax)
    assert re.fullmatch(r"0\.\d\d", Chart.on(ax).table["Mean"][0])


def test_players_have_their_own_colours_and_keep_them_in_subsets():
    table = made_up("abcdefghi").table
    everyone = [line.get_color() for line in dots(plots.leaderboard(table), "o")]
    assert len(set(everyone)) == 9
    last = stats.leaderboard(table).index[-2:]
    ax = plots.cost(table[table["player"].isin(last)])
    assert [line.get_color() for line in dots(ax, "o")] == everyone[-2:]


def test_pale_colours_wait_until_the_others_are_taken():
    names = ["pilot/careful", "pilot/hurried", *"abcde"]
    ax = plots.leaderboard(pd.DataFrame({"player": names, "score": -np.arange(7)}))
    assert max(np.mean(mpl.colors.to_rgb(dot.get_color())) for dot in dots(ax, "o")) < 0.6


def test_a_frontier_of_single_games_claims_no_intervals(runs):
    assert "have no intervals" in plots.caption(plots.cost(pd.concat([runs.table, st.published()])))


def test_shortened_names_still_differ():
    names = names_drawn([*LONG, "a b", "a\nb"])
    assert len(set(names)) == 30 and "17" in names[17]


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (plots.cost, "No player has a known cost"),
        (lambda runs: plots.cost(runs.table[["player", "score"]]), "No player has a known cost"),
        (lambda runs: plots.cost(runs, x="euros"), "x should be"),
        (lambda runs: plots.cash("runs/demo"), "st.load"),
        (lambda runs: plots.ranks(runs, "revenue"), "ax should be one matplotlib Axes"),
        (lambda runs: plots.pairwise(runs, level=95), "level should be a probability"),
        (lambda runs: plots.effects(runs.table), "st.stats.effects"),
        (lambda runs: plots.caption(runs), "ax should be the Axes that"),
        (lambda runs: plots.cash(runs.table), "runs.turns"),
        (lambda runs: plots.lost(st.published()), "runs.table"),
        (lambda runs: plots.variance(st.published()), "repeats=2"),
        (lambda runs: plots.day(runs, "mood"), "measure should be 'price', 'queue'"),
        (lambda runs: plots.day(runs.table), "runs.turns"),
        (lambda runs: plots.day(runs.turns, "regret"), "st.review"),
        (lambda runs: plots.day(runs.turns.assign(stock_cover=np.nan), "stock"), "records its"),
        (lambda runs: plots.regret(runs.table), "st.review"),
        (lambda runs: plots.regret(made_up("a").turns.assign(status="failed")), "has finished"),
        (lambda runs: plots.profile(st.published().assign(standard_error=9)), "only their means"),
        (lambda runs: plots.pairwise(runs[:1]), "No player has a rival"),
        (lambda runs: plots.leaderboard(runs.table.assign(status="failed")), "No run has finished"),
        (lambda runs: plots.reliability(runs, "cost_usd", tolerance=150), "no known cost"),
    ],
)
def test_what_cannot_be_drawn_says_why_and_leaves_no_figure(runs, draw, message):
    with pytest.raises(ValueError, match=message):
        draw(runs)
    assert not plt.get_fignums()


@pytest.mark.parametrize(("width", "inches"), [("one", 3.25), ("two", 6.75)])
def test_export_has_exact_widths_embedded_fonts_and_inert_names(tmp_path, width, inches):
    ax = plots.leaderboard(made_up(HOSTILE))
    ax.set_title("Mine")
    with mpl.rc_context({"savefig.bbox": "tight", "pdf.fonttype": 3}):
        before = dict(mpl.rcParams)
        paths = plots.save(ax, tmp_path / "new" / "gpt-5.2", width)
        assert dict(mpl.rcParams) == before
    files = {path.name.removeprefix("gpt-5.2."): path for path in paths}
    pdf = files["pdf"].read_bytes()
    assert float(re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", pdf)[1]) == 72 * inches
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf
    assert plt.imread(files["png"]).shape[1] == 300 * inches
    svg = ElementTree.parse(files["svg"]).getroot()
    assert svg.get("width") == f"{72 * inches:g}pt"
    assert {HOSTILE[0], "Mine"} < set(svg.itertext())
    assert pd.read_csv(files["csv"])["player"][0] == "'" + HOSTILE[0]
    assert len(pd.read_csv(files["runs.csv"])) == 12
    assert r"| \[a\]\|&lt;b&gt;&amp;c" in files["md"].read_text(encoding="utf-8")
    assert "n = 6 runs on 3 seeds" in files["caption.txt"].read_text(encoding="utf-8")


def test_a_title_clears_the_legend(runs):
    figure = Chart.on(plots.lost(runs)).figure(3.25)
    figure.axes[0].set_title("A title of our own")
    check_layout(figure)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_tables_and_captions_compile_within_one_column(tmp_path):
    warnings.filterwarnings("ignore", "Glyph")  # the figures' font lacks Chinese
    data, body = made_up([*HOSTILE, LONG[0], "W" * 40, "*a--b → ç", ODD]), ""
    for name in ("leaderboard", "lost", "variance", "regret", "day", "profile"):
        plots.save(FIGURES[name](data), tmp_path / name)
        body += rf"\begin{{table}}\caption{{\protect\input{{{name}.caption.tex}}}}"
        body += rf"\input{{{name}.tex}}\end{{table}}"
    start = r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}\textwidth=6.75in"
    page = start + r"\columnsep=0.25in\begin{document}" + body + r"Text.\end{document}"
    (tmp_path / "page.tex").write_text(page, encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "page.tex"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0 and "Overfull" not in result.stdout, result.stdout
    assert ".pk>" not in result.stdout.replace("\n", "")  # a bitmap font
    table = (tmp_path / "lost.tex").read_text("utf-8")
    assert table.count(r"\toprule") == 1 and "U+1F680" in table


def test_repeats_never_pass_for_seeds_in_a_caption_or_table():
    repeats = pd.DataFrame({"player": list("aaabbb"), "seed": 42, "score": [1, 2, 3, 4, 5, 7]})
    ax = plots.leaderboard(repeats)
    assert "3 runs on 1 seed per" in plots.caption(ax)
    assert "3 runs per" in plots.caption(plots.leaderboard(repeats.drop(columns="seed")))
    markdown = next(path for path in plots.save(ax, "board") if path.suffix == ".md")
    assert "repeats on seed 42" in markdown.read_text("utf-8")


def test_only_the_stands_scores_are_in_euros_and_a_frontier_has_one_set_of_rules():
    table = made_up(["a", "b"]).table
    assert plots.leaderboard(table).get_xlabel() == "Score"
    assert plots.leaderboard(table.assign(rules="hard")).get_xlabel() == "Score"
    assert plots.leaderboard(st.published()).get_xlabel() == "Score (€)"
    with pytest.raises(ValueError, match="different rules"):
        plots.cost(pd.concat([table.assign(rules=name) for name in ("fair", "classic")]))


def puzzles(names="ab"):
    data = made_up(names)
    design = {"sampling_unit": "puzzle", "ranked_within": "level", "level": "easy", "rules": "x"}
    return data.table.rename(columns={"seed": "puzzle"}).assign(**design)


@pytest.mark.slow
def test_figures_speak_of_the_declared_unit_and_rank_within_each_level():
    easy = puzzles()
    table = pd.concat([easy, easy.assign(level="hard", score=easy["score"] / 2)])
    ax = plots.leaderboard(table)
    assert ax.get_xlabel() == "Score" and "puzzle" in Chart.on(ax).runs
    assert plots.numbers(plots.ranks(table))["rank"].tolist() == [1, 2, 1, 2]
    for draw in (plots.leaderboard, plots.ranks, plots.pairwise, plots.variance):
        caption = plots.caption(draw(table))
        assert "6 runs on 3 puzzles" in caption
        assert not re.search(r"seed|\bdays?\b|task|rules", caption)
    with pytest.raises(ValueError, match="different levels"):
        plots.cost(table)


@pytest.mark.parametrize("name", [*FIGURES, "benchmarks"])
def test_every_figure_counts_the_runs_of_each_model_and_caveat(name):
    data = made_up("ab")
    for table in (data.table, data.turns):
        swapped = (table["player"] == "a") & (table["seed"] == 2)
        table["answered_as"] = np.where(swapped, "large", "small")
        table["caveat"] = swapped.map({True: "saw the answers"})
    flow = data.table.drop(columns="lost_server")
    ax = plots.benchmarks(data, flow) if name == "benchmarks" else FIGURES[name](data)
    for said in (
        "a: pools different models, having answered as small in 4 runs and large in 2 runs",
        "a: saw the answers (2 of 6 runs)",
    ):
        assert said in notes_of(ax)
        assert said in plots.caption(ax) or plots.caption(ax).endswith("table's notes.")


@pytest.mark.slow
def test_signs_and_the_frontier_follow_who_played():
    table = made_up(["model", "rehearsal", "imported", "person"]).table
    who = {"rehearsal": "script", "person": "person"}
    table["played_by"] = [who.get(name, "model") for name in table["player"]]
    table = pd.concat([table, st.published().head(1).drop(columns="rules")])
    shown = {text.get_text() for text in plots.leaderboard(table).get_yticklabels()}
    assert shown == {"model", "rehearsal†", "imported", "person", "GPT-5.2‡"}
    assert set(plots.numbers(plots.cost(table))["player"]) == {"model", "imported", "GPT-5.2"}
    alone = plots.cost(table[table["player"] == "rehearsal"])
    assert "† scripted player, not a language model" in notes_of(alone)
    turns = made_up("ab").turns.assign(played_by="script")
    assert "Every player: scripted" in notes_of(plots.cash(turns))


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("openai/gpt-5.2 (effort=medium)", "openai/gpt-5.2\n(effort=medium)"),
        ("anthropic/claude-sonnet-4-5-20250929", "anthropic/claude-sonnet-\n4-5-20250929"),
        ("together/meta-llama/Llama-3.3-70B-Instruct-Turbo", "…Llama-3.3-70B-Instruct-\nTurbo"),
    ],
)
def test_names_wrap_between_words_and_lose_their_provider_first(name, label):
    assert names_drawn([name]) == [label]


def test_a_shortened_agent_keeps_its_own_name():
    model = "local/SmolLM2-135M-Instruct-Q8-0"
    assert names_drawn([model, f"scratchpad({model})"], width=2)[1].startswith("scratchpad")


def test_a_shortened_name_keeps_the_words_that_tell_it_apart():
    sides = list(itertools.product(["opus", "sonnet"], ["low", "high"]))
    long = [f"anthropic/claude-{model}-4-5-20251101 (effort={effort})" for model, effort in sides]
    short = names_drawn(long, width=2)
    assert all(a in name and b in name for (a, b), name in zip(sides, short, strict=True))


def test_figures_take_the_same_words_for_finished_as_the_statistics():
    table = made_up(["a", "b"]).table
    assert plots.numbers(plots.lost(table.assign(status="OK")))["runs"].tolist() == [6, 6]
    with pytest.raises(ValueError, match="No run has finished"):
        plots.lost(table.assign(status="failed"))


@pytest.mark.slow
def test_no_two_players_of_a_figure_share_a_colour_unless_the_user_says_so():
    def colours_of(names):
        table = pd.DataFrame({"player": names, "score": -np.arange(len(names))})
        return [line.get_color() for line in dots(plots.leaderboard(table), "o")]

    names = [f"p{i}" for i in range(40)]
    colours_of(names[:20])
    colours_of(names[20:])  # met apart, they pick from the same twenty
    drawn = colours_of(names)
    assert len(set(drawn)) == 40 and set(drawn) == set(plots.colours.values())
    plots.colours.update(p1="black", p2="black", p3=plots.colours["p0"])
    chosen = colours_of(names[:4])
    assert chosen[1:3] == ["black", "black"] and chosen[0] != chosen[3] == plots.colours["p3"]


def test_a_sign_that_would_be_on_every_name_is_said_once(runs):
    ax = plots.leaderboard(st.published())
    assert names_on(ax) == list(st.published()["player"])
    assert "all published" in legend_of(ax)
    assert "Every player: single published game" in notes_of(ax)
    ax = plots.leaderboard(pd.concat([runs.table, st.published()]))
    assert "‡" not in "".join(names_on(ax)) and "baseline/tuned†" in names_on(ax)
    assert "Every player without †: single published game" in notes_of(ax)
    ax = plots.leaderboard(runs)
    assert "†" not in "".join(names_on(ax)) and "all scripted" in legend_of(ax)


def test_losses_at_a_full_station_are_no_lack_of_hands():
    table = pd.DataFrame({"player": ["a"], "score": 1, "lost_grill": 50, "lost_bread": 7})
    ax = plots.lost(table.assign(lost_grill_at_limit=30))
    widths = [bars[0].get_width() for bars in ax.containers]
    expected = {"too few fryers": 20, "fryers at limit": 30, "no bread": 7}
    assert dict(zip(legend_of(ax), widths, strict=True)) == expected
    assert plots.numbers(ax)["lost"][0] == 57
    assert "do not record" in plots.caption(plots.lost(table))


def test_opus_lacked_no_fryer(published):
    table = st.load(published).table
    ax = plots.lost(table[table["player"] == "Opus-4.5"])
    assert legend_of(ax)[0] == "fryers at limit" and ax.containers[0][0].get_width() == 146


@pytest.mark.parametrize(
    "contests",
    [({"rules": "fair"}, {"rules": "classic"}), ({}, {"start": "noon", "ranked_within": "start"})],
    ids=["rules", "start"],
)
def test_each_contest_has_its_own_order_and_best_script(contests):
    table = pd.DataFrame({"player": list("mmss"), "seed": [0, 1] * 2, "cost_usd": 1})
    table["played_by"] = ["model"] * 2 + ["script"] * 2
    scores = [90, 92, 10, 12], [40, 42, 60, 62]
    both = pd.concat(table.assign(score=s, **c) for s, c in zip(scores, contests, strict=True))
    ax = plots.leaderboard(both)
    dashed = [line.get_xydata().tolist() for line in ax.lines if line.get_linestyle() == "--"]
    assert dashed == [[[11, -0.5], [11, 1.5]], [[61, 1.5], [61, 3.5]]]
    for draw in (plots.leaderboard, plots.ranks, plots.pairwise):
        ax = draw(both)
        assert [1.5, 1.5] in [list(line.get_ydata()) for line in ax.lines]
        assert "cannot be compared" in plots.caption(ax)
    with pytest.raises(ValueError, match="Draw a frontier for each"):
        plots.cost(both)
    with pytest.raises(ValueError, match="No player has a rival"):
        plots.pairwise(both[both["player"] == "m"])


@pytest.mark.parametrize("draw", [plots.ranks, plots.pairwise, plots.profile])
def test_with_one_run_each_the_figure_says_why_it_shows_so_little(draw, runs):
    ax = draw(st.published())
    assert ax.get_legend().get_title().get_text().startswith("With one run each")
    assert "With one run each" in plots.caption(ax)
    check_layout(Chart.on(ax).figure(3.25))
    assert not draw(runs).get_legend().get_title().get_text()


@pytest.mark.parametrize("lower_is_better", [False, True])
def test_a_leaderboard_shows_the_adjusted_means_that_order_it(lower_is_better):
    rows = [("all", task, 10 * task) for task in range(6)]
    rows += [("easy", task, 10 * task - 5) for task in (4, 5)]  # a higher mean, yet 5 behind
    table = pd.DataFrame(rows, columns=["player", "task", "score"])
    ax = plots.leaderboard(table, lower_is_better=lower_is_better)
    assert names_on(ax) == (["easy", "all"] if lower_is_better else ["all", "easy"])
    assert dots(ax, "x")[0].get_xdata() == pytest.approx([20])
    written = {text.get_text().split(" / ")[-1].removesuffix(".0") for text in ax.texts}
    assert written == {"adjusted", "25", "20"}
    assert "adjusted for missed tasks" in plots.caption(ax)
    assert ("lower is better" in ax.get_xlabel()) == lower_is_better


def test_the_frontier_follows_lower_is_better():
    table = pd.DataFrame({"player": ["a", "b"], "score": [1, 9], "cost_usd": [1, 2]})
    found = plots.numbers(plots.cost(table.assign(lower_is_better=True)))
    assert found["frontier"].tolist() == [True, False]


def test_reported_means_are_not_called_runs_or_untested():
    table = pd.DataFrame({"player": ["a", "b"], "score": [80, 40], "standard_error": [1, 2]})
    ax = plots.leaderboard(table)
    assert ax.lines[0].get_xdata() == pytest.approx([78.04, 81.96], abs=0.01)
    assert legend_of(ax) == ["interval"] and "n = 2 reported means" in plots.caption(ax)
    assert legend_of(plots.pairwise(table)) == ["shown ahead", "shown behind"]
