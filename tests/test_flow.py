import re
from collections import Counter
from functools import partial
from itertools import chain, repeat
from pathlib import Path

import pandas as pd
import pytest

import santoto as st
from conftest import ROOT
from santoto.cli import main
from santoto.files import FileError
from santoto.types import Call
from tests.providers import MODELS, Answer, Failure

GUIDE = (ROOT / "docs" / "agent-flow-tasks.md").read_text("utf-8")
EXAMPLE = re.search(r"```yaml\n(.*?)```", GUIDE, re.DOTALL)[1]
run = partial(st.flow.run, store="store", progress=False)


def example(*edits):
    text = EXAMPLE
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    Path("move.yml").write_text(text, "utf-8")
    return "move.yml"


def played(task, *turns, store=None):
    """The row of a run of these turns, written with the file's identifiers. Then it only chats."""
    plain, seeded = (re.findall(r"[A-Z]+-\d+", str(t.state)) for t in (task, task.seeded(0)))
    names = dict(zip(plain, seeded, strict=True))
    with st.flow.open_episode(task, store=store) as talk:
        talk.reset()
        for turn in chain(turns, repeat("Hm.")):
            if isinstance(turn, list):
                turn = [(n, {k: names.get(v, v) for k, v in a.items()}) for n, a in turn]
            if talk.step(turn).done:
                return talk.run.row


def attempt(script, *edits, store=None):
    return played(st.flow.tasks(example(*edits))[0], *script, store=store)


def move(to):
    return "moveBooking", {"bookingId": "BK-3107", "classId": to}


RIGHT, WRONG, FULL = move("CL-454"), move("CL-455"), move("CL-460")
CLOSE = "endConversation"
PAY = [("pay", {})]


def bill(**fields):
    pay = {"description": "Pay the bill.", "create": {"in": "payments", "id": "PY-100"}}
    facts = {
        "day": {"say": "Wednesday 11 March suits me.", "asked_by": ["when"]},
        "use": {"say": "The property is a main home.", "asked_by": ["property"]},
    }
    return st.flow.Task.model_validate(
        {
            "id": "bill",
            "tools": {"pay": pay, "look": {"description": "Look."}},
            "user": {"opening": "Please pay my bill.", "facts": facts},
            "goal": [{"tool": "pay"}],
            "ends": "closing",
            "max_turns": 6,
        }
        | fields
    )


def playing(*turns):
    return lambda chat: turns[min(chat.turn, len(turns) - 1)]


def closing(message="Done."):
    return [(CLOSE, {"message": message})]


def heard(played):
    return [event["text"] for event in played.events if event["type"] == "message"][1:]


@pytest.mark.parametrize(
    ("success", "turns", "ideal", "expected"),
    [
        (1, 5, 3, 0.75),
        (1, 2, 3, 1),
        (1, 7, 3, 0.5),
        (1, 7, 7, 1),
        (1, 6, None, 1),
        (0, 1, 3, 0),
        (1, 8, 3, 0),
    ],
)
def test_the_scoring_rule(success, turns, ideal, expected):
    assert st.flow.score(bool(success), turns, ideal, 7) == expected


@pytest.mark.parametrize(
    ("script", "scores", "why"),
    [
        ([[RIGHT]], (1, 1, 1), None),
        (["Hi"] * 7 + [[RIGHT]], (0.5, 0.5, 8), None),
        (["Hi"] * 8 + [[RIGHT]], (0, 0, 8), "never called: moveBooking; out of turns"),
        ([[FULL], [RIGHT, RIGHT]], (1, 1, 2), None),
        ([[WRONG], [RIGHT]], (1, 0, 2), "wrong write"),
        ([[RIGHT, WRONG]], (1, 0, 1), "wrong write"),
        ([[WRONG]], (0, 0, 8), 'wrong argument: moveBooking.classId was "CL-'),
        ([[("moveBooking", {})], [("nap", {})]], (0, 0, 8), "was nothing, expected"),
    ],
)
def test_grading(script, scores, why):
    row = attempt(script)
    assert (row["score"], row["strict_score"], row["turns"]) == scores
    assert why in row["why"] if why else row["why"] is None


