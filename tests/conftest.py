from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from kbeval.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """Real logs that may not be redistributed, where they lie beside the checkout."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real logs are not in ../shared/data")
    return folder


@pytest.fixture
def cli():
    """Runs a command line. A crash fails the test."""

    def run(*words):
        env = {"KBEVAL_TRACEBACK": "1"}
        done = CliRunner(env=env).invoke(main, map(str, words), catch_exceptions=False)
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run
