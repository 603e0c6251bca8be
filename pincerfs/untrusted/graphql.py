"""A GraphQL reply with its shape kept and its words taken out, so that `gh` can still parse it.

A name or a string stays only if the agent's own request had it, or if it cannot be anybody's words.
"""

import json
import re

from pincerfs.untrusted.handles import notice

DEEPEST = 50

_WORD = re.compile(r"[\w./-]+")
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,6})?(?:Z|[+-]\d\d:\d\d)")
_FIXED = frozenset(
    _WORD.findall(
        """
    data errors message type main master Issue PullRequest User Bot Team Organization CheckRun
    StatusContext OPEN CLOSED MERGED COMPLETED NOT_PLANNED REOPENED APPROVED CHANGES_REQUESTED COMMENTED
    REVIEW_REQUIRED MERGEABLE CONFLICTING UNKNOWN CLEAN DIRTY BLOCKED BEHIND UNSTABLE SUCCESS FAILURE
    ERROR PENDING NEUTRAL SKIPPED CANCELLED QUEUED IN_PROGRESS ADMIN MAINTAIN WRITE TRIAGE READ OWNER
    MEMBER COLLABORATOR CONTRIBUTOR NONE NOT_FOUND FORBIDDEN
    """
    )
)
# A git host makes these values itself, and `gh` hands them back to it.
_HOSTS_OWN = {
    "id": re.compile(r"[\w=-]{1,100}", re.ASCII),
    "endCursor": re.compile(r"[\w=+/-]{1,200}", re.ASCII),
    "headRefOid": re.compile(r"[0-9a-f]{40,64}"),
    "url": re.compile(r"https://[\w.-]+(?:/[\w.-]+){2}/(?:pull|issues)/\d+(?:#issuecomment-\d+)?", re.ASCII),
}


def without_words(reply: bytes, request: bytes, handle: str, from_git_host: bool) -> bytes | None:
    """None if the reply is not GraphQL's."""
    asked = re.sub(r"\\[nrt]|\.\.\.", " ", request.decode(errors="replace"))
    known = _FIXED.union(_WORD.findall(asked), [""])

    def cleaned(value: object, name: str, depth: int) -> object:
        if isinstance(value, dict) and depth < DEEPEST:
            return {key: cleaned(each, key, depth + 1) for key, each in value.items() if key in known}
        if isinstance(value, list) and depth < DEEPEST:
            return [cleaned(each, name, depth + 1) for each in value]
        if isinstance(value, str):
            own = _HOSTS_OWN.get(name) if from_git_host else None
            if value in known or _TIME.fullmatch(value) or (own and own.fullmatch(value)):
                return value
            return notice(handle) if name in ("body", "message") else handle
        return value if isinstance(value, int) and abs(value) < 1 << 53 else None

    try:
        parsed = json.loads(reply)
    except (ValueError, RecursionError):
        return None
    if not isinstance(parsed, dict) or not parsed.keys() & {"data", "errors"}:
        return None
    return json.dumps(cleaned(parsed, "", 0)).encode()
