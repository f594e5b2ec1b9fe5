"""Samples by markers, read in blocks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, Self, cast

import numpy as np
import pyarrow as pa
import xxhash

from snpselect.core.arrays import (
    Array,
    ClassCodes,
    Floats,
    Ints,
    MarkerRows,
    SampleRows,
    Texts,
    codes_of,
    hash_texts,
    spans,
    texts,
)
from snpselect.core.batches import BatchLayout
from snpselect.core.context import Context, digest_of
from snpselect.core.genotypes import alleles_of
from snpselect.core.limits import MAX_CLASSES, check_limit
from snpselect.core.markers import digest_keys
from snpselect.core.messages import Caveat, SnpselectError, listing
from snpselect.core.parents import Parents
from snpselect.core.sample_columns import (
    barcode_donors,
    dependence_columns,
    rows_by_name,
    tie_keys,
)
from snpselect.core.sample_prints import Choosers

if TYPE_CHECKING:
    from snpselect.core.locus_type import LocusType

BLOCK_VALUES = 2**21
# In all, and in each class that has so many.
_REPRESENTATIVES = 1500
_FEWEST_REPRESENTATIVES = 20
Markers = slice | Ints


class Matrix(Protocol):
    """A row per marker: an array, or a file that is read on demand."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, markers: Any, /) -> Any: ...


