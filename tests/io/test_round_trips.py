"""Seeded round trips through every reader, and the same files damaged at random."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pytest
import writers
from helpers import genotype_letters, matrix, names, subset, write_csv
from writers import EXPRESSION_WRITERS, GENOTYPE_WRITERS, Calls, Values

import snpselect
from snpselect.io.tables import text_file
from snpselect.loci.biallelic.packing import dosages_of


@pytest.fixture(params=[2**21, 150], ids=["whole", "in-blocks"])
def any_block_size(request, monkeypatch):
    monkeypatch.setattr(text_file, "BLOCK_CHARACTERS", request.param)


def labels_for(samples, folder):
    return write_csv(
        folder / "labels.csv", [["sample", "label"], *([sample, "x"] for sample in samples)]
    )


@pytest.mark.parametrize("write", GENOTYPE_WRITERS)
def test_genotypes_come_back(write, tmp_path, any_block_size):
    for seed in range(8):
        calls = Calls.draw(seed)
        data = snpselect.read(write(calls, tmp_path))
        assert (data.samples.tolist(), names(data), genotype_letters(data)) == (
            calls.samples,
            calls.markers,
            calls.letters,
        )
        snpselect.save(data, tmp_path / "stored.parquet")
        stored = snpselect.read(tmp_path / "stored.parquet")
        assert stored.markers == data.markers and genotype_letters(stored) == calls.letters


@pytest.mark.parametrize(
    "dialect",
    [{}, {"digits": 3, "pop": "POP"}, {"loci_in_a_line": True, "pop": "pop", "gap": "\t"}],
)
def test_genepop_dialects_give_one_matrix(dialect, tmp_path, any_block_size):
    for seed in range(8):
        calls = Calls.draw(seed)
        data = snpselect.read(writers.genepop(calls, tmp_path, **dialect))
        assert [
            [call.translate(str.maketrans("1234", "ACGT")) for call in row]
            for row in genotype_letters(data)
        ] == calls.letters
        assert data.samples.tolist() == calls.samples and len(
            set(zip(data.labels, calls.labels, strict=True))
        ) == len(set(calls.labels))


@pytest.mark.parametrize("write", EXPRESSION_WRITERS)
def test_expression_comes_back(write, tmp_path, any_block_size):
    for seed in range(5):
        values = Values.draw(seed)
        data = snpselect.read(write(values, tmp_path), labels=labels_for(values.samples, tmp_path))
        assert (data.kind, data.samples.tolist(), names(data)) == (
            "expression",
            values.samples,
            values.genes,
        )
        np.testing.assert_allclose(
            matrix(data).T, values.values, rtol=1e-15 if write is writers.workbook else 0
        )
        snpselect.save(data, tmp_path / "stored.parquet")
        stored = snpselect.read(tmp_path / "stored.parquet")
        assert (
            np.array_equal(matrix(stored), matrix(data), equal_nan=True)
            and (stored.labels == data.labels).all()
        )


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("plink", "p.bed"),
        ("vcf", "p.vcf"),
        ("vcf", "p.vcf.gz"),
        ("genepop", "p.gen"),
        ("csv", "p.csv"),
    ],
)
def test_exports_come_back(kind, name, tmp_path):
    for seed in range(4):
        calls = Calls.draw(seed)
        labels = write_csv(
            tmp_path / "l.csv",
            [["sample", "label"], *zip(calls.samples, calls.labels, strict=True)],
        )
        data = snpselect.read(writers.vcf(calls, tmp_path), labels=labels)
        snpselect.export(
            data, snpselect.marker_list(calls.markers[1::2]), tmp_path / name, format=kind
        )
        back = snpselect.read(tmp_path / name)
        assert (back.samples.tolist(), names(back)) == (calls.samples, calls.markers[1::2])
        if kind == "csv":
            assert (
                dosages_of(back, slice(None)) == calls.dosages[1::2]
            ).all() and back.labels.tolist() == calls.labels
        else:
            assert [
                [call.translate(str.maketrans("1234", "ACGT")) for call in row]
                for row in genotype_letters(back)
            ] == calls.letters[1::2]


def damaged(content, random, edits):
    content = bytearray(content)
    for _ in range(edits):
        at, length = (
            int(random.integers(len(content) + 1)) // int(random.choice([1, 1, 8])),
            int(random.choice([1, 1, 3, 40])),
        )
        junk = [
            b"",
            b"\n",
            b",",
            b"\t",
            b" ",
            b'"',
            b"'",
            b"\0",
            b"\xff",
            b"-",
            b"9" * 30,
            b"{",
            b"#",
            b"pop\n",
            b"\r",
            bytes(content[:length]),
        ]
        content[at : at + length if random.random() < 0.9 else None] = junk[
            random.integers(len(junk))
        ]
    return bytes(content)


def shared_start(first, second):
    differences = (at for at, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))


@dataclass
class Damage:
    """The stretch of a file that differs, before and after, widened to whole words."""

    name: str
    old: bytes
    new: bytes

    @classmethod
    def between(cls, name, whole, spoiled):
        start = shared_start(whole, spoiled)
        end = shared_start(whole[start:][::-1], spoiled[start:][::-1])
        if name.endswith(BINARY):
            return cls(name, whole[start : len(whole) - end], spoiled[start : len(spoiled) - end])
        left = re.match(rb"[^\s,]*", whole[:start][::-1])[0][::-1]
        right = re.match(rb"[^\s,]*", whole[len(whole) - end :])[0]
        return cls(
            name, *(left + each[start : len(each) - end] + right for each in (whole, spoiled))
        )

    def cells_in(self, content):
        """The most cells that this much of the file can hold."""
        if self.name.endswith(CHECKSUMMED):
            return 0
        if self.name.endswith(BINARY):
            return 4 * len(content)
        return len(re.split(rb"[\s,]", content))


BINARY = (".bed", ".parquet", ".gz", ".xlsx")
CHECKSUMMED = (".gz", ".xlsx", "stored.parquet")


def alleles_of(data):
    columns = data.markers.to_pydict()
    blank = [None] * data.n_markers
    pairs = zip(columns.get("ref", blank), columns.get("alt", blank), strict=True)
    return dict(zip(names(data), pairs, strict=True))


@lru_cache(2)  # The truth, and the latest reading.
def cells_of(data):
    """By marker and sample: a number, or a call whichever allele is counted, or "" if missing."""
    cells = {}
    rows = data.values(slice(None)).tolist()
    for (marker, (ref, alt)), row in zip(alleles_of(data).items(), rows, strict=True):
        for sample, cell in zip(data.samples, row, strict=True):
            if math.isnan(cell):
                cell = ""
            elif ref or alt:
                cell = "".join(sorted(int(cell) * [alt or "?"] + int(2 - cell) * [ref or "?"]))
            cells[marker, sample] = cell
    return cells


def check_against(truth, data, damage, absence_is_a_value=False):
    """Only the damaged words may read differently: nothing shifts, vanishes or is made up."""
    written = damage.cells_in(damage.new)
    touched = written + damage.cells_in(damage.old)
    lost = {*names(truth), *truth.samples} - {*names(data), *data.samples}
    assert len(lost) <= max(touched, 1), damage  # Parquet's names are outside its checksums.

    # A damaged allele is one word, though it respells its marker's every call.
    alleles = alleles_of(truth)
    respelled = {
        marker for marker, own in alleles_of(data).items() if {*alleles.get(marker, own)} != {*own}
    }
    right = cells_of(truth)
    wrong = {
        key: cell
        for key, cell in cells_of(data).items()
        if right.get(key, cell) != cell and key[0] not in respelled
    }
    allowance = touched if absence_is_a_value else written
    assert len(wrong) + len(respelled) <= allowance, (damage, wrong)
    if truth.kind == "expression" and not damage.name.endswith(BINARY):
        allowed = {"", *numbers_in(damage.new), 0.0 if absence_is_a_value else ""}
        assert set(wrong.values()) <= allowed, (damage, wrong)

    # A sample that loses its label is named in a notice; one that gets another's would not be.
    labels = dict(zip(truth.samples, truth.labels, strict=True))
    pairs = zip(data.samples, data.labels, strict=True)
    relabelled = [sample for sample, label in pairs if label not in ("", labels.get(sample, label))]
    assert len(relabelled) <= max(written, 1), damage


def numbers_in(content):
    """By Python's own parser, with quotes undone and thousands joined."""
    bare = content.replace(b'"', b"")
    joined = re.sub(rb"(?<=\d)[ '](?=\d{3}\b)", b"", bare)
    for word in re.split(rb"[\s,'{}]", bare + b" " + joined):
        with suppress(ValueError):
            yield float(word)


