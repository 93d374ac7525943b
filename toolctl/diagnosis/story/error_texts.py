"""Reads an error's wording: whether a text is an error at all, and which code it deserves."""

import re

from toolctl.checks.result import code_for_status
from toolctl.diagnosis.language.words import any_of
from toolctl.model.codes import CALL_CODES

_TOOL = r"(?:tool|function)"
_ARGUMENT = r"(?:argument|arg|parameter|param|property|field|key|input)s?"
_SERVICE = r"(?:service|server|backend|upstream|system|api|host|database|db|endpoint|gateway|site)"

# The first match decides, so "403: rate limit" is throttling and "invalid token" a denial.
_CODES = {
    "approval-rejected": any_of(
        r"(?:user|operator|human|reviewer|approver) (?:has )?(?:rejected|denied|declined|refused)",
        r"user (?:doesn't|does not|did not|didn't) (?:want|approve|allow)",
        r"(?:rejected|denied|declined|refused|aborted) by (?:the )?(?:user|operator|human|reviewer)",
        r"approval (?:was )?(?:denied|rejected|refused|declined)",
    ),
    "unknown-tool": any_of(
        rf"(?:unknown|no such|unrecogni[sz]ed|unsupported|undefined|invalid|unregistered) {_TOOL}"
        r"(?! (?:arg|input|param|call|use|result|output))",
        rf"{_TOOL}(?: named| name)?:? (?:\S+ )?(?:is |was )?(?:not (?:found|registered|defined|"
        r"recogni[sz]ed|known)|(?:does not|doesn't) exist|unknown)",
        rf"not an? (?:valid|known|registered|recogni[sz]ed|available) {_TOOL}",
        rf"no {_TOOL} (?:named|called|with|by|registered|matching)|available {_TOOL}s",
        rf"(?:could not|couldn't|cannot) (?:find|resolve) (?:a |the )?{_TOOL}|toolnotfound\w*",
        r"method not found|-32601",
    ),
    "throttled": any_of(
        r"rate.?limit\w*|too many (?:requests|calls)|throttl\w+|slow down|resource.exhausted",
        r"quota|(?:requests?|calls?) per (?:second|minute|hour|day)|retry.after",
        r"(?:request|usage|concurrency|api) limit",
    ),
    "missing-prerequisite": any_of(
        r"(?:must|need to|needs to|have to|has to|please|should) (?:\S+ ){1,8}first",
        r"(?:must|need to|needs to|have to|has to) (?:first|(?:be )?call(?:ed)?)",
        r"(?:call|run|use|read|invoke) (?:\S+ ){1,4}(?:first|before)|prerequisite\w*",
        r"must (?:be )?(?:verif|authenticat|initiali|open|creat|look|check|select)\w+ .{0,40}before",
        r"(?:has|have) not been \w+ yet|requires? (?:a )?(?:prior|previous|preceding|earlier)",
    ),
    "policy-denied": any_of(
        r"(?:by|violates?|against|under|per) (?:\S+ ){0,3}(?:policy|policies|guardrails?|rules?)",
        r"policy.(?:violation|denied|forbids|prohibits|blocks|does not)|(?:allow|deny|block) ?list",
        r"(?:requires?|needs?) (?:\w+ ){0,2}approval|approval (?:is )?required|sandbox denied",
        r"outside (?:of )?(?:the )?(?:allowed|permitted|sandbox|workspace)|blocked by",
    ),
    "service-denied": any_of(
        r"forbidden|unauthori[sz]ed\w*|unauthenticated|not authori[sz]ed|not authenticated|eacces|eperm",
        r"permission\w*|access.?denied\w*|denied|privileges?|not permitted|not entitled|prohibited",
        r"(?:you|user|agent|caller|role|account)(?: \S+)? (?:are|is) not allowed|(?:operation|action) not allowed",
        r"(?:no|not have|n't have|lacks?|without) (?:\w+ ){0,2}(?:access|rights|scopes?|role|clearance)",
        r"(?:invalid|expired|missing|bad|revoked|incorrect|insufficient) (?:\w+ )?"
        r"(?:api.?key|token|credentials?|scopes?|rights|access)",
        r"(?:token|credentials?|session|api.?key) (?:has |have |is |was )?(?:expired|revoked|invalid)",
        r"auth(?:entication|ori[sz]ation)? ?(?:failed|failure|required|error)|login required",
        r"(?:only|restricted to) (?:\w+ )?(?:admin|owner|manager|supervisor)\w*|admin\w* (?:only|required)",
        r"access (?:\S+ ){0,4}(?:restricted|refused|blocked|revoked)|requires? (?:\S+ ){1,2}(?:role|scope)",
    ),
    "timeout": any_of(
        r"timed?.?out|\w*timeout\w*|etimedout|deadline|took too long|time limit",
        r"(?:no|without a) (?:response|reply|answer)|did(?: not|n't) (?:respond|answer|reply|finish)",
    ),
    "connection-lost": any_of(
        r"connection (?:was )?(?:reset|closed|lost|aborted|dropped|interrupted|terminated|broken)",
        r"econnreset|broken pipe|socket hang up|\w*disconnected|connectionreset\w*|unexpected eof",
        r"(?:closed|lost|dropped) (?:the )?connection|(?:outcome|status) (?:is )?unknown|may or may not",
    ),
    "unavailable": any_of(
        rf"{_SERVICE} ?(?:is |was )?(?:\w+ly )?(?:unavailable|down|offline|not available|busy|not responding)",
        r"temporar\w+ (?:unavailable|failure|error)|unreachable|outage|maintenance|overloaded|bad gateway",
        r"connection ?(?:refused|error|failed)\w*|econnrefused|enotfound|no healthy|name resolution",
        r"(?:could not|couldn't|cannot|unable to|failed to) (?:connect|reach|resolve host)",
        r"try again (?:later|in|shortly)|network error|circuit.breaker|^\W*unavailable",
    ),
    "malformed-arguments": any_of(
        rf"(?:invalid|malformed|bad|not valid) json (?:in |for )?(?:\w+ ){{0,2}}{_ARGUMENT}",
        r"(?:pars|decod)\w+ (?:the )?(?:\w+ ){0,2}arguments|arguments (?:\w+ ){1,3}json",
    ),
    "invalid-arguments": any_of(
        rf"(?:missing|unexpected|unknown|unrecogni[sz]ed) (?:\w+ ){{0,3}}{_ARGUMENT}",
        r"\w*validation ?(?:error|failed)s?|is a required|field required|is required|-32602",
        r"is not of type|additional propert\w+|invalid.(?:params|arguments)",
    ),
    "tool-exception": any_of(
        r"traceback|internal (?:\w+ )?error|unhandled|uncaught|segmentation fault|panic\w*",
        r"out of memory|deadlock|no space left|stack ?trace|null ?pointer\w*|crashed|core dumped",
        r"(?:key|index|attribute|type|runtime|zerodivision|name|memory|os|io|reference|assertion)error",
        rf"(?:invalid|unexpected|bad|malformed) (?:response|reply)|{_SERVICE} (?:error|failure)",
    ),
    "rejected-arguments": any_of(
        r"not.?found\w*|no such|(?:does not|doesn't|do not) exist|enoent|unknown (?!error)\w+|nonexistent",
        r"(?:could not|couldn't|cannot|can't|unable to) (?:find|locate|be found)|unrecogni[sz]ed",
        r"no (?:\w+ ){1,3}(?:found|with|matches|matching|exists?|named|for)|not recogni[sz]ed",
        r"invalid\w*|not (?:an? )?valid|illegal|malformed|unsupported|not supported|bad (?:request|value)",
        r"(?:must|should|has to|needs to) (?:not )?(?:be|match|have|contain|start|include|equal)",
        r"out of (?:range|bounds)|too (?:long|short|large|small|big|high|low|many|few)|exceeds?",
        r"expected|(?:does not|doesn't|do not) (?:match|belong)|mismatch|incorrect|wrong|unprocessable",
        r"(?:cannot|can't) be (?:empty|negative|blank|null|zero|in the)|in the past|not one of",
        r"insufficient|not enough|not (?:an? )?(?:allowed|accept\w+)|valueerror|syntax error",
    ),
}
_VAGUE = re.compile(r"something went wrong")
_STATUS = re.compile(
    r"(?:^\W*|\b(?:http(?:/[\d.]+)?|status|code|error|returned|with|responded)\W{0,4})([45]\d\d)\b(?![.,]\d)"
)
_OUR_OWN = re.compile(r"error \(([a-z-]+)\): ")

