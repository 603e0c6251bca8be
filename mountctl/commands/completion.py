"""Shell completion."""

import click
from click import shell_completion

from mountctl.commands import options

SHELLS = {
    "bash": shell_completion.BashComplete,
    "zsh": shell_completion.ZshComplete,
    "fish": shell_completion.FishComplete,
}


@click.command()
@click.argument("shell", type=options.choice(*SHELLS))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print a shell's completion script.

    It completes commands, options, paths, settings, and the ids of mounts and waiting questions.

    \b
    Examples:
      eval "$(mountctl completion bash)"
      mountctl completion fish > ~/.config/fish/completions/mountctl.fish
    """
    click.echo(SHELLS[shell](context.find_root().command, {}, "mountctl", "_MOUNTCTL_COMPLETE").source())
