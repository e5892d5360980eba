"""A score belongs to the code that is named, and code that plays alike keeps its runs."""

import importlib
import itertools
import os
import random
import shutil
import sys
import threading
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import santoto as st
from santoto.types import Call
from tests.providers import Answer, Failure, Providers
from tests.released import own_code, study
from tests.test_agents import one_request
from tests.test_flow import example

run = partial(st.run, rules={"turns": 3}, store="store", progress=False)
pytestmark = pytest.mark.filterwarnings("ignore:.*run\\(s\\)")
CREW = {"assignments": {1: "serve", 2: "fry", 3: "open_cider"}}
FILES = (f"player_{n}.py" for n in itertools.count())
PREAMBLE = f"""
import collections, dataclasses, enum, functools, math, os, pathlib, threading, time, types
import numpy as np, pandas as pd, pydantic
def charge(stand, price):
    stand.call("assign_workers", {CREW})
    stand.call("set_prices", {{"prices": {{"pintxo": float(price)}}}})
"""


def define(source, file=True):
    """The `player` that some source defines, in a file or with no source to be found."""
    name, source = "<string>", PREAMBLE + source
    if file:
        name = str(Path(next(FILES)).resolve())
        Path(name).write_text(source, "utf-8")
    notebook = {"__name__": "__main__"}
    exec(compile(source, name, "exec"), notebook)
    return notebook["player"]


def using(price, before=""):
    return f"{before}\ndef player(stand): charge(stand, {price})"


def member(text, head="class Mine:"):
    body = "".join(f"    {line}\n" for line in text.splitlines())
    return (
        f"{head}\n{body}    def __call__(self, stand): charge(stand, self.price)\nplayer = Mine()"
    )


# `$` is the price that gets edited. Players that differ so can be played in one call.
SEEN = {
    "function": using("$"),
    "default": "def player(stand, price=$): charge(stand, price)",
    "closure": "def make(n): return lambda stand: charge(stand, n)\nplayer = make($)",
    "lambdas on a line": "player = {3: lambda s: charge(s, 3), 4: lambda s: charge(s, 4)}[$]",
    "global": using("HELD['a'][0]", "HELD = {'a': [$, {1.5, 'b'}, threading.Lock()]}"),
    "helper": using("helper()", "@functools.cache\ndef helper(): return $"),
    "partial": "player = functools.partial(charge, price=$)",
    "attribute": member("def __init__(self): self.price = $"),
    "class": member("price = $") + "\nplayer = Mine",
    "method": member("price = $") + ".__call__",
    "base": member("pass", "class Base:\n    price = $\nclass Mine(Base):"),
    "property": member("@property\ndef price(self): return $"),
    "dataclass": member("price: int = $", "@dataclasses.dataclass\nclass Mine:"),
    "slots": member("__slots__ = ('price',)\ndef __init__(self): self.price = $"),
    "pydantic": member("price: int = $", "class Mine(pydantic.BaseModel):"),
    "enum": using("Price.LOW.value", "class Price(enum.Enum):\n    LOW = $"),
    "array": using("HELD[1]", "HELD = np.array([1.0, $])"),
    "table": using("HELD['b'][0]", "HELD = pd.DataFrame({'a': ['x'], 'b': [$]})"),
    "library function": using("HELD(3.5)", "HELD = {3: math.floor, 4: math.ceil}[$]"),
    "decorator": "def at(n): return lambda f: functools.wraps(f)(lambda stand: f(stand, n))\n"
    "player = at($)(charge)",
}
# Only a replay finds these.
UNSEEN = {
    "file": using("pathlib.Path('p').read_text()", "pathlib.Path('p').write_text('$')"),
    "variable": using("os.environ['A_PRICE']", "os.environ['A_PRICE'] = '$'"),
    "global by text": using("globals()['N']", "N = $"),
    "library's object": using("HELD.price", "HELD = threading.local(); HELD.price = $"),
}


@pytest.fixture(autouse=True)
def variable_is_put_back(monkeypatch):
    monkeypatch.setenv("A_PRICE", "3")


def edited(case, price, file=True):
    return define((SEEN | UNSEEN)[case].replace("$", price), file)


