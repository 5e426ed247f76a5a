"""The command as a user meets it: a real server, and a real browser without the internet."""

import re
import signal
import subprocess
import sys
import tomllib
from contextlib import contextmanager
from urllib.parse import urlsplit

import httpx
import pytest

from normcascade.experiments import load_study, run
from normcascade.experiments.dashboard.scene import lay_out
from normcascade.experiments.study.file import study_toml
from normcascade.sim.society.policies import POLICIES

from ...chromium import offline_chromium
from ...llm_fixtures import llm, server  # noqa: F401
from ...loopback_model import MODEL, answer, says
from .studies import SMALL, WORKPLACE, hold_a_request, play

# Runs the command, but reports and stops any attempt to reach another machine.
OFFLINE_COMMAND = """
import sys

def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        address = arguments[1] if event == "socket.connect" else arguments
        if isinstance(address, tuple) and address[0] != "127.0.0.1":
            print("The server called", address[0], flush=True)
            raise OSError("offline")

sys.addaudithook(watch)
from normcascade.experiments.cli import main
main()
"""
PATIENCE = 60_000  # milliseconds


@pytest.fixture(scope="module")
def expect():
    pytest.importorskip("solara_assets")
    api = pytest.importorskip("playwright.sync_api")
    api.expect.set_options(timeout=PATIENCE)
    return api.expect


@pytest.fixture(scope="module")
def browser(expect):
    with offline_chromium("127.0.0.1") as opened:
        yield opened


@contextmanager
def dashboard(browser, *arguments):
    """Gives a function that opens a tab. Fails on any outside request, error or dialog."""
    command = [sys.executable, "-c", OFFLINE_COMMAND, "dashboard", "--port", "0", *arguments]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    window, faults = browser.new_context(viewport={"width": 1280, "height": 720}), []
    window.set_default_timeout(PATIENCE)

    def check(request):
        parts = urlsplit(request.url)
        if parts.scheme not in ("data", "blob") and parts.hostname != "127.0.0.1":
            faults.append(request.url)

    def open_tab():
        tab = window.new_page()
        tab.on("websocket", check)
        tab.on("pageerror", faults.append)
        tab.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        tab.goto(address[0])
        for side in (0, 1):  # widgets of their own, which arrive after the page
            tab.locator(".society .story").nth(side).wait_for()
        return tab

    try:
        line = process.stdout.readline()
        address = re.search(r"http://127\.0\.0\.1:\d+", line)
        assert address, line
        window.on("request", check)
        window.on("response", lambda reply: reply.status >= 400 and faults.append(reply.url))
        yield open_tab
    finally:
        window.close()
        process.send_signal(signal.SIGINT)
        try:
            printed = process.communicate(timeout=30)[0]
        finally:
            process.kill()
    assert faults == []
    assert printed.strip() == ""


@pytest.fixture(scope="module")
def open_tab(browser):
    with dashboard(browser, "--set", "steps=40") as opens:
        yield opens


@pytest.fixture
def tab(open_tab):
    with open_tab() as opened:
        yield opened


def control(tab, label):
    return tab.get_by_label(label, exact=True)


def enter(tab, label, text):
    control(tab, label).fill(text)
    tab.keyboard.press("Enter")


def beside(tab, label):
    return tab.locator("fieldset > div", has=control(tab, label)).locator(".hint")


def press(tab, button):
    tab.get_by_role("button", name=button, exact=True).click()


def exported(tab):
    with tab.expect_download() as download:
        press(tab, "Export study file")
    return download.value.path()


def assert_fits(tab):
    """At 1280 by 720 without scrolling, with room left for the drawings; on a phone, in width."""
    tab.wait_for_function(
        """() => [...document.querySelectorAll(".dashboard :is(button, .legend, .plot, .notes)")]
            .map((part) => part.getBoundingClientRect())
            .every((box) => box.bottom <= 720 && box.right <= 1280)
            && document.querySelector(".drawing").clientHeight > 250"""
    )
    tab.set_viewport_size({"width": 360, "height": 740})
    tab.wait_for_function(
        """() => [...document.querySelectorAll(".dashboard :is(button, select, p, canvas)")]
            .every((part) => part.getBoundingClientRect().right <= 360)"""
    )
    tab.set_viewport_size({"width": 1280, "height": 720})


def test_the_first_screen_gives_the_act_the_sides_and_what_to_press(expect, tab):
    expect(tab.locator(".incident h2")).to_have_text("Person 85 leaves a friend's loan unpaid")
    expect(tab.locator(".incident")).to_contain_text("our model-written summary")
    expect(tab.locator(".society h2")).to_have_text(["human", "gpt-5.2"])
    expect(tab.locator(".about")).to_contain_text(["real people", "a language model"])
    expect(tab.locator(".guide")).to_contain_text("Press Play")
    expect(control(tab, "Act")).to_contain_text("keeps quiet about someone's infidelity (1)")
    expect(control(tab, "Policy").locator("option")).to_have_count(len(POLICIES) + 1)
    sanctions, others = tab.locator(".legend div").all_inner_texts()[:2]
    assert re.match(r"Sanctions\s*gossip", sanctions) and "praise" not in sanctions
    assert re.match(r"No sanction\s*do nothing", others)
    assert_fits(tab)


