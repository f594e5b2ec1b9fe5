"""Files as labs really have them."""

import csv
import gzip
import shutil

import numpy as np
import pytest
import writers
from bed_reader import open_bed
from helpers import allele_pairs, matrix, names, write_csv
from writers import Calls, Values, lines

import snpselect
from snpselect.core import limits
from snpselect.loci.biallelic.packing import dosages_of

IDS = ["007", "07", "7", "1E5", "NA", "Angus_farm_01"]
LABELS = ["3", "North-1", "NAm", "Mérinos", "3", "NAm"]
VALUES = np.random.default_rng(0).normal(0, 900, (6, 8)).round(2)
TABLE = [
    ["sample", "label", *(f"gène{at}" for at in range(8))],
    *(
        [sample, label, *row]
        for sample, label, row in zip(IDS, LABELS, VALUES.tolist(), strict=True)
    ),
]


def refused(match, path, **options):
    with pytest.raises(snpselect.SnpselectError, match=match):
        snpselect.read(path, **options)


def padded(rows, *extra):
    return [[*row, *[""] * (len(rows[0]) - len(row))] for row in extra]


def decimal_commas(rows):
    return [
        [str(cell).replace(".", ",") if isinstance(cell, float) else cell for cell in row]
        for row in rows
    ]


SAVED_AS = {
    "clean": lambda path, rows: write_csv(path, rows),
    "semicolons": lambda path, rows: write_csv(path, decimal_commas(rows), ";"),
    "quoted decimal commas": lambda path, rows: write_csv(path, decimal_commas(rows)),
    "tabs": lambda path, rows: write_csv(path, rows, "\t"),
    "windows": lambda path, rows: write_csv(
        path, rows, encoding="utf-8-sig", lineterminator="\r\n"
    ),
    "cp1252": lambda path, rows: write_csv(path, rows, encoding="cp1252"),
    "utf-16": lambda path, rows: write_csv(path, rows, "\t", encoding="utf-16"),
    "old mac": lambda path, rows: write_csv(path, rows, lineterminator="\r"),
    "all quoted": lambda path, rows: write_csv(path, rows, quoting=csv.QUOTE_ALL),
    "header case": lambda path, rows: write_csv(
        path, [[cell.upper() if cell.isascii() else cell for cell in rows[0]], *rows[1:]]
    ),
    "title": lambda path, rows: write_csv(path, [["Herd of 2026"], [], *rows]),
    "padded title": lambda path, rows: write_csv(
        path, [*padded(rows, ["Herd; spring, 2026"], []), *rows], ";"
    ),
    "empty rows": lambda path, rows: write_csv(
        path, [*rows[:3], [], *padded(rows, []), *rows[3:], *padded(rows, [], [])]
    ),
    "empty columns": lambda path, rows: write_csv(path, [["", *row, "", ""] for row in rows]),
    "spaces": lambda path, rows: write_csv(path, [[f" {cell} " for cell in row] for row in rows]),
}


@pytest.mark.parametrize("saved", SAVED_AS)
def test_a_table_labels_and_lists_as_people_save_them(saved, tmp_path):
    save = SAVED_AS[saved]
    data = snpselect.read(save(tmp_path / "d.csv", TABLE))
    assert (data.samples.tolist(), data.labels.tolist(), names(data)) == (IDS, LABELS, TABLE[0][2:])
    assert (matrix(data) == VALUES).all()

    labels = save(tmp_path / "l.csv", [["Animal", "Breed"], *zip(IDS[::-1], LABELS, strict=True)])
    assert snpselect.read(tmp_path / "d.csv", labels=labels).labels.tolist() == LABELS[::-1]
    for listed in (
        [["marker"], ["gène3"], ["gène1"], ["gène2"]],
        [["marker", "score"], ["gène3", 2.5], ["gène1", 1.5], ["gène2", 1.0]],
    ):
        from snpselect.io.selections import read_selection

        assert read_selection(save(tmp_path / "m.csv", listed)).marker_ids() == [
            "gène3",
            "gène1",
            "gène2",
        ]


@pytest.fixture
def table(tmp_path):
    return write_csv(tmp_path / "d.csv", TABLE)


