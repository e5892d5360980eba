"""A person's game. Its journal is its only state, so it outlives any kernel or widget."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path

from santoto.harness.outside import person, spelling_in
from santoto.stand.game import Game
from santoto.stand.rules import Rules
from santoto.stand.runs.conditions import described
from santoto.stand.runs.episode import DirectDay
from santoto.stand.runs.header import StandHeader, stand_header
from santoto.stand.runs.restore import restore
from santoto.store.journal import FileJournal
from santoto.store.loading import Store, read_run
from santoto.store.run import Run
from santoto.types import Json, checked_seed


class MovedOn(ValueError):
    """Another view has played on since this one last looked."""


def _position(game: Game) -> object:
    """All that a call can change."""
    return game.turn, game.prices, game.roster, game.trips


class Session:
    """One try at one day. `game` is for looking; `call` is for acting."""

    original: Run | None = None  # the game that it took over

    def __init__(self, header: StandHeader, store: str | Path) -> None:
        self.header, self.rules = header, header.full_rules
        self.store = Path(store).expanduser().absolute()
        self._stored = Store.at(self.store)
        self.path = self._stored.place_for(header, self.store)
        self.game = Game(self.rules, checked_seed(header.seed))
        if self.path.exists():
            with FileJournal(self.path, header) as journal:
                self._catch_up(journal)

    @classmethod
    def latest(cls, name: str, rules: Rules, seed: int, store: str | Path) -> Session:
        """This person's last try at this day, or a first one."""
        stored = Store.at(Path(store).expanduser())
        setup = person(spelling_in(stored, name))
        first = stand_header(setup, rules, checked_seed(seed), 0)
        if repeat := stored.last_repeat(first):
            return cls(
                stand_header(setup, rules, checked_seed(seed), repeat, second_try=True), store
            )
        session = cls(first, store)
        if session._has_a_branch():
            session.header.second_try = True
        return session

    def _has_a_branch(self) -> bool:
        """Whether this person has met this day by taking over a game of it."""
        day = self.header.player, self.header.occasion_id
        branches = (run.info for run in self._stored.runs if run.info.kind == "branch")
        return any((branch.player, branch.occasion_id) == day for branch in branches)

    def next_try(self) -> Session:
        """The same day again, marked as one that the player has seen."""
        setup, repeat = person(self.name), self.header.repeat + 1
        header = stand_header(setup, self.rules, self.game.seed, repeat, second_try=True)
        return Session(header, self.store)

    @classmethod
    def branching(cls, run: Run, turn: int, name: str, store: str | Path) -> Session:
        """Another's game from the start of a turn. An unfinished branch from there continues."""
        game = restore(run, turn).game
        notes = {} if game.day_seed == game.seed else {"day_seed": game.day_seed}
        name = spelling_in(Store.at(Path(store).expanduser()), name)
        setup = person(name, "branch", of=run.player, run=run.info.id, turn=turn)

        def attempt(repeat: int) -> Session:
            header = stand_header(setup, run.rules, game.seed, repeat, start_turn=turn, **notes)
            return cls(header, store)

        session = attempt(0)
        while session.game.done:
            session = attempt(session.header.repeat + 1)
        if session.game.turn < turn:
            with FileJournal(session.path, session.header) as journal:
                journal.restart()  # a kill may have cut the copying short
                session.game = restore(run, turn, journal).game
        session.original = run
        return session

    @property
    def name(self) -> str:
        """As the person gave it."""
        return self.header.player.removeprefix("human/")

    @property
    def is_branch(self) -> bool:
        """Whether it continues another's game, and so stays off leaderboards."""
        return self.header.kind == "branch"

    @property
    def title(self) -> str:
        """Who is playing what."""
        header = self.header
        title = f"{header.player}, seed {header.seed}"
        if self.is_branch:
            clock = self.rules.time(header.start_turn)
            return f"{title}: taking over from {header.settings['of']} at {clock}"
        return f"{title}, try {header.repeat + 1}" if header.repeat else title

    @cached_property
    def rules_name(self) -> str:
        """A released name, or how they differ from one, as far as a player may know."""
        return described(self.rules, to_a_player=True)

    @property
    def where(self) -> str:
        """The store, as shortly as it can be named."""
        is_near = self.store.is_relative_to(Path.cwd())
        return f"saved in {self.store.relative_to(Path.cwd()) if is_near else self.store}"

    @property
    def last_basket(self) -> dict[str, int]:
        """What the latest shoppers went for."""
        baskets = [trip["items"] for record in self.game.history for trip in record["trips"]]
        baskets += [trip.items for trip in self.game.trips]
        return dict(baskets[-1]) if baskets else {}

    @property
    def run(self) -> Run:
        """The game as stored."""
        return read_run(self.path)

    def call(self, tool: str, arguments: object = None, seconds: float | None = None) -> Json:
        """Use a tool and journal it, unless the game has moved on in another view."""
        seen = _position(self.game)
        with FileJournal(self.path, self.header) as journal:
            day = self._catch_up(journal)
            if _position(day.game) != seen or day.done:
                raise MovedOn("This game has moved on elsewhere.")
            return day.call(tool, arguments, seconds)

    def _catch_up(self, journal: FileJournal) -> DirectDay:
        day = DirectDay(journal)
        day.reset()
        self.game = day.game
        return day
