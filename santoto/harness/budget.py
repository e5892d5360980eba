"""What runs are likely to cost, and a budget shared by games that run at once."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Annotated, NamedTuple

import pandas as pd
from pydantic import Field

from santoto.arguments import takes
from santoto.display import Readable, dollars
from santoto.models.model import Model
from santoto.store.header import Header
from santoto.store.naming import contest
from santoto.store.run import Run
from santoto.types import digest

CostGroup = tuple[str, ...]
Dollars = Annotated[float, Field(ge=0), takes("a number of dollars, 0 or more")]
CHARACTERS_PER_TOKEN = 3.5
TYPICAL_REPLY_TOKENS = 400  # the median of the published games
PRICED_REQUESTS = 10  # spread through a run, and standing for all of its requests
COST_GROWTH = 1.3  # cost goes as progress to this power, since history makes turns dearer
TRUSTED_PROGRESS = 0.25  # from this share of a game on, its own pace alone predicts its cost
OWN_PACE_MARGIN = 1.5


class Habits(NamedTuple):
    """How a model plays, against a workload's typical one."""

    requests: float
    wordiness: float
    cached: float  # the share of its history that is read from cache


LIKELY = Habits(requests=1, wordiness=1, cached=0.9)
TERSE = Habits(requests=0.4, wordiness=0.1, cached=1)  # all of a turn's calls in one reply
WORDY = Habits(requests=1, wordiness=2.5, cached=0)


class Workload(NamedTuple):
    """The likely size of one model's part in one run."""

    model: Model
    requests: int
    prompt_tokens: float
    tokens_heard: float  # reports and results added by each request
    tokens_said: float = TYPICAL_REPLY_TOKENS
    window: float = math.inf  # requests that a limited memory holds
    advice: str = ""  # to add if the model cannot be reached

    def cost(self, habits: Habits = LIKELY) -> float:
        """Dollars for a model with these habits; NaN without a price."""
        said, total = round(self.tokens_said * habits.wordiness), 0.0
        requests = max(round(self.requests * habits.requests), 1)
        steps = min(requests, PRICED_REQUESTS)
        for step in range(steps):
            held = min((step + 0.5) * requests / steps, self.window)
            tokens = round(self.prompt_tokens + held * (self.tokens_heard + said))
            hits = round(tokens * habits.cached) if held < self.window else 0
            usage = {"tokens_in": tokens, "tokens_cached": hits, "tokens_out": said}
            cost = self.model.cost(usage, tier=self.model.asked_tier)
            total += math.nan if cost is None else cost * requests / steps
        return total


