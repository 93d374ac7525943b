import os
from functools import partial
from textwrap import dedent

import pytest
from hypothesis import settings

from tests.support import run_toolctl

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")

for name in ("TOOLCTL_CONFIG", "TOOLCTL_STATE", "GITHUB_ACTIONS"):
    os.environ.pop(name, None)
os.environ |= {"LANGSMITH_TRACING": "false", "NO_PROXY": "127.0.0.1,localhost"}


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
