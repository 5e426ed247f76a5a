"""A mechanism of one's own: people tire of sanctioning.

normcascade run --set society.mechanisms=memory,examples/own_mechanism.py:Fatigue
"""

from normcascade.sim import Mechanism, hooks


class Person(hooks.Person):
    tired: bool  # a column in the table of people


class Tally(hooks.Tally):
    tired: int  # a column in the timeline


class Society(hooks.Society):
    people: hooks.Records[Person]
    tally: Tally


class Fatigue(Mechanism[Society]):
    """One who has sanctioned is less ready to do so again."""

    odds: float = 0.5
    """What the odds of sanctioning are multiplied by, for one who has sanctioned."""

    def sanction_odds(
        self, society: Society, incident: hooks.Incident, event: hooks.Event
    ) -> float:
        return self.odds if society.people[event.person].tired else 1

    def remember(self, society: Society, number: int) -> None:
        person = society.people[number]
        person.tired = person.sanctions_given > 0
        society.tally.tired += person.tired
