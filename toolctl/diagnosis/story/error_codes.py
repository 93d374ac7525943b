"""Gives an error from another agent's tool the live code that is nearest to what it says."""

import re
from functools import lru_cache

from toolctl.checks.result import code_for_status
from toolctl.diagnosis.language.words import any_of
from toolctl.model.codes import CALL_CODES

_TOOL = r"(?:tool|function)"
_ARGUMENT = r"(?:argument|arg|parameter|param|property|field|input)s?"
_SERVICE = r"(?:service|server|backend|upstream|system|api|host|database|db|endpoint|gateway|site)"
_CALLER = r"(?:you|user|agent|assistant|caller|client|role|account|principal|key|token|bot|app)"
_CREDENTIAL = r"(?:api.?key|(?:access |auth |bearer )token|token|credentials?|scopes?|login)"

# The first match decides, so "403: rate limit" is throttling and "invalid token" a denial.
# In the text that these read, the called tool's own name has become "this tool".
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
        rf"{_TOOL}(?: named| name)?\W*(?:this tool\W*)?(?:is |was )?(?:not (?:found|registered"
        r"|defined|recogni[sz]ed|known|implemented|supported|offered|in the|among|one of)"
        r"|(?:does not|doesn't) exist|unknown|isn't (?:an?|one|defined|registered))",
        rf"not an? (?:valid|known|registered|recogni[sz]ed|available) {_TOOL}",
        rf"(?:no|a|any) {_TOOL} (?:named|called|with|by|registered|matching)|available {_TOOL}s",
        rf"(?:could not|couldn't|cannot) (?:find|resolve) \W?(?:a |the |this )?{_TOOL}",
        r"(?:unknown|unsupported|unrecogni[sz]ed|no such|no|has no) (?:operation|action|command|method"
        r"|handler|attribute|implementation)(?: \w+){0,2}\W+this tool",
        r"this tool\W+is not (?:an? \w+|available(?! (?:right|at|now|for|to)))",
        r"toolnotfound\w*|unknowntool\w*|method not found|32601",
    ),
    "throttled": any_of(
        r"rate.?limit\w*|too many (?:requests|calls)|throttl\w+|slow down|resource.exhausted",
        r"quota|(?:requests?|calls?) (?:per|a|this) (?:second|minute|hour|day)|retry.after",
        r"(?:request|usage|concurrency|api|call) limit|back.?off|too (?:fast|quickly|frequent\w*)",
    ),
    "missing-prerequisite": any_of(
        r"(?:must|needs? to|ha(?:ve|s) to|please|should) (?:\S+ ){1,8}first(?=\W*$|\W+(?:then|and|before))",
        r"(?:must|needs? to|ha(?:ve|s) to) (?:first|(?:be )?call(?:ed)?)|first(?=\W*$)",
        r"(?:call|run|use|read|invoke) (?:\S+ ){1,4}(?:first|before)|prerequisite\w*|precondition",
        r"(?:required|needed|must \w+ (?:\S+ ){1,6}?) ?(?:before|prior to) (?:this|you|any|\w+ing|it|an?|the \w+ can)",
        r"(?:has|have)(?: not|n't) (?:yet )?been \w+ yet|not yet been|until .{3,60}(?:has been|is) \w+",
        r"an? (?:prior|preceding|earlier) \w+ is|requires? (?:an? )?(?:prior|previous|preceding|earlier)",
        r"then (?:call|retry)|out of (?:order|sequence)|without (?:first|a prior)",
    ),
    "policy-denied": any_of(
        r"(?:by|violates?|against|under|per) (?:\S+ ){0,3}(?:policy|policies|guardrails?|rules?)",
        r"policy\W?(?:violation|denied|forbids|prohibits|blocks|does not)\w*|(?:allow|deny|block).?list\w*",
        r"(?:requires?|needs?|without) (?:\S+ ){0,3}(?:approval|sign-off|authori[sz]ation)",
        r"approval (?:is )?(?:required|needed)|sandbox denied|blocked by|read-only (?:mode|access|token|key)",
        r"outside (?:of )?(?:the |your )?(?:allowed|permitted|sandbox|workspace|scope)",
        r"(?:disabled|blocked|restricted|turned off) (?:by|for) (?:\w+ ){0,2}(?:admin|org|account|role|agent|security)\w*",
    ),
    "service-denied": any_of(
        r"forbid\w*|unauthori[sz]ed\w*|unauthenticated|(?:not|\w+n't) (?:authori[sz]ed|authenticated)",
        r"permission\w*|access.?denied\w*|denied|privileges?|entitle\w+|prohibited|eacces|eperm|rbac|acl",
        rf"{_CALLER}(?: \S+)? (?:(?:are|is|'re) ?(?:not|n't) (?:allowed|permitted|cleared)|may not)",
        r"(?:operation|action|tool|this) (?:is )?not (?:allowed|permitted)|not (?:allowed|permitted) to",
        r"(?:no|not have|\w+n't have|lacks?|without|needs?) (?:\S+ ){0,3}(?:access|rights|scopes?|role|clearance|authority)",
        rf"(?:invalid|expired|missing|bad|revoked|incorrect|insufficient) (?:\w+ )?(?:{_CREDENTIAL}|rights|access)",
        rf"(?:{_CREDENTIAL}|session) (?:has |have |is |was |were |been )*(?:expired|revoked|invalid|rejected|not valid)",
        r"auth(?:entication|ori[sz]ation)? ?(?:failed|failure|required|error)|(?:login|sign.in) required",
        r"(?:only|restricted to|reserved for|limited to) (?:\w+ ){0,2}(?:admin|owner|manager|supervisor|staff)\w*",
        r"admin\w* (?:only|required)|your (?:role|plan|tier)|requires? (?:\S+ ){1,3}(?:role|scope)",
        r"access (?:\S+ ){0,4}(?:restricted|refused|blocked|revoked)|not (?:signed|logged) in|off.limits",
    ),
    "timeout": any_of(
        r"timed?.?out|\w*timeout\w*|etimedout|deadline|too long to|took (?:too long|longer)|time limit",
        r"(?:no|without an?) (?:response|reply|answer)|did(?: not|n't) (?:respond|answer|reply|finish)",
        r"(?:after|within|exceeded) [\d.]+ ?(?:ms|s|sec\w*|min\w*)|in time|gave up waiting",
    ),
    "connection-lost": any_of(
        r"connection (?:was )?(?:reset|closed|lost|aborted|dropped|interrupted|terminated|broken)",
        r"econnreset|broken pipe|hang up|hung up|\w*disconnected|connectionreset\w*|unexpected eof",
        r"(?:closed|lost|dropped) (?:the )?connection|(?:outcome|status) (?:is )?unknown",
        r"may (?:or may not )?have|unknown (?:outcome|whether)",
    ),
    "unavailable": any_of(
        rf"{_SERVICE} ?(?:is |was )?(?:\w+ly )?(?:unavailable|down|offline|busy|not (?:available|responding))",
        r"temporar\w+|unreachable|outage|maintenance|overloaded|bad gateway|(?:over|at) capacity",
        r"connect(?:ion)? ?(?:refused|error|failed)\w*|econnrefused|enotfound|no healthy",
        r"(?:could not|couldn't|cannot|can't|unable to|failed to) (?:connect|reach|resolve host)",
        r"(?:try|retry) (?:again )?(?:later|in|shortly)|network|circuit.breaker|^\W*unavailable",
        r"name resolution|getaddrinfo|dns|high (?:load|demand|traffic)|no route to",
    ),
    "malformed-arguments": any_of(
        rf"(?:invalid|malformed|bad|not valid) json (?:in |for )?(?:\w+ ){{0,2}}{_ARGUMENT}",
        r"(?:pars|decod)\w+ (?:the )?(?:\w+ ){0,2}arguments|arguments (?:\w+ ){1,3}json",
    ),
    "invalid-arguments": any_of(
        rf"(?:missing|unexpected|unknown|unrecogni[sz]ed) (?:\w+ ){{0,3}}{_ARGUMENT}",
        r"\w*validation ?(?:error|failed)s?|is a required|field required|is required|32602",
        r"is not of type|additional propert\w+|invalid.(?:params|arguments)",
    ),
    "tool-exception": any_of(
        r"internal (?:\w+ )?(?:error|failure)|unhandled|uncaught|segmentation fault|panic\w*",
        r"out of memory|deadlock|no space left|stack ?trace|null ?pointer\w*|crash\w*|core dumped",
        r"(?:key|index|attribute|type|runtime|zerodivision|name|memory|os|io|reference|assertion"
        r"|operational|import|modulenotfound|recursion|jsondecode|unicodedecode)error|illegalstate\w*",
        rf"(?:invalid|unexpected|bad|malformed|empty) (?:response|reply)|{_SERVICE} (?:error|failure)",
        r"corrupt\w*|disk|ssl|tls|certificate",
    ),
    "rejected-arguments": any_of(
        r"\w*not.?found\w*|no such|(?:does not|doesn't|do not) exist|enoent|unknown (?!error|fail)\w+",
        r"(?:could not|couldn't|cannot|can't|unable to) (?:find|locate|be found|accept)|nonexistent",
        r"no (?:\w+ ){0,3}(?:found|with|match\w*|exists?|named|for)|(?:un|not |n't )recogni[sz]ed?",
        r"invalid\w*|(?:not|\w+n't) (?:an? )?valid|illegal\w*|malformed|unsupported|not supported",
        r"(?:must|should|has to|needs to) (?:not )?(?:be|match|have|contain|start|end|include|equal)",
        r"out of (?:range|bounds)|too (?:long|short|large|small|big|high|low|many|few|early|late|far)",
        r"expected (?:an?|one|\d)|(?:does not|doesn't|do not) (?:match|belong)|mismatch|incorrect",
        r"(?:cannot|can't) be (?:empty|negative|blank|null|zero|in the|before|after|more|less)",
        r"insufficient|not enough|(?:not|\w+n't) (?:an? )?(?:allowed|accept\w+|permitted|one of)",
        r"valueerror|syntax error|bad (?:request|value|input)|wrong|unprocessable|in the past",
        r"exceeds?|(?:maximum|minimum) (?:is|of|allowed)|(?:allowed|valid|accepted) (?:values|options)",
    ),
}
_VAGUE = re.compile(r"something (?:went|has gone) wrong")
_STATUS = re.compile(
    r"(?:^\W*|\b(?:http(?:/[\d.]+)?|status|code|error|returned|with|responded)\W{0,4})"
    r"([45]\d\d)\b(?![.,]\d| ?[a-z]{1,2}\b)|\(([45]\d\d)\)"
)
_OUR_OWN = re.compile(r"error \(([a-z-]+)\): ")
_TRACEBACK = "Traceback (most recent"


def code_of(text: str, tool: str = "", status: int | None = None) -> str:
    # A traceback says what happened at its end, and other errors at their start.
    is_crash = _TRACEBACK in text
    gist = text.rstrip()[-400:].rpartition("\n")[2] if is_crash else text.strip()[:600]
    code = _code(gist.lower(), tool.lower(), status)
    return "tool-exception" if is_crash and code == "tool-error" else code


@lru_cache(maxsize=2048)
def _code(text: str, tool: str, status: int | None) -> str:
    if (ours := _OUR_OWN.match(text)) and ours[1] in CALL_CODES:
        return ours[1]
    if status is None and (written := _STATUS.search(text)):
        status = int(written[1] or written[2])
    if "_" in tool or len(tool) > 9:
        text = text.replace(tool, "this tool")
    text = _VAGUE.sub("", text.replace("_", " ").replace("\u2019", "'"))
    worded = next((code for code, pattern in _CODES.items() if pattern.search(text)), None)
    return _with_status(worded, status) if status else worded or "tool-error"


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
    return by_status if status in (400, 422) and stage == "execution" else worded
