"""The reference on unseen seeds, its gap to the bound, and what removing luck does to variance."""

from __future__ import annotations

import tempfile

import santoto as st
from santoto.stand.players.baselines import PLAYERS

UNSEEN = range(1_000)  # tuning starts at a million

for rules in ("classic", "fair"):
    net = st.simulate("baseline/reference", UNSEEN, rules, less_repricing=True)
    gross, tuned = st.simulate(["baseline/reference", "baseline/tuned"], UNSEEN, rules).mean(axis=1)
    print(
        f"{rules}: reference {net.mean():.0f} ± {net.std() / 1000**0.5:.0f} less repricing,",
        end=" ",
    )
    print(f"{gross:.0f} with it; tuned {tuned:.0f}")
mean, bound = (
    st.simulate("baseline/reference", range(50_000), "fair").mean(),
    st.upper_bound("fair"),
)
print(f"fair: bound {bound:.0f}, reference {mean:.0f} on 50,000 seeds, gap {1 - mean / bound:.1%}")

with tempfile.TemporaryDirectory() as store:
    for name in PLAYERS:
        if name == "baseline/learner":  # it plays only under varied
            continue
        table = st.less_luck(st.run(name, range(60), rules="fair", store=store, progress=False))
        before, after = table["raw_score"].std(), table["score"].std()
        removed = f"{1 - (after / before) ** 2:.0%}" if before else "none"
        print(f"{name}: SD {before:.0f} to {after:.0f}, variance removed {removed}")
