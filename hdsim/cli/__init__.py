"""The command line. The module NAME defines the command NAME, and imports heavy code only when it runs."""

import atexit
import errno
import gc
import io
import sys
from importlib import import_module
from typing import NoReturn

import click

from hdsim import __version__
from hdsim.core.errors import InputError, ToolError

COMMANDS = (
    "demo",
    "info",
    "evaluate",
    "train",
    "predict",
    "adapt",
    "cosim",
    "faults",
    "export",
    "synth",
    "study",
    "explore",
    "cache",
)
CHECK_FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130
#: How PyTorch, a new thread and a library being loaded say that memory ran out, having no class for it.
_NO_MEMORY = ("can't allocate memory", "can't start new thread", "failed to map segment")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return getattr(import_module(f"{__name__}.{name}"), name) if name in COMMANDS else None


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(__version__)
@click.pass_context
def hdsim(ctx: click.Context) -> None:
    """From multi-sensor time series to a verified hyperdimensional-computing accelerator.

    DATA is watch (embedded), dsads:PATH, uschad:PATH, pamap2:PATH, a folder of logs, or a .csv, .tsv,
    .parquet, .npz or .ts file. Exit status: 0 done, 1 a check or a tool failed, 2 bad input.
    """
    from hdsim.core.progress import show_progress

    ctx.with_resource(show_progress())


def main(arguments: list[str] | None = None) -> NoReturn:
    """Run a command, turning each expected failure into one line and an exit status."""
    # At Python's defaults, searching the libraries' objects for garbage is a third of a short command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a label may hold what the locale cannot write
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = hdsim.main(arguments, "hdsim", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        status = 0
    except click.ClickException as error:
        status = _fail(error.format_message(), error.exit_code)
    except InputError as error:
        status = _fail(error, BAD_INPUT)
    except ToolError as error:
        status = _fail(error, CHECK_FAILED)
    except click.Abort:
        status = _fail("interrupted", INTERRUPTED)
    except Exception as error:
        if _is_out_of_memory(error):
            status = _fail("out of memory; use fewer windows or dimensions, or a larger --hop", CHECK_FAILED)
        elif isinstance(error, OSError):
            message = f"cannot use {error.filename}: {error.strerror}" if error.filename else error
            status = _fail(message, BAD_INPUT)
        else:
            raise
    sys.exit(status or 0)


def _is_out_of_memory(error: BaseException | None) -> bool:
    """Libraries raise errors of their own while they handle this one."""
    return error is not None and (
        isinstance(error, MemoryError)
        or (isinstance(error, OSError) and error.errno == errno.ENOMEM)
        or any(words in str(error) for words in _NO_MEMORY)
        or _is_out_of_memory(error.__context__)
    )


def _fail(message: object, status: int) -> int:
    click.echo(f"hdsim: {message}", err=True)
    return status