def test_a_tab_s_controls_give_the_numbers_of_run_and_survive_a_reload(expect, tab, open_tab):
    other = open_tab()
    untouched = other.locator(".when, .society, .total").all_inner_texts()
    control(tab, "Setting").select_option("workplace")
    expect(control(tab, "People")).to_have_value("210")
    expect(beside(tab, "Setting")).to_contain_text("People: 212.")
    control(tab, "Model").select_option("llama-4-scout")
    control(tab, "Policy").select_option("stranger shield")
    control(tab, "Act").select_option("ignores elderly housemates (2)")
    control(tab, "Believe hearsay").press("End")
    enter(tab, "People", "90")
    expect(tab.get_by_label("90 people")).to_have_count(2)
    before = exported(tab).read_text()

    tab.reload()
    expect(control(tab, "People")).to_have_value("90")
    expect(control(tab, "Policy")).to_have_value("stranger shield")
    expect(tab.locator(".incident h2")).to_contain_text("ignores elderly housemates")
    file = exported(tab)
    study = load_study(file)
    assert file.read_text() == before
    assert (study.setting, study.gossip.credence) == ("workplace", 1)

    press(tab, "To the end")
    totals = run(study, report=False).timeline.groupby("mind")["sanctions"].sum()
    expect(tab.locator(".chart").first.locator(".total")).to_contain_text(
        [f"{mind}: {totals[mind]:,} (" for mind in ("human", "llama-4-scout")]
    )
    press(tab, "Reset")
    expect(tab.locator(".when")).to_contain_text("Step 1 of 40")
    assert other.locator(".when, .society, .total").all_inner_texts() == untouched


def test_export_holds_what_the_controls_show_at_once_and_during_a_refusal(expect, tab):
    def people():
        return tomllib.loads(exported(tab).read_text())["network"]["people"]

    control(tab, "People").fill("300")
    assert people() == 300
    enter(tab, "People", "5")
    expect(tab.locator(".refusal")).to_contain_text("Change “People”. The last values that worked")
    assert people() == 5
    assert_fits(tab)
    enter(tab, "People", "<i>few</i>")
    expect(tab.locator(".refusal")).to_contain_text("“People” cannot be '<i>few</i>'")
    enter(tab, "People", "90")
    expect(tab.locator(".refusal")).to_have_text("")


def test_pause_stays_on_the_hop_that_shows_and_back_undoes_a_hop(expect, tab):
    when, first = tab.locator(".when"), tab.locator(".stage").inner_text()
    press(tab, "Next hop")
    expect(when).not_to_contain_text("incident 1 of 4 · hop 0")
    press(tab, "Back")
    expect(tab.locator(".stage")).to_have_text(first, use_inner_text=True)
    tab.clock.install()
    press(tab, "Play")
    expect(when).not_to_contain_text("incident 1 of")
    # In one script, so that no hop can come between the click and the reading.
    paused = tab.evaluate(
        """() => {
            const send = WebSocket.prototype.send;
            window.sent = [];
            WebSocket.prototype.send = function (data) {
                sent.push(String(data));
                send.call(this, data);
            };
            document.querySelector(".play").click();
            return document.querySelector(".when").textContent;
        }"""
    )
    expect(tab.locator(".play")).to_have_text("Play")
    tab.clock.fast_forward("01:00")
    enter(tab, "Find a person", "3")  # answered after all that was sent before
    expect(tab.locator(".story").first).to_contain_text("Person 3:")
    expect(when).to_have_text(paused)
    events = re.findall(r'"event":"(\w+)"', tab.evaluate("sent.join()"))
    assert "move" not in events[events.index("pause") :]


def test_a_person_is_reached_by_name_and_by_keyboard(expect, tab):
    story = tab.locator(".story").last
    enter(tab, "Find a person", "Zed")
    expect(tab.locator(".finder")).to_contain_text("Nobody is called “Zed”.")
    enter(tab, "Find a person", "person 12")
    expect(story).to_contain_text("Person 12:")
    tab.keyboard.press("Shift+Tab")
    expect(tab.get_by_role("application").last).to_be_focused()
    tab.keyboard.press("Escape")
    expect(story).to_contain_text("Click a person")
    tab.keyboard.press("ArrowDown")
    expect(story).to_contain_text("Person 85: Is the violator.")
    tab.keyboard.press("ArrowDown")
    expect(story).to_have_text(re.compile(r"Person (?!85:)"))


