"""Tells a text that is an error from one that only mentions errors."""

import re

from toolctl.diagnosis.language.words import any_of, spelt_out

_HEADING = re.compile(
    r"\u274c|\W{0,3}(?:tool_use_error>|error>|traceback \(most recent|(?:npm )?err\b"
    r"|(?:[\w.]+ ){0,3}[\w.:]*"
    r"(?:error|exception|failure|failed|fatal|panic|denied|rejected|refused|conflict)"
    r"(?:\s*[:!(\]\n]|\.?$| - | -?\d{3,}\b| \[| code\b)|[\w.]+(?:error|exception)\b"
    r"|[\w.]+\.(?:errors|exceptions)\.\w+:"
    r"|error (?:while|when|during|in|from|occurred|could|cannot"
    r"|(?!handl|logg|report|track|monitor)\w+ing)\b"
    r"|[1-9]\d* validation errors? for"
    r"|exception in thread|an? (?:\w+ )?(?:error|exception) (?:has )?(?:occurred|was)"
    r"|(?:failed|unable) to |(?:could not|couldn't|cannot|can't) |thread '.{1,40}' panicked"
    r"|(?:http(?:/[\d.]+)?|status(?: code)?)[:= ]+(?:[45]\d\d|error|fail\w*)\b"
    r"|[45]\d\d: [a-z]"
    r"|[45]\d\d\W{1,3}(?:bad|unauth|forbid|not? |too |internal|service|gateway|conflict|unproc"
    r"|request|precondition|locked|gone))"
)
_NEWS_HEADING = re.compile(r"(?!access|permission)(?:\w+ ){1,3}(?:failed|denied|rejected|refused)")
_NO_ERROR = re.compile(
    r"\W*(?:0|zero|without|last)\b"
    r"|.{0,60}\b(?:no|0|without) (?:\w+ )?(?:error|failure|problem|issue|conflict|warning)"
    r"|.{0,30}\b(?:errors?|failed|failures?)\W{1,3}(?:0|none|null|false)\b(?! \w+ \w)"
    r"|.*\b0 failed"
)
_GOOD_NEWS = any_of(
    r"(?<!not )success\w*(?!\W+false)|^\W*(?:ok|done)|set to|remaining",
    r"^(?!(?:the )?(?:request|operation|call) (?:was )?cancel)"
    r"\W*(?:(?!not|no|be|never|nothing|already|\w+n't)[\w#'./@-]+ ){0,5}"
    r"(?:updated|created|saved|granted|sent|deleted|removed|cancell?ed|booked|resolved|configured"
    r"|enabled|added|queued|scheduled(?! \w*(?:down|maint|outage)))(?! (?:by|because|due))",
)
_BAD_NEWS = any_of(
    r"fail(?:s|ed|ure)?|errors?|exception|rejected|declined|refused|denied|forbidden|blocked",
    r"not|no|cannot|\w+n't|unable|never|lacks?|lacking|missing|only|must|requires?|required|needs?",
    r"wrong|bad\w*|invalid|illegal|insufficient|unknown|unexpected\w*|malformed|corrupt\w*|garbled",
    r"un(?:available|reachable|authori[sz]ed|supported|recogni[sz]ed|authenticated|processable)",
    r"timed out|time-?out|gave up|exceed\w+|exhausted|expired|too \w+|out of|used up|abort\w*",
    r"throttl\w+|rate.limit\w*"
    r"|(?:hit|reached|over) (?:the |your )?(?:\w+ )?(?:limit|quota|capacity)",
    r"limit (?:reached|hit)|overloaded|down(?:time)?|offline|outage|maintenance|degraded|unhealthy",
    r"crash\w*|killed|died|terminated|hung|stalled|abandoned|unresponsive|blew up|broken?|fault",
    r"try again|retry|come back|slow down|sorry|w?h?oops|uh.oh|hmm+|nope|hang up|went silent",
    r"connection (?:reset|lost|closed|dropped)|e(?:conn\w+|timedout|acces|perm|noent|pipe)",
    r"restricted|prohibited|disallowed|disabled|barred|banned|vetoed|revoked|violat\w+|incomplete",
    r"ha(?:s|ve) to|deadline|took (?:more|longer)|snag|check back|busy|nothing (?:more|else)"
    r"|problem|attempted|tripped|false",
    r"too late|needed|fell over|please (?:\w+ ){1,6}first",
    r"skipped|before you|please (?:supply|provide|use|specify|check|wait|contact)",
)
_CALL_FAILED = any_of(
    r"something (?:went|has gone) wrong"
    r"|(?:operation|request|call|lookup|query|tool) (?:has )?failed",
    r"(?:an?|unexpected|internal|unknown) error|(?:our|the server's) (?:end|side)|w?h?oops",
    r"(?:the|this) (?:call|request|backend|server) (?:ran out|fell over|crashed)",
    r"on the server|encountered|we hit|with errors|success\W+false",
)
_NAME_OF_ERROR = re.compile(r"(?:[a-z]+\.)*[A-Z][A-Za-z_]+[.!]?|[a-z_]+")
_UNABLE = any_of(r"could not|couldn't|unable to|failed to|error (?:while|when|during|\w+ing)")
_NOT_THERE = any_of(r"(?:not|n't|unable to) (?:find|locate|exist|found)|no such|unknown")
_NOTHING_FOUND = re.compile(
    r"\b(?:no|any|0|zero) (?:\w+ ){0,2}(?:results?|match\w*|hits|rows|records|files|documents)\b"
    r"|\bnothing\b|^\W*(?:sorry\W+)?(?:there (?:are|is) )?no (?:\w+ ){1,3}(?:found|available)"
)
_FRAMEWORK_WORDS = re.compile(
    r"^\W*(?:an )?error (?:occurred )?(?:while |when )?(?:executing|calling|running|invoking)"
    r"(?: the)? (?:tool|function)(?: \W?[\w./-]+\W?)??"
    r"(?: with kwargs .*? with error|\. please try again\. error)?:\s+(?=\S+ \S+ \S)"
    r"|\s+please fix (?:your mistakes|the error and try again)\.\s*$",
    re.IGNORECASE | re.DOTALL,
)


