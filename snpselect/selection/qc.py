"""Keeping the markers that are fit to select from. Labels play no part."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from snpselect.core.arrays import Bools, Ints
from snpselect.core.context import Context
from snpselect.core.dataset import Dataset
from snpselect.core.markers import (
    SEX_CHROMOSOMES,
    allele_numbers,
    chromosome_codes,
    plain_chromosome,
)
from snpselect.core.messages import SnpselectError, listing, warn
from snpselect.core.selection import Run
from snpselect.core.view import View
from snpselect.selection.runs import RunInput

# So that a rate which equals its limit on paper passes.
_SLACK = 1e-12
_SEX_LINKED = "sex chromosome or MT (kept by --sex-chromosomes)"


class MarkerLimits(NamedTuple):
    min_call_rate: float
    min_maf: float
    max_alleles: int | None
    max_r2: float | None
    window: int


class Chromosomes(NamedTuple):
    """By marker of the dataset."""

    codes: Ints
    # Whether the user's lists allow it, and whether the rule on sex chromosomes does.
    wanted: Bools
    not_sexed: Bools


def keep_sound(
    dataset: Dataset,
    chromosomes: Chromosomes,
    limits: MarkerLimits,
    context: Context,
    start: RunInput,
) -> Run:
    """A kept marker's score is its call rate; the order stays as it was."""
    view = View(dataset, start.candidates, start.cohort.rows)
    call_rate, varies = dataset.loci.quality(view, start.cohort, limits.min_maf, context)
    tests = {"chromosome": chromosomes.wanted[start.candidates]}
    if not chromosomes.not_sexed.all():
        tests[_SEX_LINKED] = chromosomes.not_sexed[start.candidates]
    if limits.max_alleles:
        tests["alleles"] = allele_numbers(dataset.markers)[start.candidates] <= limits.max_alleles
    tests["call rate"] = call_rate >= limits.min_call_rate - _SLACK
    tests[dataset.loci.invariant] = varies

    keep = np.ones(len(call_rate), bool)
    dropped = {}
    for reason, passes in tests.items():
        dropped[reason] = int((keep & ~passes).sum())
        keep &= passes
    kept = np.flatnonzero(keep)
    if limits.max_r2 is not None:
        sound = view.of_markers(start.candidates[kept])
        apart = dataset.loci.unlinked(
            sound, chromosomes.codes, limits.max_r2, limits.window, context
        )
        dropped["linkage"] = int((~apart).sum())
        kept = kept[apart]
    if not len(kept):
        why_empty = f"every marker was dropped ({dropped}). Loosen the limits."
        return start.finish(kept, call_rate[kept], dropped=dropped, why_empty=why_empty)
    return start.finish(kept, call_rate[kept], dropped=dropped)


def choose_chromosomes(
    dataset: Dataset, only: Sequence[str], excluded: Sequence[str], sexed: bool
) -> Chromosomes:
    """`only` and `excluded` hold names, and ranges such as 1-18."""
    if "chromosome" not in dataset.markers.column_names:
        if only or excluded:
            raise SnpselectError(
                f"{dataset.name} gives no chromosomes. Add them with --marker-map FILE."
            )
        every = np.ones(dataset.n_markers, bool)
        return Chromosomes(np.zeros(dataset.n_markers, int), every, every)
    names, codes = chromosome_codes(dataset.markers["chromosome"])
    wanted = _matching(only, names, dataset) if only else np.ones(len(names), bool)
    wanted &= ~_matching(excluded, names, dataset)
    not_sexed = np.array([sexed or name not in SEX_CHROMOSOMES for name in names])
    return Chromosomes(codes, wanted[codes], not_sexed[codes])


def _matching(patterns: Sequence[str], names: list[str], dataset: Dataset) -> Bools:
    found = np.zeros(len(names), bool)
    for pattern in map(plain_chromosome, patterns):
        ends = re.fullmatch(r"(\d+)-(\d+)", pattern)
        numbered = range(int(ends[1]), int(ends[2]) + 1) if ends else range(0)
        hits = [name == pattern or (name.isdecimal() and int(name) in numbered) for name in names]
        if not any(hits):
            warn(f"{dataset.name} has no chromosome {pattern!r}. It has {listing(names)}.")
        found |= hits
    return found
