"""The table that featureCounts writes."""

from pathlib import PurePosixPath

from snpselect.core.dataset import Dataset
from snpselect.io.assembly import Request, assemble_grid, read_under_header
from snpselect.io.format import Format
from snpselect.io.tables.lines import Text
from snpselect.io.tables.sheet import split_line

_FEATURE_COLUMNS = 6


def read_feature_counts(request: Request) -> Dataset:
    text = Text(request.path)
    while (line := text.pop() or "").startswith("#"):
        pass
    header = split_line(line, "\t")
    paths = header[_FEATURE_COLUMNS:]
    short = [PurePosixPath(path).name.removesuffix(".bam").removesuffix(".sam") for path in paths]
    if len(set(short)) == len(short) and request.known.samples.isdisjoint(paths):
        header[_FEATURE_COLUMNS:] = short
    return assemble_grid(request.path, read_under_header(request, text, header, _FEATURE_COLUMNS))


FEATURE_COUNTS = Format(
    "featureCounts output",
    read_feature_counts,
    first_line=r"# Program:featureCounts|Geneid\tChr\tStart\tEnd\tStrand\tLength",
)