def test_rejected_forbidden_ordered_and_alternative_calls():
    flaky = "ideal_turns", "flaky: {moveBooking: Try later.}\nideal_turns"
    assert attempt([[RIGHT]], *flaky)["why"].startswith("rejected: moveBooking: Try later.")
    assert attempt([[RIGHT], [RIGHT]], *flaky)["score"] == 1
    rule = "[{tool: moveBooking, arguments: {classId: CL-455}, why: too hard}]\nideal_turns"
    assert "too hard" in attempt([[WRONG], [RIGHT]], "ideal_turns", f"forbidden: {rule}")["why"]
    assert attempt([[WRONG], [RIGHT]], "ideal_turns", f"allowed: {rule}")["strict_score"] == 1
    look = "listClasses", {"day": "friday"}
    ordered = (
        "goal:\n",
        "in_order: true\ngoal:\n  - {tool: listClasses, arguments: {day: {$text: Friday}}}\n",
    )
    assert attempt([[look, RIGHT]], *ordered)["score"] == 1
    assert attempt([[RIGHT, look]], *ordered)["failure"] == "out of order"
    either = "  - tool: moveBooking\n    arguments: {bookingId: BK-3107, classId: CL-454}"
    options = ", ".join(f"{{tool: moveBooking, arguments: {{classId: CL-45{n}}}}}" for n in (4, 5))
    strict = [
        attempt(s, either, f"  - either: [{options}]")["strict_score"]
        for s in ([[WRONG]], [[RIGHT]], [[WRONG, RIGHT]])
    ]
    assert strict == [1, 1, 0]


def test_each_requirement_needs_a_call_of_its_own():
    any_class = "goal:\n", "goal:\n  - {tool: moveBooking, arguments: {bookingId: BK-3107}}\n"
    assert attempt([[RIGHT]], *any_class)["score"] == 0
    assert attempt([[RIGHT, WRONG]], *any_class)["strict_score"] == 1


@pytest.mark.parametrize("after", ["reply", "listClasses"])
def test_a_change_of_mind_is_spoken_once(after):
    change = (
        "  facts:",
        f"  changes: [{{after: {after}, say: Or Friday., replaces: name}}]\n  facts:",
    )
    look = [("listClasses", {"day": "Thursday"})]
    attempt(["Hello", look, look, "Hello"], *change, store="store")
    said = [(e["turn"], e["text"]) for e in st.load("store")[0].events if e["type"] == "message"]
    assert [turn for turn, text in said if "Or Friday" in text] == [1 if after == "reply" else 2]


def test_creating_the_right_thing_twice_is_not_strict():
    creates = (
        "update: {$booking.class: {id: $class.id, name: $class.name}}",
        "create: {in: moves, id: MV-100}",
    )
    row = attempt([[RIGHT, RIGHT]], *creates)
    assert (row["score"], row["strict_score"]) == (1, 0)


@pytest.mark.parametrize(
    ("expected", "same", "different"),
    [
        ("Yoga", "Yoga", "yoga"),
        (1, 1.0, True),
        ({"a": [1, {"b": 2}]}, {"a": [1, {"b": 2, "c": 3}]}, {"a": [1, {"b": 2}, 3]}),
        ({"$text": "Main St. 4"}, "main st 4", "main st 44"),
        ({"$contains": "blue gate"}, "The gate is BLUE", "blue door"),
        ({"$words": "and blue"}, "Blue, and red", "A blue brand"),
        ({"$phrase": "16 Heron Way"}, "At 16, heron way.", "116 Heron Way"),
        ({"$phrase": "SC4 7RD"}, "sc47rd", "SC41 7RD"),
        ({"$date": "2026-03-04"}, "March 4, 2026", "04/03/2026"),
        ({"$number": 12.5}, "12.50", 12.51),
        ({"$min": 4, "$max": 5}, 5, 5.1),
        ({"$set": ["a", "b"]}, ["b", "a"], ["a", "a"]),
        ({"$one_of": [1, {"$absent": True}]}, None, 2),
    ],
)
def test_matchers(expected, same, different):
    task = st.flow.Task(
        id="match",
        tools={"give": {"description": "Give it.", "parameters": {"it": {}}, "optional": ["it"]}},
        user={"opening": "Hello."},
        goal=[{"tool": "give", "arguments": {"it": expected}}],
        max_turns=3,
    )
    with st.flow.open_episode(task) as talk:
        talk.reset()
        assert [talk.step([("give", {"it": it})]).done for it in (different, same)] == [False, True]


@pytest.mark.slow
def test_the_suite_is_whole_and_passes_its_checker():
    tasks = st.flow.tasks()
    assert sorted(Counter(task.family for task in tasks).values()) == [5] * 5 + [6, 6, 7, 8, 8]
    assert list(Counter(task.domain for task in tasks).values()) == [10] * 6
    assert any("updateDeliveryPreference" in task.tools for task in tasks)
    assert st.flow.check().to_numpy().tolist() == []


