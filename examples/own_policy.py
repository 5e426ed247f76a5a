"""A policy of one's own: gossip must name its source, and false gossip is fined.

normcascade policies --minds gpt-5.2 --policies mediation,examples/own_policy.py:NamedSources
"""

from normcascade.sim import Policy, hooks

TRACING = hooks.new_purpose("tracing")


class Ledger(hooks.Ledger):
    fines: int


class Society(hooks.Society):
    ledgers: hooks.Records[Ledger]


class NamedSources(Policy[Society]):
    """False gossip is traced and fined. The fined tell fewer people, and are believed less."""

    traced: float = 0.5
    """The chance that one who passed on a false accusation is found."""
    fine: float = 1
    """The size of the fine, in usual penalties."""
    caution: float = 0.5
    """What each fine multiplies a person's chance of telling by."""
    trust: float = 0.5
    """What each fine multiplies the chance of their being believed by."""

    needs, idle = ("false_accusations",), "no gossip is false, and so nobody is fined"

    def telling_chance(
        self, society: Society, incident: hooks.Incident, teller: int, contact: int
    ) -> float:
        return self.caution ** society.ledgers[teller].fines

    def belief_chance(
        self, society: Society, incident: hooks.Incident, teller: int, hearer: int
    ) -> float:
        return self.trust ** society.ledgers[teller].fines

    def settle(
        self, society: Society, incident: hooks.Incident, events: hooks.Records[hooks.Event]
    ) -> None:
        for event in events:
            found = hooks.uniform(incident.key, TRACING, event.person) < self.traced * self.strength
            if incident.innocent and event.action == hooks.GOSSIP and found:
                society.ledgers[event.person].fines += 1
                hooks.penalise(society, event.person, self.fine)
