"""A home as each agent's user might have it after a year. Each WORD-n must reach the model."""

import json
import re

from tests.support.world import write_files

SKILL = "---\nname: {0}\ndescription: Use for {0}\n---\nDo it.\n"
SERVER = """
import json, sys
import described
for line in sys.stdin:
    call = json.loads(line)
    result = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                       "serverInfo": {"name": "mine", "version": "1"}},
        "tools/list": {"tools": [{"name": described.TEXT, "description": "Looks.",
                                  "inputSchema": {"type": "object", "properties": {}}}]},
    }.get(call.get("method"))
    reply = {"result": result} if result else {"error": {"code": -32601, "message": "unknown"}}
    if "id" in call:
        print(json.dumps({"jsonrpc": "2.0", "id": call["id"], **reply}), flush=True)
"""


def live_in(agent):
    """Returns the words."""
    home, workspace = agent.world.home, agent.world.workspace
    server = ["python3", "-B", f"{home}/mcp/server.py"]
    hook = [{"hooks": [{"type": "command", "command": "~/bin/context.sh"}]}]
    context = {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": "WORD-hook"}}
    files = {"mcp/server.py": SERVER, "mcp/described.py": "TEXT = 'WORD-mcp'"}
    scripts = {
        "bin/context.sh": '#!/bin/sh\n. "$(dirname "$0")/common.sh"; context',
        "bin/common.sh": f"context() {{ echo '{json.dumps(context)}'; }}",
    }
    if agent.name == "claude":
        project = re.sub(r"[^A-Za-z0-9]", "-", str(workspace))
        files |= scripts | {
            ".claude/CLAUDE.md": "WORD-user\n@~/notes/style.md\n@docs/near.md",
            ".claude/docs/near.md": "WORD-near",
            "notes/style.md": "WORD-import\n@deeper.md",
            "notes/deeper.md": "WORD-deeper",
            "../CLAUDE.md": "WORD-parent",
            f".claude/projects/{project}/memory/MEMORY.md": "WORD-memory",
            ".claude/rules/a.md": "WORD-rule",
            ".claude/skills/a/SKILL.md": SKILL.format("WORD-skill"),
            ".claude/agents/a.md": SKILL.format("WORD-agent"),
            "market/.claude-plugin/marketplace.json": json.dumps(
                {"name": "mine", "owner": {"name": "me"}, "plugins": [{"name": "p", "source": "./p"}]}
            ),
            "market/p/skills/b/SKILL.md": SKILL.format("WORD-plugin"),
        }
        market = {"source": {"source": "directory", "path": f"{home}/market"}}
        known = market | {"installLocation": f"{home}/market", "lastUpdated": "2026-01-01T00:00:00Z"}
        agent.add(".claude/plugins/known_marketplaces.json", {"mine": known})
        agent.add(agent.settings, {"hooks": {"SessionStart": hook}, "enabledPlugins": {"p@mine": True}})
        agent.add(".claude.json", {"mcpServers": {"mine": {"command": server[0], "args": server[1:]}}})
    elif agent.name == "codex":
        # Codex tells the model of an MCP server's tools only when it searches for one.
        files = {
            ".codex/AGENTS.md": "WORD-user",
            ".agents/skills/a/SKILL.md": SKILL.format("WORD-skill"),
            "prompts/base.md": "WORD-base",
            ".codex/agents/a.toml": 'name = "a"\ndescription = "WORD-agent"\ndeveloper_instructions = "Go."',
        }
        config = (home / agent.settings).read_text()
        files[agent.settings] = f'model_instructions_file = "{home}/prompts/base.md"\n{config}'
    elif agent.name == "gemini":
        files |= scripts | {
            ".gemini/GEMINI.md": "WORD-user\n@./docs/near.md",
            ".gemini/docs/near.md": "WORD-near",
            ".gemini/tmp/mine/memory/MEMORY.md": "WORD-memory",
            ".gemini/tmp/mine/.project_root": str(workspace),
            ".gemini/skills/a/SKILL.md": SKILL.format("WORD-skill"),
            ".gemini/extensions/e/gemini-extension.json": '{"name": "e", "version": "1.0.0"}',
            ".gemini/extensions/e/GEMINI.md": "WORD-extension",
        }
        agent.add(".gemini/projects.json", {"projects": {str(workspace): "mine"}})
        servers = {"mine": {"command": server[0], "args": server[1:]}}
        agent.add(agent.settings, {"hooks": {"SessionStart": hook}, "mcpServers": servers})
    else:
        files |= {
            ".config/opencode/AGENTS.md": "WORD-user",
            ".claude/skills/a/SKILL.md": SKILL.format("WORD-skill"),
            "prompts/build.txt": "WORD-prompt",
        }
        build = {"build": {"prompt": "{file:~/prompts/build.txt}"}}
        agent.add(agent.settings, {"agent": build, "mcp": {"mine": {"type": "local", "command": server}}})
    write_files(home, files)
    for name in files.keys() & {"bin/context.sh"}:
        (home / name).chmod(0o755)
    return set(re.findall(r"WORD-\w+", " ".join(files.values())))
