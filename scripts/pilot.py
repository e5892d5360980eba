"""Record games for data/pilot, each through a server behind which one fresh player answers.

python -m scripts.pilot careful 3 URL STORE                 a day under that prompt, on that seed
python -m scripts.pilot expenses-4-001 0 URL STORE          a conversation
python -m scripts.pilot hurried/expenses-4-001 0 URL STORE  the same, in one of the MANNERS
"""

import sys
from dataclasses import dataclass
from typing import Any

import santoto as st

CAVEAT = (
    "model-played through a terminal, with its version, settings and cost unrecorded, "
    "so an example and no leaderboard result"
)
PROMPTS = ("careful", "hurried")
MANNERS = {
    "hurried": "You are in a hurry. Decide at a glance, and finish within eight replies.",
    "thrifty": "Calls are dear. Settle everything with at most 40, and guess where you must.",
}


@dataclass(frozen=True)
class Blind(st.Model):
    """A model whose runs say how they were played."""

    def header_notes(self, setup: dict[str, object]) -> dict[str, object]:
        return super().header_notes(setup) | {"caveat": CAVEAT}


def in_a_manner(manner: str) -> Any:
    """A task's prompt is its own, so an agent adds the manner to it."""

    def code(chat: Any) -> Any:
        system = {"role": "system", "content": f"{chat.prompt}\n\n{MANNERS[manner]}"}
        return chat.ask([system, *chat.messages], chat.tools)

    vars(code).update(name=manner, caveat=CAVEAT)
    return code


def record(what: str, seed: int, url: str, store: str) -> st.Runs:
    """Play one day under a prompt, or one task."""
    if what not in PROMPTS:
        player = Blind("local/blind", base_url=url, label="pilot")
        manner, _, task = what.rpartition("/")
        if manner:
            model = Blind("local/blind", base_url=url)
            player = st.Agent(in_a_manner(manner), model, label=f"pilot/{manner}")
        return st.flow.run(player, task, seed, store=store, user="scripted", progress=False)
    player = Blind("local/blind", base_url=url, label=f"pilot/{what}")
    prompt = st.DATA / "pilot" / f"{what}.txt"
    return st.run(player, seed, rules="varied", prompt=prompt, store=store, progress=False)


if __name__ == "__main__":
    what, seed, url, store = sys.argv[1:]
    print(record(what, int(seed), url, store)[0])
