"""An ancestry table as arrays, for its summary and its plot."""

from typing import NamedTuple, Self

import numpy as np

from snpselect.core.arrays import Floats, Texts, texts
from snpselect.core.markers import numbers
from snpselect.core.result import Result

_NO_LABEL = "no label"
_MOST_SAMPLES = 25
_MOST_LABELS = 100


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
            labels = texts(label or _NO_LABEL for label in firsts["label"].to_pylist())[sound]
        return cls(classes, numbers(firsts["sample"])[sound], labels, fractions)

    def groups(self) -> dict[str, Floats]:
        """Fractions by sample, by label or of all: the first that gives few enough groups."""
        if len(self.samples) <= _MOST_SAMPLES and self.labels is None:
            return dict(zip(self.samples, self.fractions[:, None], strict=True))
        if self.labels is not None and len(names := sorted(set(self.labels))) <= _MOST_LABELS:
            return {name: self.fractions[self.labels == name] for name in names}
        return {"all": self.fractions}
