"""Running a click command so that whatever goes wrong is one line on standard error."""

import gc
import os
import signal
import sys
from typing import NoReturn

import click

from pincerfs.console.escape import escape_for_terminal
from pincerfs.host.xdg import state_folder
from twin.errors import Problem

DEBUG_VARIABLE = "PINCERFS_DEBUG"
USAGE_STATUS = 2


def run_and_exit(command: click.Command, name: str, failure_status: int = 1) -> NoReturn:
    """An int that the command returns, or gives to `Context.exit`, is the exit status."""
    _fill_closed_streams()
    try:
        status = command.main(prog_name=name, standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        status = USAGE_STATUS
    except click.UsageError as error:
        path = error.ctx.command_path if error.ctx else name
        cause = " ".join(error.format_message().split()).rstrip(".")
        _say(path, f"{cause}{'' if cause.endswith(('?', '?)')) else ';'} see `{path} --help`")
        status = USAGE_STATUS
    except (click.Abort, KeyboardInterrupt):
        status = 128 + signal.SIGINT
    except Exception as error:
        if os.environ.get(DEBUG_VARIABLE):
            raise
        _say(name, cause_of(error))
        # Python would try the unwritten output again on its way out, and complain a second time.
        sys.stdout = None
        status = failure_status
    finally:
        gc.freeze()  # Collecting everything on the way out would take longer than many a command.
    sys.exit(status)


def cause_of(error: BaseException) -> str:
    import sqlite3

    match error:
        case BaseExceptionGroup():
            return cause_of(error.exceptions[0])
        case Problem() | click.ClickException():
            return str(error)
        case sqlite3.Error():
            from twin.store.connection import explain

            return str(explain(error, state_folder() / "store.db"))
        case OSError(strerror=str(cause), filename=filename):
            name = os.fsdecode(filename) if isinstance(filename, bytes) else filename
            return f"{name}: {cause}" if name else cause
        case ImportError():
            return f"a dependency is missing ({error}); install pincerfs again, then run `mountctl doctor`"
    return f"unexpected {type(error).__name__}: {error}; run it again with {DEBUG_VARIABLE}=1 and report that"


def _fill_closed_streams() -> None:
    """Else the next file opened, such as the store, would take a standard stream's number."""
    for stream in ("stdin", "stdout", "stderr"):
        if getattr(sys, stream) is None:
            setattr(sys, stream, open(os.devnull, "r+"))  # noqa: SIM115
            os.set_inheritable(getattr(sys, stream).fileno(), True)


def _say(name: str, line: str) -> None:
    click.echo(f"{name}: {escape_for_terminal(line)}", err=True)
