"""Classes of classes, such as reporting groups or species."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from snpselect.core.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Parents:
    names: tuple[str, ...]
    # By class: its parent's position among the sorted names.
    codes: Ints

    @classmethod
    def of(cls, classes: Sequence[str], parents: Mapping[str, str]) -> Self | None:
        """None if they would say nothing: all classes are in one, or each is in its own."""
        found = cls.named([parents.get(name, name) for name in classes])
        return found if 1 < len(found.names) < len(classes) else None

    @classmethod
    def named(cls, by_class: Sequence[str]) -> Self:
        names, codes = np.unique(np.array(by_class, str), return_inverse=True)
        return cls(tuple(names.tolist()), codes)

    @property
    def sizes(self) -> Ints:
        """By parent: its classes."""
        return np.bincount(self.codes)

    def reduce(self, operation: np.ufunc, values: Floats) -> Floats:
        """Along the last axis: from a value for each class to one for each parent."""
        ordered = values.take(np.argsort(self.codes, kind="stable"), axis=-1)
        return operation.reduceat(ordered, self.sizes.cumsum() - self.sizes, axis=-1)

    def sum(self, values: Floats) -> Floats:
        return self.reduce(np.add, values)
