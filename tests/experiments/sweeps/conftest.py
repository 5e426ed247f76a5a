import pytest

from normcascade.experiments.design import executor

from ...command_line import status


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    """An empty store of points, and an empty working folder."""
    monkeypatch.setenv("NORMCASCADE_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "cache" / "points"


@pytest.fixture
def computed(monkeypatch):
    """The points that this process computes, and does not find stored."""
    points, attempt = [], executor._attempt

    def counted(function, point, threads):
        points.append(point)
        return attempt(function, point, threads)

    monkeypatch.setattr(executor, "_attempt", counted)
    return points


@pytest.fixture
def small():
    return {"minds": "gpt-5.2", "incidents": 442, "replicates": 2, "network.people": 200}


@pytest.fixture
def arguments(small):
    return ["sweep", "--no-report", *(f"--set={key}={value}" for key, value in small.items())]


@pytest.fixture
def command(arguments, capsys):
    """Runs a small sweep on the command line; gives its status and all that it printed."""

    def run(*more):
        code = status(*arguments, "--workers=1", *more)
        printed = capsys.readouterr()
        return code, printed.out + printed.err

    return run
