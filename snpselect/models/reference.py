"""The training samples that a classifier keeps, to measure distances to them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import ClassCodes, Floats, Ints, spans, texts
from snpselect.core.dataset import Dataset
from snpselect.core.stored import Plain, Section, arrays_to_json
from snpselect.core.view import View
from snpselect.loci.expression.genes import GENES
from snpselect.loci.features import Scaling
from snpselect.models.classifier import StoredShape, TrainingSet
from snpselect.models.distances import distances_between

_BLOCK_VALUES = 2**24


@dataclass(frozen=True, eq=False)
class Reference:
    """Training samples, sorted by class."""

    scaling: Scaling
    view: View
    classes: ClassCodes

    @classmethod
    def of(cls, training: TrainingSet) -> Self:
        order = np.argsort(training.cohort.classes, kind="stable")
        view = training.view.of_rows(training.view.rows[order])
        return cls(Scaling.learn(view, training.settings), view, training.cohort.classes[order])

    @property
    def class_starts(self) -> Ints:
        return np.searchsorted(self.classes, np.arange(self.classes[-1] + 1))

    def distances_from(self, view: View) -> Iterator[Floats]:
        """Blocks of new samples × reference samples."""
        widest = max(len(self.classes), (self.classes[-1] + 1) ** 2)
        for part in spans(len(view.rows), _BLOCK_VALUES // widest):
            padded = distances_between(self.scaling, view.of_rows(view.rows[part]), self.view)
            yield np.ascontiguousarray(padded[: part.stop - part.start, : len(self.classes)])

    def of_samples(self, kept: Ints) -> Self:
        return replace(
            self, view=self.view.of_rows(self.view.rows[kept]), classes=self.classes[kept]
        )

    def to_json(self) -> Plain:
        values = self.scaling.filled(self.view)
        samples = arrays_to_json(sample_values=values, sample_classes=self.classes)
        return self.scaling.to_json() | samples

    @classmethod
    def from_json(cls, stored: Section, shape: StoredShape) -> Self:
        classes = stored.numbers("sample_classes", (None,), 0, shape.classes - 1, whole=True)
        ordered = (np.diff(classes) >= 0).all() and len(np.unique(classes)) == shape.classes
        stored.require("sample_classes", ordered, "in order, with a sample of every class")
        values = stored.numbers("sample_values", (len(shape.sizes), len(classes)))
        scaling = Scaling.from_json(stored, np.maximum(shape.sizes, np.abs(values).max(axis=1)))

        # Whatever they were, they are plain numbers now.
        unnamed = texts([""] * len(classes))
        markers = np.arange(len(values))
        held = Dataset(GENES, unnamed, pa.table({"marker": markers}), values, unnamed, unnamed)
        return cls(scaling, View(held, markers, np.arange(len(classes))), classes.astype(np.int64))


def with_winner(scores: Floats, winners: Ints) -> Floats:
    """Where a vote decides the call, lift its winner just above the rest."""
    upsets = np.flatnonzero(scores.argmax(axis=1) != winners)
    scores[upsets, winners[upsets]] = np.nextafter(scores[upsets].max(axis=1), np.inf)
    return scores
