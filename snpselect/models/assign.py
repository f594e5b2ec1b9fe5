"""Assigning new samples with a saved model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import Bools, Floats, SampleRows, spans
from snpselect.core.dataset import BLOCK_VALUES, Dataset
from snpselect.core.locus_type import FEWEST_IN_A_BATCH
from snpselect.core.messages import counted, remark
from snpselect.core.reads import PHRED
from snpselect.core.view import View
from snpselect.models.low_depth import Judgement, judge_reads
from snpselect.models.model import Model

# Enough to judge a batch's coding.
_BATCH_SAMPLES = 2000


def side_by_side(dataset: Dataset, aligned: Sequence[Dataset]) -> Dataset:
    """`aligned` are the files of `dataset`, each on a model's markers."""
    if len(aligned) == 1:
        return aligned[0]
    loci = dataset.loci
    by_file = [loci.to_cells(file.matrix[:], len(file.samples)) for file in aligned]
    cells, missing = (np.concatenate(each).ravel() for each in zip(*by_file, strict=True))
    memo: dict[object, object] = {}
    if "library_sizes" in aligned[0].memo:
        memo["library_sizes"] = np.concatenate([file.library_sizes for file in aligned])
    if any(PHRED in file.memo for file in aligned):
        sure = [np.zeros((file.n_markers, len(file.samples), 3), np.uint8) for file in aligned]
        memo[PHRED] = np.hstack(
            [file.memo.get(PHRED, none) for file, none in zip(aligned, sure, strict=True)]
        )
    matrix = loci.from_cells(pa.array(cells, mask=missing), len(dataset.samples))
    return replace(dataset, markers=aligned[0].markers, matrix=matrix, parts=(), memo=memo)


def batches_to_check(sizes: Sequence[int], unvouched: Sequence[bool]) -> list[SampleRows]:
    """Each file is a batch, but those too small to show their coding make one together."""
    files: list[SampleRows] = np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])
    files = [rows for rows, doubtful in zip(files, unvouched, strict=True) if doubtful]
    small = [rows for rows in files if len(rows) < FEWEST_IN_A_BATCH]
    large = [rows for rows in files if len(rows) >= FEWEST_IN_A_BATCH]
    return large + ([np.concatenate(small)] if small else [])


def assign(
    aligned: Dataset,
    model: Model,
    min_probability: float,
    min_call_rate: float,
    checked: Sequence[SampleRows],
) -> tuple[pa.Table, Floats]:
    """The table of calls, and their scores (samples × classes). No row depends on the others.

    `checked` are the batches whose coding must seem to be the model's.
    """
    everyone = np.arange(len(aligned.samples))
    view = View(aligned, np.arange(aligned.n_markers), everyone, model.classifier.transform)
    shallow = aligned.memo[PHRED].any(axis=(0, 2)) if PHRED in aligned.memo else everyone < 0
    if shallow.any():
        remark(f"Genotype likelihoods were used for {counted(int(shallow.sum()), 'sample')}.")
    parts = spans(len(everyone), (1 if shallow.any() else 8) * BLOCK_VALUES // aligned.n_markers)
    judged = (_judge(view.of_rows(everyone[part]), model, shallow[part]) for part in parts)
    scores, probabilities, atypicality, call_rate = map(np.concatenate, zip(*judged, strict=True))

    order = np.lexsort((-scores, -probabilities))
    best = order[:, 0]
    failed = (call_rate < min_call_rate) | (call_rate == 0)
    for rows in checked:
        if len(sound := rows[~failed[rows]][:_BATCH_SAMPLES]):
            model.profile.require_same_coding(view.of_rows(sound), best[sound])

    probability = probabilities[everyone, best]
    unknown = atypicality > np.array(model.calibration.unknown_above)[best]
    status = np.select(
        [failed, unknown, probability < min_probability],
        ["low_call_rate", "unknown", "uncertain"],
        "assigned",
    )
    names = np.array(model.classifier.classes, object)
    columns = {
        "sample": pa.array(aligned.samples, pa.string()),
        "call": pa.array(names[best], pa.string(), mask=status != "assigned"),
        "best": pa.array(names[best], pa.string(), mask=call_rate == 0),
        "probability": pa.array(probability.round(4), mask=call_rate == 0),
        "runner_up": pa.array(names[order[:, 1]], pa.string(), mask=call_rate == 0),
        "status": status.tolist(),
        "call_rate": call_rate.round(4),
    }
    return pa.table(columns), scores


def _judge(batch: View, model: Model, shallow: Bools) -> tuple[Floats, ...]:
    """Its `Judgement`, and each sample's call rate."""
    scores = model.classifier.scores(batch.dataset, batch.markers, batch.rows)
    atypicality = model.profile.atypicality(batch, scores.argmax(axis=1))
    judgement = Judgement(scores, model.calibration.probabilities(scores), atypicality)
    if shallow.any():
        by_reads = judge_reads(batch.of_rows(batch.rows[shallow]), model)
        for whole, part in zip(judgement, by_reads, strict=True):
            whole[shallow] = part
    return *judgement, (~np.isnan(batch.values())).mean(axis=0)
