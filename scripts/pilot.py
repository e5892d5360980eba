"""Record games for data/pilot, each through a server behind which one fresh player answers.

python -m scripts.pilot careful 3 URL STORE                 a day under that prompt, on that seed
python -m scripts.pilot expenses-4-001 0 URL STORE          a conversation
python -m scripts.pilot hurried/expenses-4-001 0 URL STORE  the same, in a hurry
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
HURRY = "You are in a hurry. Decide at a glance, and finish within eight replies."


@dataclass(frozen=True)
class Blind(st.Model):
    """A model whose runs say how they were played."""

    def header_notes(self, setup: dict[str, object]) -> dict[str, object]:
        return super().header_notes(setup) | {"caveat": CAVEAT}


def hurried(chat: Any) -> Any:
    """A task's prompt is its own, so an agent adds the hurry to it."""
    system = {"role": "system", "content": f"{chat.prompt}\n\n{HURRY}"}
    return chat.ask([system, *chat.messages], chat.tools)


vars(hurried)["caveat"] = CAVEAT


def record(what: str, seed: int, url: str, store: str) -> st.Runs:
    """Play one day under a prompt, or one task."""
    if what not in PROMPTS:
        player = Blind("local/blind", base_url=url, label="pilot")
        in_a_hurry, _, task = what.rpartition("/")
        if in_a_hurry:
            player = st.Agent(hurried, Blind("local/blind", base_url=url), label="pilot/hurried")
        return st.flow.run(player, task, seed, store=store, user="scripted", progress=False)
    player = Blind("local/blind", base_url=url, label=f"pilot/{what}")
    prompt = st.DATA / "pilot" / f"{what}.txt"
    return st.run(player, seed, rules="varied", prompt=prompt, store=store, progress=False)


if __name__ == "__main__":
    what, seed, url, store = sys.argv[1:]
    print(record(what, int(seed), url, store)[0])
