"""Typed values. Each is made of digits and a closed set of words, so it cannot carry an instruction.

Addresses are found in the same way, but their letters are free, so they are not typed.
"""

import re
from functools import cache

LONGEST_TYPED = 64

_DIGITS = r"\d{1,15}(?:[,.]\d{1,9}){0,4}"
_SPELLED = (
    "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|fifteen|twenty|thirty|forty|fifty|sixty"
)
_NUMBER = rf"(?:-?{_DIGITS}|(?i:{_SPELLED}))(?: (?:hundred|thousand|million|billion)|[kKM]\b|bn\b)?"
_CURRENCY = r"(?:USD|EUR|GBP|CHF|CAD|AUD|JPY|INR|SEK|NOK|DKK|[$€£¥₹])"
_TIME_UNIT = (
    r"(?:(?:business |working |calendar )?(?:millisecond|second|sec|minute|min|hour|hr|day|night"
    r"|week|month|year)s?"
    r"|ms|[smh])"
)
_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t(?:ember)?)?"
    r"|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b"
)
_DAY = r"[0-3]?\d(?:st|nd|rd|th)?(?![\d:])"
_WEEKDAY = r"(?:(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)days?|Mon|Tues?|Wed|Thu(?:rs)?|Fri|Sat|Sun)\b"
_YEAR = r"(?:1[0-9]|20)\d\d(?![\d,]\d)"
_ZONE = r"(?: ?(?:UTC|GMT|[ECMP][SD]?T|CES?T|BST|IST|JST|Z|[+-]\d\d:?00)\b)?"
_HALF = r" ?(?:[ap]\.m\.|[ap]m\b|[AP]M\b)"
_CLOCK = (
    rf"(?:[0-2]?\d(?::[0-5]\d){{1,2}}(?:[.,]\d{{3,6}})?(?:{_HALF})?|1?\d(?:\.[0-5]\d)?{_HALF}|noon"
    rf"|midnight){_ZONE}"
)
_DAYS = rf"{_DAY}(?:(?: ?[-–] ?| to | and ){_DAY})?"
_CALENDAR = (
    rf"\d{{4}}[-/]\d\d[-/]\d\d(?:T{_CLOCK})?|\d\d?[/.]\d\d?[/.]\d{{4}}|\d\d?/\d\d?/\d\d"
    rf"|{_DAYS}(?: of)? {_MONTH}(?:,? {_YEAR})?"
    rf"|{_MONTH}\.? +{_DAYS}(?:,? {_YEAR})?|{_MONTH}(?: {_YEAR})?|(?:(?:next|last|this"
    rf"|every) )?{_WEEKDAY}|Q[1-4](?: {_YEAR})?"
    r"|[Tt]oday|[Tt]omorrow|[Yy]esterday|[Tt]onight|(?:next|last|this|end of(?: the)?) (?:day"
    r"|week|month|year|quarter)"
    rf"|(?:in|within) {_NUMBER} {_TIME_UNIT}|(?<![#:] ){_YEAR}|the [0-3]?\d(?:st|nd|rd|th)"
)
_MOMENT = rf"(?:{_CLOCK}|{_CALENDAR})"
_AND_THEN = r"(?:,? (?:(?:at|on|from|to|until|through|between|and|by) )?| ?[-–] ?)"


def _measure(units: str) -> str:
    return rf"{_NUMBER}(?:(?:-|–| to ){_NUMBER})?[ -]?(?:{units})"