_HEADING = re.compile(
    r"\W{0,3}(?:<?tool_use_error>|<error>|traceback \(most recent|(?:npm )?err!|"
    r"(?:[\w.]+ ){0,3}[\w.]*(?:error|exception|failure|failed|fatal|panic|denied)"
    r"(?:\s*[:!(\]\n]|\.?$| - | \d{3}\b| \[| code\b)|"
    r"error (?:while|when|during|in|from|occurred|(?!handl|logg|report|track|monitor)\w+ing)\b|"
    r"exception in thread|an? (?:\w+ )?(?:error|exception) (?:has )?(?:occurred|was)|"
    r"(?:failed|unable) to |(?:could not|couldn't|cannot|can't) |"
    r"(?:http(?:/[\d.]+)?|status(?: code)?)[: ]+[45]\d\d\b|"
    r"[45]\d\d\W{1,3}(?:bad|unauth|forbid|not |too many|internal|service|gateway|conflict|unproc|request))"
)
_NO_ERROR = re.compile(
    r"\W*(?:no|0|zero|without|last)\b|.{0,30}\b(?:errors?|failed|failures?)\W{1,3}(?:0|none|null|false)\b"
)
_GOOD_NEWS = any_of(
    r"(?<!not )success\w*|ok|done|(?<!not be )(?<!not )(?:set to|updated|created|saved|granted|sent)",
    r"remaining|enabled|scheduled|resolved|configured",
)
_BAD_NEWS = any_of(
    r"failed|(?:was|were|been|is|request|payment|card|transaction) (?:rejected|declined|refused|denied|blocked)",
    r"(?:could not|couldn't|cannot|can't|unable to|was not|wasn't|did not|didn't|does not|do not) \w+",
    r"something went wrong|timed out|not (?:found|allowed|permitted|authori[sz]ed|a valid|valid)",
    r"exceeded|denied|forbidden|unauthori[sz]ed|unavailable|unreachable|too many requests|refused",
    r"^\W*(?:invalid|unknown (?:tool|function)|no such|missing|insufficient|sorry|oops|blocked)",
    r"rate.limited|throttled|(?:is|are) (?:down|offline|overloaded|required|invalid)|has expired",
    r"connection (?:reset|lost|closed)|bad gateway|must (?:be|first|call)|econn\w+|etimedout",
)
_NOTHING_FOUND = re.compile(
    r"\b(?:no|any|0|zero) (?:\w+ ){0,2}(?:results?|match\w*|hits|rows|records|files|documents)\b"
    r"|\bnothing\b|^\W*no \w+(?: \w+)? (?:were |was )?found"
)


