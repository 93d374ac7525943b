"""What verbs say about an action: whether it changes anything, and which other words mean it."""

from functools import lru_cache

from toolctl.diagnosis.language.words import stem, word_set, words_in

# Each line is one action, named by its first word. Nouns and irregular forms are spelt out.
_ACTIONS = """
    cancel cancellation cancelation void terminate unsubscribe abort
    delete deletion remove removal erase purge wipe destroy drop clear discard unlink rm prune
    change modify modification update edit amend adjust alter switch replace patch set rewrite
      rewritten correct fix configure reset upgrade downgrade increase decrease reduce extend
      reschedule rebook refactor toggle upsert
    create creation add insert register generate write wrote written save store record append
      open draft file enroll provision mkdir implement
    book reserve reservation schedule arrange
    send sent email mail message notify post forward reply invite share publish tweet dispatch
    pay paid payment charge transfer wire deposit withdraw withdrawn withdrew remit
    buy bought purchase checkout
    sell sold
    refund reimburse
    return
    exchange swap
    move rename relocate archive
    copy duplicate clone backup upload export import sync
    deploy deployment release rollout promote launch
    push
    commit
    merge
    install reinstall uninstall
    migrate migration
    restart reboot redeploy
    scale resize
    stop kill shut shutdown halt pause
    revert rollback undo undone restore
    close resolve
    assign reassign
    approve accept
    reject decline
    grant unlock unblock enable activate unfreeze
    revoke lock block disable deactivate suspend freeze frozen froze ban
    renew rotate
    escalate handoff
"""
_ACTION_OF = {
    stem(word): line.split()[0]
    for line in _ACTIONS.replace("\n      ", " ").strip().splitlines()
    for word in line.split()
}

LIGHT_VERBS = frozenset(
    map(
        stem,
        word_set("""
        process submit initiate request complete confirm make made place issue apply do done
        finalize finalise perform handle finish put start trigger mark take taken credit
        """),
    )
)
"""Verbs that say that something was done, and leave it to a noun to say what."""

READING_VERBS = word_set("""
    get list search find read fetch lookup look retrieve show view describe check count inspect
    browse grep glob ls cat calculate compute calc calculator convert estimate validate verify
    compare analyze analyse summarize summarise translate parse extract preview scan diff tail
    head peek load download poll wait sleep watch ping explain think track quote is has who
    screenshot snapshot select query
""")
READING_NOUNS = word_set("status info details history stats metrics logs weather forecast balance")

TEXT_ACTIONS = word_set("change create delete move copy merge revert")
"""What a model can also do to the text of its own answer, with no tool."""


@lru_cache(maxsize=8192)
def action_of(word: str) -> str | None:
    """The action that a word names, in any of its forms: "cancel" for "cancellation"."""
    return _ACTION_OF.get(stem(word))


def actions_in(plain_text: str) -> frozenset[str]:
    return frozenset(filter(None, map(action_of, words_in(plain_text))))
