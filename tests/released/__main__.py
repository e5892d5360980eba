"""Write tests/data/released. Seed 1 is played to the end, and seed 2 is left part-way."""

import json
import shutil

import santoto as st
from santoto.widgets import app
from tests.providers import MODELS, Failure, Providers
from tests.released import study

STAND, FLOW = study.FOLDER / "stand", study.FOLDER / "flow"
app.DOUBLE_CLICK_SECONDS = 0


def save(name, data):
    text = json.dumps(data, indent=1, ensure_ascii=False)
    (study.FOLDER / name).write_text(text + "\n", "utf-8")


def running_dry(providers, after):
    providers.script = [None] * after + [Failure("credit")]


with Providers() as providers:
    for provider in MODELS:
        study.at_the_stand(study.model(providers, provider), 1, STAND)
        running_dry(providers, after=3)
        study.at_the_stand(study.model(providers, provider), 2, STAND)
    providers.brain = study.looker
    study.at_the_stand(study.model(providers, "local"), 1, STAND, language="es")
    user = study.model(providers, "local")
    for seed in (1, 2):
        providers.brain = study.solver(seed)
        for player in [*(study.model(providers, name) for name in MODELS), study.own("Curious")]:
            if seed == 2:
                running_dry(providers, after=3)
            study.in_conversation(player, seed, FLOW, user)

study.at_the_stand(st.rehearsal(price=study.PRICE), 1, STAND)
study.at_the_stand(st.rehearsal(price=study.PRICE), 2, "paused", budget=0.002)
shutil.move(st.load("paused")[0].path, STAND)
shutil.rmtree("paused")
for seed in (1, 2):
    scripts = ["baseline/tuned", "baseline/scripted-moody", st.Policy(markup=1.5)]
    study.at_the_stand([*scripts, study.own("shopkeeper")], seed, STAND)
    study.in_conversation(["baseline/reference", "baseline/scripted-hasty"], seed, FLOW, None)
study.by_hand(1, STAND, turns=3)
study.by_hand(2, STAND, turns=1)
study.play_test(1, FLOW, slice(None))
study.play_test(2, FLOW, slice(2))
view = st.replay(study.at_the_stand("baseline/tuned", 1, STAND), store=STAND, name="Jon")
view.clock.value = 2
view.take_over()

stand, flow = st.load(STAND), st.load(FLOW)
for store in (STAND, FLOW):
    shutil.rmtree(store / ".locks")
    st.load(store).table.to_json(store.with_suffix(".json"), orient="records", lines=True)
