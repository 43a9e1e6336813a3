"""The `regretta` command."""

import signal
import sys

from ._native import command


def main() -> int:
    """Runs the command and returns its exit code."""
    # Python's own handler would only take note of Ctrl-C until the command is over.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # A link to the command that has another name, and no arguments, stands in for PioSOLVER.
    may_be_link = __name__ != "__main__" and len(sys.argv) == 1
    return command(sys.argv if may_be_link else ["regretta", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
