"""People playing by link: their cohort, its statistics, and the server in a real browser."""

import json
import re
import shutil
import signal
import sys
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import urlopen
from uuid import uuid4

import numpy as np
import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

import santoto as st
from conftest import DATA
from santoto.cli import main
from santoto.stand.rules import Rules
from santoto.stand.runs.cohort import Cohort
from santoto.widgets.app import DOUBLE_CLICK_SECONDS
from santoto.widgets.play import Participant
from tests.lab import assert_in_view, picture
from tests.served import Proxy, served
from tests.test_widget_use import finish, quick_clicks, text_of  # noqa: F401
from tests.test_widgets import HOSTILE

RULES = Rules(base="fair", turns=2)
TRY_TO_RUN_CODE = """async code => {
    const id = JSON.parse(document.getElementById("jupyter-config-data").textContent).kernelId;
    const socket = new WebSocket(`ws://${location.host}/api/kernels/${id}/channels?session_id=t`);
    await new Promise(done => socket.onopen = done);
    const send = (msg_type, content) => socket.send(JSON.stringify({
        header: {msg_id: msg_type, msg_type, session: "t", username: "", version: "5.3"},
        parent_header: {}, metadata: {}, content, channel: "shell"}));
    send("execute_request", {code, silent: false});
    send("kernel_info_request", {});
    await new Promise(done => socket.onmessage = event =>
        JSON.parse(event.data).parent_header.msg_id == "kernel_info_request" && done());
}"""


def cohort(participants=3, **chosen):
    plan = {"rules": RULES.model_dump(mode="json"), "seeds": [771, 772]} | chosen
    return Cohort("store", "people").prepare(participants, **plan)


def play_all(people):
    for crew, secret in enumerate(people.plan.links.values(), start=1):
        screen = Participant(people, secret)
        for _ in people.plan.seeds:
            screen.staff.crews["serve"].value = screen.staff.crews["fry"].value = 1
            screen.prices.fields["pintxo"].value = str(crew)
            finish(screen)
            screen.next.click()


def test_a_participant_consents_practises_and_plays_with_no_hint(monkeypatch):
    monkeypatch.setattr(
        "santoto.stand.runs.cohort.CODE_LETTERS", "BCD"
    )  # digits could spell a seed
    people = cohort(practice=770, consent=HOSTILE)
    code, secret = list(people.plan.links.items())[1]
    screen = Participant(people, secret)
    assert HOSTILE in text_of(screen) and not hasattr(screen, "session")
    screen.agree.click()
    seen = []
    for title in ("Practice day", "Day 1 of 2", "Day 2 of 2"):
        screen = Participant(Cohort("store", "people").read(), secret)
        if seen:  # a reload keeps the score in view
            assert text_of(screen) == seen[-1] and "Your score" in seen[-1]
            screen.next.click()
        assert title in text_of(screen)
        seen.append(text_of(screen))
        finish(screen)
        seen.append(text_of(screen))
    assert "Thank you" in seen[-1] and text_of(Participant(people, secret)) == seen[-1]
    assert not re.search(r"77\d|reference|baseline|[Rr]egret", " ".join(seen))
    runs = st.load("store")
    rows = runs.table[["player", "participant", "seed", "day"]].to_numpy().tolist()
    assert rows == [["human/people", code, 771, 2], ["human/people", code, 772, 1]]
    assert runs.table["decision_seconds"].notna().all() and runs[0].header["consent"]["at"]
    assert st.verify(runs)["ok"].all()


def test_a_failure_tells_a_participant_of_no_file(caplog):
    people = cohort()
    screen = Participant(people, next(iter(people.plan.links.values())))
    screen.session.path.mkdir()
    screen.end.click()
    assert "could not be saved" in screen.status.value and "771" not in screen.status.value
    assert screen.code in caplog.text and screen.session.path.name in caplog.text


def test_a_turn_that_was_not_saved_is_not_shown_as_played(monkeypatch):
    def full(*_):
        raise OSError("No space left on device")

    people = cohort()
    screen = Participant(people, next(iter(people.plan.links.values())))
    with monkeypatch.context() as patch:
        patch.setattr("santoto.store.journal.FileJournal._put", full)
        screen.end.click()
    assert "could not be saved" in screen.status.value and "10:00" in screen.heading.value
    screen.end.click()
    assert screen.status.value == "" and "10:15" in screen.heading.value


