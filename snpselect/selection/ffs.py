"""Frequency selection: the markers that most runs chose."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.arrays import Floats, Ints, MarkerRows, best_first
from snpselect.core.markers import numbers, positions_in
from snpselect.core.messages import SnpselectError, listing, remark, warn
from snpselect.core.places import Places, Spacing
from snpselect.core.selection import Run, Selection

# So that a frequency which equals its limit on paper passes.
_SLACK = 1e-9
_FREQUENCIES_SHOWN = 10
# To take the place of one in the most typical run, a marker needs so many more of the votes.
_INCUMBENCY = 1 / 3


class VoteRule(NamedTuple):
    min_frequency: float | None
    size: int | None
    union: bool


def by_frequency(upstream: Sequence[Selection], rule: VoteRule) -> Selection:
    """Count within each recipe (seeds aside), then join the recipes' lists."""
    markers = _shared_markers(upstream)
    sources = [selection.on(markers) for selection in upstream]
    _require_whole(sources)
    by_recipe: dict[str, list[Run]] = defaultdict(list)
    for source in sources:
        by_recipe[source.recipe.key(seeds=False) if source.recipe else ""] += source.runs
    runs = [run for key in sorted(by_recipe) for run in by_recipe[key]]
    chosen = np.unique(np.concatenate([run.markers for run in runs]))

    def frequency_in_first(places: int | None) -> Floats:
        shares = [
            _times(own, len(markers), places)[chosen] / len(own) for own in by_recipe.values()
        ]
        return np.asarray(np.max(shares, axis=0) if rule.union else np.min(shares, axis=0))

    frequency = frequency_in_first(None)
    eligible = (frequency > 0) & (frequency >= (rule.min_frequency or 0) - _SLACK)
    places = rule.size if all(_has_panels_of(rule.size, source) for source in sources) else None
    if places:
        frequency = frequency_in_first(places)
    order = _best_first(chosen, frequency, runs, markers)
    order = order[eligible[order]]
    if distance := min(map(_min_distance, sources)):
        order = order[Spacing(Places.of(markers), distance).kept_in_turn(chosen[order])]
    voters = [np.searchsorted(chosen, run.markers[:places]) for run in runs if len(run.markers)]
    if rule.min_frequency or not voters or (rule.size and not places):
        kept = order[: rule.size]
    else:
        kept = _consensus(order, frequency, voters, rule.size)
    if len(runs) == 1:
        remark("There is only one run, and so no vote. Give --runs to the chain's first step.")

    details: dict[str, object] = {"frequencies": _histogram(frequency, kept, rule)}
    if not len(kept):
        details["why_empty"] = _why_empty(frequency_in_first(None), rule.min_frequency)
    elif len(kept) < (rule.size or 0):
        warn(
            f"The runs offer fewer than {rule.size:,} markers, so the panel is smaller. Keep more "
            "of the ranking, as with `cutoff --size N`."
        )
    samples = np.unique(np.concatenate([run.samples for run in runs]))
    seen = np.unique(np.concatenate([run.seen for run in runs]))
    splits = {np.sort(run.samples).tobytes(): run.samples for run in runs if len(run.samples)}
    merged = tuple(splits[key] for key in sorted(splits))
    run = Run(1, chosen[kept], frequency[kept], samples, seen, merged, details)
    return Selection(markers, (run,), groups=upstream[0].groups)


def _min_distance(source: Selection) -> int:
    """Runs that each keep their markers apart may not agree on which to keep."""
    steps = source.recipe.walk() if source.recipe else ()
    return max((getattr(step.settings, "min_distance", 0) for step in steps), default=0)


def _has_panels_of(size: int | None, source: Selection) -> bool:
    """Whether the first so many markers of each run do every job that so many can."""
    if not size or not source.recipe:
        return False
    searched = [getattr(search, "size", None) for search in source.recipe.last_searches()]
    fitting = bool(searched) and all(each and each <= size for each in searched)
    return source.recipe.conditional or fitting


def _consensus(order: Ints, frequency: Floats, runs: Sequence[Ints], size: int | None) -> Ints:
    """The most frequent markers, and those of the most typical run.

    Runs share their votes among markers that do the same job, and then none of those is frequent.
    Each run has one of them, so with a whole run no job is left undone.
    """
    usual = int(np.median([len(run) for run in runs]))
    places = np.full(len(frequency), len(order))
    places[order] = np.arange(len(order))

    def typicality(run: Ints) -> tuple[float, list[int]]:
        """Places break ties, so the order of the files does not matter."""
        return float(round(frequency[run].mean(), 9)), (-np.sort(places[run])).tolist()

    typical = np.isin(order, max((run for run in runs if len(run) >= usual), key=typicality))
    if not size:
        return order[typical | (np.arange(len(order)) < usual)]
    return order[np.sort(best_first(frequency[order] + _INCUMBENCY * typical)[:size])]


def _histogram(frequency: Floats, kept: Ints, rule: VoteRule) -> dict[str, object]:
    levels, counts = np.unique(frequency[frequency > 0], return_counts=True)
    return {
        "frequencies": levels.tolist(),
        "markers": counts.tolist(),
        "bar": rule.min_frequency,
        "kept": (frequency[kept] == levels[:, None]).sum(axis=1).tolist(),
    }


def _times(runs: Sequence[Run], markers: int, places: int | None = None) -> Ints:
    return np.bincount(np.concatenate([run.markers[:places] for run in runs]), minlength=markers)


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


def _why_empty(frequency: Floats, min_frequency: float | None) -> str:
    levels = np.unique(frequency[frequency > 0])[::-1][:_FREQUENCIES_SHOWN]
    offers = ", ".join(
        f"{np.floor(level * 1000 + _SLACK) / 1000:g} keeps {(frequency >= level).sum():,}"
        for level in levels
    )
    if not offers:
        return "the inputs share no marker."
    return (
        f"no marker was chosen in {min_frequency:g} of the runs. "
        f"A lower --min-frequency would do: {offers}."
    )
