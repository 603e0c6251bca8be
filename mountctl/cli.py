"""The `mountctl` executable. A command's module is imported only when that command is used."""

import pincerfs.host.import_path  # noqa: F401

# isort: split
import sys
from importlib import import_module

import click

from pincerfs.console.errors import run_and_exit

AGENT_SECTION = "For the agent, inside the sandbox"
# Section of the help -> command -> the module in mountctl.commands that defines it.
SECTIONS = {
    "Work": {"run": "run", "mount": "mounts", "unmount": "mounts", "task": "mounts"},
    "Questions": {"pending": "questions", "watch": "watch", "answer": "questions", "review": "review"},
    "Rules": {
        "allow": "rules",
        "deny": "rules",
        "quarantine": "rules",
        "revoke": "rules",
        "prefer": "prefer",
    },
    "Inspect": {"status": "status", "grants": "grants", "why": "why", "log": "log"},
    "Take back": {"diff": "undo", "undo": "undo", "forget": "forget"},
    "Set up": {
        "config": "config",
        "doctor": "doctor",
        "homes": "homes",
        "service": "service",
        "completion": "completion",
    },
    AGENT_SECTION: dict.fromkeys(("request", "refusals", "mcp", "prompted", "skipped", "ended"), "agent"),
}
MODULES = {name: module for section in SECTIONS.values() for name, module in section.items()}
# So that a script can tell it from any status of the command that `run` ran.
RUN_FAILURE_STATUS = 125


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in MODULES:
            return None
        command: click.Command = getattr(import_module(f"mountctl.commands.{MODULES[cmd_name]}"), cmd_name)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in MODULES and not ctx.resilient_parsing:
            from pincerfs.config.settings import nearest

            ctx.fail(f"there is no command '{args[0]}'; did you mean '{nearest(args[0], MODULES)}'?")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, MODULES))
        for title, names in SECTIONS.items():
            commands = {name: self.get_command(ctx, name) for name in names}
            with formatter.section(title):
                formatter.write_dl(
                    [
                        (name.ljust(width), command.get_short_help_str(formatter.width - width - 4))
                        for name, command in commands.items()
                        if command and not command.hidden
                    ]
                )


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="pincerfs", message="pincerfs %(version)s")
@click.pass_context
def mountctl(context: click.Context) -> None:
    """Let an agent work in your files, behind a gate that asks you only when it is unsure.

    \b
    Examples:
      mountctl run -- claude
      mountctl why .env
    """
    name = context.invoked_subcommand or ""
    wants_help = not {"-h", "--help"}.isdisjoint(sys.argv[2:3])
    if name not in SECTIONS[AGENT_SECTION] and not wants_help:
        from mountctl.client.locate import require_user

        require_user(name)


def main() -> None:
    # sqlite-utils loads these if it finds them, which would cost each mount 45 ms and a pool of threads.
    sys.modules.update(dict.fromkeys(("numpy", "pandas")))  # type: ignore[arg-type]
    run_and_exit(mountctl, "mountctl", RUN_FAILURE_STATUS if sys.argv[1:2] == ["run"] else 1)
