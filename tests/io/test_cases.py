"""Invented files in labs' layouts and at the edges of formats, each with its right values."""

import numpy as np
import pyarrow.parquet as pq
import pytest
from helpers import (
    CASES,
    allele_pairs,
    genotype_letters,
    matrix,
    names,
    read_csv,
    said,
    tool,
    write_csv,
)

import snpselect

LABS, SPECS = CASES / "labs", CASES / "specs"
FIRST_FISH = np.array(
    [[0, 2, 0, 0, 0, 1, 0, 2], [1, 2, 1, 0, 2, 1, 0, 2], [2, 2, 0, 0, 2, 0, 0, 0]], float
)


def read_lab(name, **options):
    path = LABS / name
    labels = path.with_name("labels.csv")
    return snpselect.read(path, **{"labels": labels if labels.exists() else None, **options})


def higher_allele(data):
    """Samples × markers: copies of whichever allele sorts last."""
    pairs = zip(data.markers["ref"].to_pylist(), data.markers["alt"].to_pylist(), strict=True)
    mirrored = np.array([bool(alt) and ref > alt for ref, alt in pairs])
    return np.where(mirrored, 2 - matrix(data), matrix(data))


@pytest.mark.parametrize(
    ("name", "form", "missing"),
    [
        ("agriplex_spaced_het/calls.csv", "table", 0),
        ("axiom_calls/AxiomGT1.calls.txt", "axiom", 1),
        ("chr_pos_table/calls.txt", "table", 0),
        ("dart_one_row/report.csv", "dart", 0),
        ("dart_one_row/trimmed.csv", "dart", 0),
        ("dart_two_row/report.csv", "dart", 0),
        ("dart_two_row/trimmed.csv", "dart", 0),
        ("fluidigm_call_map/callmap.csv", "fluidigm", 1),
        ("fluidigm_call_map/detailed.csv", "fluidigm", 0),
        ("gtseq_indel/genotypes.csv", "table", 0),
        ("kasp_long/report.csv", "kasp", 1),
        ("rubias_mixture_na_repunit/baseline.csv", "rubias", 0),
        ("rubias_mixture_na_repunit/mixture.csv", "rubias", 0),
        ("rubias_mixture_na_repunit/mixture_letters.csv", "rubias", 0),
        ("stacks_structure/populations.structure", "structure", 1),
        ("structure_one_row/data.str", "structure", 1),
        ("taqman_long/export.txt", "taqman", 0),
    ],
)
def test_every_layout_gives_the_same_fish(name, form, missing):
    data = read_lab(name)
    values = higher_allele(data)[:, :8]
    truth = higher_allele(read_lab("rubias_mixture_na_repunit/baseline_letters.csv"))
    assert (truth[:3] == FIRST_FISH).all()
    assert (data.format, data.n_markers) == (form, 8 + (name[:4] in ("agri", "gtse")))
    assert np.isnan(values).sum() == missing == np.isnan(values[3, 1])
    assert (values == truth).sum() == truth.size - missing
    assert len(data.labelled) == (0 if "/mixture" in name else 24)
    assert np.array_equal(matrix(read_lab(name, input_format=form)), matrix(data), equal_nan=True)


def test_names_places_and_populations():
    dart = read_lab("dart_two_row/report.csv").markers[:1].to_pylist()
    assert dart == [{"marker": "7000|F|0-10:A>G-10:A>G", "ref": "A", "alt": "G"}]
    [placed] = read_lab("chr_pos_table/calls.txt").markers[7:].to_pylist()
    assert list(placed.values())[:3] == ["groupIII:8000", "groupIII", 8000]
    stacks = read_lab("stacks_structure/populations.structure", labels=None)
    assert (names(stacks)[0], set(stacks.labels)) == ("100_7", {"Upper", "Lower"})
    assert set(read_lab("structure_one_row/data.str", labels=None).labels) == set("12345678")
    survey = read_lab("genepop_spaced_names/survey.txt")
    assert (names(survey)[0], matrix(survey)[:, 0].tolist()) == ("SNP 1", [0, 1, 2, 2])
    assert len(set(survey.labels)) == 2 and np.isnan(matrix(survey)[2, 2])


def test_a_deletion_is_an_allele():
    indel = genotype_letters(read_lab("gtseq_indel/genotypes.csv"))[8]
    assert (indel[0], indel[1], indel[12]) == ("TT", "-T", "--") and all(indel)
    hapmap = matrix(snpselect.read(SPECS / "text/indel1.hmp.txt")).T
    assert hapmap[1].tolist() == [0, 2, 1, 2, 0]
    assert np.array_equal(hapmap[2], [0, 2, 2, 0, np.nan], equal_nan=True)


