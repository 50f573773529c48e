"""pandas, loaded on first use: it takes longer to load than a small study takes to analyse."""

import importlib
import sys
from typing import TYPE_CHECKING, TypeGuard

__all__ = ["is_frame", "pd"]


class _Pandas:
    def __getattr__(self, name: str) -> object:
        return getattr(importlib.import_module("pandas"), name)


if TYPE_CHECKING:
    import pandas as pd
else:
    pd = _Pandas()


def is_frame(value: object) -> "TypeGuard[pd.DataFrame]":
    return "pandas" in sys.modules and isinstance(value, pd.DataFrame)