@pytest.mark.parametrize("case", SEEN | UNSEEN)
def test_an_edited_script_is_a_new_player_and_the_old_one_keeps_its_runs(case):
    runs = [run(edited(case, price))[0] for price in "3434"]
    assert [each.score for each in runs] == [
        run(edited("function", p), store=p)[0].score for p in "3434"
    ]
    assert runs[0].score != runs[1].score
    assert len(set(st.load("store").labels)) == len(st.load("store")) == 2


@pytest.mark.parametrize("file", [True, False])
@pytest.mark.parametrize("case", SEEN)
def test_namesakes_in_one_call_are_told_apart_and_have_one_name_in_any_store(case, file):
    for store in ("mine", "theirs"):
        players = [edited(case, price, file) for price in "34"]
        assert run(players, 38 + len(store), store=store).table["score"].nunique() == 2
    assert st.load(["mine", "theirs"]).table["player"].value_counts().tolist() == [2, 2]


def test_comments_docstrings_and_annotations_make_no_other_name():
    run(define("def player(s): charge(s, 3)"), 0, store="mine")
    run(define("def player(s: object) -> None:\n 'Why.'\n charge(s,\n 3)  # so"), 1, store="theirs")
    assert st.load(["mine", "theirs"]).labels == ["player"] * 2


def test_a_module_of_the_users_own_is_part_of_a_player(monkeypatch, request):
    Path("my_helpers.py").write_text("PRICE = OTHER = 3\ndef price(): return PRICE", "utf-8")
    monkeypatch.syspath_prepend(Path.cwd())
    helpers = importlib.import_module("my_helpers")
    request.addfinalizer(lambda: sys.modules.pop("my_helpers"))
    player = define(using("my_helpers.price()", "import my_helpers"))
    run(player)
    for name, left in [("OTHER", []), ("PRICE", [1])]:
        setattr(helpers, name, 4)
        assert st.forecast(player, rules={"turns": 3}, store="store")["runs_left"].tolist() == left


def test_odd_values_neither_raise_nor_hang():
    odd = """
class Touchy:
    def __getattribute__(self, name): raise RuntimeError(name)
loop, shared, chain = [], [], None
loop.append(loop)
for _ in range(5_000): shared, chain = [shared, shared], types.SimpleNamespace(next=chain)
HELD = [loop, shared, chain, Touchy(), 10 ** 10_000, "\\ud800", (n for n in loop)]
"""
    assert run(define(using("len(HELD)", odd)))[0].status == "finished"


def test_an_edit_that_shows_in_one_task_is_found():
    def by_task(chat):
        return os.environ["A_PRICE"] if "card" in chat.messages[0]["content"] else "Who?"

    tasks = [task for task in st.flow.tasks() if "card" not in task.user.opening][:5]
    talk = partial(st.flow.run, by_task, [*tasks, "bank-found-card"], store="store", progress=False)
    talk()
    os.environ["A_PRICE"] = "4"
    assert talk()[-1].events[1]["text"] == "4"


AGENT = """
STARTED = {started}
def player(stand):
    time.time() - STARTED
    {name} = stand.ask(pathlib.Path("strategy.txt").read_text() + stand.report_text, stand.tools)
    for call in {name}.calls:
        stand.call(call.name, call.arguments)
{end}
"""


def agent(providers, name="answer", started=0, end=""):
    source = AGENT.format(name=name, started=started, end=end)
    return st.Agent(define(source), providers.model("local"))


@pytest.mark.parametrize("end", ["", "player.version = 1"])
def test_an_agent_stops_before_it_spends_if_a_file_has_changed(providers, end):
    Path("strategy.txt").write_text("Be bold. ", "utf-8")
    run(agent(providers, end=end))
    Path("strategy.txt").write_text("Be calm. ", "utf-8")
    for _ in range(2):
        with pytest.raises(ValueError, match=r"(?s)Be bold.*Be calm.*player\.version = "):
            run(agent(providers, end=end), [42, 43])
    assert len(providers.requests) == 3
    assert run(agent(providers, end="player.version = 2"))[0].status == "finished"
    assert len(st.load("store")) == 2


def test_an_edited_agent_is_refused_under_its_version_and_is_new_without_one(providers):
    Path("strategy.txt").touch()
    other = "first = player\ndef player(s): first(s); s.ask('And now 10:00?')\npass"
    run([agent(providers), agent(providers, end="player.version = 1")])
    with pytest.raises(ValueError, match="no longer plays as"):
        run(agent(providers, end=f"{other}; player.version = 1"), 1)
    with pytest.warns(UserWarning, match="was edited, so it is a new player"):
        run(agent(providers, end=other))
    assert len(set(st.load("store").labels)) == 3


