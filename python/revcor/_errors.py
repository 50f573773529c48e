"""What revcor raises, besides `OSError` for files and `KeyboardInterrupt` for Ctrl-C."""


class RevcorError(Exception):
    """The base of revcor's own errors. A message names the place, the cause and the fix."""


class InputError(RevcorError, ValueError):
    """An option, a file or an array is wrong. The study is as it was."""


class ObserverError(RevcorError, RuntimeError):
    """A network raised an exception, or gave what is no answer. Its finished trials are kept."""


class RevcorWarning(UserWarning):
    """Something is allowed, but probably not what was meant."""
