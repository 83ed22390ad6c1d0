"""The command line. Each command is the function `command` of the module that has its name."""

import os
import signal
import sys
from contextlib import suppress
from functools import partial
from importlib import import_module

import click

import descodec
from descodec.cli.process import hide_pandas, prepare_standard_streams, unwind_when_terminated
from descodec.convert.compilation import COMPILED
from descodec.display.remarks import listening
from descodec.errors import as_error
from descodec.files.writing import protecting_inputs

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
            try:
                with protecting_inputs(), listening(partial(click.echo, err=True)):
                    return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except KeyboardInterrupt:
            ctx.exit(128 + signal.SIGINT)
        except BrokenPipeError:
            ctx.exit(141)  # What a shell reports for SIGPIPE.
        except (descodec.Error, OSError, MemoryError) as error:
            message = str(as_error(error))
            if isinstance(error, descodec.UnknownTypeError) and "descodec.bundled" in ctx.meta:
                message += "\nThe schema is TensorFlow's unless -s gives another."
            raise _Trouble(message) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(
    descodec.__version__,
    message=f"descodec %(version)s ({'compiled' if COMPILED else 'interpreted'})",
    help="Show the version, and whether it is compiled.",
)
def main() -> None:
    """Look inside, convert, validate, diff and patch protobuf, TensorFlow and ONNX files.

    \b
    Examples:
      descodec show saved_model/
      descodec convert graph.pb graph.json
      descodec diff -s api.binpb -t Order old.pb new.pb

    The exit status is 0 for fine or equal, 1 for different or invalid, and 2 for trouble.
    """


def run() -> None:
    """`main`, in a process of its own."""
    unwind_when_terminated()
    prepare_standard_streams()
    hide_pandas()
    # Importing NumPy would start threads for linear algebra, which descodec never does.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        # On Windows click would expand patterns that are not for files, as in `types "shop.*"`.
        main(prog_name="descodec", windows_expand_args=False)
    except OSError as error:  # It came from printing the help, or another error.
        with suppress(OSError):
            _Trouble(str(as_error(error))).show()
        sys.exit(_Trouble.exit_code)