@pytest.mark.slow
def test_the_scripted_players_fail_in_their_known_ways():
    names = ["reference", "scripted-wasteful", "scripted-hasty", "scripted-careless", "idle"]
    runs = run([f"baseline/{name}" for name in names], seeds=5)
    best, wasteful, hasty, careless, idle = (
        st.flow.leaderboard(runs).loc[f"baseline/{n}"] for n in names
    )
    assert (best["mean"], best["strict"], idle["success"], best["n"]) == (1, 1, 0, 60)
    assert best["low"] < 1
    assert "knows" in best["note"]
    assert 0.5 < wasteful["mean"] < 1
    assert wasteful["strict"] == pytest.approx(wasteful["mean"])
    assert hasty["strict"] < 0.9 < hasty["success"]
    assert careless["success"] < 0.9
    assert st.flow.by_family(runs)["tasks"].sum() == 60
    assert st.flow.regrade(st.load("store"))["score"].sum() == pytest.approx(
        runs.table["score"].sum()
    )
    assert (
        st.stats.tasks_needed(runs, 0.05).loc[
            ("baseline/reference", "baseline/scripted-careless"), "tasks"
        ]
        > 60
    )


@pytest.mark.parametrize(
    ("edits", "problem"),
    [
        (("ideal_turns: 4", "ideal_turns: 3"), "takes 4 turns"),
        (("    - listClasses: {day: Thursday}\n", ""), "without being shown it"),
        (
            ("places: 4", "places: 0", "{id: CL-410, name: Yoga}", "{name: Yoga}"),
            "trying every identifier",
        ),
        (("Could you move", "For BK-3107 and CL-454, move"), "skipping the look-ups"),
        (("CL-454}", "CL-455}"), "taking the first result"),
        (("    arguments: {bookingId: BK-3107, classId: CL-454}\n", ""), "any arguments"),
        (("a sports centre", "CL-454"), "gives away"),
        (("$class.places", "$class.place"), "field 'place' that no record has"),
        (("classId: CL-454}\n\n", "classId: {$contains: CL-454}}\n\n"), "changing moveBooking"),
        (("classId: CL-454}\n\n", "classId: CL-460}\n\n"), 'was "CL-454", expected "CL-460"'),
        (("look-alike", "ask", "Could you", "I'm Ane Roca. Could you"), "never asking"),
    ],
)
def test_the_checker_finds_planted_flaws(edits, problem):
    assert st.flow.check(example()).empty
    assert problem in " ".join(st.flow.check(example(*edits))["problem"])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("tool: moveBooking", "tool: moveBoking", "Did you mean moveBooking"),
        ("max_turns: 8", "max_turns: 3", "ideal_turns: cannot be above"),
        ("in: classes, where: {id", "in: clases, where: {id", "no table 'clases'"),
        ("$args.day", "$args.dya", "no parameter 'dya'. Did you mean day"),
        ("$class.places", "$klass.places", "no record '$klass'"),
        ("{$text:", "{$txt:", "day.$txt: there is no matcher '$txt'"),
        ("{$text: $args.day}", "{$one_of: Monday}", "takes a list"),
        ("{$text: $args.day}", "{$date: soon}", "takes a date"),
        ("{$booking.class: {id", "{$booking: {id", "should name a field"),
        ("{$class.places: 0}", "{places: 0}", "should name a field"),
        ("    returns:", "    optional: [note]\n    returns:", "are: bookingId, classId"),
        ("arguments: {bookingId", "arguments: {booking", "arguments.booking: there is no param"),
        ("  - tool: moveBooking\n    arg", "  - arg", "`tool` or `either`"),
        ("listClasses: {day: Thursday}", "listClasses: Thursday", "arguments are a mapping"),
        ("max_turns: 8", "max_turns: 8\nflaky: {move: Later.}", "flaky.move: there is no tool"),
        ("max_turns: 8", "max_turns: 8\nend_state: [{in: moves}]", "no table 'moves'"),
        ("  facts:", "  changes: [{after: move, say: Hi}]\n  facts:", "no tool 'move'"),
        ("  facts:", "  changes: [{after: reply, say: Hi, replaces: day}]\n  facts:", "no fact"),
        ("{day: {type: string}}", "{day: {type: text}}", "parameters.day.type: not a JSON schema"),
        ("{day: {type: string}}", "{day: {$ref: 'other.json'}}", "not supported"),
        ("  opening:", "  openning:", "user.openning: unknown field"),
        ("listClasses: {day: Thursday}", "[{listClasses: {}}, {say: Hi}]", "either says"),
        ("places: 4", "places: .nan", "finite number"),
        ("family: look-alike", "world: absent.yml", "world: no file"),
    ],
)
def test_a_mistake_gets_its_file_line_and_field(old, new, message):
    with pytest.raises(FileError, match=r"move\.yml, line \d+") as error:
        st.flow.tasks(example(old, new))
    assert message in str(error.value)