def test_a_harmless_edit_buys_nothing_and_adds_to_the_same_player(providers):
    Path("strategy.txt").touch()
    providers.script = [None] * 4 + [Failure("credit")]
    run(agent(providers), [0, 1], concurrency=1)
    for edit in ({"name": "got"}, {"started": "time.time()"}, {"started": 5}):
        run(agent(providers, **edit), range(3))
    assert len(providers.requests) == 9 + 1
    assert st.load("store").labels == ["player"] * 3
    left = st.forecast(agent(providers, started=5), range(4), rules={"turns": 3}, store="store")
    assert left["runs_left"].tolist() == [1]


def test_code_that_is_put_back_is_held_against_the_runs_that_its_successor_added():
    def on_seeds(price_of_later_turns):
        return define(
            using(
                f"3 if stand.report['queue'] < 0 or TURNS < 4 else {price_of_later_turns}",
                "TURNS = 0",
            ).replace("TURNS < 4", "stand.rules.turns < 4")
        )

    run(on_seeds(3), range(4))
    longer = run(on_seeds(4), rules={"turns": 6})[0]
    assert len(set(st.load("store").table["variant"])) == 1
    assert run(on_seeds(3), rules={"turns": 6})[0].score != longer.score


def test_two_agents_that_share_a_list_buy_nothing_again(providers):
    log = []

    def first(stand):
        log.append(stand.turn)
        stand.ask("10:00 go")

    def second(stand):
        log.append(-stand.turn)
        stand.ask("10:00 stop")

    for order in ([first, second], [second], [first], [first, second]):
        run([st.Agent(code, providers.model("local")) for code in order])
    assert (len(providers.requests), len(st.load("store"))) == (6, 2)


GENERATOR = np.random.default_rng()
CHANCES = {
    "random": lambda: 3 + random.random(),
    "a new generator": lambda: 3 + np.random.default_rng().integers(2),
    "a global generator": lambda: 3 + GENERATOR.random(),
    "the clock's seconds": lambda: 1 + int(time.time()) % 60 / 10,
}


@pytest.mark.parametrize("chance", CHANCES)
def test_a_script_that_is_not_repeatable_stays_one_player(chance):
    price, log = CHANCES[chance], []

    def erratic(stand):
        log.append(stand.turn)
        stand.call("set_prices", {"prices": {"pintxo": float(price())}})

    for seeds in (1, 2, 3):
        run(erratic, range(seeds))
    assert st.load("store").labels == ["erratic"] * 3
    assert st.load("store").table["score"].notna().all()


def test_a_forecast_and_a_run_panel_run_no_code_of_the_users(providers):
    def marking(stand):
        Path("ran").touch()

    players = [marking, st.Agent(marking, providers.model("local"))]
    run(players)
    Path("ran").unlink()
    assert st.forecast(players, [42, 43], rules={"turns": 3}, store="store")["runs_left"].sum() == 2
    st.run_panel(players, rules={"turns": 3}, store="store")
    assert not Path("ran").exists()


def test_settle_counts_the_runs_that_edited_code_replays():
    players = [define(using("3")), "baseline/idle"]
    settle = partial(st.settle, budget=0, rules={"turns": 3}, store="store", progress=False)
    first = settle(players, 0.01, max_seeds=4)
    again = settle([define(using("1 + 2")), "baseline/idle"], 0.01, max_seeds=4)
    assert len(st.load("store")) == len(first.runs) == len(again.runs)


def test_the_runs_of_format_1_are_kept_by_code_that_replays_them():
    shutil.copytree(study.FOLDER / "stand", "store")
    renamed = define(study.OWN_PLAYERS.replace("stand", "seat") + "player = shopkeeper")
    runs = study.at_the_stand(renamed, [1, 2, 3], "store")
    assert [played.header["format"] for played in runs] == [1, 1, 2]
    assert st.stats.leaderboard(st.load("store")).loc["shopkeeper", "n"] == 3


