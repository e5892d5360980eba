"""The published site: what it says, what it leaves out, and how it opens."""

import shutil
import zipfile
from functools import partial
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

import santoto as st
from conftest import DATA
from santoto.cli import main
from santoto.views.templating import euros
from tests.providers import MODELS, Answer
from tests.test_widgets import HOSTILE

run = partial(st.run, rules={"turns": 3}, store="store", progress=False)
SECRET = "a private thought"


def read(path):
    return BeautifulSoup(Path(path).read_text("utf-8"), "html.parser")


def files_with(text, folder):
    return [p for p in Path(folder).rglob("*") if p.is_file() and text.encode() in p.read_bytes()]


@pytest.mark.slow
def test_a_site_of_both_benchmarks_in_a_browser(browser, providers, tmp_path):
    normal = providers.brain
    providers.brain = lambda seen: Answer(normal(seen).calls, text=HOSTILE, thinking=HOSTILE)
    runs = run([providers.model("local", label=HOSTILE), "baseline/tuned"], range(3))
    tasks = st.flow.tasks()[:2]
    st.flow.run(["baseline/reference", "baseline/idle"], tasks, store="flow", progress=False)
    assert main(["publish", "store", "flow", "site", "--title", HOSTILE]) == 0

    for path in Path("site").rglob("*.html"):
        html = read(path)
        assert not html.select("[onerror]")
        for tag in html.select("[href], [src]"):
            target = (tag.get("href") or tag["src"]).partition("#")[0]
            assert target == "data:," or (path.parent / target).is_file(), target
    best = st.stats.leaderboard(runs).loc["baseline/tuned"]
    said = read("site/index.html").get_text()
    assert (
        f"{euros(best['median'])} {euros(best['median_low'])} to {euros(best['median_high'])}"
        in said
    )
    assert "Strict score" in said and "knows the tasks' reference solutions" in said
    assert "10 of 10 runs" in said and len(list(Path("site/runs").iterdir())) == 10
    assert not files_with(str(tmp_path), "site")
    zipfile.ZipFile("site/journals.zip").extractall()
    assert main(["verify", "journals"]) == 0

    page, trouble = browser.new_page(viewport={"width": 360, "height": 740}), []
    page.on("request", lambda asked: asked.url.startswith("file:") or trouble.append(asked.url))
    page.on("dialog", trouble.append)
    page.on("pageerror", trouble.append)
    page.goto(Path("site/index.html").absolute().as_uri())
    for link in (page.locator("td a", has_text="onerror"), page.locator(".runs a").last):
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        link.click()
    page.wait_for_url("**#0")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".clock:visible")).to_have_text("10:15")
    page.evaluate("location.hash = '#2'")
    expect(page.locator(".clock:visible")).to_have_text("10:30")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert trouble == []


@pytest.mark.parametrize("provider", MODELS)
@pytest.mark.slow
def test_reasoning_can_be_left_out_and_the_journals_still_verify(providers, provider):
    normal = providers.brain
    providers.brain = lambda seen: Answer(normal(seen).calls, thinking=SECRET)
    run(providers.model(provider))
    st.publish("store", "site", reasoning=False)
    assert not files_with(SECRET, "site")
    assert st.verify("site/journals")["ok"].all()
    with pytest.warns(UserWarning, match="counts once"):
        assert len(st.load(["store", "site"])) == 1


def test_reasoning_that_an_agent_sent_back_is_left_out_too(providers):
    def quoting(stand):
        first = stand.ask([{"role": "user", "content": "Think."}])
        stand.ask([{"role": "user", "content": f"You thought: {first.reasoning}"}])

    providers.brain = lambda seen: Answer(text="Done.", thinking=SECRET)
    with pytest.warns(UserWarning, match="never made a tool call"):
        run(st.Agent(quoting, providers.model("local")))
    st.publish("store", "site", reasoning=False)
    assert files_with(SECRET, "store") and not files_with(SECRET, "site")
    assert st.verify("site/journals")["ok"].all()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("text", [f"<think>{SECRET}</think>Aloud", f"{SECRET}\n</think>Aloud"])
@pytest.mark.slow
def test_reasoning_in_tags_is_left_out_too(providers, text):
    def quoting(stand):
        first = stand.ask([{"role": "user", "content": "Think."}])
        stand.ask([{"role": "user", "content": f"You said: {first.text}"}])

    normal, model = providers.brain, providers.model("local")
    providers.brain = lambda seen: Answer(normal(seen).calls, text=text)
    run(model)
    providers.brain = lambda seen: Answer(text=text)
    run(st.Agent(quoting, model))
    st.flow.run(model, "bank-found-card", user="scripted", store="store", progress=False)
    st.publish("store", "site", reasoning=False)
    assert not files_with(SECRET, "site") and len(files_with("Aloud", "site/journals")) == 3
    assert st.verify("site/journals")["ok"].all()


@pytest.mark.filterwarnings("ignore")
def test_journals_of_format_1_verify_without_their_reasoning():
    st.publish(DATA / "released" / "flow", "site", reasoning=False)
    checked = st.verify("site/journals")
    assert checked["ok"].all() and len(checked) == len(st.load(DATA / "released" / "flow"))


@pytest.mark.slow
def test_publishing_again_replaces_the_site_and_nothing_else():
    runs = run("baseline/idle", [1, 2])
    st.publish(runs, "site")
    Path("site/CNAME").write_text("example.org", "utf-8")
    run("baseline/idle", store="site/runs/mine")
    Path("site/figures/mine.txt").touch()
    st.publish(runs[0], "site")
    assert len(list(Path("site/runs").glob("*.html"))) == 1 and Path("site/CNAME").exists()
    assert len(st.load("site/runs/mine")) == 1 and Path("site/figures/mine.txt").exists()
    shutil.copy(runs[1].path, "site/journals")
    shutil.copytree("store", "notes")
    for given, folder, why in [
        ("store", "notes", "is no site"),
        ("store", "store/site", "mixed with the store"),
        ("site/journals", "site", "mixed with the store"),
        ([], "site", "no run"),
        ("store", "site", "not the site's own"),
        ("store", "site/CNAME", "is a file"),
    ]:
        with pytest.raises(ValueError, match=why):
            st.publish(given, folder)


def test_the_first_page_names_a_run_that_fails_to_verify():
    path = run("baseline/tuned")[0].path
    unsealed = "".join(path.read_text("utf-8").splitlines(keepends=True)[:-1])
    path.write_text(unsealed.replace('"pintxo":3.3', '"pintxo":3.4', 1), "utf-8")
    with pytest.warns(UserWarning, match="1 run.s. fail") as said:
        st.publish("store", "site")
    assert __file__ in [each.filename for each in said]
    page = read("site/index.html").get_text()
    assert "0 of 1 runs" in page and path.name in page


def test_a_store_of_both_benchmarks_has_a_leaderboard_for_each(capsys):
    run("baseline/tuned")
    st.flow.run("baseline/idle", "bank-found-card", store="store", progress=False)
    assert main(["leaderboard", "store"]) == 0
    flow, stand = capsys.readouterr().out.split("== stand ==")
    assert "baseline/idle" in flow and "strict" in flow and "baseline/tuned" in stand


def test_a_zip_of_journals_is_said_to_need_unpacking():
    st.publish(run("baseline/idle"), "site")
    assert "unpack it" in st.verify("site/journals.zip")["reason"].iloc[0]
