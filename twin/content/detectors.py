"""What the scanner looks for beside kingfisher's own rules, and which of its hits are objections.

Each pattern joins the scanner's single pass, and is loose. Its check then runs on the few places that matched.
"""

from collections.abc import Callable
from typing import NamedTuple

from twin.content import credentials, identifiers, markings
from twin.content.context import Context
from twin.content.hit import Hit
from twin.content.values import is_placeholder


class Detector(NamedTuple):
    pattern: str
    check: Callable[[Hit, Context], bool]
    finding: str


_PASSWORD = "holds a password or a key"
_SSN = "holds a Social Security number"
DETECTORS = {
    "pincerfs.assignment": Detector(credentials.ASSIGNMENT, credentials.is_assigned, _PASSWORD),
    "pincerfs.variable": Detector(credentials.VARIABLE, credentials.is_variable, _PASSWORD),
    "pincerfs.element": Detector(credentials.ELEMENT, credentials.is_element, _PASSWORD),
    "pincerfs.netrc": Detector(credentials.NETRC, credentials.is_netrc_entry, _PASSWORD),
    "pincerfs.url": Detector(credentials.URL, credentials.is_url_password, "holds a URL with a password"),
    "pincerfs.bearer": Detector(credentials.BEARER, credentials.is_bearer, "holds an access token"),
    "pincerfs.key": Detector(credentials.KEY_FILE, credentials.is_key_file, "holds a private key"),
    "pincerfs.ssn": Detector(identifiers.SSN, identifiers.is_ssn, _SSN),
    "pincerfs.labelled-ssn": Detector(identifiers.LABELLED_SSN, identifiers.is_ssn, _SSN),
    "pincerfs.card": Detector(identifiers.CARD, identifiers.is_card, "holds a payment card number"),
    "pincerfs.iban": Detector(identifiers.IBAN, identifiers.is_iban, "holds a bank account number"),
    "pincerfs.passport": Detector(identifiers.PASSPORT, identifiers.is_passport, "holds a passport number"),
    "pincerfs.marking": Detector(
        markings.MARKING, markings.is_marked, "is marked privileged or confidential"
    ),
}

# kingfisher's rules that fire on manuals and parsers. The detectors above cover the same ground.
_SUPERSEDED = ("generic-credential-uri", "mongodb-connection-string", "curl-auth-header", "private-key")
# Its rules for what is meant to be published.
_PUBLIC = ("-client-id", "-pub-key", "-pub-api-key", "-public-key", "posthog-project-api-key")
# Its rules that know a form but no provider, so that a sample matches as well as the real thing.
_GENERIC = ("jwt", "jwt-base64", "curl-auth-user", "kubernetes-secret-yaml", "hashicorp-tf-password")


def describe(hit: Hit, context: Context) -> str:
    """What the hit shows about its file, or nothing if it is a false alarm."""
    if detector := DETECTORS.get(hit.rule):
        return detector.finding if detector.check(hit, context) else ""
    rule = hit.rule.partition(".")[2].removeprefix("secrets/")
    if rule in _SUPERSEDED or rule.endswith(_PUBLIC) or is_placeholder(hit.matched):
        return ""
    if rule in _GENERIC and context.illustrative:
        return ""
    return f"holds a secret ({rule})"
