"""People who play the same days by link, and count as one player."""

from __future__ import annotations

import re
import secrets
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError

from santoto.files import FileError
from santoto.harness.episode import person
from santoto.stand.rules import Rules
from santoto.stand.runs.header import stand_header
from santoto.stand.runs.session import Session
from santoto.store.events import now
from santoto.store.loading import Store
from santoto.types import Json, digest

FOLDER = ".cohorts"  # hidden, so that loading the store passes over the practice games
MOST_PARTICIPANTS = 1000
CODE_LETTERS = "23456789BCDFGHJKMNPQRSTVWXZ"  # none is mistaken for another, and no word forms
SECRET = "[0-9a-f]{32}"


class Plan(BaseModel):
    """What the researcher chose. Only the address can change once there are links."""

    format: Literal[1] = 1
    rules: Json
    rules_label: str | None = None
    seeds: list[int] = Field(min_length=1)
    practice: int | None = None
    consent: str | None = None
    language: str = "en"
    links: dict[str, str] = {}
    """Each participant's code, with the secret that ends their link."""
    withdrawn: list[int] = []
    """The places, among all the links ever given, of those who have withdrawn."""
    host: str = "127.0.0.1"
    port: int = 8866

    @property
    def working_links(self) -> dict[str, str]:
        """A secret that was typed by hand could be guessed, so it opens nothing."""
        return {code: each for code, each in self.links.items() if re.fullmatch(SECRET, each)}

    def place_of(self, code: str) -> int:
        """Their place among all the links ever given, which no withdrawal changes."""
        places = range(len(self.links) + len(self.withdrawn))
        return [n for n in places if n not in self.withdrawn][list(self.links).index(code)]


class Cohort:
    """Its plan, consents and practice games are kept in `folder`, and its games in the store."""

    def __init__(self, store: str | Path, name: str) -> None:
        if not re.fullmatch(r"[\w-]{1,40}", name):
            raise ValueError(f"A cohort's name is up to 40 letters, digits and -, not {name!r}.")
        self.store, self.name = Path(store).expanduser().absolute(), name
        self.folder = self.store / FOLDER / name
        self._file = self.folder / "cohort.json"

    @classmethod
    def all_in(cls, store: str | Path) -> list[Self]:
        """The cohorts of a store, each with its plan."""
        files = Path(store).expanduser().glob(f"{FOLDER}/*/cohort.json")
        return [cls(store, file.parent.name).read() for file in files]

    @property
    def has_begun(self) -> bool:
        """Whether it has a plan to read."""
        return self._file.exists()

    def read(self) -> Self:
        """Load its plan."""
        try:
            self.plan = Plan.model_validate_json(self._file.read_bytes())
        except ValidationError as error:
            raise FileError(f"{self._file}: damaged ({error.errors()[0]['msg']})") from None
        return self

    def prepare(self, participants: int | None, **chosen: Any) -> Self:
        """Begin it or continue it, with at least this many links."""
        if participants is not None and not 1 <= participants <= MOST_PARTICIPANTS:
            raise ValueError(f"Participants are from 1 to {MOST_PARTICIPANTS}, not {participants}.")
        if self.has_begun:
            before = self.read().plan
            before.host, before.port = (
                chosen.get("host", before.host),
                chosen.get("port", before.port),
            )
            fixed = [name for name in chosen if name != "rules_label"]
            if changed := [name for name in fixed if chosen[name] != getattr(before, name)]:
                raise ValueError(
                    f"The cohort {self.name!r} began with other settings for {', '.join(changed)}. "
                    "Leave them out to continue it, or begin another with --name."
                )
        elif participants is None or "seeds" not in chosen:
            raise ValueError(
                f"There is no cohort {self.name!r} yet. Give --participants and --seeds."
            )
        else:
            self.plan = Plan.model_validate({"rules": Rules().model_dump(mode="json")} | chosen)
        if self.plan.practice in self.plan.seeds:
            raise ValueError("The practice day must not be one of the days that count.")
        while len(self.plan.links) + len(self.plan.withdrawn) < (participants or 0):
            code = "".join(secrets.choice(CODE_LETTERS) for _ in range(5))
            self.plan.links.setdefault(f"P-{code}", secrets.token_hex(16))
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        _write(self.folder / ".gitignore", "*")  # whoever has a link can play as its owner
        _write(self._file, self.plan.model_dump_json(indent=1))
        return self

    def code_for(self, secret: str) -> str | None:
        """Whose link ends so, if anyone's."""
        found = (
            code
            for code, own in self.plan.working_links.items()
            if secrets.compare_digest(own.encode(), secret.encode())
        )
        return next(found, None)

    def withdraw(self, code: str) -> int:
        """End this person's link, and delete all of theirs. Returns the number of their games."""
        plan = self.plan
        plan.links[code] = ""  # first, so that an open page saves no more
        _write(self._file, plan.model_dump_json(indent=1))
        stored = Store.at(self.store)
        runs = [*stored.runs, *Store.at(self.folder / "practice").runs]
        games = [run for run in runs if run.info.participant == code]
        copies = [run for run, _ in stored.copies if run.info.participant == code]
        named = [*self.store.rglob(f"*_{code}_*"), *self.folder.glob(f"{code}.*")]
        for path in {*named, *(run.file for run in [*games, *copies] if run.file)}:
            path.unlink(missing_ok=True)
        plan.withdrawn.append(plan.place_of(code))
        del plan.links[code]
        _write(self._file, plan.model_dump_json(indent=1))
        return len(games)

    def consent_of(self, code: str) -> Json | None:
        """When this person agreed, and a digest of the text."""
        path = self.folder / f"{code}.consent"
        if not path.exists():
            return None
        return {"at": path.read_text("utf-8").strip(), "text_id": digest(self.plan.consent)}

    def record_consent(self, code: str) -> None:
        """Note that they agree now, unless they have before."""
        if not self.consent_of(code):
            _write(self.folder / f"{code}.consent", now())

    def next_game(self, code: str) -> Session | None:
        """This person's first game that is not over."""
        return next((game for game in self._games(code) if not game.game.done), None)

    def latest_game(self, code: str) -> Session:
        """The last game in which this person has acted, or else their first."""
        games = self._games(code)
        first = next(games)
        return [first, *takewhile(lambda game: game.path.exists(), games)][-1]

    def _games(self, code: str) -> Iterator[Session]:
        """The practice is day 0. The rest turn by one for each person, so learning favours none."""
        plan, rules = self.plan, Rules(**self.plan.rules)
        first = plan.place_of(code) % len(plan.seeds)
        seeds = [plan.practice, *plan.seeds[first:], *plan.seeds[:first]]
        everyone = person(self.name)
        notes: Json = {"variant": digest([everyone, "cohort"])[:6]}
        if plan.rules_label:
            notes["rules_label"] = plan.rules_label
        if consent := self.consent_of(code):
            notes["consent"] = consent
        for day, seed in enumerate(seeds):
            if seed is not None:
                setup = everyone | {"participant": code}
                header = stand_header(setup, rules, seed, 0, day=day, **notes)
                yield Session(header, self.store if day else self.folder / "practice")


def _write(path: Path, text: str) -> None:
    draft = path.with_name(f"{path.name}.draft")
    draft.write_text(text + "\n", "utf-8")
    draft.replace(path)
