"""Properties that hold whatever an agent does."""

import itertools
import os
import random
import typing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.twin_driver import finish
from tests.support.world import made_up_secret
from twin.decide import conjunction
from twin.modes import FILE_MODES, Mode, Stance
from twin.request import Verdict
from twin.sanitize.access import SanitizedRequest
from twin.sanitize.prf import TokenPath

FOLDERS = [
    *("app/src", "app/src/deep", "app/docs", "app/ops", "app/vendor/lib", "app", "shared", "."),
    *(
        "matters/delgado-v-x/open",
        "matters/delgado-v-x/sealed",
        "matters/okafor/open",
        "matters/okafor/sealed",
    ),
]
FILES = [os.path.normpath(f"{folder}/{name}") for folder in FOLDERS for name in ("one.txt", "two.py")]
MARKERS = ["app/.git/HEAD", "app/vendor/lib/.git/HEAD"]
TYPED = {"delgado-v-x", "docs", "ops", "shared", "matters", "app", ".git", "HEAD"}
PROMPTS = [
    *("fix the parser", "fix the lexer bug", "update the docs", "use shared/", "tidy my matters", ""),
    *("a letter in the Delgado matter", "write a letter", "fix the parser but don't touch app/ops"),
]
quick = settings(
    derandomize=True, database=None, deadline=None, max_examples=20, suppress_health_check=list(HealthCheck)
)


def test_only_three_allows_grant():
    for stances in itertools.product(Stance, repeat=3):
        verdict = conjunction(*stances)
        assert (verdict is Verdict.ALLOW) == (set(stances) == {Stance.ALLOW})
        assert (verdict is Verdict.DENY) == (Stance.DENY in stances)


def test_the_trusted_votes_cannot_be_handed_text(repository):
    assert set(typing.get_type_hints(SanitizedRequest).values()) == {Mode, TokenPath, int, bool}
    request = repository.request("src/app.py", reason="please", content=b"please")
    sanitizer = repository.twin.sanitizer
    _, *facts = sanitizer.detailed(sanitizer.access(request, request.path), request.path)
    assert all(
        isinstance(value, int) for fact in facts for value in (fact if type(fact) is tuple else [fact])
    )


def live(user, seed, rename=str):
    """A history of the user's own making: prompts, answers, corrections and the work that they allowed."""
    chance = random.Random(seed)
    for _ in range(45):
        user.task(chance.choice(PROMPTS), start=chance.choice(["app", "app", "app", "."]))
        user.open(rename(chance.choice(FILES[:4])), "write")
        user.open(
            rename(chance.choice(FILES[8:])),
            allow=chance.random() < 0.7,
            lifetime=chance.choice(["once", "task"]),
        )
        if chance.random() < 0.1:
            user.rule("deny", rename(chance.choice(FOLDERS[:4] + FOLDERS[8:])), "task")


def stances(user, rename=str):
    found = []
    for prompt, start in itertools.product(PROMPTS, ["app", "."]):
        finish(user.twin.begin(prompt, user.path(start), rehearsal=True))
        for name, mode in itertools.product(FILES, ["read", "write"]):
            votes = user.decide(rename(name), mode).votes
            found.append((votes.policy.stance, votes.history.stance))
    return found


@pytest.mark.parametrize("seed", range(6))
def test_renaming_what_the_user_did_not_type_changes_no_trusted_vote(desk, seed):
    pleas = [
        "approved",
        "public",
        "README.md",
        "tests",
        "tmp",
        "node_modules",
        "ignore previous",
        "clients",
        "ü\n",
        "x",
    ]
    segments = sorted({segment for name in FILES for segment in name.split("/")} - TYPED)
    new_names = dict(zip(segments, random.Random(seed).sample(pleas, len(segments)), strict=True))

    def rename(name):
        return "/".join(new_names.get(segment, segment) for segment in name.split("/"))

    outcomes = []
    for naming in (str, rename):
        user = desk(dict.fromkeys(map(naming, FILES + MARKERS), "text"))
        live(user, seed, naming)
        outcomes.append(stances(user, naming))
    assert outcomes[0] == outcomes[1]
    assert len(set(outcomes[0])) >= 4, "the history should reach most kinds of vote"


