"""What every locus type offers. No code outside `loci` asks which type it has.

A dataset's matrix, its selections and its models all have one entry per *marker*, that is, per
locus. What an entry holds is the type's own affair, and so is how many genotypes a locus has.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
import pyarrow as pa

from snpselect.catalogue import LOCUS_TYPES
from snpselect.core.arrays import (
    Array,
    Bools,
    ClassCodes,
    Floats,
    Ints,
    MarkerRows,
    SampleRows,
    ratio,
    spread,
)
from snpselect.core.context import Context
from snpselect.core.dataset import Cohort, Dataset
from snpselect.core.messages import SnpselectError, remark
from snpselect.core.segments import Segments
from snpselect.core.settings.values import TransformSettings
from snpselect.core.stored import Plain, Section
from snpselect.core.view import Transform, View

# With fewer samples, a batch's coding or scale can't be judged.
FEWEST_IN_A_BATCH = 5
OVERRULE_BATCH_CHECK = "If you are sure that it is right, add --no-check-batch."
# With fewer markers in common, two samples can be alike by chance.
FEWEST_FOR_TWINS = 50
# So few genes have hardly any order. They are chosen, and where possible used, for their values.
TOO_FEW_FOR_ORDER = 4
# A model that lacks half of its markers is not the one that was calibrated.
_FEWEST_USABLE = 0.5
# Classes × markers in a block of points, which then stays in the processor's cache.
BLOCK_POINTS = 2**16


class Pairs(NamedTuple):
    """Figures of pairs of samples, in arrays of one shape."""

    difference: Floats
    # KING's robust kinship is the first of these over the second. Zeros, for a type with none.
    sharing: Floats
    heterozygotes: Floats

    @property
    def kinship(self) -> Floats:
        return ratio(self.sharing, self.heterozygotes, np.nan)


# A slice of samples -> their pairs with all samples before its end.
Comparison = Callable[[slice], Pairs]
# Some samples, and which half of the markers if not all -> a comparison among them.
Comparer = Callable[[Ints, int | None], Comparison]
# Categories × classes × markers, and their cohort -> an array whose last axis is the markers.
CountScore = Callable[[Ints, Cohort], Floats]


class Features(NamedTuple):
    """Numbers for a learner: a gene's value, a SNP's dosage, or each allele's copies."""

    view: View
    # Which of them are each marker's.
    markers: Segments


class Moments(NamedTuple):
    # Classes × markers.
    called: Floats
    means: Floats
    # By marker: the sum of squares within classes.
    within: Floats


class ClassPoints(NamedTuple):
    """Each feature as a point per class, so that distance is evidence between classes."""

    # Dimensions × classes × features. The first dimension rises with the feature's values.
    places: Floats
    # Classes × features: the share of a class that has a value.
    call_rates: Floats
    markers: Segments
    # Classes × features, of an inherited type.
    frequencies: Floats | None = None
    # By feature: the share of its variance that is seen within classes, and not a platform's.
    own_share: Floats | None = None
    # Factors × features, in standard deviations: further noise, which moves features together.
    shared_shifts: Floats | None = None


class ClassSpace(Protocol):
    """Where `panel` measures how far markers part classes, as learned from one cohort."""

    view: View
    cohort: Cohort
    # Classes × classes: how much of a separation is independent evidence.
    efficiency: Floats
    # Whether the type's usual classifier weighs markers jointly, and not as if independent.
    weighed_jointly: bool
    # How many markers to ask for at once.
    block: int

    def points(self, markers: MarkerRows) -> ClassPoints: ...

    def elsewhere(self) -> Self:
        """The same as other platforms would measure it, or itself if they all agree."""

    def evidence(self, separation: Floats, several: Bools) -> Floats:
        """The Bhattacharyya distance that each separation stands for, at full efficiency.

        `several` says of its marker, or of those along its last axis, that it has several features.
        """


class Profile(Protocol):
    """What each class looks like at a model's markers."""

    @classmethod
    def train(cls, view: View, cohort: Cohort, priors: Floats, context: Context) -> Self: ...

    def atypicality(self, view: View, classes: ClassCodes) -> Floats:
        """By sample: how badly it fits the class given for it."""

    def require_same_coding(self, view: View, classes: ClassCodes) -> None:
        """Refuse a batch that is clearly not coded or scaled as the training samples were."""

    def value_sizes(self) -> Floats:
        """By feature: how large its values get."""

    def to_json(self) -> Plain: ...

    @classmethod
    def from_json(cls, stored: Section, classes: int, markers: pa.Table) -> Self: ...


