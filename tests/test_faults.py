"""A provider's failure is never a score."""

import json
from dataclasses import replace
from functools import partial
from itertools import takewhile

import pytest

import santoto as st
from santoto.cli import main
from santoto.models import faults
from santoto.types import Call
from tests.providers import MODELS, Answer, habits
from tests.providers.billing import size
from tests.providers.script import refusal, shopkeeper
from tests.test_agents import one_request

run = partial(st.run, rules={"turns": 3}, store="store", progress=False)
pytestmark = pytest.mark.filterwarnings("ignore:.*run\\(s\\)")


@pytest.mark.parametrize(
    ("provider", "window"),
    [
        *(("local", size) for size in (512, 1024, 2048, 3000, 4096)),
        ("openai", 4096),
        ("anthropic", 4096),
    ],
)
def test_a_server_that_cuts_the_prompt_gives_no_score_until_it_is_mended(
    providers, provider, window
):
    habits.ollama(providers, window)
    day = partial(run, providers.model(provider), rules={"turns": 20})
    with pytest.warns(UserWarning, match="OLLAMA_CONTEXT_LENGTH"):
        assert day()[0].score is None
    assert sum(habits.tokens_in(seen) > window for seen in providers.requests) <= 8
    habits.ollama(providers, 100_000)
    mended = day()[0]
    assert (mended.status, mended.row.get("caveat")) == ("finished", None)
    read = [event["usage"]["tokens_in"] for event in mended.events if event["type"] == "reply"]
    calm = day(store="calm")[0].events
    assert read == [event["usage"]["tokens_in"] for event in calm if event["type"] == "reply"]


def test_a_server_that_only_drops_whole_messages_gives_no_score(providers):
    habits.ollama(providers, 3000, cuts_a_message=False)
    played = run(providers.model("local"), rules={"turns": 20})[0]
    assert played.score is None and "cuts the prompt" in played.reason


def test_a_cut_is_noticed_for_a_wordy_model_that_is_never_sent_a_second_message(providers):
    habits.ollama(providers, 8192)
    cutting = providers.brain
    providers.brain = lambda seen: replace(cutting(seen), text="Let me think. " * 100)
    assert (
        "cuts the prompt" in run(providers.model("local"), rules={"full_reports": True})[0].reason
    )
    assert sum(habits.tokens_in(seen) > 8192 for seen in providers.requests) <= 8


@pytest.mark.parametrize("memory", [None, 0, 3])
@pytest.mark.parametrize("provider", ["local", "openai", "anthropic"])
def test_a_server_that_reads_everything_is_not_suspected(providers, provider, memory):
    habits.ollama(providers, 100_000)
    row = run(providers.model(provider, memory=memory), rules="classic")[0].row
    assert (row["status"], row.get("caveat")) == ("finished", None)


def test_hidden_reasoning_that_a_new_turn_drops_is_no_cut(providers):
    def brain(seen):
        this_turn = list(takewhile(lambda step: step[0] != "user", reversed(seen.steps)))
        kept = 900 * sum(step[0] == "assistant" for step in this_turn)
        return replace(shopkeeper(seen), usage=(habits.tokens_in(seen) + kept, 0, 950, 900))

    providers.brain = brain
    row = run(providers.model("openai"), rules={"turns": 10})[0].row
    assert (row["status"], row.get("caveat")) == ("finished", None)


def test_a_gateway_that_changes_host_is_not_suspected_even_on_resuming(providers):
    def bill(seen, sent):
        host, share = [("Tight", 0.7), ("Loose", 1)][len(seen.said) % 2]
        counted = {"prompt_tokens": round(habits.tokens_in(seen) * share)}
        return sent | {"provider": host, "usage": sent["usage"] | counted}

    providers.bill, providers.script = bill, [*[None] * 12, refusal(402, "No credit")]
    rows = [run(providers.model("local"), rules={"turns": 10})[0].row for _ in range(2)]
    assert [(r["status"], r.get("caveat")) for r in rows] == [("paused", None), ("finished", None)]


