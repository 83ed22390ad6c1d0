"""The command line. Each command is the function `command` of the module that has its name."""

from importlib import import_module

import click

import descodec

COMMANDS = ["show", "convert", "validate", "diff", "patch", "types", "describe", "extract", "guess"]


class _Trouble(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    """Imports only the command that runs, and turns failures into one message and status 2."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except (descodec.Error, OSError) as error:
            raise _Trouble(str(error)) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
def main() -> None:
    """Look inside, convert, validate, diff and patch protobuf and TensorFlow files."""
