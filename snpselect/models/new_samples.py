"""Files of new samples, brought onto a model's markers and checked against it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import Bools, ClassCodes, SampleRows
from snpselect.core.dataset import Dataset
from snpselect.core.locus_type import FEWEST_IN_A_BATCH
from snpselect.core.messages import SnpselectError, counted, remark
from snpselect.core.reads import PHRED
from snpselect.core.view import View
from snpselect.loci.biallelic.packing import allele_rows
from snpselect.loci.expression.cts import DECLARED, DIRECTION
from snpselect.models.judgement import shallow_samples
from snpselect.models.matching import align
from snpselect.models.model import Model
from snpselect.models.settings import MatchSettings

# Enough to judge a batch's coding.
_BATCH_SAMPLES = 2000


class NewSamples(NamedTuple):
    # Every sample, on the model's markers.
    view: View
    # The batches whose coding nothing vouches for.
    unvouched: list[SampleRows]

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        model: Model,
        settings: MatchSettings,
        named: Mapping[str, SampleRows] | None = None,
    ) -> Self:
        """`named` batches may be from different labs, though they share a file."""
        matched = []
        doubtful = []
        start = 0
        for file in dataset.files():
            size = len(file.samples)
            own = _within(named or {}, start, size)
            on_model, vouched = align(file, model, settings, own)
            matched.append(on_model)
            if not vouched:
                doubtful += [start + rows for rows in own.values() or [np.arange(size)]]
            start += size
        aligned = _side_by_side(dataset, matched)
        if settings.direction != "auto":
            _require_direction_can_turn(model, settings)
            aligned.memo[DIRECTION] = settings.direction
        batches = [] if model.transfer or settings.any_scale else _batches_to_check(doubtful)
        if (batches or allele_rows(model.markers).several.any()) and not settings.check_batch:
            remark(
                "Nothing checked that this batch is coded as the model's was (--no-check-batch)."
            )
            batches = []
        everyone = np.arange(len(aligned.samples))
        view = View(aligned, np.arange(aligned.n_markers), everyone, model.classifier.transform)
        if shallow := int(shallow_samples(view).sum()):
            remark(f"Genotype likelihoods were used for {counted(shallow, 'sample')}.")
        return cls(view, batches)

    def require_same_coding(self, model: Model, best: ClassCodes, failed: Bools) -> None:
        """By sample: its likeliest class, and whether it has too few calls to be heard."""
        for rows in self.unvouched:
            if len(sound := rows[~failed[rows]][:_BATCH_SAMPLES]):
                model.profile.require_same_coding(self.view.of_rows(sound), best[sound])


def _require_direction_can_turn(model: Model, settings: MatchSettings) -> None:
    if settings.direction == "reversed" and not (model.transfer or settings.any_scale):
        raise SnpselectError(
            f"--direction reversed is for a pairs model, and this is {model.classifier.name}. "
            "With expression values, --adjust cohort can turn them too."
        )


def _side_by_side(dataset: Dataset, aligned: Sequence[Dataset]) -> Dataset:
    """`aligned` are the files of `dataset`, each on a model's markers."""
    if len(aligned) == 1:
        return aligned[0]
    loci = aligned[0].loci
    by_file = [loci.to_cells(file.matrix[:], len(file.samples)) for file in aligned]
    cells, missing = (np.concatenate(each).ravel() for each in zip(*by_file, strict=True))
    memo: dict[object, object] = {}
    for key in aligned[0].memo.keys() & {"library_sizes", DECLARED}:
        memo[key] = np.concatenate([file.memo[key] for file in aligned])
    if any(PHRED in file.memo for file in aligned):
        sure = [np.zeros((file.n_markers, len(file.samples), 3), np.uint8) for file in aligned]
        memo[PHRED] = np.hstack(
            [file.memo.get(PHRED, none) for file, none in zip(aligned, sure, strict=True)]
        )
    markers = aligned[0].markers
    matrix = loci.from_cells(pa.array(cells, mask=missing), len(dataset.samples), markers)
    return replace(dataset, loci=loci, markers=markers, matrix=matrix, parts=(), memo=memo)


def _within(named: Mapping[str, SampleRows], start: int, size: int) -> dict[str, SampleRows]:
    """Each batch's rows in the file that begins at `start`, if it has several batches."""
    own = {name: rows[(rows >= start) & (rows < start + size)] for name, rows in named.items()}
    present = {name: rows - start for name, rows in own.items() if len(rows)}
    return present if len(present) > 1 else {}


def _batches_to_check(batches: Sequence[SampleRows]) -> list[SampleRows]:
    """Those too small to show their coding make one together."""
    small = [rows for rows in batches if len(rows) < FEWEST_IN_A_BATCH]
    large = [rows for rows in batches if len(rows) >= FEWEST_IN_A_BATCH]
    return large + ([np.concatenate(small)] if small else [])
