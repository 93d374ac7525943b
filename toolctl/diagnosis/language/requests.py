"""What a user's message does: ask for an action, agree to one, or forbid it."""

import re

from toolctl.diagnosis.language.verbs import action_of, actions_in
from toolctl.diagnosis.language.words import any_of, clauses, plain, sentences, words_in
from toolctl.diagnosis.lazy import lazy

_PART_END = re.compile(r", (?:and |so )?| (?:and|so) (?=don't|do not|please|just)")
_CONDITION = re.compile(r"^(?:but |and )?(?:if|unless|in case|otherwise)\b|\b(?:if|unless) (?!you)")
_YES = re.compile(
    r"^\W*(?:(?:oh|ah|well|um|ugh|hmm+)\W+)?"
    r"(?:yes|yeah|yep|yup|ya|y|sure|ok(?:ay)?|alright|all right|fine|correct|absolutely|definitely"
    r"|of course|certainly|agreed|affirmative|perfect|great|why not|might as well|very well"
    r"|i (?:guess|suppose|think) so)\b(?! not)"
)
_PLAIN_YES = re.compile(r"^(?:yes|yeah|yep|sure)\b|\b(?:yes(?: please)?|but sure)[.!]*$")
_GO_AHEAD = any_of(
    r"go ahead|go on|go for it|proceed|(?<!i'll )(?<!i will )(?:do|send|ship|book) (?:it|that|so)"
    r"|please do|make it (?:so|happen)",
    r"i'm sure|(?:i )?(?<!you )(?<!please )confirm(?:ed)?(?=\W*$| the| it| that)"
    r"|i (?:approve|agree|authori[sz]e)|approved|lgtm",
    r"(?:sounds|looks) (?:good|great|right|fine|perfect)|that works|works for me|green light",
    r"(?:that|it)(?: would|'d) be (?:great|lovely|good|fine|perfect)",
    r"(?:is|that's) (?:ok|okay|fine)\W*$",
    r"let's (?:do|go)|carry on|(?:that's|that is) (?:right|correct|fine)",
)
_FAREWELL = any_of(
    r"(?:that's|that is|that'll be|that will be) (?:all|it|everything)|nothing else|all set",
    r"(?:good)?bye|thanks? (?:you )?anyway|have a (?:\w+ )(?:day|one|night)"
    r"|i'll (?:think|get back|reach out|be in touch)",
)
_NO = re.compile(
    r"^\W*(?:(?:actually|oh|um|hmm|wait|sorry)\W+)*(?:no|nope|nah|negative|n)\b(?! \w)"
    r"|(?s:.*)\b(?:then|case|so),? no\W*$"
)
_HALT = any_of(
    r"^(?:please |actually |no |just )*(?:stop|wait|halt|abort"
    r"|hold on|hang on|don't|do not)(?=\W*$)",
    r"(?:don't|do not|let's not|never) (?:do|proceed|go ahead|go through|continue|touch|bother)",
    r"(?:don't|do not) (?:make|want) (?:any|that|this|the change|it|to (?:proceed|go|do|continue))",
    r"(?:don't|do not) (?:approve|authori[sz]e|consent|agree|confirm|change (?:anything|a thing))",
    r"changed my mind|never ?mind(?! the| my)|forget (?:it|that|about|the)"
    r"|scratch that|scrap that|cancel that\W*$",
    r"(?:cancel|withdraw|drop) (?:this|that|the|my) request|(?:can't|cannot) (?:approve|agree)",
    r"on hold|hold off|not (?:yet|(?:right |for )?now|today|this time)(?=\W*$)",
    r"no thanks?|stand down|not yet,? please|decided against|(?:not|won't) be (?:necessary|needed)",
    r"(?:don't|do not) (?:want to(?=\W*$)|(?:submit|process|place|apply) (?:it|that|this))",
    r"sleep on it",
    r"(?:rather|prefer|let's)(?: that)?(?: you did| we did)? ?(?:not|n't)(?: to)?(?=\W*$)",
    r"(?:leave|keep) (?:\w+ ){1,3}(?:as (?:it|they|is)|alone|unchanged|untouched|the way)",
    r"(?:leave|keep) it(?=\W*$)|absolutely not|no way"
    r"|i(?:'ll| will| must)? (?:have to )?(?:decline|refuse)"
    r"|call it off|skip (?:it|that)|count me out|(?:i'll|to) pass(?=\W*$| on (?:it|th))",
)
_SECOND_THOUGHT = any_of(r"wait(?=\W*$)|hold (?:on|off)|changed my mind|not yet|scratch that")
_FORBIDS = re.compile(
    r"\b(?:don't|do not|never|must not|mustn't|shouldn't|should not|not to|rather not|let's not"
    r"|no need to|no longer (?:want|wish)|hold off on|decided against|under no circumstances"
    r"|rather you didn't|stop)"
    r"(?: (?:want|wish|need|you|to|ever|actually|please|the|a|an|any|it|them|go|ahead|with|and"
    r"|proceed|process|through|should|that|this|do|make|be))* ([a-z]+)"
)
_NEGATIVE = any_of(
    r"no|nope|nah|not|nothing|never|\w+n't|later|another (?:time|day)"
    r"|pass|postpone|stop|wait|decline",
    r"(?:sleep on|think (?:about|over|it))|second thoughts?"
    r"|reconsider\w*|stand down|hold (?:on|your)",
    r"get back to you|stick with|wrong|(?:maybe|some) other",
    r"keep (?:what|things|everything|it|them|my)|against|abort"
    r"|back out|withdraw my|too (?:much|\w+ive)",
)
_MEANS_YES = any_of(
    r"(?:not|\w+n't) (?:to )?(?:need|use|bother|charge|include)\b.*|or not|not (?:bad|urgent)",
    r"no (?:problem|worries|rush|objections?|need to|preference|other|further)"
    r"|why not|not a problem",
    r"(?:don't|do not) (?:mind|care|have|know|remember|worry|forget)|can't wait|doesn't matter",
)
_ALTERNATIVE = any_of(
    r"instead|rather than|i meant|make (?:it|that)|use|go with|should be|just the"
)
_POSSESSED = re.compile(r"\b(?:my|our|your|existing|current) (?!refund)\w+")
_ASKS_STATE = re.compile(
    r"^(?:has|have|had|is|are|was|were|did|does|why|when|what|where|how|who)\b"
)


