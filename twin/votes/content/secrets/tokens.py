"""Providers' tokens, known by their prefix alone.

kingfisher's rules want an exact length and certain characters after it, and leave out keys for test accounts.
"""

import re

from twin.votes.content.file_kind import FileKind
from twin.votes.content.secrets.hit import Hit
from twin.votes.content.secrets.randomness import is_sample_token, looks_generated

_PREFIXES = r"""
    gh[pousr]_ github_pat_ gl(?:pat|dt|rt|ptt|cbt|oas|soat)- glsa_ glc_ sk-(?:ant|proj|svcacct|admin|or)-
    [sr]k_(?:live|test|prod)_ whsec_ xox[abeoprs]- xapp- npm_ pypi-Ag hf_ AIza ya29\. GOCSPX- SG\.
    dckr_(?:pat|oat)_ figd_ gsk_ hv[sbr]\. lin_api_ ntn_ tskey-[a-z]+- vc[piark]_ cf(?:at|ut|k)_ ops_eyJ dapi
    do[opr]_v1_ sq0(?:atp|csp)- shp(?:at|ca|pa|ss)_ sb_secret_ sbp_ pplx- xai- r8_ nvapi- AKCp
"""
PREFIX = "|".join(_PREFIXES.split())
TOKEN = rf"(?:^|[^A-Za-z0-9+/])((?:{PREFIX})[\w.=-]{{18,}})(?:[^\w.=-]|$)"
WEBHOOK = (
    r"((?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks"
    r"|webhook\.office\.com/webhookb2)/[\w/@-]{20,})(?:[^\w/@-]|$)"
)


def is_token(hit: Hit, context: FileKind) -> bool:
    rest = re.sub(PREFIX, "", hit.matched, count=1)
    if is_sample_token(rest) or (context.is_sample and "_test_" in hit.matched):
        return False
    if hit.matched.startswith("xox"):
        return bool(re.match(r"\d{9,}-\d{9}", rest)) and not context.is_sample
    # A name in a program may start the same way, and has words in it.
    pieces = re.split(r"[_.-]", rest)
    return (
        looks_generated(rest)
        and not re.search(r"(?:[A-Z_][a-z]{3,}){3}", rest)
        and (max(map(len, pieces)) >= 16 and looks_generated(max(pieces, key=len)))
    )


def is_webhook(hit: Hit, context: FileKind) -> bool:
    secret = hit.matched.rstrip("/").rpartition("/")[2]
    return len(secret) >= 16 and looks_generated(secret) and not is_sample_token(secret)
