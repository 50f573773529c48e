"""The `revcor` command."""

import signal
import sys

from revcor import _native


def main() -> None:
    # Python's handler would keep Ctrl-C until the command had finished.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.main(["revcor", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
