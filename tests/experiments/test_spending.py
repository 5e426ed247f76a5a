"""Every command that can ask a model has the same flags, checks first, and is capped by default."""

import pytest

from ..command_line import status
from ..llm_fixtures import llm, server  # noqa: F401
from ..loopback_model import MODEL
from .test_surveying import rated  # noqa: F401

# ruff: noqa: F811  (pytest passes the imported fixtures by name)

OF_A_STUDY = {
    "compare": [],
    "audit": [],
    "run": [],
    "policies": ["--policies", "amnesty"],
    "sweep": ["--vary", "gossip.credence=0.5,0.9"],
}


@pytest.fixture
def command(server, rated, tmp_path, capsys):
    def run(name, model, *flags, kind="llm"):
        scenarios = ["--scenarios", rated]
        own = {
            "survey": [model, *scenarios],
            "correct": [model, *scenarios, "--fitted-on", "gpt-5.2"],
            "code": [model],
        }.get(name) or [*OF_A_STUDY[name], "--minds", f"{kind}:{model}", f"--set=scenarios={rated}"]
        where = ["--api-base", server.address, "--set", f"llm.store={tmp_path / 'answers.sqlite'}"]
        code = status(name, *own, *where, *flags, "--out", tmp_path / "out")
        assert not server.requests
        return code, "".join(capsys.readouterr())

    return run


COMMANDS = [("llm", name) for name in ("survey", "correct", "code", *OF_A_STUDY)]
COMMANDS += [("live", name) for name in OF_A_STUDY]
DEAR = "--set", "llm.input_price=5000", "--set", "llm.output_price=0"


@pytest.mark.parametrize(("kind", "name"), COMMANDS)
def test_a_dear_command_is_priced_and_then_stopped_before_its_first_call(command, kind, name):
    code, said = command(name, MODEL, *DEAR, "--dry-run", kind=kind)
    assert (code, "costing about $" in said) == (0, True)
    code, said = command(name, MODEL, *DEAR, kind=kind)
    assert (code, "--max-cost" in said) == (2, True)


@pytest.mark.parametrize("flags", [(), ("--dry-run",)])
@pytest.mark.parametrize("name", OF_A_STUDY)
def test_a_second_model_that_cannot_work_fails_before_the_first_is_paid(command, name, flags):
    code, said = command(name, f"{MODEL},live:nobody-serves-this", *flags)
    assert (code, "does not know who serves" in said) == (2, True)


@pytest.mark.parametrize("flags", [(), ("--dry-run",)])
def test_an_audit_with_nothing_to_compare_fails_before_its_calls(command, flags):
    code, said = command("audit", MODEL, "--set", "scenarios=bundled", *flags)
    assert (code, "Error" in said) == (2, True)
