"""What a terminal sends, sorted into keys, pastes and replies."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mountctl.terminal.keys import Key, KeyReader

REPLIES = [
    b"\x1b[12;40R",
    b"\x1b[?62;4c",
    b"\x1b[?1u",
    b"\x1b[?2004;1$y",
    b"\x1b[48;24;80;0;0t",
    b"\x1b[I",
    b"\x1b]11;rgb:dead/beef/face\x07",
    b"\x1b]52;c;matters/delgado\x1b\\",
    b"\x1b]lopen delgado\ry\r\x1b\\",
    b"\x1bP1$ry\r\x1b\\",
    b"\x1b_Gi=1;delgado\x1b\\",
    b"\x9d52;c;delgado\x9c",
    b"\xc2\x9d52;c;delgado\xc2\x9c",
    b"\x9b12;40R",
]


def read(*chunks, apart=0.02):
    reader = KeyReader()
    keys = [key for index, chunk in enumerate(chunks) for key in reader.feed(chunk, index * apart)]
    return keys + reader.flush(float("inf"))


def bytewise(data):
    return [data[index : index + 1] for index in range(len(data))]


def text_of(keys, name="text"):
    return "".join(key.text for key in keys if key.name == name)


@pytest.mark.parametrize(
    ("sent", "name"),
    [
        (b"\r", "enter"),
        (b"\x1b[13u", "enter"),
        (b"\x1b[13;129u", "enter"),
        (b"\x1bOM", "enter"),
        (b"\x1b[13;2u", "shift+enter"),
        (b"\x1b[27;2;13~", "shift+enter"),
        (b"\x1b\r", "alt+enter"),
        (b"\n", "ctrl+j"),
        (b"\x7f", "backspace"),
        (b"\x1b[127;1:2u", "backspace"),
        (b"\x17", "ctrl+w"),
        (b"\x1b[119;5u", "ctrl+w"),
        (b"\x1b[27;5;119~", "ctrl+w"),
        (b"\x1bb", "alt+b"),
        (b"\x1b[D", "left"),
        (b"\x1bOD", "left"),
        (b"\x1b[1;5D", "ctrl+left"),
        (b"\x1b[3~", "delete"),
        (b"\x1b", "escape"),
        (b"\x1b[27u", "escape"),
        (b"\x1b[<0;3;4M", "click"),
        (b"\x1b[<64;3;4M", "motion"),
        (b"\x1b[MCyy", "motion"),
        (b"\x1b[15~", "unknown"),
        (b"\x1b[9999999u", "unknown"),
    ],
)
def test_a_key_is_named_however_it_is_encoded_or_split(sent, name):
    assert read(sent) == read(*bytewise(sent)) == [Key(name)]


@pytest.mark.parametrize(
    ("sent", "text"),
    [
        ("naïve 契約".encode(), "naïve 契約"),
        (b"\x1b[97u", "a"),
        (b"\x1b[97;2u", "A"),
        (b"\x1b[49:33;2u", "!"),
        (b"\x1b[101;;233u", "é"),
        (b"\x1b[57441;2u\x1b[97;1:1u\x1b[97;1:3u", "a"),
    ],
)
def test_text(sent, text):
    keys = read(*bytewise(sent))
    assert {key.name for key in keys} == {"text"}
    assert text_of(keys) == text


@pytest.mark.parametrize("reply", REPLIES)
def test_nothing_in_a_reply_is_a_key(reply):
    for chunks in ([reply + b"a"], bytewise(reply + b"a")):
        *replied, after = read(*chunks)
        assert {key.name for key in replied} == {"reply"}
        assert text_of(replied, "reply").encode(errors="surrogateescape") == reply
        assert after == Key("text", "a")


def test_a_reply_that_stalls_spoils_what_follows():
    names = [key.name for key in read(b"\x1b]52;c;", b"delgado", apart=5)]
    assert names[-2:] == ["unknown", "text"]


def test_a_paste_is_one_whatever_it_holds_and_however_slow():
    pasted = "open delgado\ry\r\x1b[13u\x03"
    keys = read(b"\x1b[200~", *bytewise(f"{pasted}\x1b[201~".encode()), apart=5)
    assert {key.name for key in keys} == {"paste"}
    assert text_of(keys, "paste") == pasted


def test_a_paste_cannot_end_itself():
    keys = read(b"\x1b[200~x\x1b[201~\rdelgado\r\x1b[200~\x1b[201~")
    assert keys[keys.index(Key("text", "delgado")) - 1].name == "unknown"


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(st.binary(max_size=3) | st.sampled_from([b"\x1b", b"\x1b[", b";", b":", b"9", b"u", b"~", b"M"]))
)
def test_any_bytes_are_read_and_no_control_passes_for_text(chunks):
    assert not any(letter < " " for letter in text_of(read(*chunks)))
