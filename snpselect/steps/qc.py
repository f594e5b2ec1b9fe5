"""`qc`: keep the markers that are fit to select from. Labels play no part."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from snpselect.data.arrays import Bools, Floats, Ints, ratio
from snpselect.data.counts import score_counts
from snpselect.data.dataset import Cohort, Dataset
from snpselect.data.markers import SEX_CHROMOSOMES, numbers, plain_chromosome
from snpselect.data.packing import bit_planes
from snpselect.data.selection import Run, Selection
from snpselect.messages import SnpselectError, listing, warn
from snpselect.settings.context import Context
from snpselect.settings.recipe import Recipe
from snpselect.settings.steps import QcSettings
from snpselect.steps.runs import Start, gather, start_runs

_SLACK = 1e-12
_SEX_LINKED = "sex chromosome or MT (kept by --sex-chromosomes)"


def qc(
    dataset: Dataset, upstream: Sequence[Selection], settings: QcSettings, context: Context
) -> Selection:
    """A kept marker's score is its call rate; the order stays as it was."""
    if settings.max_r2 is not None and not dataset.is_genotypes:
        raise SnpselectError(
            f"{dataset.name} holds expression values, and --max-r2 needs genotypes."
        )
    chromosome_of, wanted, not_sexed = _chromosomes(dataset, settings)

    def one_run(start: Start) -> Run:
        call_rate, varied = _marker_quality(dataset, start, settings, context)
        tests = {
            "chromosome": wanted[start.candidates],
            **({} if not_sexed.all() else {_SEX_LINKED: not_sexed[start.candidates]}),
            "call rate": call_rate >= settings.min_call_rate - _SLACK,
            "frequency" if dataset.is_genotypes else "constant": varied > 0,
        }
        keep, dropped = np.ones(len(call_rate), bool), {}
        for reason, passes in tests.items():
            dropped[reason] = int((keep & ~passes).sum())
            keep &= passes
        kept = np.flatnonzero(keep)
        if settings.max_r2 is not None:
            unlinked = _unlinked(
                dataset, start.candidates[kept], start.cohort.rows, chromosome_of, settings, context
            )
            kept, dropped["linkage"] = kept[unlinked], int((~unlinked).sum())
        details = (
            {}
            if len(kept)
            else {"why_empty": f"every marker was dropped ({dropped}). Loosen the limits."}
        )
        return start.finish(kept, call_rate[kept], dropped=dropped, **details)

    return gather(dataset, context.map(one_run, start_runs(dataset, upstream, settings, context)))


def _marker_quality(
    dataset: Dataset, start: Start, settings: QcSettings, context: Context
) -> Floats:
    """Two rows: the call rate, and 1 where the marker varies enough."""
    if not dataset.is_genotypes:
        quality = np.empty((2, len(start.candidates)))
        for part in dataset.blocks(len(start.candidates)):
            values = dataset.values(start.candidates[part], start.cohort.rows)
            quality[:, part] = (
                (~np.isnan(values)).mean(axis=1),
                np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1),
            )
        return quality

    def from_counts(counts: Ints, cohort: Cohort) -> Floats:
        none, one, two = counts[:, 0]
        minor = ratio(one + 2 * np.minimum(none, two), 2 * (none + one + two))
        return np.array([(none + one + two) / len(cohort), minor >= settings.min_maf - _SLACK])

    pooled = replace(start.cohort, classes=np.zeros_like(start.cohort.classes), names=("all",))
    return score_counts(dataset, [pooled], start.candidates, from_counts, context)[0]


def on_chosen_chromosomes(dataset: Dataset, recipe: Recipe | None) -> Ints:
    """The markers on the chromosomes that the recipe's `qc` steps keep."""
    allowed = np.ones(dataset.n_markers, bool)
    if recipe and "chromosome" in dataset.markers.column_names:
        for step in recipe.walk():
            if isinstance(step.settings, QcSettings):
                _, wanted, not_sexed = _chromosomes(dataset, step.settings)
                allowed &= wanted & not_sexed
    return np.flatnonzero(allowed | ~allowed.any())


def _chromosomes(dataset: Dataset, settings: QcSettings) -> tuple[Ints, Bools, Bools]:
    """By marker: its chromosome's number, and whether the lists, and the sex rule, allow it."""
    if "chromosome" not in dataset.markers.column_names:
        if settings.chromosomes or settings.exclude_chromosomes:
            raise SnpselectError(
                f"{dataset.name} gives no chromosomes. Add them with --marker-map FILE."
            )
        every = np.ones(dataset.n_markers, bool)
        return np.zeros(dataset.n_markers, int), every, every
    encoded = pc.fill_null(dataset.markers["chromosome"], "").combine_chunks().dictionary_encode()
    names = [plain_chromosome(name) for name in encoded.dictionary.to_pylist()]

    def matching(patterns: Sequence[str]) -> Bools:
        found = np.zeros(len(names), bool)
        for pattern in map(plain_chromosome, patterns):
            span = re.fullmatch(r"(\d+)-(\d+)", pattern)
            hits = [
                name == pattern
                or bool(span and name.isdigit() and int(span[1]) <= int(name) <= int(span[2]))
                for name in names
            ]
            if not any(hits):
                warn(f"{dataset.name} has no chromosome {pattern!r}. It has {listing(names)}.")
            found |= hits
        return found

    allowed = (matching(settings.chromosomes) | (not settings.chromosomes)) & ~matching(
        settings.exclude_chromosomes
    )
    codes = numbers(encoded.indices)
    # Naming a chromosome is asking for it.
    asked = settings.sex_chromosomes or bool(settings.chromosomes)
    not_sexed = np.array([asked or name not in SEX_CHROMOSOMES for name in names])
    return codes, allowed[codes], not_sexed[codes]


def _unlinked(
    dataset: Dataset,
    markers: Ints,
    rows: Ints,
    chromosome_of: Ints,
    settings: QcSettings,
    context: Context,
) -> Bools:
    """Walk each chromosome in order of position, dropping SNPs that repeat one just kept."""
    from snpselect.data.count_kernels import prune_linked

    places = np.arange(dataset.n_markers)
    if "position" in dataset.markers.column_names:
        places = numbers(pc.fill_null(dataset.markers["position"], 0))
    order = np.lexsort((markers, places[markers], chromosome_of[markers]))
    keep = np.zeros(len(markers), bool)

    def prune(stretch: Ints) -> None:
        recent, kept_so_far = np.empty((settings.window, 3, -(-len(rows) // 64)), np.uint64), 0
        for part in dataset.blocks(len(stretch)):
            dosages = dataset.dosages(markers[stretch[part]], rows)
            planes, kept = (
                bit_planes(dosages >= 0, dosages >= 1, dosages == 2),
                np.empty(len(dosages), bool),
            )
            kept_so_far = prune_linked(
                planes, float(settings.max_r2 or 0), recent, kept_so_far, kept
            )
            keep[stretch[part]] = kept

    context.map(prune, np.split(order, np.flatnonzero(np.diff(chromosome_of[markers[order]])) + 1))
    return keep
