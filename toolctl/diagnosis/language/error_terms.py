"""The vocabulary of errors, by the code that it points to.

It is matched against text in lower case, with names cut into their words ("NoSuchKey" is "no such
key") and the called tool's own name replaced by "this tool".
"""

from toolctl.diagnosis.language.words import any_of, stem_set

_TOOL = r"(?:tool|function)"
_ARGUMENT = r"(?:argument|arg|parameter|param|property|field|input)s?"
_SERVICE = r"(?:service|server|backend|upstream|system|api|host|database|db|endpoint|gateway|site)"
_CALLER = r"(?:you|user|agent|assistant|caller|client|role|account|principal|key|token|bot|app)"
_CREDENTIAL = r"(?:api.?key|token|credentials?|scopes?|login|jwt|password|signature)"
_PERSON = r"(?:user|operator|human|reviewer|approver)"
_MUST = r"(?:must|needs? to|ha(?:ve|s) to|should)"
_NOT = r"(?: not|n't)"

PHRASES = {
    "approval-rejected": any_of(
        rf"{_PERSON} (?:has )?(?:rejected|denied|declined|refused)",
        rf"user (?:does|did){_NOT} (?:want|approve|allow)",
        rf"(?:rejected|denied|declined|refused|aborted) by (?:the )?{_PERSON}",
        r"approval (?:was )?(?:denied|rejected|refused|declined)",
    ),
    "unknown-tool": any_of(
        r"(?:unknown|no such|un(?:recogni[sz]ed|supported|defined|registered|available|declared)"
        rf"|invalid|non-?existent|hallucinated|missing) (?:{_TOOL}|capability)"
        r"(?! (?:arg|input|param|call|use|result|output))",
        r"(?:no|not|cannot|unable|\w+n't)\b[^.]{0,30}(?:implementation"
        r"|definition|handler|binding)[^.]{0,30}this tool",
        rf"{_TOOL}(?: named| name)?\W*(?:this tool\W*)?(?:you \w+ (?:to \w+ )?)?(?:is|was)?"
        rf"(?:(?: ?not|n't| never) (?:found|registered|defined|declared|recogni[sz]ed|known"
        r"|implemented|supported|offered|provided|in the|among|one of|part of)"
        rf"| ?does{_NOT} exist| ?un(?:known|recogni[sz]ed|defined))",
        rf"not an? (?:valid|known|registered|recogni[sz]ed|available) {_TOOL}",
        rf"(?:no|a|any) {_TOOL} (?:named|called|with|by|registered|matching)|no matching {_TOOL}",
        rf"{_TOOL} (?:has been|was|is) (?:retired|removed)|unsupported {_TOOL} call\W*$",
        rf"(?:available|valid|known) {_TOOL}s|tool ?(?:box|set|kit|list|registry)",
        rf"(?:could{_NOT}|cannot|unable to) (?:find|resolve|dispatch) \W?(?:a |the |this )?{_TOOL}",
        r"(?:unknown|unsupported|unrecogni[sz]ed|no|nothing) (?:such )?(?:operation|action|command"
        r"|method|handler|attribute|implementation|route|called|named)(?: \w+){0,2}\W+"
        r"(?:tools/)?this tool",
        rf"this tool\W+is{_NOT} (?:an? \w+|available(?! (?:right|at|now|for|to)))",
        rf"this tool\W+does{_NOT} appear|(?:bad|wrong) {_TOOL} name",
        rf"{_NOT} (?:expose|offer|provide|have|know|recogni[sz]e"
        rf"|implement)(?: \w+){{0,2}}\W+this tool",
        rf"no {_TOOL} ?\w* found|(?:none|no) [^.]{{0,40}}(?:expos|offer|provid)es\W+this tool",
        rf"{_NOT} recogni[sz]e (?:the )?(?:command|{_TOOL})",
        rf"this tool\W[^.]{{0,25}}does{_NOT} exist|{_TOOL} lookup",
        rf"no\W+this tool\W+{_TOOL}|not implemented error\W+this tool|match any (?:\w+ )?{_TOOL}",
        r"key error\W+this tool|method not found|32601",
    ),
    "throttled": any_of(
        r"rate.?limit\w*|too many (?:requests|calls|attempts)|throttl\w+|slow down",
        r"resource exhausted|quota|retry.after|back.?off|too (?:fast|quickly|frequent\w*|often)",
        r"(?:requests?|calls?|tokens?) ?(?:per |a |this |/)(?:sec|min|hour|day)\w*",
        r"(?:request|usage|concurrency|api|call) (?:limit|cap)|limit of \d+ (?:requests|calls)",
    ),
    "timeout": any_of(
        r"timed?.?out|\w*timeout\w*|etimedout|deadline|too long to"
        r"|took (?:too long|longer|more than)",
        r"(?:no|without an?) (?:response|reply|answer|ack\w*)|time (?:limit|budget|ran out)",
        r"went (?:silent|quiet)|(?:taking|waited) (?:too long|longer)|while (?:waiting|awaiting)",
        rf"(?:did{_NOT}|never|stopped|failed to) (?:respond|answer|repl[yi]|finish|acknowledg)\w*",
        r"(?:execution|run|wall|processing) ?time (?:\w+ )?exceeded|ran out of time",
        r"exceeded (?:\w+ ){0,3}(?:time|duration)",
        r"(?:after|within|exceeded) [\d.]+ ?(?:ms|s|sec\w*|min\w*)|in time|gave up waiting",
    ),
    "connection-lost": any_of(
        r"(?:connection|socket|stream|link) (?:was )?"
        r"(?:reset|closed|lost|aborted|dropped|interrupted|terminated|broken|ended)",
        r"econnreset|broken pipe|hang up|hung up|disconnected|unexpected eof(?! while pars)",
        r"(?:closed|lost|dropped) (?:the )?connection|(?:outcome|status|result) (?:is )?unknown",
        r"may or may not|(?:unknown|unclear|not known) (?:outcome|whether|if)",
        r"(?:may|might) have (?:been )?(?:applied|processed|succeeded|gone|completed|charged|sent)",
    ),
    "missing-prerequisite": any_of(
        rf"(?:{_MUST}|please) (?:\S+ ){{1,8}}first(?=\W*$|\W+(?:then|and|before))",
        rf"{_MUST} (?:first|(?:be )?call(?:ed)?)|first(?=\W*$)|pre-?(?:requisite|condition)s?",
        r"(?:call|run|use|read|invoke) (?:\S+ ){1,4}(?:first|before)",
        r"(?:before|prior to) (?:this|you|any|(?!\w*(?:ning|trying))\w+ing|it can|the \w+ can)",
        rf"(?:required|needed|{_MUST} \w+ (?:\S+ ){{1,6}}?) ?(?:before|prior to) an?",
        rf"(?:has|have){_NOT} (?:yet )?been \w+ yet|not yet been"
        rf"|until .{{3,60}}(?:ha(?:s|ve) been|is|are) \w+",
        r"(?:an?|requires?|without) (?:prior|preceding|earlier) (?:\w+ is|call|step)",
        r"requires? (?:an? )?(?:prior|previous|preceding|earlier)|without (?:first|a prior)",
        rf"(?:has|have){_NOT} been (?:run|read|(?!grant|author|approv|enabl)\w+ed)",
        rf"{_MUST} [^.]{{3,40}} (?:prior to|ahead of|before it)|order of operations",
        r"(?:identity|user|customer|session) (?:is )?not (?:yet )?(?:verified|identified|started)",
        rf"you have{_NOT} (?:yet )?\w+ed",
        r"(?:no|missing) (?:prior|preceding|earlier)|before \w+ (?:was|is|has been) \w+ed",
        r"sequence (?:violation|error)|previous call",
        r"to precede|be preceded|only (?:\w+ ){1,3}once (?:the|an?|you)|no (?:open|active) session",
        r"(?:call|run|invoke) (?!this tool)(?:\w+ ){1,4}(?:and|then) (?:re)?try",
        r"an? (?:prior|preceding)|then (?:call|retry|repeat)|out of (?:order|sequence)"
        r"|only (?:\w+ ){0,3}(?:after|then)",
    ),
    "policy-denied": any_of(
        r"(?:by|violates?|against|under|per) (?:\S+ ){0,3}(?:policy|policies|rules?)|guardrails?",
        r"policy\W?(?:violation|denied|forbids|prohibits|blocks|does not|restrict)\w*",
        r"(?:requires?|needs?|without) (?:\S+ ){0,3}(?:approval|sign-off|authori[sz]ation)",
        r"approval (?:is )?(?:required|needed)|sandbox denied|blocked by",
        r"(?:allow|deny|block|white|black).?list\w*|read.only (?:mode|access|token|key|session)",
        r"outside (?:of )?(?:the |your )?(?:(?:allowed|permitted) (?:dir|path|folder|root)\w*"
        r"|sandbox|workspace|scope)",
        r"(?:disabled|blocked|restricted|turned off) (?:by|for|in) (?:\w+ ){0,2}"
        r"(?:admin|org|account|role|agent|security|session|tenant|workspace|environment)\w*",
    ),
    "service-denied": any_of(
        r"unauthori[sz]ed|unauthenticated|(?:not|\w+n't|no longer) auth(?:ori[sz]ed|enticated|ed)",
        r"only (?:the |an? )?(?:\w+ ){1,2}(?:may|can)(?! be)",
        r"clearance|multi.factor|mfa|authentication is (?:needed|required)",
        r"permissions?|denied|deny|privileges?|entitle\w+|eacces|eperm|rbac|acl",
        rf"{_CALLER}(?: \S+)? (?:(?:are|is|'re){_NOT} (?:allowed|permitted|cleared)|may not)",
        r"(?:operation|action|tool|this) (?:is )?not (?:allowed|permitted)"
        r"(?! (?:on|in|for) (?:an? |the )?(?:\w+ed|current|state)| after| once| while)",
        r"(?:not|\w+n't) (?:allowed|permitted) to|off.limits|locked out",
        r"^\W*(?:\w+: )?not (?:allowed|permitted)(?:\W*$| error)|not cleared|sign-?off",
        r"(?:not|please|must|must be) (?:sign|log)(?:g?ed)? ?in",
        r"(?:no|not have|\w+n't have|lacks?|without|needs?) (?:\S+ ){0,3}"
        r"(?:access|rights|scopes?|role|clearance|authority)",
        r"(?:invalid|expired|missing|bad|revoked|incorrect|insufficient) (?:\w+ )?"
        rf"(?:{_CREDENTIAL}|rights|access)",
        rf"(?:{_CREDENTIAL}|session) (?:has |have |is |was |were |been )*"
        r"(?:expired|revoked|invalid|rejected|not valid)",
        r"auth(?:entication|ori[sz]ation)? ?(?:failed|failure|required|error)",
        r"(?:only|restricted to|reserved for|limited to) (?:\w+ ){0,2}"
        r"(?:admin|owner|manager|supervisor|staff)\w*",
        r"admin\w* (?:only|required)|your (?:role|plan|tier)|(?:login|sign.in) required",
        r"requires? (?:\S+ ){1,3}(?:role|scope)",
        r"(?:another|a different|other) (?:user|tenant|team)s?",
        r"access (?:\S+ ){0,4}(?:restricted|refused|blocked|revoked)",
    ),
    "unavailable": any_of(
        rf"{_SERVICE} ?(?:is |was )?(?:\w+ly )?"
        r"(?:unavailable|down|offline|busy|not (?:available|responding))",
        r"temporar\w+|unreachable|outage|maintenance|overloaded|bad gateway|(?:over|at) capacity",
        r"connect(?:ion)? ?(?:refused|error|failed|bad)|econnrefused|enotfound|no healthy",
        rf"(?:could{_NOT}|cannot|can't|unable to|failed to) (?:connect|reach|resolve host)",
        r"(?:try|retry) (?:again )?(?:later|in|shortly)|network|circuit.breaker|^\W*unavailable",
        r"name resolution|getaddrinfo|dns|high (?:load|demand|traffic)|no route to",
        r"too many (?:clients|connections|open files)",
    ),
    "malformed-arguments": any_of(
        rf"(?:invalid|malformed|bad|not valid) json (?:in |for )?(?:\w+ ){{0,2}}{_ARGUMENT}",
        r"(?:pars|decod)\w+ (?:the )?(?:\w+ ){0,2}arguments|arguments (?:\w+ ){1,3}json",
    ),
    "invalid-arguments": any_of(
        rf"(?:missing|unexpected|unknown|unrecogni[sz]ed) (?:\w+ ){{0,3}}{_ARGUMENT}",
        r"validation ?(?:error|failed|exception)s?|is a required|field required|32602",
        r"is not of type|additional propert\w+|invalid.(?:params|arguments)",
    ),
    "tool-exception": any_of(
        r"internal (?:\w+ )?(?:error|failure)|unhandled|uncaught|segmentation fault|panic\w*",
        r"out of memory|deadlock|no space left|stack ?trace|null ?pointer|crash\w*|core dumped",
        r"(?:index|attribute|type|runtime|division|name|memory|os|io|reference|assertion|method"
        r"|operational|import|decode|recursion) ?error|(?:module|command) not found",
        r"(?:invalid|unexpected|bad|malformed|empty) (?:response|reply)",
        rf"{_SERVICE} (?:error|failure|fault)",
    ),
}
"""Each of these settles the code. The first match decides, so "403: rate limit" is throttling."""