def fuzz(files, read, check=None, rounds=120):
    """Anything but a clear error, or a result that passes `check`, fails the test."""
    random = np.random.default_rng(0)
    outcomes = set()
    for _ in range(rounds):
        path = files[random.integers(len(files))]
        whole = path.read_bytes()
        edits = random.choice([1, 1, 2, 3])
        spoiled = damaged(whole, random, edits)
        path.write_bytes(spoiled)
        try:
            result = read()
        except snpselect.SnpselectError:
            outcomes.add("refused")
        else:
            # Two edits can make another sound file, as when a cell is cut here and added there.
            if check and edits == 1:
                check(result, Damage.between(path.name, whole, spoiled))
        path.write_bytes(whole)
    assert "refused" in outcomes


def fuzz_data(files, read, **leeway):
    truth = read()
    truth = subset(truth)  # A copy, since a .bed file is read on demand.
    fuzz(files, read, lambda data, damage: check_against(truth, data, damage, **leeway), 160)


@pytest.mark.parametrize("write", [*GENOTYPE_WRITERS, writers.genepop, *EXPRESSION_WRITERS[:-1]])
@pytest.mark.slow
def test_damaged_data_gives_a_clear_error_or_the_truth(write, tmp_path):
    made = Values.draw(1) if write in EXPRESSION_WRITERS else Calls.draw(1)
    if write in EXPRESSION_WRITERS:
        # A split cell can't be noticed in a row that ends blank: spare separators are allowed.
        made.values[:, -1] = 1.5
    # Told nothing, the reader takes a table with one odd name for a column to a locus.
    layout = {"columns_per_locus": 2} if write is writers.two_columns else {}
    path = write(made, tmp_path)
    labels = write_csv(
        tmp_path / "labels.csv",
        [["sample", "label"], *([name, "xyz"[at % 3]] for at, name in enumerate(made.samples))],
    )
    fuzz_data(
        [path, path, *tmp_path.glob("*.map"), labels],
        lambda: snpselect.read(path, labels=labels, **layout),
        absence_is_a_value=write in (writers.final_report_long, writers.sparse_arff),
    )


