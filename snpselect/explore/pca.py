"""Principal components of all markers, beside those of the selected ones."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from snpselect.core.arrays import Floats, Ints, MarkerRows, ratio, spans
from snpselect.core.context import Context
from snpselect.core.dataset import Dataset
from snpselect.core.locus_type import features_of
from snpselect.core.messages import SnpselectError
from snpselect.core.result import Result, with_caveats
from snpselect.core.selection import Selection
from snpselect.core.settings.values import ScaleSettings
from snpselect.core.view import view_of
from snpselect.loci.features import Scaling

# Up to here the samples × samples matrix is cheaper than iterating.
_EXACT_SAMPLES = 1500
# Only components that are noise need more than a few passes to reach the tolerance.
_TOLERANCE = 1e-3
_MOST_PASSES = 12
_SPARE_DIRECTIONS = 20
# Partial sums are added in a fixed order, so threads don't change the result.
_STRIPES = 8


@with_caveats
def principal_components(
    dataset: Dataset,
    selection: Selection | None,
    settings: ScaleSettings,
    count: int,
    seed: int,
    context: Context,
) -> Result:
    """Every sample takes part, labelled or not. Of several runs, the markers that any chose."""
    sets: dict[str, Ints] = {"all": np.arange(dataset.n_markers)}
    if selection:
        runs = selection.on(dataset.markers, dataset.name).runs
        sets["selected"] = np.unique(np.concatenate([run.markers for run in runs]))
    if len(dataset.samples) < 3 or not all(map(len, sets.values())):
        raise SnpselectError(f"{dataset.name}: PCA needs three samples and a marker.")
    dataset.loci.state_transform(
        dataset.loci.learn_transform(dataset, np.arange(len(dataset.samples)), settings)
    )
    named = [dataset.parents.get(label) for label in dataset.labels]
    parents = {"parent": pa.array(named, pa.string())} if dataset.parents else {}
    tables = []
    about = {}
    for name, markers in sets.items():
        scores, explained = _components(dataset, markers, settings, count, seed, context)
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
                    **parents,
                }
            )
        )
    return Result("pca", pa.concat_tables(tables), about=about)


def _components(
    dataset: Dataset,
    markers: MarkerRows,
    settings: ScaleSettings,
    count: int,
    seed: int,
    context: Context,
) -> tuple[Floats, Floats]:
    """Scores (samples × components), and each component's share of the variance."""
    samples = len(dataset.samples)
    view = features_of(view_of(dataset, markers, np.arange(samples), settings)).view
    markers = view.markers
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

    total = samples * sum(scaling.variance.sum() for scaling in scalings)
    if samples <= _EXACT_SAMPLES:
        values, vectors = np.linalg.eigh(summed(lambda block: block.T @ block))
    else:

        def multiply(basis: Floats) -> Floats:
            return summed(lambda block: block.T @ (block @ basis))

        values, vectors = _block_krylov(multiply, samples, count, seed)
    scores, values = _leading(values, vectors, count)
    return scores, ratio(values, total)


def _leading(values: Floats, vectors: Floats, count: int) -> tuple[Floats, Floats]:
    """Scores and eigenvalues, largest first. Components past the data's rank are zero."""
    order = np.argsort(values, kind="stable")[::-1][:count]
    values = np.maximum(values[order], 0)
    values[values < values[0] * 1e-6] = 0
    vectors = vectors[:, order]
    signs = np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(len(values))])
    padding = (0, count - len(values))
    return np.pad(vectors * signs * np.sqrt(values), ((0, 0), padding)), np.pad(values, padding)


def _block_krylov(
    multiply: Callable[[Floats], Floats], size: int, count: int, seed: int
) -> tuple[Floats, Floats]:
    """The leading eigenpairs, in rising order, from one product with the matrix per pass.

    On 10,000 × 50,000 genotypes, `pca` takes 4.1 s with this and 5.1 s with SciPy's LOBPCG.
    """
    basis = np.empty((size, 0))
    images = np.empty((size, 0))
    width = count + _SPARE_DIRECTIONS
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
