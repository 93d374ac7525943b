"""Where the model could have got a value from."""

import re
from itertools import accumulate
from typing import Any

from msgspec import UNSET

from toolctl.diagnosis.lazy import lazy
from toolctl.diagnosis.story.moments import Call, Moment, as_text
from toolctl.diagnosis.story.toolbox import Toolbox

_NEARBY = 100_000
_TOKEN = re.compile(r"[\w@.-]*\w")
_UNSEEN_INPUT = re.compile(r'"type": ?"(?:input_)?(?:image|audio|file|document)|\[image\b|base64,')


class Sources:
    """What users, prompts and tools said, in lower case. The model's own words are no source."""

    def __init__(
        self, moments: list[Moment], definitions: list[Any] | None, tools: Toolbox
    ) -> None:
        self._moments = moments
        self._definitions = definitions
        self._toolbox = tools
        self._texts = [_said(moment).lower() + "\n" for moment in moments]
        self._starts = [0, *accumulate(map(len, self._texts))]
        self._whole = "".join(self._texts)

    def have(self, value: str, before: Moment) -> bool:
        """Whether `value`, in lower case, appears before that moment."""
        end = self._starts[before.index]
        if self._whole.rfind(value, max(0, end - _NEARBY), end) >= 0:
            return True
        # Searching a long run afresh for each value would take quadratic time.
        if end > _NEARBY and (tokens := _TOKEN.findall(value)):
            return all(self._first_seen.get(token, end) < before.index for token in tokens)
        return value in self._definition_text

    def are_whole(self, before: Moment) -> bool:
        """False where the log lacks something that the model saw: absence then proves nothing."""
        return before.index <= self._first_gap

    def text_before(self, moment: Moment) -> str:
        end = self._starts[moment.index]
        return self._whole[max(0, end - _NEARBY) : end]

    @lazy
    def _first_seen(self) -> dict[str, int]:
        seen: dict[str, int] = {}
        for index in reversed(range(len(self._texts))):
            seen.update(dict.fromkeys(_TOKEN.findall(self._texts[index]), index))
        return seen

    @lazy
    def _definition_text(self) -> str:
        contracts = self._toolbox.contracts.values()
        schemas = [(c.description, c.input_schema and c.input_schema.json) for c in contracts]
        return as_text([self._definitions, schemas]).lower()

    @lazy
    def _first_gap(self) -> int:
        pairs = zip(self._moments, self._texts, strict=True)
        gaps = (moment.index for moment, text in pairs if _is_gap(moment, text))
        return next(gaps, len(self._moments))


def _said(moment: Moment) -> str:
    if isinstance(moment, Call):
        # An error that repeats a wrong value does not make it a right one.
        text = moment.text
        if moment.fault:
            for value in moment.ids:
                text = text.lower().replace(value, "")
        return f"{text} {as_text(moment.event.context)}" if moment.event.context else text
    return "" if moment.role == "assistant" else moment.content


def _is_gap(moment: Moment, text: str) -> bool:
    if isinstance(moment, Call):
        result = moment.result
        if result is None or (result.data is UNSET and moment.fault is None):
            return True
        if isinstance(moment.data, str) and text.startswith(('{"', '[{"')):
            return True  # JSON that was cut off, perhaps only in the log.
    elif moment.role == "user" and not text.strip():
        return True
    return "[redacted]" in text or bool(_UNSEEN_INPUT.search(text[:300]))
