"""What people call the columns of a table of scores."""

from __future__ import annotations

import re

from santoto.scores import cells

# Each role's names, the preferred one first.
_NAMES = {
    "player": "player player_name model model_name agent agent_name llm algorithm method system "
    "policy name jugador modelo display_name",
    "score": "score profit final_score puntuación puntuacion beneficio",
    "other_score": "reward return points accuracy result value",
    "cash_final": "cash_final final_cash cash_end ending_cash closing_cash",
    "cash_initial": "cash_initial initial_cash cash_start starting_cash opening_cash",
    "seed": "seed seeds random_seed semilla",
    "repeat": "repeat replica replicate repetition rep trial replica_index replica_id run",
    "task": "task task_id task_name",
    "rules": "rules",
    "status": "status run_status state",
    "error": "error error_message error_msg exception",
    "cost_usd": "cost_usd total_cost_usd cost_total_usd estimated_cost_usd cost total_cost "
    "cost_total estimated_cost",
    "tokens_in": "tokens_in input_tokens tokens_input prompt_tokens tokens_prompt "
    "total_input_tokens total_tokens_in",
    "tokens_out": "tokens_out output_tokens tokens_output completion_tokens tokens_completion "
    "total_output_tokens total_tokens_out",
    "kind": "kind",
    "provider": "provider",
    "effort": "effort reasoning_effort",
}
NAMES = {role: names.split() for role, names in _NAMES.items()}
SCORE_ROLES = ("score", "cash_final", "other_score")
_MONEY_ROLES = (*SCORE_ROLES, "cash_initial")
_ROLES = {name: role for role, names in NAMES.items() for name in names}
_UNIT = "_(eur|euros|usd|points|pts)"
_SUMMARY = re.compile(
    r"(grand_|sub_?)?totals?|sum|mean|average|avg|median|min|max|count|media|promedio"
    r"|(std?|standard)_?(dev(iation)?|err(or)?)?|sd|sem?|var(iance)?|overall"
)
_COUNTER = re.compile(
    r"(?:(?P<word>[a-z_]*?)_?)(?P<number>\d+)(?:_(?:score|reward|result|return|acc|accuracy))?"
)
_RUN_WORDS = (
    r"((score|reward|result|return)_)?(run|r|trial|rep|repeat|replica|replicate|attempt|try|seed)"
    r"|score|"
)


def key(title: object) -> str:
    """A column's title in one spelling.

    >>> key("Cost ($)"), key("cashFinal")
    ('cost_usd', 'cash_final')
    """
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cells.text(title)[:200]).lower()
    return "_".join(re.findall(r"[^\W_]+", words.replace("€", " eur").replace("$", " usd")))


def role(title: object) -> str | None:
    """What a column with this title holds, if we know."""
    spelled = key(title)
    without_unit = _ROLES.get(re.sub(_UNIT + "$", "", spelled))
    return without_unit if without_unit in _MONEY_ROLES else _ROLES.get(spelled)


def preference(title: str) -> int:
    """Among titles with one role, the lowest wins: `player` before `model`."""
    names = NAMES[role(title) or ""]
    return next(i for i, name in enumerate(names) if re.fullmatch(name + f"({_UNIT})?", key(title)))


def is_summary(label: object) -> bool:
    """Whether it labels a row or column worked out from the others, such as `Total`."""
    return isinstance(label, str) and _SUMMARY.fullmatch(key(label)) is not None


def is_row_number(title: str) -> bool:
    """Whether the title is one that pandas, R or a person gives to a column that counts rows."""
    return re.fullmatch(r"|unnamed_\d+|index|level_0|row|no", key(title)) is not None


def numbered_run(title: str) -> tuple[str, int] | None:
    """The role and number of a column that holds one run of each row.

    >>> numbered_run("Run 2"), numbered_run("seed_42"), numbered_run("gsm8")
    (('repeat', 2), ('seed', 42), None)
    """
    parts = _COUNTER.fullmatch(key(title))
    if not parts or not re.fullmatch(_RUN_WORDS, parts["word"]):
        return None
    return "seed" if parts["word"].endswith("seed") else "repeat", int(parts["number"])


def is_remark(title: str) -> bool:
    """Whether a column with this title describes its row, and so is no player."""
    words = r"id|notes?|comments?|remarks?|date|time|timestamp|batch|episode|experiment|game"
    return re.fullmatch(rf"(\w+_)?({words})", key(title)) is not None