def size_of(loads: Sequence[Workload]) -> tuple[float, ...]:
    """Equal for one player's runs that are likely to cost the same."""
    return tuple(n for load in loads for n in (load.requests, load.prompt_tokens // 100))


def cost_group(header: Header) -> CostGroup:
    """Runs of one group cost about the same. Its first part is the player, under any prompt."""
    who = digest([header.benchmark, header.player, header.settings])
    return who, header.setup_id, *contest(header)


@dataclass
class RunSpend:
    """One game's share of the budget."""

    group: CostGroup = ()
    guess: float = 0.0  # its whole cost, before anything was measured
    spent: float = 0.0
    progress: float = 0.0  # the share of it that has been played
    goes_first: bool = False  # while other games wait for it, it cannot wait for them
    is_priced: bool = True  # whether any of its models has a price

    @property
    def at_own_pace(self) -> float:
        """Its whole cost, going by what it has spent so far."""
        return float(self.spent / self.progress**COST_GROWTH) if self.progress else 0.0


class Budget:
    """What a store has cost, and whose turn it is to spend the rest. Not thread-safe."""

    def __init__(self, limit: float) -> None:
        self.limit = limit
        self.is_given = True  # or else it is the top of a forecast
        self.was_reached = False
        self.spent = 0.0
        self._known_to_cost: set[CostGroup] = set()  # whatever price they were given
        self.queue: list[RunSpend] = []  # in order of their claim on the money
        self.measured: dict[CostGroup, list[float]] = defaultdict(list)

    def count(self, costs: Mapping[Run, float]) -> None:
        """Add up what a store's runs have cost."""
        self.spent = sum(costs.values())
        self.measured.clear()
        for run, cost in costs.items():
            if cost:
                self._known_to_cost.add(cost_group(run.info))
            if run.status == "finished" and cost:
                self.measured[cost_group(run.info)].append(cost)

    def add(self, spend: RunSpend, cost: float) -> None:
        """Charge a run for one request."""
        spend.spent += cost
        self.spent += cost
        if not (self.is_given or spend.is_priced):  # the forecast left no room for it
            self.limit += cost
        elif cost:
            self._known_to_cost.add(spend.group)

    def still_to_pay(self, spend: RunSpend) -> float:
        """What a run has yet to cost: going by like runs or its guess, and later by its pace."""
        whole = fmean(self.measured[spend.group]) if self.measured[spend.group] else spend.guess
        if spend.progress:
            trust = min(1.0, spend.progress / TRUSTED_PROGRESS)
            whole += trust * (spend.at_own_pace - whole)
        return max(whole - spend.spent, 0.0)

    def is_empty_for(self, spend: RunSpend) -> bool:
        """Whether it must pause: the money is gone, or is known not to cover a new game."""
        left = self.limit - self.spent
        hopeless = not spend.spent and left < min(self.measured[spend.group], default=0)
        is_covered = self.is_given or spend.is_priced
        costs_money = spend.guess > 0 or spend.group in self._known_to_cost
        return is_covered and costs_money and (left <= 0 or hopeless)

    def refusal(self) -> str:
        """Why a run must pause."""
        self.was_reached = True
        if self.is_given:
            return (
                f"the budget of {dollars(self.limit)}, which covers the whole store, allows no "
                "more; give a larger budget and run again"
            )
        return (
            f"no budget was given, so spending stops at the top of the forecast, "
            f"{dollars(self.limit)} for the whole store; give a larger budget and run again"
        )

    def must_wait(self, spend: RunSpend) -> bool:
        """Whether games ahead of it may need the money that it would spend."""
        if self.limit == math.inf or not spend.guess or spend.goes_first:
            return False
        place = next(i for i, other in enumerate(self.queue) if other is spend)
        ahead = [other for other in self.queue[:place] if other.guess]
        return (
            bool(ahead) and self.spent + sum(map(self.still_to_pay, [*ahead, spend])) > self.limit
        )


class Guess(NamedTuple):
    """One run's likely, low and high cost in dollars, and where those come from."""

    amounts: list[float]
    basis: str
    assumes: str


def forecast_table(
    games: Iterable[tuple[str, Sequence[Workload], RunSpend]], budget: Budget
) -> pd.DataFrame:
    """A row for each player, from each game's player, workloads and spending so far."""
    by_group = defaultdict(list)
    for game in games:
        by_group[game[2].group].append(game)
    rows = []
    for group, alike in by_group.items():
        sizes = {size_of(loads): loads for _, loads, _ in alike}
        guesses = {size: _guess(group, loads, budget) for size, loads in sizes.items()}
        left = [_left(guesses[size_of(loads)].amounts, spend) for _, loads, spend in alike]
        player, guess = alike[0][0], guesses[size_of(alike[0][1])]
        totals = [sum(column) for column in zip(*left, strict=True)]
        rows.append([player, len(alike), *totals, guess.basis, guess.assumes])
    columns = ["player", "runs_left", "cost_usd", "low", "high", "basis", "assumes"]
    return Readable(rows, columns=columns).set_index("player")


def _left(amounts: list[float], spend: RunSpend) -> list[float]:
    """A run that is dearer than was guessed is likely to stay so."""
    if spend.progress < TRUSTED_PROGRESS and not spend.spent > amounts[0]:
        return [max(usd - spend.spent, 0) for usd in amounts]
    paces = [spend.at_own_pace * times for times in (1, 1 / OWN_PACE_MARGIN, OWN_PACE_MARGIN)]
    return [max(max(usd, pace) - spend.spent, 0) for usd, pace in zip(amounts, paces, strict=True)]


def top_of_forecast(
    games: Iterable[tuple[str, Sequence[Workload], RunSpend]], budget: Budget
) -> float:
    """The most that these games are forecast to cost, leaving out models without a price."""
    priced = [
        (player, [load for load in loads if load.model.has_price], spend)
        for player, loads, spend in games
        if spend.is_priced
    ]
    return float(forecast_table(priced, budget)["high"].sum())


def _guess(group: CostGroup, loads: Sequence[Workload], budget: Budget) -> Guess:
    """From the finished runs that are most like it, or else from a typical run."""
    if seen := budget.measured[group]:
        return _from_finished(seen)
    player, _, *contest = group
    elsewhere, same_contest = [], []
    for (other, _, *its_contest), costs in budget.measured.items():
        elsewhere += costs if other == player else []
        same_contest += costs if (other, its_contest) == (player, contest) else []
    if same_contest:
        return _from_finished(same_contest, " under other prompts")
    typical = _from_workloads(loads)
    # Other rules may make for a much shorter run, so they only ever raise the guess.
    if elsewhere and fmean(elsewhere) > typical.amounts[0]:
        return _from_finished(elsewhere, " under other rules or prompts")
    return typical


def _from_finished(seen: list[float], where: str = "") -> Guess:
    margin = 1 + 0.5 / len(seen)  # a few runs do not show the whole range
    amounts = [fmean(seen), min(seen) / margin, max(seen) * margin]
    basis = f"{len(seen)} finished run(s){where}"
    return Guess(amounts, basis, f"{dollars(fmean(seen))} a run, the mean of its {basis}")


def _from_workloads(loads: Sequence[Workload]) -> Guess:
    amounts = [sum((load.cost(case) for load in loads), 0.0) for case in (LIKELY, TERSE, WORDY)]
    if math.isnan(amounts[0]):
        return Guess(amounts, "no price known", "")
    if not amounts[0]:
        return Guess(amounts, "free", "")
    first = loads[0]
    assumes = f"{first.requests} requests a run, each writing {first.tokens_said:.0f} tokens"
    if first.model.effort:
        assumes += " whatever the effort"
    cached, fresh = (first.cost(LIKELY._replace(cached=share)) for share in (LIKELY.cached, 0))
    assumes += f", {LIKELY.cached:.0%} read from cache" if cached < fresh else ", no cache discount"
    caveats = (load.model.price_caveat(tier=load.model.asked_tier) for load in loads)
    return Guess(amounts, "a typical run", "; ".join([assumes, *filter(None, caveats)]))


def summarise(forecast: pd.DataFrame) -> str:
    """A forecast in words, with what it rests on."""
    priced = forecast[forecast["high"] > 0]
    cost, low, high = (priced[name].sum() for name in ("cost_usd", "low", "high"))
    parts = [f"about {dollars(cost)} ({dollars(low)} to {dollars(high)})"] if len(priced) else []
    parts += [f"an unknown cost for {name}" for name in forecast.index[forecast["low"].isna()]]
    lines = [f"{forecast['runs_left'].sum()} run(s) to play: {' and '.join(parts) or 'no cost'}."]
    for assumes, players in priced.groupby("assumes", sort=False).groups.items():
        lines.append(f"For {', '.join(dict.fromkeys(players))}, that assumes {assumes}.")
    if (priced["basis"] == "a typical run").any():
        lines.append(
            "The range runs from a terse model to a wordy, uncached one. "
            "A player's first finished run replaces the guess."
        )
    return "\n".join(lines)