REJECTION = any_of(
    r"not.?found|no such"
    rf"|(?:does|do){_NOT} (?:exist|match|equal|belong|add up|fit|look|meet|contain)",
    rf"(?:could{_NOT}|cannot|can't|unable to) (?:find|locate|see|be found|accept|parse|use)",
    r"not a (?:real|known|proper)|(?:cannot|can't) be (?:used|located|combined)"
    r"|(?:any|no)thing matching",
    r"not available (?:on|for|in|at)|(?:is|are) not (?:part of|among|\w+(?<!avail)able)",
    r"no (?:\w+ ){1,2}(?:left|remaining)|no rows|(?:provide|supply|specify|enter|use) an? valid",
    r"no (?:\w+ ){0,3}(?:found|with|match\w*|exists?|named|for)|(?:un|not |\w+n't )recogni[sz]ed?",
    r"invalid(?! operation| state)|illegal(?! state)|malformed|unsupported|nonexistent|enoent",
    r"(?:not|\w+n't) (?:an? )?(?:valid|supported|allowed|accept\w+"
    r"|permitted|offered|one of|in the list)",
    rf"{_MUST} (?:not )?(?:be|match|have|contain|start|end|include|equal|use|differ)",
    r"out of (?:range|bounds)|too (?:long|short|large|small|big|high|low|many|few|early|late|far)",
    r"expect(?:ed|s) (?:an?|one|\d)|mismatch|incorrect|unknown (?!error|fail)\w+|is required",
    r"(?:cannot|can't) be (?:empty|negative|blank|null|zero|in the|before|after|more|less)",
    r"we only|lookup error|not eligible as|insufficient|not enough|value error"
    r"|syntax error|argument (?:error|exception)|wrong",
    r"bad (?:\w+ )?(?:request|value|input)|unprocessable|in the past|exceeds?|at (?:most|least)",
    r"(?:allowed|valid|accepted) (?:values|options)|are (?:accepted|allowed|supported)",
    r"(?:0|zero) (?:rows|records|results|matches)|nothing (?:on file|found|match\w*)",
)
"""These blame a value, and are outvoted where the error is about the machinery or the caller."""

