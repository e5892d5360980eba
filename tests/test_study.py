"""One whole study, as the README tells it, against providers that misbehave."""

import random
import shutil
import subprocess
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

import santoto as st
from santoto.types import Call
from tests.providers import MODELS, Answer, Failure
from tests.providers.script import shopkeeper
from tests.test_nothing_lost import launch, wait_for

SKILL = {"openai": 1.0, "anthropic": 0.8, "gemini": 0.5, "xai": 0.0}
PLAYERS = [*(MODELS[provider] for provider in SKILL), "baseline/tuned", "baseline/steady"]
CREW = ["serve", "fry", "prepare", "open_cider"]
TURNS = 6
WHERE = {"rules": "short.yml", "store": "store"}
PAGE = r"""\documentclass[twocolumn]{article}
\usepackage{booktabs,graphicx}
\setlength{\textwidth}{6.75in}\setlength{\columnsep}{0.25in}
\begin{document}
\begin{figure}
\includegraphics{board.pdf}\caption{\protect\input{board.caption.tex}}
\end{figure}
\begin{table}\input{board.tex}\end{table}
\end{document}
"""


class Brain:
    """Acts as often as its provider's skill says. Every ninth request to a provider goes wrong."""

    def __init__(self):
        self.rng, self.out_of_credit, self.replies = random.Random(0), None, []
        self.asked = dict.fromkeys(SKILL, 0)

    def __call__(self, seen):
        if seen.provider == self.out_of_credit:
            return Failure("credit")
        self.asked[seen.provider] += 1
        slips = [Answer(text="Hm."), Answer(text="I will", stop="truncated")]
        slips += map(Failure, ["overloaded", "rate", "dropped"])
        lap, place = divmod(self.asked[seen.provider], 9)
        answer = shopkeeper(seen) if place else slips[lap % len(slips)]
        if place and answer.calls[-1].name == "end_turn":
            acts = self.rng.random() < SKILL[seen.provider]
            crew = Call("assign_workers", {"assignments": dict(enumerate(CREW, start=1))})
            answer = Answer([crew] * acts + [Call("end_turn", {})])
        if isinstance(answer, Answer):
            self.replies.append(answer)
        return answer


def test_a_whole_study(providers, monkeypatch):
    for name, value in providers.environment.items():  # addresses first, then keys
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("santoto.widgets.app.DOUBLE_CLICK_SECONDS", 0)
    Path("short.yml").write_text(f"base: fair\nturns: {TURNS}\n", encoding="utf-8")
    providers.brain = brain = Brain()
    run = partial(st.run, PLAYERS, range(3), progress=False, **WHERE)
    forecast = partial(st.forecast, PLAYERS, range(3), **WHERE)
    assert (forecast()["cost_usd"][PLAYERS] > 0).tolist() == [True] * 4 + [False] * 2
    assert providers.requests == []

    # A real kill, a budget that runs out, an account that runs dry, and then the rest.
    process = launch(providers, *PLAYERS, "--rules=short.yml", "--seeds=0-2", "--budget=20")
    try:
        wait_for(lambda: len(providers.requests) >= 40 or process.poll() is not None)
        assert process.poll() is None
    finally:
        process.kill()
        process.wait()
    killed = st.load("store").table
    assert "unfinished" in set(killed["status"])
    budget = killed["cost_usd"].sum() + 0.03
    with pytest.warns(UserWarning, match="budget"):
        short = run(budget=budget).table
    assert killed["cost_usd"].sum() <= short["cost_usd"].sum() <= budget + 0.02
    brain.out_of_credit = "anthropic"
    with pytest.warns(UserWarning, match="credit"):
        dry = run(budget=20).table
    assert set(dry.query("status != 'finished'")["player"]) == {MODELS["anthropic"]}
    brain.out_of_credit = None
    runs = run(budget=20)
    assert runs.table["status"].tolist() == ["finished"] * 18
    assert forecast()["cost_usd"].sum() == 0
    # Only the replies in flight at the kill are lost: at most one for each of 12 games.
    assert 0 <= len(brain.replies) - runs.table["requests"].sum() <= 12
    assert len(providers.requests) > len(brain.replies)
    board = st.stats.leaderboard(runs)
    assert board["n"].tolist() == [3] * 6
    assert board.loc[MODELS["xai"], "mean"] == 0 < board.loc[MODELS["openai"], "mean"]

    study = st.settle(PLAYERS, tolerance=400, budget=2, max_seeds=30, progress=False, **WHERE)
    assert study.verdict.settled
    assert study.verdict.leader != MODELS["xai"]
    assert study.table["cost_usd"].sum() <= 2

    game = st.play(seed=0, name="Ane", **WHERE)
    for task in CREW:
        game.staff.crews[task].value = 1
    for _ in range(TURNS):
        game.end.click()
    (by_hand,) = [played for played in st.load("store") if played.player == "human/Ane"]
    assert by_hand.status == "finished"
    assert by_hand.score > 0

    worst = min(runs, key=lambda played: played.score)
    review = st.review(worst, rollouts=50)
    assert len(review) == TURNS
    assert review["regret"].sum() > 0
    explained = review.attrs["expected"] - review["regret"].sum() + review["luck"].sum()
    assert explained == pytest.approx(worst.score, abs=0.01)
    shares = st.stats.leaderboard(st.share_of_reference(runs))["mean"]
    assert shares[MODELS["xai"]] == 0 < shares["baseline/tuned"] < 1.5
    steadier = st.less_luck(runs, rollouts=20).query("player == 'baseline/tuned'")
    assert steadier["score"].std() < steadier["raw_score"].std()

    task = next(t for t in st.flow.tasks() if any(isinstance(s, str) for s in t.seeded(0).script()))
    script = task.seeded(0).script()

    def solver(seen):
        if not seen.tools:
            return Answer(text="Yes, go ahead.")
        turn = script[sum(step[0] == "assistant" for step in seen.steps)]
        return Answer(text=turn) if isinstance(turn, str) else Answer(turn)

    providers.brain = solver
    for user in (MODELS["gemini"], "scripted"):
        providers.script = [Failure("overloaded")]
        row = st.flow.run(PLAYERS[0], [task], store="flow", budget=1, user=user)[0].row
        assert (row["score"], row["user_cost_usd"] > 0) == (1, user != "scripted")
    assert st.flow.leaderboard(st.load("flow"))["score"].tolist() == [1, 1]  # never pooled

    saved = st.plots.save(st.plots.leaderboard(runs), "board", width="one")
    assert all(path.stat().st_size for path in saved)
    assert pd.read_csv("board.csv")["mean"].tolist() == pytest.approx(board["mean"].tolist())
    table = Path("board.tex").read_text(encoding="utf-8")
    assert all(provider in table for provider in SKILL)
    if shutil.which("pdflatex"):
        Path("page.tex").write_text(PAGE, encoding="utf-8")
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "page.tex"]
        log = subprocess.run(command, capture_output=True, check=True, timeout=60).stdout
        assert b"Overfull" not in log
        assert Path("page.pdf").stat().st_size