@dataclass(frozen=True, eq=False)
class Dataset:
    """A matrix with a row per marker, as its locus type stores it, and the samples' labels.

    A sample whose label is empty takes no part in selecting or fitting. That is also how a
    fold hides its held-out samples.
    """

    loci: LocusType
    samples: Texts
    markers: pa.Table
    matrix: Matrix
    labels: Texts
    # Samples that share a name here stay on one side of every split; empty for no group.
    groups: Texts
    name: str = "the data"
    # Other per-sample columns of the file, from which labels or groups can be taken.
    columns: dict[str, Texts] = field(default_factory=dict)
    # Each class's parent, such as its reporting group; or empty.
    parents: dict[str, str] = field(default_factory=dict)
    # Each sample's batch, if any is known, and the column that it came from or `none`.
    batches: Texts | None = None
    batch_column: str | None = None
    # The same of further columns that are named like a batch.
    other_batches: dict[str, Texts] = field(default_factory=dict, repr=False)
    # Set once small classes are left out, so that doing so doesn't change the fingerprint.
    labels_as_given: Texts | None = None
    # Of an exported panel: the samples that chose its markers.
    chosen_by: Choosers | None = None
    # From reading it; they pass to whatever is made from it.
    caveats: tuple[Caveat, ...] = ()
    # Its file's format, if it had one.
    format: str | None = None
    # Whether its file says that its values are Cts, which fall as expression rises.
    cts: bool = False
    # Of a table: the names of its columns in each role.
    roles: dict[str, list[str]] = field(default_factory=dict, repr=False)
    # The settings for reading it that were not the default, for a report's methods.
    read_with: dict[str, Any] = field(default_factory=dict)
    # Of several files that were read for a model: each one's. It then has no markers of its own.
    parts: tuple[Dataset, ...] = field(default=(), repr=False)
    # What has been worked out from the matrix, shared by every relabelled copy.
    memo: dict[object, Any] = field(default_factory=dict, repr=False)

    @property
    def n_markers(self) -> int:
        return len(self.markers)

    @property
    def kind(self) -> str:
        return self.loci.kind

    @cached_property
    def labelled(self) -> Ints:
        return np.flatnonzero(self.labels != "")

    @property
    def sample_hashes(self) -> Array:
        if "hashes" not in self.memo:
            self.memo["hashes"] = hash_texts(self.samples)
        return np.asarray(self.memo["hashes"])

    @property
    def library_sizes(self) -> Floats:
        """Each sample's total over every gene of the file; NaN for a new one that has only some."""
        if "library_sizes" not in self.memo:
            totals = (np.nansum(self.matrix[part], axis=0) for part in self.blocks())
            self.memo["library_sizes"] = sum(totals)
        return np.asarray(self.memo["library_sizes"])

    def learned[Learned](
        self, what: object, arrays: Iterable[Ints], learn: Callable[[], Learned]
    ) -> Learned:
        """Learn something once for these very rows (and classes), however many steps ask."""
        key = what, *(xxhash.xxh3_128_digest(array.tobytes()) for array in arrays)
        if key not in self.memo:
            self.memo[key] = learn()
        return cast(Learned, self.memo[key])

    def files(self) -> list[Dataset]:
        """Its parts, with the labels that it has for them; or else itself."""
        if not self.parts:
            return [self]
        ends = np.cumsum([len(part.samples) for part in self.parts])
        labels = np.split(self.labels, ends[:-1])
        return [replace(part, labels=own) for part, own in zip(self.parts, labels, strict=True)]

    def restricted_to(self, rows: SampleRows) -> Self:
        """The same data, with every other sample's label hidden."""
        labels = np.full(len(self.samples), "", object)
        labels[rows] = self.labels[rows]
        return replace(self, labels=labels)

    @property
    def ref_is_known(self) -> bool:
        """Other formats do not say which allele is the genome's."""
        return self.format == "vcf"

    def all_labelled(self) -> Self:
        """For work that needs no classes: with no label at all, every sample takes part."""
        return (
            self
            if len(self.labelled)
            else replace(self, labels=np.full(len(self.samples), "all", object))
        )

    def cohort(self, rows: SampleRows | None = None) -> Cohort:
        """The labelled samples, or those among `rows`."""
        if rows is None:
            return self._whole_cohort
        rows = rows[self.labels[rows] != ""]
        names, classes = np.unique(self.labels[rows].astype(str), return_inverse=True)
        named = self.groups[rows]
        groups = np.where(named == "", -1 - rows, codes_of(named.astype(str)))
        return Cohort(
            rows, classes, tuple(names.tolist()), codes_of(groups), self.sample_hashes[rows]
        )

    @cached_property
    def _whole_cohort(self) -> Cohort:
        return self.cohort(self.labelled)

    @property
    def ties(self) -> dict[str, Texts]:
        """For each column that names a patient, a litter or the like: each sample's key."""
        columns = {name: self.columns[name] for name in dependence_columns(self.columns)}
        donors = barcode_donors(self.samples)
        if any(donors):
            columns = {"donor barcode": texts(donors)} | columns
        return {name: texts(tie_keys(name, cells)) for name, cells in columns.items()}

    def parents_of(self, cohort: Cohort) -> Parents | None:
        return Parents.of(cohort.names, self.parents)

    def batch_rows(self) -> dict[str, SampleRows]:
        """Empty unless there are several batches."""
        rows = {} if self.batches is None else rows_by_name(self.batches, self.sample_hashes)
        return rows if len(rows) > 1 else {}

    def layout(self, cohort: Cohort) -> BatchLayout | None:
        """None unless these samples are in several batches."""
        if self.batches is None or len(set(self.batches[cohort.rows])) < 2:
            return None
        return BatchLayout.of(cohort.classes, self.batches[cohort.rows])

    def balance(self, cohort: Cohort) -> Floats:
        """By sample: its weight in training."""
        layout = self.layout(cohort)
        return layout.training_weights(cohort.classes) if layout else np.ones(len(cohort))

    def classes_of(self, rows: SampleRows) -> ClassCodes:
        """A number for each row's label, the empty one included."""
        return np.unique(self.labels[rows].astype(str), return_inverse=True)[1]

    def require_classes(self) -> None:
        names = set(self.labels[self.labelled])
        if not names:
            others = (
                f", or --label-column with one of {listing(self.columns)}" if self.columns else ""
            )
            raise SnpselectError(f"{self.name}: no sample has a label. Pass --labels FILE{others}.")
        if len(names) < 2:
            raise SnpselectError(
                f"{self.name}: every labelled sample is {listing(names)}. Two classes are needed."
            )
        check_limit(len(names), MAX_CLASSES, "classes", "Is --label-column the right one?")

    def blocks(self, count: int | None = None, values: int = BLOCK_VALUES) -> Iterator[slice]:
        """Slices of all markers, or of a list of `count`, each small enough to hold as floats."""
        return spans(self.n_markers if count is None else count, values // len(self.samples))

    def values(self, markers: Markers, rows: SampleRows | None = None) -> Floats:
        """A fresh markers × samples array, with NaN for missing."""
        values = self.decoded(self.loci.values, markers, rows)
        is_shared = isinstance(self.matrix, np.ndarray) and np.may_share_memory(values, self.matrix)
        return values.copy() if is_shared else values

    def genotypes(self, markers: Markers, rows: SampleRows | None = None) -> Ints:
        """Markers × samples of an inherited type, numbered as in `core.genotypes`."""
        return self.decoded(self.loci.genotypes, markers, rows)

    def decoded(
        self, decode: Callable[[Any, int], Array], markers: Markers, rows: SampleRows | None
    ) -> Array:
        """Markers × samples, by a method of the locus type."""
        block = self.matrix[markers]
        samples = len(self.samples)
        if rows is None or (len(rows) == samples and (rows == np.arange(samples)).all()):
            return decode(block, samples)
        block, samples, rows = self.loci.narrowed(block, samples, rows)
        return decode(block, samples).take(rows, axis=1, mode="wrap")

    def allele_pairs(self, markers: Markers, rows: SampleRows) -> Ints:
        """Samples × markers × 2: each call's lower and higher allele, or -1 twice."""
        return np.stack(alleles_of(self.genotypes(markers, rows).T), axis=2)

    def of_markers(self, markers: MarkerRows) -> Self:
        """As if the file had held only these."""
        loci, matrix = self.loci.subset(self, markers)
        return replace(self, loci=loci, markers=self.markers.take(markers), matrix=matrix, memo={})

    def fingerprints(self, context: Context) -> dict[str, str]:
        """Digests of the data, its bare values and its labels, whatever their file's format."""
        if "fingerprint" not in self.memo:
            parts = context.map(
                lambda part: xxhash.xxh3_128_hexdigest(
                    np.ascontiguousarray(self.matrix[part]).data
                ),
                spans(self.n_markers, BLOCK_VALUES // self.matrix.shape[1]),
            )
            keys = digest_keys(self.markers["marker"])
            data = digest_of([self.kind, self.samples.tolist(), keys, parts])
            self.memo["fingerprint"] = {"data": data, "values": digest_of(parts)}
        labels = self.labels if self.labels_as_given is None else self.labels_as_given
        digests = {**self.memo["fingerprint"], "labels": digest_of(labels.tolist())}
        if self.parents:
            digests["parents"] = digest_of(sorted(self.parents.items()))
        if self.batches is not None:
            digests["batches"] = digest_of(codes_of(self.batches).tolist())
        return digests


@dataclass(frozen=True, eq=False)
class Cohort:
    """The labelled samples that something learns from."""

    rows: SampleRows
    classes: ClassCodes
    names: tuple[str, ...]
    groups: Ints
    hashes: Array

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.classes, minlength=len(self.names))

    def weights(self, priors: str) -> Floats:
        """By class: what gives it an `equal` or a `sample` prior. The mean sample has 1."""
        return self.sizes.mean() / self.sizes if priors == "equal" else np.ones(len(self.names))

    def priors(self, priors: str) -> Floats:
        return self.weights(priors) * self.sizes / len(self)

    def representatives(self) -> Ints:
        """The positions of enough samples to show what each class is like, in any file order."""
        most = max(_REPRESENTATIVES // len(self.names), _FEWEST_REPRESENTATIVES)
        if len(self) <= _REPRESENTATIVES:
            return np.arange(len(self))
        order = np.lexsort((self.hashes, self.classes))
        places = np.arange(len(self)) - np.repeat(self.sizes.cumsum() - self.sizes, self.sizes)
        return np.sort(order[places < most])

    def evenly_drawn(self, count: int, weights: Floats) -> Ints:
        """The positions of so many of each class in turn, by weight, in any file order."""
        drawn = []
        for code in range(len(self.names)):
            members = np.flatnonzero(self.classes == code)
            members = members[np.argsort(self.hashes[members])]
            ends = weights[members].cumsum()
            drawn.append(
                members[np.searchsorted(ends, (np.arange(count) + 0.5) / count * ends[-1])]
            )
        return np.concatenate(drawn)

    def seed(self, seed: int, *purpose: object) -> int:
        """A seed for these very samples: each fold and run gets its own, wherever it runs."""
        samples = int(np.bitwise_xor.reduce(self.hashes))
        return int(digest_of([seed, samples, *purpose])[:15], 16)
