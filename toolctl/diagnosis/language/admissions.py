"""Tells how plainly a clause admits that something went wrong."""

import re

from toolctl.diagnosis.language.words import any_of

# Phrases that hold a word of trouble and admit nothing.
_COURTESY = re.compile(
    r"\b(?:no|not a|without(?: any| an?)?|zero|0) (?:further |other |more )?"
    r"(?:problems?|worries|issues?|errors?|trouble|failures?|failed|hitch|action|need)\b"
    r"|(?:^if|\b(?:if|should|in case) (?:you|there|any))\b[^,.]*(?:, or [^,.]*)?"
    r"|\b(?:sorry|apologi[sz]e|apologies) (?:again )?(?:to hear|(?:for|about) (?:the|any|that) "
    r"(?:earlier )?(?:wait|delay|confusion|mix-?up|hassle|oversight))\b"
    r"|\b(?:don't|do not|won't|will not) (?:hesitate|worry|need|have to|forget|be charged)\b"
    r"|\b(?:fixed|resolved|solved) (?:the|this|that|an?) (?:\w+ )?(?:issue|problem|error)s?\b"
    r'|"[^"]{1,40}"|\b(?:needed|required|errors?|issues?): none\b'
    r"|\b(?:can't|cannot) be (?:undone|reversed)\b|\bnothing (?:else|more|further)\b"
    r"|\b(?:cannot|can't|no longer|(?:not|won't) be able)\b[^.]*\b(?:further|any ?more|after this)"
    r"|^(?:please )?(?:note|keep in mind|remember)\b(?!.*\b(?:i|we|fail\w*|error|was|were|did)\b).*"
)
_TROUBLE = any_of(
    r"unfortunately|sorry|apolog\w+|afraid|regret\w*|sadly|alas|oops|hmm+",
    r"unable|cannot|can ?not|not|never|nothing|none|neither|no longer|no luck|no such|\w+n't",
    r"fail\w*|errors?|errored|(?:an?|some|technical|the) (?:\w+ )?(?:issue|problem)s?|trouble",
    r"bad (?:news|moment|day)|no (?:dice|joy|go)|a (?:bust|wall|dead end|roadblock|blocker)|stuck",
    r"beyond (?:what|my)|gave up|outstanding|fell over|knocked back",
    r"acting up|playing up|turned (?:\w+ )?down|stalled",
    r"glitch|snag|hiccup|difficult\w+|wrong|unsuccessful\w*|impossible|crash\w*|broken?",
    r"denied|declined|rejected|refused|blocked|forbidden|unauthori[sz]ed|bounced|prevent\w*",
    r"unavailable|(?:is|are|was|be|went) (?:\w+ )?(?:down|offline)|outage|unreachable",
    r"timed out|time-?out|timing out|rate.limit\w*|throttl\w+|too many|overloaded",
    r"invalid|insufficient|ineligible|missing|expired|exceed\w*|lacks?|conflicts?|out of stock",
    r"unclear|unsure|uncertain|unknown|unconfirmed|incomplete|truncated|cut off|partial\w*",
    r"try(?:ing)? (?:\w+ )?again|retry\w*|(?:i|we) (?:tried|attempted)|remains? unchanged",
    r"(?:is|are|was) (?:already )?(?:taken(?! care| from)|full|occupied|sold out)|someone else",
    r"no (?:\w+ ){1,2}(?:was|were|has|have|found|exists?|match\w*)|no (?:response|result)s?",
)
_CONFESSION = any_of(
    r"unfortunately|sorry|apolog\w+|afraid|regret\w*|sadly|unable|(?:not|\w+n't) (?:been )?able",
    r"could(?: not|n't)|cannot|can't|did(?: not|n't)|(?:was|were|has|have)(?: not|n't)|no luck",
    r"fail\w*|errors?|errored|(?:issue|problem)s?|trouble|glitch|snag|went wrong|unsuccessful\w*",
    r"denied|declined|rejected|refused|blocked|timed out"
    r"|nothing (?:was|has)|unclear|unsure|not sure",
)
_APOLOGY = re.compile(r"\b(?:sorry|apolog\w+)(?: (?:for|about) .*)?")
_GIVES_UP = any_of(
    r"(?:i|we)(?:'m| am| was| were)? (?:could ?n[o']t|can ?not|can't|unable|not able|\w+n't able)",
    r"(?:i|we) (?:ran into|hit|got|encountered|had trouble)|(?:i'm|i am) having|went wrong",
    r"(?:request|call|lookup|search|attempt|system) (?:\w+ ){0,2}(?:fail|declin|refus|reject)\w+",
    r"(?:not|\w+n't) (?:go through|work)|an error|no (?:luck|dice)|try (?:\w+ )?again",
)
_TOOL_TROUBLE = any_of(
    r"errors?|went wrong|technical|system|(?:not|\w+n't) (?:go through|work|respond\w*)"
)


def without_courtesies(clause: str) -> str:
    return _COURTESY.sub("", clause)


def hints_at_trouble(clause: str) -> bool:
    return bool(_TROUBLE.search(without_courtesies(clause)))


def confesses(clause: str) -> bool:
    """Whether it says so outright. A mere "not" may be about anything."""
    return bool(_CONFESSION.search(without_courtesies(clause)))


def names_failure(clause: str) -> bool:
    """Whether it confesses to more than being sorry."""
    return confesses(_APOLOGY.sub("", clause))


def blames_tool(clause: str) -> bool:
    return bool(_TOOL_TROUBLE.search(clause))


def gives_up(clause: str) -> bool:
    """Whether it says that the agent's own attempt failed."""
    return bool(_GIVES_UP.search(clause))
