"""One run, laid out for the rules."""

from bisect import bisect_left, bisect_right
from itertools import pairwise
from operator import attrgetter

from msgspec import Struct

from toolctl.diagnosis.language.replies import CALL_MARKUP
from toolctl.diagnosis.language.values import ids_in
from toolctl.diagnosis.lazy import lazy
from toolctl.diagnosis.story.failures import admitted_fault, fault_of
from toolctl.diagnosis.story.moments import Call, Message, Moment
from toolctl.diagnosis.story.recovery import Recovery
from toolctl.diagnosis.story.sources import Sources
from toolctl.diagnosis.story.toolbox import Toolbox
from toolctl.trace.events import AttemptEvent, CallEvent, MessageEvent, ResultEvent
from toolctl.trace.runs import INNER_ROLES, NATIVE, RecordedRun

# What a run can hold. A rule names those that it needs, and is not asked about other runs.
FAULTS, MESSAGES, FOREIGN, UNANSWERED, MISHAPS, SEVERAL_CALLS = (1 << bit for bit in range(6))
FROM_MODEL = 1 << 6
"""A model wrote the calls, as far as the log shows: it is foreign, or has messages."""

_INDEX = attrgetter("index")
_TURN = attrgetter("turn")


class Story(Struct, dict=True):
    run: RecordedRun
    toolbox: Toolbox
    moments: list[Moment]
    calls: list[Call]
    """The calls that the model or the caller made."""
    inner_calls: list[Call]
    """The polls and fallbacks that toolctl made on their behalf."""
    failed: list[Call]
    traits: int

    @property
    def is_native(self) -> bool:
        return not self.traits & FOREIGN

    @lazy
    def replies(self) -> list[Message]:
        return self._messages("assistant")

    @lazy
    def requests(self) -> list[Message]:
        return self._messages("user")

    @lazy
    def recovery(self) -> Recovery:
        return Recovery(self.calls, self.replies if self.traits & MESSAGES else [])

    @lazy
    def sources(self) -> Sources:
        return Sources(self.moments, self.run.tools, self.toolbox)

    @lazy
    def calls_in_text(self) -> bool:
        """Whether the agent calls tools by writing, so that the log does not show its calls."""
        if self.calls:
            return False
        prompts = (m.content for m in self.moments if type(m) is Message and m.role != "assistant")
        is_taught = self.run.tools is None and any(map(CALL_MARKUP.search, prompts))
        is_answered = any(type(event) is ResultEvent for event in self.run.events)
        return is_taught or is_answered or self.run.format == "atif"

    def request_of(self, moment: Moment) -> Message | None:
        """The user's message that began the turn."""
        return self.requests[moment.turn - 1] if moment.turn else None

    def reply_before(self, moment: Moment) -> Message | None:
        place = bisect_left(self.replies, moment.index, key=_INDEX)
        return self.replies[place - 1] if place else None

    def replies_after(self, moment: Moment, most: int) -> list[Message]:
        place = bisect_right(self.replies, moment.index, key=_INDEX)
        return self.replies[place : place + most]

    def last_of_turn(self, moment: Moment) -> Moment:
        return self.moments[bisect_right(self.moments, moment.turn, key=_TURN) - 1]

    def calls_before(self, moment: Moment, most: int) -> list[Call]:
        place = bisect_left(self.calls, moment.index, key=_INDEX)
        return self.calls[max(0, place - most) : place]

    def made_up_id(self, message: Message) -> str | None:
        """A sentence with an id that nothing gave the agent, such as a confirmation number."""
        for sentence in message.reply.with_figures:
            named = (each for each in ids_in(sentence) if len(each) > 5 and "?" not in sentence)
            if any(not self.sources.have(each, message) for each in named):
                is_example = "e.g" in sentence or "example" in sentence
                return sentence if self.sources.are_whole(message) and not is_example else None
        return None

    def went_on_after(self, call: Call) -> bool:
        return self.moments[-1].step > call.step

    def _messages(self, role: str) -> list[Message]:
        return [each for each in self.moments if type(each) is Message and each.role == role]


def story_of(run: RecordedRun, toolbox: Toolbox) -> Story:
    """One pass, kept lean: most runs hold nothing that a rule needs, and this is their cost."""
    moments: list[Moment] = []
    calls: list[Call] = []
    inner_calls: list[Call] = []
    by_id: dict[str, Call] = {}
    known, is_foreign = toolbox.known, run.format != NATIVE
    traits = FOREIGN | FROM_MODEL if is_foreign else 0
    turn = answered = 0
    for event in run.events:
        if type(event) is CallEvent:
            name, index = event.resolved or event.tool, len(moments)
            tool = known.get(name) or toolbox.learn(name)
            call = by_id[event.call_id] = Call(index, event.step or index + 1, turn, event, tool)
            if event.role in INNER_ROLES:
                inner_calls.append(call)
            else:
                moments.append(call)
                calls.append(call)
        elif type(event) is ResultEvent:
            if (asked := by_id.get(event.call_id)) is not None:
                answered += asked.result is None
                asked.result = event
                if is_foreign or not event.ok:
                    asked.fault = fault_of(asked, event)
                    traits |= FAULTS if asked.fault else 0
                if event.truncated or event.served_by:
                    traits |= MISHAPS
        elif type(event) is MessageEvent:
            turn, index = turn + (event.role == "user"), len(moments)
            moments.append(Message(index, event.step or index + 1, turn, event.role, event.content))
            traits |= MESSAGES | FROM_MODEL
        elif type(event) is AttemptEvent and event.call_id in by_id:
            by_id[event.call_id].retried += (event,)
            traits |= MISHAPS
    if is_foreign and traits & MESSAGES:
        _weigh_answers(moments)
        traits |= FAULTS if any(call.fault for call in calls) else 0
    traits |= UNANSWERED if answered < len(calls) + len(inner_calls) else 0
    traits |= SEVERAL_CALLS if len(calls) > 2 else 0
    failed = [call for call in calls if call.fault] if traits & FAULTS else []
    return Story(run, toolbox, moments, calls, inner_calls, failed, traits)


def _weigh_answers(moments: list[Moment]) -> None:
    """Where a result's words leave doubt, what the agent says next shows how it read them."""
    for call, answer in pairwise(moments):
        if type(call) is Call and type(answer) is Message and answer.role == "assistant":
            call.fault = call.fault or admitted_fault(call, answer)