def test_labels_join_by_id_and_both_mismatches_are_counted(table, tmp_path, caplog):
    caplog.set_level("INFO", "snpselect")
    labels = lines(
        tmp_path / "l.csv", "sample,label", "zz,Duroc", "7,Duroc ", "007,Duroc", "1E5,Landrace"
    )
    assert snpselect.read(table, labels=labels).labels.tolist() == [
        "Duroc",
        "",
        "Duroc",
        "Landrace",
        "",
        "",
    ]
    assert "1 ID not in" in caplog.text and "3 samples with no label" in caplog.text


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["sample,label", "7,Duroc", "07,duroc"], "'duroc', 'Duroc' differ only by case"),
        (["sample,label", "7,Duroc", "7,Landrace"], "'7' is both"),
        (["sample,label", "a,7", "b,07"], "no sample ID matches"),
        (["sample,label", "a,x", "b,y"], "no sample ID matches"),
        ([",sample,label", *(f"{at},a{at},x" for at in range(5, 9))], "no sample ID matches"),
        (["sample,colour,farm", "7,a,b", "07,c,d"], "'colour', 'farm' with --label-column"),
    ],
)
def test_doubtful_labels_are_refused(table, tmp_path, rows, message):
    refused(message, table, labels=lines(tmp_path / "l.csv", *rows))


