"""Rules and tasks cannot be changed in place, and a changed copy is a new one."""

import copy
import json
import pickle

import pandas as pd
import pytest
from pydantic import BaseModel

import santoto as st
from conftest import DATA
from santoto.flow.task import Task
from santoto.flow.tools import Toolbox
from santoto.frozen import freeze
from santoto.stand.players.seat import play_day

PLAIN = {"rows": [{"id": 1, "tags": ["a"]}, {"id": 2.0, "tags": []}]}
CACHED = ("changes", "data", "paths", "json_schema")
COPIERS = {
    "same": lambda value: value,
    "copy": copy.copy,
    "deepcopy": copy.deepcopy,
    "model_copy": lambda value: value.model_copy(deep=True),
    "pickle": lambda value: pickle.loads(pickle.dumps(value)),
}
CHANGERS = {
    "model_copy": lambda value, **changes: value.model_copy(update=changes),
    "deep": lambda value, **changes: value.model_copy(update=changes, deep=True),
    "replace": lambda value, **changes: value.__replace__(**changes),  # copy.replace, from 3.13
}


@pytest.fixture
def task():
    return st.flow.tasks(DATA / "released" / "move-class.yml")[0]


def containers(value):
    """Every dict and list that can be reached from a value."""
    if isinstance(value, dict | list):
        yield value
    if isinstance(value, BaseModel):
        names = [*type(value).model_fields, *CACHED]
        value = [getattr(value, name, None) for name in names]
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from containers(item)


@pytest.mark.parametrize("copier", COPIERS.values(), ids=COPIERS)
def test_nothing_within_rules_or_a_task_can_be_changed(task, copier):
    for original in (st.Rules(costs={"cider": 3}), st.Game("varied").rules, task, task.seeded(1)):
        count = len(list(containers(original)))  # which fills the caches
        copied = copier(original)
        found = list(containers(copied))
        assert copied == original
        assert len(found) == count > 10
        for container in found:
            with pytest.raises(TypeError, match="model_copy"):
                container.clear()
    assert copier(task.seeded(1)).data == task.seeded(1).data


@pytest.mark.parametrize(
    ("value", "methods"),
    [
        ({"a": 1}, "__setitem__ __delitem__ __ior__ clear pop popitem setdefault update"),
        ([1], "__setitem__ __delitem__ __iadd__ __imul__ append clear extend insert pop remove"),
        ([2, 1], "reverse sort"),
    ],
)
def test_every_way_of_editing_is_refused(value, methods):
    for method in methods.split():
        with pytest.raises(TypeError, match="changed copy"):
            getattr(freeze(value), method)()


@pytest.mark.parametrize("name", ["workers", "name", "changes"])
def test_neither_a_field_nor_what_is_cached_can_be_set(name):
    with pytest.raises(TypeError, match="model_copy"):
        setattr(st.Rules(), name, 4)
    with pytest.raises(TypeError, match="model_copy"):
        delattr(st.Rules(), name)


def test_changing_what_was_passed_in_changes_nothing(task):
    given = task.model_dump(exclude_defaults=True)
    built, copied = Task(**given), task.model_copy(update={"state": given["state"]})
    given["state"]["bookings"][0]["class"]["name"] = "Judo"
    assert built == copied == task


def test_frozen_data_reads_as_plain_data():
    frozen = freeze(PLAIN)
    assert frozen == PLAIN
    for write in (repr, json.dumps):
        assert write(frozen) == write(PLAIN)
    assert pd.DataFrame(frozen["rows"]).equals(pd.DataFrame(PLAIN["rows"]))


def test_dumps_and_deep_copies_of_the_parts_are_plain_data(task):
    copies = [copy.deepcopy(task.state), task.model_dump(), st.Rules().model_dump()]
    assert {type(each) for each in containers(copies)} == {dict, list}