@pytest.mark.parametrize("concurrency", [1, 4])
def test_a_cut_found_in_one_short_run_pauses_that_models_others(providers, concurrency):
    providers.brain = lambda seen: habits.counting(
        seen, Answer(text="Hello."), read=512 if seen.model == "tiny" else None
    )
    models = [providers.model("local"), providers.model("local/roomy")]
    settings = {"user": "scripted", "concurrency": concurrency, "progress": False}
    runs = st.flow.run(models, st.flow.tasks()[:6], store="store", **settings)
    assert [each.score is None for each in runs] == [True, False] * 6
    assert all("OLLAMA_CONTEXT_LENGTH" in each.reason for each in runs if each.score is None)
    assert sum(seen.model == "tiny" for seen in providers.requests) <= 2 * concurrency


@pytest.fixture
def check(providers, monkeypatch, capsys):
    """`santoto check`, as whether it passed and what it printed."""
    for name, value in providers.environment.items():
        monkeypatch.setenv(name, value)

    def command(provider, price=0):
        status = main(["check", MODELS[provider], "--price", json.dumps(price)])
        return status == 0, capsys.readouterr().out

    return command


@pytest.mark.parametrize(("window", "works"), [(4096, False), (16_384, False), (65_536, True)])
@pytest.mark.parametrize("provider", ["local", "openai", "anthropic"])
def test_the_check_finds_a_window_before_a_study_does(providers, check, provider, window, works):
    habits.ollama(providers, window)
    passed, account = check(provider)
    assert passed == works
    assert ("OLLAMA_CONTEXT_LENGTH" in account) != works


def test_the_checks_long_prompt_stays_within_two_cents(providers, check):
    habits.ollama(providers, 100_000)
    for dollars, said in [(1, "read whole"), (15, "not tried")]:
        providers.requests.clear()
        account = check("local", {"input": dollars, "output": 0})[1]
        assert said in account
        assert sum(map(habits.tokens_in, providers.requests)) * dollars / 1e6 < 0.025


def test_the_check_names_the_flags_for_a_server_that_passes_on_no_call(providers, check):
    providers.brain = lambda seen: habits.counting(seen, Answer(text="note(51)"))
    passed, account = check("local")
    assert not passed and "--tool-call-parser" in account


@pytest.mark.parametrize("max_tokens", [None, 2000])
def test_a_reply_cut_by_a_full_context_is_not_the_models_slip(providers, max_tokens):
    habits.vllm(providers, 4096, reply_tokens=1500)
    played = run(providers.model("local", max_tokens=max_tokens), rules={"turns": 20})[0]
    assert played.score == run(st.rehearsal(), rules={"turns": 20})[0].score
    assert (played.row["replies_truncated"], played.row["forced_turns"]) == (0, 0)
    assert played.row["replies_context_full"] > 0


def test_a_reply_that_reaches_its_own_limit_is_the_models_slip(providers):
    providers.script = [None, Answer(stop="truncated", usage=(3000, 0, 500, 500))]
    row = run(providers.model("local", max_tokens=500))[0].row
    assert (row["replies_truncated"], row["replies_context_full"]) == (1, 0)


@pytest.mark.parametrize(
    ("provider", "reason"),
    [
        *[("gemini", reason) for reason in ("PUP_LIMITED_DISABLED", "MISSING_THOUGHT_SIGNATURE")],
        *[("gemini", reason) for reason in ("OTHER", "NEW_NEXT_YEAR")],
        *[("local", reason) for reason in ("insufficient_system_resource", "error", "abort")],
        *[("openai", reason) for reason in ("queued", "in_progress", "cancelled", "failed")],
        *[("anthropic", reason) for reason in ("pause_turn", "new_next_year")],
        *[("xai", reason) for reason in ("REASON_TIME_LIMIT", "REASON_INVALID")],
    ],
)
def test_an_ending_that_is_not_known_to_be_the_models_doing_is_no_score(
    providers, provider, reason
):
    normal, providers.brain = providers.brain, lambda seen: Answer(reason=reason)
    model = providers.model(provider, price={"input": 0, "output": 100})
    stopped, billed = run(model)[0], len(providers.requests)
    assert stopped.status in ("paused", "failed")
    assert billed <= 4
    providers.brain = normal
    row = run(model)[0].row
    assert (row["status"], row["requests"], row["forced_turns"]) == ("finished", 6, 0)
    assert row["cost_usd"] == pytest.approx((billed + 6) / 100)


