"""Answers that state an id or an amount which the result does not hold."""

import re
from collections.abc import Iterator
from itertools import combinations

from toolctl.diagnosis.language.values import ids_in, is_id_key, leaves, numbers_in, shape_of
from toolctl.diagnosis.language.words import (
    any_of,
    as_written,
    name_parts,
    stem,
    word_set,
    words_in,
)
from toolctl.diagnosis.rules.rule import Lead, kind, rule
from toolctl.diagnosis.story.moments import Call, Message
from toolctl.diagnosis.story.story import MESSAGES, Story

CONTRADICTED_RESULT = kind(
    "contradicted-result",
    "observation",
    summary="The answer states an id or an amount that goes against the result.",
    fix="Return fewer and plainer fields, compute totals in the tool, and tell the model to quote them.",
    detail="""A heuristic, so always likely. The value appears nowhere earlier, a result of the same turn
    has another of its kind, and it is no rounding, sum, difference or multiple of known figures.""",
    bad="""
        user: What do I owe?
        call: get_invoice {}
        result: {"total": 84.5}
        assistant: Your total is $48.50.
    """,
    good="""
        user: What do I owe?
        call: get_invoice {}
        result: {"fee": 80, "tax": 4.5}
        assistant: Your total is $84.50.
    """,
)

_FIGURE = r"(\d+(?:,\d{3})*(?:\.\d+)?)"
_MONEY = re.compile(
    rf"(?:[$€£¥]|\b(?:usd|eur|gbp|chf) ){_FIGURE}(?![\d,.]*(?:[kmb]\b| ?(?:thousand|[mb]illion)))"
    rf"|\b{_FIGURE} ?(?:usd|eur|gbp|chf|dollars|euros|pounds|€)"
)
_BARE_FIGURE = re.compile(rf"(?<![\w.,:/#$€£-]){_FIGURE}(?![\w:/-]|[.,]\d)")
_HYPOTHETICAL = any_of(
    r"e\.g|example|such as|format|like|about|around|approx\w*|roughly|nearly|almost|over|under",
    r"up to|at least|(?:more|less) than|average|typical\w*|if|would|estimated?|converted",
)
_MONEY_WORDS = word_set(
    "price amount total balance cost fee fare refund charge due paid tax salary"
)
_SCALES = (100, 1000, 1024, 1024**2, 1024**3, 1e6, 1e9, 60, 3600, 12)
_MOST_FIGURES = 400


@rule(CONTRADICTED_RESULT, needs=MESSAGES)
def contradicted_results(story: Story) -> Iterator[Lead]:
    for message in story.replies:
        before = story.moments[message.index - 1] if message.index else None
        if not isinstance(before, Call) or not any(map(str.isdigit, message.content)):
            continue
        calls = [call for call in story.calls_before(message, 20) if call.turn == message.turn]
        answered = [
            call for call in calls if call.succeeded and call.text and not call.tool.is_aside
        ]
        if not answered or not story.sources.are_whole(message):
            continue
        if found := _wrong_id(story, message, answered) or _wrong_figure(story, message, answered):
            stated, given, call = found
            sentence = f"The agent says {stated}, where the result of {call.tool.name} has {given}."
            is_put_right = any(
                given.lower() in later.reply.text
                and stated not in later.reply.text
                and later.reply.admissions
                for later in story.replies_after(message, 3)
            )
            yield Lead(CONTRADICTED_RESULT, message, sentence, [call], is_put_right, about=call)


def _wrong_id(story: Story, message: Message, calls: list[Call]) -> tuple[str, str, Call] | None:
    for sentence in message.reply.sentences:
        for stated in ids_in(sentence):
            if story.sources.have(stated, message) or _HYPOTHETICAL.search(sentence):
                continue
            for call in reversed(calls):
                if stated in call.args_text.lower():
                    break
                alike = (v for v in ids_in(call.text[:20_000].lower()) if _is_same_kind(v, stated))
                given = [value for value in alike if value not in message.reply.text]
                if given:
                    nearest = max(given, key=lambda value: sum(map(str.__eq__, value, stated)))
                    return as_written(stated, message.content), as_written(nearest, call.text), call
    return None


def _is_same_kind(one: str, other: str) -> bool:
    if abs(len(one) - len(other)) > 1:
        return False
    is_code = len(one) == len(other) and one.isalnum() and other.isalnum()
    return shape_of(one) == shape_of(other) or (is_code and one.isdigit() == other.isdigit())


def _wrong_figure(
    story: Story, message: Message, calls: list[Call]
) -> tuple[str, str, Call] | None:
    known = story.sources.text_before(message)
    for sentence in message.reply.sentences:
        money = [first or second for first, second in _MONEY.findall(sentence)]
        for written in money or _BARE_FIGURE.findall(sentence[3:]):
            if len(written) > 17 or _is_quoted(written, known) or _HYPOTHETICAL.search(sentence):
                continue
            field = _field_in_question(sentence, message, calls, is_money=bool(money))
            if field and not _follows_from(written, story, message, calls):
                return written, *field
    return None


