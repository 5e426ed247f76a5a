"""A kind of violation."""

import re
import unicodedata
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256

from .vocabulary import Gender, Tie

NORMREACT = "normreact"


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