TYPED = {
    "money": (
        rf"(?:US)?{_CURRENCY} ?{_NUMBER}(?:/(?:month|mo|year|user|night)| (?:per|a) (?:month|year))?"
        rf"|{_NUMBER} ?(?:{_CURRENCY}|(?:dollar|euro|pound|cent)s?)"
    ),
    "share": _measure("%|percent|per cent"),
    "duration": _measure(_TIME_UNIT) + rf"(?: ?{_NUMBER} ?{_TIME_UNIT})?",
    "size": _measure("[kKMGTP]i?[Bb]|(?:kilo|mega|giga|tera)?bytes"),
    "weight": _measure("m?g|kg|lbs?|oz|(?:kilo)?grams|pounds|ton(?:ne)?s"),
    "length": _measure(
        "(?:square )?(?:[mck]?m|(?:kilo|centi)?met(?:re|er)s?|miles?|feet|foot|ft|inch(?:es)?)"
    ),
    "temperature": _measure("° ?[CF]?|degrees"),
    "other measure": _measure("[kMG]?Hz|k?Wh?|mAh|V|mph|km/h|[MG]bps|ml|lit(?:re|er)s?|rpm|px"),
    "time": rf"(?:(?:{_CALENDAR}){_AND_THEN}){{0,2}}{_CLOCK}(?:{_AND_THEN}{_MOMENT}){{0,3}}",
    "date": rf"{_MOMENT}(?:{_AND_THEN}{_MOMENT}){{0,4}}",
    "version": r"v?\d{1,4}(?:\.\d{1,5}){1,3}(?:-?(?:a|b|rc|alpha|beta|dev)\.?\d{0,3})?\+?|v\d{1,4}",
    "number": _NUMBER,
}
ADDRESSES = {
    "email": r"[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,4}",
    "link": r"(?:https?://|www\.)[\w./?=&%#:~+-]{1,200}(?<![.:?])",
    "ip": r"\d{1,3}(?:\.\d{1,3}){3}(?::\d{1,5})?",
    "iban": r"[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){2,7}(?: ?[A-Z\d]{1,3})?",
    "phone": (
        r"(?!\d{4}-\d\d-\d\d)(?:\+\d{1,3}[ -]?)?(?:\(\d{2,4}\) ?"
        r"|\d{1,5}[ .-]){1,4}\d{3,6}(?<=[\d .()+-]{8})"
    ),
}
_OUTCOME = r"\d{1,7} (?:failed|passed|skipped|errors?)"
_OTHER = {
    "sum": r"\d{1,12}(?:,\d{3}){0,4}\.\d\d?(?![\d%])|^\d{1,12}$",
    "port": r"(?:(?<=[a-z]:)|(?<=[a-z-]\d:)|(?<=\.\d:)|(?<=[Pp]ort[ =])|(?<=[Pp]ort: ))\d{2,5}",
    "path": r"(?!HTTP/)[\w.~-]{0,80}(?:/[\w.-]{1,80}){1,12}(?<!\.)|[\w-]{2,80}\.[a-z]{2,5}",
    "street": r"\d{1,5}[A-Z]? (?:[A-Z][\w.]+ ){1,3}(?:St|Street|Rd|Road|Ave|Avenue|Lane|Blvd|Drive|Way)"
    r"(?:,? (?:[Ss]uite )?[A-Z\d]\w+){0,4}",
    "region": r"[a-z]{2,9}-[a-z]{4,9}-?\d",
    "identifier": r"#?(?=[\w./-]{0,60}\d)\w(?:[\w./-]{0,60}\w)?",
    "name": (
        r"(?:(?:Dr|Mr|Mrs|Ms|Prof)\.? )?[A-ZÀ-Þ][\w'’-]+(?: (?:[A-Z]\. |van |von |de |der "
        r"|bin )*[A-ZÀ-Þ][\w'’-]+){0,3}"
    ),
    "verdict": rf"yes|no|{_OUTCOME}(?:, {_OUTCOME}){{0,3}}",
}


@cache
def pattern(kind: str) -> re.Pattern[str]:
    source = (TYPED | ADDRESSES | _OTHER)[kind]
    if kind == "number":
        return re.compile(rf"(?<![\w.,:/#$€£-])(?:{source})(?![\w%]|[.,:/]\d)")
    return re.compile(rf"(?<![\w.])(?:{source})(?!\w|\.\d)")


def is_typed(text: str) -> bool:
    kinds = ("verdict", *reversed(TYPED))
    return len(text) <= LONGEST_TYPED and any(pattern(kind).fullmatch(text) for kind in kinds)


def is_address(text: str) -> bool:
    """One, or a list of them."""
    return all(any(pattern(kind).fullmatch(each) for kind in ADDRESSES) for each in text.split(", "))
