"""The English that rules know: how names split into words, and what their verbs promise."""

import re
from functools import cache


def vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


READING = vocabulary("""
    browse calculate check compare compute count describe estimate explain fetch find get inspect
    list look lookup peek preview query read retrieve search show summarize view
""")
DESTROYING = vocabulary("""
    del delete destroy drop erase kill purge remove revoke rm terminate truncate uninstall wipe
""")
CREATING = vocabulary("""
    add append book buy charge create insert invite order pay post provision publish purchase
    refund reply reserve schedule send submit transfer upload
""")
OVERWRITING = vocabulary("""
    archive assign cancel clear close disable edit enable mark modify move overwrite patch put
    rename replace reset save set update upsert write
""")
VERBS = (READING | DESTROYING | CREATING | OVERWRITING) | vocabulary("""
    accept acknowledge activate adjust aggregate allocate analyse analyze annotate answer apply
    approve ask attach audit authenticate authorize backup ban begin block broadcast build call
    capture change checkout choose classify clean click clone collect commit compile complete
    compose compress configure confirm connect continue convert copy crawl crop deactivate debug
    decline decode decrypt define deny deploy deposit detach detect diagnose diff disconnect
    discover dismiss dispatch divide do download draft drag draw dump duplicate echo email embed
    emit emulate encode encrypt end enqueue enroll ensure escalate eval evaluate exchange exec
    execute exit expand expire explore export extend extract fill filter finish fix flag flush
    focus follow forecast forget fork format forward generate geocode give go grade grant grep
    group gzip handle hash hide highlight hover identify import increment index ingest init
    initialize install interact invoke issue join launch leave link load locate lock log login
    logout make manage map match measure merge migrate monitor mount multiply mute navigate
    normalize notify open parse paste pause perform pick pin ping place plan play plot poll pop
    predict prepare press print process promote prune pull push rank rate rebase reboot recall
    receive recommend record recover redact redeem redo refresh register reject release reload
    remember remind render renew reopen reorder repair replay report reprioritize request rerun
    reschedule resend resize resolve respond restart restore resume retry return revert review
    roll rollback rotate route run sample scale scan score scrape scroll seek select sell share
    ship sign simulate skip sleep sort speak split stage star start stop store stream subscribe
    subtract suggest sum summarise suspend swap switch sync tag take tap tell test think toggle
    trace track train transcribe transform translate trigger trim troubleshoot try turn type undo
    use validate verify visit vote wait watch withdraw zip
""")
FILLERS = vocabulary("""
    a an and any are as at be by for from given in is it its of on or specified that the this to
    tool with
""")
_QUOTED = r"""(?:'[\w-]+'|"[\w-]+"|`[\w-]+`)"""
_ANY = r"""['"`]?[\w-]+['"`]?"""
_CLOSED_SETS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"\b(?:one of|options(?: are|:)|(?:allowed|valid|possible|supported) (?:values|options)"
        rf"(?: are)?):?\s*[\[(]?({_ANY}(?:\s*(?:, or |, and |[,|/]| or )\s*{_ANY})+)",
        rf"({_QUOTED}(?:\s*,\s*{_QUOTED})*,?\s+or\s+{_QUOTED})(?! for)",
        r"\beither ([\w-]+ or [\w-]+)\.?$",
        r"(?:^|: |\((?=[\w-]+,))([\w-]+(?:, [\w-]+)*,? or [\w-]+)\)?\.?$",
        r"(?:^|: |\()([\w-]+(?: ?\| ?[\w-]+)+)\)?\.?$",
    )
]
_OPEN_SET = re.compile(
    r"\b(e\.g|such as|for example|examples?|like|etc|separated|or (an?|the|any))\b", re.IGNORECASE
)


def is_english(text: str) -> bool:
    """Rules on wording know no other language. A few ASCII words get the benefit of the doubt."""
    words = text[:300].lower().split()
    return not FILLERS.isdisjoint(words) or (len(words) < 8 and text[:300].isascii())


def listed_values(description: str) -> list[str]:
    """The closed set of values that a description spells out, if it does."""
    text = description[:2000]
    if not any(sign in text for sign in (" or ", ",", "|")):
        return []
    found = next(filter(None, (pattern.search(text) for pattern in _CLOSED_SETS)), None)
    if found is None or _OPEN_SET.search(text):
        return []
    return [word for word in re.findall(r"[\w-]+", found[1]) if word not in ("or", "and")]


def first_verb(words: list[str]) -> str | None:
    return next((word for word in words if word in VERBS or word.removeprefix("un") in VERBS), None)


@cache
def stem(word: str) -> str:
    """Enough of a stem for "lists" to equal "list", and "entries" "entry"."""
    return re.sub(r"(?<=..)(ies|es|s|e|y)$", "", word)
