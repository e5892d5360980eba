"""A person's game. Its journal is its only state, so it outlives any kernel or widget."""

from __future__ import annotations

from functools import cached_property
from itertools import chain, count
from pathlib import Path
from typing import cast

from santoto.arguments import checked_seed
from santoto.harness.episode import person, spelling_in
from santoto.stand.game import Game
from santoto.stand.rules import Rules
from santoto.stand.runs.conditions import described
from santoto.stand.runs.episode import DirectDay
from santoto.stand.runs.header import StandHeader, stand_header
from santoto.stand.runs.restore import Start
from santoto.store.journal import FileJournal
from santoto.store.loading import Store, read_run
from santoto.store.run import Run
from santoto.types import Json


class MovedOn(ValueError):
    """Another view has played on since this one last looked."""


def _position(game: Game) -> object:
    """All that a call can change."""
    return game.turn, game.prices, game.roster, game.trips


def _takings(run: Run, turn: int) -> list[object]:
    return [(record["cash"], record["stock"]) for record in run.records[:turn]]


class Session:
    """One try at one day. `game` is for looking; `call` is for acting."""

    original: Run | None = None  # the game that it took over

    def __init__(self, header: StandHeader, store: str | Path) -> None:
        self.header, self.rules = header, header.full_rules
        self.store = Path(store).expanduser().absolute()
        self.path = Store.at(self.store).place_for(header, self.store)
        self.game = Game(self.rules, checked_seed(header.seed))
        if self.path.exists() or header.start:
            self._open()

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
        return cls(first, store)

    def next_try(self) -> Session:
        """The same day again, marked as one that the player has seen."""
        setup, repeat = person(self.name), self.header.repeat + 1
        header = stand_header(setup, self.rules, self.game.seed, repeat, second_try=True)
        return Session(header, self.store)

    @classmethod
    def taking_over(cls, run: Run, turn: int, name: str, store: str | Path) -> Session:
        """Another's game from the start of a turn. An unfinished try from there continues."""
        start = Start.of(run, turn)
        stored = Store.at(Path(store).expanduser())
        setup = person(spelling_in(stored, name))
        notes = start.fields or {"second_try": True}  # a whole day, which the replay has shown
        tries = (stand_header(setup, start.rules, start.seed, n, **notes) for n in count())
        # Found by its turns, since an older take-over copied other calls to the same effect.
        begun = (
            cast("StandHeader", own.info)
            for own in stored.runs
            if (own.player, own.status, own.info.start_turn)
            == (setup["player"], "unfinished", turn)
            if turn and own.seed == start.seed and _takings(own, turn) == _takings(run, turn)
        )
        for header in chain(begun, tries):
            session = cls(header, store)
            if not session.game.done and (turn or session.header.second_try):
                break
        session.original = run
        session._open()  # which tells any other view of this day that it has been seen
        return session

    @property
    def name(self) -> str:
        """As the person gave it."""
        return self.header.player.removeprefix("human/")

    @property
    def is_taken_over(self) -> bool:
        """Whether it continues another's game."""
        return bool(self.original or self.header.start)

    @cached_property
    def rules_name(self) -> str:
        """A released name, or how they differ from one, as far as a player may know."""
        return described(self.rules, to_a_player=True)

    @property
    def where(self) -> str:
        """The store, as shortly as it can be named."""
        is_near = self.store.is_relative_to(Path.cwd())
        return str(self.store.relative_to(Path.cwd()) if is_near else self.store)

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
        seen = self.game
        with FileJournal(self.path, self.header) as journal:
            day = self._catch_up(journal)
            if _position(day.game) != _position(seen) or day.done:
                raise MovedOn("This game has moved on elsewhere.")
            try:
                if self._is_first_try_at_a_seen_day():
                    journal.revise({"second_try": True})
                return day.call(tool, arguments, seconds)
            except OSError:
                self.game = seen  # what was not saved did not happen
                raise

    def _is_first_try_at_a_seen_day(self) -> bool:
        """Asked at every call, since the day may have been taken over since it was opened."""
        header = self.header
        if header.second_try or header.start or header.participant:
            return False
        same_seed = list(self.store.rglob(f"{header.file_name.rpartition('_r')[0]}_r*.jsonl"))
        return any(
            (run.player, run.info.fields["rules"]) == (header.player, header.rules)
            and (run.info.start_turn or run.info.second_try)
            for run in Store.read(same_seed or self.path).runs
        )

    def _open(self) -> None:
        with FileJournal(self.path, self.header) as journal:
            self._catch_up(journal)

    def _catch_up(self, journal: FileJournal) -> DirectDay:
        day = DirectDay(journal)
        day.reset()
        self.game, self.header = day.game, cast("StandHeader", journal.header)
        return day
