"""Seeded round trips through every reader, and the same files damaged at random."""

import numpy as np
import pytest
import writers
from helpers import genotype_letters, matrix, names, write_csv
from writers import EXPRESSION_WRITERS, GENOTYPE_WRITERS, Calls, Values

import snpselect
from snpselect.formats.tables import lines


@pytest.fixture(params=[2**21, 150], ids=["whole", "in-blocks"])
def any_block_size(request, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_CHARACTERS", request.param)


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
                back.dosages(slice(None)) == calls.dosages[1::2]
            ).all() and back.labels.tolist() == calls.labels
        else:
            assert [
                [call.translate(str.maketrans("1234", "ACGT")) for call in row]
                for row in genotype_letters(back)
            ] == calls.letters[1::2]


def damaged(content, random):
    content = bytearray(content)
    for _ in range(random.integers(1, 4)):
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


def fuzz(files, read, rounds=120):
    """Anything but a clear error, or a result, fails the test."""
    random, outcomes = np.random.default_rng(0), set()
    for _ in range(rounds):
        path = files[random.integers(len(files))]
        whole = path.read_bytes()
        path.write_bytes(damaged(whole, random))
        try:
            read()
            outcomes.add("read")
        except snpselect.SnpselectError:
            outcomes.add("refused")
        path.write_bytes(whole)
    assert "refused" in outcomes


@pytest.mark.parametrize("write", [*GENOTYPE_WRITERS, writers.genepop, *EXPRESSION_WRITERS[:-1]])
def test_damaged_data_gives_only_clear_errors(write, tmp_path):
    made = Values.draw(1) if write in EXPRESSION_WRITERS else Calls.draw(1)
    path, labels = write(made, tmp_path), labels_for(made.samples, tmp_path)
    fuzz(
        [path, path, *tmp_path.glob("*.map"), labels],
        lambda: snpselect.read(path, labels=labels).values(slice(None)),
    )


def test_damaged_plink_sets_and_own_files_give_only_clear_errors(herd, tmp_path):
    panel = snpselect.panel(herd, size=5)
    snpselect.export(herd, panel, tmp_path / "p.bed", format="plink")
    fuzz(list(tmp_path.glob("p.*")), lambda: snpselect.read(tmp_path / "p.bed").values(slice(None)))
    small = snpselect.read(tmp_path / "p.bed")
    for made, name in (
        (panel, "s.csv"),
        (panel, "t.parquet"),
        (small, "d.parquet"),
        (snpselect.fit(herd, panel), "m.json"),
    ):
        snpselect.save(made, tmp_path / name)
        fuzz(sorted(tmp_path.glob(f"{name}*")), lambda name=name: snpselect.info(tmp_path / name))


def test_a_damaged_config_gives_only_clear_errors(tmp_path):
    snpselect.init(tmp_path)
    config = tmp_path / "configs" / "pig_recipe.yaml"
    fuzz([config], lambda: snpselect.run(config, dry_run=True), rounds=300)
