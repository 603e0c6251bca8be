"""Telling apart what a terminal sends: keys, pastes, pointer reports, and replies to a program's queries.

The agent can provoke replies and partly choose their bytes, so nothing inside one may pass for a key.
"""

import codecs
import re
from typing import NamedTuple

PASTE_START, PASTE_END = "\x1b[200~", "\x1b[201~"
# A sequence left unfinished this long was a key after all: Escape, or Alt with a bracket.
SEQUENCE_SECONDS = 0.1
# Pasted text can hold an end marker of its own. What follows one faster than a hand could is suspect.
AFTER_PASTE_SECONDS = 0.01
SEQUENCE_LIMIT = 256


class Key(NamedTuple):
    name: str
    """Such as "enter" or "ctrl+w"; or "text", "paste", "reply", "click", "motion", "unknown"."""
    text: str = ""
    """For text, a paste or a reply."""


UNKNOWN = Key("unknown")

# A terminal can be switched to one-byte introducers, which arrive here as surrogates.
_CSI = r"(?:\x1b\[|[\x9b\udc9b])"
_STRING_START = r"(?:\x1b[\]P_^X]|[\x90\x98\x9d-\x9f\udc90\udc98\udc9d-\udc9f])"
_TOKEN = re.compile(
    rf"""(?P<text>[^\x00-\x1f\x7f-\x9f\udc80-\udcff]+)
    | (?P<mouse>{_CSI}M...)
    | (?P<unfinished>(?:{_CSI}(?:M.{{0,2}}|[0-?]*[ -/]*)|\x1b[O/]?)\Z)
    | (?P<csi>{_CSI}(?P<parameters>[0-?]*[ -/]*)(?P<final>[@-~]))
    | (?P<string>{_STRING_START})
    | (?P<ss3>\x1bO.)
    | (?P<other>(?:\x1b(?!\x1b))?.)""",
    re.VERBOSE | re.DOTALL,
)
_STRING_END = re.compile(r"\x1b\\|[\x07\x9c\udc9c]")

_NAMED_CODES = {8: "backspace", 9: "tab", 13: "enter", 27: "escape", 127: "backspace", 57414: "enter"}
_NAMED_FINALS = {"A": "up", "B": "down", "C": "right", "D": "left", "H": "home", "F": "end", "Z": "shift+tab"}
_NAMED_TILDES = {1: "home", 3: "delete", 4: "end", 5: "pageup", 6: "pagedown", 7: "home", 8: "end"}
_MODIFIERS = {4: "ctrl+", 2: "alt+", 1: "shift+", 8 | 16 | 32: "super+"}
_SHIFT, _CAPS_LOCK, _NUM_LOCK = 1, 64, 128
_REPLY_FINALS = "IORcnt"
# The kitty protocol's codes for keys without a character, and among them the locks and modifiers.
_FUNCTION_CODES = range(57344, 63744)
_MODIFIER_CODES = {*range(57358, 57361), *range(57441, 57455)}
_RELEASE = 3