def _is_quoted(written: str, known: str) -> bool:
    bare = written.replace(",", "")
    short = bare.rstrip("0").rstrip(".") if "." in bare else bare
    pattern = rf"{re.escape(short)}(?<![\d.]{re.escape(short)})(?:\.?0+)?(?![\d]|\.\d)"
    is_grouped = "," in written and written in known
    return is_grouped or (short in known and re.search(pattern, known) is not None)


def _field_in_question(
    sentence: str, message: Message, calls: list[Call], *, is_money: bool
) -> tuple[str, Call] | None:
    """A figure in a result that the sentence is about, and that the message does not state."""
    words = {stem(word) for word in words_in(sentence)}
    stated = numbers_in(message.reply.text)
    for call in reversed(calls):
        for key, value in _figures(call):
            parts = name_parts(key)
            is_named = any(stem(part) in words for part in parts if len(part) > 2)
            is_named = is_named or (is_money and call.text.strip("-0123456789. ") == "")
            is_about = not _MONEY_WORDS.isdisjoint(parts) or is_named if is_money else is_named
            if is_about and not any(abs(abs(value) - each) < 0.51 for each in stated):
                return f"{key} {value:.10g}", call
    return None


def _figures(call: Call) -> list[tuple[str, float]]:
    """The figures in a result, each with the key or the words that name it."""
    if isinstance(call.data, str):
        if len(call.data) > 300:
            return []
        label = "amount" if _MONEY.search(call.data.lower()) else call.tool.name
        figures = _BARE_FIGURE.findall(re.sub("[$€£]|^-", " ", call.data))
        return [(label, numbers_in(figure)[0]) for figure in figures if len(figure) < 18]
    found = []
    for key, value in leaves(call.data, call.tool.name):
        text = str(value).lstrip("-$€£").partition(" ")[0]
        if len(text) < 18 and not is_id_key(key) and _BARE_FIGURE.fullmatch(text):
            found.append((key, numbers_in(text)[0]))
    return sorted(found[:_MOST_FIGURES], key=lambda pair: pair[0] not in ("amount", "total"))


def _follows_from(written: str, story: Story, message: Message, calls: list[Call]) -> bool:
    """Whether simple arithmetic on the figures in play gives the stated one."""
    wanted = float(written.replace(",", ""))
    slack = 0.011 if len(written.partition(".")[2]) > 1 else 0.051 if "." in written else 0.51
    groups = [[value for _, value in _figures(call)] for call in calls]
    recent = story.moments[max(0, message.index - 12) : message.index + 1]
    spoken = [
        n for m in recent if isinstance(m, Message) and m.role != "system" for n in _spoken(m)
    ]
    spoken = [number for number in dict.fromkeys(spoken) if number != wanted][-60:]
    given = list(dict.fromkeys(value for group in groups for value in group))[:_MOST_FIGURES]
    if wanted in _counts(calls):
        return True
    return any(abs(value - wanted) <= slack for value in _derived(given, spoken, calls))


def _spoken(message: Message) -> list[float]:
    """The figures that a message states. Ids and list numbers are none."""
    text = re.sub("[$€£]", " ", message.reply.text)
    return [numbers_in(each)[0] for each in _BARE_FIGURE.findall(text) if len(each) < 10]


def _derived(given: list[float], spoken: list[float], calls: list[Call]) -> Iterator[float]:
    for value in given:
        yield from (value, value * 1.8 + 32, (value - 32) / 1.8, value * 1.609, value / 1.609)
        yield from (value * scale for scale in _SCALES)
        yield from (value / scale for scale in _SCALES)
    pool = list(dict.fromkeys(spoken + given[:60]))
    for one, other in combinations(pool, 2):
        yield from (one + other, abs(one - other))
        if len(pool) < 15 or min(one, other) <= 12:
            yield from (one * other, one * other / 100, max(one, other) / (min(one, other) or 1))
    for column in (*_columns(calls), spoken[-8:], given[:6]):
        yield sum(column)
        for size in range(2, len(column) + 1 if len(column) <= 8 else 0):
            yield from map(sum, combinations(column, size))


def _columns(calls: list[Call]) -> list[list[float]]:
    """The figures that share a key, such as the prices of an order's items."""
    by_key: dict[tuple[str, int], list[float]] = {}
    for call in calls:
        for key, value in _figures(call):
            by_key.setdefault((key, call.index), []).append(value)
            by_key.setdefault((key, -1), []).append(value)
    return list(by_key.values())


def _counts(calls: list[Call]) -> range:
    """A figure no larger than a list in the result may count some of its items."""
    longest = 0
    pending = [call.data for call in calls]
    while pending:
        value = pending.pop()
        inner = list(value.values()) if isinstance(value, dict) else value
        if isinstance(inner, list):
            is_collection = inner is value or all(isinstance(item, dict) for item in inner)
            longest = max(longest, len(inner) if is_collection else 0)
            pending += inner
    return range(longest + 1)
