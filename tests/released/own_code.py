"""The players of tests/data/own-code, which `e3bcd84` stored. Run as a module, it stores them."""

from functools import partial

import santoto as st
from conftest import DATA
from tests.providers import Failure, Providers
from tests.providers.script import refusal

FOLDER = DATA / "own-code"
PRICE = {"input": 0, "output": 100}  # a cent a request
run = partial(st.run, rules={"turns": 2}, progress=False)


def crew(stand, workers=(1, 2)):
    stand.call("assign_workers", {"assignments": dict(zip(workers, ["serve", "fry"], strict=True))})


def relay(stand):
    for call in stand.ask(stand.report_text, stand.tools).calls:
        stand.call(call.name, call.arguments)


class Versioned:
    version = 1

    def __init__(self, greeting):
        self.greeting = greeting

    def __call__(self, stand):
        stand.ask(f"{self.greeting} {stand.report_text}")
        crew(stand)


def paid_players(providers, price=PRICE):
    model = providers.model("local", price=price)
    stopping = providers.model("local", price=price, options={"stop_token": "<|im_end|>"})
    return [st.Agent(relay, model), st.Agent(Versioned("Good morning, stand."), model), stopping]


if __name__ == "__main__":
    with Providers() as servers:
        run(crew, [1, 2], store=FOLDER)
        for player in paid_players(servers):
            servers.script = [refusal(504, "Timed out")] * isinstance(player, st.Model)
            run(player, 1, store=FOLDER)
            servers.script = [None, Failure("credit")]
            run(player, 2, store=FOLDER)