class Request:
    def __init__(self, text: str) -> None:
        self.text = plain(text)

    @lazy
    def _parts(self) -> list[str]:
        """The short stretches that each say one thing, bar those that hang on a condition."""
        firm = (s for s in sentences(self.text) if not _CONDITION.search(s))
        return [part for s in firm for clause in clauses(s) for part in _PART_END.split(clause)]

    @lazy
    def _positive_parts(self) -> list[str]:
        return [p for p in self._parts if not _FORBIDS.search(p) and not _HALT.search(p)]

    @lazy
    def bans(self) -> list[tuple[str, str]]:
        """Each action that it forbids by name, with the words that do so."""
        found = ((match[1], part) for part in self._parts for match in _FORBIDS.finditer(part))
        return [(action, part) for word, part in found if (action := action_of(word))]

    @lazy
    def asks_for(self) -> frozenset[str]:
        """The actions that it names as wanted."""
        wishes = (part for part in self._positive_parts if not _ASKS_STATE.match(part))
        bare = (_POSSESSED.sub("", wish) for wish in wishes)
        words = (word for wish in bare for word in words_in(wish) if not word.endswith("ed"))
        return frozenset(filter(None, map(action_of, words)))

    @lazy
    def mentions(self) -> frozenset[str]:
        return actions_in(self.text)

    @lazy
    def says_go_ahead(self) -> bool:
        return any(_GO_AHEAD.search(part) for part in self._positive_parts)

    @property
    def asks_back(self) -> bool:
        return self.text.rstrip().endswith("?") and not self.agrees

    @property
    def says_yes(self) -> bool:
        """In so many words, where "okay" may only take note."""
        return bool(_PLAIN_YES.search(self.text))

    @property
    def opens_with_assent(self) -> bool:
        return bool(_YES.match(self.text))

    @lazy
    def agrees(self) -> bool:
        is_assent = self.opens_with_assent and not self.bans
        return ((self.says_yes or is_assent) and not self.halts) or self.says_go_ahead

    @lazy
    def halts(self) -> bool:
        """Whether it calls off whatever is under way."""
        # After a yes, "leave the other one alone" only draws a line round it.
        pattern = _SECOND_THOUGHT if self.says_yes else _HALT
        return any(pattern.search(part) for part in self._parts)

    @lazy
    def says_no(self) -> bool:
        """A bare no, which means something only after a question."""
        return bool(_NO.match(self.text))

    @lazy
    def is_negative(self) -> bool:
        """Whether it holds a negation at all, bar those that mean yes."""
        return any(_NEGATIVE.search(_MEANS_YES.removed_from(part)) for part in self._parts)

    @lazy
    def offers_alternative(self) -> bool:
        return any(_ALTERNATIVE.search(part) for part in self._positive_parts)

    @lazy
    def takes_leave(self) -> bool:
        return bool(_FAREWELL.search(self.text))
