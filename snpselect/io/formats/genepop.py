"""Genepop: a title, the loci, then samples under `pop` lines."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snpselect.core.arrays import MarkerRows
from snpselect.core.atomic import Outputs
from snpselect.core.dataset import Dataset
from snpselect.core.markers import COMPLEMENT, haploid, numbers
from snpselect.core.messages import SnpselectError, counted, notice, warn
from snpselect.core.segments import Segments
from snpselect.io.assembly import assemble_parsed
from snpselect.io.exports import alleles_by_sample, safe_names, sites_of, write_lines
from snpselect.io.format import Format
from snpselect.io.many_alleles import ploidy_of
from snpselect.io.request import Request
from snpselect.io.tables.alleles import AlleleCodes
from snpselect.io.tables.codings import Letters
from snpselect.io.tables.lines import Text
from snpselect.io.tables.sheet import Cells
from snpselect.io.tables.text_file import BLOCK_CHARACTERS

_GENEPOP_NUMBERS = {"A": 1, "C": 2, "G": 3, "T": 4}
_LOOKAHEAD_LINES = 100_000


def is_pop_line(line: str) -> bool:
    return len(line) < 100 and line.strip(" \t,;\x1f").lower() == "pop"


def read_genepop(request: Request) -> Dataset:
    path = request.path
    lines = request.text.numbered()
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

    coding = Letters(request.settings, True, AlleleCodes(request.settings.missing))
    coding.rows.spill = request.spill
    samples = []
    populations = []
    block = list[str]()
    first_lines = list[int]()
    diploid, called = np.zeros((2, len(loci)), bool)

    def flush() -> None:
        cells = pa.array(block, pa.string())
        # Two or three digits are one allele: a haploid call.
        short = pc.less(pc.binary_length(cells), 4)
        calls = pc.if_else(short, pc.binary_repeat(cells, 2), cells)
        pairs, unfit = coding.decode(Cells(calls, len(loci), np.array(first_lines)))
        if unfit.any():
            row, locus = divmod(int(unfit.argmax()), len(loci))
            raise SnpselectError(
                f"{path}, line {first_lines[row]}, locus {loci[locus]!r}: "
                f"{block[unfit.argmax()][:40]!r} is not a genotype. Correct it."
            )
        diploid[:] |= (~numbers(short).reshape(-1, len(loci)) & pairs.any(axis=2)).any(axis=0)
        called[:] |= pairs.any(axis=(0, 2))
        coding.add(pairs)
        block.clear()
        first_lines.clear()

    for population, name, calls, number in _samples(lines, len(loci), path):
        if len(block) * 4 > BLOCK_CHARACTERS:
            flush()
        samples.append(name)
        populations.append(population)
        first_lines.append(number)
        block += calls
    if block:
        flush()
    # By Genepop's convention a population takes the name of its last sample.
    last = dict(zip(populations, samples, strict=True))
    unique = len(set(last.values())) == len(last) and all(last.values())
    labels = [last[population] if unique else f"pop{population}" for population in populations]
    return assemble_parsed(
        path,
        coding.finish(path),
        _distinct(samples, labels, path),
        loci,
        ploidy_of(called & ~diploid),
        {"label": labels, "population": labels},
    )


def _samples(
    lines: Iterator[tuple[int, str]], loci: int, path: Path
) -> Iterator[tuple[int, str, list[str], int]]:
    """Population, name, calls and first line. A sample's calls may run on over several."""
    population = 1
    name = None
    calls = list[str]()
    first_line = 0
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
            (name, line) = line.split(",", 1)
            first_line = number
        calls += line.split()
        if len(calls) > loci:
            break
        if len(calls) == loci:
            yield population, name.strip(), calls, first_line
            name = None
            calls = []
    if name is not None:
        raise SnpselectError(
            f"{path}, line {first_line}: sample {name.strip()!r} has {len(calls):,} calls for "
            f"{loci:,} loci. Is the file truncated?"
        )