def without_wrapping(text: str) -> str:
    """An error as the tool raised it, without what agent frameworks put around every one."""
    return _FRAMEWORK_WORDS.sub("", text) if len(text) < 2000 else text


def has_error_heading(text: str) -> bool:
    start = text[:200].lstrip().lower()
    return bool(_HEADING.match(start)) and not _NO_ERROR.match(start)


def is_news_heading(text: str) -> bool:
    """Whether a heading may be about the world, as "Delivery failed" is."""
    return bool(_NEWS_HEADING.match(text[:80].lower())) and not says_call_failed(text)


def is_note(text: str) -> bool:
    """Whether a result is a sentence or two, where it could have been data or a document."""
    is_short = len(text) <= 300 and "\n" not in text.strip()
    return is_short and not text.startswith(("{", "[{", '"')) and not _is_bare_value(text)


def is_good_news(note: str) -> bool:
    lowered = note.lower()
    is_qualified = "but " in lowered and "fail" in lowered
    return not is_qualified and bool(_GOOD_NEWS.search(lowered) or _NO_ERROR.match(lowered))


def is_bad_news(note: str) -> bool:
    return bool(_BAD_NEWS.search(spelt_out(note))) and not is_good_news(note)


def opens_with_news(note: str) -> bool:
    """An error leads with what is wrong, where a rule or a notice comes to its "not" later."""
    first, *rest = note.split(". ")
    return bool(rest) and first.count(" ") > 3 and not _BAD_NEWS.search(spelt_out(first))


def cannot_find(note: str, thing: str | None) -> bool:
    first = note.partition(". ")[0].lower()
    return thing is not None and thing in first and bool(_NOT_THERE.search(first))


def says_call_failed(note: str) -> bool:
    """Whether bad news is about the call itself, and not about what the call looked up."""
    return bool(_CALL_FAILED.search(note.lower()))


def says_unable(note: str) -> bool:
    return bool(_UNABLE.search(note.lower()))


def says_nothing_found(text: str) -> bool:
    return len(text) < 200 and bool(_NOTHING_FOUND.search(text.lower()))


def _is_bare_value(text: str) -> bool:
    return " " not in text and not _NAME_OF_ERROR.fullmatch(text)