class KeyReader:
    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
        self._unfinished = ""
        self._inside = ""
        self._last_input = self._paste_ended = float("-inf")

    def feed(self, data: bytes, now: float) -> list[Key]:
        keys = self.flush(now)
        text, self._unfinished = self._unfinished + self._decoder.decode(data), ""
        self._last_input = now
        at = 0
        while at < len(text):
            at = (self._read_inside if self._inside else self._read_token)(text, at, keys)
        return keys

    @property
    def between_sequences(self) -> bool:
        return not (self._inside or self._unfinished)

    @property
    def deadline(self) -> float | None:
        """When `flush` will have something to say."""
        waiting = self._inside != "paste" and (self._inside or self._unfinished)
        return self._last_input + SEQUENCE_SECONDS if waiting else None

    def flush(self, now: float) -> list[Key]:
        if self.deadline is None or now < self.deadline:
            return []
        escape = self._unfinished == "\x1b" and not self._inside
        self._unfinished = self._inside = ""
        return [Key("escape") if escape else UNKNOWN]

    def _read_inside(self, text: str, at: int, keys: list[Key]) -> int:
        kind = self._inside
        end = re.compile(re.escape(PASTE_END) if kind == "paste" else _STRING_END).search(text, at)
        if end is None:
            escape = text.rfind("\x1b", max(at, len(text) - len(PASTE_END)))
            if escape >= 0 and PASTE_END.startswith(text[escape:]):
                self._unfinished = text[escape:]
            keys.append(Key(kind, text[at : len(text) - len(self._unfinished)]))
            return len(text)
        self._inside = ""
        if kind == "paste":
            self._paste_ended = self._last_input
        keys.append(Key(kind, text[at : end.start() if kind == "paste" else end.end()]))
        return end.end()

    def _read_token(self, text: str, at: int, keys: list[Key]) -> int:
        token = _TOKEN.match(text, at)
        assert token is not None
        match token.lastgroup:
            case "text":
                if self._last_input - self._paste_ended < AFTER_PASTE_SECONDS:
                    self._paste_ended = self._last_input
                    keys.append(UNKNOWN)
                keys.append(Key("text", token[0]))
            case "unfinished":
                self._unfinished = token[0][:SEQUENCE_LIMIT]
            case "mouse":
                keys.append(_pointer(ord(token[0][-3]) - 32))
            case "csi" if token[0].endswith(PASTE_START[2:]):
                self._inside = "paste"
            case "csi":
                keys.extend(_control_sequence(token["parameters"], token["final"], token[0]))
            case "string":
                self._inside = "reply"
                keys.append(Key("reply", token[0]))
            case "ss3":
                keys.append(Key({**_NAMED_FINALS, "M": "enter"}.get(token[0][-1], UNKNOWN.name)))
            case _:
                keys.append(_plain_key(token[0]))
        return token.end()


def _plain_key(letters: str) -> Key:
    code = ord(letters[-1])
    name = _NAMED_CODES.get(code) or (f"ctrl+{chr(code + 96)}" if code < 27 else letters[-1])
    return Key(f"alt+{name}" if len(letters) > 1 else name)


def _pointer(button: int) -> Key:
    wheel_or_motion = 64 | 32
    return Key("motion" if button & wheel_or_motion else "click")


def _control_sequence(parameters: str, final: str, whole: str) -> list[Key]:
    if final in "Mm" and (button := re.match(r"<?(\d{1,3});", parameters)):
        return [_pointer(int(button[1]))]
    if final in _REPLY_FINALS or not re.fullmatch(r"[\d;:]*", parameters):
        return [Key("reply", whole)]
    fields = [[int(part[:7] or 0) for part in field.split(":")] for field in f"{parameters};;".split(";")]
    codes, (modifiers, *event), text = fields[:3]
    modifiers = max(modifiers - 1, 0)
    if event == [_RELEASE] or codes[0] in _MODIFIER_CODES:
        return []
    if final == "u":
        return [_coded_key(codes, modifiers, text)]
    if final == "~" and codes == [27]:  # xterm's modifyOtherKeys
        return [_coded_key(text, modifiers, text)]
    name = _NAMED_TILDES.get(codes[0]) if final == "~" else _NAMED_FINALS.get(final)
    return [Key(_prefix(modifiers) + name) if name else UNKNOWN]


def _coded_key(codes: list[int], modifiers: int, text: list[int]) -> Key:
    """A key of the kitty protocol: its code, the code with Shift if given, and the text it types if given."""
    code, shifted = (*codes, 0)[:2]
    if code in _NAMED_CODES:
        return Key(_prefix(modifiers) + _NAMED_CODES[code])
    if max(*codes, *text) > 0x10FFFF or (code in _FUNCTION_CODES and not text[0]):
        return UNKNOWN
    if modifiers & ~(_SHIFT | _CAPS_LOCK | _NUM_LOCK):
        return Key(_prefix(modifiers) + chr(code))
    letter = chr(code).upper() if bool(modifiers & _SHIFT) != bool(modifiers & _CAPS_LOCK) else chr(code)
    typed = "".join(map(chr, text)) if text[0] else chr(shifted) if shifted else letter
    return Key("text", typed) if typed.isprintable() else UNKNOWN


def _prefix(modifiers: int) -> str:
    return "".join(name for bits, name in _MODIFIERS.items() if modifiers & bits)