def test_one_command_withdraws_a_participant_wholly(capsys):
    people = cohort(practice=770, consent="Yes?")
    (gone, secret), (stays, its_secret), (last, _) = people.plan.links.items()
    screen, other = Participant(people, secret), Participant(people, its_secret)
    for each in (screen, other):
        each.agree.click()
        finish(each)
        each.next.click()
        each.end.click()
    screen.session.path.rename("store/renamed.jsonl")
    days = [people.next_game(code).header.key for code in (stays, last)]

    assert main(["withdraw", gone.lower(), "--store=store"]) == 0
    assert "2 game(s)" in capsys.readouterr().out
    screen.end.click()
    assert "no game here" in screen.status.value
    files = [path for path in Path("store").rglob("*") if path.is_file()]
    assert not [path for path in files if gone in path.name + path.read_text("utf-8")]
    people = Cohort("store", "people").prepare(3)  # the first command, given again
    assert list(people.plan.links) == [stays, last] and people.code_for(secret) is None
    assert [people.next_game(code).header.key for code in (stays, last)] == days
    assert people.next_game(stays).game.turn == 1
    assert main(["withdraw", gone, "--store=store"]) == 2


def test_a_secret_typed_by_hand_is_no_link():
    people = cohort()
    file = people.folder / "cohort.json"
    code, secret = next(iter(people.plan.links.items()))
    file.write_text(file.read_text("utf-8").replace(secret, "withdrawn"), "utf-8")
    assert people.read().code_for("withdrawn") is None
    assert main(["withdraw", code, "--store=store"]) == 0


def test_only_serving_needs_voila(monkeypatch, capsys):
    code = next(iter(cohort().plan.links))
    monkeypatch.setitem(sys.modules, "voila.app", None)
    for name in ("santoto.serve", "santoto.commands"):
        monkeypatch.delitem(sys.modules, name, raising=False)
    assert main(["serve", "--port=-1"]) == 2 and "pip install" in capsys.readouterr().err
    assert main(["withdraw", code, "--store=store"]) == 0


def test_a_cohort_is_one_player_with_its_participants_as_n():
    play_all(cohort())
    st.run("baseline/tuned", [771, 772], rules=RULES, store="store", progress=False)
    runs = st.load("store")
    board = st.stats.leaderboard(runs)
    assert board["n"].to_dict() == {"baseline/tuned": 2, "human/people": 3}
    assert "3 participants" in st.plots.caption(st.plots.leaderboard(runs))


KIT = {"origin": "santoto", "sampling_unit": "seed"}


def test_a_day_left_unfinished_does_not_lift_the_cohort():
    """The script beats every person on both days. The rich day has one game more."""
    scores = [("people", "a", 0, 351), ("people", "b", 0, 351), ("people", "c", 0, 279)]
    scores += [("people", "a", 1, 70), ("people", "b", 1, 72)]
    scores += [("script", None, 0, 357), ("script", None, 1, 81)]
    table = pd.DataFrame(scores, columns=["player", "participant", "seed", "score"]).assign(**KIT)
    board = st.stats.leaderboard(table)
    assert board.loc["people", "median"] < board.loc["script", "median"] == 219
    assert "collapsed" not in board.loc["people", "note"]
    table = table.assign(
        turn=0, cash=table["score"], queue=table["score"], lost_server=table["score"]
    )
    for ax in st.plots.cash(table), st.plots.day(table, "queue"):
        drawn = st.plots.numbers(ax).set_index("player")["median"]
        assert drawn["people"] < drawn["script"]
    assert st.plots.numbers(st.plots.lost(table))["lost"].tolist() == pytest.approx([219, 199])


def test_a_participant_sees_no_rule_that_a_model_is_not_told():
    rules = Rules(base="fair", turns=2, elasticity=4, max_ratio=2).model_dump(mode="json")
    people = cohort(rules=rules, rules_label="elastic")
    screen = Participant(people, next(iter(people.plan.links.values())))
    assert "fair with turns=2, …" in text_of(screen) and "elastic" not in text_of(screen)
    finish(screen)
    assert st.load("store").table["rules"].tolist() == ["elastic"]


@pytest.mark.slow
@pytest.mark.parametrize("days", [1, 3])
def test_a_cohorts_interval_allows_for_who_took_part(days):
    """People differ far more than days do, so counting their games as independent covers little."""
    rng, covered = np.random.default_rng(0), []
    for _ in range(100):
        scores = rng.normal(3000, 400, (12, 1)) + rng.normal(0, 40, (12, days))
        table = pd.DataFrame(scores).stack().rename_axis(["participant", "seed"])
        row = st.stats.leaderboard(
            table.reset_index(name="score").assign(player="people", **KIT)
        ).iloc[0]
        covered.append(row["median_low"] < 3000 < row["median_high"])
    assert row["n"] == 12 and np.mean(covered) >= 0.9


