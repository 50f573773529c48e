"""Classification images and Bubbles, from design to report.

Every command of `revcor` is a function here or a method of `Study`, and takes the command's options as keywords.
"""

import importlib
from typing import TYPE_CHECKING

from revcor._errors import InputError, ObserverError, RevcorError, RevcorWarning
from revcor._native import VERSION

if TYPE_CHECKING:
    from revcor._commands import (
        demo,
        import_bubbles,
        import_intervals,
        import_matrix,
        import_ratings,
        import_rcicr,
        new,
        probe,
        reproduce,
    )
    from revcor._host import set_verbose
    from revcor._matlab import import_mat_bubbles, import_mat_noise, read_mat
    from revcor._plan import Plan
    from revcor._results import Results
    from revcor._session import Session, Trial
    from revcor._study import Study

__version__ = VERSION
__all__ = [
    "InputError",
    "ObserverError",
    "Plan",
    "Results",
    "RevcorError",
    "RevcorWarning",
    "Session",
    "Study",
    "Trial",
    "demo",
    "import_bubbles",
    "import_intervals",
    "import_mat_bubbles",
    "import_mat_noise",
    "import_matrix",
    "import_ratings",
    "import_rcicr",
    "new",
    "probe",
    "read_mat",
    "reproduce",
    "set_verbose",
]

if not TYPE_CHECKING:
    # The `revcor` command also starts here, and must not wait for NumPy and pandas to load.
    def __getattr__(name: str) -> object:
        if name in __all__:
            for module in ("host", "session", "results", "plan", "study", "commands", "matlab"):
                if name in (names := vars(importlib.import_module(f"revcor._{module}"))):
                    globals()[name] = names[name]
                    return names[name]
        raise AttributeError(f"module 'revcor' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