@pytest.mark.parametrize("option", ["background", "stream"])
def test_a_reply_that_would_not_come_whole_is_not_asked_for(providers, option):
    assert option in run(providers.model("openai", options={option: True}))[0].reason
    assert providers.requests == []


def no_tool_parser(seen):
    name = seen.tools[0].get("function", seen.tools[0])["name"]
    return habits.counting(seen, Answer(text=f'<tool_call>{{"name": "{name}"}}</tool_call>'))


@pytest.mark.parametrize("as_agent", [False, True])
@pytest.mark.parametrize("provider", ["local", "openai", "anthropic"])
def test_a_server_without_a_tool_parser_stops_early_and_spoils_no_game(
    providers, provider, as_agent
):
    model = providers.model(provider, price={"input": 0, "output": 200})  # a cent a request
    player = st.Agent(one_request, model) if as_agent else model
    day = partial(run, player, range(4), rules={"turns": 12}, concurrency=1)
    providers.brain = no_tool_parser
    stopped, wasted = day(), len(providers.requests)
    assert stopped.table["score"].isna().all() and wasted <= 8
    assert all("no tool parser" in each.reason for each in stopped)
    providers.brain = habits.counting
    mended = day()
    assert mended.table["cost_usd"].sum() == pytest.approx(len(providers.requests) / 100)
    assert mended.table["score"].tolist() == day(store="calm").table["score"].tolist()
    assert st.verify("store")["ok"].all()


def test_a_slow_starter_is_scored(providers):
    providers.script = [Answer(text="Let me think.")] * 6
    row = run(providers.model("local"), rules={"turns": 5})[0].row
    assert (row["status"], row["forced_turns"], len(providers.requests)) == ("finished", 2, 12)


