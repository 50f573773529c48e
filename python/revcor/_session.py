"""A trial loop for a script that shows the stimuli itself, such as one in PsychoPy."""

import json
import numbers
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from revcor import _native
from revcor._arrays import pictures
from revcor._errors import InputError


@dataclass(frozen=True, eq=False)
class Trial:
    """What to show next."""

    number: int
    """From 1."""
    category: str | None
    """The right answer, if there is one."""
    level: float
    """The signal's contrast, or the number of bubbles."""
    is_practice: bool
    question: str
    """What to ask, which may change from block to block."""
    levels: dict[str, str]
    """The level of each factor of the study's conditions."""
    images: NDArray[np.uint8] = field(repr=False)
    """In the order of the screen, with the top row first. Only two-image studies have several."""

    @property
    def image(self) -> NDArray[np.uint8]:
        """The only image, as [y, x] or [y, x, 3]."""
        if len(self.images) > 1:
            raise InputError(f"trial {self.number}: it has {len(self.images)} images. Use `images` or `textures`.")
        image: NDArray[np.uint8] = self.images[0]
        return image

    @property
    def textures(self) -> NDArray[np.float32]:
        """The images as PsychoPy's `ImageStim` takes them: from -1 to 1, with the bottom row first."""
        return np.ascontiguousarray(self.images[:, ::-1] / 127.5 - 1, dtype=np.float32)


class Session:
    """One person's trials, with the staircases, samplers and store of `revcor serve`.

    Each answer is on the disk when `record` returns. A session with the same name goes on where this one stopped.
    """

    def __init__(self, study: _native.Study, participant: str) -> None:
        self.participant = participant
        self._live = _native.Live(study, participant)
        self._shown: int | None = None

    def next(self) -> Trial | None:
        """The trial that awaits an answer, or None once the session is over."""
        found = self._live.next()
        trial = None if found is None else Trial(images=pictures(found[1]), **json.loads(found[0]))
        self._shown = None if trial is None else trial.number
        return trial

    def __iter__(self) -> Iterator[Trial]:
        """Each trial in turn. One that gets no answer comes again."""
        return iter(self.next, None)

    def record(
        self,
        response: str | int | None = None,
        *,
        seconds: float | None = None,
        value: float | None = None,
        **extra: object,
    ) -> bool | None:
        """Stores the answer to the trial last given, and says whether it was right, if it can be.

        `response` is a category's name or index, the chosen image's place from 0, or a rating. `seconds` is the
        response time, and `value` a number as the response. Other keywords become columns of the trial.
        """
        if self._shown is None:
            raise InputError("`record`: no trial awaits an answer. Take the next one first.")
        if isinstance(response, bool) or not isinstance(response, str | numbers.Integral | None):
            raise InputError(f"`response`: it is {response!r}. Give a name or an integer, or a number as `value`.")
        given = response if isinstance(response, str | None) else int(response)
        columns = {column: str(cell) for column, cell in extra.items() if cell is not None}
        correct = self._live.record(self._shown, given, value, seconds, columns)
        self._shown = None
        return correct

    @property
    def answered(self) -> int:
        """How many trials have an answer."""
        return self._live.state()[0]

    @property
    def total(self) -> int:
        """The length of the session, unless it ends early."""
        return self._live.state()[1]

    @property
    def condition(self) -> str | None:
        """The condition that the participant was put in, if the study has any."""
        return self._live.state()[2]

    def __repr__(self) -> str:
        return f"<Session of {self.participant!r}: {self.answered} of {self.total} trials>"
