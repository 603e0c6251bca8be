"""Closing the kernel's keyring, which namespaces leave shared with the host."""

import errno
import os
import struct

from twin.errors import Problem

# Machine -> each calling convention that runs on it -> add_key, request_key and keyctl.
_X32 = 0x40000000
_KEYRING_CALLS: dict[str, dict[int, tuple[int, ...]]] = {
    "x86_64": {0xC000003E: (248, 249, 250, _X32 | 248, _X32 | 249, _X32 | 250), 0x40000003: (286, 287, 288)},
    "aarch64": {0xC00000B7: (217, 218, 219), 0x40000028: (309, 310, 311)},
    "riscv64": {0xC00000F3: (217, 218, 219)},
    "ppc64le": {0xC0000015: (269, 270, 271)},
    "s390x": {0x80000016: (278, 279, 280)},
}
_LOAD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_CALL_NUMBER, _CONVENTION = 0, 4
_ALLOW, _NO_SUCH_CALL = 0x7FFF0000, 0x00050000 | errno.ENOSYS


def keyring_filter() -> bytes:
    """A seccomp program under which the kernel seems to have no keyring.

    A new session keyring would not do: the user's keys can still be reached by their numbers.
    """
    machine = os.uname().machine
    if machine not in _KEYRING_CALLS:
        raise Problem(
            f"the sandbox cannot close the keyring on {machine}; use one of {', '.join(_KEYRING_CALLS)}"
        )
    program = [(_LOAD, 0, 0, _CONVENTION)]
    for convention, calls in _KEYRING_CALLS[machine].items():
        checks = [(_LOAD, 0, 0, _CALL_NUMBER)]
        checks += [(_JUMP_IF_EQUAL, len(calls) - place, 0, call) for place, call in enumerate(calls)]
        checks += [(_RETURN, 0, 0, _ALLOW), (_RETURN, 0, 0, _NO_SUCH_CALL)]
        program += [(_JUMP_IF_EQUAL, 0, len(checks), convention), *checks]
    program.append((_RETURN, 0, 0, _NO_SUCH_CALL))
    return b"".join(struct.pack("HBBI", *instruction) for instruction in program)
