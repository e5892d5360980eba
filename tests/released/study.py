"""The calls that made the stored study. Calling them again resumes it."""

import santoto as st
from conftest import DATA
from santoto.types import Call
from tests.providers import Answer

FOLDER = DATA / "released"
RULES, TASK = FOLDER / "rules.yml", FOLDER / "move-class.yml"
PRICE = {"input": 1, "output": 5}
CREW = {1: "serve", 2: "fry", 3: "prepare", 4: "open_cider"}
# Source text, so that no test tool rewrites it: a player's identity rests on its code.
OWN_PLAYERS = """
def shopkeeper(stand):
    stand.call("assign_workers", {"assignments": {1: "serve", 2: "fry", 3: "prepare"}})

class Curious:
    def __init__(self):
        self.asked = 0

    def __call__(self, chat):
        self.asked += 1
        return f"What is your name? That was question {self.asked}."
"""


def own(name):
    cell = {"__name__": "__main__"}
    exec(OWN_PLAYERS, cell)
    return cell[name]


def model(providers, provider):
    options = {"seed": 7} if provider in ("gemini", "xai") else {"metadata": {"b": "2", "a": "1"}}
    return providers.model(provider, effort="low", max_tokens=4000, options=options, price=PRICE)


def at_the_stand(players, seed, store, **settings):
    return st.run(players, seed, rules=RULES, store=store, progress=False, **settings)


def in_conversation(players, seed, store, user):
    return st.flow.run(players, TASK, seed, store=store, user=user, progress=False)


def looker(seen):
    """A test server's brain that looks at the status and ends the turn, in any language."""
    return Answer([Call("end_turn" if seen.result else "get_status", {})])


def solver(seed):
    """A test server's brain that follows the task's solution, and answers as its user."""
    script = st.flow.tasks(TASK)[0].seeded(seed).script()

    def brain(seen):
        if not seen.tools:
            return Answer(text="I'm Ane Roca.")
        turn = script[sum(step[0] == "assistant" for step in seen.steps)]
        return Answer(text=turn) if isinstance(turn, str) else Answer(turn)

    return brain


def by_hand(seed, store, turns):
    game = st.play(seed, "Maite", RULES, store)
    game.session.call("assign_workers", {"assignments": CREW})
    for _ in range(turns):
        game.end.click()


def play_test(seed, store, turns):
    seat = st.play_task(TASK, seed, "Maite", store)
    for turn in st.flow.tasks(TASK)[0].seeded(seed).script()[turns]:
        seat.test.take_turn(turn)
