"""Public files as they are, and one data set through plink2 and bcftools."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import assert_chance, figure, matrix, read_csv, scores_of, tool

import snpselect

GENOTYPE_SETS = {
    "capelin_12sites/data.vcf.gz": (240, 1411, 12),
    "cattle_6pops_chr7/data.vcf.gz": (237, 32822, 6),
    "chinook_gsi/data.csv": (7301, 91, 39),
    "goat_4breeds/data.bed": (93, 19298, 4),
    "human_hapmap3/data.bed": (957, 14389, 11),
    "rainbowfish_14pops/data.gen": (249, 100, 14),
    "rice_44k/data.bed": (374, 36901, 6),
}
FORMATS = {
    "arff/SRBCT_dense.arff": (83, 2308),
    "arff/diabetes_quoted.arff": (768, 8),
    "arff/mulan_sparse.arff": (154, 504),
    "featurecounts/featureCounts.txt": (6, 1378),
    "finalreport/FinalReport_MATRIX.csv": (2, 8),
    "finalreport/FinalReport_ROW.txt": (2, 10),
    "finalreport/smarter_finalreport.txt": (2, 2),
    "gct/all_aml_test.gct": (35, 7129),
    "gct/p100_v1.3.gct": (96, 96),
    "genepop/TinyGenepop.txt": (6, 3),
    "genepop/simGenepopX.txt": (30, 1000),
    "geo/GSE19161_series_matrix.txt.gz": (61, 658),
    "h5ad/anndata_v0.7.8.h5ad": (30, 20),
    "hapmap/sheep_genotypes.hmp.txt": (160, 69),
    "ped/Kijas2016_Sheep_subset.ped": (100, 4841),
    "pgen/chr21_phase3_start.pgen": (2504, 485),
    "pgen/example.pgen": (500, 1000),
}


def genotype_set(shared, name):
    path = shared / "genotypes" / name
    return snpselect.read(path, labels=path.with_name("labels.csv"))


@pytest.mark.parametrize("name", GENOTYPE_SETS)
@pytest.mark.slow
def test_the_chain_runs_on_each_genotype_set(shared, name):
    data = genotype_set(shared, name)
    assert (len(data.labelled), data.n_markers, len(data.cohort().names)) == GENOTYPE_SETS[name]
    searched = snpselect.ga(
        data, snpselect.cutoff(snpselect.rank(data, runs=2)), population=2, generations=1, c=0.1
    )
    assert snpselect.ffs(searched, min_frequency=0.5).marker_ids()
    result = snpselect.evaluate(
        data, snpselect.panel(data, snpselect.qc(data), size=48), baselines="none"
    )
    assert figure(result) > (0.2 if "capelin" in name else 0.55)


def test_capelin_with_its_labels_shuffled_is_at_chance(shared):
    """It has next to no structure but for a few outlier loci, so a leak would show at once."""
    data = genotype_set(shared, "capelin_12sites/data.vcf.gz")
    shuffled = (
        replace(data, labels=np.random.default_rng(seed).permutation(data.labels))
        for seed in range(5)
    )
    results = [
        snpselect.evaluate(each, snpselect.panel(each, size=48), baselines="none", sizes=[48])
        for each in shuffled
    ]
    assert_chance(results, classes=12)


def test_rice_has_near_twins_and_uniform_yaks_are_not_twins(shared):
    def duplicates(name):
        return snpselect.check_samples(genotype_set(shared, name)).about["flags"]["duplicate"]

    assert (
        14 <= duplicates("rice_44k/data.bed") <= 60
        and duplicates("cattle_6pops_chr7/data.vcf.gz") <= 6
    )


def test_a_class_of_two_is_named_and_can_be_dropped(shared, cli, refused):
    path = shared / "expression" / "tumors9" / "data.csv.gz"
    cli(f"rank {path} -o rank.csv")
    assert "'class7' (2)" in refused(f"evaluate {path} --from rank.csv -o m.csv")
    cli(f"evaluate {path} --from rank.csv --min-class-size 5 -o m.csv")
    assert len(read_csv("m.classes.csv")) == 8


@pytest.mark.parametrize("name", FORMATS)
def test_format_examples_read(shared, name):
    assert matrix(snpselect.read(shared / "formats" / name)).shape == FORMATS[name]


@pytest.mark.parametrize(
    ("name", "labels", "same_as"),
    [
        (
            "expression/golub_train_gct/all_aml_train.gct",
            "expression/golub_train_gct/all_aml_train.cls",
            "golub_train_gct",
        ),
        ("expression/prostate/data.arff.gz", None, "prostate"),
        ("formats/arff/cervical_sparse.arff", None, "cervical_mirnaseq"),
        ("formats/h5ad/cervical.h5ad", None, "cervical_mirnaseq"),
    ],
)
def test_expression_formats_agree(shared, name, labels, same_as):
    data, plain = (
        snpselect.read(shared / name, labels=labels and shared / labels),
        snpselect.read(shared / "expression" / same_as / "data.csv.gz"),
    )
    assert np.array_equal(matrix(data), matrix(plain)) and (data.labels == plain.labels).all()


def test_labels_from_a_geo_characteristic_and_positions_from_a_snp_map(shared):
    formats = shared / "formats"
    assert (
        "Basal"
        in snpselect.read(
            formats / "geo/GSE51280_series_matrix.txt.gz", label_column="pam50_call"
        ).labels
    )
    report = snpselect.read(
        formats / "finalreport/FinalReport_ROW.txt",
        marker_map=formats / "finalreport/SnpMap_ROW.txt",
    )
    assert report.markers["position"][0].as_py() == 138583183


def test_vcf_conformance_files_read_or_are_refused_for_a_true_reason(shared):
    read = 0
    for path in sorted((shared / "formats" / "vcf_spec").glob("*/*.vcf")):
        try:
            read += snpselect.read(path).kind == "genotypes"
        except snpselect.SnpselectError as error:
            records = [
                line for line in path.read_text().splitlines() if line and not line.startswith("#")
            ]
            if path.parent.name == "passed":
                assert (
                    "is polyploid" in str(error)
                    if any("\tGT" in line for line in records)
                    else "no genotypes" in str(error)
                )
    assert read >= 20


@pytest.fixture(scope="module")
def converted(herd_stem, tmp_path_factory):
    out = tmp_path_factory.mktemp("converted") / "d"
    for flags in (
        ["--make-pgen"],
        ["--export", "ped"],
        ["--export", "A", "include-alt"],
        ["--export", "vcf", "id-paste=iid"],
    ):
        tool("plink2", "--bfile", herd_stem, *flags, "--out", out)
    for kind, suffix in (("z", "vcf.gz"), ("b", "bcf")):
        tool("bcftools", "view", f"-O{kind}", "-o", f"{out}.{suffix}", f"{out}.vcf")
    return out


@pytest.mark.parametrize("suffix", ["pgen", "ped", "raw", "vcf", "vcf.gz", "bcf"])
@pytest.mark.slow
def test_each_format_gives_the_same_ranking_and_calls(herd, herd_stem, converted, suffix):
    data = snpselect.read(f"{converted}.{suffix}", labels=f"{herd_stem}_labels.csv")
    for method in ("ig", "fst"):
        assert list(scores_of(snpselect.rank(data, method=method)).items()) == list(
            scores_of(snpselect.rank(herd, method=method)).items()
        )
    for own, other in ((herd, data), (data, herd)):
        model = snpselect.fit(own, snpselect.panel(own, size=30))
        assert snpselect.predict(other, model).table == snpselect.predict(own, model).table


@pytest.mark.parametrize("suffix", ["vcf.gz", "bcf"])
def test_bgzf_cut_between_blocks_is_an_error(converted, suffix, tmp_path):
    whole = converted.with_suffix(f".{suffix}").read_bytes()
    (tmp_path / f"d.{suffix}").write_bytes(whole[: int.from_bytes(whole[16:18], "little") + 1])
    with pytest.raises(snpselect.SnpselectError, match="truncated"):
        snpselect.read(tmp_path / f"d.{suffix}")


def test_plink_and_bcftools_read_our_exports(herd, herd_stem, tmp_path):
    panel = snpselect.panel(herd, size=20)
    for kind, name in (("extract", "list.txt"), ("plink", "ours.bed"), ("vcf", "ours.vcf")):
        snpselect.export(herd, panel, tmp_path / name, format=kind)
    tool(
        "plink2",
        "--bfile",
        herd_stem,
        "--extract",
        tmp_path / "list.txt",
        "--make-bed",
        "--out",
        tmp_path / "theirs",
    )
    tool("plink2", "--vcf", tmp_path / "ours.vcf", "--make-bed", "--out", tmp_path / "via_vcf")
    assert (
        len({(tmp_path / f"{stem}.bed").read_bytes() for stem in ("ours", "theirs", "via_vcf")})
        == 1
    )
    assert len(tool("bcftools", "view", "-H", tmp_path / "ours.vcf").splitlines()) == 20


# rubias 0.4.0, by class and by parent. For the last set, ten points over its model by class.
RUBIAS = {
    "chinook_gsi/data.csv": (0.656, 0.876),
    "chinook_microhap/data.csv.gz": (0.823, 0.985),
    "alewife_msat/data.csv.gz": (0.246, 0.807),
    "cattle_microbov_msat/data.csv.gz": (0.957, 1),
    "human_ehgdp_msat/data.csv.gz": (0.779, 0.936),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", RUBIAS)
def test_leaving_one_out_is_within_half_a_point_of_rubias(shared, name):
    has_own_labels = name.startswith("chinook_gsi")
    data = (
        snpselect.read(shared / "genotypes" / name)
        if has_own_labels
        else genotype_set(shared, name)
    )
    result = snpselect.evaluate(data, protocol="loo")
    for metric, theirs in zip(("accuracy", "parent_accuracy"), RUBIAS[name], strict=True):
        assert figure(result, metric=metric) >= theirs - 0.005


@pytest.mark.slow
def test_three_real_catches_come_out_as_in_rubias(shared):
    folder = shared / "genotypes" / "chinook_mix"
    model = snpselect.fit(snpselect.read(shared / "genotypes" / "chinook_gsi" / "data.csv"))
    catch = snpselect.read(folder / "data.csv", labels=folder / "mixtures.csv", model=model)
    result = snpselect.mixture(catch, model)
    for theirs in read_csv(folder / "rubias_estimates.csv"):
        where = {"mixture": theirs["mixture_collection"], "class": theirs["repunit"]}
        [ours] = result.rows(level="parent", **where)
        expected = [float(theirs[key]) for key in ("mean", "lo", "hi")]
        assert [ours[key] for key in ("proportion", "low", "high")] == pytest.approx(
            expected, abs=0.02
        )
