"""Following the command's output just far enough to borrow the screen, and to give it back whole.

There is no emulator here, so output costs one scan for a few rare sequences. The terminal itself keeps an
inline program's screen while we use the alternate one. A full-screen program's is drawn again from its own
output, or else by the program, which is told that the window has changed.
"""

import re

PASTE_MODE, ORIGIN_MODE, SIDE_MARGINS_MODE = 2004, 6, 69
ALTERNATE_MODES = {47, 1047, 1049}
MOUSE_AND_FOCUS_MODES = (9, 1000, 1002, 1003, 1004, 1005, 1006, 1015, 1016)
# Private mode -> how a terminal starts. A question needs these so: wrapping, a cursor, no frozen frame.
DRAWING_DEFAULTS = {ORIGIN_MODE: False, SIDE_MARGINS_MODE: False, 7: True, 25: True, 2026: False}
DEFAULTS = DRAWING_DEFAULTS | dict.fromkeys((1, PASTE_MODE, 2031, 2048, *MOUSE_AND_FOCUS_MODES), False)
REPLAY_LIMIT = 1 << 19
UNFINISHED_LIMIT = 256

CLEAR = b"\x1b[2J"
MARK_PASTES, UNMARK_PASTES = b"\x1b[?2004h", b"\x1b[?2004l"
# Ends any sequence or string, and leaves the printer and VT52 modes.
ABORT = b"\x18\x1b\\\x1b[4i\x1b<"
BLANK = b"\x1b[0m\x0f\x1b(B\x1b[r\x1b[H" + CLEAR

# A terminal obeys control characters in the middle of a sequence, and goes on with the sequence.
_CONTROLS = rb"\x00-\x17\x19\x1c-\x1f\x7f"
_IGNORED = bytes([*range(0x20), 0x7F])
_EVERY_FRAME = {
    b"\x1b[?%d%s" % (mode, final): {mode: final == b"h"} for mode in (25, 2026) for final in (b"h", b"l")
}
_PARAMETERS = bytes([*range(0x1B), *range(0x1C, 0x40), 0x7F])
# The look-ahead only saves time: it passes over drawing sequences.
_STATE_CHANGE = re.compile(
    rb"\x1b(?!\[[0-9;]*+[A-Zm])[%s]*(?:\[([ -?%s]*+)([hlpru])|c)" % (_CONTROLS, _CONTROLS)
)
_UNFINISHED = re.compile(rb"\x1b[%s]*(?:\[[ -?%s]*+|[ -/]*+)\Z" % (_CONTROLS, _CONTROLS))
_UNFINISHED_STRING = re.compile(rb"\x1b[\]P_^X][^\x07\x18\x1a\x1b]*+\Z")
_UNFINISHED_LETTER = re.compile(rb"(?:[\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})\Z")
# Replaying a query would send the command a second reply; a bell or a clipboard write would repeat.
_NOT_DRAWING = re.compile(
    rb"""\x1b[\]P_^X][^\x07\x1b]*(?:\x07|\x1b\\)?
    | \x1b\[(?!\?(?:6|7|69)[hl])(?:[<=>?][ -?]*[@-~]|[ -?]*[cinpqtwxy])
    | \x1bZ | [\x05\x07]""",
    re.VERBOSE,
)


