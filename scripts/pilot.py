"""Record games for data/pilot, each through a server behind which one fresh player answers.

python -m scripts.pilot careful 3 URL STORE      a day under that prompt, on that seed
python -m scripts.pilot expenses-4-000 0 URL STORE      a conversation
"""

import sys
from dataclasses import dataclass

import santoto as st

CAVEAT = (
    "model-played through a terminal, with its version, settings and cost unrecorded, "
    "so an example and no leaderboard result"
)
PROMPTS = ("careful", "hurried")


@dataclass(frozen=True)
class Blind(st.Model):
    """A model whose runs say how they were played."""

    def header_notes(self, setup: dict[str, object]) -> dict[str, object]:
        return super().header_notes(setup) | {"caveat": CAVEAT}


def record(what: str, seed: int, url: str, store: str) -> st.Runs:
    """Play one day under a prompt, or one task."""
    if what not in PROMPTS:
        player = Blind("local/blind", base_url=url, label="pilot")
        return st.flow.run(player, what, seed, store=store, user="scripted", progress=False)
    player = Blind("local/blind", base_url=url, label=f"pilot/{what}")
    prompt = st.DATA / "pilot" / f"{what}.txt"
    return st.run(player, seed, rules="varied", prompt=prompt, store=store, progress=False)


if __name__ == "__main__":
    what, seed, url, store = sys.argv[1:]
    print(record(what, int(seed), url, store)[0])
