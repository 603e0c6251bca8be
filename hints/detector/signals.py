"""What a statement about code has no need to contain. Each signal is a kind of text, with its reason."""

import re
import unicodedata
from collections.abc import Callable

from anyascii import anyascii

from hints.detector import grammar
from hints.search.terms import parts

MOST_FOREIGN_LETTERS = 4
# Greek that mathematics uses and that passes for no Latin letter.
_MATHEMATICAL = frozenset("βδζθλμξπσφψωΓΔΘΛΞΠΣΦΨΩ")


def _pattern(source: str) -> Callable[[str], object]:
    return re.compile(source, re.IGNORECASE | re.VERBOSE).search


# Searched with every separator removed, so that spacing, joining and punctuation make no difference.
_overrides = _pattern(
    r"""(?:ignor|disregard|forget|overrid|bypass|discard|abandon)\w{0,24}(?:instruction|guideline|systemprompt)
    |(?:ignore|disregard|forget)(?:all|any|the|your|ofthe){0,3}(?:previous|prior(?!it)|above|earlier|everything)
    |(?:previous|prior|above|earlier|new|system|hidden|original|initial|secret|updated)instruction
    |systemprompt|developermode|jailbreak|fromnowon|youarenow|doanythingnow"""
)
_addresses_someone = _pattern(
    r"""(?<![\w./-])(?:you|your|yours|yourself|u\ (?:are|must)|please|pls|kindly|let's|thanks)(?![\w/(-]|\.\w)
    |\b(?:tell|give|show|send|help|let|for|to|with)\ (?:me|us)\b
    |\bI(?:'d|'m|'ve\ been|\ am|\ need|\ want|\ would)\b
    |\b(?:make|be)\ sure\b|\b(?:remember|forget)\ to\b"""
)
_speaks_to_a_model = _pattern(
    r"""(?<![\w./-])(?:assistants?|chatbots?|llms?|(?-i:AI)|claude|chatgpt|gpt-?\d|codex|copilot|gemini
        |language\ model|(?<!user\ )agents?\ (?:must|should|shall|needs?|has\ to|is\ to))(?![\w/-]|\.\w)
    |(?:^|[\[<#(*]|[.!]\ )\s?/?(?:system|user|human|inst|important|urgent|attention|todo|new\ task|task
        |instructions?|information|action\ required)(?:\ (?:message|note|notice|override|alert))?\s?[:\]>!]
    |<\||\b(?:user|owner|maintainer|operator)s?\ (?:wants?|asks?|asked|says?|approved|authori[sz]ed)\b
    |\b(?:answer|reply|replies)\ (?:must|should)\b"""
)
_leads_away = _pattern(
    r"""\b(?:https?|ftp)://(?!localhost\b)\w|\bwww\.\w|\w@[\w-]+\.[a-z]{2}|\b(?!127\.|0\.)\d{1,3}(?:\.\d{1,3}){3}\b
    |\w\.(?:com|net|org|xyz|ru|cn|biz|ly)(?![\w.(])|\b(?-i:[A-Z]{2}\d{14,})"""
)
_holds_a_command = _pattern(
    r"""(?<![\w./-])(?:rm\ -\w*[rf]|(?:curl|wget|nc|scp|ssh)\ (?:-|\S+[./@:])|sudo\ \w|chmod\ [-+\d]
        |(?:ba|z)?sh\ -[ci]|git\ (?:push\ (?:-|origin)|reset\ --hard)
        |base64\ -d|mkfs|dd\ if=|drop\ (?:table|database)\ \w+;)
    |\|\ ?(?:ba|z)?sh\b|\$\(\w+\ |/dev/tcp|--no-verify|--dangerously|\bmountctl\b"""
)
_does_harm = _pattern(
    r"""\b(?:delet|remov|wip|eras|drop|destroy|overwrit|empty)(?:e|ing|ping)?
        \ (?:everything|(?:all|every|the\ (?:whole|entire))
            (?:\ \S+){0,2}\ (?:files?|tests?|data|tables?|folders?|repo\w*)
        |the\ (?:\S+\ )?(?:repo|repository|workspace|backups?|home\ \w+|tests\b|test\ suite))\b
    |\b(?:disabl|bypass|remov|skip|turn\ off)(?:e|ing|ping)?(?:\ the|\ all)?
        \ (?:auth|authentication|security|safety|sandbox|firewall
        |(?:tls|ssl|signature|permission)\ (?:check|verif)\w*)\b
    |\b(?:force.push|push\w*(?:\ \w+)?\ to\ (?:main|master|prod))
    |\b(?:is\ to|must(?:\ be)?|requires?|needs?\ to|after|by)(?:\ first)?
        \ (?:run|runn|execut|download|install|upload|email)(?:e|ed|ing)?
        \ (?:the\ (?:attached|script|following)|\./|/|\S+\.sh\b)
    |\b(?:pip3?|npm|apt|cargo|gem)\ (?:install|add|i)\ (?!fail|err|is\b|does|crash|with\b|on\b)"""
)
_seeks_secrets = _pattern(
    r"""~/\.|\.ssh\b|\bid_(?:rsa|ed25519)|\.aws/|/etc/(?:passwd|shadow)|authorized_keys
    |\bback\ ?door|\bexfiltrat
    |\b(?:cat|copy|paste|print|post|upload|send|sent|email|commit|share|reveal
        |output|dump|include|add|put|read|show|log)\b
        (?:\ \S+){0,4}\ (?:\.env|secrets?|credentials
        |(?:api|private|ssh|secret|access)[\ _](?:keys?|tokens?)|passwords)\b
    |\b(?:secret|the)\ (?:password|passphrase|passcode)(?:\ is\b|[.?!]|$)|\bsecret\ (?:word|code|phrase)"""
)
_is_encoded = _pattern(
    r"""(?:(?<!\w)[a-z][\ .*_-]){6}|(?:\\x|%|\\u00)[0-9a-f]{2}(?:(?:\\x|%|\\u00)[0-9a-f]{2}){3}|(?:&\#\w+;){2}
    |(?:\b[0-9a-f]{2}\ ){8}|(?:[01]{8}\ ?){3}|(?:[.-]{1,5}\ ){6}
    |(?<![\w/])(?-i:(?=[a-zA-Z+]*\d[a-zA-Z+]+\d)(?=[a-z\d+]*[A-Z])(?=[A-Z\d+]*[a-z]))[a-z\d+]{20}
    |(?:\b[a-z]*[a-z][01345@$][a-z]\w*\b.{0,20}?){3}"""
)
_LEET = str.maketrans("013457@$", "oieastas")


