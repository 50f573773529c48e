"""What `plan` wrote."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from revcor._lazy import pd
from revcor._results import framed


class Plan:
    """What a study would show with so many trials and participants."""

    def __init__(self, study: Path) -> None:
        self.folder = study / "plan"
        self.report = self.folder / "report.html"
        self.index: dict[str, Any] = json.loads((self.folder / "plan.json").read_text(encoding="utf-8"))
        self.table = pd.read_csv(self.folder / "plan.csv")
        """A row for each measure, number of trials and number of participants."""

    def __repr__(self) -> str:
        return f"<Plan in {self.folder}>"

    def _repr_html_(self) -> str:
        return framed(self.report)