def test_a_mixture_is_called_alike_with_and_without_its_empty_column():
    baseline = read_lab("rubias_mixture_na_repunit/baseline_letters.csv", label_column="repunit")
    model = snpselect.fit(baseline, snpselect.panel(baseline, size=8))
    name = "rubias_mixture_na_repunit/mixture_letters.csv"
    calls = [
        snpselect.predict(read_lab(name, **options), model).table
        for options in ({}, {"ignore_columns": "repunit"}, {"input_format": "table"})
    ]
    own = snpselect.predict(baseline, model).table.drop_columns(["sample", "claim", "verdict"])
    assert all(each.select(own.column_names) == own for each in calls)


@pytest.mark.parametrize("name", ["star.tsv", "htseq.tsv"])
@pytest.mark.parametrize("form", [None, "table"])
def test_counters_are_neither_genes_nor_in_library_sizes(name, form, caplog):
    caplog.set_level("INFO", "snpselect")
    data = read_lab(f"star_counter_rows/{name}", input_format=form)
    genes = read_lab("star_counter_rows/genes_only.tsv")
    assert names(data) == names(genes) and (data.library_sizes == genes.library_sizes).all()
    assert f"{4 if name == 'star.tsv' else 3} rows left out" in caplog.text


@pytest.mark.parametrize("form", [None, "table"])
def test_rs_row_numbers_are_no_sample(form):
    data = read_lab("r_rownames_unnamed/counts.txt", input_format=form)
    assert (matrix(data).shape, names(data)[0], matrix(data)[0, 0]) == ((24, 30), "GENE1", 553)


@pytest.mark.parametrize("name", ["genes_in_rows.txt", "genes_in_columns.txt"])
def test_a_gene_that_one_class_never_shows_ranks_first(name):
    data = read_lab(f"qpcr_undetermined/{name}")
    assert (matrix(data)[data.labels == "TypeB", 0] == 40).all() and "non-detects" in said(data)
    assert snpselect.rank(data).marker_ids()[0] == "GENE1"


def test_ensembl_versions_are_set_aside(cli):
    folder = LABS / "ensembl_versions"
    flags = f"{folder}/train.tsv --labels {folder}/labels.csv"
    cli(f"panel {flags} --size 6 -o p.csv")
    cli(f"fit {flags} --from p.csv -o m.json")
    for name in ("train", "unversioned", "newer"):
        done = cli(f"predict {folder}/{name}.tsv --model m.json -o {name}.csv")
        assert read_csv(f"{name}.csv") == read_csv("train.csv")
        assert ("without a version" in done.err) == (name != "train")


def calls_of(cli, training, labels, files):
    flags = f"{training} --labels {labels}"
    cli(f"panel {flags} --size 30 -o p.csv")
    cli(f"fit {flags} --from p.csv -o m.json")
    model = snpselect.load("m.json")
    rows = []
    for file in files:
        cli(f"predict {file} --model m.json -o c.csv")
        [row] = snpselect.predict(snpselect.read(file), model).rows()
        [written] = read_csv("c.csv")
        assert (row["best"], row["probability"]) == (written["best"], float(written["probability"]))
        rows.append({**row, "sample": ""})
    return rows


def test_one_persons_files_predict_as_a_joint_file_would(cli):
    vcfs, consumer = LABS / "one_sample_vcf", LABS / "consumer_single_sample"
    files = [vcfs / f"{name}.vcf" for name in ("full", "alt_dot", "non_ref", "variants_only")]
    files += [consumer / "one_column.txt", consumer / "two_columns.txt"]
    full, *others = calls_of(cli, vcfs / "train.vcf", vcfs / "labels.csv", files)
    assert (full["call"], full["call_rate"]) == ("North", 1) and others == [full] * 5
    assert "homozygous REF" in cli(f"predict {files[3]} --model m.json -o c.csv").err
    cli(f"predict {files[3]} --model m.json --absent missing -o c.csv")
    assert float(read_csv("c.csv")[0]["call_rate"]) < 0.7


def test_placeholders_and_lists_of_ids_change_no_call(cli):
    folder = SPECS / "predict"
    files = [folder / f"{name}.vcf" for name in ("plain", "nonref.g", "second_alt", "semi")]
    plain, *others = calls_of(cli, folder / "train.vcf", folder / "lab.csv", files)
    assert plain["call_rate"] == 1 and others == [plain] * 3


@pytest.mark.parametrize(
    ("name", "plink", "flag"),
    [
        *((f"{stem}.bed", "plink2", "--bfile") for stem in ("famhash", "neg", "nocm", "fam7")),
        *((f"{stem}.ped", "plink1.9", "--file") for stem in ("cmt", "mapcmt", "dash")),
        ("stale.pgen", "plink2", "--pfile"),
        ("bp.pgen", "plink2", "--bpfile"),
    ],
)
def test_plink_sets_read_as_plink_reads_them(name, plink, flag, tmp_path):
    path = SPECS / "plink" / name
    tool(plink, flag, path.with_suffix(""), "--make-bed", "--out", tmp_path / "theirs")
    ours, theirs = snpselect.read(path), snpselect.read(tmp_path / "theirs.bed")
    assert ours.samples.tolist() == theirs.samples.tolist() == [f"s{at}" for at in range(1, 7)]
    assert (names(ours), genotype_letters(ours)) == (names(theirs), genotype_letters(theirs))


