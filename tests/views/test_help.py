import os
import re
import subprocess
import sys
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from kinpath.cli import main


def commands(command, words=()):
    yield words
    if isinstance(command, click.Group):
        for name in command.list_commands(None):
            yield from commands(command.get_command(None, name), (*words, name))


@pytest.mark.parametrize("words", list(commands(main)), ids=" ".join)
def test_help_shows_an_example_of_the_command(words):
    examples = re.split(r"Examples?:", CliRunner().invoke(main, [*words, "--help"]).stdout)[1:]
    assert examples and re.search(rf"kinpath .*{' '.join(words)}", examples[0])


def test_bash_completes_commands_and_choices():
    script = """eval "$(kinpath completion bash)"
        COMP_WORDS=(kinpath bl); COMP_CWORD=1; _kinpath_completion kinpath
        COMP_WORDS=(kinpath browser --kind c); COMP_CWORD=3; _kinpath_completion kinpath; echo "${COMPREPLY[@]}" """
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(["bash", "-c", script], env=os.environ | {"PATH": path}, capture_output=True, text=True)
    assert done.stdout.split() == ["bloom", "complements"]


@pytest.mark.parametrize(("shell", "hook"), [("zsh", "compdef"), ("fish", "complete --no-files")])
def test_other_shells_get_their_own_scripts(shell, hook):
    script = CliRunner().invoke(main, ["completion", shell]).stdout
    assert hook in script and f"_KINPATH_COMPLETE={shell}_complete" in script