def _distinct(names: list[str], labels: list[str], path: Path) -> list[str]:
    """Genepop lets names repeat, as when each sample bears its population's, or be left out."""
    names = [name or label for name, label in zip(names, labels, strict=True)]
    times = Counter(names)
    if len(times) == len(names):
        return names
    # Where most repeat, a name that happens not to is numbered like the rest.
    counters = {name: count(1) for name in times if times[name] > 1 or 2 * len(times) <= len(names)}
    repeated = counted(sum(times[name] for name in counters), "sample")
    notice(f"{path}: names repeat or are blank, so {repeated} get a number (NAME_1, NAME_2).")
    return [f"{name}_{next(counters[name])}" if name in counters else name for name in names]


def write_genepop(outputs: Outputs, path: Path, dataset: Dataset, markers: MarkerRows) -> None:
    """A population per class, and one for unlabelled samples. A, C, G and T are 01 to 04."""
    sites = sites_of(dataset, markers)
    codes = [_genepop_alleles(site.alleles) for site in sites]
    renumbered = sum(len(site.alleles) > 2 and not _keeps_names(site.alleles) for site in sites)
    if renumbered:
        warn(
            f"Genepop has only numbers, so at {counted(renumbered, 'locus')} the alleles are "
            "numbered as this data lists them. Another export may number them otherwise."
        )
    digits = 2 if max(map(max, codes)) < 100 else 3
    spelled = np.array([f"{code:0{digits}}" for own in codes for code in (*own, 0)], object)
    starts = Segments(np.array([len(own) + 1 for own in codes])).starts
    ends = np.append(starts[1:], len(spelled)) - 1
    diploid = ~haploid(dataset.markers.take(markers))
    samples = safe_names(dataset.samples, "sample IDs", r"[,\n]")
    order = np.argsort(dataset.labels.astype(str), kind="stable")

    def lines() -> Iterable[str]:
        yield "snpselect panel. Populations: " + "; ".join(
            label or "(unlabelled)" for label in dict.fromkeys(dataset.labels[order])
        )
        yield from safe_names((site.name for site in sites), "marker names", ",")
        last = None
        for row, alleles in zip(order, alleles_by_sample(dataset, markers, order), strict=True):
            if dataset.labels[row] != last:
                last = dataset.labels[row]
                yield "Pop"
            first, second = spelled[np.where(alleles < 0, ends, starts + alleles)]
            yield f"{samples[row]} , " + " ".join(first + np.where(diploid, second, ""))

    write_lines(outputs, path, lines())


def _keeps_names(alleles: Sequence[str | None]) -> bool:
    sizes = all(re.fullmatch(r"[1-9]\d{0,2}", allele or "1") for allele in alleles)
    return bool(sizes and alleles[0]) or all(allele in COMPLEMENT for allele in alleles)


def _genepop_alleles(alleles: Sequence[str | None]) -> list[int]:
    """Sizes stay as they are. Haplotypes are numbered in the order of `ref` and `alt`."""
    if _keeps_names(alleles):
        return [_GENEPOP_NUMBERS.get(allele or "") or int(allele or 0) for allele in alleles]
    if len(alleles) > 2:
        return list(range(1, len(alleles) + 1))
    first = _GENEPOP_NUMBERS.get(alleles[0] or "", 1)
    return [first, 2 if first == 1 else 1]


def _is_genepop(opening: list[str], text: Text) -> bool:
    """It shows itself only after its loci, which come one to a line or all in one."""
    lines = opening
    if len(opening) > 3 and not any(
        re.search(r"[,;\t\x1f]|( \S+){3}", line.strip()) for line in opening[2:]
    ):
        lines = text.peek(_LOOKAHEAD_LINES)
    return any(map(is_pop_line, lines))


GENEPOP = Format(
    "Genepop",
    read_genepop,
    suffixes=(".gen", ".genepop"),
    recognises=_is_genepop,
    write=write_genepop,
    export_suffix=".gen",
)
