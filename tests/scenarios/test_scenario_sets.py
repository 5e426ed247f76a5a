import gzip
import re
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

from normcascade.scenarios import scenario_sets
from normcascade.scenarios.cells import FOUNDATIONS
from normcascade.scenarios.errors import InputError
from normcascade.scenarios.ratings import human_ratings
from normcascade.scenarios.scenario_sets import BUNDLED_FILE, load_scenarios, with_texts
from normcascade.scenarios.vocabulary import Scenario


def summary(ids):
    """Our own sentences in the layout of the published summary."""
    rows = (
        f'{n},"Tom is late, again. ",Anna is late.,sancticity-degradation,{case},0.25\n'
        for n in ids
        for case in ("acq_would", "acq_should")
    )
    header = "ID,stimuli-male,stimuli-female,moral_foundation,case,llm_intervene_prop\n"
    return (header + "".join(rows)).encode()


def published():
    header = summary("")
    return header + b"".join(
        summary([s.id]).removeprefix(header).replace(b"sancticity", s.foundation.encode())
        for s in human_ratings().scenarios
    )


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    served = SimpleNamespace(body=summary("12"), status=200, length=None, requests=0)
    served.headers, served.redirects = {}, {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            served.requests += 1
            if self.path in served.redirects:
                status, location = served.redirects[self.path]
                self.send_response(status)
                self.send_header("Location", location)
                return self.end_headers()
            self.send_response(served.status)
            for header in served.headers.items():
                self.send_header(*header)
            if served.length:
                self.send_header("Content-Length", str(served.length))
            self.end_headers()
            return self.wfile.write(served.body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        served.url, served.server = f"http://127.0.0.1:{server.server_port}/summary.csv", server
        monkeypatch.setenv("NORMCASCADE_SCENARIOS_URL", served.url)
        monkeypatch.setenv("NORMCASCADE_CACHE", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield served
        server.shutdown()


def test_the_texts_are_downloaded_once(mirror):
    first = load_scenarios("normreact")
    assert first[0] == Scenario(
        "normreact", "1", "sanctity", "Tom is late, again.", "Anna is late."
    )
    assert load_scenarios("normreact") == first
    assert mirror.requests == 1


def test_the_published_sample_by_address_and_by_path(mirror, shared):
    path = shared / "normreact" / "samples" / "case_scenario_intervention_summary.csv"
    mirror.body = path.read_bytes()
    scenarios = load_scenarios("normreact")
    assert len(scenarios) == 36
    assert scenarios == load_scenarios(str(path))
    rated = {(s.key, s.foundation) for s in human_ratings().scenarios}
    assert {(s.key, s.foundation) for s in scenarios} <= rated


@pytest.mark.parametrize(
    "fault",
    [
        {"status": 404},
        {"length": 10_000},
        {"body": b""},
        {"body": b"<html>Sign in to the network</html>\n"},
        {"body": b"id,text\n1,Another file.\n"},
        {"body": summary("12")[:-2]},
        {"body": b"".join(summary("12").splitlines(keepends=True)[:-1])},
        {"body": summary("12").replace(b"stimuli-female", b"wording-f")},
        {"body": summary("12").decode().encode("utf-16") + b"\n"},
        # Cut between two scenarios, where only the protocol shows it.
        {"body": summary("1"), "length": len(summary("12"))},
        {
            "body": b"%x\r\n%s\r\n" % (len(summary("1")), summary("1")),
            "headers": {"Transfer-Encoding": "chunked"},
        },
        {"body": gzip.compress(summary("12"))[:-30], "headers": {"Content-Encoding": "gzip"}},
        {"redirects": {"/summary.csv": (302, "/summary.csv")}},
    ],
    ids=range(13),
)
def test_a_bad_download_is_never_cached(mirror, tmp_path, fault):
    vars(mirror).update(fault)
    with pytest.raises(InputError, match="could not be downloaded"):
        load_scenarios("normreact")
    assert not list(tmp_path.iterdir())
    vars(mirror).update(body=summary("12"), status=200, length=None, headers={}, redirects={})
    assert len(load_scenarios("normreact")) == 2


def test_redirects_and_compression_are_followed(mirror):
    moved = mirror.url.replace("summary.csv", "moved")
    mirror.redirects = {"/summary.csv": (301, moved), "/moved": (307, "/file?token=1")}
    mirror.body, mirror.headers = gzip.compress(mirror.body), {"Content-Encoding": "gzip"}
    assert len(load_scenarios("normreact")) == 2
    assert mirror.requests == 3


def test_a_file_that_changes_on_the_server_does_not_change_a_study(mirror):
    first = load_scenarios("normreact")
    mirror.body = mirror.body.replace(b"late", b"rude")
    assert load_scenarios("normreact") == first


@pytest.mark.parametrize("damaged", [b"", summary("1"), summary("12").replace(b"late", b"hate")])
def test_a_damaged_copy_is_downloaded_again(mirror, tmp_path, damaged):
    first = load_scenarios("normreact")
    next(tmp_path.glob("*.csv")).write_bytes(damaged)
    assert load_scenarios("normreact") == first


def test_a_copy_that_the_release_cached_needs_no_download(mirror, tmp_path):
    first = load_scenarios("normreact")
    next(tmp_path.glob("*.sha256")).unlink()
    assert load_scenarios("normreact") == first
    assert mirror.requests == 1


def test_the_published_address_must_give_the_foundations_that_were_rated(mirror, monkeypatch):
    monkeypatch.setattr(scenario_sets, "PUBLISHED_URL", mirror.url)
    mirror.body = published().replace(b"care", b"loyalty")
    with pytest.raises(InputError, match="another file"):
        load_scenarios("normreact")


def test_the_published_address_must_give_every_rated_scenario(mirror, monkeypatch):
    monkeypatch.setattr(scenario_sets, "PUBLISHED_URL", mirror.url)
    with pytest.raises(InputError, match="cut off"):
        load_scenarios("normreact")
    mirror.body = published()
    assert len(load_scenarios("normreact")) == 442


def test_another_file_never_replaces_a_damaged_copy(mirror, tmp_path):
    load_scenarios("normreact")
    next(tmp_path.glob("*.csv")).write_bytes(b"")
    mirror.body = mirror.body.replace(b"late", b"rude")
    with pytest.raises(InputError, match="another file"):
        load_scenarios("normreact")


def test_offline_the_message_says_how_to_bring_the_texts(mirror):
    mirror.server.shutdown()
    mirror.server.server_close()
    with pytest.raises(InputError, match=re.escape(mirror.url)) as refusal:
        load_scenarios("normreact")
    path = Path(re.search(r"save it as (.+), and", str(refusal.value))[1])
    path.write_text("id,text\n1,Another file.\n")
    with pytest.raises(InputError, match="another file"):
        load_scenarios("normreact")
    path.write_bytes(summary("12"))
    assert len(load_scenarios("normreact")) == 2


def test_with_texts_fills_only_what_is_missing(mirror):
    own = Scenario("own", "1", "", "He is late.", "She is late.")
    assert with_texts([own, Scenario("bundled", "care-01")])[0] == own
    assert mirror.requests == 0
    assert with_texts([Scenario("normreact", "2")])[0].female_text == "Anna is late."
    for textless in (Scenario("own", "1"), Scenario("normreact", "3")):
        with pytest.raises(InputError, match="has no text"):
            with_texts([textless])


def test_the_bundled_set_is_balanced_and_differs_by_gender_alone():
    scenarios, table = load_scenarios("bundled"), pd.read_csv(BUNDLED_FILE)
    assert Counter(s.foundation for s in scenarios) == dict.fromkeys(FOUNDATIONS, 14)
    assert set(table["origin"]) == {"model-written"}
    assert table.groupby("foundation")["severity"].nunique().eq(4).all()
    pronouns = re.compile(r"^\w+|\b(he|she|his|him|her)\b")
    for scenario in scenarios:
        assert scenario.male_text != scenario.female_text
        assert pronouns.sub("", scenario.male_text) == pronouns.sub("", scenario.female_text)


def own_file(folder, text):
    (folder / "mine.csv").write_text(text)
    return load_scenarios(str(folder / "mine.csv"))


@pytest.mark.parametrize("header", ["id,text", "Scenario,Text", "ID,Scenario"])
def test_one_text_serves_both_genders(tmp_path, header):
    scenarios = own_file(tmp_path, f"{header}\n01,Sam is late.\n")
    assert scenarios == (Scenario("own", "1", "", "Sam is late.", "Sam is late."),)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,text\n1,a\n1,b\n", "row 3: id '1' already"),
        ("id,text\n1,a\n2,\n", "row 3: text is empty"),
        ("id,male_text\n1,a\n", "no column 'female_text'"),
        ("id,story\n1,a\n", "no column 'text'"),
        ("text\na\n", "no column 'id'"),
        ("id,text,victim\n1,a,Anna\n", "row 2: column victim: .*strong, weak, stranger or none"),
        ("id,text,severity\n1,a,0\n2,b,5\n", "row 3: column severity: .*Rescale"),
        ("id,text,victim\n1,a,weak\n1,a,none\n", "row 3: scenario '1' has another victim"),
    ],
)
def test_refusals(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        own_file(tmp_path, text)


def details(scenarios):
    return [(s.gist, s.victim, s.severity) for s in scenarios]


def test_gist_victim_and_severity_are_optional_columns(tmp_path):
    text = 'id,text,Gist,Victim,Severity\n1,a,is late,Weak,"0,25"\n2,b,,none,0\n3,c,,NA,\n'
    scenarios = own_file(tmp_path, text)
    assert details(scenarios) == [("is late", "weak", 0.25), ("", None, 0), ("", None, None)]
    assert details(with_texts(scenarios)) == details(scenarios)
    assert {s.severity for s in load_scenarios("bundled")} == {0, 1 / 3, 2 / 3, 1}


def test_normreact_scenarios_carry_our_labels_unless_the_file_has_its_own(mirror, tmp_path):
    gist = "keeps quiet about someone's infidelity"
    assert details(load_scenarios("normreact"))[0] == (gist, "weak", None)
    own = own_file(tmp_path, "scenario_set,id,text,victim\nnormreact,1,a,none\n")
    assert details(own) == [(gist, None, None)]
    assert details(with_texts([Scenario("normreact", "1", severity=0)])) == [(gist, "weak", 0)]
