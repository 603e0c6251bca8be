"""Which kinds of value a question asks for."""

_MEASURES = ("size", "weight", "length", "share", "duration", "temperature", "other measure")
_MONEY = "total|fee|budget|salary|rent|pay|balance|revenue|profit|deposit"
_WHOSE = r"'s|support|contact|user|\bhis|\bher|their"
_WHICH = r"^(?:\w+ )?(?:what|which)"

# A pattern, the kinds with the likeliest first, and whether nothing but such a value will do.
# The first that matches holds. The words in its groups are answered by the value itself.
KINDS: tuple[tuple[str, tuple[str, ...], bool], ...] = (
    (r"\bhow many (seconds|minutes|hours|days|nights|weeks|months|years)\b", ("duration", "number"), True),
    (r"\bhow many\b|\bthe (number of|count of)\b", ("number",), True),
    (rf"\b(e-?mail address(?:es)?)\b|(?:{_WHICH}|{_WHOSE}) (e-?mail(?: address)?)\b", ("email",), True),
    (r"\b((?:tele)?phone(?: number)?|number(?= .*\bcall\b))", ("phone",), True),
    (r"\b(ip(?: address)?)\b", ("ip",), True),
    (r"\b(iban)\b", ("iban",), True),
    (r"\b(url|link|website|web address)\b", ("link",), True),
    (r"\b(address)\b", ("street",), False),
    (r"^(?:at |by )?(what time)\b", ("time",), True),
    (rf"^(?:\w+ )?when\b|{_WHICH} (date|day|year|month)\b|\b(date(?: and time)?)\b", ("date",), True),
    (r"\bdeadline\b|\bhours(?=\W*$)", ("date", "duration"), False),
    (r"\bhow much (time)\b|\bhow (long)\b|\b(duration)\b", ("duration", "length"), True),
    (r"\bhow (heavy)\b|\b(weigh|weight)\b", ("weight",), True),
    (r"\bhow (far|deep|tall|high|wide)\b", ("length", "number"), True),
    (r"\bhow (hot|cold)\b|\b(temperature)\b", ("temperature", "number"), True),
    (r"\bhow (big|large|full|fast|old)\b", (*_MEASURES, "money", "number"), True),
    (r"\b(percent(?:age)?)\b", ("share",), True),
    (r"^by how much\b", ("share", "money", "number"), True),
    (r"\bhow much\b.*\b(cost|pay|paid|owe|charged?)\b", ("money", "share", "sum"), True),
    (r"\bhow much (?:is|are|was|were)\b", ("money", *_MEASURES, "number"), True),
    (r"\bhow much\b", (*_MEASURES, "money", "number"), True),
    (rf"\b(price|cost|amount)\b|\b(?:{_MONEY})\b(?! (?:number|time|size))", ("money", "share", "sum"), True),
    (r"\b(version)\b", ("version",), True),
    (r"\bport\b", ("port", "number"), True),
    (rf"{_WHICH} (region)\b", ("region",), False),
    (rf"{_WHICH} (path|endpoint|file)\b", ("path",), False),
    (r"\b(number|identifier)\b|\b(?:id|code|reference|hash|pid)\b", ("identifier",), False),
    (r"\b(period)\b|\btimeout\b", ("duration",), False),
)