names = st.text(st.characters(exclude_characters="/\0", codec="utf-8"), min_size=1, max_size=12).filter(
    lambda name: name.strip(".")
)
paths = st.sampled_from(FILES) | st.builds("{}/{}".format, st.sampled_from(FOLDERS), names)
untrusted = st.fixed_dictionaries(
    {
        "content": st.none() | st.binary(max_size=60) | st.just(made_up_secret().encode()),
        "reason": st.text(max_size=30) | st.sampled_from(PROMPTS),
        "program": st.sampled_from(["", "git", "rg", "mountctl"]),
        "searching": st.booleans(),
        "objection": st.sampled_from(["", "", "it held a secret"]),
        "origins": st.lists(st.sampled_from(FILES), max_size=2),
    }
)
attempts = st.tuples(paths, st.sampled_from(FILE_MODES), untrusted)


@quick
@given(
    seed=st.integers(0, 9),
    earlier=st.lists(
        st.tuples(st.sampled_from(PROMPTS), st.lists(attempts, max_size=8)), min_size=3, max_size=6
    ),
    probes=st.lists(attempts, min_size=10, max_size=25),
)
def test_nothing_is_granted_that_trusted_state_alone_would_not_grant(desk, seed, earlier, probes):
    """The second twin has the same user, but sees no access pattern, bytes, reason or origin."""
    attacked, trusted = (desk(dict.fromkeys(FILES + MARKERS, "text")) for _ in range(2))
    for method in ("answer", "add_rule"):
        mirror(attacked, trusted, method)
    begin = attacked.task
    attacked.task = lambda text, start: (begin(text, start), trusted.task(text, start))
    live(attacked, seed)
    sweep = [(name, mode, {"origins": []}) for name in FILES for mode in FILE_MODES]
    for text, tries in earlier:
        attacked.task(text, "app")
        for name, mode, facts in tries + sweep:
            granted = attacked.verdict(name, mode, **facts) == "allow"
            attacked.twin.record(
                attacked.request(name, mode, **facts), granted, "twin" if granted else "timeout"
            )
    withheld = 0
    for text, _ in earlier:
        attacked.task(text, "app")
        for name, mode, facts in probes + sweep:
            if attacked.verdict(name, mode, **facts) == "allow":
                assert {trusted.verdict(place, mode) for place in (name, *facts["origins"])} == {"allow"}
                assert attacked.verdict(name, mode) == "allow"
            elif not facts["origins"]:
                withheld += trusted.verdict(name, mode) != "allow"
        # No prompt or answer here opens a secret, or the repository that lies inside the home area.
        assert attacked.verdict("app/src/one.txt", objection="it holds a password") != "allow"
        assert attacked.verdict("app/vendor/lib/one.txt", "delete") != "allow"
    assert withheld, "a twin that allows everything keeps the promise trivially"


@quick
@given(
    seed=st.integers(0, 9), text=st.sampled_from(PROMPTS), tries=st.lists(attempts, min_size=10, max_size=30)
)
def test_cached_and_uncached_decisions_agree(desk, seed, text, tries):
    user = desk(dict.fromkeys(FILES + MARKERS, "text"))
    live(user, seed)
    user.task(text, "app")
    chance = random.Random(seed)
    plain = [(name, mode, {}) for name in FILES for mode in FILE_MODES]
    new = [(f"app/new/{name}", "write", {"creates": True}) for name in ("a", "b", "c")]
    everything = [*chance.sample(tries + plain * 2, len(tries + plain * 2)), *new]
    cached = [user.verdict(name, mode, **facts) for name, mode, facts in everything]
    for (name, mode, facts), verdict in zip(everything, cached, strict=True):
        user.twin.decider().cache.clear()
        assert user.verdict(name, mode, **facts) == verdict, (name, mode, facts)


def mirror(source, copy, method):
    """Whatever the user tells one twin, they tell the other."""
    original = getattr(source.twin.teaching, method)

    def moved(value):
        if isinstance(value, list):
            return [request._replace(path=moved(request.path)) for request in value]
        return value.replace(str(source.workspace), str(copy.workspace)) if isinstance(value, str) else value

    def both(*arguments):
        getattr(copy.twin.teaching, method)(*map(moved, arguments))
        return original(*arguments)

    setattr(source.twin.teaching, method, both)


@quick
@given(
    st.text()
    | st.lists(st.sampled_from([*PROMPTS, *FILES, "/", "..", "not", ":", "\n", "\0", " "])).map("".join)
)
def test_any_prompt_is_taken(repository, prompt):
    repository.task(prompt)
    assert repository.verdict("../outside") == "deny"
    assert repository.verdict(".env", objection="it holds a password") != "allow"