def test_a_cohort_keeps_its_links_and_its_settings():
    links = cohort().plan.links
    more = Cohort("store", "people").prepare(5).plan.links
    assert len(more) == 5 and links.items() <= more.items()
    with pytest.raises(ValueError, match="other settings for seeds"):
        cohort(seeds=[1])


def test_a_stored_cohort_goes_on():
    shutil.copytree(DATA / "cohort", "store")
    people = Cohort("store", "people").read()
    session = people.next_game(next(iter(people.plan.links)))
    assert (session.header.day, session.game.turn) == (2, 1)


@pytest.mark.parametrize(
    ("flags", "why"),
    [
        ("", "Give --participants and --seeds"),
        ("--participants 2 --seeds 1-2 --practice 2", "practice day"),
        ("--participants 0 --seeds 1", "from 1 to 1000"),
        ("--participants 2 --seeds 0-999999999", "at most 100 days"),
        ("--participants 2 --seeds 1 --name ../x", "cohort's name"),
        ("--participants 2 --seeds 1 --consent no.txt", "no such file"),
    ],
)
def test_bad_flags_are_explained(flags, why, capsys):
    assert main(["serve", "--port=0", *flags.split()]) == 2
    assert why in capsys.readouterr().err and not Path("runs").exists()


@pytest.mark.slow
def test_in_a_browser_through_a_reload_and_a_restart(browser):
    Path("short.yml").write_text("base: fair\nturns: 3\n", "utf-8")
    Path("consent.txt").write_text("Se guardarán tus decisiones.", "cp1252")
    flags = "--participants=2 --seeds=5 --rules=short.yml --consent=consent.txt --store=store"
    page, requests = browser.new_page(viewport={"width": 1366, "height": 650}), []
    page.on("request", lambda request: requests.append(request.url))
    clock, end = page.locator(".tiles b").first, page.get_by_role("button", name="End turn")

    def end_turn(until):
        expect(end).to_be_visible()
        page.wait_for_timeout(1000 * DOUBLE_CLICK_SECONDS + 100)
        end.click()
        expect(page.locator(".santoto")).to_contain_text(until)

    with served("--port=0", *flags.split(), terminal="terminal") as (server, links):
        (code, link), (_, other) = links.items()
        home = f"http://{urlsplit(link).netloc}"
        assert urlsplit(link).hostname == "127.0.0.1"
        for path in ("/", "/play/0", "/voila/files/santoto.ipynb", "/api/kernels", "/voila/tree"):
            with pytest.raises(HTTPError, match="404"):
                urlopen(home + path)
        page.goto(link)
        expect(page.locator(".consent")).to_have_text("Se guardarán tus decisiones.")
        page.get_by_role("button", name="I agree").click()
        page.set_viewport_size({"width": 390, "height": 800})
        assert_in_view(page.locator(".unstaffed p, .staff button"))
        picture(page, "phone-first")
        page.set_viewport_size({"width": 1366, "height": 650})
        end_turn("10:15")
        expect(page.locator(".report ol")).to_be_hidden()
        assert page.evaluate("document.documentElement.scrollHeight") <= 650
        page.evaluate(TRY_TO_RUN_CODE, f"open({json.dumps(str(Path('ran').absolute()))}, 'w')")
        page.set_viewport_size({"width": 390, "height": 800})
        page.locator(".shopping").get_by_label("bread").fill("2")
        page.get_by_role("button", name="Send").click()
        expect(page.locator(".shopping .alert")).to_contain_text("Press again")
        assert_in_view(page.locator(".shopping :is(.alert, button)"))
        picture(page, "phone-late")
        page.reload()
        expect(clock).to_have_text("10:15")
        assert not Path("ran").exists()
        kernels = psutil.Process(server.pid).children
        for _ in range(4):  # as a chat app does, to preview it
            assert urlopen(link).status == 200
        stranger = browser.new_page()
        stranger.goto(other)
        expect(stranger.locator(".consent")).to_be_visible()
        assert code not in stranger.content()
        picture(stranger, "consent")
        stranger.close()
        assert urlopen(f"{link}?play").read()  # a preview that runs scripts
        end_turn("10:30")
        for _ in range(100):
            if len(kernels()) <= 2:  # the owner's, and that preview's
                break
            page.wait_for_timeout(300)
        assert len(kernels()) == 2
        server.send_signal(signal.SIGINT)  # Ctrl+C
        assert_in_view(page.locator(".cut-off button"))
    with served("--store=store", terminal="terminal") as (_, again):
        assert again == links
        with pytest.raises(HTTPError, match="404"):  # as an old page asks for its kernel
            urlopen(f"{home}/api/kernels/{uuid4()}/channels")
        page.get_by_role("button", name="Reload").click()
        end_turn("Thank you")
        expect(page.get_by_text(code, exact=True)).to_have_css("white-space", "nowrap")
    assert Path("terminal").read_text("utf-8") == ""
    assert all(url.startswith((home, "data:", "blob:")) for url in requests)
    assert st.load("store").table[["participant", "calls"]].to_numpy().tolist() == [[code, 3]]