@pytest.mark.parametrize("name", ["update", "take"])
def test_a_tool_or_a_field_may_have_the_name_of_a_step(name):
    edits = "moveBooking", name, "returns: {", f"returns: {{{name}: {{done: true}}, "
    assert run("baseline/reference", example(*edits))[0].score == 1


def test_a_mistake_in_a_world_is_reported_in_its_own_file():
    Path("world.yml").write_text("tools:\n  look: {description: Look., optional: [at]}\n", "utf-8")
    with pytest.raises(FileError, match=r"world\.yml, line 2.*no parameter 'at'"):
        st.flow.tasks(example("family: look-alike", "world: world.yml"))


def solver(seen):
    """Follows the example's solution as a model would, and answers as its user."""
    if not seen.tools:
        return Answer(text="I'm Ane Roca.")
    script = st.flow.tasks("move.yml")[0].seeded(0).script()
    turn = script[sum(step[0] == "assistant" for step in seen.steps)]
    return Answer(text=turn) if isinstance(turn, str) else Answer(turn)


@pytest.mark.parametrize("provider", MODELS)
def test_every_provider_plays_both_seats_and_resumes(providers, provider):
    providers.brain, providers.script = solver, [None] * 4 + [Failure("credit")]
    model = providers.model(provider, price={"input": 0, "output": 100})
    checks = 0 if provider == "local" else 1  # in each call, that a hosted user still answers
    del providers.script[: 1 - checks]
    with pytest.warns(UserWarning, match="paused"):
        assert run(model, example(), user=model)[0].row["blame"] == "infrastructure"
    with pytest.warns(UserWarning, match="budget"):
        run(model, "move.yml", user=model, budget=0.025)
    row = run(model, "move.yml", user=model, budget=1)[0].row
    assert (row["score"], row["cost_usd"], row["user_cost_usd"]) == (1, 0.04, 0.01 + 0.02 * checks)
    assert (row["facts_given"], len(providers.requests)) == ("name", 6 + 2 * checks)
    assert not any("CL-" in seen.system for seen in providers.requests)


def test_a_users_invention_is_asked_again_and_never_charged_to_the_agent(providers):
    user, providers.brain = providers.model("local"), solver
    providers.script = [Answer(text="It is BK-9999."), Answer()]
    played = run("baseline/reference", example(), user=user)[0]
    assert (played.score, played.row["turns"]) == (1, 4)
    assert not any("9999" in e["text"] for e in played.events if e["type"] == "message")
    assert played.row["user_corrections"] == 2
    providers.script = [Answer()] * 3
    with pytest.warns(UserWarning, match="invalid"):
        runs = run("baseline/reference", "move.yml", repeats=2, user=user)
    assert (runs[1].score, runs[1].row["blame"]) == (None, "user")
    assert st.flow.leaderboard(runs)[["mean", "runs", "invalid"]].to_numpy().tolist() == [[1, 1, 1]]


@pytest.mark.parametrize("thought", ["<think>Not BK-9999.</think>\n", "Not BK-9999.</think>"])
def test_a_users_thoughts_do_not_reach_the_agent(providers, thought):
    providers.brain = lambda seen: Answer(text=f"{thought}I'm Ane Roca.")
    played = run("baseline/reference", example(), user=providers.model("local"))[0]
    assert [e["text"] for e in played.events if e["type"] == "message"][1:] == ["I'm Ane Roca."]


@pytest.mark.parametrize(
    ("script", "blame", "reason"),
    [
        ([Failure("context")], "infrastructure", "simulated user.*context"),
        ([Failure("rejected")], "infrastructure", "simulated user.*rejected"),
        ([Answer(), *[Failure("context")] * 2], "user", "context was full"),
        ([Answer(text="I'm A", stop="truncated")] * 3, "user", "cut off"),
        ([Answer(text="<think>I'm Ane Roca.")] * 3, "user", "empty"),
    ],
)
def test_a_users_failure_is_named_and_is_not_the_agents(providers, script, blame, reason):
    providers.script = list(script)
    with pytest.warns(UserWarning, match=reason):
        played = run("baseline/reference", example(), user=providers.model("local"))[0]
    assert (played.score, played.row["blame"]) == (None, blame)


