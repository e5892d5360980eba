from pathlib import Path

import pytest

import santoto as st
from santoto.files import FileError


def as_rules(given):
    return st.Game(given).rules


def saved(text, encoding="utf-8"):
    Path("rules.yml").write_bytes(text.encode(encoding))
    return "rules.yml"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_changes_only_what_it_names(encoding):
    rules = as_rules(
        saved("```yaml\r\n# Día corto\r\nturns:\xa012\r\ncosts: {Sidra: 3}\r\n", encoding)
    )
    assert rules == st.Rules(turns=12, costs={"cider": 3})
    assert rules.costs["bread"] == 1
    assert rules.name.startswith("custom-")


@pytest.mark.parametrize("changes", [{"turns": 5}, {"turns": 60}, {"workers": 3}, {"rivals": 9}])
def test_baselines_play_changed_rules(changes):
    changed, usual = st.run("baseline/tuned", rules=[changes, "classic"], progress=False)
    assert len(changed.records) == changed.rules.turns
    assert changed.score != usual.score


def test_the_originals_config_is_classic(published):
    assert as_rules(published / "config.yml").name == "classic"


def test_a_config_in_the_originals_form():
    text = """num_turns: 9
initial: {stock: {pan: 7}}
demand:
  order_profiles: {round: {sidra: 2, pintxo: 1}}
  order_mix_segments: [{from_turn: 0, to_turn: 8, profile_probs: {round: 1}}]
"""
    rules = as_rules(saved(text))
    assert (rules.turns, rules.stock["bread"], rules.orders) == (9, 7, ("cider+cider+pintxo",))
    assert rules.briefing.busy == {}


SEGMENT = """demand:
  order_profiles: {one: {pintxo: 1}, none: {pintxo: 0}}
  order_mix_segments:
  - {"""
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{i}: &a{i} [*a{i - 1}, *a{i - 1}]\n" for i in range(1, 30))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("turns: 4\ncosts:\n  cider: -1\n", "line 3: costs.cider"),
        ("costs:\n  pan: 1\n  sidra: -1\n", "line 3: costs.sidra"),
        ("turns: 4\ntruns: 4\n", "line 2: truns: unknown field"),
        ("costs: {ham: 1}", "unknown ingredient 'ham'"),
        ("mix:\n- {from_turn: 0, shares: {pintxo: 0.5}}", "line 2: mix[0].shares: must add up"),
        ("base: modern", "use one of: classic"),
        ("num_turns: 4\ndemand:\n  noise_std: lots\n", "line 3: demand.noise_std"),
        (SEGMENT + "from_turn: 1, to_turn: 3, profile_probs: {one: 1}}", "must be 0"),
        (SEGMENT + "from_turn: 0, to_turn: 3, profile_probs: {two: 1}}", "two: is no order"),
        (SEGMENT + "from_turn: 0, to_turn: 3, profile_probs: {none: 1}}", "none: is no order"),
        ("mix: [{from_turn: 2, shares: {pintxo: 1}}]", "must start at 0"),
        ("turns: 4\nturns: 5\n", "line 2: turns: given twice"),
        ("costs:\n\tcider: 3\n", "not tabs"),
        ("", "expected fields"),
        ("turns: !!python/object/apply:print [1]", "constructor"),
        ("market: " + "[" * 5000, "deeper than the limit"),
        (BOMB, "expands past the limit"),
        ("a: &a [*a]", "refers to the value"),
        ("#" * 300_000, "larger than the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_wrong_file_is_named_with_its_line_and_field(text, message):
    with pytest.raises(FileError, match=r"rules\.yml") as error:
        st.Game(saved(text))
    assert message in str(error.value)


def test_unknown_rules_list_the_known():
    with pytest.raises(ValueError, match="Use classic"):
        st.Game("clasic")


def test_players_are_not_told_demand():
    hidden = {"market", "mix", "patience", "elasticity", "rival_prices", "noise"}
    assert not hidden & st.Rules().briefing.model_dump().keys()
