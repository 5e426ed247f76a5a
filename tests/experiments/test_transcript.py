import re

import pytest
from markupsafe import escape

from normcascade.agents import Mind
from normcascade.agents.mind import Reaction
from normcascade.experiments import compare, load_result, run
from normcascade.scenarios import InputError


class Talker(Mind):
    def decide(self, situation):
        story = situation.scenario.text(situation.violator_gender)
        return Reaction("gossip", "It is\n\x1b[31mwrong.", f"<b>Listen: {story}")


class Silent(Mind):
    def decide(self, situation):
        return "do_nothing"


@pytest.fixture(scope="module")
def talked(tmp_path_factory):
    scenarios = tmp_path_factory.mktemp("acts") / "acts.csv"
    scenarios.write_text("id,male_text,female_text\n1,Tom jumps a queue.,Anna jumps a queue.\n")
    keys = {"gossip.strong": 0.5, "incidents": 6}
    return compare(minds=[Talker()], baseline=Silent(), scenarios=scenarios, **keys)


def test_a_transcript_has_everybody_who_learned_with_their_teller_and_words(talked):
    events = talked.events.query("mind == 'Talker' and incident == 3")
    lines = talked.transcript(3).splitlines()
    assert len(lines) == len(events) + 3
    assert events["hop"].max() > 0
    for event, line in zip(events.itertuples(), lines[2:-1], strict=True):
        learned = f"heard it from person {event.told_by} " if event.hop else "saw it"
        assert line.startswith(f"Person {event.person},")
        assert learned in line
        assert ("Reason: “It is [31mwrong.” Words: “<b>Listen:" in line) == event.heeded
        told = re.search(r"They told ([^.]*)", line)
        hearers = events.query("told_by == @event.person")["person"]
        assert re.findall(r"\d+", told[1] if told else "") == list(map(str, hearers))


def test_the_act_is_quoted_in_the_wording_of_its_violators_gender(talked):
    genders = talked.incidents.query("mind == 'Talker'")["violator_gender"]
    assert set(genders) == {"male", "female"}
    for incident, gender in enumerate(genders):
        story = talked.transcript(incident)
        assert ("Anna" in story, "Tom" in story) == (gender == "female", gender == "male")
    page, female = talked._page().html(), talked.example["violator_gender"][0] == "female"
    page = page[page.index("Under Talker.") : page.index("Under Silent.")]
    assert ("Anna" in page, "Tom" in page) == (female, not female)
    assert str(escape("<b>Listen")) in page


def test_any_incident_of_a_saved_comparison_can_be_told(tmp_path):
    saved = compare(minds="llama-4-scout", incidents=200, report=False).save(tmp_path, report=False)
    result = load_result(saved)
    for incident in (0, 150):
        row = result.incidents.query("mind == 'llama-4-scout'").iloc[incident]
        story = result.transcript(incident)
        assert f"summary of scenario {row['scenario']})" in story
        assert story.endswith(f"learned of it: {row['reach']}. Sanctions: {row['sanctions']}.")
    assert "under human\n" in result.transcript(0, "human")
    with pytest.raises(InputError, match="from 0 to 199"):
        result.transcript(200)
    with pytest.raises(InputError, match="llama-4-scout"):
        result.transcript(0, "llama")


def test_an_incident_that_cannot_be_replayed_says_how_to_keep_it():
    keys = {"minds": [Silent()], "incidents": 20, "report": False}
    with pytest.raises(InputError, match=r"stories=\[15\]"):
        compare(**keys).transcript(15, "human")
    assert "saw it" in compare(**keys, stories=[15]).transcript(15, "human")


def test_a_huge_story_is_not_kept_but_is_told_when_asked_for(monkeypatch):
    keys = {"minds": "gpt-5.2", "incidents": 50}
    usual = compare(**keys)
    monkeypatch.setattr("normcascade.experiments.analyses.stories.LONGEST_STORY", -1)
    lean = compare(**keys)
    assert set(usual.tables) - set(lean.tables) == {"stories", "example"}
    assert lean.transcript(0) == usual.transcript(0)


def test_in_a_society_over_time_nobody_saw_what_was_invented():
    keys = {
        "society.mechanisms": "authority,false_accusations",
        "society.false_accusations.rate": 0.01,
    }
    result = run(minds="gpt-5.2", steps=5, replicates=1, report=False, **keys)
    first = result.events.query("mind == 'gpt-5.2'").drop_duplicates("cause").set_index("cause")
    true, false = (
        result.transcript(first["incident"][c]) for c in ("spontaneous", "false_accusation")
    )
    assert "At step" in true
    assert "saw it" in true
    assert "falsely accused" in false
    assert "saw it" not in false
