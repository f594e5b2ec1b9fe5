"""Reading any supported data file: which reader, and which files it needs."""

import re
from collections.abc import Callable, Set
from dataclasses import replace
from pathlib import Path

from snpselect.data.dataset import Dataset
from snpselect.formats.assembly import Request
from snpselect.formats.export_records import EXPORT, with_export_record
from snpselect.formats.files import plain_suffix, reading
from snpselect.formats.labels import with_labels
from snpselect.formats.marker_map import with_marker_map
from snpselect.formats.readers.arff import read_arff
from snpselect.formats.readers.arrays import read_h5ad
from snpselect.formats.readers.expression_text import read_feature_counts, read_gct, read_geo
from snpselect.formats.readers.final_report import read_final_report
from snpselect.formats.readers.genepop import is_pop_line, read_genepop
from snpselect.formats.readers.hapmap import read_hapmap
from snpselect.formats.readers.pgen import read_pgen
from snpselect.formats.readers.plink import read_bed, read_ped, read_raw
from snpselect.formats.readers.stored import read_stored
from snpselect.formats.readers.table import read_table
from snpselect.formats.readers.vcf import read_vcf
from snpselect.formats.records import file_digest, is_parquet, read_record, record_kind, sidecar
from snpselect.formats.sample_files import SampleFile
from snpselect.formats.tables.layout import Known
from snpselect.formats.tables.lines import WORKBOOK_SUFFIXES, Text
from snpselect.messages import SnpselectError, collecting
from snpselect.settings.inputs import InputSettings

Reader = Callable[[Request], Dataset]

BY_SUFFIX: dict[str, Reader] = {
    ".bed": read_bed,
    ".ped": read_ped,
    ".raw": read_raw,
    ".pgen": read_pgen,
    ".vcf": read_vcf,
    ".bcf": read_vcf,
    ".gen": read_genepop,
    ".genepop": read_genepop,
    ".gct": read_gct,
    ".arff": read_arff,
    ".h5ad": read_h5ad,
}
# For .txt, .csv and the like: how the first line starts.
BY_FIRST_LINE: dict[str, Reader] = {
    r"##fileformat=VCF": read_vcf,
    r"\W?\[Header\]|.*Allele1\W+(Top|Forward|Plus|AB)\b": read_final_report,
    r"\W?rs#?\W+alleles\W+chrom": read_hapmap,
    r"\W?!(Series|Sample)_": read_geo,
    r"# Program:featureCounts|Geneid\tChr\tStart\tEnd\tStrand\tLength": read_feature_counts,
    r"#1\.[23]\s*$": read_gct,
    r"FID\s+IID\s+PAT\s+MAT\s+SEX\s+PHENOTYPE": read_raw,
}
# Sets of files that share a stem; the first is the one that its reader takes.
FILE_SETS = ((".bed", ".bim", ".fam"), (".pgen", ".pvar", ".pvar.zst", ".psam"), (".ped", ".map"))
_GENEPOP_LOOKAHEAD = 100_000


def main_file(path: Path) -> Path:
    """A PLINK set can be named by any of its files, or by their stem."""
    for suffixes in FILE_SETS:
        if path.suffix in suffixes[1:]:
            return path.with_suffix(suffixes[0])
        if not path.is_file() and (whole := Path(f"{path}{suffixes[0]}")).is_file():
            return whole
    return path


def data_files(path: Path, settings: InputSettings) -> list[Path]:
    """Every file that reading `path` depends on."""
    path = main_file(path)
    siblings = [
        path.with_suffix(suffix)
        for suffixes in FILE_SETS
        if path.suffix == suffixes[0]
        for suffix in suffixes[1:]
    ]
    extras = [settings.labels, settings.groups, settings.marker_map]
    return [path, *filter(Path.exists, [*siblings, sidecar(path)]), *filter(None, extras)]


def read_dataset(
    path: Path, settings: InputSettings, known_markers: Set[str] = frozenset()
) -> Dataset:
    with collecting() as caveats:
        dataset = _read_dataset(main_file(path), settings, known_markers)
        caveats.update(dataset.caveats)
    files = {"labels", "groups", "marker_map"}
    read_with = settings.model_dump(mode="json", exclude_defaults=True, exclude=files)
    return replace(dataset, caveats=caveats.ordered(), read_with=read_with)


def _read_dataset(path: Path, settings: InputSettings, known_markers: Set[str]) -> Dataset:
    labels = SampleFile.read(settings.labels) if settings.labels else None
    known = Known(labels.cells if labels else frozenset(), known_markers)
    with reading(path):
        if path.exists() and not path.is_file():
            raise SnpselectError(
                f"{path} is not a plain file. Data can't come from a folder or a pipe."
            )
        dataset = _reader_for(path)(Request(path, settings, known))
    if settings.kind not in (None, dataset.kind):
        raise SnpselectError(f"{path} holds {dataset.kind}, by its format. Leave out --kind.")
    if settings.marker_map:
        dataset = with_marker_map(dataset, settings.marker_map)
    return with_labels(with_export_record(dataset, path), labels, settings, known_markers)


def _reader_for(path: Path) -> Reader:
    if reader := BY_SUFFIX.get(plain_suffix(path)):
        return reader
    record = read_record(path)
    kind = record_kind(record)
    if is_parquet(path) or path.suffix.lower() in WORKBOOK_SUFFIXES:
        return read_stored if kind else read_table
    if record and kind != EXPORT and record.get("file_digest") in (None, file_digest(path)):
        raise SnpselectError(f"{path} holds a {kind}, where samples' data is expected.")
    text = Text(path)
    first = "".join(text.peek(1))[:1000]
    for pattern, reader in BY_FIRST_LINE.items():
        if re.match(pattern, first, re.IGNORECASE):
            return reader
    # Genepop shows itself only after its loci, which come one to a line or all in one.
    lines = text.peek(4)
    if len(lines) == 4 and not re.search(r"[,;\t ]", lines[2].strip() + lines[3].strip()):
        lines = text.peek(_GENEPOP_LOOKAHEAD)
    return read_genepop if any(map(is_pop_line, lines)) else read_table
