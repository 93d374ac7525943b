"""Short model-written runs, each under a line `== VERDICT: what it shows`.

The verdict is `clean`, `recovered`, or the cause's code with an optional `@STEP`.
"""

from pathlib import Path

import pytest


def stories():
    for file in sorted(Path(__file__).with_name("stories").glob("*.txt")):
        for section in f"\n{file.read_text(encoding='utf-8')}".split("\n== ")[1:]:
            heading, _, script = section.partition("\n")
            verdict, _, title = heading.partition(": ")
            yield pytest.param(script, verdict, id=f"{file.stem}: {title}")


@pytest.mark.parametrize(("script", "verdict"), list(stories()))
def test_story(judged, script, verdict):
    run = judged(script)
    code, _, step = verdict.partition("@")
    assert (run.cause.code if run.cause else run.status) == code, run.findings
    assert not step or run.cause.step == int(step)
