"""`santoto mcp`, played by the SDK's own client against a server in another process."""

import asyncio
import json
import os
import signal
import subprocess
import sys
from collections import namedtuple
from pathlib import Path

import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp.types import Implementation

import santoto as st
from conftest import ROOT
from santoto import cli
from santoto.mcp import BROKEN, BUSY, CAVEAT, NOT_STARTED, OVER, WAS_OVER, Session

pytestmark = pytest.mark.slow
SEED = 987_654
TASK = "shop-lost-lampshade"
CREW = {"assignments": [{"employee_id": 1, "task": "serve"}, {"employee_id": 2, "task": "fry"}]}
Answer = namedtuple("Answer", ["texts", "is_error"])
OK = '{"ok":true}'
# The real command, which first leaves its process id where a test can find it.
SERVER = (
    "import os, pathlib, runpy; pathlib.Path('pid').write_text(str(os.getpid())); "
    "runpy.run_module('santoto', run_name='__main__')"
)


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def connect(tmp_path, store):
    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()

    def connect(*flags, name="helper", mode="auto"):
        arguments = ["-c", SERVER, "mcp", "--store", str(store), "--seed", str(SEED), *flags]
        server = StdioServerParameters(
            command=sys.executable, args=arguments, cwd=elsewhere, env={"PYTHONPATH": str(ROOT)}
        )
        info = Implementation(name=name, version="1")
        return Client(server, client_info=info, mode=mode, read_timeout_seconds=120)

    return connect


async def call(client, tool, /, **arguments):
    return [block.text for block in (await client.call_tool(tool, arguments)).content]


def together(*calls):
    return [{"name": name, "arguments": arguments} for name, arguments in calls]


def opened(store, *flags, client="helper"):
    """A session in this process, and a way to call it that gives the texts and `is_error`."""
    given = ["mcp", "--store", str(store), "--seed", str(SEED), *flags]
    session = Session(cli.parser().parse_args(given))

    async def make(*made):
        info = Implementation(name=client, version="1")
        async with Client(session.server, client_info=info) as connected:
            result = await connected.call_tool(*made)
        return Answer([block.text for block in result.content], result.is_error)

    return session, lambda *made: asyncio.run(make(*made))


def started(store, *flags, client="helper"):
    session, make = opened(store, *flags, client=client)
    assert not make("start_episode").is_error
    return session, make


def stand(turns=2, **more):
    Path("rules.yml").write_text(json.dumps({"turns": turns, **more}), "utf-8")
    return "--rules=rules.yml"


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_client_is_shown_what_a_model_is_and_its_day_is_stored(connect, store, mode):
    twin = st.open_episode("fair", SEED)

    async def play():
        async with connect("--rules", "fair", "--name", "big", mode=mode) as client:
            listed = (await client.list_tools()).tools
            assert [tool.name for tool in listed[:2]] == ["start_episode", "call_together"]
            assert [(tool.name, tool.description, tool.input_schema) for tool in listed[2:]] == [
                (tool.name, tool.description, tool.parameters) for tool in twin.tools
            ]
            assert client.server_capabilities.resources is None
            assert not store.exists()
            prompt, how, report = await call(client, "start_episode")
            assert (prompt, report) == (twin.prompt, twin.reset().text)
            assert str(SEED) not in f"{listed} {how} {client.instructions}"
            while not twin.done:
                calls = [("assign_workers", CREW), ("get_status", {}), ("end_turn", {})]
                *results, text = await call(client, "call_together", calls=together(*calls))
                seen = twin.step(calls)
                assert (list(map(json.loads, results)), text) == (seen.results, seen.text or OVER)
            assert await call(client, "end_turn") == [NOT_STARTED]
            assert await call(client, "start_episode") == [WAS_OVER]

    asyncio.run(play())
    runs = st.load(store)
    assert (runs[0].info.player, runs[0].score) == ("mcp/helper/big", twin.run.score)
    assert runs.table[["cost_usd", "tokens_in"]].isna().all(axis=None)
    assert st.verify(store)["ok"].tolist() == [True]
    assert [path.name for path in Path("elsewhere").iterdir()] == ["pid"]


def test_a_killed_server_goes_on_where_it_was(connect, store):
    Path("elsewhere/short.yml").write_text("turns: 2", "utf-8")

    async def play():
        async with connect("--rules", "short.yml") as client:
            await call(client, "start_episode")
            await call(client, "assign_workers", **CREW)
            _, report = await call(client, "end_turn")
            os.kill(int(Path("elsewhere/pid").read_text("utf-8")), getattr(signal, "SIGKILL", 9))
            with pytest.raises(MCPError):
                await call(client, "get_status")
        async with connect("--rules", "short.yml") as client:
            assert await call(client, "end_turn") == [NOT_STARTED]
            history = (await call(client, "start_episode"))[-1]
            assert history.endswith(f"> You called: end_turn {{}}\n{OK}\n{report}")
            assert (await call(client, "start_episode"))[-1] == history
            assert await call(client, "end_turn") == [OK, OVER]

    asyncio.run(play())
    assert st.load(store).table[["status", "calls"]].to_numpy().tolist() == [["finished", 3]]
    assert st.verify(store)["ok"].all()