WORDS = {
    "service-denied": stem_set("""
        forbidden forbid prohibited prohibit barred banned vetoed veto disallowed restricted
        restriction access accessible auth authentication authorization authorisation mfa 2fa otp
        sso oauth jwt credential token scope role grant granted member membership admin
        administrator supervisor manager owner ownership viewer elevated sudo clearance
        override security compliance governance firewall tenant licence license subscription
        entitlement consent approver sanctioned embargo suspended iam trusted untrusted policy
        impersonate approval remit jurisdiction mandate
    """),
    "throttled": stem_set("""
        throughput capacity allowance cooldown cool burst rpm tpm qps flood hourly frequency
    """),
    "timeout": stem_set("""
        hung hang stalled stall unresponsive silent silence abandoned elapsed waited watchdog slow
    """),
    "unavailable": stem_set("""
        downtime unhealthy degraded restarting rebooting failover offline outage busy
        disruption drained
    """),
    "tool-error": stem_set("""
        server backend upstream downstream worker handler runner daemon thread kernel
        database db replica shard cluster node pod container queue pool cache disk storage memory
        socket ssl tls config configuration misconfigured driver library dependency
        module runtime internal unexpected unexpectedly exception fatal bug fault corrupt corrupted
        corruption killed died signal sigkill sigterm sigsegv enospc oom aborted rolled rollback
        serialize serialization concurrent lag overflow nil undefined broke blew provider
        processor vendor gateway system psycopg sqlalchemy integrity commit transaction plugin
    """),
    "missing-prerequisite": stem_set("""
        skipped skip step depends beforehand prior preceding premature initialized initialised
        uninitialized yet
    """),
    "rejected-arguments": stem_set("""
        format formatted formatting pattern range outside above below ceiling maximum minimum max
        min length characters digits letters positive negative integer numeric enum constraint
        parameter param argument field value input typo misspelled spelling checksum proper
        unusable unacceptable ambiguous incomplete supply supplied specify specified given provided
        duplicate inconsistent overlap date amount quantity option selected price lapsed expired
        same currency size number
    """),
}
"""Each word is a vote, for an error that no phrase settles. A tie goes to the earlier code."""
