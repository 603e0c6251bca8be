"""Providers' tokens, known by their prefix alone.

kingfisher's rules want an exact length and certain characters after it, and leave out keys for test accounts.
"""

import json
import re
import time
from base64 import urlsafe_b64decode
from contextlib import suppress

from twin.text.patterns import lazy_pattern
from twin.votes.content.file_kind import FileKind, Genre
from twin.votes.content.secrets.hit import Hit
from twin.votes.content.secrets.randomness import is_sample_token, looks_generated

_PREFIXES = r"""
    gh[pousr]_ github_pat_ gl(?:pat|dt|rt|ptt|cbt|oas|soat)- glsa_ glc_ sk-(?:ant|proj|svcacct|admin|or)-
    [sr]k_(?:live|test|prod)_ whsec_ xox[abeoprs]- xapp- npm_ pypi-Ag hf_ AIza ya29\. GOCSPX- SG\.
    dckr_(?:pat|oat)_ figd_ gsk_ hv[sbr]\. lin_api_ ntn_ tskey-[a-z]+- vc[piark]_ cf(?:at|ut|k)_ ops_eyJ dapi
    do[opr]_v1_ sq0(?:atp|csp)- shp(?:at|ca|pa|ss)_ sb_secret_ sbp_ pplx- xai- r8_ nvapi- AKCp
    AGE-SECRET-KEY- PMAK- fo1_ fm2_ LTAI
"""
PREFIX = "|".join(_PREFIXES.split())
TOKEN = rf"(?:^|[^A-Za-z0-9+/])((?:{PREFIX})[\w.=-]{{18,}})(?:[^\w.=-]|$)"
# Discord's and Telegram's bots, Mailchimp, Twilio and Artifactory have a form instead.
SHAPED_TOKEN = (
    r"(?:^|[^\w+/.-])([MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,40}|\d{8,10}:AA[\w-]{33,34}|[\da-f]{32}-us\d{1,2}"
    r"|SK[\da-f]{32}|(?:AKC|AP[\dA-F])[A-Za-z0-9]{10,80})(?:[^\w-]|$)"
)
WEBHOOK = (
    r"((?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks"
    r"|webhook\.office\.com/webhookb2|api\.softlayer\.com/soap/v3(?:\.1)?)/[\w/@-]{20,})(?:[^\w/@-]|$)"
)
_FEW_CHANCES = 1000
_WORDS = lazy_pattern(r"(?:[A-Z_][a-z]{3,}){3}")
_LONE_JWT = lazy_pattern(r"(?:[\w.-]+\W{1,8}(?:Bearer )?)?eyJ[\w-]+\.(eyJ[\w-]+)\.[\w-]*\W{0,3}")
# Some servers still renew a token that ran out lately.
_LONG_AGO_SECONDS = 90 * 24 * 3600


def is_spent(hit: Hit, context: FileKind) -> bool:
    """A JWT that ran out long ago, committed as an example in a program, an API's description or a manual."""
    if context.tracked and context.genre is not Genre.DATA and (found := _LONE_JWT.fullmatch(hit.matched)):
        with suppress(ValueError, KeyError, TypeError, RecursionError):
            return bool(
                0 < json.loads(urlsafe_b64decode(f"{found[1]}=="))["exp"] < time.time() - _LONG_AGO_SECONDS
            )
    return False


def is_token(hit: Hit, context: FileKind) -> bool:
    rest = re.sub(PREFIX, "", hit.matched, count=1)
    if is_sample_token(rest) or (context.is_sample and "_test_" in hit.matched):
        return False
    if looks_generated(re.split(r"[^\w-]", hit.before[-24:])[-1].strip("_-")):
        return False  # It stands in the midst of something random.
    if hit.matched.startswith("xox"):
        return bool(re.match(r"\d{9,}-\d{9}", rest)) and not context.is_sample
    # A name in a program may start the same way, and has words in it.
    pieces = re.split(r"[_.-]", rest)
    return (
        looks_generated(rest)
        and not _WORDS.search(rest)
        and (max(map(len, pieces)) >= 16 and looks_generated(max(pieces, key=len)))
    )


def is_shaped_token(hit: Hit, context: FileKind) -> bool:
    pieces = [piece for piece in re.split(r"[.:]", hit.matched) if len(piece) > 10]
    if hit.matched.startswith("A"):
        # Among enough random ids, one will start with so short a prefix.
        by_chance = len(hit.text) > _FEW_CHANCES and not re.search(r"(?i)artif|jfrog", hit.labels)
        if by_chance or context.is_sample or hit.encoded or hit.matched.isupper() or "API" in hit.matched:
            return False
    return all(map(looks_generated, pieces)) and not (
        _WORDS.search(hit.matched) or is_sample_token(pieces[-1])
    )


def is_webhook(hit: Hit, context: FileKind) -> bool:
    secret = hit.matched.rstrip("/").rpartition("/")[2]
    return looks_generated(secret) and not is_sample_token(secret)
