"""The `howsure` program: find the command, run it, and end with the right status."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import howsure
from howsure.analyses import QUESTIONS
from howsure.errors import InputError
from howsure.version import __version__

if TYPE_CHECKING:
    from howsure.cli.command import Command

BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 2, 130, 141

COMMANDS = {name.replace("_", "-"): question for name, question in QUESTIONS.items()} | {
    "app": "All of the above in a browser."
}


def main() -> None:
    # The process is short, and nearly all it allocates is modules: collecting them is wasted time.
    gc.set_threshold(200_000)
    # So is taking them apart at the end. Registered first, this runs after all other clean-up.
    ended_with: list[int] = []
    atexit.register(lambda: ended_with and os._exit(*ended_with))
    # Our matrices are tiny, so starting a thread per core for them only costs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Polars reads several chunks ahead for each core. Smaller ones take less memory and time.
    os.environ.setdefault("POLARS_CSV_CHUNK_SIZE", str(2**20))
    # glibc hands large blocks back to the system, to be faulted in again for the next array,
    # until it has seen a larger one freed.
    bytes(2**24)
    # By default, each core adds up only 4,096 groups in its cache, and spills the others.
    os.environ.setdefault("POLARS_HOT_TABLE_SIZE", str(2**15))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # An exit, unlike these signals' default, removes temporary copies of the input.
    for name in {"SIGTERM", "SIGHUP"} & set(dir(signal)):
        if signal.getsignal(number := getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        status = run(sys.argv[1:])
        if sys.stdout:
            sys.stdout.flush()
    except KeyboardInterrupt:
        status = INTERRUPTED
    except OSError as error:
        # Python flushes again on its way out, and would report the same failure with a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = PIPE_CLOSED if isinstance(error, BrokenPipeError) else _complain(str(error))
    ended_with.append(status)
    sys.exit(status)


def run(arguments: Sequence[str]) -> int:
    from cyclopts import App, CycloptsError, Parameter

    app = App(
        name="howsure",
        help="Exact answers about pass/fail rates, in plain words.\n\n"
        'Example: howsure decide 7/400 --claim "p < 2%" --prior "beta(3, 97)"\n\n'
        "For a command's options and examples: howsure decide --help",
        version=__version__,
        # Markdown would eat the * in mix(...).
        help_format="plaintext",
        default_parameter=Parameter(negative=(), show_default=False),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    name = arguments[0] if arguments and arguments[0] in COMMANDS else ""
    try:
        # Only the command that was named is imported. The rest are there for the help.
        if name:
            command = _command(name)
            arguments = [name, *command.unambiguous(arguments[1:])]
            app.command(command.function(arguments), name, help=command.help)
        else:
            for position, (each, question) in enumerate(COMMANDS.items()):
                app.command(App(name=each, help=question, sort_key=position))
        return int(app(arguments, exit_on_error=False, print_error=False, verbose=False) or 0)
    except CycloptsError as error:
        return _complain(f"{error} See: howsure {name}{' ' * bool(name)}--help")
    except InputError as error:
        return _complain(error.message)
    except MemoryError:
        return _complain("There is not enough memory for this input. Take a part with --where.")


def _command(name: str) -> "Command":
    if name == "app":
        from howsure.cli.serve import SERVE

        return SERVE
    _put_off_numpy_tools()
    from howsure.cli.ask import command_for

    return command_for(getattr(howsure, name.replace("-", "_")))


def _put_off_numpy_tools() -> None:
    """SciPy's import touches every name in NumPy, which would load three large, unused packages."""
    import lazy_loader
    import numpy as np

    for tool in ("f2py", "random", "testing"):
        setattr(np, tool, lazy_loader.load(f"numpy.{tool}", suppress_warning=True))


def _complain(message: str) -> int:
    from howsure.display.formats import printable

    print(f"Error: {printable(' '.join(message.splitlines()))}", file=sys.stderr)
    return BAD_INPUT
