"""An ancestry table as arrays, for its summary and its plot."""

from typing import NamedTuple, Self

import numpy as np

from snpselect.core.arrays import Floats, Texts, texts
from snpselect.core.markers import numbers
from snpselect.core.result import Result

NO_LABEL = "no label"


class AncestryView(NamedTuple):
    """Of the samples that did not fail."""

    classes: list[str]
    samples: Texts
    # None where no sample has one.
    labels: Texts | None
    # Samples × classes.
    fractions: Floats

    @classmethod
    def of(cls, result: Result) -> Self:
        classes = result.about["classes"]
        firsts = result.table.take(np.arange(0, len(result.table), len(classes)))
        sound = numbers(firsts["status"]) != "low_call_rate"
        fractions = numbers(result.table["fraction"]).reshape(-1, len(classes))[sound]
        labels = None
        if "label" in firsts.column_names:
            labels = texts(label or NO_LABEL for label in firsts["label"].to_pylist())[sound]
        return cls(classes, numbers(firsts["sample"])[sound], labels, fractions)

    def groups(self, most: int) -> dict[str, Floats]:
        """Fractions by sample, or else by label, or else of all: the first that gives so few."""
        if len(self.samples) <= most and self.labels is None:
            return dict(zip(self.samples, self.fractions[:, None], strict=True))
        if self.labels is not None and len(names := sorted(set(self.labels))) <= most:
            return {name: self.fractions[self.labels == name] for name in names}
        return {"all": self.fractions}
