"""A person's game. Its journal is its only state, so it outlives any kernel or widget."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from santoto.files import FileError
from santoto.stand.episode import Day, stand_header
from santoto.stand.game import Game, checked_seed
from santoto.stand.record import check_replayable, decisions
from santoto.stand.rules import Rules
from santoto.store.journal import Journal, file_name
from santoto.store.loading import read_run
from santoto.store.runs import Run
from santoto.types import Json


def person(name: str, kind: str = "human", **settings: object) -> Json:
    """A person's part of a run's identity."""
    if not isinstance(name, str) or not name.strip():
        raise ValueError("Give a name to save the game under.")
    return {"player": f"human/{name.strip()}", "kind": kind, "settings": settings}


def _standing(game: Game) -> object:
    """All that a call can change."""
    return game.turn, game.prices, game.roster, game.trips


class Session:
    """One try at one day. `game` is for looking; `call` is for acting."""

    def __init__(self, header: Json, rules: Rules, store: str | Path) -> None:
        self.header, self.rules, self.store = header, rules, Path(store).expanduser().absolute()
        self.path = self.store / file_name(header)
        self.game = Game(rules, header["seed"])
        if self.path.exists():
            with Journal(self.store, header) as journal:
                self._catch_up(journal)

    @classmethod
    def latest(cls, name: str, rules: Rules, seed: int, store: str | Path) -> Session:
        """This person's last try at this day, or a first one."""
        session = cls(stand_header(person(name), rules, checked_seed(seed), 0), rules, store)
        if session._has_a_branch():
            session.header["second_try"] = True
        while session.game.done and (following := session.next_try()).path.exists():
            session = following
        return session

    def _has_a_branch(self) -> bool:
        """Whether this person has met this day by taking over a game of it."""
        day = [self.header[name] for name in ("player", "seed", "rules_id")]
        for path in self.store.glob(f"*_s{self.header['seed']}_r*.jsonl"):
            with suppress(FileError):
                header = read_run(path).header
                theirs = [header.get(name) for name in ("player", "seed", "rules_id")]
                if header["kind"] == "branch" and theirs == day:
                    return True
        return False

    def next_try(self) -> Session:
        """The same day again, marked as one that the player has seen."""
        seed, repeat = self.header["seed"], self.header["repeat"] + 1
        header = stand_header(person(self.name), self.rules, seed, repeat)
        return Session(header | {"second_try": True}, self.rules, self.store)

    @classmethod
    def branching(cls, run: Run, turn: int, name: str, store: str | Path) -> Session:
        """Another's game from the start of a turn. An unfinished branch from there continues."""
        check_replayable(run.records)
        if turn > len(run.records) or run.seed is None:
            raise ValueError("The game did not get this far.")
        records, repeat = run.records[:turn], 0
        setup = person(name, "branch", of=run.player, run=run.header["id"], turn=turn)
        while (
            session := cls(stand_header(setup, run.rules, run.seed, repeat), run.rules, store)
        ).game.done:
            repeat += 1
        if session.game.turn < turn:
            with Journal(session.store, session.header) as journal:
                day = Day(journal, run.rules, [record["arrivals"] for record in records])
                for record in records:
                    for call in decisions(run.rules, record):
                        day.call(*call)
                    day.call("end_turn")
                session.game = day.game
        return session

    @property
    def name(self) -> str:
        """As the person gave it."""
        return str(self.header["player"]).removeprefix("human/")

    @property
    def is_branch(self) -> bool:
        """Whether it continues another's game, and so stays off leaderboards."""
        return bool(self.header["kind"] == "branch")

    @property
    def title(self) -> str:
        """Who is playing what."""
        title, settings = (
            f"{self.header['player']}, seed {self.header['seed']}",
            self.header["settings"],
        )
        if self.is_branch:
            return (
                f"{title}: taking over from {settings['of']} at {self.rules.time(settings['turn'])}"
            )
        return title + f", try {self.header['repeat'] + 1}" * bool(self.header["repeat"])

    @property
    def run(self) -> Run:
        """The game as stored."""
        return read_run(self.path)

    def call(self, tool: str, arguments: object = None) -> Json:
        """Use a tool and journal it, unless the game has moved on in another view."""
        seen = _standing(self.game)
        with Journal(self.store, self.header) as journal:
            day = self._catch_up(journal)
            if _standing(day.game) != seen or day.done:
                raise ValueError("This game has moved on elsewhere. Here is how it stands now.")
            result = day.call(tool, arguments)
            if day.done:
                journal.end(day.summary())
        return result

    def _catch_up(self, journal: Journal) -> Day:
        day = Day(journal, self.rules)
        for call in journal.recorded("call"):
            day.call(call["name"], call["arguments"])
        if day.done and not journal.ended:
            journal.end(day.summary())
        self.game = day.game
        return day