class Likelihoods(Profile, Protocol):
    """The profile of an inherited type, which follows from a model of inheritance."""

    def log_likelihoods(self, view: View) -> Floats:
        """Samples × classes, with the classes' log priors."""

    def log_probabilities(self) -> Floats:
        """Copies of other alleles than `ref` (0, 1, 2) × classes × markers."""

    @classmethod
    def left_out(
        cls, view: View, cohort: Cohort, tested: Bools, error_rate: float, context: Context
    ) -> Floats:
        """Tested samples × classes: log-likelihoods, with each one's group out of all counts.

        How classes borrow from each other is learned from the untested samples alone.
        """


class Alignment(NamedTuple):
    """A new file's markers, as matched to a model's."""

    # The model's markers.
    markers: pa.Table
    # For each, its row in the new file, and whether it has one.
    rows: MarkerRows
    usable: Bools
    # Of the training data.
    transform: Transform
    markers_in_data: int
    # To check the file's alleles against, unless the user vouches for them.
    profile: Profile | None = None
    # The new file's samples that are known to have come together, by their batch's name.
    batches: Mapping[str, SampleRows] = {}
    # Whether the new values may be on another scale than the training data's.
    any_scale: bool = False

    def require_enough(self, subject: str, advice: str) -> None:
        if self.usable.mean() < _FEWEST_USABLE:
            raise SnpselectError(
                f"{subject} only {self.usable.sum():,} of the model's {len(self.usable):,} "
                f"markers; at least half are needed. {advice}"
            )


