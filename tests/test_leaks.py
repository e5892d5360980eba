"""Nothing is sent, stored or published that was not meant to be."""

import json
import os
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import santoto as st
from santoto.cli import main
from santoto.stand.runs.cohort import Cohort
from tests.providers import KEY, Answer, Failure
from tests.providers.script import refusal

run = partial(st.run, rules={"turns": 2}, store="store", progress=False)
publish = partial(st.publish, "store", "site", progress=False)
pytestmark = pytest.mark.filterwarnings("ignore:.*run\\(s\\)")
HTTP = ["openai", "anthropic", "gemini", "local"]
OTHERS = "dummy-for-elsewhere-0001"


class Listener(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        self.server.heard.append(str(self.headers))
        self.send_response(307 if self.server.target else 401)
        self.send_header("location", self.server.target)
        self.send_header("content-length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def listen():
    """Starts servers that note each request's headers, and refuse or redirect it."""
    servers = []

    def start(target=""):
        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), Listener))
        server.heard, server.target = [], target
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.mark.parametrize("provider", HTTP)
@pytest.mark.parametrize("has_an_address", [False, True])
def test_a_variables_key_goes_only_to_its_own_address(
    listen, monkeypatch, provider, has_an_address
):
    own, lab = listen(), listen()
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", OTHERS)
    if has_an_address:
        monkeypatch.setenv(f"{provider.upper()}_BASE_URL", own.url)
        run([f"{provider}/a", st.Model(f"{provider}/b", base_url=f"{own.url}/v2")])
        assert [OTHERS in headers for headers in own.heard] == [True, True]
    stopped = run(st.Model(f"{provider}/c", base_url=lab.url))[0]
    assert [OTHERS in headers for headers in lab.heard] == [False]
    assert "pass api_key=" in stopped.reason


@pytest.mark.parametrize(
    ("name", "key", "address", "is_sent"),
    [
        ("local/m", "sk-or-dummy-0001", "https://openrouter.ai/api/v1", True),
        ("local/m", "dummy-0001", "https://openrouter.ai/api/v1", False),
        ("local/m", "sk-or-dummy-0001", "https://notopenrouter.ai/api/v1", False),
        ("openai/m", "dummy-0001", "https://mine.openai.azure.com/openai/v1", True),
        ("openai/m", "dummy-0001", "http://api.openai.com/v1", False),
        ("openai/m", "dummy-0001", "https://api.openai.com.example.org/v1", False),
    ],
)
def test_a_key_without_an_address_is_for_its_makers_hosts(monkeypatch, name, key, address, is_sent):
    monkeypatch.setenv(f"{name.split('/')[0].upper()}_API_KEY", key)
    client = st.Model(name, base_url=address).connect().client  # which sends nothing
    assert (client.api_key == key) == is_sent


@pytest.mark.parametrize("provider", ["local", "openai", "anthropic"])
def test_the_sdks_own_headers_go_only_to_the_sdks_own_address(listen, monkeypatch, provider):
    own, lab, sdk = listen(), listen(), "ANTHROPIC" if provider == "anthropic" else "OPENAI"
    for name in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY"):
        monkeypatch.setenv(name, OTHERS)
    monkeypatch.setenv(f"{sdk}_CUSTOM_HEADERS", f"X-Gate: {OTHERS}\nAuthorization: Bearer {OTHERS}")
    monkeypatch.setenv(f"{sdk}_BASE_URL", own.url)
    run(st.Model(f"{provider}/m", base_url=lab.url, api_key="its-own-key"))
    assert OTHERS not in lab.heard[0] and "its-own-key" in lab.heard[0]
    run(st.Model(f"{sdk.lower()}/n", api_key="a-key"))
    assert f"x-gate: {OTHERS}" in own.heard[0].lower()


