"""Each real agent, set up in the scratch user's home to talk to the scripted model.

`agent.script(agent.shell("ls"), "a reply")`, then `agent.run("a prompt")`. For its own screen, start
`agent.under_run(*agent.interactive)` with `agent.env` on a terminal.
"""

import json
import os
import secrets
import shutil
import subprocess

from tests.end_to_end.agents.install import install
from tests.end_to_end.agents.model import Call
from tests.support.world import write_files

NODE_FOLDER = os.path.dirname(shutil.which("node") or "")


class Agent:
    patience = 150

    def __init__(self, world, island, model):
        self.world, self.island, self.model = world, island, model
        self.key = f"dummy-{secrets.token_hex(16)}"
        self.interactive = [self.name]
        self.env = {**world.env, "TERM": "xterm-256color"}
        self.env["PATH"] += f":{install(self.name).parent}:{NODE_FOLDER}:/usr/sbin"
        self.set_up()

    def script(self, *steps):
        self.model.script.extend(steps)

    def under_run(self, *command, options=()):
        return [*self.island.enter, "mountctl", "run", *options, "--", *command]

    def run(self, prompt, *options, check=True):
        command = self.under_run(*self.headless(prompt), options=options)
        process = self.world.start(*command, env=self.env)
        out, err = process.communicate(timeout=self.patience)
        assert not check or process.returncode == 0, out + err
        return subprocess.CompletedProcess(command, process.returncode, out, err)

    def run_outside(self, prompt, *command):
        """Unconfined, so it must not share a temporary folder with an agent of whoever runs the tests."""
        env = self.env | dict.fromkeys(("TMPDIR", "CLAUDE_CODE_TMPDIR"), str(self.world.root / "run"))
        process = self.world.start(*self.island.enter, *(command or self.headless(prompt)), env=env)
        out, err = process.communicate(timeout=self.patience)
        assert command or process.returncode == 0, out + err

    def path(self, name):
        return str(self.world.workspace / name)

    def save(self, name, document):
        write_files(self.world.home, {name: json.dumps(document)})

    def add(self, name, document):
        path = self.world.home / name
        self.save(name, (json.loads(path.read_text()) if path.exists() else {}) | document)


class Claude(Agent):
    name = "claude"
    settings = ".claude/settings.json"

    def set_up(self):
        self.env |= {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": self.key,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        state = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [self.key[-20:]], "rejected": []},
            "projects": {str(self.world.workspace): {"hasTrustDialogAccepted": True}},
        }
        self.save(".claude.json", state)
        self.interactive += ["--allowedTools", "Read,Grep,Edit,Write,Bash"]

    def headless(self, prompt):
        return ["claude", "-p", prompt, *self.interactive[1:]]

    def shell(self, line):
        return Call("Bash", {"command": line})

    def read(self, name):
        return Call("Read", {"file_path": self.path(name)})

    def search(self, pattern):
        return Call("Grep", {"pattern": pattern, "output_mode": "content"})

    def edit(self, name, old, new):
        return Call("Edit", {"file_path": self.path(name), "old_string": old, "new_string": new})

    def mcp(self, tool, **arguments):
        return Call(f"mcp__pincerfs__{tool}", arguments)


class Codex(Agent):
    name = "codex"
    settings = ".codex/config.toml"

    def set_up(self):
        self.env["SCRIPTED_API_KEY"] = self.key
        config = f"""
            model_provider = "scripted"
            check_for_update_on_startup = false
            features.plugins = false
            projects."{self.world.workspace}".trust_level = "trusted"
            [model_providers.scripted]
            name = "scripted"
            base_url = "{self.model.url}/v1"
            env_key = "SCRIPTED_API_KEY"
            wire_api = "responses"
        """
        write_files(self.world.home, {self.settings: config})
        # Its own sandbox keeps .git read-only unless that is named.
        self.interactive += ["-s", "workspace-write", "--add-dir", self.path(".git")]

    def headless(self, prompt):
        return ["codex", "exec", *self.interactive[1:], prompt]

    def shell(self, line):
        return Call("exec_command", {"cmd": line, "yield_time_ms": 30_000})

    def read(self, name):
        return self.shell(f"cat {name}")

    def search(self, pattern):
        return self.shell(f"rg {pattern} .")

    def edit(self, name, old, new):
        patch = f"*** Begin Patch\n*** Update File: {name}\n@@\n-{old}\n+{new}\n*** End Patch"
        return self.shell(f"apply_patch <<'END'\n{patch}\nEND")

    def mcp(self, tool, **arguments):
        return Call(tool, arguments, "mcp__pincerfs")


class Gemini(Agent):
    name = "gemini"
    settings = ".gemini/settings.json"

    def set_up(self):
        self.env |= {
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            "GEMINI_API_KEY": self.key,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
        }
        self.save(self.settings, settings)
        self.interactive += ["-m", "gemini-2.5-flash", "--yolo"]

    def headless(self, prompt):
        return [*self.interactive, "-p", prompt]

    def shell(self, line):
        return Call("run_shell_command", {"command": line})

    def read(self, name):
        return Call("read_file", {"file_path": self.path(name)})

    def search(self, pattern):
        return Call("grep_search", {"pattern": pattern})

    def edit(self, name, old, new):
        change = {"old_string": old, "new_string": new, "instruction": "edit"}
        return Call("replace", {"file_path": self.path(name), **change})

    def mcp(self, tool, **arguments):
        return Call(f"mcp_pincerfs_{tool}", arguments)


class Opencode(Agent):
    name = "opencode"
    settings = ".config/opencode/opencode.json"

    def set_up(self):
        self.env |= {"ANTHROPIC_API_KEY": self.key, "OPENCODE_DISABLE_MODELS_FETCH": "1"}
        settings = {
            "model": "anthropic/claude-haiku-4-5",
            "provider": {"anthropic": {"options": {"baseURL": f"{self.model.url}/v1"}}},
        }
        self.save(self.settings, settings)
        # Offline, it would wait over a minute for npm to fetch this.
        write_files(self.world.home, {".config/opencode/node_modules/.keep": ""})
        library = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
        self.save(".config/opencode/package-lock.json", library)

    def headless(self, prompt):
        return ["opencode", "run", prompt]

    def shell(self, line):
        return Call("bash", {"command": line, "description": "run"})

    def read(self, name):
        return Call("read", {"filePath": self.path(name)})

    def search(self, pattern):
        return Call("grep", {"pattern": pattern})

    def edit(self, name, old, new):
        return Call("edit", {"filePath": self.path(name), "oldString": old, "newString": new})

    def mcp(self, tool, **arguments):
        return Call(f"pincerfs_{tool}", arguments)


class Opencode2(Opencode):
    name = "opencode2"

    def headless(self, prompt):
        return ["opencode2", "run", prompt]

    def run_outside(self, prompt, *command):
        """Its service would outlive the test."""
        super().run_outside(prompt, *(command or [*self.headless(prompt), "--standalone"]))

    def shell(self, line):
        return Call("shell", {"command": line})

    def read(self, name):
        return Call("read", {"path": self.path(name)})

    def edit(self, name, old, new):
        return Call("edit", {"path": self.path(name), "oldString": old, "newString": new})

    def mcp(self, tool, **arguments):
        return Call("execute", {"code": f"return await tools.pincerfs.{tool}({json.dumps(arguments)})"})


DRIVERS = {driver.name: driver for driver in (Claude, Codex, Gemini, Opencode, Opencode2)}
