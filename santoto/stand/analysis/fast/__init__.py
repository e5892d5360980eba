"""The compiled form of the game. tests/test_simulate.py holds it equal to `Game`."""
