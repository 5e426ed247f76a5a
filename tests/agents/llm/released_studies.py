"""Studies whose answers release b8f6b7e bought from the loopback server, and what they gave.

To write the fixtures, run with that release's Python: -m tests.agents.llm.released_studies
"""

import json
import shutil
import tempfile
from pathlib import Path

from normcascade.experiments import compare, survey

from ...loopback_model import MODEL, LoopbackModel

STORE = Path(__file__).parent / "fixtures" / "released.sqlite"
GAVE = STORE.with_suffix(".json")


def run_all(folder, rules, **llm):
    scenarios, template = folder / "scenarios.csv", folder / "prompt.txt"
    scenarios.write_text("id,male_text,female_text\n1,Tom jumps a queue.,Ann jumps a queue.\n")
    template.write_text("Read this: {scenario}\n{questions}")

    def surveyed(**keys):
        answers = survey(MODEL, scenarios=scenarios, **llm | keys).answers
        answers = answers.drop(columns=["text_hash", "format_version"], errors="ignore")
        return answers.to_csv(index=False, lineterminator="\n")

    def live(incidents, **keys):
        study = {"scenarios": scenarios, "incidents": incidents, "network": {"people": 30}}
        events = compare(
            minds=[f"live:{MODEL}"], report=False, llm=llm | keys, **rules | study
        ).events
        rows = events.dropna(subset="action")[["incident", "person", "action"]]
        return sorted(" ".join(map(str, row)) for row in rows.to_numpy())

    return {
        "default survey": surveyed(),
        "survey": surveyed(template=template, personas=["a nurse"], temperature=0.5),
        "survey with a limit": surveyed(max_tokens=999, samples=2),
        "shared": live(6, samples=2, personas=["a nurse", "a judge"]),
        "exact": live(4, exact=True),
    }


if __name__ == "__main__":
    with LoopbackModel() as server, tempfile.TemporaryDirectory() as scratch:
        store = Path(scratch) / "answers.sqlite"
        gave = run_all(Path(scratch), {}, api_base=server.address, store=store)
        GAVE.write_text(json.dumps({"address": server.address, "gave": gave}) + "\n")
        shutil.copy(store, STORE)
