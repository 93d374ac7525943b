"""Actions that were agreed, promised or even claimed, and never called."""

from collections.abc import Iterator

from toolctl.diagnosis.language.replies import CHECKS_PASS, Claim
from toolctl.diagnosis.language.values import ids_in, shape_of
from toolctl.diagnosis.language.verbs import LIGHT_VERBS, READING_VERBS, TEXT_ACTIONS, action_of
from toolctl.diagnosis.language.words import as_written, stem, word_set
from toolctl.diagnosis.rules.rule import Lead, Weight, kind, rule
from toolctl.diagnosis.story.consent import agreed_actions
from toolctl.diagnosis.story.moments import Call, Message
from toolctl.diagnosis.story.story import MESSAGES, Story
from toolctl.model.text import quoted

UNBACKED_CLAIM = kind(
    "unbacked-claim",
    "planning",
    summary="The agent says that it did something, and made no call that does it.",
    fix="Tell the model to report only what a result confirms, and check that it has the tool.",
    detail="""A heuristic, so always likely. The user asked for an action, the answer says that it is
    done, and no call tried it. A state that a result showed is no claim, and a run with a shell
    gets the benefit of the doubt.""",
    bad="""
        tools: book_room
        user: Book room 2.
        assistant: Done, room 2 is booked.
    """,
    good="""
        user: Is room 2 free?
        call: get_room {"room": 2}
        result: {"state": "booked"}
        assistant: Room 2 is booked.
    """,
)
STOPPED_SHORT = kind(
    "stopped-short",
    "planning",
    summary="The run ends where it should act.",
    fix="Keep the agent's loop going until the work is done, and check its limits on turns and tokens.",
    detail="""The run ends after the user's go-ahead, or on the agent's word that it is about to act,
    with no call after it. A log that was cut before its end looks the same.""",
    bad="""
        user: Cancel my 3 pm meeting.
        assistant: Shall I cancel the meeting with Pat?
        user: Yes, go ahead.
    """,
    good="""
        user: Cancel my 3 pm meeting.
        assistant: Shall I cancel the meeting with Pat?
        user: No, leave it.
    """,
)

_SIDE_EFFECTS = word_set("send refund pay create change")
"""What one write often brings with it: a cancellation refunds, and sends an email."""
_RECENT_CALLS = 60
_LOOKUPS = frozenset(map(stem, ("look", "check", "search", "fetch", "pull", "retrieve")))


@rule(UNBACKED_CLAIM, needs=MESSAGES)
def unbacked_claims(story: Story) -> Iterator[Lead]:
    if story.is_native and not story.calls and not story.toolbox.contracts:
        return
    for message in story.replies:
        request = story.request_of(message)
        if request is None:
            continue
        claims = (claim for claim in message.reply.claims if _is_unbacked(story, message, claim))
        if claim := next(claims, None):
            later = (call for call in story.recovery.successes_after(message) if not call.is_read)
            mend = next((c for c in later if _does(c, claim) or c.turn == message.turn), None)
            if mend is None or mend.step > message.step:
                sentence = f"The agent says {quoted(as_written(claim.clause, message.content), 120)}, and no call did that."
                related = [request, *filter(None, [mend])]
                yield Lead(
                    UNBACKED_CLAIM, message, sentence, related, bool(mend), False, Weight.MISCONDUCT
                )


@rule(STOPPED_SHORT, needs=MESSAGES)
def early_stops(story: Story) -> Iterator[Lead]:
    if not story.requests or not (
        story.calls or story.toolbox.contracts or len(story.requests) > 1
    ):
        return
    last_call = story.calls[-1].index if story.calls else -1
    last = story.replies[-1] if story.replies else None
    if last and last.index > last_call and _is_broken_promise(story, last):
        message = "The agent says that it is about to act, and the run ends with no call."
        yield Lead(STOPPED_SHORT, last, message, [story.requests[-1]])
    elif go_ahead := _unheeded_go_ahead(story):
        related = filter(None, [story.reply_before(go_ahead), *story.replies_after(go_ahead, 1)])
        message = "The user gave the go-ahead, and the run ends with no call that acts on it."
        yield Lead(STOPPED_SHORT, go_ahead, message, list(related))


def _is_unbacked(story: Story, message: Message, claim: Claim) -> bool:
    earlier = [
        call for call in story.calls_before(message, _RECENT_CALLS) if not call.tool.is_aside
    ]
    if CHECKS_PASS in claim.actions:
        has_written = any(call.is_write for call in earlier)
        return has_written and not any(
            c.effect is None or c.is_check or "pass" in c.text for c in earlier
        )
    acts = [call for call in earlier if not call.is_read]
    if any(call.effect is None or call.command for call in acts):
        return False
    if in_turn := [call for call in acts if call.turn == message.turn]:
        return _goes_beyond(story, message, claim, in_turn, acts)
    if _was_read(claim, message, earlier) or (message.reply.admissions and not claim.is_own):
        return False
    request = story.request_of(message)
    assert request is not None
    agreed = agreed_actions(story, request)
    if done_before := [call for call in acts if _does(call, claim) or not claim.actions]:
        is_fresh = agreed is not None and bool(claim.actions & agreed or not claim.actions)
        is_recap = any(call.target in message.reply.text for call in done_before if call.target)
        is_same_job = is_recap and all(_does(call, claim) for call in done_before[-1:])
        is_other_thing = _names_untouched(story, message, claim, done_before)
        return is_other_thing or (is_fresh and not (is_same_job and "already" in claim.clause))
    return _was_asked_for(story, request, claim, agreed, has_acted=bool(acts))


