"""`ffs`: keep the markers that most runs chose."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.data.arrays import Floats
from snpselect.data.markers import numbers, positions_in
from snpselect.data.selection import Run, Selection
from snpselect.messages import SnpselectError, listing
from snpselect.settings.context import Context
from snpselect.settings.steps import FfsSettings

_SLACK = 1e-9
_FREQUENCIES_SHOWN = 10


def ffs(
    dataset: object, upstream: Sequence[Selection], settings: FfsSettings, context: Context
) -> Selection:
    """Count within each recipe (seeds aside), then join the recipes' lists."""
    markers = _shared_markers(upstream)
    sources = [selection.on(markers) for selection in upstream]
    _require_whole(sources)
    families: dict[str, list[Run]] = defaultdict(list)
    for source in sources:
        families[source.recipe.key(seeds=False) if source.recipe else ""] += source.runs
    runs = [run for key in sorted(families) for run in families[key]]

    chosen = np.unique(np.concatenate([run.markers for run in runs]))
    shares = np.array(
        [
            np.bincount(np.concatenate([run.markers for run in family]), minlength=len(markers))[
                chosen
            ]
            / len(family)
            for family in families.values()
        ]
    )
    frequency = shares.max(axis=0) if settings.combine == "union" else shares.min(axis=0)
    # Ties go to the marker chosen most often in all, then the best placed, then by name.
    times, places = np.zeros((2, len(markers)))
    for run in runs:
        times[run.markers] += 1
        places[run.markers] += np.arange(len(run.markers))
    by_name = numbers(pc.rank(markers["marker"].take(chosen)))
    order = np.lexsort((by_name, places[chosen], -times[chosen], -frequency))
    kept = order[frequency[order] >= settings.min_frequency - _SLACK]

    levels, counts = np.unique(frequency[frequency > 0], return_counts=True)
    details: dict[str, object] = {
        "frequencies": {
            "frequencies": levels.tolist(),
            "markers": counts.tolist(),
            "bar": settings.min_frequency,
        }
    }
    if not len(kept):
        details["why_empty"] = _why_empty(frequency, settings)
    samples = np.unique(np.concatenate([run.samples for run in runs]))
    seen = np.unique(np.concatenate([run.seen for run in runs]))
    splits = {np.sort(run.samples).tobytes(): run.samples for run in runs if len(run.samples)}
    merged = Run(
        1,
        chosen[kept],
        frequency[kept],
        samples,
        seen,
        tuple(splits[key] for key in sorted(splits)),
        details,
    )
    return Selection(markers, (merged,), groups=upstream[0].groups)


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
        names, expected = listing(part.name for part in parts), parts[0].recipe.runs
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


def _why_empty(frequency: Floats, settings: FfsSettings) -> str:
    levels = np.unique(frequency[frequency > 0])[::-1][:_FREQUENCIES_SHOWN]
    offers = ", ".join(
        f"{np.floor(level * 1000 + _SLACK) / 1000:g} keeps {(frequency >= level).sum():,}"
        for level in levels
    )
    advice = (
        f"A lower --min-frequency would do: {offers}." if offers else "The inputs share no marker."
    )
    return f"no marker was chosen in {settings.min_frequency:g} of the runs. {advice}"