def ignoring_tools(seen):
    return habits.counting(seen, Answer(text="I cannot."), size(habits.history(seen)) // 4)


@pytest.mark.parametrize(
    ("brain", "is_scored"),
    [
        (no_tool_parser, False),
        (ignoring_tools, False),
        (lambda seen: habits.counting(seen, Answer(text="I will not.")), True),
    ],
)
def test_a_conversation_without_calls_is_scored_only_if_tools_work(providers, brain, is_scored):
    providers.brain = brain
    talk = partial(st.flow.run, user="scripted", store="store", progress=False)
    runs = talk(providers.model("local"), st.flow.tasks(level=1, count=3))
    assert [each.score is not None for each in runs] == [is_scored] * 3


def test_an_opening_question_costs_no_check_where_a_server_gives_no_counts(providers):
    providers.bill = lambda seen, sent: sent | {"usage": None}
    providers.script = [Answer(text="What is your name?")]
    providers.brain = lambda seen: Answer([Call("endConversation", {"message": "Goodbye."})])
    task = st.flow.tasks(level=1, count=1)
    played = st.flow.run(providers.model("local"), task, user="scripted", progress=False)[0]
    assert (played.status, len(providers.requests)) == ("finished", 2)


def pinned_at(window):
    return lambda seen: habits.counting(seen, read=min(habits.tokens_in(seen), window))


@pytest.mark.parametrize(("window", "copies"), [(2048, 5), (4096, 10), (3000, 12), (1500, 6)])
def test_one_cut_request_of_an_agent_without_a_history_withholds_the_score(
    providers, window, copies
):
    def wordy(stand):
        told = [{"role": "system", "content": stand.prompt * copies}]
        stand.ask([*told, {"role": "user", "content": stand.report_text}], stand.tools)

    agent, providers.brain = st.Agent(wordy, providers.model("local")), pinned_at(window)
    assert "cuts the prompt" in run(agent, rules={"turns": 1})[0].reason
    providers.brain = pinned_at(100_000)
    assert run(agent, rules={"turns": 1})[0].status == "finished"


@pytest.mark.parametrize(("window", "memory"), [(1900, None), (1400, 2)])
def test_a_small_cut_late_in_a_short_game_withholds_the_score(providers, window, memory):
    if memory:
        providers.brain = pinned_at(window)
    else:
        habits.ollama(providers, window)
    played = run(providers.model("local", memory=memory), rules={"turns": 8})[0]
    assert played.score is None and "cuts the prompt" in played.reason


def test_messages_dropped_from_a_limited_memory_withhold_the_score(providers):
    habits.ollama(providers, 2048)
    played = run(providers.model("local", memory=8), rules={"turns": 16})[0]
    assert played.score is None and "cuts the prompt" in played.reason


def test_a_window_that_only_the_probe_meets_spoils_nothing(providers):
    def brain(seen):
        counted = habits.tokens_in(seen) + (2048 - habits.tokens_in(providers.requests[0]))
        return habits.counting(seen, read=min(counted, 3000))

    providers.brain = brain
    assert run(providers.model("local"))[0].status == "finished"


def test_running_again_does_not_hide_a_cut_behind_uncached_counts(providers):
    def brain(seen):
        messages = habits.history(seen)
        while size([messages, seen.tools]) // 4 > 3000:
            del messages[1]
        prompt = [seen.tools, *messages]
        starts = [str(prompt[: end + 1]) for end in range(len(prompt))]
        fresh = [each for each, start in zip(prompt, starts, strict=True) if start not in cache]
        cache.update(starts)
        return habits.counting(seen, read=max(size(fresh) // 4, 1))

    providers.brain, cache = brain, set()
    for _ in range(3):
        played = run(providers.model("local"), rules={"turns": 14})[0]
        assert played.score is None and "cuts the prompt" in played.reason


def test_a_short_conversation_that_was_cut_has_no_score(providers):
    providers.brain = lambda seen: habits.counting(
        seen, Answer(text="Goodbye."), min(habits.tokens_in(seen), 512)
    )
    talk = partial(st.flow.run, user="scripted", store="store", progress=False)
    talk(providers.model("local"), st.flow.tasks(level=1, count=4))
    assert st.load("store").table["score"].isna().all()


def test_a_count_that_lands_on_a_window_by_chance_is_cleared_by_one_request(providers):
    def brain(seen):
        counted = habits.tokens_in(seen) + (2048 - habits.tokens_in(providers.requests[0]))
        return habits.counting(seen, read=counted)

    providers.brain = brain
    row = run(providers.model("local", price={"input": 0, "output": 200}))[0].row
    assert (row["status"], row["requests"], row.get("caveat")) == ("finished", 6, None)
    assert row["cost_usd"] == pytest.approx(0.07)


def test_a_server_that_counts_only_what_is_not_cached_is_believed_once_it_has_shown_that(providers):
    def brain(seen):
        prompt = [seen.tools, *habits.history(seen)]
        starts = [str(prompt[: end + 1]) for end in range(len(prompt))]
        fresh = [each for each, start in zip(prompt, starts, strict=True) if start not in cache]
        cache.update(starts)
        return habits.counting(seen, read=size(fresh) // 4)

    providers.brain, cache = brain, set()
    assert run(providers.model("local"), rules={"turns": 12})[0].status == "finished"
    assert len(providers.requests) <= 24 + 7


@pytest.mark.parametrize("provider", ["local", "openai"])
@pytest.mark.parametrize(
    "blocked",
    [
        refusal(403, "Your input was flagged.", metadata={"flagged_input": "no credits, my key"}),
        refusal(403, "This conversation was blocked.", code="misalignment_policy_violation"),
        refusal(403, "Blocked by a guardrail of your organization"),
    ],
)
def test_a_flagged_prompt_fails_its_own_run_alone(providers, provider, blocked):
    providers.script = [None, blocked]
    runs = run(providers.model(provider), range(3), concurrency=1)
    assert [each.status for each in runs] == ["failed", "finished", "finished"]


def test_a_model_that_never_acted_is_marked_wherever_it_is_shown(providers, capsys):
    def able_but_idle(seen):
        return Answer([Call("note", {"n": 3})] if len(seen.tools) == 1 else [], "Not today.")

    providers.brain = able_but_idle
    with pytest.warns(UserWarning, match="never made a tool call"):
        runs = run([providers.model("local"), "baseline/tuned"], range(2))
    assert runs.table["never_acted"].eq(True).tolist() == [True, False] * 2
    board = st.stats.leaderboard(runs)
    assert board["never_acted"].to_dict() == {"baseline/tuned": 0, "local/tiny": 2}
    assert "never made a tool call" in board.loc["local/tiny", "note"]
    assert "never acted" in repr(runs[0])
    assert "never acted" in st.replay(runs).finder.picker.options[0][0]
    for figure in (st.plots.leaderboard, st.plots.cash):
        assert "local/tiny¶" in [text.get_text() for text in texts_in(figure(runs).figure)]
    main(["leaderboard", "store"])
    assert "never made a tool call" in capsys.readouterr().out


def texts_in(figure):
    return figure.findobj(lambda artist: hasattr(artist, "get_text"))


OVERFLOWS = [
    (400, "invalid params, context window exceeds limit (2013)"),
    (500, "no user query found in messages"),
    (400, "prompt too long; exceeded max context length by 100 tokens"),
    (400, "You passed 9000 input tokens. However, the model's context length is only 8192 tokens"),
    (400, "Input is too long for requested model."),
    (400, "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4096"),
    (400, "Please reduce the length of the messages or completion."),
    (400, "Your request exceeded model token limit: 131072"),
    (400, "Range of input length should be [1, 129024]"),
    (
        400,
        "The number of tokens to keep from the initial prompt is greater than the context length",
    ),
    (400, "Prompt contains 40000 tokens, too large for model with 32768 maximum context length"),
    (400, "the request exceeds the available context size, try increasing it"),
    (400, "input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000"),
    (422, "too many tokens: total number of tokens in the prompt cannot exceed 4081"),
    (413, "Payload Too Large"),
    (400, "Cannot truncate prompt with n_keep (5012) >= n_ctx (4096)"),
]
TOO_LARGE = "Request too large for m on tokens per min (TPM): Limit 8000, Requested 9000."
OTHER_ERRORS = [
    (429, TOO_LARGE, "too_large"),
    (413, TOO_LARGE, "too_large"),
    (429, "Too many tokens, please wait before trying again.", "rate"),
    (429, "This request would exceed the rate limit of 30,000 input tokens per minute", "rate"),
    (504, "context deadline exceeded", "passing"),
    (500, "CUDA out of memory: the sequence is too large", "passing"),
    (400, "max_tokens is too large: 99999. At most 16384 completion tokens.", "rejected"),
    (400, "Invalid 'tools': array too long", "rejected"),
    (500, "XML syntax error on line 8: element <function> closed by </parameter>", "malformed"),
    (500, "failed to parse JSON: unexpected end of JSON input", "malformed"),
    (500, "error parsing tool call: raw='{'", "malformed"),
    (500, "failed to parse the chat template", "passing"),
    (500, "Context size has been exceeded.", "passing"),
    (403, "Your API key is blocked", "account"),
    (498, "Flex tier capacity exceeded", "passing"),
    (400, "Budget has been exceeded! Current cost: 10.2, Max budget: 10.0", "account"),
    (429, "Budget has been exceeded! Current cost: 10.2, Max budget: 10.0", "account"),
    (400, "output_parse_failed: I have too many tokens and no credits", "malformed"),
    (424, "Model produced invalid sequence as part of ToolUse.", "malformed"),
]


@pytest.mark.parametrize(
    ("status", "words", "kind"), [*((*each, "context_full") for each in OVERFLOWS), *OTHER_ERRORS]
)
def test_errors_are_sorted_by_kind(status, words, kind):
    body = f'{{"error": {{"message": "{words}", "type": "invalid_request_error"}}}}'
    assert faults.from_status(status, body).kind == kind


def test_a_request_too_large_for_the_rate_limit_pauses_with_its_history(providers):
    habits.refusing(providers, lambda seen: len(seen.said) > 2, refusal(413, TOO_LARGE))
    paused = run(providers.model("local"))[0]
    assert (paused.status, paused.row["replies_context_full"]) == ("paused", 0)
    assert "larger than the rate limit" in paused.reason
    assert len(providers.requests) == 5


@pytest.mark.parametrize("provider", [name for name in MODELS if name != "xai"])
@pytest.mark.parametrize(
    ("error", "status", "requests"),
    [
        ({"code": "invalid_prompt"}, "failed", 2),
        ({"code": 402}, "paused", 2),
        ({"code": "server_error"}, "finished", 7),
    ],
)
def test_an_error_inside_a_200_is_sorted_like_any_other(
    providers, provider, error, status, requests
):
    providers.script = [None, refusal(200, "No", **error)]
    assert run(providers.model(provider))[0].status == status
    assert len(providers.requests) == requests


def test_a_call_that_the_server_cannot_parse_is_asked_for_once(providers):
    providers.script = [refusal(500, "error parsing tool call"), Answer([Call("end_turn")])]
    row = run(providers.model("local", price=0))[0].row
    assert (row["replies_malformed"], row["requests"], len(providers.requests)) == (1, 6, 6)


def with_choices(providers, change):
    providers.bill = lambda seen, sent: sent | {"choices": change(sent["choices"][0])}


@pytest.mark.parametrize(
    ("provider", "answer"),
    [
        ("local", Answer(text="I will look.", reason="tool_calls")),
        ("anthropic", Answer(text="I will look.", reason="tool_use")),
        ("xai", Answer(reason="REASON_TOOL_CALLS")),
        *[(provider, Answer(thinking="", usage=(0, 0, 0, 0))) for provider in MODELS],
    ],
)
def test_a_reply_that_was_lost_on_the_way_is_asked_for_again(providers, provider, answer):
    providers.script = [answer]
    row = run(providers.model(provider))[0].row
    assert (row["requests"], row["replies_text_only"], row["replies_empty"]) == (6, 0, 0)


@pytest.mark.parametrize(
    ("reason", "native", "slip"),
    [
        ("stop", "error", None),
        ("stop", "OTHER", None),
        ("stop", "completed", "empty"),
        ("stop", "MALFORMED_FUNCTION_CALL", "malformed"),
        ("error", "MALFORMED_FUNCTION_CALL", "malformed"),
    ],
)
def test_the_reason_behind_a_gateways_own_is_read(providers, reason, native, slip):
    providers.script, natives = [Answer(reason=reason)], [native]
    with_choices(providers, lambda c: [c | {"native_finish_reason": natives and natives.pop()}])
    row = run(providers.model("local"))[0].row
    slips = [name for name in ("empty", "malformed") if row[f"replies_{name}"]]
    assert (row["status"], slips) == ("finished", [slip] if slip else [])


def in_the_old_field(choice):
    return [choice | {"message": {"function_call": choice["message"]["tool_calls"][0]["function"]}}]


def in_a_second_choice(choice):
    return [{"message": {"content": "Closing."}, "finish_reason": "stop"}, choice]


@pytest.mark.parametrize("moved", [in_the_old_field, in_a_second_choice])
def test_a_call_is_found_wherever_the_server_puts_it(providers, moved):
    providers.brain = lambda seen: Answer([Call("end_turn")])
    with_choices(providers, moved)
    row = run(providers.model("local"))[0].row
    assert (row["requests"], row["calls"], row["forced_turns"]) == (3, 3, 0)


def test_asking_for_several_choices_gives_no_second_chance(providers):
    with_choices(providers, in_a_second_choice)
    assert run(providers.model("local", options={"n": 2}))[0].row["calls"] == 0


@pytest.mark.parametrize("provider", ["local", "openai", "anthropic"])
@pytest.mark.parametrize("name", ["end_turn<|channel|>commentary", "", "ñ" * 99])
def test_a_bad_tool_name_is_one_refused_call(providers, provider, name):
    providers.script = [Answer([Call(name)])]
    row = run(providers.model(provider))[0].row
    assert (row["status"], row["refused_calls"]) == ("finished", 1)


@pytest.mark.parametrize(
    "habit",
    [
        partial(habits.alternating_template, status=400),
        partial(habits.alternating_template, status=500),
        habits.no_empty_content,
    ],
)
def test_a_history_is_sent_in_the_shape_that_its_server_takes(providers, monkeypatch, habit):
    monkeypatch.setattr(faults, "PATIENCE", 0)
    habit(providers)
    providers.script = [Answer()]
    row = run(providers.model("local"))[0].row
    assert (row["status"], row["replies_empty"], len(providers.requests)) == ("finished", 1, 8)
