"""Spelling, rules and votes for hosts, with no gate."""

import time
from dataclasses import replace
from ipaddress import ip_address

import pytest
import trio
from hypothesis import given, settings
from hypothesis import strategies as st

from twin.errors import Problem
from twin.hosts.addresses import AddressKind, kind_of
from twin.hosts.answers import HostAnswer
from twin.hosts.decider import HostDecider, blank_policy
from twin.hosts.destination import parse
from twin.hosts.rules import HostRules, request_for
from twin.hosts.tokens import tokens_of
from twin.hosts.typed import hosts_in
from twin.modes import Mode
from twin.rules.rules import Rule
from twin.sanitize.prf import Prf

PRF = Prf(bytes(32))


def verdict(typed, *rules, answered=False, secret="", **policy):
    made = [
        Rule("", effect, path, (Mode.CONNECT,), "task", answered=answered)
        for effect, path in map(str.split, rules)
    ]
    decider = HostDecider(HostRules(made, PRF), replace(blank_policy(PRF), **policy), secret)
    return trio.run(decider.decide, request_for(parse(typed))).verdict


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        (" Docs.Example.ORG.:443\r\n", "docs.example.org:443"),
        ("https://me:pw@example.org/a/b?c", "example.org:443"),
        ("*.Bücher.example", "*.xn--bcher-kva.example"),
        ("127.0.0.2:80", "localhost:80"),
        ("[::ffff:192.0.2.1]:22", "192.0.2.1:22"),
        ("2001:DB8:0::1", "[2001:db8::1]"),
        ("example.org:443/push/me/app", "example.org:443/push/me/app"),
    ],
)
def test_a_host_has_one_spelling(typed, plain):
    assert str(parse(typed)) == str(parse(plain)) == plain


@pytest.mark.parametrize(
    "typed", ["", "a b", "x:0", "x:70000", "2130706433", "0x7f.1", "a.*.org", "x/y", "a" * 64]
)
def test_what_is_no_host_is_refused(typed):
    with pytest.raises(Problem):
        parse(typed)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text("aA1.:*/[]-é%x0 ", max_size=12))
def test_whatever_is_accepted_can_be_read_back(typed):
    try:
        destination = parse(typed)
    except Problem:
        return
    assert parse(str(destination)) == destination


def test_an_address_inside_another_is_judged_as_itself():
    wrapped = ("::ffff:169.254.169.254", "64:ff9b::a9fe:a9fe", "2002:a9fe:a9fe::")
    assert {kind_of(ip_address(each)) for each in wrapped} == {AddressKind.FORBIDDEN}
    assert kind_of(ip_address("::1")) is AddressKind.LOOPBACK


@pytest.mark.parametrize(
    ("typed", "rules", "expected"),
    [
        ("a.b.example.org:443", ["allow *.example.org"], "allow"),
        ("example.org:443", ["allow *.example.org"], "ask"),
        ("badexample.org:443", ["allow *.example.org", "allow example.org"], "ask"),
        ("a.example.org:22", ["allow a.example.org:443"], "ask"),
        ("a.example.org:443", ["deny *.example.org", "allow a.example.org"], "allow"),
        ("a.example.org:443", ["deny a.example.org", "allow a.example.org"], "deny"),
        ("169.254.169.254:80", ["allow *"], "deny"),
        ("169.254.169.254:80", ["allow 169.254.169.254"], "allow"),
        ("a.example.org:443/push/me/app", ["allow *", "allow a.example.org"], "ask"),
        ("a.example.org:443/push/me/app", ["allow a.example.org/push"], "allow"),
        ("a.example.org:443/push/you/app", ["allow a.example.org:443/push/me/app"], "ask"),
        ("a.example.org:80/local", ["allow a.example.org"], "deny"),
        ("a.example.org:80/local", ["allow localhost:80"], "allow"),
        ("localhost:3000/publish", ["allow localhost:3000"], "ask"),
        ("localhost:3000", ["allow localhost:3000/publish"], "ask"),
    ],
)
def test_the_most_specific_rule_wins(typed, rules, expected):
    assert verdict(typed, *rules) == expected


def test_answers_carry_over_by_kind_of_task_and_then_by_habit():
    def answers(typed, *allowed):
        place = tokens_of(parse(typed), PRF)
        return [HostAnswer(task, time.time(), "", [{1: 1.0}], place, yes) for task, yes in enumerate(allowed)]

    host, alike, unlike = "a.example.org:443", [{1: 1.0}], [{2: 1.0}]
    assert verdict(host, answers=answers(host, True), gists=alike) == "allow"
    assert verdict(host, answers=answers(host, True), gists=alike, secret=".env") == "ask"
    assert verdict(host, answers=answers(host, True, True), gists=unlike) == "ask"
    assert verdict(host, answers=answers(host, True, True, True), gists=unlike) == "allow"
    assert verdict(host, answers=answers(host, False, True, True, True), gists=alike) == "deny"
    assert verdict(host, answers=answers(host, False), gists=unlike) == "ask"
    assert (
        verdict(f"{host}/upload", answers=answers(f"{host}/upload", True, True, True), gists=alike) == "ask"
    )
    assert verdict(f"{host}/upload", f"allow {host}", answered=True) == "ask"


@pytest.mark.parametrize(
    ("prompt", "opened"),
    [
        ("Read https://docs.example.org/guide, then fix the parser.", ["docs.example.org:443"]),
        (
            "Check the API at localhost:8080 and fetch the schema from example.com",
            ["localhost:8080", "example.com"],
        ),
        ("Update the changelog from https://api.example.org/releases", ["api.example.org:443"]),
        ("do not post to https://x.example.org", []),
        ("It does not build. Read https://docs.example.org", ["docs.example.org:443"]),
        ("Fix main.py:42, run install.sh and use logger.info in api.client.py", []),
        ("Add me@example.com to the authors in src/example.org", []),
        ("Fix the bug. Do not contact https://prod.example.org", []),
    ],
)
def test_only_a_plain_mention_opens_a_host(prompt, opened):
    assert [str(host) for host, stance in hosts_in(prompt) if stance == "allow"] == opened
