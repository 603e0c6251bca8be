"""Numbers that identify a person or their money."""

import re

from twin.text.patterns import lazy_pattern
from twin.votes.content.file_kind import FileKind, Genre
from twin.votes.content.secrets.hit import Hit

SSN = r"(\d{3}-\d\d-\d{4})"
LABELLED_SSN = (
    r"""(?i)((?:ssn|social[ _]?security(?:[ _]?number| no\.?)?)["' \t:=#>]{1,6}\d{3} ?\d\d ?\d{4})\b"""
)
CARD = r"(?:^|[^\w.])([2-6]\d{15}|3[47]\d{13})\b"
SPACED_CARD = r"(?:^|[^\w. -]|(?:^|\D)[ -])([2-6]\d{3}(?:[ -]\d{4}){3}|3[47]\d\d[ -]\d{6}[ -]\d{5})\b"
IBAN = r"""((?i:iban)["' \t:=>]{1,6}[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?)\b"""
PASSPORT = r"""(?i)(passport[ _]?(?:number|no\.?|#)?["' \t:=>]{1,6}[a-z]{0,2}\d{6,9})\b"""

HOLDS_SSN = "holds a Social Security number"
HOLDS_CARD = "holds a payment card number"
HOLDS_IBAN = "holds a bank account number"
HOLDS_PASSPORT = "holds a passport number"

_SSN_LABEL = lazy_pattern(r"(?i)(?<![a-z])(?:ssns?|tin)(?![a-z])|social.?sec|tax.?(?:payer|id)")
_ISSUED_SSN = lazy_pattern(r"(?!000|666|9)\d{3}(?!00)\d\d(?!0000)\d{4}")
_CARD_LABEL = lazy_pattern(
    r"(?i)(?<![a-z])(?:(?:credit|debit|master)?card|cc|ccn|cv[cv]|pan|visa|amex)(?:s|num\w*)?(?![a-z])"
)
_CARD_NETWORK = lazy_pattern(r"4|5[1-5]|2[2-7]|3[47]|35|6011|6[25]")
# The numbers that manuals and payment sandboxes print.
_SAMPLE = lazy_pattern(
    r"123456789|078051120|219099999|987654321|111223333|378282246310005|371449635398431|4012888888881881"
    r"|.*(?:(\d)\1{4}|(\d\d)\2{3}|(\d{3})\3{2})"
)
_SAMPLE_IBAN = lazy_pattern(r"DE89370400440532013000|GB29NWBK60161331926819|.*123456")


def is_ssn(hit: Hit, context: FileKind) -> bool:
    number = _digits(hit.matched)
    if not _ISSUED_SSN.fullmatch(number) or not _stands_alone(hit) or not _is_real(number, context):
        return False
    in_a_record = context.genre is not Genre.CONFIG and context.is_user_data
    return in_a_record or bool(_SSN_LABEL.search(hit.labels + hit.matched))


def is_card(hit: Hit, context: FileKind) -> bool:
    """One long number in ten passes the checksum, so it must also be labelled, or spaced like a card."""
    number = _digits(hit.matched)
    if not (_CARD_NETWORK.match(number) and _passes_luhn(number) and _stands_alone(hit)):
        return False
    spaced = len(hit.matched) - len(number) >= 2 and context.is_user_data and not re.match(r" \d", hit.after)
    return _is_real(number, context) and (spaced or bool(_CARD_LABEL.search(hit.labels)))


def is_iban(hit: Hit, context: FileKind) -> bool:
    return is_iban_value(hit.matched[4:], context)


def is_iban_value(value: str, context: FileKind) -> bool:
    iban = re.sub(r"\W", "", value).upper()
    if not re.fullmatch(r"[A-Z]{2}[0-9]{2}[A-Z0-9]{11,30}", iban):
        return False
    checked = int("".join(str(int(letter, 36)) for letter in iban[4:] + iban[:4])) % 97 == 1
    return checked and not context.is_sample and not _SAMPLE_IBAN.match(iban)


def is_passport(hit: Hit, context: FileKind) -> bool:
    return _is_real(_digits(hit.matched), context)


def is_ssn_value(value: str, context: FileKind) -> bool:
    """A spreadsheet drops the leading zero of a number."""
    number = _digits(value).zfill(9)
    shaped = re.fullmatch(r"\d{2,3}[ .-]?\d\d[ .-]?\d{4}", value) and _ISSUED_SSN.fullmatch(number)
    return bool(shaped) and _is_real(number, context)


def is_card_value(value: str, context: FileKind) -> bool:
    number = _digits(value)
    shaped = re.fullmatch(r"[\d -]+", value) and 14 <= len(number) <= 19 and _CARD_NETWORK.match(number)
    return bool(shaped) and _passes_luhn(number) and _is_real(number, context)


def is_passport_value(value: str, context: FileKind) -> bool:
    shaped = re.fullmatch(r"(?i)[a-z\d]{6,10}", value.replace(" ", "")) and len(_digits(value)) >= 3
    return bool(shaped) and _is_real(_digits(value), context)


def _is_real(number: str, context: FileKind) -> bool:
    if context.is_sample:
        return False
    return not _SAMPLE.match(number) or (context.genre is Genre.DATA and not context.among_samples)


def _stands_alone(hit: Hit) -> bool:
    """Not a piece of a decimal, a UUID or a longer code."""
    return not re.search(r"(?:\w|\w[-/]|\d\.|\d{4} )$", hit.before[-5:]) and not re.match(
        r"\w|-\w|\.\d", hit.after
    )


def _digits(text: str) -> str:
    return re.sub(r"\D", "", text)


def _passes_luhn(number: str) -> bool:
    weighted = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(number)))
    return sum(value // 10 + value % 10 for value in weighted) % 10 == 0
