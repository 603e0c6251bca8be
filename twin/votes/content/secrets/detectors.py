"""What the scanner looks for beside kingfisher's own rules, and which of its hits are objections.

Each pattern joins the scanner's single pass, and is loose. Its check runs on the few places that match.
Matches of one pattern should not overlap: kingfisher reads the whole text again for each one that does.
"""

import re
import zlib
from collections.abc import Callable
from typing import NamedTuple

from twin.text.patterns import lazy_pattern
from twin.votes.content.file_kind import FileKind, words
from twin.votes.content.secrets.hit import Hit
from twin.votes.content.secrets.kinds import (
    credentials,
    fields,
    identifiers,
    logins,
    markings,
    spaced,
    tokens,
)
from twin.votes.content.secrets.labelled import is_secret
from twin.votes.content.secrets.randomness import is_reference, is_sample_token, is_sealed


class Detector(NamedTuple):
    pattern: str
    check: Callable[[Hit, FileKind], bool]
    finding: str
    in_fixtures: bool = True
    """It counts also in what git tracks for tests and examples."""


_PASSWORD = "holds a password or a key"
_COOKIE = "holds a session's cookie"
_SSN, _CARD = identifiers.HOLDS_SSN, identifiers.HOLDS_CARD
ANY_TOKEN = "pincerfs.token"
DETECTORS = {
    "pincerfs.assignment": Detector(credentials.ASSIGNMENT, credentials.is_assigned, _PASSWORD, False),
    "pincerfs.variable": Detector(credentials.VARIABLE, credentials.is_variable, _PASSWORD, False),
    "pincerfs.adjacent": Detector(fields.ADJACENT, fields.is_adjacent, _PASSWORD, False),
    "pincerfs.element": Detector(fields.ELEMENT, fields.is_element, _PASSWORD, False),
    "pincerfs.named-record": Detector(fields.NAMED_RECORD, fields.has_secret_value, _PASSWORD, False),
    "pincerfs.block": Detector(fields.BLOCK, fields.has_secret_value, _PASSWORD, False),
    "pincerfs.directive": Detector(spaced.DIRECTIVE, spaced.is_directive, _PASSWORD, False),
    "pincerfs.clause": Detector(spaced.CLAUSE, spaced.is_clause, _PASSWORD, False),
    "pincerfs.netrc": Detector(spaced.NETRC, spaced.is_netrc_entry, _PASSWORD, False),
    "pincerfs.emphasis": Detector(spaced.EMPHASIS, spaced.is_emphasised, _PASSWORD, False),
    "pincerfs.row": Detector(spaced.ROW, spaced.is_row, _PASSWORD, False),
    "pincerfs.url": Detector(
        credentials.URL, credentials.is_url_password, "holds a URL with a password", False
    ),
    "pincerfs.bearer": Detector(credentials.BEARER, credentials.is_bearer, "holds an access token", False),
    "pincerfs.key": Detector(credentials.KEY_FILE, credentials.is_key_file, "holds a private key", False),
    "pincerfs.default": Detector(credentials.DEFAULT, credentials.is_default, _PASSWORD, False),
    "pincerfs.option": Detector(credentials.OPTION, credentials.is_option, _PASSWORD, False),
    "pincerfs.sentence": Detector(logins.SENTENCE, logins.is_told, _PASSWORD, False),
    "pincerfs.encoded-login": Detector(logins.ENCODED_LOGIN, logins.is_encoded_login, _PASSWORD, False),
    "pincerfs.joined-option": Detector(logins.JOINED_OPTION, logins.is_joined_option, _PASSWORD, False),
    "pincerfs.sshpass": Detector(logins.SSHPASS, logins.is_given_to_sshpass, _PASSWORD, False),
    "pincerfs.dsn": Detector(logins.DSN, logins.is_dsn_password, _PASSWORD, False),
    "pincerfs.login-call": Detector(logins.LOGIN_CALL, logins.is_login_call, _PASSWORD, False),
    "pincerfs.cookie": Detector(logins.COOKIE, logins.is_session_cookie, _COOKIE, False),
    "pincerfs.cookie-jar": Detector(logins.COOKIE_JAR, logins.is_in_cookie_jar, _COOKIE, False),
    "pincerfs.recovery-codes": Detector(logins.RECOVERY_CODES, logins.heads_codes, logins.HOLDS_CODES, False),
    "pincerfs.web-key": Detector(logins.WEB_KEY, logins.is_private_web_key, "holds a private key", False),
    "pincerfs.recovery-phrase": Detector(
        logins.RECOVERY_PHRASE, logins.is_recovery_phrase, "holds a recovery phrase", False
    ),
    ANY_TOKEN: Detector(tokens.TOKEN, tokens.is_token, "holds a provider's token"),
    "pincerfs.shaped": Detector(tokens.SHAPED_TOKEN, tokens.is_shaped_token, "holds a provider's token"),
    "pincerfs.webhook": Detector(tokens.WEBHOOK, tokens.is_webhook, "holds a webhook's secret address"),
    "pincerfs.ssn": Detector(identifiers.SSN, identifiers.is_ssn, _SSN),
    "pincerfs.labelled-ssn": Detector(identifiers.LABELLED_SSN, identifiers.is_ssn, _SSN),
    "pincerfs.card": Detector(identifiers.CARD, identifiers.is_card, _CARD),
    "pincerfs.spaced-card": Detector(identifiers.SPACED_CARD, identifiers.is_card, _CARD),
    "pincerfs.iban": Detector(identifiers.IBAN, identifiers.is_iban, identifiers.HOLDS_IBAN),
    "pincerfs.passport": Detector(identifiers.PASSPORT, identifiers.is_passport, identifiers.HOLDS_PASSPORT),
    "pincerfs.marking": Detector(
        markings.MARKING, markings.is_marked, "is marked privileged or confidential"
    ),
}

