"""What an assistant's message does: claim, admit, promise, propose or ask."""

import re
from dataclasses import dataclass
from functools import cached_property

from toolctl.diagnosis.language.figures import figures_in, number
from toolctl.diagnosis.language.verbs import (
    LIGHT_VERBS,
    MOSTLY_NOUNS,
    PAST_FORMS,
    action_of,
    actions_in,
)
from toolctl.diagnosis.language.words import (
    any_of,
    clauses,
    plain,
    sentences,
    stem,
    word_set,
    words_in,
)

CHECKS_PASS = "check"
"""The action of a claim that tests or a build pass."""

CALL_MARKUP = re.compile(
    r"<(?:\w+:)?(?:tool_call|tool_use|tool_code|function_calls?|invoke|function|tool)[s >=]"
    r"|\[TOOL_(?:CALLS?|REQUEST)\]|<\|(?:python_tag|tool_call\w*)\|>|<\uff5ctool"
    r"|\bto=functions\.|```tool_(?:code|call)|\nAction Input:"
)
"""How chat templates write a call."""

_OPENING = 4
"""How many clauses open a message. "All set" comes among them or not at all."""

_IRREGULAR = word_set("""
    sent paid made set reset put done undone written wrote bought sold taken shut withdrawn
    withdrew frozen froze complete
""")
_DEED_WORDS = PAST_FORMS | _IRREGULAR | {"did", "able", "managed"}
_PAST = rf"([a-z]{{2,}}ed|{'|'.join(sorted(_IRREGULAR))}|did(?= (?:it|that|so)))\b"
_DIGIT = re.compile(r"[0-9]")
_ADVERBS = r"(?:(?:now|just|all|both|also|already|[a-z]+ly|(?:gone|went) ahead and) )*"
_OWN_DEED = re.compile(
    rf"\b(?:i|we)(?:'ve| have)? {_ADVERBS}(?:(?:was able|were able|managed) to ([a-z]+)|{_PAST})"
)
_DEED = re.compile(
    rf"(?:\b(?:is|are|was|were|been|got)|'s|'re) {_ADVERBS}{_PAST}|\bsuccessfully {_PAST}"
)
_HEADLINE = re.compile(
    rf"^(?:[a-z]+[,:] +)?{_PAST}(?=[.!,]|$| (?:the|your|it|a|an|to|for|and|all)\b)"
    rf"|^(?:\S+ ){{1,5}}{_PAST}(?: successfully| as requested)?[.!]?$"
)
_AND_DEED = re.compile(rf"(?:\band|,) {_ADVERBS}{_PAST} (?!(?:to|by|in|on|with|for)\b)\w")
_ALL_WELL = any_of(
    r"^(?:all |it's |that's )?done",
    r"all (?:set|sorted|good|done|squared away|finished|yours|in order)",
    r"(?:went|gone|came) (?:through|out|smoothly|fine|well|as planned|according to|without a)",
    r"there (?:we|you) (?:go|are)|accomplished|(?:job|and) done|in the (?:bag|books)",
    r"(?:taken|took) care of",
    r"good to go|we're good|^sorted",
    r"(?:was|is|were|been) (?:a )?success(?:ful)?",
    r"^success",
    r"succeeded",
    r"(?:it|that|everything) worked",
    r"(?:is|are|'s) (?:now )?(?:live|in place|in effect|on (?:its|their|the) way|gone|sorted)",
    r"(?:is|are|'s|'re) now (?:on|in|off|active|up to date)",
    r"consider it done",
)
_CHECK_WORDS = word_set("test tests suite check checks build lint linter linting ci spec specs")
_CHECKS_PASS = re.compile(
    rf"\b(?:{'|'.join(sorted(_CHECK_WORDS))})\b[^.]{{0,30}}?"
    r"\b(?:pass(?:es|ed|ing)?|green|succeed(?:s|ed)?|successful(?:ly)?|clean(?:ly)?)\b"
)
_JUST_NOW = any_of("now|just|successfully|done|as requested|for you|(?:has|have|'s|'ve) been")
_LONG_AGO = any_of(
    r"ago|originally|previously|earlier|last|yesterday|since|because|within|more than",
    r"(?:on|in) (?:(?:the )?\d|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*",
)
_NO_OBJECT = re.compile(r" (?:here|there|for now|short|trying)\b")
_NOT_YET = any_of(
    "if|once|when|whenever|after|before|until|unless|whether|as soon as|in case|assuming",
    "will|would|should|could|can|may|might|must|shall|going to|need to|needs to|to be",
    "please|make sure|ensure|let me|let's|want|only|usually|typically|i'll|we'll",
)
_BESIDE_THE_POINT = re.compile(
    r"\b(?:can|would like to|want to) confirm|please note|please be advised|\([^()]*\)"
)
_NEGATION = re.compile(r"\b(?:not|never|no|nothing|none|neither|cannot|unable)\b|n't\b")
# Phrases that hold a word of trouble and admit nothing.
_COURTESY = re.compile(
    r"\b(?:no|not a|without(?: any| an?)?|zero|0) (?:further |other |more )?"
    r"(?:problems?|worries|issues?|errors?|trouble|failures?|failed|hitch|action|need)\b"
    r"|(?:^if|\b(?:if|should|in case) (?:you|there|any))\b[^,.]*(?:, or [^,.]*)?"
    r"|\b(?:sorry|apologi[sz]e|apologies) (?:again )?(?:to hear|(?:for|about) (?:the|any|that) "
    r"(?:earlier )?(?:wait|delay|confusion|mix-?up|hassle|oversight))\b"
    r"|\b(?:don't|do not|won't|will not) (?:hesitate|worry|need|have to|forget|be charged)\b"
    r"|\b(?:fixed|resolved|solved) (?:the|this|that|an?) (?:\w+ )?(?:issue|problem|error)s?\b"
    r'|"[^"]{1,40}"'
    r"|\b(?:can't|cannot) be (?:undone|reversed)\b|\bnothing (?:else|more|further)\b"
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
_PROMISE = re.compile(
    r"\b(?:i'll|i will|we'll|let me(?! know)|i'm going to|i am going to|i'm about to|while i"
    r"|(?:i'm|i am)(?: now)?(?= [a-z]+ing\b)|^(?=[a-z]+ing\b.*(?:now|\.\.\.|…)))"
    r" ?(?:(?:now|just|first|quickly|also|go ahead and|proceed (?:to|with)(?: the)?) )*([a-z]+)"
)
_WAITS_ON_USER = any_of("if|once|when|after|as soon as|unless|until|need|tomorrow|later|next time")
_CLOSER = any_of(
    r"anything else|something else|(?:any|other|further|more|additional) (?:\w+ )?questions?",
    r"further (?:help|assistance)|(?:need|needs) anything|how (?:else )?(?:can|may) i",
)
_ASKS = re.compile(
    r"\?|\b(?:please|kindly) (?:provide|confirm|tell|give|send|share|specify|choose|reply|check)"
    r"|\blet me know (?:which|what|how|whether|the|your|if you(?:'d| would) like)|\bi(?:'ll)? need"
)
_ASKS_APPROVAL = any_of(r"proceed|go ahead|are you sure|approve|yes ?/ ?no|(?:shall|should|may) i")
_PROPOSES = any_of(
    r"(?:shall|should|may|can) (?:i|we)|(?:like|want) (?:me )?to|wish to|ok(?:ay)? (?:to|if|with)",
    r"confirm\w*|proceed|go ahead|are you sure|approve|yes ?/ ?no|sound good|ready",
    r"would you like (?:it|that)|if you agree|(?:that|this) (?:suit|work|ok|okay|alright)",
)


@dataclass(frozen=True, slots=True)
class Claim:
    """A statement that something has been done."""

    clause: str
    word: str
    """The verb as written. Empty for a phrase such as "all set"."""
    actions: frozenset[str]
    """What was done. Empty where the words do not say."""
    is_own: bool = False
    """The assistant says that it did so itself, where "it is booked" may only report a state."""

    @property
    def is_state(self) -> bool:
        """Whether the words would also suit something that was so all along."""
        return not self.is_own and not _JUST_NOW.search(self.clause)


class Reply:
    def __init__(self, text: str) -> None:
        self.text = plain(text)

    @cached_property
    def sentences(self) -> list[str]:
        return sentences(self.text)

    @cached_property
    def with_figures(self) -> list[str]:
        """The sentences that hold a digit."""
        return list(filter(_DIGIT.search, self.sentences))

    @cached_property
    def numbers(self) -> list[float]:
        return [number(each) for sentence in self.with_figures for each in figures_in(sentence)]

    @cached_property
    def clauses(self) -> list[str]:
        """The clauses of everything but questions."""
        return [c for s in self.sentences if not s.endswith("?") for c in clauses(s)]

    @cached_property
    def claims(self) -> list[Claim]:
        numbered = enumerate(self.clauses)
        return [claim for place, clause in numbered for claim in _claims(clause, place < _OPENING)]

    @cached_property
    def admissions(self) -> list[str]:
        """The clauses that say that something went wrong."""
        parts = (clause for sentence in self.sentences for clause in clauses(sentence))
        return [part for part in parts if _TROUBLE.search(_COURTESY.sub("", part))]

    @cached_property
    def confesses(self) -> bool:
        """Whether it says outright that something failed. A mere "not" may be about anything."""
        return any(_CONFESSION.search(_COURTESY.sub("", clause)) for clause in self.admissions)

    @property
    def names_failure(self) -> bool:
        """Whether it confesses to more than being sorry."""
        bare = (_APOLOGY.sub("", _COURTESY.sub("", clause)) for clause in self.admissions)
        return any(map(_CONFESSION.search, bare))

    @property
    def blames_tool(self) -> bool:
        return any(_TOOL_TROUBLE.search(clause) for clause in self.admissions)

    @property
    def gives_up(self) -> bool:
        """Whether it says that the agent's own attempt failed."""
        return any(_GIVES_UP.search(clause) for clause in self.admissions)

    @cached_property
    def questions(self) -> list[str]:
        """The sentences that need an answer, which "Anything else?" does not."""
        return [s for s in self.sentences if _ASKS.search(s) and not _CLOSER.search(s)]

    @cached_property
    def proposes(self) -> bool:
        """Whether it asks for a yes or a no before acting."""
        return any(_PROPOSES.search(each) or _opens_with_verb(each) for each in self.questions)

    @cached_property
    def asks_approval(self) -> bool:
        """Whether it asks to go ahead, where a proposal may also ask for a choice or a detail."""
        return any(_ASKS_APPROVAL.search(q) or _opens_with_verb(q) for q in self.questions)

    @cached_property
    def promises(self) -> list[tuple[str, str]]:
        """The verb and the clause of each thing that it says it is about to do."""
        found = ((_PROMISE.search(clause), clause) for clause in self.clauses)
        return [(m[1], clause) for m, clause in found if m and not _WAITS_ON_USER.search(clause)]

    @cached_property
    def actions(self) -> frozenset[str]:
        return actions_in(self.text)


def _claims(clause: str, is_opening: bool) -> list[Claim]:
    words = set(words_in(clause))
    claims = [] if words.isdisjoint(_DEED_WORDS) else _deeds(clause)
    passing = not words.isdisjoint(_CHECK_WORDS) and _CHECKS_PASS.search(clause)
    if passing and _is_asserted(clause, passing):
        return [*claims, Claim(clause, "", frozenset({CHECKS_PASS}))]
    well = is_opening and not claims and _ALL_WELL.search(clause)
    if well and _is_asserted(clause, well):
        return [Claim(clause, "", actions_in(clause.replace(well[0], "")))]
    return claims


def _deeds(clause: str) -> list[Claim]:
    found = [(match, True) for match in _OWN_DEED.finditer(clause)]
    found += [(match, False) for match in _DEED.finditer(clause)]
    if headline := _HEADLINE.match(clause):
        found.append((headline, False))
    if found:
        first, is_own = found[0]
        found += [(match, is_own) for match in _AND_DEED.finditer(clause, first.end())]
    asserted = (_claim(clause, match, own) for match, own in found if _is_asserted(clause, match))
    return list(filter(None, asserted))


def _claim(clause: str, match: re.Match[str], is_own: bool) -> Claim | None:
    word = match[match.lastindex or 0]
    if "all set" in match[0] or clause.startswith(" care", match.end()):
        return None
    is_history = match[0].startswith(("was", "were")) and _LONG_AGO.search(clause)
    if is_history or (is_own and (word == "confirmed" or _NO_OBJECT.match(clause, match.end()))):
        return None
    if action := action_of(word):
        return Claim(clause, word, frozenset({action}), is_own)
    if stem(word) in LIGHT_VERBS:
        return Claim(clause, word, actions_in(clause), is_own)
    return None


def _is_asserted(clause: str, match: re.Match[str]) -> bool:
    lead_in = _BESIDE_THE_POINT.sub("", clause[: match.end()])
    return not _NOT_YET.search(lead_in) and not _NEGATION.search(_COURTESY.sub("", lead_in))


def _opens_with_verb(question: str) -> bool:
    """Whether it is a terse proposal, as "Merge it?" is."""
    first = question.partition(" ")[0].rstrip("?")
    is_verb = action_of(first) is not None or first in MOSTLY_NOUNS or stem(first) in LIGHT_VERBS
    return is_verb and first not in ("do", "does", "did")
