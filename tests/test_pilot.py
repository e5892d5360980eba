"""The real games that come with the kit."""

import santoto as st


def test_the_pilot_is_whole_verifies_and_says_how_it_was_played():
    runs = st.load(st.DATA / "pilot")
    assert st.verify(runs)["ok"].all() and runs.table["cost_usd"].isna().all()
    assert all("model-played through a terminal" in " ".join(run.notes) for run in runs)
    games = st.load(st.DATA / "pilot" / "stand").table
    assert games.groupby("player")["seed"].apply(sorted).tolist() == [list(range(10))] * 2
    passes = st.load(st.DATA / "pilot" / "flow").table.groupby("player")["strict_score"].sum()
    assert passes.to_dict() == {"pilot": 4, "pilot/hurried": 4, "pilot/thrifty": 0}