def test_pydantics_unchecked_copy_cannot_keep_a_name_for_other_rules():
    with pytest.raises(TypeError, match="model_copy"):
        st.Rules().copy(update={"workers": 4})


@pytest.mark.parametrize("changed", CHANGERS.values(), ids=CHANGERS)
def test_a_changed_copy_is_a_new_one(task, changed):
    rules = st.Rules()
    assert (rules.name, rules.briefing.workers) == ("classic", 8)
    fewer = changed(rules, workers=4)
    assert (fewer.name, fewer.briefing.workers) == (st.Rules(workers=4).name, 4)
    assert changed(fewer, workers=8).name == "classic"

    seeded = task.seeded(1)
    assert seeded.paths[0][0].tool == seeded.data["goal"][0]["tool"] == "moveBooking"
    other = changed(seeded, goal=[{"tool": "listClasses"}])
    assert other.paths[0][0].tool == other.data["goal"][0]["tool"] == "listClasses"
    assert other.data != seeded.data


@pytest.mark.parametrize("changed", CHANGERS.values(), ids=CHANGERS)
def test_a_changed_copy_is_validated(task, changed):
    with pytest.raises(ValueError, match="did you mean workers"):
        changed(st.Rules(), wrokers=4)
    with pytest.raises(ValueError, match="no field 'base'"):
        changed(st.Rules(), base="fair")
    with pytest.raises(ValueError, match="greater than or equal to 1"):
        changed(st.Rules(), workers=0)
    with pytest.raises(ValueError, match="cannot be above max_turns, 3"):
        changed(task, max_turns=3)


def test_a_partial_update_keeps_the_rest_of_this_object(task):
    rules = st.Rules(base="fair", costs={"bread": 2})
    dearer = rules.model_copy(update={"costs": {"Sidra": 3}, "capacity": {"fry": 2}})
    expected = st.Rules(base="fair", costs={"bread": 2, "cider": 3}, capacity={"fry": 2})
    assert dearer.name == expected.name
    assert task.model_copy(update={"user": {"opening": "Hi."}}).user.facts == task.user.facts


def test_a_copy_can_leave_out_a_tool(task):
    tools = dict(task.tools)
    del tools["listClasses"]
    assert list(task.model_copy(update={"tools": tools}).tools) == ["findBookings", "moveBooking"]


def test_a_player_at_the_stand_may_edit_its_own_rules():
    def meddler(stand):
        stand.rules.recipes["cider"]["cider"] += 1

    game = play_day(meddler, st.Game())
    copy.deepcopy(game).briefing.recipes["cider"]["cider"] = 0
    assert game.briefing.recipes["cider"] == {"cider": 41}
    assert game.rules.recipes["cider"] == st.Game().briefing.recipes["cider"] == {"cider": 1}


def test_a_player_in_a_conversation_may_edit_its_own_tools(task):
    seen = []

    def meddler(chat):
        if chat.turn == 0:
            seen.append(chat.tools[0].parameters["properties"]["member"].pop("type"))

    st.flow.run(meddler, task, seeds=[0, 1], progress=False)
    assert seen == ["string", "string"]


def test_a_conversation_changes_only_its_own_state(task):
    move = task.script()[-1][0]
    assert Toolbox(task).call(move.name, move.arguments)["booking"]["class"]["id"] == "CL-454"
    found = Toolbox(task).call("findBookings", {"member": "Ane"})
    assert found["results"][0]["class"]["id"] == "CL-410"


def test_the_suite_is_safe_from_a_callers_edits():
    st.flow.tasks().clear()
    assert len(st.flow.tasks()) == 60


@pytest.mark.parametrize("seed", [0, 7])
def test_unseeded_undoes_seeded(seed):
    for task in st.flow.tasks():
        recorded = Task.model_validate(json.loads(json.dumps(task.seeded(seed).data)))
        restored = recorded.unseeded(seed)
        assert recorded != task
        assert restored == task
        assert json.dumps(restored.data) == json.dumps(task.data)
