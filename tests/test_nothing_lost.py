"""Kills, interrupts and budgets."""

import os
import random
import signal
import subprocess
import sys
import threading
import time
import warnings
from functools import partial
from pathlib import Path

import pytest

import santoto as st
from santoto.cli import main
from santoto.stand import demand
from santoto.store import events
from santoto.store.journal import Locked, take_lock
from tests import processes
from tests.providers import MODELS, Answer, Failure

run = partial(st.run, rules={"turns": 5}, store="store", progress=False)
A_CENT_A_REQUEST = {"input": 0, "output": 100}
posix = pytest.mark.skipif(os.name == "nt", reason="sends POSIX signals")
# A test run in a shell's background inherits an ignored Ctrl-C.
AS_IN_A_TERMINAL = """import runpy, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
runpy.run_module("santoto", run_name="__main__")"""


def launch(providers, *arguments):
    command = [sys.executable, "-c", AS_IN_A_TERMINAL, "run", "--store", "store", *arguments]
    return subprocess.Popen(
        command, env=os.environ | providers.environment, stderr=subprocess.DEVNULL
    )


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def story(played):
    return events.story(played.log)


@pytest.mark.slow
def test_real_kills_repeat_only_the_requests_in_flight(providers, monkeypatch):
    names = [MODELS[provider] for provider in ("openai", "anthropic", "gemini", "xai")]
    command = ["run", "--store", "store", *names]
    rng, kills, providers.latency = random.Random(1), 4, 0.02
    for _ in range(kills):
        enough = len(providers.requests) + rng.randrange(8, 45)
        process = processes.start(providers.environment, main, command)
        wait_for(lambda: len(providers.requests) >= enough)  # noqa: B023
        time.sleep(rng.random() * 0.03)
        process.kill()
        process.join()
    assert {played.status for played in st.load("store")} == {"unfinished"}
    providers.latency = 0
    for name, value in providers.environment.items():
        monkeypatch.setenv(name, value)
    assert main(command) == 0

    sent = [seen.provider for seen in providers.requests]
    calm = run(map(providers.model, sorted(names)), rules="classic", store="calm")
    for killed, undisturbed in zip(st.load("store"), calm, strict=True):
        assert story(killed) == story(undisturbed)
        lost = sum(event["type"] == "awaited_reply" for event in killed.events)
        assert 80 <= sent.count(killed.player.split("/")[0]) <= 80 + lost <= 80 + kills
        assert (killed.row["cost_usd"] > undisturbed.row["cost_usd"]) == bool(lost)


def test_resuming_from_every_line_asks_only_for_the_missing_replies(providers):
    model = providers.model("anthropic")
    normal = providers.brain
    providers.brain = lambda seen: (
        Answer(text="Hm") if len(seen.said) in (2, 3, 4) else normal(seen)
    )
    whole = run(model, rules={"turns": 3})[0]
    lines, expected = whole.path.read_bytes().splitlines(keepends=True), story(whole)
    assert whole.row["forced_turns"] == 1
    for kept in range(1, len(lines)):
        whole.path.write_bytes(b"".join(lines[:kept]) + lines[kept][:9])
        providers.requests.clear()
        with warnings.catch_warnings(action="ignore"):
            resumed = run(model, rules={"turns": 3})[0]
        assert story(resumed) == expected
        assert bool(resumed.row["cost_estimated_usd"]) == (b"awaited" in lines[kept - 1])
        assert len(providers.requests) == sum(b'"type":"reply"' in line for line in lines[kept:])


def test_a_resumed_game_keeps_its_customers_if_numpy_draws_others(providers, monkeypatch):
    providers.script = [None] * 6 + [Failure("credit")]
    with pytest.warns(UserWarning, match="paused"):
        before = run(providers.model("openai"))[0].records
    monkeypatch.setattr(demand.Crowd, "arrivals", lambda *_: [])
    after = run(providers.model("openai"))[0]
    assert after.records[:3] == before
    assert after.score == pytest.approx(before[-1]["cash"] - 500 - after.turns["spent"][3:].sum())