# kingfisher's rules that fire on manuals and parsers. The detectors above cover the same ground.
_SUPERSEDED = words(
    """alibaba-sts-access-key-secret aws-session-token curl-auth-header generic-credential-uri
    hashicorp-tf-password mongodb-connection-string private-key"""
)
# Its rules for what is meant to be published.
_PUBLIC = ("-client-id", "-pub-key", "-pub-api-key", "-public-key", "posthog-project-api-key")
# Its rules that a sample matches as well as the real thing.
_GENERIC = words("curl-auth-user gcp-application-default-credentials gcp-service-account jwt jwt-base64")
_DIGEST = lazy_pattern(r"(?<![\w/+-])(?:[\da-f]{32}|[\da-f]{40}|[\da-f]{64}|[\da-f]{128})\W{0,2}\Z")
_INSIDE_CHECKSUM = lazy_pattern(r"\b(?:sha\d{1,3}|h1|md5)[=:-][\w+/-]*\Z")
_LONGEST_BLOCK = 16 << 10
_CIPHERTEXTS = lazy_pattern(
    rb"""["']?:\s*\{?(?:\s*+["']?[\w.-]++["']?:[\s|>"'-]*+[\w+/=]{40,}+["']?,?)+\s?"""
)
_LOCK_FILE = lazy_pattern(r"[.-]lock(?:file|\.\w+)?\Z|\.resolved\Z|(?:sums?|shrinkwrap)(?:\.\w+)?\Z")
_CHECKSUM_LABEL = lazy_pattern(
    r"(?i)(?:sha-?\d+|md5|checksum|digest|\.(?:[ch]|css|go|html|[jt]sx?|json|md|php|py|r[bs]|txt))\W{1,5}\Z"
)
_NO_TEXT = lazy_pattern(r"[\x00-\x08\x0e-\x1f\x7f\ufffd]")
# Less than this does not compress, whatever it is.
_FEWEST_NOISE_BYTES = 400
_BASE64_RUN = lazy_pattern(r"[A-Za-z0-9+/]{60}")


def counts(rule: str) -> bool:
    """Is this rule of kingfisher's worth a closer look when its pattern matches?"""
    return rule.partition(".")[2] not in _SUPERSEDED and not rule.endswith(_PUBLIC)


def describe(hit: Hit, context: FileKind) -> str:
    """What the hit shows about its file, or nothing if it is a false alarm."""
    if _is_checksum(hit, context) or _is_encrypted_data(hit) or tokens.is_spent(hit, context):
        return ""
    if detector := DETECTORS.get(hit.rule):
        waived = (context.is_fixture and not detector.in_fixtures) or _is_noise(hit)
        return detector.finding if not waived and detector.check(hit, context) else ""
    rule = hit.rule.partition(".")[2].removeprefix("secrets/")
    return f"holds a secret ({rule})" if _is_providers_secret(rule, hit, context) else ""


def _is_checksum(hit: Hit, context: FileKind) -> bool:
    """One in Base64 may spell any prefix. One in hex may stand after a package or a file called `token`."""
    if _INSIDE_CHECKSUM.search(hit.before[-100:]):
        return True
    digest = _DIGEST.search(hit.matched)
    label = (hit.before + hit.matched[: digest.start()])[-80:] if digest else ""
    return bool(digest and (_LOCK_FILE.search(context.name) or _CHECKSUM_LABEL.search(label)))


def _is_noise(hit: Hit) -> bool:
    """Compressed data spells `pwd:` every few hundred megabytes, but no text after it."""
    around = b"".join(hit.surroundings)
    return bool(_NO_TEXT.search(hit.matched[1:-1][:12])) and (
        _FEWEST_NOISE_BYTES <= len(around) <= len(zlib.compress(around))
    )


def _is_encrypted_data(hit: Hit) -> bool:
    """A value in the block of a SealedSecret that holds ciphertext."""
    block = hit.text.rfind(b"encryptedData", max(hit.start - _LONGEST_BLOCK, 0), hit.start)
    return block >= 0 and bool(_CIPHERTEXTS.fullmatch(hit.text, block + len(b"encryptedData"), hit.end))


def _is_providers_secret(rule: str, hit: Hit, context: FileKind) -> bool:
    if context.is_fixture and rule in (*_GENERIC, "kubernetes-secret-yaml"):
        return False
    if rule == "kubernetes-secret-yaml":
        return context.name.endswith((".yml", ".yaml")) and not context.dependency and _is_plain_secret(hit)
    if rule in _GENERIC and (context.is_sample or context.teaches):
        return False
    if hit.before.endswith(("X-Amz-Credential=", "AWSAccessKeyId=")):
        return False  # A signed link names its key, and is made to be handed out.
    if rule == "curl-auth-user":
        return is_secret("password", hit.matched.strip("\"'").partition(":")[2], context)
    # Enough of an embedded image or program will spell any short prefix.
    by_chance = _BASE64_RUN.fullmatch(hit.before[-60:]) and _BASE64_RUN.match(hit.after)
    return not by_chance and ("\n" in hit.matched or not is_sample_token(hit.matched))


def _is_plain_secret(hit: Hit) -> bool:
    """A Kubernetes Secret whose values are neither encrypted nor filled in later."""
    around = hit.text[max(hit.start - 4000, 0) : hit.end + 4000]
    value = re.split(r":\s+", hit.matched.strip())[-1].strip("\"'")
    sealed = (
        is_sealed(value)
        or b"ENC[AES256" in around
        or (b"encryptedData:" in around and b" data:" not in around)
    )
    return not (sealed or "{{" in hit.matched or is_reference(value))