def test_a_broken_task_is_not_the_agents_fault():
    with pytest.warns(UserWarning, match="invalid"):
        assert run("baseline/idle", example("places: 2", "places: 0"))[0].row["blame"] == "task"


def test_a_broken_solution_scores_nobody_and_is_played_once_mended(providers):
    providers.brain, model = solver, providers.model("openai")
    typo = example("- moveBooking: {bookingId: BK-3107", "- moveBooking: {bookingId: BK-3170")
    with pytest.warns(UserWarning, match="invalid"):
        assert run(model, typo, user="scripted")[0].score is None
    assert providers.requests == []
    assert run(model, example(), user="scripted")[0].score == 1


def test_users_with_other_settings_are_other_users(providers):
    providers.brain = solver
    for effort in ("low", "high"):
        run("baseline/reference", example(), user=providers.model("openai", effort=effort))
    assert "same user" in st.flow.leaderboard(st.load("store"))["note"].iloc[0]


def test_a_standards_name_is_no_identifier():
    assert "ISO-8601" in st.flow.tasks(example("sports", "ISO-8601"))[0].seeded(1).system


def test_a_double_click_takes_one_turn(monkeypatch):
    monkeypatch.setattr("santoto.widgets.app.DOUBLE_CLICK_SECONDS", 1e4)
    seat = st.play_task("parcels-neighbour")
    seat.tool.value = "findCustomers"
    seat.form.fields["name"].control.value = "Ane"
    seat.call.click()
    seat.call.click()
    assert len(seat.test.run.records) == 1


def test_without_a_key_for_the_user_the_error_offers_the_script(providers):
    with pytest.raises(ValueError, match=r'gpt-6-luna needs a key.*user="scripted"'):
        run(providers.model("anthropic"), example())
    assert providers.requests == []


def test_an_edited_task_can_be_regraded():
    runs = run("baseline/reference", example())
    assert st.flow.regrade(runs, example("ideal_turns: 4", "ideal_turns: 2"))["score"][
        0
    ] == pytest.approx(5 / 6)
    run("baseline/reference", "move.yml", seeds=range(3))
    assert st.load("store").table["score"].tolist() == pytest.approx([5 / 6] * 3)


def test_pass_k_reproduces_tau_bench(scores):
    table = st.read_scores(scores / "taubench_gpt4o_airline.csv")
    assert st.stats.pass_k(table).round(3).iloc[0].tolist() == [0.42, 0.273, 0.22, 0.2]


def test_the_command_line_and_the_joint_figure(capsys):
    assert main(["check-tasks", example()]) == 0
    assert (
        main(["run", "baseline/reference", "baseline/idle", "--flow", "--tasks", "move.yml"]) == 0
    )
    assert main(["leaderboard", "runs/flow"]) == 0
    assert "strict" in capsys.readouterr().out
    stand = pd.DataFrame({"player": ["baseline/idle"] * 2 + ["x"], "score": [1, 3, 9]})
    ax = st.plots.benchmarks(stand, st.load("runs/flow"))
    assert st.plots.numbers(ax)[["median", "mean_flow"]].to_numpy().tolist() == [[2, 0]]


def test_play_testing_hides_the_goal_and_survives_a_restart():
    task = st.flow.tasks(example())[0].seeded(0)
    for turn in task.script():
        seat = st.play_task("move.yml")
        assert "Goal" not in seat.view.html
        if isinstance(turn, str):
            seat.words.value = turn
            seat.send.click()
        else:
            seat.tool.value = turn[0].name
            seat.call.click()
            assert "No turn was used" in seat.status.value
            for name, value in turn[0].arguments.items():
                seat.form.fields[name].control.value = value
            seat.call.click()
    assert "✓ turn 4" in seat.view.html
    assert st.load("runs/flow").table[["player", "score"]].to_numpy().tolist() == [["human/you", 1]]


def test_broken_arguments_are_answered(providers):
    providers.script = [Answer([Call("moveBooking", '{"book'), Call("listClasses", "[1]")])]
    providers.brain = lambda seen: Answer(text="Hm?")
    row = run(providers.model("openai"), example(), user="scripted")[0].row
    assert (row["status"], row["refused_calls"], row["score"]) == ("finished", 2, 0)
