"""What the gate reads out of requests and replies."""

import secrets

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pincerfs.network.gate.resolver import StubResolver
from pincerfs.network.http.acts import act_of
from pincerfs.network.http.credentials import Credentials
from pincerfs.network.http.echoes import EchoScrubber
from pincerfs.network.terms import NetworkTerms


@pytest.mark.parametrize(
    ("request_line", "body", "act"),
    [
        (b"GET /me/app.git/info/refs?service=git-receive-pack", b"", ""),
        (b"POST /me/app.git/git-upload-pack", None, ""),
        (b"POST /me/app.git/git-receive-pack", None, "push/me/app"),
        (b"POST /me/app.git/git-%72eceive-pack", None, "push/me/app"),
        (b"POST /gists?/git-upload-pack", None, "upload"),
        (b"POST /gists/../x/git-upload-pack", None, "upload"),
        (b"POST /-/npm/v1/security/advisories/bulk", None, ""),
        (b"POST /graphql", b'{"query": "query { viewer }"}', ""),
        (b"POST /graphql", b'{"query": "\\u006dutation { x }"}', "upload"),
        (b"POST /graphql", b'{"query": "mutation { x }", "query": "{ y }"}', "upload"),
        (b"POST /graphql", b'[{"query": "mutation { x }"}]', "upload"),
        (b"POST /graphql", None, "upload"),
        (b"DELETE /repos/me/app", b"", "upload"),
    ],
)
def test_a_fetch_is_told_from_an_upload(request_line, body, act):
    assert act_of(*request_line.split(), [], body) == act


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from([b"ab", b"a", b"abc", b"c", b"\n"]), max_size=12))
def test_an_echo_is_found_however_the_reply_is_cut(pieces):
    scrub = EchoScrubber({b"abac": b"WXYZ"})
    assert b"".join(map(scrub, [*pieces, b""])) == b"".join(pieces).replace(b"abac", b"WXYZ")


def test_a_part_of_the_users_token_is_as_foreign_as_any_other():
    token = secrets.token_hex(20)
    credentials = Credentials(NetworkTerms(users_texts=lambda: [f'{{"accessToken": "{token}"}}']))
    foreign = [
        credentials.has_foreign(b"/", [(b"Authorization", f"Bearer {each}".encode())])
        for each in (token, token[:-1])
    ]
    assert foreign == [False, True]


def test_no_address_serves_two_names():
    resolver = StubResolver("192.0.2.0/29")

    def address_of(name):
        reply = resolver.reply_to(bytes(12) + b"%c%s\0\0\1\0\1" % (len(name), name))
        return ".".join(map(str, reply[-4:])) if reply[7] else None

    addresses = [address_of(b"host%d" % number) for number in range(7)]
    assert addresses == [*(f"192.0.2.{number}" for number in range(2, 7)), None, None]
    assert address_of(b"HOST0") == "192.0.2.2" and resolver.host_at("192.0.2.2") == "host0"
