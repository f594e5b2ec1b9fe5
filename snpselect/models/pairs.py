"""`pairs`: the order within gene pairs and, on the training data's own scale, the values too."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from snpselect.core.messages import SnpselectError
from snpselect.models.classifier import Classifier, StoredShape, TrainingSet
from snpselect.models.logistic import Logistic

if TYPE_CHECKING:
    from snpselect.core.arrays import Bools, Floats
    from snpselect.core.stored import Plain, Section
    from snpselect.core.view import View
    from snpselect.models.gene_order import GeneOrder, Reading
    from snpselect.models.training_scale import TrainingScale

# Of a large panel: the order's part in a score, against the values', by their spreads.
_ORDER_SHARE = 0.5


@dataclass(frozen=True, eq=False)
class Pairs(Classifier):
    wording = (
        "a linear discriminant on the order within gene pairs, joined by logistic regression on "
        "the values of samples that are on the training scale"
    )
    holds_sample_values = False
    dense = True
    gives_log_odds = True
    takes_loci = True
    reads_order = True

    order: GeneOrder
    scale: TrainingScale
    levels: Logistic
    # On the training scale, the order's scores are added to the values' with this factor.
    order_factor: float

    @classmethod
    def train(cls, training: TrainingSet) -> Self:
        from snpselect.models.gene_order import GeneOrder
        from snpselect.models.training_scale import TrainingScale

        dataset = training.view.dataset
        if dataset.loci.inherited:
            raise SnpselectError(
                f"{dataset.name} holds {dataset.loci.contents}, and pairs needs expression "
                "values. Try --classifier bayes."
            )
        levels = Logistic.train(training)
        order = GeneOrder.train(training, levels.scaling)
        sampled = training.view.of_rows(training.view.rows[training.cohort.representatives()])
        scale = TrainingScale.train(training, sampled)
        return cls(order, scale, levels, _order_factor(order, levels, sampled))

    def scores(self, view: View) -> Floats:
        return self._on_scale(view) if self.scale.compare(view)[0].all() else self.read(view)[0]

    def read(self, view: View) -> tuple[Floats, Bools, Bools, Reading]:
        """The scores, both of `TrainingScale.compare`, and what each sample's order says."""
        import numpy as np

        from snpselect.core.arrays import softmax
        from snpselect.loci.expression.cts import DIRECTION

        reading = self.order.read(view)
        on_scale, at_level = self.scale.compare(view)
        on_scale &= view.dataset.memo.get(DIRECTION) != "reversed"
        either_rule = softmax((reading.same_order + reading.other_platform) / 2)
        either_way = (either_rule * reading.direction[:, :, None]).sum(axis=1)
        scores = np.log(either_way + 1e-300)
        if on_scale.any():
            scores[on_scale] = self._on_scale(view.of_rows(view.rows[on_scale]))
        return scores, on_scale, at_level, reading

    def _on_scale(self, view: View) -> Floats:
        return self.levels.scores(view) + self.order_factor * self.order.plain_scores(view)

    def to_json(self) -> Plain:
        return {
            "order": self.order.to_json(),
            "scale": self.scale.to_json(),
            "levels": self.levels.to_json(),
            "order_factor": self.order_factor,
        }

    @classmethod
    def from_json(cls, stored: Section, shape: StoredShape) -> Self:
        from snpselect.models.gene_order import GeneOrder
        from snpselect.models.training_scale import TrainingScale

        stored.require("order", not shape.loci.inherited, "that of expression values")
        return cls(
            GeneOrder.from_json(stored.section("order"), shape),
            TrainingScale.from_json(stored.section("scale"), shape),
            Logistic.from_json(stored.section("levels"), shape),
            float(stored.numbers("order_factor", (), low=0)),
        )


def _order_factor(order: GeneOrder, levels: Logistic, view: View) -> float:
    """The order has the lesser part, since it can't see genes rise together."""
    from snpselect.core.arrays import ratio
    from snpselect.core.locus_type import TOO_FEW_FOR_ORDER

    share = _ORDER_SHARE * max(1 - TOO_FEW_FOR_ORDER / len(view.markers), 0)
    by_values = levels.scores(view).std(axis=0).mean()
    by_order = order.plain_scores(view).std(axis=0).mean()
    return share * min(float(ratio(by_values, by_order)), 1)
