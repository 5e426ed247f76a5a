"""What the dashboard's tests share."""

from contextlib import contextmanager
from pathlib import Path
from threading import Event

from normcascade.experiments.dashboard.playback import Playback

EXAMPLES = Path(__file__).parents[3] / "examples"
SMALL = {"steps": 8, "network.people": 100, "society.violation_rate": 0.02}
WORKPLACE = {
    "scenarios": EXAMPLES / "workplace_scenarios.csv",
    "ratings": EXAMPLES / "workplace_survey.csv",
}
EVERY_CONTROL = {
    "minds": "gemini-3-pro",
    "share": 0.6,
    "placement": "hubs",
    "setting": "workplace",
    "scenario": "ignores elderly housemates (2)",
    "person": "hub",
    "network.kind": "small world",
    "network.people": "80",
    "seed": "5",
    "gossip.credence": 0.9,
    "gossip.strong": 0.4,
    "gossip.weak": 0.1,
    "with_policy": "cooling off",
    "society.mechanisms": "remorse,deterrence,retaliation,victims,false_accusations",
}


def moments(playback):
    """Each hop from here to the end."""
    yield playback.moment
    while playback.can_go_on:
        playback.next_hop()
        yield playback.moment


def play(study):
    return Playback(study).start()


@contextmanager
def hold_a_request(server, after):
    """The loopback model answers so many more, and keeps the next waiting until the block ends.

    Gives an event that is set when that request has come."""
    held, released = Event(), Event()

    def hold(request):
        held.set()
        released.wait()
        return server.respond(request)

    server.script = [*[server.respond] * after, hold]
    try:
        yield held
    finally:
        released.set()


def rewrite_mind(study, old, new):
    """Change the mind of the fixture `chain_study`."""
    file = study.with_name("talker.py")
    file.write_text("from normcascade.scenarios.errors import InputError" + file.read_text())
    file.write_text(file.read_text().replace(old, new))
