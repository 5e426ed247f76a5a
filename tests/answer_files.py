from normcascade.scenarios.answers import as_answers
from normcascade.scenarios.tables import write_csv


def write_answers(rows, path):
    """As a survey of release 0.1 wrote them."""
    write_csv(as_answers(rows).assign(format_version=1), path)
