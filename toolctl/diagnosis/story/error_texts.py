"""Tells a text that is an error from one that only mentions errors."""

import re

from toolctl.diagnosis.language.words import any_of

_HEADING = re.compile(
    r"\W{0,3}(?:tool_use_error>|error>|traceback \(most recent|(?:npm )?err!"
    r"|(?:[\w.]+ ){0,3}[\w.]*(?:error|exception|failure|failed|fatal|panic|denied|rejected|refused)"
    r"(?:\s*[:!(\]\n]|\.?$| - | \d{3}\b| \[| code\b)|[\w.]+(?:error|exception)\b"
    r"|error (?:while|when|during|in|from|occurred|(?!handl|logg|report|track|monitor)\w+ing)\b"
    r"|exception in thread|an? (?:\w+ )?(?:error|exception) (?:has )?(?:occurred|was)"
    r"|(?:failed|unable) to |(?:could not|couldn't|cannot|can't) "
    r"|(?:http(?:/[\d.]+)?|status(?: code)?)[: ]+[45]\d\d\b"
    r"|[45]\d\d\W{1,3}(?:bad|unauth|forbid|not |too |internal|service|gateway|conflict|unproc|request))"
)
_NO_ERROR = re.compile(
    r"\W*(?:0|zero|without|last)\b|.{0,60}\b(?:no|0|without) (?:\w+ )?(?:error|failure|problem|issue)"
    r"|.{0,30}\b(?:errors?|failed|failures?)\W{1,3}(?:0|none|null|false)\b|.*\b0 failed"
)
_GOOD_NEWS = any_of(
    r"(?<!not )success\w*|^\W*(?:ok|done)|set to|remaining",
    r"^\W*(?:(?!not|no|be|never|nothing|already|\w+n't)[\w#'./@-]+ ){0,5}(?:updated|created|saved|granted"
    r"|sent|deleted|removed|cancell?ed|booked|scheduled|resolved|configured|enabled|added|queued)",
)
_BAD_NEWS = any_of(
    r"fail(?:s|ed|ure)?|errors?|exception|rejected|declined|refused|denied|forbidden|blocked|abort\w*",
    r"not|no|cannot|\w+n't|unable|never|lacks?|lacking|missing|only|must|requires?|required|needs?",
    r"wrong|bad\w*|invalid|illegal|insufficient|unknown|unexpected\w*|malformed|corrupt\w*|garbled",
    r"un(?:available|reachable|authori[sz]ed|supported|recogni[sz]ed|authenticated|processable)",
    r"timed out|time-?out|gave up|exceed\w+|exhausted|expired|too \w+|out of|over (?:capacity|quota)",
    r"throttled|rate.limit\w*|limit (?:reached|hit)|overloaded|down|offline|outage|crash\w*|killed",
    r"try again|retry|slow down|sorry|oops|connection (?:reset|lost|closed|dropped)|hang up|restricted",
    r"e(?:conn\w+|timedout|acces|perm|noent|pipe)|prohibited|disallowed|violat\w+|segmentation fault",
)
_CALL_FAILED = any_of(
    r"something (?:went|has gone) wrong|(?:operation|request|call|lookup|query|tool) (?:has )?failed",
    r"(?:an?|unexpected|internal|unknown) error|(?:our|the server's) (?:end|side)",
)
_NOTHING_FOUND = re.compile(
    r"\b(?:no|any|0|zero) (?:\w+ ){0,2}(?:results?|match\w*|hits|rows|records|files|documents)\b"
    r"|\bnothing\b|^\W*no \w+(?: \w+)? (?:were |was )?(?:found|available)"
)


def has_error_heading(text: str) -> bool:
    start = text[:200].lstrip().lower()
    return bool(_HEADING.match(start)) and not _NO_ERROR.match(start)


def is_note(text: str) -> bool:
    """Whether a result is a sentence or two, where it could have been data or a document."""
    is_short = len(text) <= 240 and "\n" not in text.strip()
    return is_short and not text.startswith(("{", "[{", '"')) and (" " in text or text.isalpha())


def is_good_news(note: str) -> bool:
    lowered = note.lower()
    return bool(_GOOD_NEWS.search(lowered) or _NO_ERROR.match(lowered))


def is_bad_news(note: str) -> bool:
    return bool(_BAD_NEWS.search(note.lower())) and not is_good_news(note)


def says_call_failed(note: str) -> bool:
    """Whether bad news is about the call itself, and not about what the call looked up."""
    return bool(_CALL_FAILED.search(note.lower()))


def says_nothing_found(text: str) -> bool:
    return len(text) < 200 and bool(_NOTHING_FOUND.search(text.lower()))
