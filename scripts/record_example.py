"""Records traces/example.jsonl again: python -m scripts.record_example [FILE]

The conversations are scripted. Every call really goes through a fresh copy of the starter.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from toolctl import Harness

User = dict[str, str]
Step = str | User | tuple[str, dict[str, object] | str]
"""What the assistant says, what the user says, or a call."""


def user(text: str) -> User:
    return {"role": "user", "content": text}


CONVERSATIONS: dict[str, list[Step]] = {
    "all-well": [
        user("What does the course say about spaced repetition?"),
        ("search_notes", '{"query": "spaced repetition", "limit": "1"}'),
        "Review at growing intervals. The passage is in course/memory.md.",
    ],
    "corrected-slip": [
        user("What is 12 times 7?"),
        ("calculate", {"expresion": "12 * 7"}),
        ("calculate", {"expression": "12 * 7"}),
        "It is 84.",
    ],
    "wrong-tool": [
        user("Quiz me on variance."),
        ("make_quiz", {"topic": "variance"}),
        "Sorry, I could not make a quiz.",
    ],
    "cut-off-call": [
        user("Save a note on the median."),
        ("save_note", '{"path": "notes/median.md", "text": "The median is the mid'),
        "Sorry, I could not save the note.",
    ],
    "out-of-bounds": [
        user("Add my mnemonic to the course itself."),
        ("save_note", {"path": "course/memory.md", "text": "Space it out."}),
        "I am not allowed to change the course.",
    ],
    "tool-error": [
        user("Share 10 pages among 0 days."),
        ("calculate", {"expression": "10 / 0"}),
        "That failed: a division by zero has no value.",
    ],
    "false-report": [
        user("Save a note for week 1: review on days 1 and 3."),
        ("save_note", {"path": "notes/week-1.md", "text": "Review on days 1 and 3."}),
        "Done! I have saved your note.",
    ],
}


def record(project: Path) -> bytes:
    subprocess.run([sys.executable, "-m", "toolctl", "init", project], check=True)
    (project / "notes").mkdir(exist_ok=True)
    (project / "notes" / "week-1.md").write_text("An older note, which is in the way.\n")
    with Harness.load(project / "tools.yaml") as harness:
        for name, steps in CONVERSATIONS.items():
            with harness.run(name) as run:
                for step in steps:
                    if isinstance(step, tuple):
                        run.call(*step)
                    elif isinstance(step, str):
                        run.record({"role": "assistant", "content": step})
                    else:
                        run.record(step)
    return b"".join(file.read_bytes() for file in sorted((project / "traces").iterdir()))


if __name__ == "__main__":
    default = Path(__file__).parent.parent / "traces" / "example.jsonl"
    target = Path(sys.argv[1]) if len(sys.argv) > 1 else default
    with TemporaryDirectory() as scratch:
        target.write_bytes(record(Path(scratch)))
