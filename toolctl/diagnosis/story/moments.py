"""The calls and messages that a story is made of. What is costly is worked out on first use."""

from typing import Any

import msgspec
from msgspec import UNSET, Struct

from toolctl.diagnosis.language.error_texts import says_nothing_found
from toolctl.diagnosis.language.figures import fields_of
from toolctl.diagnosis.language.replies import Reply
from toolctl.diagnosis.language.requests import Request
from toolctl.diagnosis.language.values import leaves, references
from toolctl.diagnosis.language.verbs import actions_in
from toolctl.diagnosis.lazy import lazy
from toolctl.diagnosis.story import effects
from toolctl.diagnosis.story.toolbox import ToolFacts
from toolctl.trace.events import AttemptEvent, CallEvent, ResultEvent

_NOTHING = ("", "null", "none", "false", "0")
_encode = msgspec.json.Encoder(order="sorted", enc_hook=str).encode
_decode = msgspec.json.Decoder().decode


class Fault(Struct, gc=False):
    """Why a call failed."""

    code: str
    message: str
    is_marked: bool
    """The log or a check says that it failed, where otherwise only the result's wording does."""
    outcome: str | None = None
    stage: str | None = None
    """The stage that one of our own traces recorded."""
    is_vague: bool = False
    """Nothing in the error's words says what kind it is."""


class Message(Struct, dict=True):
    index: int
    """The place among the story's calls and messages."""
    step: int
    turn: int
    """How many user messages there have been, this one included."""
    role: str
    content: str

    @lazy
    def reply(self) -> Reply:
        return Reply(self.content)

    @lazy
    def request(self) -> Request:
        return Request(self.content)


class Call(Struct, dict=True):
    index: int
    step: int
    turn: int
    event: CallEvent
    tool: ToolFacts
    result: ResultEvent | None = None
    fault: Fault | None = None
    retried: tuple[AttemptEvent, ...] = ()

    @property
    def succeeded(self) -> bool:
        return self.fault is None and (self.result is not None or self.event.hosted)

    @property
    def is_read(self) -> bool:
        return self.effect == "read"

    @property
    def is_write(self) -> bool:
        return self.effect == "write"

    @property
    def may_write(self) -> bool:
        """Also true of a tool with one job, whose name does not say what that is."""
        tool = self.tool
        is_general = tool.is_shell or tool.runs_code
        return self.is_write or (self.effect is None and not is_general and not self.is_check)

    @property
    def found_nothing(self) -> bool:
        """Whether the result is empty, in whichever way the tool spells that."""
        data = self.data if self.fault is None else UNSET
        if isinstance(data, str):
            return (len(data) < 9 and data.strip().lower() in _NOTHING) or says_nothing_found(data)
        if type(data) is dict:
            if data.get("found") is False:
                return True
            if any(type(v) is str and len(v) > 5 for v in data.values()):
                return False  # Most records, and quicker than a walk through them.
        values = (str(value).lower() for _, value in leaves(data))
        return data is not UNSET and all(value in _NOTHING for value in values)

    @property
    def names_file(self) -> bool:
        return any("/" in each or "." in each for each in self.ids)

    @property
    def effect_is_stated(self) -> bool:
        return self.event.effect is not None or self.tool.effect_is_stated

    def spelling(self) -> bytes:
        """The same for two calls that send the same arguments."""
        sent = self.event.args
        if type(sent) is dict:
            return _encode(sent)
        return b"" if sent is UNSET else _encode(parsed(sent))

    @lazy
    def args(self) -> dict[str, Any]:
        """Empty where they were not captured, or are not an object."""
        value = parsed(self.event.args)
        return value if isinstance(value, dict) else {}

    @lazy
    def args_text(self) -> str:
        return as_text(self.event.args)

    @lazy
    def data(self) -> Any:
        """The result, parsed if it is JSON in a string. UNSET where there is none."""
        return parsed(self.result.data) if self.result else UNSET

    @lazy
    def text(self) -> str:
        """The result or the error, as the model read it."""
        if self.result is None:
            return ""
        error = self.result.error
        return error.message if error and self.result.data is UNSET else as_text(self.result.data)

    @lazy
    def figures(self) -> list[tuple[str, float]]:
        return fields_of(self.data, self.tool.name)

    @lazy
    def command(self) -> str | None:
        if not self.tool.is_shell:
            return None
        return effects.command_in(self.args) or self.args_text[:2000]

    @lazy
    def program(self) -> str:
        """What was run: a shell's program, else the tool."""
        return effects.program_of(self.command) if self.command else self.tool.name

    @lazy
    def is_check(self) -> bool:
        return effects.is_check(self.program) and (self.tool.is_shell or self.effect is None)

    @lazy
    def effect(self) -> effects.Guess:
        """None where nothing tells, as for most commands."""
        if self.event.dry_run:
            return "read"
        if self.event.effect is not None:
            return "read" if self.event.effect == "read" else "write"
        if self.tool.effect_is_stated or self.tool.is_aside:
            return self.tool.effect
        if self.command is not None:
            if effects.command_reads(self.command):
                return "read"
            return "write" if effects.is_shipping(self.program) else None
        stated = effects.statement_effect(self.args)
        return stated if stated == "write" or self.tool.effect is None else self.tool.effect

    @lazy
    def actions(self) -> frozenset[str]:
        return actions_in(self.program) if self.command else self.tool.actions

    @lazy
    def references(self) -> list[tuple[str, str]]:
        return references(self.args)

    @lazy
    def ids(self) -> frozenset[str]:
        return frozenset(value for _, value in self.references)

    @lazy
    def target(self) -> str | None:
        """The thing that the call is about: the id that the tool's name speaks of, or the first."""
        named = (v for key, v in self.references if any(n in key.lower() for n in self.tool.nouns))
        single = (value for key, value in self.references if not key.endswith("s"))
        singles = list(single)
        return next((v for v in named if v in singles), None) or next(iter(singles), None)


Moment = Call | Message


def parsed(value: Any) -> Any:
    """The object or list that a string holds as JSON. Anything else as it is."""
    if isinstance(value, str) and value[:64].lstrip()[:1] in ("{", "["):
        try:
            return _decode(value)
        except (ValueError, RecursionError):
            return value
    return value


def as_text(value: Any) -> str:
    if value is UNSET:
        return ""
    return value if isinstance(value, str) else msgspec.json.encode(value, enc_hook=str).decode()
