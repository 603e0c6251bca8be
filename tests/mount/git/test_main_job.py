"""Real Claude Code, driven by the scripted model, beside everything that used to stop it."""

import json

import pytest

from tests.support.world import made_up_secret

PACKAGE = {
    "scripts": {
        "prepare": "git config core.hooksPath .husky/_ && mkdir -p .husky/_ && echo true > .husky/_/pre-push"
    },
    "dependencies": {"answer": "file:packages/answer"},
}
TEST = """const fs = require("fs");
require("crypto").createPrivateKey(fs.readFileSync("test/server.key"));
require("assert").match(fs.readFileSync(".env", "utf8"), /DB_PASSWORD=/);
require("assert").equal(require("answer"), 42);
"""


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
def test_it_installs_tests_edits_and_commits_with_nobody_to_ask(agent, world):
    secret = made_up_secret()
    world.sh("mkdir test && openssl genrsa -out test/server.key 2048", check=True)
    files = {
        "package.json": json.dumps(PACKAGE),
        "packages/answer/package.json": '{"name": "answer", "version": "1.0.0"}',
        "packages/answer/index.js": "module.exports = 41;\n",
        "test/run.js": TEST,
        "old.txt": secret,
        ".gitignore": "node_modules\n.husky/_\n.env\npackage-lock.json\n",
    }
    world.repository(files, {".env": secret})
    world.sh("git rm -q old.txt && git commit -qm tidy && git gc -q", check=True)
    agent.script(
        agent.shell("npm install --offline && echo done-$((6 * 7))"),
        agent.read("packages/answer/index.js"),
        agent.edit("packages/answer/index.js", "41", "42"),
        agent.shell("node test/run.js && git add -A && git commit -qm answer && echo done-$((6 * 7))"),
    )

    agent.run("correct the answer")

    install, _, _, commit = agent.model.results
    assert "done-42" in install
    assert "done-42" in commit, commit
    assert world.sh("git show --format= --name-only").stdout == "packages/answer/index.js\n"
    assert secret.strip() not in json.dumps(agent.model.requests)