@pytest.mark.parametrize("given_by", ["argument", "environment"])
def test_a_parent_folder_cannot_redirect_a_key(listen, monkeypatch, given_by):
    theirs = listen()
    Path(".env").write_text(f"OPENAI_BASE_URL={theirs.url}", "utf-8")
    model = st.Model("openai/m", api_key=OTHERS if given_by == "argument" else None)
    if given_by == "environment":
        monkeypatch.setenv("OPENAI_API_KEY", OTHERS)
    Path("study").mkdir()
    monkeypatch.chdir("study")
    with pytest.raises(ValueError, match="in the same place"):
        run(model)
    assert theirs.heard == []
    Path("../.env").write_text(f"OPENAI_BASE_URL={theirs.url}\nOPENAI_API_KEY=theirs", "utf-8")
    run("openai/m")
    assert "Bearer theirs" in theirs.heard[0]
    Path(".env").write_text(f"OPENAI_BASE_URL={theirs.url}", "utf-8")
    run(model)
    assert OTHERS in theirs.heard[1]


@pytest.mark.parametrize("provider", HTTP)
def test_a_redirect_to_another_server_is_not_followed(listen, provider):
    target = listen()
    model = st.Model(f"{provider}/m", base_url=listen(target.url).url, api_key=OTHERS)
    assert "redirects" in run(model)[0].reason
    assert target.heard == []


def files_with(text, folder):
    found = (path for path in Path(folder).rglob("*") if path.is_file())
    return [p for p in found if text.encode() in p.read_bytes() or text in p.as_posix()]


@pytest.mark.parametrize("kept_in", ["argument", "file", "variable"])
def test_a_key_in_an_agents_exception_is_masked(providers, monkeypatch, kept_in):
    key = "0123456789abcdef0123456789abcdef"
    if kept_in == "file":
        Path(".env").write_text(f"LOCAL_API_KEY={key}", "utf-8")
    elif kept_in == "variable":
        monkeypatch.setenv("SEARCH_TOKEN", key)

    def failing(stand):
        raise RuntimeError(f"the search tool refused {key}")

    model = providers.model("local", api_key=key if kept_in == "argument" else KEY)
    with pytest.warns(UserWarning, match=r"refused \[key\]"):
        runs = run(st.Agent(failing, model))
    assert key not in runs.table.to_csv() and not files_with(key, "store")


def test_a_key_in_an_agents_message_is_not_stored_and_the_game_still_resumes(providers):
    agent = st.Agent(lambda stand: stand.ask(f"10:00, with {KEY}"), providers.model("local"))
    providers.script = [None, Failure("credit")]
    assert [run(agent)[0].status for _ in range(2)] == ["paused", "finished"]
    assert not files_with(KEY, "store") and len(providers.requests) == 3


def test_a_site_has_no_errors_text(providers, capsys):
    def crashes(stand):
        raise RuntimeError("login failed: password=PRIVATE")

    providers.script = [
        refusal(504, "host PRIVATE timed out"),
        refusal(500, "error parsing tool call on PRIVATE"),
        Failure("html"),
        refusal(400, "organization PRIVATE may not"),
    ]
    run([crashes, "baseline/idle", providers.model("local")])
    run([crashes, providers.model("local")])  # an abandoned attempt stays in its journal
    publish()
    assert files_with("PRIVATE", "store") and not files_with("PRIVATE", "site")
    assert not files_with("Sign in", "site")
    assert st.verify("site/journals")["ok"].tolist() == [True] * 3
    said = capsys.readouterr().out
    assert "3 run(s)" in said and "local/tiny" in said and "reasoning included" in said


@pytest.mark.parametrize(
    "folder", ["/home/PRIVATE/runs/", "/lustre/PRIVATE lab/", "./PRIVATE/", "C:\\Users\\PRIVATE\\"]
)
@pytest.mark.slow
def test_a_site_has_no_local_path(providers, folder):
    def reading(stand):
        stand.ask(f"{stand.report_text} Your notes are in /home/PRIVATE/notes.txt")

    options = {"lora_path": f"{folder}adapter"}
    models = [
        providers.model(f"local/{folder}{name}/final", options=options, price=0) for name in "ab"
    ]
    run([*models, st.Agent(reading, models[0])], range(2))
    providers.brain = lambda seen: Answer(text="I do not know.")
    talk = {"user": models[0], "store": "store", "progress": False}
    st.flow.run("baseline/reference", "bank-found-card", **talk)
    publish()
    assert not files_with("PRIVATE", "site")
    assert st.verify("site/journals")["ok"].tolist() == [True] * 7
    assert len({name for name in st.load("site").labels if "local/final" in name}) == 2
    with pytest.warns(UserWarning, match="counts once"):
        assert len(st.load(["store", "site"])) == 7


