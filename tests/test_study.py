"""One whole study, as docs/study.md tells it, against providers that misbehave.

Each step is a fixture that builds on the one before, and has a test of its own.
"""

import os
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

import santoto as st
from conftest import ROOT
from santoto.stand.runs.cohort import Cohort
from santoto.types import Call
from santoto.widgets.play import Participant
from tests.providers import MODELS, Answer, Failure, Providers
from tests.test_nothing_lost import wait_for

pytestmark = pytest.mark.slow
STOCK, SIMULATED_USER = MODELS["anthropic"], MODELS["gemini"]
REMINDER = "Give the workers their tasks."
CREW = ["serve", "serve", "fry", "fry", "prepare", "open_cider"]
TURNS, SEEDS, GAMES = 8, range(3), 12
DESIGN = {"rules": "short.yml", "prompt": [None, "plan.txt"], "store": "store"}
PAGE = r"""\documentclass[twocolumn]{article}
\usepackage{booktabs,graphicx}
\setlength{\textwidth}{6.75in}\setlength{\columnsep}{0.25in}
\begin{document}
FIGURES
\end{document}
"""
FIGURE = r"""\begin{figure}
\includegraphics{NAME.pdf}\caption{\protect\input{NAME.caption.tex}}
\end{figure}
\begin{table}\input{NAME.tex}\end{table}
"""


def forgetful(stand):
    """An agent that shows its model one report at a time."""
    told = [
        {"role": "system", "content": stand.prompt},
        {"role": "user", "content": f"{REMINDER} {stand.report_text}"},
    ]
    for call in stand.ask(told, tools=stand.tools).calls:
        stand.call(call.name, call.arguments)


def players():
    return [STOCK, st.Agent(forgetful, st.Model(STOCK))]


def play(budget):
    return st.run(players(), SEEDS, budget=budget, progress=False, **DESIGN)


class Brain:
    """A model that staffs the stand only when reminded. Every ninth request goes wrong."""

    def __init__(self):
        self.out_of_credit, self.asked, self.replies = False, 0, 0

    def __call__(self, seen):
        if self.out_of_credit:
            return Failure("credit")
        self.asked += 1
        slips = [Answer(text="Hm."), Answer(text="I will", stop="truncated")]
        slips += map(Failure, ["overloaded", "rate", "dropped"])
        calls = [Call("end_turn", {})]
        if REMINDER in seen.steps[0][1]:
            calls.insert(0, Call("assign_workers", {"assignments": dict(enumerate(CREW, start=1))}))
        lap, place = divmod(self.asked, 9)
        answer = Answer(calls) if place else slips[lap % len(slips)]
        self.replies += isinstance(answer, Answer)
        return answer


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    with Providers() as providers, pytest.MonkeyPatch.context() as patch, chdir(folder):
        patch.setattr("santoto.models.faults.FIRST_WAIT", 0.002)
        patch.setattr("santoto.models.faults.LONGEST_WAIT", 0.02)
        patch.setattr("santoto.widgets.app.DOUBLE_CLICK_SECONDS", 0)
        for name, value in providers.environment.items():  # addresses first, then keys
            patch.setenv(name, value)
        Path("short.yml").write_text(f"base: varied\nturns: {TURNS}\n", "utf-8")
        Path("plan.txt").write_text("{rules}\nThink one hour ahead.", "utf-8")
        providers.brain = Brain()
        yield providers
    assert providers.rejections == []


@pytest.fixture(autouse=True)
def clean_surroundings(servers):
    """In place of a new folder for each test: the steps share theirs."""


@pytest.fixture(scope="module")
def forecast(servers):
    return st.forecast(players(), SEEDS, **DESIGN), len(servers.requests)


def test_the_forecast_costs_nothing(forecast):
    table, requests = forecast
    assert (table["cost_usd"] > 0).all() and requests == 0


@pytest.fixture(scope="module")
def killed(servers, forecast):
    command = [sys.executable, "-c", "from tests.test_study import play; play(20)"]
    with subprocess.Popen(command, env=os.environ | {"PYTHONPATH": str(ROOT)}) as process:
        try:
            wait_for(lambda: len(servers.requests) >= 40 or process.poll() is not None)
        finally:
            process.kill()
    return st.load("store").table


def test_a_kill_leaves_unfinished_games_with_their_cost(killed):
    unfinished = killed.query("status == 'unfinished'")
    assert unfinished["score"].isna().all() and unfinished["cost_usd"].sum() > 0


@pytest.fixture(scope="module")
def short_of_money(killed):
    budget = killed["cost_usd"].sum() + 0.03
    with pytest.warns(UserWarning, match="budget"):
        return play(budget).table, budget


def test_the_budget_stops_the_study(killed, short_of_money):
    table, budget = short_of_money
    assert killed["cost_usd"].sum() <= table["cost_usd"].sum() <= budget + 0.02
    assert (table["status"] == "finished").sum() < GAMES


@pytest.fixture(scope="module")
def out_of_credit(servers, short_of_money):
    servers.brain.out_of_credit = True
    with pytest.warns(UserWarning, match="credit"):
        table = play(20).table
    servers.brain.out_of_credit = False
    return table


def test_an_empty_account_costs_nothing_and_loses_nothing(short_of_money, out_of_credit):
    before, _ = short_of_money
    assert out_of_credit["requests"].sum() == before["requests"].sum()
    assert out_of_credit["cost_usd"].sum() == pytest.approx(before["cost_usd"].sum())


@pytest.fixture(scope="module")
def pilot(servers, out_of_credit):
    runs = play(20)
    still_to_pay = st.forecast(players(), SEEDS, **DESIGN)["cost_usd"].sum()
    return SimpleNamespace(runs=runs, replies=servers.brain.replies, still_to_pay=still_to_pay)


