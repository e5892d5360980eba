"""The prompts and rule sets of a study, each with its name."""

from __future__ import annotations

import difflib
import os
import re
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from santoto.arguments import listed
from santoto.files import FileError, read_text
from santoto.stand.prompts import Wording
from santoto.stand.rules import RELEASED, Briefing, Rules, released
from santoto.stand.rulesfile import as_rules
from santoto.stand.runs.arguments import SeveralRules
from santoto.stats.wording import as_text
from santoto.store.naming import DEFAULT, flattened
from santoto.types import Json, digest

MAX_PROMPT_BYTES = 200_000
LONGEST_NAME = 60
# A word in braces of any kind, in half a pair, after a dollar sign, or in brackets on its own line.
_PLACEHOLDER = re.compile(
    r"[{｛][ \t\\]*[\w -]{1,24}(?:[\\ \t]*[}｝)\]]|$)|\b\w{1,24}[}｝]|\$\w+|%\(?\w+[%)]"
    r"|\{\w{1,24}[!:]\w?\}|<(\w{1,24})>(?![\s\S]*</\1>)"  # a tag that is closed is markup
    r"|^[ \t]*[\[(]+ ?\w+ ?[\])]+[ \t]*$",
    re.MULTILINE,
)
Prompts = str | Path | None | Iterable[str | Path | None]


class Condition(NamedTuple):
    """One set of rules, told with one prompt."""

    rules: Rules
    told: Json  # the `prompt` and `tools`
    language: str
    rules_names: Json  # for the header, where they are no part of a run's identity
    prompt_names: Json


def conditions(
    rules: SeveralRules, prompts: Prompts = None, language: str = "en"
) -> list[Condition]:
    """Every set of rules with every prompt."""
    given_rules, given_prompts = listed(rules, "rules"), listed(prompts, "prompt")
    rule_sets = [as_rules(each) for each in given_rules]
    texts = ["{rules}" if each in (None, DEFAULT) else _read_prompt(each) for each in given_prompts]
    _refuse_twins(given_rules, [each.name for each in rule_sets], "rules")
    _refuse_twins(given_prompts, texts, "prompt")
    found = []
    for played, label in zip(rule_sets, _stems(given_rules), strict=True):
        wording = Wording(played.briefing, language)
        tools = [vars(tool) for tool in wording.tools()]
        if label in RELEASED:
            label = f"{label} (edited)"
        rules_names = {"rules_label": label} if label and played.name not in RELEASED else {}
        for text, stem in zip(texts, _stems(given_prompts), strict=True):
            told = {"prompt": text.replace("{rules}", wording.system()), "tools": tools}
            names = {} if text == "{rules}" else {"prompt_name": stem, "prompt_id": digest(text)}
            found.append(Condition(played, told, language, rules_names, names))
    return found


def described(rules: Rules, to_a_player: bool = False) -> str:
    """What they change in the nearest released rules, if that is short; or else their name.

    >>> described(Rules(base="fair", workers=6, costs={"cider": 3}))
    'fair with workers=6, costs.cider=3'
    >>> described(Rules(base="fair", workers=6, elasticity=4), to_a_player=True)
    'fair with workers=6, …'
    """
    own = flattened(rules.undrawn.model_dump(mode="json"))
    changes = {base: _changes(own, base) for base in RELEASED}
    base = min(RELEASED, key=lambda base: len(_name(base, changes[base].values())))
    shown = list(changes[base].values())
    if to_a_player:
        told = [text for key, text in changes[base].items() if _is_told(key)]
        shown = told if told == shown else [*told, "…"]
    name = _name(base, shown)
    return name if len(name) <= LONGEST_NAME else rules.name


def _changes(own: Json, base: str) -> dict[str, str]:
    theirs = flattened(released(base).model_dump(mode="json"))
    return {
        key: f"{key}={as_text(value)}" for key, value in own.items() if value != theirs.get(key)
    }


def _is_told(key: str) -> bool:
    return key.partition(".")[0] in Briefing.model_fields


def _name(base: str, changes: Collection[str]) -> str:
    return f"{base} with {', '.join(changes)}" if changes else base


def _stems(given: list[Any]) -> list[str | None]:
    """Each file's name without its suffix, and with its folder's where two would be the same."""
    paths = [Path(each) if isinstance(each, str | Path) else None for each in given]
    stems = Counter(path.stem for path in paths if path) + Counter([DEFAULT])

    def name(path: Path) -> str:
        return path.stem if stems[path.stem] == 1 else f"{path.absolute().parent.name}/{path.stem}"

    return [name(path) if path else None for path in paths]


def _refuse_twins(given: list[Any], contents: list[str], what: str) -> None:
    first: dict[str, Any] = {}
    for each, content in zip(given, contents, strict=True):
        if str(twin := first.setdefault(content, each)) != str(each):
            raise ValueError(
                f"{twin or DEFAULT!s:.80} and {each or DEFAULT!s:.80} are the same {what}, "
                "so they would be one condition. Is a change missing?"
            )


def _read_prompt(path: object) -> str:
    # Unlike Path.is_file, this takes a whole prompt for no file, and not for too long a name.
    if not isinstance(path, str | Path) or not os.path.isfile(os.path.expanduser(path)):  # noqa: PTH111, PTH113
        raise FileError(f'{path!s:.200}: no such file. prompt is a file, such as "plan.txt".')
    text = read_text(path, MAX_PROMPT_BYTES).strip()
    if not text:
        raise ValueError(f"{path} is empty.")
    for found in _PLACEHOLDER.finditer(text) if "{rules}" not in text else ():
        word = "".join(filter(str.isalpha, found[0])).lower()
        if "rule" in word or difflib.get_close_matches(word, ["rules", "reglas"], cutoff=0.7):
            line = text.count("\n", 0, found.start()) + 1
            raise ValueError(
                f"{path}, line {line}: {found[0].strip()} would be sent as it is, and the model "
                "never told the rules. Write exactly {rules}, or remove it."
            )
    return text
