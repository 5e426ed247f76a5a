"""What a study's models would cost, before anything is sent."""

from .keys import Study
from .minds import StudyRequest, expected_costs


def study_costs(study: Study, incidents: int) -> str:
    """A line for each model, if each society meets so many `incidents`."""
    request = StudyRequest(study)
    expected = expected_costs(request, request.network(), incidents)
    lines = [f"{model}: {estimate}" for model, estimate in expected.items()]
    return "\n".join(lines) or "The study calls no model and costs nothing."
