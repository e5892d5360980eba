"""One conversation as a job: who plays the user, its header, its likely size, and its play."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from santoto.flow.grader import RecordedCall, is_met
from santoto.flow.players.baselines import Follower
from santoto.flow.players.seat import Seat, chance_for
from santoto.flow.runs.episode import SCRIPTED_USER, Dialogue
from santoto.flow.runs.header import FlowHeader, Occasion
from santoto.flow.task import Task
from santoto.flow.tools import Toolbox
from santoto.flow.users import PROMPT, Knowledge
from santoto.harness.agent import Conversation, play
from santoto.harness.budget import CHARACTERS_PER_TOKEN, Workload
from santoto.harness.gate import Paused
from santoto.harness.jobs import JobContext
from santoto.harness.ordering import Orders
from santoto.harness.players import Entrant, models_of
from santoto.harness.session import Session, play_code
from santoto.models.adapter import Adapter, Request
from santoto.models.faults import Fault
from santoto.models.model import Model
from santoto.store.events import records_in
from santoto.store.loading import Store
from santoto.types import Reply, compact, digest

DEFAULT_USER = "openai/gpt-6-luna"
GONE = (
    "the simulated user, {name}, does not answer, so no reply of the agent's was bought: {fault}. "
    "If it has been retired, name another with user=. That plays every run afresh, ranked apart"
)
NOT_NAMED = (
    "these players' stored runs met {name} as the user. Nothing is sent to its provider unless "
    'you give user="{name}". user="scripted" plays them afresh'
)
USER_ADVICE = (
    ' That model plays the simulated user; user="scripted" (or --user scripted) needs no key.'
)
USER_WORKLOAD = 2, 300, 60, 150  # requests; tokens of the prompt, and heard and said in each
TOKENS_HEARD, TOKENS_SAID = 250, 200  # in each request of a written task
# By generated level: the requests of a run, and its calls. They are the medians of blind play.
GENERATED_REQUESTS = {1: 6, 2: 8, 3: 11, 4: 13}
GENERATED_CALLS = {1: 46, 2: 112, 3: 221, 4: 110}
TOKENS_OF_A_RESULT, TOKENS_OF_A_PAGE = 80, 250  # means; the second where most calls are searches
TOKENS_OF_A_CALL = 40  # half of them for reasoning


@dataclass
class Casting:
    """The `model` in the user's role, or None for the scripted user."""

    model: Model | None
    must_be_named: bool = False
    has_answered: bool = False

    def guarded(self, context: JobContext) -> JobContext:
        """The context for an agent, whose requests wait until the user is known to be there."""

        def send(adapter: Adapter, request: Request) -> Reply:
            if self.model and _is_hosted(self.model) and not self.has_answered:
                self._call_on(self.model, context)
            return context.send(adapter, request)

        return replace(context, send=send)

    def _call_on(self, user: Model, context: JobContext) -> None:
        """No lock: a run that held it might be waiting for the budget of one that wants it."""
        if self.must_be_named:
            raise Paused(NOT_NAMED.format(name=user.name))
        adapter, journal = context.adapters[-1], context.journal
        orders = Orders(adapter, journal, context.send, "user_reply")
        request = Request(
            "You are a customer.", [], [adapter.user("Say hello.")], journal.header.id
        )
        turn = len(records_in(journal.events))
        try:
            reply = orders.buy_one(request, turn)
        except Fault as fault:
            raise Paused(GONE.format(name=user.name, fault=fault)) from None
        orders.write_off(reply, turn, "a check that the simulated user answers")
        self.has_answered = True


def cast(user: Model | str | None, players: Sequence[Entrant], store: Path | None) -> Casting:
    """The user that is named, or else the store's, or else the default for these players."""
    if user is not None:
        named = Model(user) if isinstance(user, str) and user != SCRIPTED_USER else user
        return Casting(named if isinstance(named, Model) else None)
    names = {player.setup["player"] for player in players if models_of(player)}
    if not names:  # scripts alone cost nothing
        return Casting(None)
    may_send = any(_is_hosted(model) for player in players for model in models_of(player))
    stored = [run.info for run in Store.at(store).runs] if store else []
    headers = [header for header in stored if isinstance(header, FlowHeader)]
    if not headers:
        return Casting(Model(DEFAULT_USER) if may_send else None)

    def precedence(header: FlowHeader) -> tuple[object, ...]:
        """Among several users, keep the one for whom these players' runs were bought."""
        was_default = header.edition < 3 and header.user_settings  # which was always a model
        is_own, is_paid = header.player in names, header.played_by == "model"
        return not is_own, not is_paid, not (is_paid and was_default), header.started

    first = min(headers, key=precedence)
    kept = _user_in(first)
    if kept and _is_hosted(kept) and not may_send:
        return Casting(kept, must_be_named=True) if first.player in names else Casting(None)
    return Casting(kept)


