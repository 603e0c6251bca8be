"""What `run --save` keeps, and what the other commands make of it."""


def test_a_switch_is_added_to_what_was_saved(world):
    world.repository({"issue.md": "text\n"})
    world.run("true", "--save", "--quarantine", "issue.md", check=True)
    said = world.run("true", "--save", "--read-only", "--no-network", check=True).stderr
    assert "--quarantine issue.md --read-only --no-network" in said
    assert world.run("cat issue.md; touch new").stdout == ""
    assert not (world.workspace / "new").exists()


def test_a_typed_option_takes_the_place_of_its_saved_rival(world):
    world.repository({"a": "", "b": ""})
    world.run("true", "--save", "--read-only", "--no-network", check=True)
    world.run("echo x > a; echo x > b", "--only", "a")
    assert world.sh("git status --porcelain").stdout == " M a\n"
    said = world.run("true", "--save", "--network", "off", check=True).stderr
    assert "workspace: --read-only --network off\n" in said


def test_why_judges_with_the_saved_options(world):
    world.repository({"issues/a": "text\n", "b": "", "c": ""})
    world.run("true", "--save", "--quarantine", "issues", "--only", "b", check=True)
    assert [row["verdict"] for row in world.rows("why", "issues/a", "b")] == ["deny", "allow"]
    assert [row["verdict"] for row in world.rows("why", "b", "c", "--mode", "write")] == ["allow", "deny"]


def test_a_saved_path_that_is_gone_is_named_with_the_way_out(world):
    (world.workspace / "issues").mkdir()
    world.run("true", "--save", "--quarantine", "issues", check=True)
    (world.workspace / "issues").rmdir()
    said = world.run("true").stderr
    assert "saved after --quarantine" in said and "mountctl run --save -- true" in said
