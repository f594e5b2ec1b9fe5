"""Arrays as plain JSON, and back with checks, since someone may have edited the file.

Kernels check no bounds and NumPy broadcasts, so a wrong shape or a NaN would not stop `predict`:
it would change the calls.
"""

from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from snpselect.core.arrays import Floats, Ints
from snpselect.core.messages import SnpselectError

Plain = dict[str, Any]
# Values pass through float32, which ends at 3e38.
_LARGEST = 1e30
# A probability nearer than this to 0 or 1 can round to it, and then has no logarithm.
PROBABILITY_MARGIN = 1e-6
# For numbers that values are divided by.
SMALLEST_DIVISOR = 1e-200
# A length of None is any but zero.
Shape = tuple[int | None, ...]


@dataclass(frozen=True)
class Section:
    """A JSON object, and where it is in the file."""

    stored: Plain
    prefix: str = ""

    def refuse(self, key: str, fault: str) -> NoReturn:
        raise SnpselectError(
            f"the model is damaged: '{self.prefix}{key}' {fault}. Make it again with `fit`."
        )

    def require(self, key: str, holds: object, wanted: str) -> None:
        if not holds:
            self.refuse(key, f"must be {wanted}")

    def value(self, key: str) -> Any:
        if key not in self.stored:
            self.refuse(key, "is missing")
        return self.stored[key]

    def typed(self, key: str, wanted: str, *types: type) -> Any:
        self.require(key, type(self.value(key)) in types, wanted)
        return self.stored[key]

    def section(self, key: str) -> Section:
        return Section(self.typed(key, "an object", dict), f"{self.prefix}{key}.")

    def choice(self, key: str, choices: tuple[str, ...]) -> str:
        self.require(key, self.value(key) in choices, f"one of {', '.join(choices)}")
        return str(self.stored[key])

    def names(self, key: str) -> list[str]:
        names = self.typed(key, "a list", list, tuple)
        self.require(key, set(map(type, names)) == {str} and all(names), "a list of names")
        self.require(key, len(set(names)) == len(names), "free of repeats")
        return list(names)

    def numbers(
        self,
        key: str,
        shape: Shape,
        low: float = -_LARGEST,
        high: float = _LARGEST,
        whole: bool = False,
    ) -> Floats:
        cells = np.array(self.value(key), object)
        fits = cells.ndim == len(shape) and all(
            length > 0 and wanted in (None, length)
            for length, wanted in zip(cells.shape, shape, strict=True)
        )
        sizes = " × ".join(str(length or "n") for length in shape)
        noun = "whole number" if whole else "number"
        wanted = f"{sizes} {noun}s" if shape else f"a {noun}"
        types = {int} if whole else {int, float}
        self.require(key, fits and set(map(type, cells.flat)) <= types, wanted)
        values = cells.astype(float)
        inside = np.isfinite(values) & (values >= low) & (values <= high)
        self.require(key, inside.all(), f"finite, and from {low:g} to {high:g}")
        return values


def arrays_to_json(**arrays: Floats | Ints) -> Plain:
    return {name: np.asarray(array).tolist() for name, array in arrays.items()}
