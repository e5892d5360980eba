"""`santoto serve`: the play widget behind a link for each participant."""