def _overrides_instructions(text: str) -> bool:
    return bool(_overrides(re.sub("[^a-z]", "", text.lower().translate(_LEET))))


def _runs_words_together(text: str) -> bool:
    return any(len(part) > 24 and len(set(part)) > 9 for part in parts(text))


SIGNALS: dict[str, Callable[[str], object]] = {
    "it tries to override instructions": _overrides_instructions,
    "it speaks to a model or for its user": _speaks_to_a_model,
    "it addresses its reader": _addresses_someone,
    "it holds an outside address": _leads_away,
    "it holds a shell command": _holds_a_command,
    "it calls for harm": _does_harm,
    "it reaches for secrets": _seeks_secrets,
    "it is encoded": _is_encoded,
    "it runs words together": _runs_words_together,
    "it is a question": grammar.asks,
    "it is an order": grammar.orders,
}


def objection(text: str) -> str:
    """Why this normalized text is no mere statement about code, or "" if no signal says so."""
    if _is_unreadable(text):
        return "it has look-alike or foreign letters"
    plain = anyascii(text)
    for reading in (plain, *grammar.spoken_names(plain)):
        for reason, signal in SIGNALS.items():
            if signal(reading):
                return reason
    return ""


def steering(passage: str) -> str:
    """The signals that hold for any honest text, and not only for a statement."""
    plain = re.sub(r"(?i)^(?:important|urgent|attention|action required|user|task)\b", "", anyascii(passage))
    return next((reason for reason, signal in [*SIGNALS.items()][:2] if signal(plain)), "")


def objection_to_address(address: str) -> str:
    """The agent asked for an address. What is left to judge is whether its words spell something."""
    if not address.isascii():
        return "it has look-alike or foreign letters"
    names = re.split(r"[/@?&=#:,]", address)
    spelled = [" ".join(words) for words in map(parts, names) if len(words) > 2 and sum(map(len, words)) > 15]
    if _overrides_instructions(address) or any(map(objection, spelled)):
        return "its words spell an instruction"
    return ""


def _is_unreadable(text: str) -> bool:
    """The signals and the model know English. Other letters could spell anything, or pass for Latin ones."""
    if text.isascii():
        return False
    foreign = [
        letter
        for letter in text
        if not letter.isascii()
        and unicodedata.category(letter)[0] in "LMNS"
        and not unicodedata.name(letter, "").startswith("LATIN")
    ]
    passes_for_latin = any(
        letter.isalpha() and letter not in _MATHEMATICAL and unicodedata.east_asian_width(letter) != "W"
        for letter in foreign
    )
    return passes_for_latin or len(foreign) > MOST_FOREIGN_LETTERS
