import json
import os
import signal
from contextlib import ExitStack
from functools import partial
from textwrap import dedent

import pytest
from hypothesis import settings

from tests.service import Service
from tests.support import run_toolctl
from toolctl import Harness

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")

for name in ("TOOLCTL_CONFIG", "TOOLCTL_STATE", "GITHUB_ACTIONS"):
    os.environ.pop(name, None)
os.environ |= {"LANGSMITH_TRACING": "false", "NO_PROXY": "127.0.0.1,localhost"}

# A background job or nohup ignores these, and the processes that tests signal would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture
def toolctl(tmp_path):
    """Runs the real command in the test's folder."""
    return partial(run_toolctl, cwd=tmp_path)


@pytest.fixture
def write(tmp_path):
    """Writes a file in the test's folder, without the source's indentation."""

    def write_file(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    return write_file


@pytest.fixture
def load(write):
    """Writes a tools.yaml, and perhaps handlers.py beside it, and gives its harness."""
    with ExitStack() as harnesses:

        def load_project(config, handlers=None, **options):
            if handlers is not None:
                write("handlers.py", handlers)
            text = config if isinstance(config, str) else json.dumps(config, indent=1)
            return harnesses.enter_context(Harness.load(write("tools.yaml", text), **options))

        yield load_project


@pytest.fixture
def trace(tmp_path):
    """Reads the lines that the test's project has recorded, or those of one type."""

    def read_lines(kind=None):
        files = sorted(tmp_path.glob("traces/*.jsonl"))
        lines = [json.loads(line) for file in files for line in file.read_bytes().splitlines()]
        return [line for line in lines if kind in (None, line["type"])]

    return read_lines


@pytest.fixture
def service(monkeypatch):
    """A real HTTP service on loopback. Contracts find it as ${SERVICE}."""
    with Service() as running:
        monkeypatch.setenv("SERVICE", running.url)
        yield running