def test_zero_is_a_class_unless_among_cases_and_controls():
    assert (
        "".join(snpselect.read(SPECS / "plink/cls0.bed", label_column="pheno").labels) == "012301"
    )


@pytest.mark.parametrize(
    ("name", "samples", "values"),
    [
        ("text/fc_extra.txt", "a b", [[3, 30], [4, 4]]),
        ("text/x.gct", "a b c d", [[1.5, 5], [None, 6], [3, 7], [4, None]]),
        ("text/annot.hmp.txt", "t1 t2 t3 t4 t5", [[each] * 8 for each in (0, 1, 2, None, 2)]),
        ("text/comment.arff", "1 2 3", [[1.5, 2.5], [3.5, 4.5], [5.5, 4.5]]),
        ("text/weights.arff", "1 2", [[1.5, 2.5], [3.5, 4.5]]),
        ("text/tabs.arff", "1 2", [[1.5, 2.5], [3.5, 4.5]]),
        ("text/spw.arff", "1 2", [[1.5, 0], [0, 4.5]]),
        ("text/nomq.arff", "1 2", [[0, 1, 2], [2, None, 0]]),
        ("text/matrix_comma.txt", "s1 s2 s3", [[0, 0], [1, 1], [None, 2]]),
        ("text/last.gen", "North_1 North_2 South_1 South_2", [[0, 1], [1, 2], [2, 0], [1, None]]),
        (
            "text/num.gen",
            "1_1 2_1 3_1 1_2 2_2 3_2 4",
            [[0, 1], [1, 2], [0, 0], [2, 0], [1, None], [1, 0], [0, 0]],
        ),
        ("vcf/v44.vcf", "s1 s2 s3 s4", [[1, 2], [1, 0], [2, 1], [0, None]]),
        ("libs/rangenamed.parquet", "101 102 103 104", None),
    ],
)
def test_the_edges_of_formats(name, samples, values):
    data = snpselect.read(SPECS / name)
    assert data.samples.tolist() == samples.split()
    if values is None:
        assert names(data) == ["g1", "g2", "g3"]
    else:
        assert np.array_equal(matrix(data), np.array(values, float), equal_nan=True)
    if name.endswith(".arff"):
        assert "".join(data.labels[:2]) == ("ba" if "spw" in name else "ab")


def test_labels_are_right_or_refused_as_ambiguous(tmp_path):
    geo = snpselect.read(SPECS / "text/twoch_series_matrix.txt", label_column="tissue")
    assert geo.labels.tolist() == ["tumor", "tumor", "normal", "normal"]
    assert set(geo.columns["tissue ch2"]) == {"pooled reference"}
    dates = snpselect.read(SPECS / "libs/dates.xlsx").labels
    assert dates.tolist() == ["2022-03-01", "2023-03-01", "2024-03-01 09:00:00"]
    with pytest.raises(snpselect.SnpselectError, match=r"ambiguous.*GenePattern.*GSEA"):
        snpselect.read(SPECS / "text/x.gct", labels=SPECS / "text/gsea.cls")


def test_a_converted_file_is_read_by_name(herd, tmp_path):
    path = tmp_path / "d.parquet"
    snpselect.save(herd, path)
    table = pq.read_table(path)
    table = table.replace_schema_metadata(pq.read_metadata(path).metadata)
    pq.write_table(table.select(table.column_names[::-1]), path)
    back = snpselect.read(path)
    assert (
        np.array_equal(matrix(back), matrix(herd), equal_nan=True) and back.markers == herd.markers
    )
    pq.write_table(table.drop_columns(herd.samples[3]), path)
    with pytest.raises(snpselect.SnpselectError, match=f"lost 1 column.*{herd.samples[3]}"):
        snpselect.read(path)


def test_haplotypes_are_read_whole(tmp_path):
    alleles = np.random.default_rng(0).choice(["ACA", "GCA", "GTT"], (20, 12)).tolist()
    header = ["sample", *(f"h{at}{half}" for at in range(6) for half in ("", ".1"))]
    path = write_csv(tmp_path / "d.csv", [header, *([f"s{at}", *alleles[at]] for at in range(20))])
    pairs = np.sort(np.reshape(alleles, (20, 6, 2))).tolist()
    assert allele_pairs(snpselect.read(path)) == pairs


def test_info_shows_the_format_the_roles_and_the_first_values(cli):
    shown = cli("info", LABS / "rubias_mixture_na_repunit/mixture_letters.csv").out
    assert "Format: rubias" in shown and "1 ID column: indiv" in shown
    assert "3 annotation columns: sample_type, repunit, collection" in shown
    assert "16 marker columns: Loc1, Loc1.1," in shown
    row = next(line for line in shown.splitlines() if "catch02" in line)
    assert row.split()[:5] == ["catch02", "A/G", "(1)", "G/G", "(0)"]
