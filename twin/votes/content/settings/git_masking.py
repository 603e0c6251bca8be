"""The masked copy of a git configuration. git has to work with it, so secrets are simply left out."""

import re
from contextlib import suppress

from twin.votes.content.autorun.gitconfig import Malformed, settings_in, statements_in
from twin.votes.content.secrets.by_look import holds_secret
from twin.votes.content.secrets.labels import may_name_secret
from twin.votes.content.settings.rewrite import MASK

HEADING = f"# {MASK}: logins and tokens are left out\n".encode()
_LOGIN = re.compile(r'(?i)(?:(?<=http://)|(?<=https://))[^/\s"]*@|(?<=://)[^/\s":]*:[^/\s"]*@')


def masked_configuration(content: bytes) -> bytes | None:
    """None if git could not read it."""
    with suppress(Malformed):
        lines = [
            ("\t" if setting else "") + _LOGIN.sub("", text)
            for text, setting in statements_in(content)
            if not (setting and _is_secret(*setting))
        ]
        return HEADING + "".join(f"{line}\n" for line in lines).encode()
    return None


def loses_secrets(old: bytes, new: bytes) -> bool:
    """Does `new` lack something that the masked copy of `old` hides? A copy also lacks the comments."""
    if new.startswith(HEADING) and not old.startswith(HEADING):
        return True
    with suppress(Malformed):
        shown = set(settings_in(masked_configuration(old) or b""))
        return not set(settings_in(old)) - shown <= set(settings_in(new))
    return True


def _is_secret(key: str, value: str) -> bool:
    name = key.rpartition(".")[2]
    if name == "signingkey":  # A public key, or the name of one.
        return False
    return name == "extraheader" or may_name_secret(name, value) or holds_secret(_LOGIN.sub("", value))
