"""Held-out samples as a poorer assay would give them, and what a model makes of those."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from snpselect.core.arrays import Bools, Ints
from snpselect.core.genotypes import alleles_of, genotypes_of
from snpselect.core.locus_type import with_genotypes
from snpselect.core.markers import allele_numbers, haploid
from snpselect.core.view import View
from snpselect.models.statuses import STATUSES


class Fault(NamedTuple):
    name: str
    # Of all calls or, for dropout, of the heterozygous ones.
    rate: float


NO_FAULT = Fault("none", 0)
FAULTS = (
    *(Fault("missing", rate) for rate in (0.1, 0.2, 0.3)),
    *(Fault("dropout", rate) for rate in (0.02, 0.05, 0.1)),
    *(Fault("error", rate) for rate in (0.01, 0.02, 0.05)),
)


def faults_for(view: View) -> Iterator[Fault]:
    """Expression values can only be missing."""
    inherited = view.dataset.loci.inherited
    return (fault for fault in FAULTS if inherited or fault.name == "missing")


def with_fault(view: View, fault: Fault, seed: int) -> View:
    """With one seed, a higher rate hits all that a lower one does."""
    dataset = view.dataset
    random = np.random.default_rng(seed)
    hit = random.random((len(view.markers), len(view.rows)), np.float32) < fault.rate
    markers = dataset.markers.take(view.markers)
    blank = np.full(len(view.rows), "", object)
    own = replace(
        dataset, samples=dataset.samples[view.rows], labels=blank, groups=blank, batches=None
    )
    if not dataset.loci.inherited:
        values = np.where(hit, np.nan, dataset.values(view.markers, view.rows))
        memo: dict[object, Any] = {"library_sizes": dataset.library_sizes[view.rows]}
        own = replace(own, markers=markers, matrix=values, memo=memo)
    else:
        calls = dataset.genotypes(view.markers, view.rows)
        rows, columns = np.nonzero(hit & (calls >= 0))
        ploidy = np.where(haploid(markers), 1, 2)[rows]
        alleles = allele_numbers(markers)[rows]
        calls[rows, columns] = _spoiled(calls[rows, columns], alleles, ploidy, fault.name, random)
        own = with_genotypes(own, markers, calls)
    return View(own, np.arange(len(markers)), np.arange(len(view.rows)), view.transform)


def _spoiled(
    calls: Ints, alleles: Ints, ploidy: Ints, fault: str, random: np.random.Generator
) -> Ints:
    """By call. `alleles` is how many its locus has."""
    if fault == "missing":
        return np.full(len(calls), -1)
    low, high = alleles_of(calls.astype(np.int32))
    if fault == "dropout":
        seen = np.where(random.random(len(calls)) < 0.5, low, high)
        return genotypes_of(seen, seen)
    other_allele = (low + random.integers(1, alleles)) % alleles
    genotypes = alleles * (alleles + 1) // 2
    other_genotype = (calls + random.integers(1, genotypes)) % genotypes
    return np.where(ploidy == 1, genotypes_of(other_allele, other_allele), other_genotype)


def fault_row(fault: Fault, right: Bools, statuses: Ints) -> dict[str, Any]:
    """By sample: whether its likeliest class is its own, and its status's position in STATUSES."""

    def share(*names: str, among: Bools | bool = True) -> float:
        return round(float((np.isin(np.array(STATUSES)[statuses], names) & among).mean()), 6)

    return {
        "fault": fault.name,
        "rate": float(fault.rate),
        "samples": len(right),
        "accuracy": round(float(right.mean()), 6),
        "assigned": share("assigned"),
        "wrongly_assigned": share("assigned", among=~right),
        "crossbred_or_unknown": share("crossbred", "unknown"),
        "low_call_rate": share("low_call_rate"),
    }