def test_resuming_loses_only_the_replies_in_flight_at_the_kill(pilot):
    assert pilot.runs.table["status"].tolist() == ["finished"] * GAMES
    assert 0 <= pilot.replies - pilot.runs.table["requests"].sum() <= GAMES
    assert pilot.still_to_pay == 0


@pytest.fixture(scope="module")
def effects(pilot):
    return st.stats.effects(st.share_of_reference(pilot.runs), ["agent", "prompt"])


def test_the_agent_matters_and_the_prompt_does_not(pilot, effects):
    board = st.stats.leaderboard(st.share_of_reference(pilot.runs))
    assert board["n"].tolist() == [3] * 4
    assert (board["mean"] > 0).tolist() == [True, True, False, False]
    of = effects.set_index("factor")
    assert abs(of.loc["agent", "difference"]) == pytest.approx(board["mean"].sum() / 2)
    assert abs(of.loc["prompt", "difference"]) < 0.05


@pytest.fixture(scope="module")
def study(pilot):
    return st.settle(players(), 0.3, budget=5, max_seeds=20, progress=False, **DESIGN)


def test_settling_names_the_agent_and_uses_the_pilot(pilot, study):
    assert isinstance(study, st.Study) and study.verdict.settled
    assert study.verdict.leader.startswith("forgetful")
    assert set(pilot.runs.table["id"]) <= set(study.table["id"])
    assert study.table["cost_usd"].sum() <= 5


@pytest.fixture(scope="module")
def review(pilot):
    return st.review(pilot.runs, rollouts=20, progress=False)


def test_the_review_blames_the_losers_staffing(review):
    lost = review[review["player"].str.startswith(STOCK)]
    causes = lost[["regret_pricing", "regret_staffing", "regret_shopping"]].sum()
    assert len(lost) == TURNS * GAMES / 2 and causes.idxmax() == "regret_staffing"


@pytest.fixture(scope="module")
def merged(study):
    st.run("baseline/learner", SEEDS, rules="short.yml", store="theirs", progress=False)
    shutil.copy(study.runs[0].path, "theirs")
    with pytest.warns(UserWarning, match="counts once"):
        runs = st.load(["store", "theirs"])
    Path("theirs", study.runs[0].path.name).unlink()
    return runs


def test_merging_counts_a_shared_run_once(study, merged):
    assert len(merged) == len(study.runs) + len(SEEDS)


@pytest.fixture(scope="module")
def with_people(merged):
    rules = st.Rules(base="varied", turns=TURNS).model_dump(mode="json")
    cohort = Cohort("store", "people").prepare(2, rules=rules, rules_label="short", seeds=[0, 1])
    for secret in cohort.plan.links.values():
        screen = Participant(cohort, secret)
        for _ in cohort.plan.seeds:
            for task in CREW:
                screen.staff.crews[task].value = CREW.count(task)
            for _ in range(TURNS):
                screen.end.click()
            screen.next.click()
    return st.load(["store", "theirs"])


def test_two_people_by_link_rank_as_one_player(with_people):
    people = st.stats.leaderboard(st.share_of_reference(with_people)).loc["human/people"]
    assert (people["n"], people["runs"]) == (2, 4) and people["mean"] > 0


@pytest.fixture(scope="module")
def talks(servers, study):
    tasks = st.flow.tasks(level=1, count=1)
    script = tasks[0].seeded(0).script()

    def solver(seen):
        if not seen.tools:
            return Answer(text="Yes, go ahead.")
        turn = script[sum(step[0] == "assistant" for step in seen.steps)]
        return Answer(text=turn) if isinstance(turn, str) else Answer(turn)

    servers.brain = solver
    for user in (SIMULATED_USER, "scripted"):
        servers.script = [Failure("overloaded")]
        st.flow.run(STOCK, tasks, store="flow", budget=1, user=user, progress=False)
    return st.load("flow")


def test_a_generated_level_is_scored_for_each_kind_of_user(talks):
    assert st.flow.leaderboard(talks)["mean"].tolist() == [1, 1]  # never pooled


def test_everything_verifies(with_people, talks):
    checked = st.verify(["store", "theirs", "flow"])
    assert checked["ok"].tolist() == [True] * (len(with_people) + len(talks))


def test_the_site_names_every_player(with_people, talks):
    st.publish(with_people + talks, "site")
    page = Path("site/index.html").read_text("utf-8")
    assert all(name in page for name in (STOCK, "forgetful", "baseline/learner", "human/people"))


@pytest.fixture(scope="module")
def figures(with_people, effects, review):
    drawn = {
        "board": st.plots.leaderboard(st.share_of_reference(with_people)),
        "effects": st.plots.effects(effects),
        "regret": st.plots.regret(review),
    }
    for name, ax in drawn.items():
        st.plots.save(ax, name, width="one")
    return list(drawn)


def test_a_figures_numbers_are_the_leaderboards(with_people, figures):
    board = st.stats.leaderboard(st.share_of_reference(with_people))
    assert pd.read_csv("board.csv")["mean"].tolist() == pytest.approx(board["mean"].tolist())


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_a_page_of_latex_holds_the_figures(figures):
    included = "".join(FIGURE.replace("NAME", name) for name in figures)
    Path("page.tex").write_text(PAGE.replace("FIGURES", included), "utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "page.tex"]
    log = subprocess.run(command, capture_output=True, check=True, timeout=60).stdout
    assert b"Overfull" not in log and Path("page.pdf").stat().st_size
