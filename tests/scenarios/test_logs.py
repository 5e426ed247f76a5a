import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from normcascade.scenarios.errors import InputError
from normcascade.scenarios.logs import read_log

LOGS = Path(__file__).parent / "fixtures" / "logs"
RECORDS = [json.loads(line) for line in (LOGS / "agent_log.jsonl").read_text().splitlines()]
TEXTS = [
    "That was a rotten thing to do, and you know it.",
    "do_nothing",
    "Have you all heard what the baker did?",
]


def written(folder, name, content):
    (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return folder / name


def database(path, **tables):
    with closing(sqlite3.connect(path)) as connection:
        for name, records in tables.items():
            pd.DataFrame(records).to_sql(name, connection, index=False)
    return path


def test_the_same_log_reads_alike_in_every_format(tmp_path):
    (tmp_path / "log.jsonl.gz").write_bytes(gzip.compress((LOGS / "agent_log.jsonl").read_bytes()))
    pd.DataFrame(RECORDS).to_csv(tmp_path / "log.csv", index=False)
    columns = {
        LOGS / "agent_log.jsonl": "info.content",
        tmp_path / "log.jsonl.gz": "info.content",
        tmp_path / "log.csv": "info.content",
        written(tmp_path, "list.json", json.dumps(RECORDS, indent=2)): "info.content",
        written(tmp_path, "run.json", {"seed": 1, "steps": [{"events": RECORDS}]}): (
            "steps.events.info.content"
        ),
        database(tmp_path / "log #1?.db", trace=RECORDS): "trace.info.content",
    }
    for path, column in columns.items():
        for given in (None, "Info.Content", column):
            log = read_log(path, given)
            assert (list(log["text"]), log.attrs["column"], list(log)) == (TEXTS, column, ["text"])


def test_a_database_with_odd_names_is_read_and_left_as_it_was(tmp_path):
    name = 'x"; drop table trace; --'
    path = database(tmp_path / "log.db", **{"trace": RECORDS, name: [{"content": "I tell all."}]})
    before = path.read_bytes()
    with pytest.raises(InputError, match=r"several columns.*--column: trace\.info\.content, x"):
        read_log(path, None)
    with pytest.raises(InputError, match="several columns that end in"):
        read_log(path, "content")
    assert list(read_log(path, f"{name}.content")["text"]) == ["I tell all."]
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


def test_two_plausible_columns_are_a_question(tmp_path):
    with pytest.raises(InputError, match=r"--column: message, reason\."):
        read_log(LOGS / "two_text_columns.csv", None)
    assert read_log(LOGS / "two_text_columns.csv", "message")["text"].iloc[0] == "I walk away"
    unnamed = written(tmp_path, "log.csv", "did,reason\nI walk away,He was rude\n")
    with pytest.raises(InputError, match=r"--column: did, reason\."):
        read_log(unnamed, None)


def test_a_star_takes_every_agent_and_the_nearest_tie_goes_with_each_text(tmp_path):
    step = {"tie": "weak", "Ann": {"says": "I leave."}, "Bo": {"says": "Stop!", "tie": "strong"}}
    log = read_log(written(tmp_path, "log.json", {"0": step, "1": step}), "*.says")
    assert log.to_numpy().tolist() == [["I leave.", "weak"], ["Stop!", "strong"]] * 2
    assert list(log.index) == [1, 1, 2, 2]


def test_a_reply_that_is_itself_json_is_kept_beside_plain_ones(tmp_path):
    texts = ["I walk away", '{"action": "gossip"}']
    log = read_log(written(tmp_path, "log.json", [{"reply": text} for text in texts]), None)
    assert list(log["text"]) == texts


def test_only_one_of_our_actions_stands_in_for_a_missing_text(tmp_path):
    records = [{"content": "Stop \ud83d"}, {"action": "refresh"}, {"action": "Stay away"}]
    log = read_log(written(tmp_path, "log.json", records), None)
    assert list(log["text"]) == ["Stop ?", "", "stay_away"]


@pytest.mark.parametrize(
    ("name", "first"),
    [
        ("opening_quote.tsv", '"Stop it," I tell him'),
        ("one_column.csv", "I tell my friends about it"),
    ],
)
def test_plain_text_logs(name, first):
    assert list(read_log(LOGS / name, None)["text"]) == [first, "I walk away"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("log.jsonl", '{"text": "a"}\n{"text": "b', "line 2: this is not JSON"),
        ("log.json", "[]", "holds no records"),
        ("log.json", "[" * 100_000, "nested too deeply"),
        ("log.json", '[{"bio": "I live on Mill Lane."}]', "no column `text`.*bio"),
        ("log.db", "SQLite format 3\0 and no more", "cannot be read"),
    ],
    ids=range(5),
)
def test_refusals(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read_log(written(tmp_path, name, content), None)
