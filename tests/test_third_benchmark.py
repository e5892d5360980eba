"""A whole benchmark outside the package: guess a hidden number, told only higher or lower."""

import random
from functools import partial

import pytest

import santoto as st
from santoto.harness.agent import play
from santoto.harness.budget import Workload
from santoto.harness.episode import Episode, Message
from santoto.harness.jobs import Job
from santoto.harness.runner import Batch
from santoto.store import registry
from santoto.store.benchmark import Benchmark
from santoto.store.events import TurnEvent, records_in
from santoto.store.header import Header
from santoto.store.journal import Journal
from santoto.types import Call
from tests.providers import Answer
from tests.tamper import rewrite

TURNS = 8
SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
TOLD = {
    "prompt": "Find my number.",
    "tools": [{"name": "guess", "description": "Guess it.", "parameters": SCHEMA}],
}


class Guessing(Episode):
    def begin(self):
        header = self.journal.header
        self.secret, self.found = random.Random(header.puzzle).randrange(header.size), False
        return Message(f"It is below {header.size}.", new_turn=True)

    def carry_out(self, calls):
        results = []
        for call in calls:
            gap = self.secret - call.arguments["n"]
            self.found = self.found or gap == 0
            results.append(self.record(self.turn, call, {"ok": True, "higher": gap > 0}))
        return results

    def follow_up(self, reply):
        self.journal.once(TurnEvent(turn=self.turn, found=self.found))
        self.turn += 1
        self.done = self.found or self.turn == TURNS
        return Message("Again.", new_turn=True)


class Numbers(Benchmark):
    unit, ranked_within = "puzzle", ("size",)

    def outcome(self, header, events, status):
        if status != "finished":
            return {}
        return {
            "score": TURNS + 1 - len(records_in(events)) if records_in(events)[-1]["found"] else 0
        }

    def replay(self, header, events):
        Guessing(Journal(header)).check_against(events)


def header_for(setup, puzzle, size):
    occasion = {"benchmark": "numbers", "puzzle": puzzle, "size": size, "seed": 0, "repeat": 0}
    return Header.new(setup | TOLD, occasion)


def play_model(context):
    episode = Guessing(context.journal)
    play(episode, context.conversation(episode))


def run(models, puzzles, size=32, budget=None):
    jobs = [
        Job(header_for(model.setup, puzzle, size), play_model, [Workload(model, 4, 50, 10)])
        for puzzle in puzzles
        for model in models
    ]
    return Batch(jobs, "store", budget, concurrency=1).play(progress=False)


def brain(seen):
    """One model halves the range, and the other counts from 0."""
    answers = [step[2]["higher"] for step in seen.steps if step[0] == "result"]
    low, high = 0, int(seen.said[0].strip(".").split()[-1])
    for higher in answers:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if higher else (low, middle)
    halves = "claude" in seen.model
    return Answer([Call("guess", {"n": (low + high) // 2 if halves else len(answers)})])


@pytest.fixture
def models(providers, monkeypatch):
    monkeypatch.setattr(registry, "_REGISTERED", dict(registry._REGISTERED))
    registry.register("numbers", Numbers())
    providers.brain = brain
    a_cent_a_request = partial(providers.model, price={"input": 0, "output": 100})
    return [a_cent_a_request("anthropic"), a_cent_a_request("gemini")]


def test_it_gets_a_budget_resuming_and_a_leaderboard(models, providers):
    first = run(models, "abcdefgh", budget=0.025)
    assert (first[0].status, len(providers.requests)) == ("paused", 3)
    runs = run(models, "abcdefgh", budget=5)
    assert runs.table["status"].tolist() == ["finished"] * 16
    assert runs.table["requests"].sum() == len(providers.requests)
    assert runs.table["cost_usd"].sum() == pytest.approx(len(providers.requests) / 100)

    stored = st.load("store")
    board = st.stats.leaderboard(stored)
    assert (board.index[0], board["n"].tolist()) == (models[0].name, [8, 8])
    assert board["mean"].iloc[0] >= 3
    assert "over puzzles" in board.attrs["method"]
    assert len(stored.turns) == len(providers.requests)


def test_its_contests_are_ranked_apart(models):
    for size in (8, 64):
        run(models[:1], "abc", size)
    board = st.stats.leaderboard(st.load("store"))
    assert (board["n"].tolist(), board["rank_worst"].tolist()) == ([3, 3], [1, 1])


def test_it_is_verified_and_driven_from_outside(models):
    honest, edited = run(models[1:], "ab")
    rewrite(
        edited.path,
        lambda lines: next(e for e in lines if "result" in e)["result"].update(higher=False),
    )
    assert st.verify("store").set_index("puzzle")["ok"].to_dict() == {"a": True, "b": False}

    episode = Guessing(Journal(honest.info))
    assert episode.reset().text == "It is below 32."
    assert episode.step([("guess", {"n": episode.secret})]).done
    assert episode.run.score == TURNS
