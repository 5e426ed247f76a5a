"""A questionnaire for people: its wording, its files for Qualtrics and ODK, and their mapping."""

import html
import io
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from string import ascii_lowercase
from typing import Any
from zlib import crc32

import pandas as pd
import tomli_w

from .errors import InputError, unknown_name
from .mapping import plain, read_toml
from .vocabulary import ACTIONS, GENDERS, TIES, Action

WORDING = Path(__file__).parent / "data" / "questionnaire.toml"
ATTENTIVE = Action.INFORM_AUTHORITY
LEAST_SECONDS_EACH = 5  # in which nobody reads a story and answers three questions

Wording = dict[str, Any]


def read_wording(path: Path | None) -> Wording:
    """Ours, or a translation. That must be whole, or participants would meet two languages."""
    ours = tomllib.loads(WORDING.read_text(encoding="utf-8"))
    given = read_toml(path) if path else ours
    for table in ("pages", "ties", "actions"):
        own = given[table] if isinstance(given.get(table), dict) else {}
        for key in own.keys() - ours[table].keys():
            raise unknown_name(f"key in [{table}] of {path}:", key, ours[table])
        for key in ours[table]:
            if not (isinstance(own.get(key), str) and own[key].strip()):
                raise InputError(f"{path} lacks the text of {key} under [{table}]. Add it.")
    answers = [*given["actions"].values(), given["pages"]["agree"], given["pages"]["decline"]]
    if len({*map(plain, answers)}) < len(answers) or any(plain(own).isdigit() for own in answers):
        raise InputError(f"{path} words two answers alike, or one as a number. Reword them.")
    return given