@pytest.mark.slow
def test_on_a_phone_behind_a_proxy_with_https(browser):
    flags = "--port=0 --participants=1 --seeds=4 --rules=varied --language=es --store=store"
    phone = {"viewport": {"width": 390, "height": 664}, "is_mobile": True, "has_touch": True}
    page = browser.new_page(ignore_https_errors=True, **phone)
    end, clock = page.get_by_role("button", name="Terminar turno"), page.locator(".tiles b").first
    with served(*flags.split(), terminal="terminal") as (_, links):
        ((code, link),) = links.items()
        session = Cohort("store", "people").read().next_game(code)
        fair = session.rules.fair
        busiest = max(
            range(1, 30), key=lambda t: (bool(fair.notices(t, t)), len(fair.notices(0, t)))
        )
        laptop = browser.new_page(viewport={"width": 1366, "height": 768})
        laptop.goto(link)
        assert_in_view(laptop.locator(".report li, .report summary, .card"))
        picture(laptop, "served-first")
        laptop.close()
        for _ in range(busiest - 1):
            session.call("end_turn")
        with Proxy(urlsplit(link).port) as proxy:
            page.goto(proxy.url + urlsplit(link).path)
            assert_in_view(end)
            assert page.evaluate("document.documentElement.scrollWidth") == 390
            for button in page.locator(".santoto button:visible").all():
                assert min(button.bounding_box()[side] for side in ("width", "height")) >= 44

            for station in range(3):  # the last of which asks for more workers than are free
                page.locator(".staff .line").nth(station).get_by_role("button", name="3").tap()
            assert_in_view(page.locator(".staff .alert"))
            picture(page, "phone-refusal")
            page.locator(".prices input").last.fill("4..5")
            end.tap()
            expect(page.locator(".finish .alert")).to_be_visible()
            assert_in_view(page.locator(".prices :is(.alert, input)"))
            picture(page, "phone-price")
            bread = page.locator(".shopping").get_by_label("pan")
            send = page.get_by_role("button", name="Enviar")
            bread.fill("2")
            end.tap()
            expect(page.locator(".finish .alert")).to_contain_text("no se ha enviado")
            assert_in_view(send)
            bread.fill("80")
            send.tap()
            assert_in_view(page.locator(".shopping .alert", has_text="77,00"))
            end.tap()
            expect(page.locator(".finish .alert")).to_be_visible()
            assert_in_view(page.locator(".finish .alert, .shopping :is(.alert, button)"))
            picture(page, "phone-unsent")
            page.get_by_role("button", name="Vaciar").tap()
            end.tap()
            expect(clock).to_have_text(session.rules.time(busiest))
            assert_in_view(page.locator(".report > :first-child p, .tiles, .finish button"))
            expect(page.locator(".tiles")).to_contain_text(re.compile(r"\d,\d\d\s€\s*Fama"))
            picture(page, "phone-turn")

            proxy.passes_sockets = False
            assert_in_view(page.get_by_role("button", name="Recargar"))
            picture(page, "phone-cut")
            page.wait_for_timeout(4_500)
            expect(page.locator(".cut-off")).to_be_visible()
            proxy.passes_sockets = True
            expect(page.locator(".cut-off")).to_be_hidden()

            page.set_viewport_size({"width": 1366, "height": 650})
            page.get_by_text("Cómo se juega").click()
            page.get_by_text("Las reglas completas").scroll_into_view_if_needed()
            assert_in_view(page.locator(".report > :first-child p"))
            picture(page, "served-laptop")
            session.path.rename("moved")
            session.path.mkdir()
            end.click()
            assert_in_view(page.locator(".finish .alert", has_text="No se ha podido guardar"))
    assert re.search(f"could not save for {code}: .*directory", Path("terminal").read_text("utf-8"))
