"""How many clicks and typed numbers does a sensible day in the play widget take?

Every number counts a click too, although Tab would save most of those.
"""

from __future__ import annotations

import tempfile
from collections import Counter

import ipywidgets as w

import santoto as st
from santoto.widgets import app

CREWS = {"serve": 2, "fry": 3, "open_cider": 1}
PRICES = {
    8: {"pintxo": 6, "sandwich": 11, "cider": 9},
    26: {"pintxo": 4, "sandwich": 7, "cider": 7},
}
BASKETS = {2: {"txistorra": 8, "bread": 12, "cider": 10}}
LAST_TRIP = 28

app.DOUBLE_CLICK_SECONDS = 0
done: Counter[str] = Counter()


def click(button: w.Button) -> None:
    done["clicks"] += 1
    button.click()


def type_in(fields: dict[str, w.Text], numbers: dict[str, int]) -> None:
    for name, number in numbers.items():
        done.update(["clicks", "typed numbers"])
        fields[name].value = str(number)


with tempfile.TemporaryDirectory() as store:
    play = st.play(seed=42, store=store)
    for task, count in CREWS.items():
        done["clicks"] += 1
        play.staff.crews[task].value = count
    for turn in range(40):
        type_in(play.prices.fields, PRICES.get(turn, {}))
        if turn in BASKETS:
            type_in(play.shopping.fields, BASKETS[turn])
            click(play.shopping.send)
        elif min(BASKETS) < turn <= LAST_TRIP and turn % 2 == 0:
            click(play.shopping.again)
        click(play.end)
    row = play.session.run.row
print(f"{dict(done)}, for €{row['score']:,.0f} with {row['calls']} calls")