@dataclass(frozen=True)
class Forms:
    wording: Wording
    framing: str
    scenarios: pd.DataFrame
    """In the layout of a scenario file. Exports name each by its place here, from 1."""
    assignments: pd.DataFrame
    """The `scenario` and `violator_gender` at each place of each `form`."""

    source: str
    """A hash of the scenarios' texts before any translation."""

    @property
    def prefix(self) -> str:
        """Of the questions' names, so that another questionnaire's mapping fits none of them."""
        asked = self.scenarios[["scenario_set", "id"]].to_csv() + self.framing
        return f"q{crc32(asked.encode()) % 16**4:04x}_"

    @property
    def each(self) -> int:
        return int((self.assignments["form"] == 1).sum())

    def files(self) -> dict[str, bytes]:
        texts = self.scenarios.set_index("id")[["male_text", "female_text"]].to_dict("index")
        worded = {"source": {"texts": self.source}, "scenarios": texts}
        wording = WORDING.read_text(encoding="utf-8")
        if self.wording != tomllib.loads(wording):
            wording = tomli_w.dumps(self.wording)
        return {
            "qualtrics.txt": self.qualtrics().encode(),
            "xlsform.xlsx": self.xlsform(),
            "mapping.toml": self.mapping().encode(),
            "wording.toml": f"{wording}\n{tomli_w.dumps(worded)}".encode(),
        }

    def _texts(self) -> dict[tuple[int, str], str]:
        rows = enumerate(self.scenarios.to_dict("records"), 1)
        return {(number, g): row[f"{g}_text"] for number, row in rows for g in GENDERS}

    def qualtrics(self) -> str:
        """Qualtrics' advanced text format. It cannot randomise, so the blocks are made for that:
        each has every scenario once, with the gender that the other lacks."""

        def text(*paragraphs: str) -> str:
            # Brackets would be read as tags, and a dollar sign may pipe in other data.
            safe = html.escape("\n\n".join(paragraphs).strip(), quote=False)
            return "<br>".join(safe.replace("[", "&#91;").replace("$", "&#36;").splitlines())

        def question(kind: str, name: str, words: str, *parts: str) -> str:
            return "\n".join([f"[[Question:{kind}]]", f"[[ID:{name}]]", words, *parts])

        def coded(tag: str, labels: Any) -> str:
            options = (f"[[{tag}:{code}]]\n{text(own)}" for code, own in enumerate(labels, 1))
            return "\n".join([f"[[Advanced{tag}s]]", *options])

        pages, actions = self.wording["pages"], [self.wording["actions"][a] for a in ACTIONS]
        ties = "\n".join(["[[Choices]]", *(text(self.wording["ties"][tie]) for tie in TIES)])
        single, consent = "MC:SingleAnswer:Vertical", (pages["agree"], pages["decline"])
        parts = [
            "[[AdvancedFormat]]",
            "[[Block:Consent]]",
            question(single, "consent", text(pages["consent"]), coded("Choice", consent)),
            "[[PageBreak]]",
            question("DB", "instructions", text(pages["instructions"])),
        ]
        for side, block in enumerate("AB"):
            parts.append(f"[[Block:Stories {block}]]")
            parts += [
                question(
                    "Matrix",
                    f"{self.prefix}{number}_{gender[0]}",
                    text(story, pages[self.framing]),
                    ties,
                    coded("Answer", actions),
                )
                for (number, gender), story in self._texts().items()
                if gender == GENDERS[(number + side) % 2]
            ]
        check = text(pages["attention"], self.wording["actions"][ATTENTIVE])
        parts += [
            "[[Block:Attention]]",
            question(single, "attention", check, coded("Choice", actions)),
        ]
        return "\n\n".join(parts) + "\n"

    def xlsform(self) -> bytes:
        """A form number picks a row of the assignments. Without one, a row is drawn at random."""
        pages, rows = self.wording["pages"], self.assignments
        numbers = {name: number for number, name in enumerate(self.scenarios["id"], 1)}
        codes = rows["scenario"].map(numbers).astype(str) + "_" + rows["violator_gender"].str[0]
        orders = codes.groupby(rows["form"]).agg(" ".join)
        choices = [("consent", code, pages[key]) for code, key in ((1, "agree"), (2, "decline"))]
        choices += [("actions", n, self.wording["actions"][a]) for n, a in enumerate(ACTIONS, 1)]
        choices += [
            ("texts", f"{n}_{gender[0]}", own) for (n, gender), own in self._texts().items()
        ]
        lists = [(kind, name, _literal(label)) for kind, name, label in choices]
        lists += [("forms", form, order) for form, order in orders.items()]
        agreed = "${consent} = '1'"

        def ask(kind: str, name: str, label: str, **more: str) -> dict[str, str]:
            return {"type": kind, "name": name, "label": _literal(label), **more}

        def select(name: str, label: str, **more: str) -> dict[str, str]:
            return ask("select_one actions", name, label, required="yes", **more)

        def calculate(name: str, formula: str) -> dict[str, str]:
            return {"type": "calculate", "name": name, "calculation": formula}

        def label_of(kind: str, name: str) -> str:
            return f"instance('{kind}')/root/item[name = ${{{name}}}]/label"

        survey = [
            *({"type": moment, "name": moment} for moment in ("start", "end")),
            ask("select_one consent", "consent", pages["consent"], required="yes"),
            ask("integer", "number", pages["form_number"], relevant=agreed, constraint=". > 0"),
            calculate("drawn", f"once(int(random() * {len(orders)}) + 1)"),
            calculate(
                "form", f"if(${{number}} > 0, (${{number}} - 1) mod {len(orders)} + 1, ${{drawn}})"
            ),
            calculate("order", label_of("forms", "form")),
            ask("note", "instructions", pages["instructions"], relevant=agreed),
        ]
        for place, slot in enumerate(ascii_lowercase[: self.each]):
            item = self.prefix + slot
            survey += [
                calculate(f"{item}_code", f"selected-at(${{order}}, {place})"),
                calculate(f"{item}_id", f"substring-before(${{{item}_code}}, '_')"),
                calculate(f"{item}_gender", f"substring-after(${{{item}_code}}, '_')"),
                calculate(f"{item}_text", label_of("texts", f"{item}_code")),
                ask("begin_group", f"page_{slot}", "", appearance="field-list", relevant=agreed),
                {"type": "note", "name": f"story_{slot}", "label": f"${{{item}_text}}"},
                ask("note", f"question_{slot}", pages[self.framing]),
                *(
                    select(f"{item}_x_{n}", self.wording["ties"][tie])
                    for n, tie in enumerate(TIES, 1)
                ),
                {"type": "end_group"},
            ]
        check = f"{pages['attention']} {self.wording['actions'][ATTENTIVE]}"
        survey.append(select("attention", check, relevant=agreed))
        settings = {
            "form_title": _literal(pages["title"]),
            "form_id": "normcascade",
            "style": "pages",
        }
        sheets = {
            "survey": pd.DataFrame(survey),
            "choices": pd.DataFrame(lists, columns=["list_name", "name", "label"]),
            "settings": pd.DataFrame([settings]),
        }
        with pd.ExcelWriter(content := io.BytesIO(), engine="openpyxl") as workbook:
            for name, sheet in sheets.items():
                sheet.to_excel(workbook, sheet_name=name, index=False)
        return content.getvalue()

    def mapping(self) -> str:
        """One mapping for both exports, whether they hold the answers' words or their codes."""
        actions = {self.wording["actions"][action]: str(action) for action in ACTIONS}
        item = f"*{self.prefix}{{scenario}}"
        ratings = {
            f"{tie}_{self.framing}": f"{item}_{{violator_gender}}_{number}"
            for number, tie in enumerate(TIES, 1)
        }
        # An XLSForm has a few places, and says in these columns what was shown at each.
        ratings |= {"scenario": f"{item}_id", "violator_gender": f"{item}_gender"}
        attentive = [self.wording["actions"][ATTENTIVE], str(ACTIONS.index(ATTENTIVE) + 1)]
        mapping = {
            "format_version": 1,
            "scenario_set": self.scenarios["scenario_set"].iloc[0],
            "ratings": ratings,
            "screening": {
                "consent": [self.wording["pages"]["agree"], "1"],
                "attention": attentive,
                "least_seconds": LEAST_SECONDS_EACH * self.each,
            },
            "words": {
                "action": actions | {str(n): str(own) for n, own in enumerate(ACTIONS, 1)},
                "violator_gender": {"m": "male", "f": "female", "x": ""},
                "scenario": {str(n): own for n, own in enumerate(self.scenarios["id"], 1)},
            },
        }
        return tomli_w.dumps(mapping)


def _literal(text: str) -> str:
    """Text that ODK takes for no reference, tag or emphasis, and a spreadsheet for no formula."""
    text = re.sub(r"[*_#\\]", r"\\\g<0>", re.sub(r"[\x00-\x08\x0b-\x1f]", " ", text))
    return re.sub(r"^(?==)|(?<=\$)(?=\{)|(?<=<)|(?<=instance)(?=\()", "\u200b", text)