def test_other_sources_of_labels_and_groups(herd, herd_stem, tmp_path):
    bed, pairs = f"{herd_stem}.bed", list(zip(herd.samples, herd.labels, strict=True))
    cluster = lines(tmp_path / "l.clst", *(f"{label} {sample} {label}" for sample, label in pairs))
    bare = lines(tmp_path / "l.txt", *(f"{sample}\t{label}" for sample, label in pairs))
    wide = write_csv(
        tmp_path / "l.csv",
        [["n", "Tag", "Race", "Portée"], *([at, *pair, at // 2] for at, pair in enumerate(pairs))],
    )
    for options in (
        {"labels": cluster},
        {"labels": bare},
        {"label_column": "FID"},
        {"labels": wide, "label_column": "race"},
    ):
        assert (snpselect.read(bed, **options).labels == herd.labels).all()
    for options in ({"labels": wide, "label_column": "race"}, {"groups": wide}):
        assert snpselect.read(bed, group_column="portée", **options).groups.tolist() == [
            str(at // 2) for at in range(120)
        ]


def test_row_numbers_never_stand_in_for_ids(tmp_path):
    data = writers.genes_in_rows(Values.draw(0), tmp_path)  # Its samples are numbered from 1.
    numbered = lines(tmp_path / "l.csv", ",sample,label", *(f"{at},a{at},x" for at in range(1, 40)))
    refused("no sample ID matches", data, labels=numbered)
    cluster = lines(tmp_path / "l.clst", "1 1 north", "2 2 south")
    assert snpselect.read(data, labels=cluster).labels[:3].tolist() == ["north", "south", ""]


def test_repeated_sample_ids(tmp_path):
    refused("sample '7' appears more than once", write_csv(tmp_path / "d.csv", [*TABLE, TABLE[3]]))
    lines(tmp_path / "d.map", "1 a 0 1")
    ped = lines(tmp_path / "d.ped", "F1 1 0 0 0 -9 A A", "F2 1 0 0 0 -9 A G")
    data = snpselect.read(ped, labels=lines(tmp_path / "l.txt", "F2 1 b", "F1 1 a"))
    assert (data.samples.tolist(), data.labels.tolist()) == (["F1_1", "F2_1"], ["a", "b"])


VCF_HEAD = (
    "##fileformat=VCFv4.2",
    "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\ta\tb\tc",
)


def small_vcf(path, *rows):
    return lines(
        path,
        *VCF_HEAD,
        *("\t".join([*row.split()[:5], ".", ".", ".", "GT", *row.split()[5:]]) for row in rows),
    )


def test_vcf_half_haploid_and_multiallelic_calls(tmp_path, caplog):
    caplog.set_level("INFO", "snpselect")
    data = snpselect.read(
        small_vcf(
            tmp_path / "d.vcf",
            "23 1 a A G 0/. 1 0|1",
            "chr37 2 b A G 0 1 .",
            "scaffold_147 3 c A G,T 1/1 0/2 0/1",
        )
    )
    assert data.genotypes(slice(None)).tolist() == [[-1, 2, 1], [0, 2, -1], [2, 3, 1]]
    assert data.markers["chromosome"].to_pylist() == ["23", "chr37", "scaffold_147"]
    assert all(
        part in caplog.text for part in ("1 half call", "3 haploid calls", "two alleles at 1 of 3")
    )


def test_marker_keys_are_unique_and_do_not_depend_on_order(tmp_path):
    rows = [
        f"{site} 0/0 0/1 1/1"
        for site in (
            "chr1 5 . A G",
            "chr1 9 x A G",
            "chr2 9 x A G",
            "chr2 7 . A G",
            "chr2 7 . A T",
            "chr3 1 y A G",
        )
    ]
    data = snpselect.read(small_vcf(tmp_path / "d.vcf", *rows))
    assert (
        names(data)
        == ["1:5", "x@1:9", "x@2:9", "2:7:A/G", "2:7:A/T", "y"]
        == names(snpselect.read(small_vcf(tmp_path / "e.vcf", *rows[::-1])))[::-1]
    )
    assert data.markers["name"].to_pylist() == [".", "x", "x", ".", ".", "y"]


def test_repeated_genes_and_dates_are_kept_apart(tmp_path, caplog):
    rows = [
        ["gene", *IDS],
        *(
            [name, *row]
            for name, row in zip(
                ["2-Sep", "TP53", "2-Sep", "TP53", "TP53#2"], VALUES.T.tolist(), strict=False
            )
        ),
    ]
    assert names(snpselect.read(write_csv(tmp_path / "d.csv", rows))) == [
        "2-Sep",
        "TP53",
        "2-Sep#2",
        "TP53#3",
        "TP53#2",
    ]
    assert "made dates of" in caplog.text and "'2-Sep'" in caplog.text


def test_every_spelling_of_a_missing_call(tmp_path):
    spellings = ["", "NA", "-9", "-1", "00", "--", "./."]
    for called in (["0", "1", "2"], ["AA", "AG", "GG"]):
        data = snpselect.read(
            write_csv(
                tmp_path / "d.csv",
                [
                    ["sample", "m1", "n1", "o1"],
                    *([at, cell, *called[:2]] for at, cell in enumerate(spellings + called)),
                ],
            )
        )
        assert (
            data.kind == "genotypes"
            and (dosages_of(data, slice(1))[0] < 0).tolist() == [True] * 7 + [False] * 3
        )


def test_the_kind_is_stated_or_asked_for(tmp_path, caplog):
    caplog.set_level("INFO", "snpselect")

    def written(values):
        return write_csv(
            tmp_path / "d.csv",
            [
                ["sample", *(f"m{at}" for at in range(9))],
                *([f"s{at}", *row] for at, row in enumerate(values.tolist())),
            ],
        )

    dosages = np.random.default_rng(0).integers(3, size=(50, 9))
    assert (
        snpselect.read(written(dosages)).kind == "genotypes"
        and "read as genotypes, since every value is 0, 1, 2" in caplog.text
    )
    assert snpselect.read(written(dosages), kind="expression").kind == "expression"
    refused("-1/0/1 coding", written(dosages - 1))
    refused("looks like genotypes", written(np.abs(dosages - 0.03)))
    assert (matrix(snpselect.read(tmp_path / "d.csv", kind="genotypes")) == dosages).all()
    dosages[-1, -1] = 9
    refused("line 51, column 'm8': '9' is no dosage", written(dosages))
    assert np.isnan(matrix(snpselect.read(tmp_path / "d.csv", missing="9"))).sum() == 1


def test_orientation_is_never_guessed(tmp_path):
    path = write_csv(
        tmp_path / "d.csv",
        [
            ["", *"abcdefgh"],
            *([sample, *row] for sample, row in zip(IDS, VALUES.tolist(), strict=True)),
        ],
    )
    refused("--samples-in", path)
    assert (matrix(snpselect.read(path, samples_in="columns")) == VALUES.T).all()
    assert (
        matrix(snpselect.read(path, labels=lines(tmp_path / "l.csv", "id,label", "07,x", "7,y")))
        == VALUES
    ).all()


def test_a_total_row_a_note_over_two_lines_and_any_script(tmp_path):
    rows = [
        [*TABLE[0], "notes"],
        *([row[0], "傣涸盖粒傣", *row[2:], "a\nb"] for row in TABLE[1:]),
        ["Total", "", *VALUES.sum(axis=0), ""],
    ]
    data = snpselect.read(write_csv(tmp_path / "d.csv", rows))
    assert set(data.labels) == {"傣涸盖粒傣"} and (matrix(data) == VALUES).all()


def test_a_numeric_class_column_is_never_a_marker(tmp_path):
    path = write_csv(
        tmp_path / "d.csv",
        [
            ["sample", "g1", "g2", "Class"],
            *([sample, *row[:2], 1] for sample, row in zip(IDS, VALUES.tolist(), strict=True)),
        ],
    )
    assert names(snpselect.read(path, labels=lines(tmp_path / "l.csv", "07,x", "7,y"))) == [
        "g1",
        "g2",
    ]


def test_no_type_is_guessed_from_early_rows(tmp_path, monkeypatch):
    monkeypatch.setattr("snpselect.io.tables.text_file.BLOCK_CHARACTERS", 500)
    late = np.random.default_rng(0).normal(size=1500).tolist()
    data = snpselect.read(
        write_csv(
            tmp_path / "d.csv",
            [
                ["gene", "a", "b"],
                *([f"g{at}", at % 2, ""] for at in range(1100)),
                *([f"h{at}", 1, value] for at, value in enumerate(late)),
            ],
        )
    )
    assert data.kind == "expression" and matrix(data)[1, 1100:].tolist() == late


def test_a_bad_cell_is_named_with_its_place(tmp_path):
    rows = [list(row) for row in TABLE]
    rows[4][5] = "12..5"
    refused("line 5, column 'gène3': '12..5' is not a number", write_csv(tmp_path / "d.csv", rows))
    refused("line 7: 4 cells where 10", write_csv(tmp_path / "d.csv", [*TABLE[:-1], TABLE[-1][:4]]))
    either_way = write_csv(
        tmp_path / "d.csv", [["sample", "a", "b"], ["x", "1,234", "7"], ["y", "12,500", "9"]], ";"
    )
    refused("--decimal", either_way)
    assert matrix(snpselect.read(either_way, decimal="point"))[:, 0].tolist() == [1234, 12500]


@pytest.fixture
def bed(herd_stem, tmp_path):
    for suffix in ("bed", "bim", "fam"):
        shutil.copy(f"{herd_stem}.{suffix}", tmp_path / f"d.{suffix}")
    return tmp_path / "d.bed"


def test_a_bed_reads_as_in_bed_reader_in_any_order(bed):
    expected = open_bed(bed).read()
    bed.with_suffix(".bim").write_bytes(
        bed.with_suffix(".bim").read_bytes().replace(b"\n", b"\r\n").rstrip()
    )
    data, scattered = snpselect.read(bed), np.array([1400, 3, 4, 700, 3, 0])
    assert np.array_equal(matrix(data), expected, equal_nan=True)
    assert np.array_equal(data.values(scattered).T, expected[:, scattered], equal_nan=True)


def test_a_short_bed_and_a_foreign_one_get_different_messages(bed):
    whole = bed.read_bytes()
    bed.write_bytes(whole[:-1])
    refused("has 45,002 bytes, but .* need 45,003", bed)
    bed.write_bytes(b"chr" + whole[3:])
    refused("not a PLINK .bed file", bed)


@pytest.mark.parametrize(
    "write", [writers.vcf, writers.hapmap, writers.final_report_long, writers.letters_in_rows]
)
def test_a_truncated_gzip_is_an_error_at_any_length(write, tmp_path):
    plain = write(Calls.draw(0), tmp_path)
    whole, path = gzip.compress(plain.read_bytes()), plain.with_name(plain.name + ".gz")
    for length in [*range(0, len(whole), 37), *range(len(whole) - 9, len(whole))]:
        path.write_bytes(whole[:length])
        refused("truncated|no rows|no valid VCF header", path)


def test_a_geo_file_without_values_or_cut_short(tmp_path):
    text = writers.geo(Values.draw(0), tmp_path).read_text().splitlines()
    assert set(snpselect.read(tmp_path / "d.txt", label_column="tissue").labels) == {"gut"}
    refused("no value rows", lines(tmp_path / "d.txt", *text[:4], text[-1]))
    refused("truncated", lines(tmp_path / "d.txt", *text[:-2]))


def test_loci_with_more_than_two_alleles_are_kept_and_counted(tmp_path):
    rows = ["title", "a", "b", "c", "pop", "x, 0101 0102 0101", "y, 0203 0101 0202"]
    data = snpselect.read(lines(tmp_path / "d.gen", *rows))
    assert allele_pairs(data)[1] == [["2", "3"], ["1", "1"], ["2", "2"]]
    assert "More than two alleles at 1 locus, and at most 3" in snpselect.info(data)


def test_input_past_a_limit_is_refused(table, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SAMPLES", 5)
    refused("6 samples: the limit is 5", table)


def test_a_stray_cell_in_one_row_shifts_no_label(table, tmp_path):
    rows = [["sample", "label"], *map(list, zip(IDS, LABELS[::-1], strict=True))]
    rows[2].append("check this one")
    labels = write_csv(tmp_path / "l.csv", rows)
    assert snpselect.read(table, labels=labels).labels.tolist() == LABELS[::-1]