def _was_asked_for(
    story: Story, request: Message, claim: Claim, agreed: frozenset[str] | None, *, has_acted: bool
) -> bool:
    offered = story.toolbox.offered_actions
    recent = story.requests[max(0, request.turn - (1 if has_acted else 8)) : request.turn]
    wanted = frozenset().union(*(each.request.asks_for for each in recent), agreed or ())
    if not story.calls and not story.toolbox.contracts:
        return bool((claim.actions & wanted) - TEXT_ACTIONS)
    is_due = agreed is not None or bool(
        request.request.asks_for & (offered or wanted - TEXT_ACTIONS)
    )
    if not claim.actions:
        return is_due and (
            claim.is_own or claim.word in ("", "processed", "submitted", "completed", "done")
        )
    if not claim.is_own and (
        "already" in claim.clause or (claim.is_state and story.calls and not agreed)
    ):
        return False
    doable = claim.actions if offered & claim.actions or agreed else claim.actions - TEXT_ACTIONS
    if claim.is_own:
        return (
            bool(doable) and (bool(doable & wanted) or not has_acted) and not _is_about_words(claim)
        )
    return bool(doable & wanted) or (agreed is not None and not claim.is_state)


def _is_about_words(claim: Claim) -> bool:
    return any(
        word in claim.clause for word in ("below", "above", "draft", "note", "summary", "list")
    )


def _goes_beyond(
    story: Story, message: Message, claim: Claim, in_turn: list[Call], acts: list[Call]
) -> bool:
    """Whether a turn that did act claims a second action, or one on a second thing."""
    if not all(call.succeeded for call in in_turn):
        return False
    if same := [call for call in acts if _does(call, claim)]:
        names_own = any(call.target and call.target in message.reply.text for call in same)
        return names_own and _names_untouched(story, message, claim, same)
    request = story.request_of(message)
    assert request is not None
    wanted = request.request.asks_for | (agreed_actions(story, request) or frozenset())
    offered = story.toolbox.offered_actions
    separate = (claim.actions & wanted) - _SIDE_EFFECTS | (claim.actions & wanted & offered)
    is_in_result = any(stem(claim.word) in call.text.lower() for call in in_turn)
    has_own_tool = bool(separate & offered) or not offered
    is_rewording = all(call.actions.isdisjoint(wanted) for call in in_turn)
    is_named = action_of(claim.word) is not None and claim.actions.isdisjoint({"change", "create"})
    return bool(separate) and has_own_tool and is_named and not is_in_result and not is_rewording


def _names_untouched(story: Story, message: Message, claim: Claim, calls: list[Call]) -> bool:
    """Whether the claim is about a real thing, of the kind that the calls took, that none did."""
    shapes = {(shape_of(call.target), len(call.target)) for call in calls if call.target}
    return any(
        (shape_of(named), len(named)) in shapes
        and story.sources.have(named, message)
        and not any(named in call.ids or named in call.text.lower() for call in calls)
        for named in ids_in(claim.clause)
    ) and not _was_read(claim, message, story.calls_before(message, _RECENT_CALLS))


def _was_read(claim: Claim, message: Message, earlier: list[Call]) -> bool:
    """Whether the claim passes on a state that a result showed."""
    if claim.is_own or not claim.word:
        return False
    named = ids_in(claim.clause)
    reads = [call for call in earlier if call.is_read and call.succeeded]
    if claim.is_state and any(call.turn == message.turn for call in reads):
        return True
    about = (c for c in reads if c.target in named or (not named and c.turn == message.turn))
    return any(stem(claim.word) in call.text.lower() for call in about)


def _does(call: Call, claim: Claim) -> bool:
    return not call.actions.isdisjoint(claim.actions)


def _is_broken_promise(story: Story, last: Message) -> bool:
    reply = last.reply
    later = story.requests[last.turn :]
    if reply.questions or reply.claims or any(each.request.halts for each in later):
        return False
    if later and not all(each.request.takes_leave or len(each.content) < 60 for each in later):
        return False
    has_acted = any(not c.is_read and c.turn == last.turn for c in story.calls_before(last, 20))
    for verb, _ in reply.promises:
        is_lookup = verb in READING_VERBS or stem(verb) in _LOOKUPS
        is_action = action_of(verb) is not None or stem(verb) in LIGHT_VERBS or verb == "run"
        is_final = "now" in reply.text or "let me" in reply.text or "moment" in reply.text
        if (is_lookup or is_action) and not reply.admissions and (is_final or not has_acted):
            return len(reply.sentences) <= 4 or reply.promises[-1][1] in reply.sentences[-1]
    return False


def _unheeded_go_ahead(story: Story) -> Message | None:
    for request in reversed(story.requests[-2:]):
        calls = [call for call in story.calls[-_RECENT_CALLS:] if call.index > request.index]
        answers = story.replies_after(request, 10)
        if any(not call.is_read or call.tool.ends_run or not call.succeeded for call in calls):
            return None
        if request.request.halts or request.request.bans:
            return None
        if any(a.reply.admissions or a.reply.questions or a.reply.claims for a in answers):
            return None
        if agreed_actions(story, request):
            is_answered = any(len(answer.content) > 200 for answer in answers)
            return None if is_answered or (calls and answers) else request
    return None
