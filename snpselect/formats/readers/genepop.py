"""Genepop: a title, the loci, then samples under `pop` lines."""

from collections import Counter
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from snpselect.data.dataset import Dataset
from snpselect.formats.assembly import Request, assemble_built
from snpselect.formats.tables.lines import BLOCK_CHARACTERS, Text
from snpselect.formats.tables.matrices import LetterMatrix
from snpselect.formats.tables.values import BadCellError
from snpselect.messages import SnpselectError, notice


def is_pop_line(line: str) -> bool:
    return len(line) < 100 and line.strip().lower() == "pop"


def read_genepop(request: Request) -> Dataset:
    path, lines = request.path, Text(request.path).numbered()
    loci: list[str] = []
    for number, line in lines:
        if is_pop_line(line) and number > 1:
            break
        if number > 1:  # The first line is the title, even when it is empty.
            loci += filter(None, map(str.strip, line.split(",")))
    else:
        raise SnpselectError(f"{path} is not a Genepop file: it has no 'pop' line.")
    if not loci:
        raise SnpselectError(f"{path} names no loci between its title line and the first 'pop'.")

    builder = LetterMatrix(True, request.settings, 1)
    samples, populations, block = [], [], list[str]()

    def flush() -> None:
        cells = pa.array(block, pa.string())
        # Two or three digits are one allele: a haploid call.
        calls = pc.if_else(pc.less(pc.binary_length(cells), 4), pc.binary_repeat(cells, 2), cells)
        try:
            builder.add(builder.decode(calls, len(block) // len(loci)))
        except BadCellError as error:
            raise SnpselectError(f"{path}: {error.cell[:40]!r} {error.problem}.") from None
        block.clear()

    for population, name, calls in _samples(lines, len(loci), path):
        if len(block) * 4 > BLOCK_CHARACTERS:
            flush()
        samples.append(name)
        populations.append(population)
        block += calls
    if block:
        flush()
    # By Genepop's convention a population takes the name of its last sample.
    last = dict(zip(populations, samples, strict=True))
    unique = len(set(last.values())) == len(last) and all(last.values())
    labels = [last[population] if unique else f"pop{population}" for population in populations]
    return assemble_built(
        path,
        builder.finish(path),
        _distinct(samples, path),
        loci,
        {},
        {"label": labels, "population": labels},
    )


def _samples(
    lines: Iterator[tuple[int, str]], loci: int, path: Path
) -> Iterator[tuple[int, str, list[str]]]:
    """A sample's calls may run on over several lines."""
    population, name, calls, first_line = 1, None, list[str](), 0
    for number, line in lines:
        if name is not None and (is_pop_line(line) or "," in line):
            break
        if is_pop_line(line):
            population += 1
            continue
        if name is None:
            if "," not in line:
                raise SnpselectError(
                    f"{path}, line {number}: a sample's ID should be followed by a comma."
                )
            (name, line), first_line = line.split(",", 1), number
        calls += line.split()
        if len(calls) > loci:
            break
        if len(calls) == loci:
            yield population, name.strip(), calls
            name, calls = None, []
    if name is not None:
        raise SnpselectError(
            f"{path}, line {first_line}: sample {name.strip()!r} has {len(calls):,} calls for "
            f"{loci:,} loci. Is the file truncated?"
        )


def _distinct(names: list[str], path: Path) -> list[str]:
    """Genepop lets every sample of a population bear that population's name."""
    times = Counter(names)
    if 2 * len(times) > len(names):
        return names
    notice(f"{path}: sample names repeat throughout, so each gets a number (NAME_1, NAME_2).")
    counters = {name: count(1) for name in times}
    return [f"{name}_{next(counters[name])}" for name in names]
