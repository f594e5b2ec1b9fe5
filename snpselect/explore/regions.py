"""A panel as the intervals of a BED file, for amplicon design."""

from pathlib import Path

import numpy as np

from snpselect.core.arrays import MarkerRows
from snpselect.core.dataset import Dataset
from snpselect.core.messages import SnpselectError, counted, listing
from snpselect.core.places import places_for
from snpselect.explore.flanks import require_same_genome, sites_of
from snpselect.io.exports import in_genome_order, safe_names


def region_lines(dataset: Dataset, rows: MarkerRows, fasta: Path | None, flank: int) -> list[str]:
    """From zero and half open. With a genome, they have its names, and end where it does."""
    places = places_for(dataset, "--format bed")
    if len(unplaced := rows[~places.known[rows]]):
        names = dataset.markers["marker"].take(unplaced).to_pylist()
        raise SnpselectError(
            f"{counted(len(names), 'marker')} with no position ({listing(names)}) can't be in a "
            "BED file. Replace them with `panel --refill` and --failed."
        )
    rows = in_genome_order(dataset, rows)
    table = dataset.markers.take(rows)
    chromosomes = table["chromosome"].to_pylist()
    positions = np.array(table["position"].to_pylist())
    ends = positions + (places.ends - places.starts)[rows] + flank
    if fasta:
        sites = sites_of(dataset, rows, fasta, 0)
        require_same_genome(dataset, rows, sites, fasta)
        chromosomes = [sites[row].chromosome for row in rows.tolist()]
        ends = np.minimum(ends, np.array([sites[row].length for row in rows.tolist()]))
    starts = np.maximum(positions - 1 - flank, 0)
    names = safe_names(table["marker"].to_pylist(), "marker")
    columns = safe_names(chromosomes, "chromosome"), starts, ends, names
    return ["\t".join(map(str, cells)) for cells in zip(*columns, strict=True)]
