"""`pca`: principal components of all markers, beside those of the selected ones."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from snpselect.data.arrays import Floats, Ints, ratio, spans
from snpselect.data.confounds import state_transform
from snpselect.data.dataset import Dataset
from snpselect.data.preparation import Scaling, learn_transform, view_of
from snpselect.data.result import Result, with_caveats
from snpselect.data.selection import Selection
from snpselect.messages import SnpselectError
from snpselect.settings.analyses import PcaSettings
from snpselect.settings.context import Context

# Up to here the samples × samples matrix is cheaper than iterating.
_EXACT_SAMPLES = 1500
_MOST_PASSES, _SPARE_DIRECTIONS, _TOLERANCE = 12, 20, 1e-3
# Partial sums are added in a fixed order, so threads don't change the result.
_STRIPES = 8


@with_caveats
def pca(
    dataset: Dataset, selection: Selection | None, settings: PcaSettings, context: Context
) -> Result:
    """Every sample takes part, labelled or not. Of several runs, the markers that any chose."""
    sets: dict[str, Ints] = {"all": np.arange(dataset.n_markers)}
    if selection:
        runs = selection.on(dataset.markers, dataset.name).runs
        sets["selected"] = np.unique(np.concatenate([run.markers for run in runs]))
    if len(dataset.samples) < 3 or not all(map(len, sets.values())):
        raise SnpselectError(f"{dataset.name}: PCA needs three samples and a marker.")
    state_transform(learn_transform(dataset, np.arange(len(dataset.samples)), settings), dataset)
    tables, about = [], {}
    for name, markers in sets.items():
        scores, explained = _components(dataset, markers, settings, context)
        about[name] = {"size": len(markers), "explained": explained.round(6).tolist()}
        tables.append(
            pa.table(
                {
                    "markers": pa.repeat(name, len(scores)),
                    "sample": pa.array(dataset.samples, pa.string()),
                    "label": pa.array(dataset.labels, pa.string(), mask=dataset.labels == ""),
                    **{
                        f"PC{number}": column.round(5) + 0.0
                        for number, column in enumerate(scores.T, 1)
                    },
                }
            )
        )
    return Result("pca", pa.concat_tables(tables), about=about)


def _components(
    dataset: Dataset, markers: Ints, settings: PcaSettings, context: Context
) -> tuple[Floats, Floats]:
    """Scores (samples × components), and each component's share of the variance."""
    samples, count = len(dataset.samples), settings.components
    view = view_of(dataset, markers, np.arange(samples), settings)
    stripes = [
        view.of_markers(markers[part]) for part in spans(len(markers), -(-len(markers) // _STRIPES))
    ]
    scalings = context.map(
        lambda stripe: Scaling.learn(stripe, settings, supervised=False), stripes
    )

    def summed(product: Callable[[Floats], Floats]) -> Floats:
        def over(at: int) -> Floats:
            return np.asarray(
                sum(
                    product(scalings[at].apply(stripes[at], part)) for part in stripes[at].blocks()
                ),
                float,
            )

        return np.asarray(sum(context.map(over, range(len(stripes)))))

    if samples <= _EXACT_SAMPLES:
        values, vectors = np.linalg.eigh(summed(lambda block: block.T @ block))
    else:
        values, vectors = _block_krylov(
            lambda basis: summed(lambda block: block.T @ (block @ basis)),
            samples,
            count,
            settings.seed,
        )
    values, vectors = np.maximum(values[::-1][:count], 0), vectors[:, ::-1][:, :count]
    values[values < values[0] * 1e-6] = 0
    vectors = vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(len(values))])
    total = samples * sum(scaling.variance.sum() for scaling in scalings)
    return np.pad(vectors * np.sqrt(values), ((0, 0), (0, count - len(values)))), np.pad(
        ratio(values, total), (0, count - len(values))
    )


def _block_krylov(
    multiply: Callable[[Floats], Floats], size: int, count: int, seed: int
) -> tuple[Floats, Floats]:
    """The leading eigenpairs, in rising order, from one product with the matrix per pass."""
    basis, images, width = np.empty((size, 0)), np.empty((size, 0)), count + _SPARE_DIRECTIONS
    fresh: Floats = np.random.default_rng(seed).standard_normal((size, width))
    for _ in range(_MOST_PASSES):
        basis = np.hstack([basis, np.linalg.qr(np.hstack([basis, fresh]))[0][:, -width:]])
        fresh = multiply(basis[:, -width:].astype(np.float32))
        images = np.hstack([images, fresh])
        values, mixes = (each[..., -count:] for each in np.linalg.eigh(basis.T @ images))
        errors = np.linalg.norm(images @ mixes - basis @ mixes * values, axis=0)
        if (errors <= _TOLERANCE * np.maximum(values, _TOLERANCE * values[-1])).all():
            break
    return values, basis @ mixes
