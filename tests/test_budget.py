"""The budget's arithmetic: what is spent, what is held back, and who goes first."""

from functools import partial

import pytest

import santoto as st
from santoto.files import FileError
from santoto.harness import runner
from santoto.harness.budget import Budget, RunSpend, spent_on
from santoto.harness.gate import Gate, Paused, Progress
from tests.providers import Answer
from tests.test_flow import example, solver

run = partial(st.run, rules={"turns": 1}, store="store", progress=False)  # two requests a game
pytestmark = pytest.mark.filterwarnings("ignore:.*run\\(s\\)")
A_CENT_A_REQUEST = {"input": 0, "output": 100}
GROUP = ("player",)


@pytest.mark.parametrize(
    ("spent", "progress", "expected"),
    [
        (0, 0, 10),
        (4, 0, 6),
        (12, 0, 0),
        (4, 0.5, 5.849),  # 4 / 0.5 ** 1.3 - 4
        (1, 0.125, 11.464),  # halfway between 10 and 1 / 0.125 ** 1.3, less 1
    ],
)
def test_what_is_held_back_for_a_run_follows_its_own_pace(spent, progress, expected):
    spend = RunSpend(GROUP, guess=10, spent=spent, progress=progress)
    assert Budget(100).still_to_pay(spend) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(("left", "is_empty"), [(1.9, True), (2, False), (4, False)])
def test_a_game_starts_if_the_money_covers_the_cheapest_like_it(left, is_empty):
    budget = Budget(left)
    budget.measured[GROUP] = [2, 5]
    assert budget.is_empty_for(RunSpend(GROUP, guess=10)) == is_empty


def test_a_model_that_was_said_to_be_free_stops_once_it_has_cost_money():
    budget, spend = Budget(1), RunSpend(GROUP, guess=0)
    budget.add(RunSpend(("another",), guess=1), 1)
    assert not budget.is_empty_for(spend)
    budget.add(spend, 0.5)
    assert budget.is_empty_for(spend)


def test_a_started_run_is_queued_ahead_of_a_new_one():
    gate = Gate(Budget(100))
    new, started = RunSpend(GROUP, guess=1), RunSpend(GROUP, guess=1, spent=0.5)
    with gate.admit(Progress(new), []), gate.admit(Progress(started), []):
        assert gate.budget.queue == [started, new]


def test_only_a_finished_run_measures_what_a_game_costs():
    gate = Gate(Budget(100))
    for status, spent in (("paused", 1), ("finished", 3), ("failed", 2)):
        with gate.admit(Progress(RunSpend(GROUP, guess=1, spent=spent), status), []):
            pass
    assert gate.budget.measured == {GROUP: [3]}


def test_nothing_is_admitted_after_a_stop():
    gate = Gate(Budget(100))
    gate.stop()
    with (
        pytest.raises(Paused, match="stopped by you"),
        gate.admit(Progress(RunSpend(GROUP, 1)), []),
    ):
        pass


def test_counting_a_store_again_counts_each_run_once(providers):
    runs, budget = run(providers.model("openai", price=A_CENT_A_REQUEST)), Budget(1)
    for _ in range(2):
        budget.count(runs, {})
    assert budget.spent == pytest.approx(0.02)
    assert list(budget.measured.values()) == [[pytest.approx(0.02)]]


@pytest.mark.parametrize("price", [A_CENT_A_REQUEST, None])
def test_the_simulated_user_counts_even_if_it_was_priced_later(providers, price):
    providers.brain, user = solver, providers.model("local", price=price)
    played = st.flow.run("baseline/reference", example(), user=user, progress=False)[0]
    priced = {user.name: providers.model("local", price=A_CENT_A_REQUEST)}
    assert spent_on(played, priced) == pytest.approx(0.01)


def test_a_request_without_a_bill_counts_as_the_dearest_so_far(providers):
    normal, usages = providers.brain, [(1, 0, 5_000, 0), (1, 0, 100, 0), None, (1, 0, 100, 0)]
    providers.brain = lambda seen: Answer(normal(seen).calls, usage=usages.pop(0))
    played = run(providers.model("openai", price=A_CENT_A_REQUEST), rules={"turns": 2})[0]
    assert spent_on(played, {}) == pytest.approx(0.5 + 0.01 + 0.5 + 0.01)


def test_what_another_process_spent_before_the_lock_is_counted(providers, monkeypatch):
    model, take_lock = providers.model("openai", price=A_CENT_A_REQUEST), runner.take_lock

    def too_late(*arguments):
        run(model, seeds=1)
        return take_lock(*arguments)

    monkeypatch.setattr(runner, "take_lock", too_late)
    assert run(model, seeds=2, budget=0.02)[0].status == "pending"
    assert len(providers.requests) == 2


def test_a_budget_refuses_a_store_whose_spending_cannot_be_read(providers):
    model = providers.model("openai", price=A_CENT_A_REQUEST)
    path = run(model, seeds=1)[0].path
    path.write_bytes(b"not a journal\n" + path.read_bytes())
    with pytest.raises(FileError, match="the budget cannot count it"):
        run(model, seeds=2, budget=1)
    assert len(providers.requests) == 2