def test_a_second_client_is_refused_until_the_first_leaves(connect):
    async def play():
        async with connect() as second:
            async with connect() as first:
                await call(first, "start_episode")
                refusal = await second.call_tool("start_episode")
                assert refusal.is_error and refusal.content[0].text == BUSY
                await call(first, "end_turn")
            assert "\n10:15. Queue" in (await call(second, "start_episode"))[-1]

    asyncio.run(play())


def test_concurrent_and_malformed_calls_are_answered_and_journalled(connect, store):
    wrong = [("set_prices", {"prices": "free"}), ("place_order", {}), ("get_seed", {})]
    calls = [*wrong, *(("set_prices", {"prices": {"cider": price}}) for price in range(8))]

    async def play():
        async with connect() as client:
            await call(client, "start_episode")
            return await asyncio.gather(*(client.call_tool(*made) for made in calls))

    answers = asyncio.run(play())
    expected = [st.Game().call(*made) for made in calls]
    assert [json.loads(answer.content[0].text) for answer in answers] == expected
    assert [answer.is_error for answer in answers] == [True] * 3 + [False] * 8
    assert st.load(store).table[["calls", "refused_calls"]].to_numpy().tolist() == [[11, 3]]
    journalled = [(e.name, e.arguments) for e in st.load(store)[0].log if e.type == "call"]
    assert journalled == calls
    assert st.verify(store)["ok"].all()


def test_a_client_helps_the_user_and_is_scored_by_its_turns(connect, store):
    task = st.flow.tasks(TASK)[0].seeded(SEED)
    (look,), (claim,) = task.script()

    async def play():
        async with connect("--task", TASK) as client:
            shown = [str(await client.list_tools()), *await call(client, "start_episode")]
            assert (shown[1], shown[3]) == (task.system, task.user.opening)
            assert "say_to_user" in shown[2]
            for secret in (TASK, task.about, claim.arguments["parcelId"], "Imogen", str(SEED)):
                assert secret not in " ".join(shown)
            heard = await call(client, "say_to_user", text="What is your name?")
            assert heard == ["I'm Imogen Vasko."]
            both = together(*[(look.name, look.arguments)] * 2)
            assert len(await call(client, "call_together", calls=both)) == 2
            assert (await call(client, claim.name, **claim.arguments))[-1] == OVER

    asyncio.run(play())
    runs = st.load(store)
    assert runs.table[["turns", "score", "user"]].to_numpy().tolist() == [[3, 0.875, "scripted"]]
    assert runs.table["cost_usd"].isna().all() and st.verify(store)["ok"].all()
    assert st.flow.leaderboard(runs).index.tolist() == ["mcp/helper"]
    assert st.replay(runs[0])


def test_stdout_holds_only_the_protocol(store):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "ñ", "version": "1"}
    requests = [("initialize", hello), ("tools/call", {"name": "start_episode"})]
    store.mkdir()
    (store / "damaged.jsonl").write_text("{", "utf-8")
    command = [sys.executable, "-m", "santoto", "mcp", "--store", str(store)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=ROOT) as run:
        for number, (method, params) in enumerate(requests):
            request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
            run.stdin.write(json.dumps(request).encode() + b"\n")
            run.stdin.flush()
            answer = json.loads(run.stdout.readline())
            assert answer["id"] == number
        assert "Santo Tomás" in answer["result"]["content"][0]["text"]
        assert (run.communicate(timeout=120)[0], run.returncode) == (b"", 0)


def test_clients_are_different_players_with_a_caveat_and_no_cost(store):
    for client in ("one", "other", " "):
        started(store, stand(1), client=client)[1]("end_turn")
    runs = st.load(store)
    board = st.stats.leaderboard(runs)
    assert sorted(board.index) == ["mcp/one", "mcp/other", "mcp/unnamed"]
    assert runs.table["cost_usd"].isna().all() and board.filter(like="cost").isna().all(axis=None)
    assert any(CAVEAT in note for note in board.attrs["notes"])
    assert st.replay(runs[0])


