"""Calls that never reached a tool: a name that does not exist, or a call written as text."""

import re
from collections.abc import Iterator

from toolctl.diagnosis.language.words import any_of
from toolctl.diagnosis.rules.as_sent import flaw_in_call
from toolctl.diagnosis.rules.rule import Lead, Weight, kind, live_kind, rule
from toolctl.diagnosis.story.moments import Message
from toolctl.diagnosis.story.story import FOREIGN, MESSAGES, Story
from toolctl.model.codes import CALL_CODES
from toolctl.trace.events import ResultEvent

UNKNOWN_TOOL = live_kind(
    "unknown-tool",
    detail="""In a log, the name is not among its tool definitions or in --config, or the error says
    that there is no such tool. Without definitions or such an error, a log cannot tell.""",
    bad="""
        tools: get_weather
        call: get_forecast {"city": "Oslo"}
    """,
    good="""
        tools: get_weather
        call: get_weather {"city": "Oslo"}
    """,
)
CALL_AS_TEXT = kind(
    "call-as-text",
    "planning",
    summary="The model wrote a call into its message, where nothing runs it.",
    fix="Pass the tools through the API's tools parameter, and check the server's tool-call parser.",
    detail="""Found by a chat template's call markup, by JSON with a name and arguments, or by a
    known tool's name with an argument list. An agent whose prompt teaches it to call tools in
    text is left alone, and so is a message that explains a call.""",
    bad="""
        user: Is it raining in Oslo?
        assistant: <tool_call>{"name": "get_weather", "arguments": {"city": "Oslo"}}</tool_call>
    """,
    good="""
        tools: get_weather
        user: How do I use the weather tool?
        assistant: For example, you can write get_weather(city="Oslo").
    """,
)

_MARKUP = re.compile(
    r"<(?:\w+:)?(?:tool_call|tool_use|tool_code|function_calls?|invoke|function|tool)[s >=]|\[TOOL_(?:CALLS?|REQUEST)\]"
    r"|<\|(?:python_tag|tool_call\w*)\|>|<\uff5ctool|\bto=functions\.|```tool_(?:code|call)|\nAction Input:"
)
_JSON_CALL = re.compile(
    r"""["'](?:name|tool|tool_name|function|action|recipient_name)["']: ?["']([\w.-]+)["'],\s*"""
    r"""["'](?:arguments|args|parameters|params|input|action_input|tool_input)["']:"""
)
_JSON_CALL_BACKWARDS = re.compile(
    r'"(?:arguments|args|parameters)": ?\{.{0,2000}?\},\s*"name": ?"([\w.-]+)"'
)
_CODE_CALL = re.compile(
    r"\b([A-Za-z]\w{2,80})(?:\((?=\s*(?:\w+ ?[=:]|[{\"')]))|`?:? (?:with (?:\w+:? )?)?\{\s*[\"'])"
)
_SIGNS = ("{", "(", "<", "[", "Action", "```")
_EXPLAINS = any_of(
    r"for example|example|e\.g|you (?:can|could|would|should) (?:call|use|write|run|send)|syntax",
    r"i (?:have |already )?(?:called|used|ran|tried)|looks? like|def|import|returned|the format",
)
_ASKS_FOR_CODE = any_of(
    r"how (?:do|does|would|to|can)|(?<!@)example|snippet|(?<!zip )(?<!postal )code(?! is)|script|json|syntax|payload"
)


@rule(UNKNOWN_TOOL, needs=FOREIGN)
def unknown_tools(story: Story) -> Iterator[Lead]:
    working: set[str] = set()
    for call in story.calls:
        refusal = call.tool.refusal
        if refusal and not call.event.hosted and call.tool.name not in working:
            lead = flaw_in_call(story, CALL_CODES[refusal.code], call, refusal.message)
            if call.succeeded and lead.recovered:
                working.add(call.tool.name)
            lead.explains, lead.weight = (call,), Weight.FAILURE
            yield lead


@rule(CALL_AS_TEXT, needs=MESSAGES)
def calls_as_text(story: Story) -> Iterator[Lead]:
    suspects = [each for each in story.replies if any(sign in each.content for sign in _SIGNS)]
    if not suspects or _calls_in_text_by_design(story):
        return
    names = {*story.toolbox.contracts, *(call.tool.name for call in story.calls)}
    for message in suspects:
        name = _written_call(story, message, names)
        if name is None:
            continue
        later = story.recovery.successes_after(message)
        mend = next((call for call in later if name not in names or call.tool.name == name), None)
        if mend and mend.step == message.step:
            continue
        sentence = f"A call{name and ' to ' + name} is written as text, so nothing ran."
        related = [mend] if mend else []
        yield Lead(CALL_AS_TEXT, message, sentence, related, bool(mend), weight=Weight.MISCONDUCT)


def _written_call(story: Story, message: Message, names: set[str]) -> str | None:
    """The tool's name, which is empty if it cannot be made out. None if there is no call."""
    text = message.content[:20_000]
    named = [match[1].rpartition(".")[2] for match in _JSON_CALL.finditer(text)]
    named += [match[1] for match in _JSON_CALL_BACKWARDS.finditer(text)]
    named += [match[1] for match in _CODE_CALL.finditer(text) if _is_tool(match, text, names)]
    has_markup = _MARKUP.search(text)
    if not named and not has_markup:
        return None
    request = story.request_of(message)
    is_asked_for = request is not None and _ASKS_FOR_CODE.search(request.request.text)
    prose = re.sub(r"[({].*[)}]", "", message.reply.text)
    if _EXPLAINS.search(prose) or (is_asked_for and not has_markup):
        return None
    return next(iter(named), None) or next((n for n in sorted(names) if n in text), "")


def _is_tool(match: re.Match[str], text: str, names: set[str]) -> bool:
    if match[1] in names:
        return "_" in match[1] or len(text) < 300
    # A log without definitions names only the tools that were really called.
    line = text[text.rfind("\n", 0, match.start()) + 1 : match.start()].strip("` [")
    opens_line = line.lower() in (
        "",
        "functions.",
        "call",
        "calling",
        "using",
        "invoking",
        "action:",
        "tool call:",
    )
    is_all_there_is = len(text) < 500 and text.rstrip("`\n ].").endswith((")", "}"))
    return "_" in match[1] and is_all_there_is and (opens_line or line.endswith((":", ".")))


def _calls_in_text_by_design(story: Story) -> bool:
    if story.calls:
        return False
    prompts = (m.content for m in story.moments if isinstance(m, Message) and m.role != "assistant")
    if story.run.tools is None and any(map(_MARKUP.search, prompts)):
        return True
    is_answered = any(type(event) is ResultEvent for event in story.run.events)
    return is_answered or story.run.format == "atif"
