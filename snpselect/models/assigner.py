"""All that calling a sample takes, whether in a saved model or inside a fold."""

from dataclasses import dataclass
from functools import cached_property
from typing import cast

from snpselect.core.arrays import Floats, Ints, softmax
from snpselect.core.locus_type import Likelihoods, Profile
from snpselect.core.parents import Parents
from snpselect.core.view import View
from snpselect.models.calibration import Calibration
from snpselect.models.inheritance import Inheritance
from snpselect.models.purity import Purity
from snpselect.models.training import TrainedClassifier
from snpselect.models.transfer import Transfer
from snpselect.popgen.pedigrees import Hybrids


@dataclass(frozen=True, eq=False)
class Assigner:
    classifier: TrainedClassifier
    profile: Profile
    # For when every sample is taken to be purebred.
    calibration: Calibration
    # For when crosses are weighed too. They take the blame for some wrong calls, so it is sharper.
    among_purebreds: Calibration
    purity: Purity
    hybrids: Hybrids
    # By class; or empty.
    parent_names: dict[str, str]
    # By class: its training samples, and its probability before any marker is seen.
    class_sizes: Ints
    class_priors: Floats
    # Of a classifier that reads the order of genes.
    transfer: Transfer | None

    @cached_property
    def parents(self) -> Parents | None:
        return Parents.of(self.classifier.classes, self.parent_names)

    def likelihoods(self, view: View, scores: Floats) -> Floats:
        """Samples × classes, up to a factor for each sample: calibrated, and without priors.

        `scores` are those of a `Judgement`.

        For genotypes they are `bayes`'s: other classifiers lean to some classes, and a large
        batch would turn that lean into a sure answer.
        """
        if view.dataset.loci.inherited and self.classifier.name != "bayes":
            logs = cast(Likelihoods, self.profile).log_likelihoods(view)
            return softmax(min(self.purity.slope, 1) * logs)
        if self.transfer:
            return softmax(scores) / self.class_priors
        return self.calibration.probabilities(scores) / self.class_priors

    @cached_property
    def inheritance(self) -> Inheritance:
        """Only for an inherited locus type."""
        return Inheritance(self.profile, self.hybrids)