def test_the_runs_of_the_release_are_kept_and_resumed(providers):
    shutil.copytree(own_code.FOLDER, "store")
    before = {path: path.read_bytes() for path in Path("store").iterdir()}
    timed_out = st.load("store").table.query("cost_estimated_usd > 0")
    assert timed_out[["cost_usd", "tokens_in"]].values.tolist() == [[pytest.approx(0.05), 4000]]
    runs = own_code.run([own_code.crew, *own_code.paid_players(providers)], [1, 2], store="store")
    assert runs.table["score"].notna().all() and len(providers.requests) == 1 + 1 + 3
    assert len(st.load("store")) == len(before) == 8 and st.verify("store")["ok"].all()
    assert all(path.read_bytes().startswith(data) for path, data in before.items())
    other = providers.model("local", price=own_code.PRICE, options={"stop_token": "<|endoftext|>"})
    assert own_code.run(other, 1, store="store")[0].path not in before


def test_the_runs_of_the_release_are_priced_again(providers):
    shutil.copytree(own_code.FOLDER, "store")
    doubled = own_code.paid_players(providers, {"input": 0, "output": 200})
    assert own_code.run(doubled[:2], 1, store="store").table["cost_usd"].tolist() == [0.04] * 2
    assert st.verify("store")["ok"].all()


def test_two_models_may_not_both_claim_runs_whose_option_was_masked(providers):
    shutil.copytree(own_code.FOLDER, "store")
    models = [
        providers.model("local", options={"stop_token": t}) for t in ("<|im_end|>", "</turn_end>")
    ]
    with pytest.raises(ValueError, match="First run the one that played them"):
        own_code.run(models, 1, store="store")


@pytest.mark.parametrize("option", ["stop_token", "eos_token", "think_token", "adapter_key"])
def test_an_option_that_is_only_named_like_a_key_tells_models_apart(providers, option):
    values = ["<|im_end|>", "<|endoftext|>"]
    runs = run([providers.model("local", options={option: value}) for value in values])
    assert len(set(runs.labels)) == 2


def counting(where, first):
    """An agent whose price follows its notes, which it begins anew in each game."""
    return define(f"""
class Box: pass
GLOBAL = {{}}
def make(default={{}}):
    closure, box, count = {{}}, Box(), 0
    def player(stand):
        nonlocal count
        notes = {where}
        if stand.turn >= {first}:
            notes["turns"] = 1 + (notes["turns"] if stand.turn > {first} else 0)
        stand.ask(stand.report_text)
        charge(stand, notes["turns"] if stand.turn >= 3 else 1)
    return player
player = make()
""")


@pytest.mark.parametrize("where", ["closure", "GLOBAL", "vars(box)", "default"])
def test_notes_that_games_share_give_the_scores_that_they_would_alone(providers, where):
    providers.latency = 0.005
    day = partial(run, seeds=range(4), rules={"turns": 6}, budget=100)
    model = providers.model("local", price={"input": 1, "output": 1})
    first = 3 if where == "default" else 0
    apart = day(st.Agent(counting("stand.memory", first), model), store="apart").table["score"]
    bought = len(providers.requests)
    shared = day(st.Agent(counting(where, first), model)).table
    assert shared["score"].tolist() == apart.tolist() and "caveat" not in shared
    assert len(providers.requests) == 2 * bought


def test_a_game_that_holds_shared_notes_does_not_wait_for_those_that_wait_for_it(providers):
    model = providers.model("local", price={"input": 0, "output": 100})
    runs = run(st.Agent(counting("closure", 0), model), range(8), rules={"turns": 2}, budget=0.9)
    assert runs.table["score"].notna().all()


def test_notes_carried_into_the_next_game_are_refused_before_it_spends(providers):
    heard = []

    def learning(stand):
        heard.append(stand.turn)
        stand.ask(f"{stand.report_text} {len(heard)}")

    runs = run(st.Agent(learning, providers.model("local")), range(3))
    assert (runs.table["score"].count(), len(providers.requests)) == (1, 3)
    assert runs.table["reason"].str.contains("Keep notes in .memory").sum() == 2


def test_a_script_that_carries_notes_into_the_next_game_gets_no_score_for_it():
    def learning():
        heard = []

        def player(stand):
            heard.append(stand.turn)
            stand.call("set_prices", {"prices": {"pintxo": len(heard)}})

        return player

    table = run(learning(), range(3)).table
    assert table["score"].notna().tolist() == [True, False, False]
    assert table["reason"].str.contains("Keep notes in .memory").sum() == 2


LATE_LEARNER = """
PAST = []

def player(stand):
    stand.call("set_prices", {"prices": {"pintxo": 9 if len(PAST) >= 2 else 2}})
    if stand.turn == 2:
        PAST.append(1)
"""