class Screen:
    def __init__(self, mark_pastes: bool) -> None:
        self.mark_pastes = mark_pastes
        """Keep bracketed paste on, whatever the command asks for: without it a paste looks like typing."""
        self._unfinished = b""
        self._reset()

    def _reset(self) -> None:
        self._modes = dict(DEFAULTS)
        self._region = b""
        self.alternate = False
        self._keyboard_depth = 0
        self._drawn: bytearray | None = None

    @property
    def between_sequences(self) -> bool:
        return not self._unfinished

    @property
    def wants_paste_marks(self) -> bool:
        return self._modes[PASTE_MODE]

    @property
    def needs_repaint(self) -> bool:
        return self.alternate and self._drawn is None

    def follow(self, data: bytes) -> bytes:
        """Returns what to write in place of the command's `data`."""
        carried = len(self._unfinished)
        # Some terminals take U+009B for ESC [. Both are two bytes, so offsets hold.
        seen = self._unfinished + data
        if b"\x9b" in seen:
            seen = seen.replace(b"\xc2\x9b", b"\x1b[")
        self._unfinished = _unfinished_end(seen)
        pieces: list[bytes] = []
        copied = drawn_from = 0
        for change in _STATE_CHANGE.finditer(seen, 0 if self.alternate else _past_styles(seen)):
            if setting := _EVERY_FRAME.get(change[0]):
                self._modes.update(setting)
                continue
            end, was_alternate = change.end() - carried, self.alternate
            if self._apply((change[1] or b"").translate(None, _IGNORED), change[2]) and self.mark_pastes:
                pieces += data[copied:end], MARK_PASTES
                copied = end
            if self.alternate and not was_alternate:
                self._drawn, drawn_from = bytearray(), end
        if self.alternate:
            self._remember(data[drawn_from:])
        return b"".join((*pieces, data[copied:]))

    def resized(self) -> None:
        self._region = b""
        self._drawn = None

    def borrow(self) -> bytes:
        """Gives a blank, readable screen, whatever state the command left or we believe it left."""
        return ABORT + (b"" if self.alternate else b"\x1b[?1049h") + _set(DRAWING_DEFAULTS) + BLANK

    def give_back(self) -> bytes:
        modes = {mode: self._modes[mode] for mode in DRAWING_DEFAULTS}
        if not self.alternate:
            # Setting a region or the origin moves the cursor. Leaving the alternate screen then puts it back.
            return BLANK + self._region + _set(modes) + b"\x1b[?1049l" + self._unfinished
        if self._drawn is None:
            return BLANK + self._region + _set(modes) + self._unfinished
        del modes[ORIGIN_MODE]
        drawn = self._drawn.removesuffix(self._unfinished)
        return b"\x1b[?2026h" + BLANK + _NOT_DRAWING.sub(b"", drawn) + _set(modes) + self._unfinished

    def tidy(self) -> bytes:
        """Undoes what a command that was killed or stopped has left switched on."""
        modes = {mode: start for mode, start in DEFAULTS.items() if self._modes[mode] != start}
        return b"".join(
            (
                ABORT if self._unfinished.startswith(b"\x1b") else b"",
                b"\x1b[<%du" % self._keyboard_depth if self._keyboard_depth else b"",
                b"\x1b7\x1b[r\x1b8" if self._region else b"",
                b"\x1b[?1049l" if self.alternate else b"",
                _set(modes),
            )
        )

    def _apply(self, parameters: bytes, final: bytes | None) -> bool:
        """Returns whether the sequence may have turned bracketed paste off."""
        numbers = [int(digits[-9:]) for digits in re.findall(rb"\d+", parameters)]
        match parameters[:1], final:
            case _, None:
                self._reset()
                return True
            case b"?", b"h" | b"l":
                self._modes.update((mode, final == b"h") for mode in numbers if mode in DEFAULTS)
                if not ALTERNATE_MODES.isdisjoint(numbers):
                    self.alternate = final == b"h"
                # A terminal may read a long list, or a huge number, otherwise than we do.
                return final == b"l" and (PASTE_MODE in numbers or len(parameters) > len(b"?2004"))
            case b"?", b"r":
                return True
            case _, b"r" if re.fullmatch(rb"[\d;]{0,12}", parameters):
                self._region = b"\x1b[%sr" % parameters if numbers else b""
            case b">", b"u":
                self._keyboard_depth += 1
            case b"<", b"u":
                self._keyboard_depth = max(self._keyboard_depth - max([1, *numbers]), 0)
            case _, b"p":
                return parameters.endswith((b"!", b'"'))  # The two soft resets.
        return False

    def _remember(self, data: bytes) -> None:
        if self._drawn is not None and len(self._drawn) < REPLAY_LIMIT:
            self._drawn += data
        else:
            cleared = data.rfind(CLEAR)
            self._drawn = bytearray(self._region + data[cleared:]) if cleared >= 0 else None


def _past_styles(data: bytes) -> int:
    """Where to start looking. Counting is much faster than looking at each sequence of coloured text."""
    last = max(data.rfind(b"\x1b"), 0)
    skeleton = data[:last].translate(None, _PARAMETERS)
    return last if skeleton.count(b"\x1b") == skeleton.count(b"\x1b[m") else 0


def _set(modes: dict[int, bool]) -> bytes:
    return b"".join(b"\x1b[?%d%s" % (mode, b"h" if on else b"l") for mode, on in modes.items())


def _unfinished_end(data: bytes) -> bytes:
    """The start of the sequence or letter that `data` ends in the middle of."""
    letter = found[0] if (found := _UNFINISHED_LETTER.search(data, len(data) - 3)) else b""
    if (escape := data.rfind(b"\x1b")) >= 0:
        if _UNFINISHED_STRING.match(data, escape):
            return data[escape : min(escape + UNFINISHED_LIMIT, len(data) - len(letter))] + letter
        if _UNFINISHED.match(data, escape):
            sequence = b"\x1b" + data[escape:].translate(None, _IGNORED)
            # Padding must not push a sequence out of sight: keep its kind and its last parameters.
            return sequence[:3] + sequence[3:][-UNFINISHED_LIMIT:]
    return letter
