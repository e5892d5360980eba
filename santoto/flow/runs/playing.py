"""One conversation as a job: its header, its likely size, and each kind of player in it."""

from __future__ import annotations

from santoto.flow.grader import RecordedCall, is_met
from santoto.flow.players.baselines import Follower
from santoto.flow.players.seat import Seat, chance_for
from santoto.flow.runs.casting import Casting
from santoto.flow.runs.episode import SCRIPTED_USER, Dialogue
from santoto.flow.runs.header import FlowHeader, Occasion
from santoto.flow.task import Task
from santoto.flow.tools import Toolbox
from santoto.flow.users import PROMPT, Knowledge
from santoto.harness import grid
from santoto.harness.agent import Conversation, play
from santoto.harness.asking import Session, play_code
from santoto.harness.budget import CHARACTERS_PER_TOKEN, Workload
from santoto.harness.jobs import JobContext
from santoto.models.model import Model
from santoto.types import compact, digest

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


class Contest:
    """One task, against one user. It is a `grid.Condition`."""

    def __init__(self, task: Task, casting: Casting) -> None:
        self._task, self._casting = task, casting
        self._occasion: Occasion | None = None  # the latest, which the next player shares

    def header(self, player: grid.Entrant, seed: int, repeat: int) -> FlowHeader:
        """The first line of that conversation's journal."""
        if self._occasion is None or self._occasion.seed != seed:
            self._occasion = Occasion(self._task, seed)
            self._occasion.called_off = _is_broken(self._occasion.task)
        setup, user = player.setup, self._casting.model
        setup["settings"] = setup["settings"] | {"user": user.name if user else SCRIPTED_USER}
        if user:
            setup["user_settings"] = user.setup["settings"] | {"prompt": digest(PROMPT)}
        return self._occasion.header(setup, repeat, **player.header_notes(setup))

    def workloads(self, player: grid.Entrant, header: FlowHeader) -> list[Workload]:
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
        for model in grid.models_of(player):
            prompt_tokens = len(compact([header.prompt, header.tools])) / CHARACTERS_PER_TOKEN
            loads.append(Workload(model, requests, prompt_tokens, heard, said))
        if user := self._casting.model:
            loads.append(Workload(user, *USER_WORKLOAD, advice=USER_ADVICE))
        return loads

    def play(self, player: grid.Entrant, context: JobContext) -> None:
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
