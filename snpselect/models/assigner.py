"""All that calling a sample takes, whether in a saved model or inside a fold."""

from dataclasses import dataclass
from functools import cached_property

from snpselect.core.locus_type import Profile
from snpselect.models.calibration import Calibration
from snpselect.models.inheritance import Inheritance
from snpselect.models.purity import Purity
from snpselect.models.training import TrainedClassifier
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

    @cached_property
    def inheritance(self) -> Inheritance:
        """Only for an inherited locus type."""
        return Inheritance(self.profile, self.hybrids)