@posix
@pytest.mark.slow
def test_ctrl_c_stops_new_requests_and_keeps_those_in_flight(providers):
    release, normal = threading.Event(), providers.brain
    providers.brain = lambda seen: (len(seen.said) < 3 or release.wait(60)) and normal(seen)
    process = launch(providers, MODELS["openai"], "--seeds", "0-9", "--concurrency", "3")
    wait_for(lambda: len(providers.requests) == 15)
    process.send_signal(signal.SIGINT)
    time.sleep(1)
    release.set()
    assert process.wait(60) == 130
    table = st.load("store").table
    assert table["status"].tolist() == ["paused"] * 3
    assert table["requests"].sum() == len(providers.requests) == 15


@posix
@pytest.mark.slow
def test_interrupting_a_kernel_leaves_nothing_spending(providers):
    from jupyter_client.manager import start_new_kernel

    providers.latency = 0.05
    kernel, client = start_new_kernel(env=os.environ | providers.environment)
    try:
        client.execute(
            f"import santoto; santoto.run({MODELS['openai']!r}, range(20), store='store')"
        )
        wait_for(lambda: len(providers.requests) > 20)
        kernel.interrupt_kernel()
        while (reply := client.get_shell_msg(timeout=60))["msg_type"] != "execute_reply":
            pass
        assert reply["content"]["ename"] == "KeyboardInterrupt"
        sent = len(providers.requests)
        time.sleep(0.5)
        assert st.load("store").table["requests"].sum() == len(providers.requests) == sent
    finally:
        client.stop_channels()
        kernel.shutdown_kernel(now=True)


@pytest.mark.filterwarnings("ignore:.*run\\(s\\)")
def test_a_budget_holds_across_games_and_resumes_and_finishes_what_it_starts(providers):
    grid = partial(run, providers.model("openai", price=A_CENT_A_REQUEST), range(8))
    assert set(grid(budget=0).table["status"]) == {"pending"}
    first = grid(budget=0.045).table
    assert first["status"].value_counts().to_dict() == {"pending": 7, "paused": 1}
    assert first["cost_usd"].sum() == pytest.approx(0.05)
    grid(budget=0.045)
    assert len(providers.requests) == 5

    table = grid(budget=0.355).table  # three games and a half
    assert table["status"].value_counts()["finished"] == 3
    assert table["cost_usd"].sum() == pytest.approx(len(providers.requests) / 100)
    assert table["cost_usd"].sum() <= 0.355
    assert grid(budget=1).table["cost_usd"].sum() == pytest.approx(0.8)
    assert len(providers.requests) == 80


def test_a_reply_reaches_the_disk_before_it_is_acted_on(providers, monkeypatch):
    last_lines = []

    def note(_):
        last_lines.append(next(Path("store").glob("*.jsonl")).read_bytes().splitlines()[-1])

    monkeypatch.setattr(os, "fsync", note)
    run(providers.model("openai"))
    assert [line[:15] for line in last_lines] == [b'{"type":"reply"'] * 10


def test_a_journal_that_the_engine_contradicts_is_not_continued(providers):
    path = run(providers.model("openai"))[0].path
    lines = path.read_bytes().splitlines(keepends=True)[:6]
    path.write_bytes(b"".join(lines).replace(b'"result":{"ok":true', b'"result":{"ok":false'))
    providers.requests.clear()
    with pytest.warns(UserWarning, match="disagree"):
        assert run(providers.model("openai"))[0].status == "failed"
    assert providers.requests == []


@pytest.mark.filterwarnings("ignore:.*run\\(s\\)")
def test_a_started_game_has_first_claim_on_more_money(providers):
    grid = partial(run, providers.model("openai", price=A_CENT_A_REQUEST), concurrency=1)
    grid(seeds=3, budget=0.055)
    assert grid(seeds=range(4), budget=0.105).table["status"].tolist()[3] == "finished"


