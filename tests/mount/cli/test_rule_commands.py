"""allow, deny, quarantine, revoke and why, and what their paths mean."""

import pytest


def ruled(world, *arguments):
    return [row["path"] for row in world.rows("grants", *arguments) if row["source"] == "user"]


def readable(world, path):
    return world.execute("cat", path).returncode == 0


def test_a_rule_is_for_all_modes_and_always_unless_narrowed(shop):
    shop.mountctl("deny", "infra")
    shop.mountctl("allow", "not/yet*", "--mode", "write", "--mode", "read")
    shop.mountctl("quarantine", "issues")
    keys = ("effect", "path", "modes", "source", "lifetime")
    assert [[row[key] for key in keys] for row in shop.rows("grants")] == [
        ["deny", "infra", ["read", "write", "delete"], "user", "always"],
        ["allow", "not/yet*", ["read", "write"], "user", "always"],
        ["quarantine", "issues", ["read", "write", "delete"], "user", "always"],
    ]


def test_paths_start_at_the_current_directory_or_else_the_workspace(shop):
    shop.mountctl("deny", "cart.py", "../README.md", cwd=shop.workspace / "src")
    shop.mountctl("deny", "infra", "-w", shop.workspace, cwd=shop.home)
    assert ruled(shop) == ["src/cart.py", "README.md", "infra"]
    assert ruled(shop, "-w", shop.home) == []


def test_a_typed_symlink_means_its_target_and_says_so(shop):
    (shop.workspace / "notes.txt").symlink_to(".env")
    assert ".env" in shop.mountctl("allow", "notes.txt").stdout
    assert ruled(shop) == [".env"]


def test_paths_in_a_mountpoint_mean_its_workspace(shop):
    mounted = shop.mount()
    shop.mountctl("deny", "cart.py", cwd=mounted / "src")
    shop.mountctl("deny", mounted / "infra")
    shop.mountctl("deny", "README.md", "-w", mounted, cwd=shop.home)
    assert ruled(shop) == ["src/cart.py", "infra", "README.md"]


def test_a_rule_and_its_end_reach_every_live_mount(shop):
    files = [shop.mount(name=name) / "README.md" for name in ("one", "two")]
    assert all(readable(shop, file) for file in files)
    shop.mountctl("deny", "README.md")
    assert not any(readable(shop, file) for file in files)
    [rule] = [row for row in shop.rows("grants") if row["source"] == "user"]
    shop.mountctl("revoke", rule["id"])
    assert all(readable(shop, file) for file in files)


def test_a_rule_for_the_task_ends_with_it(shop):
    secret = shop.mount("--ask", "never") / ".env"
    shop.mountctl("allow", ".env", "--for", "task")
    shop.mountctl("task", "--continue", "And tidy up")
    assert readable(shop, secret)
    shop.mountctl("task", "Write a post")
    assert not readable(shop, secret)
    assert ruled(shop) == []


def test_the_twins_own_grant_can_be_revoked(shop):
    readme = shop.mount() / "README.md"
    assert readable(shop, readme)
    for grant in shop.rows("grants"):
        assert (grant["source"], grant["lifetime"]) == ("twin", "task")
        shop.mountctl("revoke", grant["id"])
    assert not readable(shop, readme)


def test_several_mounts_need_a_choice(shop):
    shop.mount(name="one")
    second = shop.mount(name="two")
    result = shop.mountctl("task", "Which?", check=False)
    assert result.returncode == 1
    assert "--mount" in result.stderr
    ids = {row["mountpoint"].rsplit("/", 1)[1]: row["id"] for row in shop.rows("status")}
    shop.mountctl("task", "First", "--mount", ids["one"], cwd=shop.home)
    shop.mountctl("task", "Second", cwd=second)
    assert {row["id"]: row["task"] for row in shop.rows("status")} == {
        ids["one"]: "First",
        ids["two"]: "Second",
    }


def test_an_allow_that_a_refusal_overrules_says_so(shop):
    shop.mountctl("deny", "infra")
    assert "mountctl revoke 1" in shop.mountctl("allow", "infra").stderr


@pytest.mark.parametrize("live", [False, True])
def test_why_gives_the_votes_and_logs_nothing(shop, live):
    shop.mountctl("deny", "infra")
    if live:
        shop.mount()
    plain, secret, denied = shop.rows("why", "README.md", ".env", "infra/main.tf")
    assert (plain["path"], plain["mode"], plain["verdict"]) == ("README.md", "read", "allow")
    assert list(plain["votes"]) == ["policy", "history", "content"]
    assert (secret["verdict"], secret["votes"]["content"]["vote"]) == ("ask", "unsure")
    assert (denied["verdict"], denied["votes"]) == ("deny", None)
    assert secret["votes"]["content"]["reason"] in shop.mountctl("why", ".env").stdout
    assert shop.rows("log") == []


def test_why_uses_the_live_task_unless_given_one(shop):
    shop.mount("--task", "Fix the cart, and don't touch infra/")
    question = ("why", "infra/main.tf", "--mode", "write")
    assert shop.rows(*question)[0]["verdict"] == "deny"
    assert shop.rows(*question, "--task", "Fix the cart")[0]["verdict"] == "allow"
