"""What a result gives to a paper: its methods with their references, and its main table."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from ...scenarios.errors import listing
from ...scenarios.settings import flattened
from ...scenarios.vocabulary import RECORDED_MODELS
from ..results.folder import LATEX, METHODS
from ..results.manifest import file_names
from ..results.result import Result
from ..study.file import load_study
from ..study.setting import supplied
from .summary import Summary
from .wording import changed_keys, mixture, settings_of, value_text, varied_keys

UNSTATED = r"(llm|sweep)\.|(setting|framing|share|ratings|seed|policies)$"
"""Keys that other sentences give, or that do not describe the society."""
REFERENCES = Path(__file__).parent / "templates" / "references.bib"
NORMREACT = "NormReact (Rai et al. 2026)"
_OFFICES = "gossip in six Hungarian work units (Estévez and Takács 2022)"
_THREADS = "rumour threads on Twitter (Ma, Gao and Wong 2017)"
# The keys of each setting that rest on others' data, and the data.
OBSERVED = {
    "village": {
        "network.strong_degree network.weak_degree": (
            "ties in 43 Indian villages (Banerjee et al. 2013)"
        ),
        "gossip.strong gossip.weak": _OFFICES,
        "gossip.max_hops": "how far news went among students (Mobius, Phan and Szeidl 2015)",
    },
    "workplace": {"network.strong_degree network.weak_degree gossip.strong gossip.weak": _OFFICES},
    "online": {"witnesses.stranger gossip.strong gossip.weak gossip.credence": _THREADS},
}
# How a paragraph cites each entry of the references.
CITED_AS = {
    "normcascade": "normcascade",
    "rai2026": "Rai et al.",
    "banerjee2013": "Banerjee et al.",
    "estevez2022": "Estévez and Takács",
    "ma2017": "Gao and Wong",
    "mobius2015": "Phan and Szeidl",
}
_LATEX = {sign: f"\\{sign}" for sign in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # which, like a star, would be an option of the line break before it
    "*": "{*}",
    "−": "$-$",
    "×": r"$\times$",
    "≥": r"$\geq$",
    "≤": r"$\leq$",
    "–": "--",
}


def paper_files(result: Result, summary: Summary) -> dict[str, str]:
    table = {LATEX: latex_table(result, summary)} if len(summary.table) else {}
    return {METHODS: methods(result, summary), **table}


def latex_table(result: Result, summary: Summary) -> str:
    def text(cell: object) -> str:
        words = re.sub(r"[\s\x00-\x1f\x7f]+", " ", file_names(result.manifest, str(cell)))
        return words.translate(str.maketrans(_LATEX))

    table, left = summary.table, summary.text_columns
    head, *rows = (
        " & ".join(map(text, row)) + r" \\" for row in (table.columns, *table.to_numpy(object))
    )
    columns = ("l" * left).ljust(table.shape[1], "r")
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}.",
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{text(summary.caption)}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{columns}}}",
        *(r"\toprule", head, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def methods(result: Result, summary: Summary) -> str:
    manifest, version = result.manifest, result.manifest["versions"]["normcascade"]
    seed = "" if manifest["seed"] is None else f", with the seed {manifest['seed']}"
    sentences = [
        f"We used the {manifest['command']} command of normcascade {version}{seed}.",
        summary.methods,
        *_society(result),
        *data_sentences(result),
    ]
    paragraph = " ".join(file_names(result.manifest, " ".join(sentences)).split())
    entries = REFERENCES.read_text(encoding="utf-8").replace("VERSION", version).split("\n\n")
    cited = [
        entry.strip()
        for entry in entries
        if CITED_AS[entry.partition("{")[2].partition(",")[0]] in paragraph
    ]
    # Markdown must not obey a name.
    paragraph = re.sub(r"[\\`*<\[$]|(?<!\w)_|_(?!\w)", r"\\\g<0>", paragraph)
    bibtex = "\n\n".join(cited)
    return f"# Methods\n\n{paragraph}\n\n## References\n\n```bibtex\n{bibtex}\n```\n"


def _society(result: Result) -> Iterator[str]:
    study = result.manifest["study"]
    if not (settings := settings_of(result)):
        return
    if len(settings) > 1:
        yield f"The societies started from its {listing(settings)} settings."
    else:
        yield f"The society started from its {settings[0]} setting."
        yield from _rules(result, settings[0])
    if "framing" not in varied_keys(result):
        yield f"Reactions were answers to what people {study['framing']} do."
    yield mixture(result)
    usual = [dict(flattened(load_study(setting=own).model_dump(mode="json"))) for own in settings]
    keys = {
        key: value
        for key, value in changed_keys(result).items()
        if not re.match(UNSTATED, key) and any(own.get(key) != value for own in usual)
    }
    if keys:
        yield f"We set {listing([f'{key} to {value_text(own)}' for key, own in keys.items()])}."


def _rules(result: Result, setting: str) -> Iterator[str]:
    """The rules that had one value."""
    manifest, groups = result.manifest, {key.partition(".")[0] for key in varied_keys(result)}
    keys = dict(flattened(manifest["study"]))
    keys |= supplied(setting, keys)  # which the manifest of an audit or a sweep leaves out
    if "network" not in groups:
        is_own = keys.get("network.file") or "the network" in manifest["objects"]
        people = manifest["facts"].get("people") or (None if is_own else keys["network.people"])
        kind = "our own" if is_own else f"a generated {keys['network.kind'].replace('_', '-')} one"
        yield f"The network was {kind}{f', of {people:,} people' if people else ''}."
    if "gossip" not in groups:
        strong, weak, credence, hops = (
            keys.get(f"gossip.{name}") for name in ("strong", "weak", "credence", "max_hops")
        )
        limit = f", and it was passed on at most {hops} times" * (hops not in (None, "none"))
        yield (
            f"A person who gossiped told each close contact with probability {strong} and each "
            f"other contact with probability {weak}. Each telling multiplied the credence given to "
            f"the news by {credence}{limit}."
        )


def data_sentences(result: Result) -> Iterator[str]:
    """Credit for the data that this result rests on, and for no other."""
    manifest, study = result.manifest, result.manifest["study"]
    given = dict(flattened(manifest.get("given", {})))
    observed = []
    for setting in settings_of(result):
        own = given | ({"network.file": "given"} if "the network" in manifest["objects"] else {})
        # A key that was set to the setting's value, as in a rerun, still rests on its data.
        usual = supplied(setting, {})
        kept = supplied(setting, {k: v for k, v in own.items() if usual.get(k, ...) != v})
        observed += [data for keys, data in OBSERVED[setting].items() if kept.keys() & keys.split()]
    if observed:
        yield f"The simulated society draws on data about {listing([*dict.fromkeys(observed)])}."
    if ratings := study.get("ratings"):
        yield f"People's reactions came from the ratings in {ratings}."
    named = [study.get(key) for key in ("baseline", "answers", "fitted_on")]
    named += [study.get("minds")] * (manifest["command"] != "fit")
    names = json.dumps([*named, *map(manifest["facts"].get, ("minds", "judges"))])
    recorded = any(re.search(rf'("|corrected:){re.escape(m)}"', names) for m in RECORDED_MODELS)
    used = {
        "people's ratings": not ratings,
        "the recorded models' answers": recorded,
        "the scenarios": study.get("scenarios") == "normreact",
    }
    if parts := [part for part, is_used in used.items() if is_used]:
        sentence = f"{listing(parts)} came from {NORMREACT}, under CC BY-SA 4.0."
        yield sentence[0].upper() + sentence[1:]