def test_a_finished_run_is_left_alone_and_a_repeat_is_another(store):
    started(store, stand(1))[1]("end_turn")
    (path,) = store.glob("*.jsonl")
    before, (_, make) = path.read_bytes(), opened(store, stand(1))
    assert make("start_episode") == ([WAS_OVER], True)
    assert make("end_turn").is_error
    assert path.read_bytes() == before
    started(store, stand(1), "--repeat=1")[1]("end_turn")
    assert st.load(store).table["repeat"].tolist() == [0, 1]


def test_a_reply_saved_just_before_a_kill_is_played_once(store):
    session, make = started(store, stand())
    make("place_order", {"items": {"bread": 10}, "workers": [1]})
    session.close()
    (path,) = store.glob("*.jsonl")
    path.write_bytes(path.read_bytes()[:-20])  # tears the call's line, and leaves the reply's
    _, make = started(store, stand())
    assert json.loads(make("get_status").texts[0])["cash"] == 490
    make("call_together", {"calls": together(("end_turn", {}))})
    make("end_turn")
    assert st.load(store)[0].row["caveat"] == CAVEAT and st.verify(store)["ok"].all()


def test_a_damaged_run_is_named_only_in_the_log(store, caplog):
    started(store, stand(1))[1]("end_turn")
    (path,) = store.glob("*.jsonl")
    path.write_bytes(path.read_bytes().replace(b"end_turn", b"\n"))
    assert opened(store, stand(1))[1]("start_episode") == ([BROKEN], True)
    assert path.name in caplog.text


def test_a_client_has_a_models_limits_at_the_stand(store):
    _, make = started(store, stand())
    answers = [make("get_prices") for _ in range(12)]
    assert [len(answer.texts) for answer in answers] == [1] * 11 + [2]
    assert answers[-1].texts[1].startswith("Your last turn was ended for you. 10:15.")
    last = make("call_together", {"calls": together(("end_turn", {}), ("get_prices", {}))})
    assert "the turn had ended" in last.texts[1] and not last.is_error


def test_under_full_reports_the_report_comes_once(store):
    (text,) = started(store, stand(full_reports=True))[1]("end_turn").texts
    assert json.loads(text)["report"].startswith("10:15. Queue")


def test_wrong_uses_of_our_own_tools_cost_a_turn_each(store):
    _, make = started(store, "--task", TASK)
    wrong = [("say_to_user", {"text": 3}), ("say_to_user", None), ("call_together", {"calls": 1})]
    wrong += [("call_together", {"calls": [{"name": ["getOrder"]}]})]
    for made in wrong:
        answer = make(*made)
        assert answer.is_error and answer.texts[0].startswith("Wrong arguments. Example:")
    assert "empty" in make("call_together", {"calls": []}).texts[0]
    assert make("say_to_user", {"text": "Well?"}).texts == [OVER]
    row = st.load(store)[0].row
    assert (row["score"], row["turns"], row["replies_malformed"]) == (0, 6, 4)
    assert st.verify(store)["ok"].all() and st.replay(st.load(store)[0])


def test_a_task_cannot_take_the_name_of_one_of_our_tools(store):
    task = st.flow.tasks(TASK)[0].data
    tools = {**task["tools"], "say_to_user": task["tools"]["getOrder"]}
    Path("task.yml").write_text(json.dumps(task | {"tools": tools}), "utf-8")
    with pytest.raises(ValueError, match="needs the name say_to_user"):
        opened(store, "--task=task.yml")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--store", "runs"], "as a full path"),
        (["--store", __file__], "a store is a folder"),
        (["--seed", "-1"], "santoto: seed should be a whole number"),
        (["--rules", "missing.yml"], "missing.yml"),
        (["--task", "no-such-task"], "no-such-task"),
        (["--task", TASK, "--rules", "fair"], "not --task"),
    ],
)
def test_bad_flags_stop_the_server_with_their_cause(store, capsys, flags, cause):
    assert cli.main(["mcp", "--store", str(store), *flags]) == cli.BAD_INPUT
    out, err = capsys.readouterr()
    assert out == "" and cause in err


def test_the_core_needs_neither_extra_and_the_command_names_its_own(store):
    script = f"import sys; sys.modules.update(mcp=None, gymnasium=None); {SERVER}"
    command = [sys.executable, "-c", script, "mcp", "--store", str(store)]
    env = os.environ | {"PYTHONPATH": str(ROOT)}
    result = subprocess.run(command, capture_output=True, text=True, env=env)
    assert result.stderr == 'santoto: This command needs the MCP SDK: pip install "mcp>=2.4,<3"\n'
    assert (result.stdout, result.returncode) == ("", cli.BAD_INPUT)


def test_the_manuals_configuration_is_a_valid_command():
    page = (ROOT / "docs" / "other-agents.md").read_text("utf-8")
    server = json.loads(page.split("```json")[1].split("```")[0])["mcpServers"]["santoto"]
    assert cli.parser().parse_args(server["args"]).rules == "varied"
