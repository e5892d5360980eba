"""Statistics that claim only what a few runs show. Each takes a table with `player` and `score`."""

from santoto.stats.effects import effects
from santoto.stats.limits import intervals
from santoto.stats.planning import Plan, reliability, runs_needed, usual_tolerance
from santoto.stats.ranking import compare, leaderboard
from santoto.stats.samples import by_contest
from santoto.stats.tables import scored
from santoto.stats.tasks import official, pass_k, tasks_needed, variance_split
from santoto.stats.verdicts import Verdict, verdict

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
    "reliability",
    "runs_needed",
    "scored",
    "tasks_needed",
    "usual_tolerance",
    "variance_split",
    "verdict",
]