@pytest.mark.slow
def test_damaged_plink_sets_and_own_files_give_a_clear_error_or_the_truth(herd, tmp_path):
    panel = snpselect.panel(herd, size=5)
    snpselect.export(herd, panel, tmp_path / "p.bed", format="plink")
    fuzz_data(sorted(tmp_path.glob("p.*")), lambda: snpselect.read(tmp_path / "p.bed"))
    stored = tmp_path / "stored.parquet"
    snpselect.save(snpselect.read(tmp_path / "p.bed"), stored)
    fuzz_data([stored], lambda: snpselect.read(stored))

    def described(name):
        made = snpselect.load(tmp_path / name)
        snpselect.info(made)
        return made

    def keeps_its_recipe_only_if_whole(selection, damage):
        if getattr(selection, "recipe", None):
            assert selection.marker_ids() == panel.marker_ids(), damage

    for made, name, check in (
        (panel, "s.csv", keeps_its_recipe_only_if_whole),
        (panel, "t.parquet", keeps_its_recipe_only_if_whole),
        (snpselect.fit(herd, panel), "m.json", None),
    ):
        snpselect.save(made, tmp_path / name)
        fuzz(sorted(tmp_path.glob(f"{name}*")), lambda name=name: described(name), check)


@pytest.mark.slow
def test_a_damaged_config_gives_only_clear_errors(tmp_path):
    snpselect.init(tmp_path)
    config = tmp_path / "configs" / "pig_recipe.yaml"
    fuzz([config], lambda: snpselect.run(config, dry_run=True), rounds=300)