def test_notes_that_first_tell_in_a_later_game_are_found_without_being_added_to(monkeypatch):
    Path("late_learner.py").write_text(LATE_LEARNER, "utf-8")
    monkeypatch.syspath_prepend(Path.cwd())
    module = importlib.import_module("late_learner")
    table = run(module.player, range(4)).table
    assert table["score"].notna().tolist() == [True, True, False, False]
    assert len(module.PAST) == 2


def test_a_scripts_memory_lasts_for_one_game():
    player = define("def player(s): charge(s, s.memory.setdefault('first', 3 + s.turn))")
    expected = run(define(using("3")), range(2), store="other").table["score"].tolist()
    assert run(player, range(2)).table["score"].tolist() == expected
    assert st.simulate(player, range(2), {"turns": 3}).tolist() == expected


def test_games_that_shared_notes_in_a_file_get_no_score(providers):
    def by_file(stand):
        notes = Path("notes.txt")
        notes.write_text(notes.read_text("utf-8") + "!" if stand.turn else "", "utf-8")
        stand.ask(stand.report_text + notes.read_text("utf-8"))

    everyone, normal = threading.Barrier(3), providers.brain
    providers.brain = lambda seen: (everyone.wait(60), normal(seen))[1]
    run(st.Agent(by_file, providers.model("local")), range(3))
    stored = st.load("store")
    assert stored.table["score"].isna().all() and "side by side" in stored[0].reason
    assert st.verify(stored)["ok"].all()


def test_conversations_that_share_notes_are_kept_apart_too(providers):
    providers.latency, providers.brain = 0.005, lambda seen: Answer(text="Which?")
    asked = []

    def numbering(chat):
        asked[:] = [*asked, 1] if chat.turn else [1]
        chat.ask("Hello")
        return f"Is this question {len(asked)}?"

    talker, user = st.Agent(numbering, providers.model("local")), providers.model("openai")
    runs = st.flow.run(talker, example(), range(3), user=user, budget=float("inf"), progress=False)
    said = [[e["text"] for e in each.events if e["type"] == "reply"] for each in runs]
    assert said == [[f"Is this question {n}?" for n in range(1, 9)]] * 3


@pytest.fixture
def elsewhere():
    with Providers() as servers:
        servers.brain = lambda seen: Answer([Call("end_turn")])
        yield servers


@pytest.mark.parametrize("as_agent", [False, True])
def test_a_new_address_with_a_new_label_is_a_new_player(providers, elsewhere, as_agent):
    def player(servers, label):
        model = servers.model("local", label=label)
        return st.Agent(own_code.relay, model, label=label) if as_agent else model

    base, tuned = player(providers, "base"), player(elsewhere, "tuned")
    run(base), run(tuned)
    bought = len(providers.requests), len(elsewhere.requests)
    assert bought[1] == 3 and sorted(st.load("store").labels) == ["base", "tuned"]
    for players in ([tuned, base], [player(elsewhere, "base"), player(providers, "tuned")]):
        runs = run(players)
        assert [each.info.label for each in runs] == [each.label for each in players]
    assert (len(providers.requests), len(elsewhere.requests)) == bought
    assert sorted(run([base, tuned], store="together").labels) == ["base", "tuned"]


def test_a_new_address_alone_or_a_new_label_alone_is_the_same_player(providers, elsewhere):
    for servers, label in [(providers, None), (providers, "a"), (elsewhere, "a"), (elsewhere, "b")]:
        run(servers.model("local", label=label))
    run(elsewhere.model("local"), 1)
    assert st.load("store").labels == ["b", "b"]
    assert (len(providers.requests), len(elsewhere.requests)) == (6, 3)


def test_stores_of_a_model_and_of_its_namesake_stay_apart_in_a_merge(providers, elsewhere):
    run(providers.model("local", label="base"), store="all/mine")
    tuned = run(elsewhere.model("local", label="tuned"), store="all/theirs")[0]
    assert sorted(st.load("all").labels) == ["base", "tuned"]
    assert run(elsewhere.model("local", label="tuned"), store="all")[0].score == tuned.score
    assert len(elsewhere.requests) == 3


def test_a_plain_agent_is_replayed_without_a_key(providers):
    run(st.Agent(one_request, providers.model("openai")))
    keyless = st.Agent(one_request, providers.model("openai", api_key=None))
    assert run(keyless)[0].status == "finished"
