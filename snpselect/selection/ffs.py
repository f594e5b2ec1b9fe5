"""Frequency selection: the markers that most runs chose."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.arrays import Floats, Ints, MarkerRows
from snpselect.core.markers import numbers, positions_in
from snpselect.core.messages import SnpselectError, listing
from snpselect.core.selection import Run, Selection

# So that a frequency which equals its limit on paper passes.
_SLACK = 1e-9
_FREQUENCIES_SHOWN = 10


def by_frequency(upstream: Sequence[Selection], min_frequency: float, union: bool) -> Selection:
    """Count within each recipe (seeds aside), then join the recipes' lists."""
    markers = _shared_markers(upstream)
    sources = [selection.on(markers) for selection in upstream]
    _require_whole(sources)
    by_recipe: dict[str, list[Run]] = defaultdict(list)
    for source in sources:
        by_recipe[source.recipe.key(seeds=False) if source.recipe else ""] += source.runs
    runs = [run for key in sorted(by_recipe) for run in by_recipe[key]]

    chosen = np.unique(np.concatenate([run.markers for run in runs]))
    shares = np.array([_times(own, len(markers))[chosen] / len(own) for own in by_recipe.values()])
    frequency = shares.max(axis=0) if union else shares.min(axis=0)
    order = _best_first(chosen, frequency, runs, markers)
    kept = order[frequency[order] >= min_frequency - _SLACK]

    levels, counts = np.unique(frequency[frequency > 0], return_counts=True)
    histogram = {"frequencies": levels.tolist(), "markers": counts.tolist(), "bar": min_frequency}
    details: dict[str, object] = {"frequencies": histogram}
    if not len(kept):
        details["why_empty"] = _why_empty(frequency, min_frequency)
    samples = np.unique(np.concatenate([run.samples for run in runs]))
    seen = np.unique(np.concatenate([run.seen for run in runs]))
    splits = {np.sort(run.samples).tobytes(): run.samples for run in runs if len(run.samples)}
    merged = tuple(splits[key] for key in sorted(splits))
    run = Run(1, chosen[kept], frequency[kept], samples, seen, merged, details)
    return Selection(markers, (run,), groups=upstream[0].groups)


def _times(runs: Sequence[Run], markers: int) -> Ints:
    return np.bincount(np.concatenate([run.markers for run in runs]), minlength=markers)


def _best_first(chosen: MarkerRows, frequency: Floats, runs: list[Run], markers: pa.Table) -> Ints:
    """Ties go to the marker chosen most often in all, then the best placed, then by name."""
    places = np.zeros(len(markers))
    for run in runs:
        places[run.markers] += np.arange(len(run.markers))
    by_name = numbers(pc.rank(markers["marker"].take(chosen)))
    return np.lexsort((by_name, places[chosen], -_times(runs, len(markers))[chosen], -frequency))


def _shared_markers(upstream: Sequence[Selection]) -> pa.Table:
    tables = [selection.markers for selection in upstream]
    if all(table is tables[0] for table in tables):
        return tables[0]
    joined = pa.concat_tables(tables, promote_options="default").combine_chunks()
    return joined.take(positions_in(joined, pc.unique(joined["marker"])))


def _require_whole(sources: Sequence[Selection]) -> None:
    """Every run of every recipe must be here, once."""
    by_recipe: dict[str, list[Selection]] = defaultdict(list)
    for source in sources:
        if source.recipe:
            by_recipe[source.recipe.key()].append(source)
    for parts in by_recipe.values():
        assert parts[0].recipe
        names = listing(part.name for part in parts)
        expected = parts[0].recipe.runs
        if any(part.recipe != parts[0].recipe for part in parts):
            raise SnpselectError(
                f"{names} are runs of one recipe on different data or labels. Make them again."
            )
        held = Counter(run.number for part in parts for run in part.runs)
        if repeated := sorted(number for number, times in held.items() if times > 1):
            raise SnpselectError(
                f"{names}: run {', '.join(map(str, repeated))} is repeated. Give each run once."
            )
        if absent := sorted(set(range(1, expected + 1)) - set(held)):
            raise SnpselectError(
                f"{names}: run {', '.join(map(str, absent))} of {expected} is missing. "
                "Make it with --run N, and add its file."
            )


def _why_empty(frequency: Floats, min_frequency: float) -> str:
    levels = np.unique(frequency[frequency > 0])[::-1][:_FREQUENCIES_SHOWN]
    offers = ", ".join(
        f"{np.floor(level * 1000 + _SLACK) / 1000:g} keeps {(frequency >= level).sum():,}"
        for level in levels
    )
    advice = (
        f"A lower --min-frequency would do: {offers}." if offers else "The inputs share no marker."
    )
    return f"no marker was chosen in {min_frequency:g} of the runs. {advice}"
