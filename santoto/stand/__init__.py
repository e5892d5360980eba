"""The txistorra and cider stand. This folder is the game; start with `game.py`."""
