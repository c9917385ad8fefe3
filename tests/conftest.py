import signal
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

NO_SHARED_DATA = "needs the public data sets in ../shared/data"


def pytest_addoption(parser):
    parser.addoption(
        "--strict-skips",
        action="store_true",
        help="Fail a test that skips for want of a browser, a model or a library.",
    )


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    return fail_if_skipped((yield), item.config)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report(collector):
    return fail_if_skipped((yield), collector.config)


def fail_if_skipped(report, config):
    if config.getoption("--strict-skips") and report.skipped and not hasattr(report, "wasxfail"):
        *_, reason = report.longrepr
        if not reason.endswith(NO_SHARED_DATA):
            report.outcome, report.longrepr = "failed", f"--strict-skips: {reason}"
    return report


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public data sets, which a clone does not have."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(NO_SHARED_DATA)
    return folder


@pytest.fixture
def run(capsys, monkeypatch):
    """Run the command line in this process."""
    from tagsift.cli import main

    # A command that fails replaces this hook for what is left of its process.
    monkeypatch.setattr(sys, "unraisablehook", sys.unraisablehook)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def ctrl_c_works():
    """A shell starts a job in the background with Ctrl-C ignored."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)
