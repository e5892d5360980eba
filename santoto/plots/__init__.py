"""Figures."""

from santoto.plots.ranking import leaderboard

__all__ = ["leaderboard"]