def code_of(text: str, status: int | None = None) -> str:
    """The live code that is nearest to what an error says."""
    lowered = _both_ends(text).lower()
    if (ours := _OUR_OWN.match(lowered)) and ours[1] in CALL_CODES:
        return ours[1]
    if status is None and (written := _STATUS.search(lowered)):
        status = int(written[1])
    spaced = _VAGUE.sub("", f"{lowered}\n{lowered.replace('_', ' ')}")
    worded = next((code for code, pattern in _CODES.items() if pattern.search(spaced)), None)
    return _with_status(worded, status) if status else worded or "tool-error"


def has_error_heading(text: str) -> bool:
    """Whether `text` starts as errors do, where other text may only mention one."""
    start = text[:200].lstrip().lower()
    return bool(_HEADING.match(start)) and not _NO_ERROR.match(start)


def is_bad_news(text: str) -> bool:
    """Whether a short note, with no heading, says that the call did not work."""
    lowered = text.lower()
    return bool(_BAD_NEWS.search(lowered)) and not (
        _GOOD_NEWS.search(lowered) or _NO_ERROR.match(lowered)
    )


def says_nothing_found(text: str) -> bool:
    return len(text) < 200 and bool(_NOTHING_FOUND.search(text.lower()))


def _with_status(worded: str | None, status: int) -> str:
    """A status that says whose fault it is outweighs words that say otherwise."""
    by_status = "rejected-arguments" if status == 404 else code_for_status(status)
    if worded is None:
        return by_status
    stage = CALL_CODES[worded].stage
    if status >= 500:
        return worded if stage == "execution" else by_status
    if status in (401, 403, 429) and stage != "permission" and worded != "throttled":
        return by_status
    return worded


def _both_ends(text: str) -> str:
    """A traceback says what happened at its end, and other errors at their start."""
    if "Traceback (most recent" in text:
        return "traceback " + text.rstrip()[-400:].rpartition("\n")[2]
    return text[:600]