def test_another_host_name_is_refused(tab):
    assert httpx.get(tab.url, headers={"Host": "example.org"}, trust_env=False).status_code == 400


def test_mechanisms_are_ticked_and_what_can_do_nothing_says_so_beside_its_menu(expect, tab):
    control(tab, "Policy").select_option("mute")
    tab.locator("summary").click()
    control(tab, "none").check()
    control(tab, "memory").check()
    control(tab, "appeals").check()
    expect(beside(tab, "Policy").last).to_contain_text("nobody is muted. See “Mechanisms”.")
    expect(beside(tab, "Mechanisms")).to_contain_text("there is no penalty to appeal")
    expect(tab.locator(".notes")).not_to_contain_text("muted")
    assert load_study(exported(tab)).society.active[-2:] == ("avoidance", "appeals")
    control(tab, "authority").check()
    expect(tab.locator(".warning")).to_have_count(0)


def test_names_reasons_and_messages_stay_text(expect, browser, chain_study):
    with dashboard(browser, str(chain_study)) as opens:
        tab = opens()
        model = tab.locator(".society").last
        story, drawing = model.locator(".story"), model.locator("svg")
        expect(model.locator("h2")).to_have_text("<b>bold</b> $x$ {{ 1 + 1 }}")
        expect(tab.locator(".total").nth(1)).to_have_text("<b>bold</b> $x$ {{ 1 + 1 }}: 1")
        expect(tab.locator("output").last).to_have_text("0.005")
        press(tab, "Next hop")
        expect(story).to_have_text("<script>alert(2)</script> passed it on as: “<i>1</i> tellings”")
        playback, box = play(load_study(chain_study)), drawing.bounding_box()
        place = lay_out(playback.network)[list(playback.network.names).index("Dee")]
        x, y = place / 2.16 * min(box["width"], box["height"])
        drawing.click(position={"x": x + box["width"] / 2, "y": y + box["height"] / 2})
        expect(story).to_contain_text(re.compile(r"Dee: .* Has not heard of it"))
        press(tab, "Play")
        expect(story).to_contain_text("Was told: “<i>2</i> tellings”")
        expect(story).to_contain_text("<img src=x onerror=alert(1)> **because**")
        expect(tab.get_by_role("button", name="Next incident")).to_be_disabled()


@pytest.fixture
def live_study(server, llm, tmp_path):  # noqa: F811
    server.respond = lambda request: says(answer(request, "gossip"))
    keys = {"steps": 40, "gossip": {"strong": 0.3, "weak": 0}, "society.mechanisms": "none"}
    settings = llm(exact=True, retell=True, concurrency=1, input_price=1, output_price=10)
    study = load_study(minds=f"live:{MODEL}", llm=settings, **WORKPLACE, **SMALL | keys)
    (file := tmp_path / "study.toml").write_text(study_toml(study))
    return str(file)


def test_a_live_mind_retells_is_stopped_and_meets_the_default_cap(
    expect,
    browser,
    server,  # noqa: F811
    live_study,
):
    def reasons_at_length(request):
        reply = server.respond(request)
        reply.body["usage"]["completion_tokens"] = 600_000
        return reply

    with dashboard(browser, live_study) as opens:
        tab = opens()
        when, work = tab.locator(".when"), tab.locator(".work")
        expect(tab.locator(".about").last).to_contain_text("a language model")
        press(tab, "Next hop")
        expect(when).to_contain_text("hop 1")  # a widget of its own, which may update last
        expect(tab.locator(".story").last).to_contain_text("passed it on as: “It seemed right.”")
        showing = when.inner_text()
        with hold_a_request(server, after=10) as held:
            press(tab, "+30 steps")
            assert held.wait(PATIENCE / 1000)
            calls = len(server.requests)
            expect(work).to_contain_text(re.compile(r"Simulating steps: \d+ of 30"))
            press(tab, "Stop")
            expect(work).to_contain_text("Stopping")
        expect(work).to_have_count(0)
        expect(when).to_have_text(showing)
        assert len(server.requests) == calls

        server.script = [reasons_at_length]
        press(tab, "To the end")
        expect(tab.locator(".refusal")).to_contain_text("restart the dashboard with --max-cost")
        expect(when).to_have_text(showing)
        assert len(server.requests) == calls + 1


def test_a_live_mind_keeps_to_the_cap_of_the_command(expect, browser, server, live_study):  # noqa: F811
    with dashboard(browser, live_study, "--max-calls", "2") as opens:
        tab = opens()
        expect(tab.locator(".tally").last).to_contain_text("no answer")
        expect(tab.locator(".notes")).to_contain_text("over the cap")
        assert len(server.requests) == 2