def _user_in(header: FlowHeader) -> Model | None:
    if header.user_settings is None:
        return None
    name = header.settings["user"]
    settings = {key: value for key, value in header.user_settings.items() if key != "prompt"}
    return Model(name, **settings, price=(header.prices or {}).get(name))


def _is_hosted(model: Model) -> bool:
    return model.provider != "local"


class Contest:
    """One task, against one user. It is a `jobs.Condition`."""

    def __init__(self, task: Task, casting: Casting) -> None:
        self._task, self._casting = task, casting
        self._occasion: Occasion | None = None  # the latest, which the next player shares

    def header(self, player: Entrant, seed: int, repeat: int) -> FlowHeader:
        """The first line of that conversation's journal."""
        if self._occasion is None or self._occasion.seed != seed:
            self._occasion = Occasion(self._task, seed)
            self._occasion.called_off = _is_broken(self._occasion.task)
        setup, user = player.setup, self._casting.model
        setup["settings"] = setup["settings"] | {"user": user.name if user else SCRIPTED_USER}
        if user:
            setup["user_settings"] = user.setup["settings"] | {"prompt": digest(PROMPT)}
        return self._occasion.header(setup, repeat, **player.header_notes(setup))

    def workloads(self, player: Entrant, header: FlowHeader) -> list[Workload]:
        """The likely size of the part of each of the player's models, and last of the user's."""
        if header.called_off:
            return []
        assert self._occasion
        task = self._occasion.task
        requests, heard, said = (task.ideal_turns or task.max_turns) + 1, TOKENS_HEARD, TOKENS_SAID
        if task.recipe and task.level:
            requests = GENERATED_REQUESTS[task.level]
            calls = GENERATED_CALLS[task.level] / requests
            heard = round(calls * (TOKENS_OF_A_PAGE if task.max_calls else TOKENS_OF_A_RESULT))
            said += round(calls * TOKENS_OF_A_CALL)
        loads = []
        for model in models_of(player):
            prompt_tokens = len(compact([header.prompt, header.tools])) / CHARACTERS_PER_TOKEN
            loads.append(Workload(model, requests, prompt_tokens, heard, said))
        if user := self._casting.model:
            loads.append(Workload(user, *USER_WORKLOAD, advice=USER_ADVICE))
        return loads

    def play(self, player: Entrant, context: JobContext) -> None:
        """Play the conversation, from wherever its journal stands."""
        journal, header = context.journal, context.journal.header
        assert isinstance(header, FlowHeader) and header.seed is not None
        if header.called_off:
            journal.end(invalid="the task's own reference solution fails; run flow.check on it")
            return
        guarded, seed = self._casting.guarded(context), header.seed

        def converse(session: Session) -> None:
            if isinstance(session.code, Follower):  # the header's task may have an older solution
                session.code = session.code.knowing(self._task.seeded(seed), chance_for(header))
            play(dialogue := _dialogue(context), Seat(session, dialogue))

        if isinstance(player, Model):
            play(dialogue := _dialogue(context), guarded.conversation(dialogue))
        else:
            play_code(player, guarded, converse)


def _dialogue(context: JobContext) -> Dialogue:
    journal, header = context.journal, context.journal.header
    assert isinstance(header, FlowHeader)
    if header.user_settings is None:
        return Dialogue(journal)
    prompt, adapter = Knowledge(header.full_task).prompt, context.adapters[-1]
    return Dialogue(journal, Conversation(adapter, prompt, [], journal, context.send, "user_reply"))


def _is_broken(task: Task) -> bool:
    """Whether it has a reference solution whose calls do not meet the goal."""
    if not task.solutions:
        return False
    toolbox, made = Toolbox(task), []
    for call in (
        call for turn in task.written_turns() if not isinstance(turn, str) for call in turn
    ):
        error = toolbox.call(call.name, call.arguments).get("error")
        made.append(RecordedCall(1, call.name, call.arguments, error))
    return not is_met(task, made[: task.max_calls])
