"""The budget's arithmetic: what is spent, what is held back, and who goes first."""

import math
import shutil
from functools import partial

import pytest

import santoto as st
from santoto.files import FileError
from santoto.harness import runner
from santoto.harness.budget import Budget, RunSpend
from santoto.harness.gate import Gate, Paused, Progress
from tests.providers import Answer, Providers
from tests.test_agents import with_history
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


@pytest.mark.parametrize("price", [A_CENT_A_REQUEST, None, 0])
def test_the_simulated_user_counts_even_if_it_was_priced_later(providers, price):
    providers.brain = solver
    talk = partial(st.flow.run, "baseline/reference", example(), store="store", progress=False)
    talk(user=providers.model("local", price=price))
    runs = talk([0, 1], user=providers.model("local", price=A_CENT_A_REQUEST), budget=0.01)
    assert runs.table["status"].tolist() == ["finished", "pending"]
    assert runs[0].row["user_cost_usd"] == pytest.approx(0.01)


def test_a_request_without_a_bill_counts_as_the_longest_so_far(providers):
    normal, usages = providers.brain, [(1, 0, 5_000, 0), (1, 0, 100, 0), None, (1, 0, 100, 0)]
    providers.brain = lambda seen: Answer(normal(seen).calls, usage=usages.pop(0))
    row = run(providers.model("openai", price=A_CENT_A_REQUEST), rules={"turns": 2}, budget=5)[
        0
    ].row
    assert (row["cost_usd"], row["cost_estimated_usd"]) == pytest.approx((1.02, 0.5))


def a_dollar_a_request(providers, name="openai", **settings):
    normal = providers.brain
    providers.brain = lambda seen: Answer(normal(seen).calls, usage=(1000, 0, 10_000, 0))
    return providers.model(name, **{"price": A_CENT_A_REQUEST} | settings)


def test_a_store_remembers_its_cap_until_another_is_given(providers):
    day = partial(run, a_dollar_a_request(providers), rules={"turns": 5})
    for budget, spent in [(2, 2), (None, 2), (3, 3), (None, 3), (math.inf, 10)]:
        assert day(budget=budget)[0].row["cost_usd"] == pytest.approx(spent)
    assert day(seeds=1)[0].status == "finished"


def test_without_a_cap_spending_pauses_at_the_top_of_the_forecast_and_stays_paused(
    providers, capsys
):
    model = a_dollar_a_request(providers)
    study = {"seeds": range(3), "rules": {"turns": 10}, "store": "store"}
    top = st.forecast(model, **study)["high"].sum()
    for _ in range(2):
        runs = run(model, **study, progress=True, concurrency=1)
        assert top <= len(providers.requests) <= top + 1
    assert f"pauses at ${top:,.2f}" in capsys.readouterr().out
    assert "give a larger budget" in runs[0].reason
    assert st.forecast(model, **study)["cost_usd"].sum() > top / 2  # from its own pace
    assert run(model, **study, budget=100).table["cost_usd"].sum() == pytest.approx(60)


def test_a_forecast_that_held_caps_no_later_call(providers):
    model = providers.model("openai", price=A_CENT_A_REQUEST)
    for seeds in (range(1), range(20)):
        assert run(model, seeds).table["score"].notna().all()


def test_a_model_without_a_price_neither_pauses_nor_uses_anothers_forecast(providers):
    providers.bill = lambda seen, sent: (
        sent | {"usage": sent["usage"] | ({"cost": 5} if seen.provider == "local" else {})}
    )
    models = [providers.model("local"), providers.model("openai", price=A_CENT_A_REQUEST)]
    assert run(models, range(2)).table["cost_usd"].tolist() == pytest.approx([10, 0.02] * 2)


def test_settle_keeps_to_the_stores_cap(providers):
    models = [a_dollar_a_request(providers, name) for name in ("openai", "local")]
    run(models, 0, budget=4)
    study = st.settle(models, 1, budget=None, rules={"turns": 1}, store="store", progress=False)
    assert "budget of $4.00" in study.sentence and len(providers.requests) == 4


@pytest.mark.parametrize("as_agent", [False, True])
@pytest.mark.parametrize("wrong", [0, None, {"input": 0, "output": 1}, {"input": 9, "output": 900}])
def test_a_corrected_price_prices_the_stored_tokens_again(providers, wrong, as_agent):
    def priced(price):
        model = providers.model("local", price=price)
        return st.Agent(with_history, model) if as_agent else model

    first = run(priced(wrong), [0, 1], budget=math.inf)[0].path
    before = first.read_bytes()
    shutil.copytree("store", "backup")
    forecast = st.forecast(priced(A_CENT_A_REQUEST), [0, 1, 2], rules={"turns": 1}, store="store")
    assert (forecast["cost_usd"].item(), first.read_bytes()) == (pytest.approx(0.02), before)
    runs = run(priced(A_CENT_A_REQUEST), [0, 2], budget=0.04)
    assert (runs[1].status, len(providers.requests)) == ("pending", 4)
    stored = st.load("store")
    assert stored.table["cost_usd"].tolist() == pytest.approx([0.02, 0.02])
    assert stored.turns["cost_usd"].sum() == pytest.approx(0.04)
    assert first.read_bytes().startswith(before) and st.verify("store")["ok"].all()
    with pytest.warns(UserWarning, match="counts once"):
        assert st.load(["backup", "store"]).table["cost_usd"].sum() == pytest.approx(0.04)


def test_a_price_that_is_taken_away_gives_way_to_the_list(providers):
    listed = run(providers.model("openai"), store="listed")[0].row["cost_usd"]
    run(providers.model("openai", price=0))
    assert run(providers.model("openai"))[0].row["cost_usd"] == listed > 0


def test_a_price_changes_no_stated_bill_and_none_from_another_address(providers):
    run(providers.model("local", price=A_CENT_A_REQUEST), 0)
    providers.bill = lambda seen, sent: sent | {"usage": sent["usage"] | {"cost": 0.02}}
    with Providers() as at_home:
        run(at_home.model("local", price=0), 1)
    run(providers.model("local", price=A_CENT_A_REQUEST), 2, budget=1)
    run(providers.model("local", price={"input": 0, "output": 300}))
    assert st.load("store").table["cost_usd"].tolist()[:3] == pytest.approx([0.06, 0, 0.04])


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
