"""The txistorra and cider stand. The files at the top of this folder are the whole game.

Read `rules`, then `game`, whose turns draw on `demand` and `service`. `fair` is what a seed draws
under the varied rules. Those five are the simulator. Around it, `tools` reads what a player sends,
`prompts` writes what it is told, and `rulesfile` reads rules that users write.
"""
