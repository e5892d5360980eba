"""Statistics on tables of scores."""

from santoto.stats.estimates import leaderboard

__all__ = ["leaderboard"]
