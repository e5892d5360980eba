"""Statistics that hold at three to ten runs. Each takes a table with `player` and `score`."""

from santoto.stats.allocation import Verdict, verdict
from santoto.stats.comparisons import compare
from santoto.stats.effects import effects
from santoto.stats.estimates import intervals, leaderboard, official
from santoto.stats.planning import Plan, runs_needed, usual_tolerance
from santoto.stats.samples import by_contest
from santoto.stats.tables import scored
from santoto.stats.tasks import pass_k, tasks_needed, variance_split

__all__ = [
    "Plan",
    "Verdict",
    "by_contest",
    "compare",
    "effects",
    "intervals",
    "leaderboard",
    "official",
    "pass_k",
    "runs_needed",
    "scored",
    "tasks_needed",
    "usual_tolerance",
    "variance_split",
    "verdict",
]
