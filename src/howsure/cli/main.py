"""The `howsure` program: find the command, run it, and end with the right status."""

import gc
import io
import os
import sys
from collections.abc import Sequence

from howsure.errors import InputError
from howsure.version import __version__

BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 2, 130, 141

COMMANDS = {
    "estimate": "What is the rate?",
    "decide": "Does the claim hold, and what do I risk by acting now?",
    "compare": "Which rate is higher, and by how much?",
    "plan": "How many trials do I need, and how does that test behave?",
    "plan-compare": "The same for two groups.",
    "monitor": "Can I stop yet, however often I look?",
    "score": "How often are my case-by-case decisions wrong?",
    "prior": "What does this prior say?",
    "app": "All of the above in a browser.",
}


def main() -> None:
    # The process is short, and nearly all it allocates is modules: collecting them is wasted time.
    gc.set_threshold(200_000)
    # Our matrices are tiny, so starting a thread per core for them only costs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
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
    gc.freeze()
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
    for position, (name, question) in enumerate(COMMANDS.items()):
        function = name.replace("-", "_")
        # Once a command is named, its own docstring gives the fuller help.
        summary = {} if name in arguments[:1] else {"help": question}
        app.command(
            f"howsure.cli.commands.{function}:{function}", name, sort_key=position, **summary
        )
    try:
        return int(app(arguments, exit_on_error=False, print_error=False, verbose=False) or 0)
    except CycloptsError as error:
        command = f"{arguments[0]} " if arguments[0] in COMMANDS else ""
        return _complain(f"{error} See: howsure {command}--help")
    except InputError as error:
        return _complain(str(error))
    except MemoryError:
        return _complain("There is not enough memory for this input. Take a part with --where.")


def _complain(message: str) -> int:
    from howsure.display.formats import printable

    print(f"Error: {printable(' '.join(message.splitlines()))}", file=sys.stderr)
    return BAD_INPUT
