"""The txistorra and cider stand. The files at the top of this folder are the whole game.

Read `rules`, then `game`, whose turns draw on `demand` and `service`. `fair` is what a seed draws
under the varied rules. `tools` reads what a player sends, and `prompts` writes what it is told.
"""
