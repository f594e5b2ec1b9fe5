"""An ancestry table as arrays, for its summary and its plot."""

from typing import NamedTuple, Self

import numpy as np

from snpselect.core.arrays import Bools, Floats, Texts, texts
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
    # By sample.
    poor_fit: Bools

    @classmethod
    def of(cls, result: Result) -> Self:
        classes = result.about["classes"]
        firsts = result.table.take(np.arange(0, len(result.table), len(classes)))
        statuses = numbers(firsts["status"])
        sound = statuses != "low_call_rate"
        fractions = numbers(result.table["fraction"]).reshape(-1, len(classes))[sound]
        labels = None
        if "label" in firsts.column_names:
            labels = texts(label or _NO_LABEL for label in firsts["label"].to_pylist())[sound]
        return cls(
            classes,
            numbers(firsts["sample"])[sound],
            labels,
            fractions,
            statuses[sound] == "poor_fit",
        )

    def groups(self) -> dict[str, Floats]:
        """The fitted samples' fractions: by label or by sample if there are few, or else of all."""
        keys, most = (
            (self.samples, _MOST_SAMPLES) if self.labels is None else (self.labels, _MOST_LABELS)
        )
        keys = keys[~self.poor_fit]
        fractions = self.fractions[~self.poor_fit]
        names = sorted(set(keys))
        if len(names) > most:
            return {"all": fractions}
        return {name: fractions[keys == name] for name in names}
