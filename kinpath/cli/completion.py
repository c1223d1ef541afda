"""Tab completion for shells."""

import sys

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

from kinpath.cli import main
from kinpath.cli.output import note

SHELLS = {
    "bash": (BashComplete, 'add eval "$(kinpath completion bash)" to ~/.bashrc'),
    "zsh": (ZshComplete, 'add eval "$(kinpath completion zsh)" to ~/.zshrc'),
    "fish": (FishComplete, "kinpath completion fish > ~/.config/fish/completions/kinpath.fish"),
}


@click.command()
@click.argument("shell", type=click.Choice(list(SHELLS)))
def completion(shell: str) -> None:
    """Print the script that completes commands and options in a shell.

    \b
    Example:
      eval "$(kinpath completion bash)"
      kinpath completion fish > ~/.config/fish/completions/kinpath.fish
    """
    completer, advice = SHELLS[shell]
    click.echo(completer(main, {}, "kinpath", "_KINPATH_COMPLETE").source())
    # A start-up file runs this for every new shell, and must stay silent.
    if sys.stdout.isatty():
        note(f"Next: {advice}")
