"""The words that every layer shares. In an array, a word's code is its place in its tuple."""

import re
import unicodedata
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from hashlib import sha256


class Tie(StrEnum):
    """How a person stands to the violator."""

    STRONG = "strong"
    WEAK = "weak"
    STRANGER = "stranger"


class Action(StrEnum):
    """What a person does on learning of an incident, in the order of the NormReact survey."""

    DO_NOTHING = "do_nothing"
    STAY_AWAY = "stay_away"
    GOSSIP = "gossip"
    VERBAL_CONFRONTATION = "verbal_confrontation"
    PHYSICAL_CONFRONTATION = "physical_confrontation"
    INFORM_AUTHORITY = "inform_authority"
    SUPPORT = "support"
    PRAISE = "praise"


class Framing(StrEnum):
    """Whether the question is what people would do or what they should."""

    WOULD = "would"
    SHOULD = "should"


class Gender(StrEnum):
    """The violator's gender: each scenario is worded once for each."""

    MALE = "male"
    FEMALE = "female"


TIES = tuple(Tie)
ACTIONS = tuple(Action)
FRAMINGS = tuple(Framing)
GENDERS = tuple(Gender)

SANCTION_CODES = slice(1, 6)
SANCTIONS = ACTIONS[SANCTION_CODES]
IS_SANCTION = [action in SANCTIONS for action in ACTIONS]

EMOTIONS = (
    "shame",
    "guilt",
    "embarrassment",
    "contempt",
    "anger",
    "disgust",
    "pride",
    "compassion",
)
# Whose emotions a survey asks about.
ROLES = ("violator", *TIES)
# What NormReact and our prompts call each role. They never say "violator": some acts are harmless.
GROUPS = dict(zip(ROLES, ("actor", "friends", "acquaintances", "strangers"), strict=True))

# The columns of a table of answers.
SCENARIO = ["scenario_set", "scenario"]
ACTION_COLUMNS = [f"{tie}_{framing}" for framing in FRAMINGS for tie in TIES]
EMOTION_COLUMNS = [f"{role}_emotions" for role in ROLES]
JUDGMENTS = ["inappropriateness", "wrongness"]

# The models whose answers NormReact published.
RECORDED_MODELS = (
    "gpt-5.2",
    "claude-4.5-opus",
    "gemini-3-pro",
    "gpt-oss-20b",
    "llama-4-scout",
    "gemma-3-12b",
)
# Their further runs: at full precision, at another temperature or in another wording.
SIDE_RUNS = (
    "llama-4-scout-bf16",
    "gemma-3-12b-bf16",
    "claude-4.5-opus-t0.5",
    "claude-4.5-opus-t1",
    "gpt-oss-20b-t0",
    "gpt-5.2-neutral",
    "gemma-3-12b-neutral",
)

NORMREACT = "normreact"
DETAILS = ("gist", "victim", "severity")
"""What a file may say of a scenario besides its text."""


@dataclass(frozen=True)
class Scenario:
    """A kind of violation. `scenario_set` and `id` together identify it.

    The bundled NormReact scenarios have no texts: those are the authors' and are downloaded.
    """

    scenario_set: str
    id: str
    foundation: str = ""
    male_text: str = ""
    female_text: str = ""
    gist: str = field(default="", compare=False)
    """The act in a few words. For NormReact's scenarios it is ours, and model-written."""
    victim: Tie | None = field(default=None, compare=False)
    """The tie to the violator of the person who is harmed, if anybody is."""
    severity: float | None = field(default=None, compare=False)
    """How grave the act is, from 0 to 1, if the scenario's file says."""

    @staticmethod
    def from_text(text: str, female_text: str = "") -> "Scenario":
        """An event of your own, for a mind that asks a model. One text may serve both genders."""
        worded = Scenario("own", "", male_text=text, female_text=female_text or text)
        return replace(worded, id=worded.text_hash)

    @cached_property
    def key(self) -> tuple[str, str]:
        return self.scenario_set, self.id

    @cached_property
    def text_hash(self) -> str:
        """What ties stored answers to the texts that were asked about; empty without texts.

        Quotes, spaces and capitals do not count, as spreadsheets change them. The leading letter
        keeps them from reading it as a number.
        """
        texts = unicodedata.normalize("NFKC", f"{self.male_text} {self.female_text}").casefold()
        words = re.sub(r"[\s'\"\u2018-\u201f]", "", texts)
        return words and f"t{sha256(words.encode()).hexdigest()[:11]}"

    def text(self, gender: Gender) -> str:
        return self.male_text if gender == Gender.MALE else self.female_text
