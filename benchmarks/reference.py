"""The reference on unseen seeds, and its gap to the bound."""

from __future__ import annotations

import santoto as st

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
