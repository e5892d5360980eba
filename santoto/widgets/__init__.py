"""Replay, play and the other widgets. They only show things; the logic lives below them."""