def test_a_kill_while_writing_the_header_does_not_block_the_budget(providers):
    path = run(providers.model("openai"))[0].path
    path.write_bytes(path.read_bytes()[:30])
    with pytest.warns(UserWarning, match="only part of a header"):
        assert run(providers.model("openai"), budget=1)[0].status == "finished"


def test_a_budget_far_below_the_real_cost_is_passed_by_one_request_a_game(providers):
    normal, providers.latency = providers.brain, 0.05
    providers.brain = lambda seen: Answer(normal(seen).calls, usage=(1, 0, 100_000, 0))
    with pytest.warns(UserWarning, match="budget of \\$15"):
        runs = run(
            providers.model("openai", price=A_CENT_A_REQUEST), range(9), budget=15, concurrency=3
        )
    assert 15 <= runs.table["cost_usd"].sum() <= 15 + 3 * 10


def test_replies_without_counts_are_estimated_and_use_the_budget(providers):
    normal = providers.brain
    providers.brain = lambda seen: Answer(normal(seen).calls, usage=None)
    model = providers.model("gemini", price={"input": 1000, "output": 0})
    for _ in range(2):
        with pytest.warns(UserWarning, match="budget"):
            assert run(model, budget=1.5)[0].row["cost_estimated_usd"] > 1.5
        assert len(providers.requests) == 2


@pytest.mark.parametrize("provider", ["openai", "local"])
def test_a_failure_that_was_billed_counts_against_the_budget(providers, provider):
    failed = {"status": "failed", "choices": [{"finish_reason": "error"}]}
    providers.bill = lambda seen, response: response | failed
    model = providers.model(provider, price=A_CENT_A_REQUEST)
    for _ in range(2):
        with pytest.warns(UserWarning, match="budget"):
            paused = run(model, budget=0.025)[0]
    assert len(providers.requests) == 3
    assert paused.row["cost_usd"] == pytest.approx(0.03)
    del providers.bill
    row = run(model, budget=1)[0].row
    assert (row["requests"], row["cost_usd"]) == (10, pytest.approx(0.13))


@pytest.mark.parametrize(("stated", "each"), [(0.5, 0.5), ("0.5", 0.5), ({"total": 9}, 0.01)])
def test_what_a_provider_says_it_billed_comes_before_the_price(providers, stated, each):
    providers.bill = lambda seen, sent: sent | {"usage": sent["usage"] | {"cost": stated}}
    with pytest.warns(UserWarning, match="budget"):
        paused = run(providers.model("local", price=A_CENT_A_REQUEST), budget=1.5 * each)[0]
    assert (len(providers.requests), paused.row["cost_usd"]) == (2, pytest.approx(2 * each))


def test_a_budget_needs_a_price_and_the_store_to_itself(providers):
    with pytest.raises(ValueError, match="price of anthropic/claude-new"):
        run(providers.model("anthropic/claude-new"), budget=5)
    with pytest.raises(ValueError, match="budget"):
        run(providers.model("openai"), budget=float("nan"))
    with take_lock(Path("store"), "budget", ""), pytest.raises(Locked):
        run(providers.model("openai"), budget=5)
    assert providers.requests == []


def test_games_run_together_up_to_the_limit(providers):
    providers.latency = 0.1
    run(providers.model("local"), range(6), rules={"turns": 1}, concurrency={"local": 3})
    assert providers.most_in_flight == 3


def test_the_forecast_needs_no_key_and_learns_from_finished_games(providers):
    prior = st.forecast(["openai/gpt-5.2", "local/x", "baseline/idle"], range(3))
    assert prior["basis"].tolist() == ["a typical run", "no price known", "free"]
    low, cost, high = prior.loc["openai/gpt-5.2", ["low", "cost_usd", "high"]] / 3
    assert low < cost < 4.95 < high  # the published game, billed without a cache
    model = providers.model("openai", price=A_CENT_A_REQUEST)
    run(model, 0)
    known = st.forecast(model, range(3), rules={"turns": 5}, store="store").iloc[0]
    assert (known["runs_left"], known["cost_usd"]) == (2, pytest.approx(0.2))