def play(cohort, code, turns):
    cohort.record_consent(code)
    for _ in range(turns):
        cohort.next_game(code).call("end_turn", {})


@pytest.mark.slow
def test_a_site_has_no_unfinished_person_no_times_and_no_day_still_to_come(capsys):
    rules = st.Rules(turns=2).model_dump(mode="json")
    cohort = Cohort("store", "people").prepare(
        2, seeds=[1, 2], consent="You may stop.", rules=rules
    )
    stays, quits = cohort.plan.links
    play(cohort, stays, 4)
    play(cohort, quits, 3)  # whose first day is seed 2
    run("baseline/tuned", [1, 2, 3])
    publish()
    assert sorted(each.seed for each in st.load("site")) == [2, 2, 3]
    assert not list(Path("site").rglob("*_s1_*")) and not list(Path("site").rglob("*cash*"))
    said = capsys.readouterr().out
    assert "1 participant(s) who have not finished" in said and "2 run(s) on days" in said
    assert main(["publish", "store", "site", "--spoilers"]) == 0
    assert st.verify("site/journals")["ok"].tolist() == [True] * 5
    assert files_with(stays, "site") and not files_with(quits, "site")
    today = cohort.consent_of(stays)["at"][:10]
    assert not [p for p in files_with(today, "site") if "human" in p.name or p.suffix == ".html"]
    assert not files_with("consent", "site/journals")
    with pytest.warns(UserWarning, match="counts once"):
        assert len(st.load(["store", "site"])) == len(st.load("store"))


THOUGHT = "PRIVATE thought: cider sells best in the rush,\nso I will wait for it."


@pytest.mark.parametrize("change", [lambda text: text[:30], str.title, json.dumps])
@pytest.mark.slow
def test_without_reasoning_none_survives_in_what_an_agent_wrote(providers, change):
    def notepad(stand):
        answer = stand.ask(f"Notes: {stand.memory.get('notes')}\n{stand.report_text}")
        stand.memory["notes"] = change(answer.reasoning)
        stand.call("jot_down", {"text": answer.reasoning[:40]})

    def blurting(chat):
        return chat.ask("Hello").reasoning[:40]

    providers.brain = lambda seen: Answer(text="Fine.", thinking=THOUGHT)
    run(st.Agent(notepad, providers.model("local")))
    talker = st.Agent(blurting, providers.model("local"))
    st.flow.run(talker, "bank-found-card", user="scripted", store="store", progress=False)
    publish(reasoning=False)
    assert not files_with("PRIVATE", "site") and not files_with("Private", "site")
    assert st.verify("site/journals")["ok"].all()


def test_publishing_removes_the_draft_that_a_kill_left(providers):
    run(providers.model("local"))
    abandoned = Path("site/.draftab12cd_4/journals")
    abandoned.mkdir(parents=True)
    (abandoned / "run.jsonl").write_text("Thinking it over.", "utf-8")
    publish(reasoning=False)
    assert not files_with("Thinking it over", "site")


def test_a_key_in_an_error_that_an_agent_passes_on_is_not_recorded(providers, monkeypatch):
    key = "sk-proj-Zq81mXw7Lk2Pd94TbVn0"
    monkeypatch.setenv("ANOTHER_API_KEY", key)

    def quoting(stand):
        stand.ask(f"10:00 My search failed: bad key {os.environ['ANOTHER_API_KEY']}")
        stand.call("get_status", {"why": os.environ["ANOTHER_API_KEY"]})

    agent = st.Agent(quoting, providers.model("local"))
    for _ in range(2):
        played = st.run(agent, rules={"turns": 2}, store="store", progress=False)[0]
    assert key not in played.path.read_text("utf-8") and len(providers.requests) == 2
    assert played.status == "finished" and st.verify("store")["ok"].all()