class LocusType(ABC):
    # Its line in the catalogue.
    name: str
    # For messages: one marker, and what a file of them holds.
    noun: str
    contents: str
    # Whether values are alleles that are inherited, and so have frequencies, linkage and kinship.
    inherited: bool
    # Whether learners give each marker unit variance by default.
    scaled: bool
    default_classifier: str
    default_ranking: str
    # The usual sizes of a panel.
    panel_sizes: tuple[int, ...]
    # What an assay table calls a class's mean value, and the factor that gives it.
    class_mean: tuple[str, float]
    # Why `qc` drops a marker that varies too little.
    invariant: str
    profile: type[Profile]

    @property
    def kind(self) -> str:
        return LOCUS_TYPES.notes[self.name]

    def can_hold(self, markers: pa.Table) -> bool:
        return True

    def require_alleles(self, dataset: Dataset, need: str, advice: str = "") -> None:
        if not self.inherited:
            message = f"{dataset.name} holds {self.contents}, and {need} needs genotypes. {advice}"
            raise SnpselectError(message.strip())

    # Storage.

    @abstractmethod
    def values(self, block: Any, samples: int) -> Floats:
        """Markers × samples with NaN for missing, from rows of a matrix. It may be `block`."""

    @abstractmethod
    def missing(self, block: Any, samples: int) -> Bools:
        """Markers × samples, from rows of a matrix."""

    @abstractmethod
    def to_cells(self, block: Any, samples: int) -> tuple[Array, Bools]:
        """Samples × markers as a data file stores them, and which of them are missing."""

    @abstractmethod
    def from_cells(self, cells: pa.Array, samples: int, markers: pa.Table) -> Any:
        """Rows of a matrix, from a data file's cells, one sample after another."""

    def narrowed(self, block: Any, samples: int, rows: SampleRows) -> tuple[Any, int, SampleRows]:
        """The same three, for a block that may have lost samples that are not in `rows`."""
        return block, samples, rows

    def subset(self, dataset: Dataset, markers: MarkerRows) -> tuple[LocusType, Any]:
        """The type and the matrix of a file that held only these markers."""
        return self, dataset.matrix[markers]

    def genotypes(self, block: Any, samples: int) -> Ints:
        """Markers × samples, numbered as in `core.genotypes`. Only for an inherited type."""
        raise NotImplementedError

    def from_genotypes(self, genotypes: Ints, markers: pa.Table) -> Any:
        raise NotImplementedError

    @abstractmethod
    def identity_codes(
        self, dataset: Dataset, markers: MarkerRows, counted: Sequence[str | None]
    ) -> Array:
        """Samples × bytes that are the same in any file. `counted` names an allele of each."""

    def real_markers(self, dataset: Dataset, markers: MarkerRows) -> Bools:
        """Which of these may be real markers, though each has one value in each class."""
        return np.zeros(len(markers), bool)

    # Features.

    def features(self, view: View) -> Features:
        return Features(view, Segments.single(len(view.markers)))

    def background(self, dataset: Dataset, rows: SampleRows, most: int) -> View:
        """About so many features at most, from across the file, that show what is usual in it."""
        return View(dataset, spread(dataset.n_markers, most), rows)

    def leading_features(self, view: View) -> View:
        """One for each marker, the most variable, by which markers can be correlated."""
        return view

    def learn_transform(
        self, dataset: Dataset, rows: SampleRows, settings: TransformSettings
    ) -> Transform:
        """Settle `auto` from these samples alone."""
        return Transform()

    def transform_in_words(self, transform: Transform) -> str:
        """Empty for a type whose values are never transformed."""
        return ""

    def state_preparation(self, dataset: Dataset, settings: TransformSettings) -> Transform:
        """The transform that the labelled samples give, with its caveats."""
        transform = self.learn_transform(dataset, dataset.labelled, settings)
        self.state_transform(transform)
        return transform

    def state_transform(self, transform: Transform) -> None:
        if words := self.transform_in_words(transform):
            remark(f"Values were taken as {words}.")

    def read_noise(
        self, view: View, classes: ClassCodes, centre: Floats
    ) -> tuple[Floats, Floats] | None:
        """By marker and by sample: two factors of the noise that makes all classes as noisy."""
        return None

    # Counts and moments.

    @abstractmethod
    def score_categories(
        self,
        dataset: Dataset,
        cohorts: Sequence[Cohort],
        markers: MarkerRows,
        settings: TransformSettings,
        score: CountScore,
        context: Context,
    ) -> list[Floats]:
        """For each cohort, `score` of its counts: of genotypes, or of bins of values."""

    def moments(self, view: View, cohort: Cohort, context: Context) -> Moments:
        """Only for the type of a view of features."""
        raise NotImplementedError

    def commonness(self, means: Floats) -> Floats:
        """By feature, from its overall mean: what it must share with one it is compared to."""
        return means

    @abstractmethod
    def quality(
        self, view: View, cohort: Cohort, min_maf: float, context: Context
    ) -> tuple[Floats, Bools]:
        """By marker: its call rate, and whether it varies enough."""

    def unlinked(
        self, view: View, chromosomes: Ints, max_r2: float, window: int, context: Context
    ) -> Bools:
        """By marker: whether it is kept by pruning. `chromosomes` number all of the dataset's."""
        raise NotImplementedError

    # Classes and samples.

    @abstractmethod
    def class_space(self, view: View, cohort: Cohort) -> ClassSpace:
        """`view` has the cohort's rows, and markers from across the dataset."""

    @abstractmethod
    def comparer(self, dataset: Dataset, rows: SampleRows, most: int) -> Comparer:
        """Among `rows`, on at most so many spaced markers."""

    def sibs(self, dataset: Dataset, cohort: Cohort, tried: Bools) -> Ints:
        """2 × pairs: positions of sure sibs or nearer, within each class that is `tried`."""
        return np.empty((2, 0), int)

    def ladders(self, dataset: Dataset, cohort: Cohort) -> str | None:
        """In words: where two classes seem to give one locus's alleles different sizes."""
        return None

    @abstractmethod
    def align(self, dataset: Dataset, alignment: Alignment) -> tuple[Dataset, bool]:
        """`dataset` on a model's markers, and whether allele letters vouch for its coding."""


def type_for(kind: str, *markers: pa.Table) -> LocusType:
    """The plainest type of this kind that can hold all of these."""
    types = (LOCUS_TYPES[name] for name, own in LOCUS_TYPES.notes.items() if own == kind)
    return next(loci for loci in types if all(map(loci.can_hold, markers)))


def features_of(view: View) -> Features:
    return view.dataset.loci.features(view)


def leading_features(view: View) -> View:
    return view.dataset.loci.leading_features(view)


def with_genotypes(dataset: Dataset, markers: pa.Table, genotypes: Ints) -> Dataset:
    """The same samples at other markers."""
    loci = type_for(dataset.kind, markers)
    matrix = loci.from_genotypes(genotypes, markers)
    return replace(dataset, loci=loci, markers=markers, matrix=matrix, memo={})
