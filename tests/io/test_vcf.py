"""Depths, filters, blocks and likelihoods; and exports that other tools accept."""

from pathlib import Path

import numpy as np
import pytest
import simulations
from helpers import allele_pairs, matrix, names, read_csv, said, tool, write_csv
from writers import lines

import snpselect
from snpselect.kernels import vcf_calls
from snpselect.loci.biallelic.packing import dosages_of
from snpselect.popgen.likelihoods import call_deficit, genotype_probabilities, read_deficit

HEAD = "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT"
GT = np.array(["0/0", "0/1", "1/1", "./."], object)


@pytest.fixture(params=[0, 2**40], ids=["compiled", "interpreted"])
def either_way(request, monkeypatch):
    monkeypatch.setattr(vcf_calls, "_FEWEST_BYTES_TO_COMPILE", request.param)


def vcf(path, samples, records):
    header = ["##fileformat=VCFv4.2", "\t".join([HEAD, *samples])]
    return lines(Path(path), *header, *("\t".join(record.split()) for record in records))


RECORDS = [
    "1 1 a A G . PASS . GT:AD:DP:GQ:PL 0/0:0,0:0:0:0,0,0 0/1:2,1:3:20:20,0,50 1/1:0,9:9:27:90,27,0",
    "1 2 b A G . LowQual . GT 0/0 0/1 1/1",
    "1 3 c A G . . . GT:FT:DP 0/0:PASS:.  0/1:LowGQ:12 1/1",
    "1 4 d A G . RefCall . GT:PL 0/0:0,0,0 0/0:0,3,30 0/0:.",
    "1 5 e AT GT,A . . . GT:AD 0/1:0,0,0 0/2:4,0,4 1/1:0,2,0",
]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "-12 --- 0-2 -00 -32"),
        ({"min_depth": 0}, "012 --- 0-2 000 132"),
        ({"min_depth": 4}, "--2 --- 0-2 -00 -1-"),
        ({"min_gq": 21}, "--2 --- 0-2 -00 -32"),
        ({"keep_filtered": True}, "-12 012 012 -00 -32"),
    ],
)
def test_no_reads_or_a_failed_filter_is_no_call(options, expected, tmp_path, either_way):
    data = snpselect.read(vcf(tmp_path / "d.vcf", "xyz", RECORDS), **options)
    rows = data.genotypes(slice(None)).tolist()
    assert " ".join("".join("0123-"[each] for each in row) for row in rows) == expected
    # An ALT that no call is left with is dropped.
    alt = "A" if options == {"min_depth": 4} else "GT,A"
    assert data.markers[4:].select(["ref", "alt"]).to_pylist() == [{"ref": "AT", "alt": alt}]
    if not options:
        assert "3 calls of 15 missing for no reads" in said(data)
        assert "4 calls of 15 missing for a failed filter" in said(data)


@pytest.mark.parametrize(
    ("calls", "message"),
    [
        ("0/0 0/2 0/0", "line 3, sample 'y': '0/2'"),
        ("0/0 0/0 A/G", "line 3, sample 'z'"),
        ("0/0 0/ 0/0", "sample 'y'"),
        ("0/0 0/0", "line 3: a record needs"),
        ("0/0 0/0 0/0 0/0", "line 3: a record needs"),
    ],
)
def test_a_malformed_call_is_named(calls, message, tmp_path, either_way):
    with pytest.raises(snpselect.SnpselectError, match=message):
        snpselect.read(vcf(tmp_path / "d.vcf", "xyz", [f"1 1 a A G . . . GT {calls}"]))


def test_bcf_reads_as_its_text_does(tmp_path):
    records = [*RECORDS, "1 9 f A G,T . LowQual . GT 0|2 ./. 1/.", "1 10 g A . . . . GT 0 0/0 ."]
    path = vcf(tmp_path / "d.vcf", "xyz", [*records, "1 11 . C T,G . . . GT 1|0 ./. 2/1"])
    keys = [
        f"##FORMAT=<ID={key},Number=.,Type=Integer,Description=x>"
        for key in ["AD", "DP", "GQ", "PL"]
    ]
    keys += [f"##FORMAT=<ID={key},Number=1,Type=String,Description=x>" for key in ("GT", "FT")]
    keys += [
        "##contig=<ID=1>",
        *(f"##FILTER=<ID={key},Description=x>" for key in ("LowQual", "RefCall")),
    ]
    first, *rest = path.read_text().splitlines()
    tool("bcftools", "view", "-Ob", "-o", tmp_path / "d.bcf", lines(path, first, *keys, *rest))
    for options in ({}, {"keep_filtered": True}):
        text, packed = (snpselect.read(each, **options) for each in (path, tmp_path / "d.bcf"))
        assert text.markers == packed.markers and np.array_equal(text.matrix, packed.matrix)


def test_other_callers_fields(tmp_path, either_way):
    records = [
        "1 1 varscan A G . . . GT:DP:RD:AD 0/0:30:30:0 0/1:30:15:15 0/0:0:0:0",
        "1 2 platypus A G . . . GT:GL:NR 0/0:0,0,0:. 0/1:-0.5,0,-3.0:4 0/0:.:0",
        "1 3 local A G . . . GT:LAD 0/0:0 0/1:0,3 0/0:9",
        "1 4 unread A G . . DP=0 GT 0/0 0/0 0/0",
    ]
    data = snpselect.read(vcf(tmp_path / "d.vcf", "xyz", records))
    assert dosages_of(data, slice(None)).tolist() == [[0, 1, -1], [-1, 1, -1], [-1, 1, 0], [-1] * 3]


def test_microsatellites_are_read_with_no_call_lost(tmp_path):
    records = [f"1 {at} . CA CACA,CACACA,C . . . GT 0/2 1/3 0/1" for at in range(1, 30)]
    found = allele_pairs(snpselect.read(vcf(tmp_path / "d.vcf", "xyz", records)))
    assert found == [[pair] * 29 for pair in (["CA", "CACACA"], ["C", "CACA"], ["CA", "CACA"])]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Models of three simulated breeds, and the genotypes of 300 new animals and 100 strangers."""
    folder = tmp_path_factory.mktemp("study")
    random = np.random.default_rng(0)
    frequencies = simulations.frequencies(400, random, 4, 0.12)
    classes = np.arange(180) % 3
    ids = [f"t{at}" for at in range(180)]
    records = sites(GT[random.binomial(2, frequencies[classes]).T], "GT")
    labels = write_csv(folder / "l.csv", zip(ids, np.array(["a", "b", "c"])[classes], strict=True))
    data = snpselect.read(vcf(folder / "d.vcf", ids, records), labels=labels)
    panel = snpselect.panel(data, size=120)
    models = {name: snpselect.fit(data, panel, classifier=name) for name in ("bayes", "logistic")}
    truth = np.append(np.arange(300) % 3, [3] * 100)
    return data, models, random.binomial(2, frequencies[truth]).T, truth


def sites(calls, keys, name="rs{}"):
    return [
        f"1 {100 * (at + 1)} {name.format(at)} A G . . . {keys} {' '.join(row)}"
        for at, row in enumerate(calls)
    ]


def sequenced(dosages, depth, keys, random):
    """As a caller would give them, with one base in a hundred wrong."""
    reads = random.poisson(depth, dosages.shape)
    chances = np.array([0.01, 0.5, 0.99])
    alt = random.binomial(reads, chances[dosages])
    phred = -10 * (
        alt[..., None] * np.log10(chances) + (reads - alt)[..., None] * np.log10(1 - chances)
    )
    phred = (phred - phred.min(axis=2, keepdims=True)).round().astype(int)
    numbers = phred if keys == "GT:PL" else np.stack([reads - alt, alt], axis=2)
    rows = zip(GT[phred.argmin(axis=2)], numbers.tolist(), strict=True)
    return [
        [f"{gt}:{','.join(map(str, each))}" for gt, each in zip(*row, strict=True)] for row in rows
    ]


@pytest.mark.parametrize(
    ("keys", "classifier"), [("GT:PL", "bayes"), ("GT:AD", "bayes"), ("GT:PL", "logistic")]
)
def test_at_low_depth_true_samples_are_called_and_strangers_are_not(
    keys, classifier, study, tmp_path
):
    _, models, dosages, truth = study
    ids = [f"n{at}" for at in range(len(truth))]
    calls = sequenced(dosages, 2, keys, np.random.default_rng(1))
    path = vcf(tmp_path / "n.vcf", ids, sites(calls, keys))
    result = snpselect.predict(snpselect.read(path), models[classifier])
    assert (
        result.table
        == snpselect.predict(
            snpselect.read(path, model=models[classifier]), models[classifier]
        ).table
    )
    status, best = (np.array(result.table[name].to_pylist()) for name in ("status", "best"))
    known = truth < 3
    assert (status[known] == "unknown").mean() < 0.03 < 0.5 < (status[~known] == "unknown").mean()
    assert (best[known] == np.array(["a", "b", "c"])[truth[known]]).mean() > 0.99
    assert "likelihoods were used for 400 samples" in said(result)

    bare = [[call[:3] for call in row] for row in calls]
    bare = snpselect.read(vcf(path, ids, sites(bare, "GT")))
    hard = snpselect.predict(bare, models[classifier], cross_prior=0)
    assert hard.table["status"].to_pylist()[:300].count("unknown") > 100


def test_the_deficit_of_reads_is_standard_and_that_of_calls_when_they_are_sure():
    random = np.random.default_rng(0)
    alt = random.uniform(0.05, 0.95, (1, 300))
    probabilities = genotype_probabilities(alt, np.zeros(1), np.zeros(300))
    dosages = random.binomial(2, alt.T, (300, 3000))
    classes = np.zeros(3000, int)
    sure = (dosages == np.arange(3)[:, None, None]).astype(float)
    assert np.allclose(
        read_deficit(sure, probabilities, classes).standardised,
        call_deficit(dosages, probabilities, classes).standardised,
    )
    chances = np.array([0.01, 0.5, 0.99])
    depth = random.poisson(1, dosages.shape)
    seen = random.binomial(depth, chances[dosages])
    reads = chances[:, None, None] ** seen * (1 - chances[:, None, None]) ** (depth - seen)
    deficits = read_deficit(reads, probabilities, classes).standardised
    assert abs(deficits.mean()) < 0.1 and abs(deficits.std() - 1) < 0.07


def test_deep_reads_and_swapped_alleles_change_no_call(study, tmp_path):
    _, models, dosages, _ = study
    model = models["bayes"]

    def called(records):
        return snpselect.predict(
            snpselect.read(vcf(tmp_path / "n.vcf", "wxyz", records)), model
        ).table

    some = dosages[:, :4]
    deep = sequenced(some, 60, "GT:PL", np.random.default_rng(0))
    assert called(sites(deep, "GT:PL")) == called(sites(GT[some], "GT"))
    shallow = sequenced(some, 0.9, "GT:AD", np.random.default_rng(0))
    mirrored = [
        [
            f"{GT[2 - int(call[0]) - int(call[2])]}:{','.join(call[4:].split(',')[::-1])}"
            for call in row
        ]
        for row in shallow
    ]
    swapped = [record.replace(" A G ", " G A ") for record in sites(mirrored, "GT:AD")]
    assert called(swapped) == called(sites(shallow, "GT:AD"))


def gvcf(dosages, depth=30):
    """With no IDs, and a block of REF calls around each run of sites that have no variant."""
    records = []
    start = 1
    for at in [*np.flatnonzero(dosages).tolist(), len(dosages)]:
        place = 100 * (at + 1)
        records.append(f"chr1 {start} . T <NON_REF> . . END={place - 1} GT:DP 0/0:{depth}")
        if at < len(dosages):
            records.append(f"chr1 {place} . A G,<NON_REF> . . . GT:DP {GT[dosages[at]]}:30")
        start = place + 1
    return records


def test_several_files_of_any_kind_predict_as_one_joint_file(study, cli, refused):
    _, models, dosages, _ = study
    snpselect.save(models["bayes"], "m.json")
    ids = [f"n{at}" for at in range(9)]
    vcf("joint.vcf", ids, sites(GT[dosages[:, :9]], "GT"))
    vcf("0.g.vcf", ids[:1], gvcf(dosages[:, 0]))
    unnamed = sites(GT[dosages[:, 1:2]], "GT", ".")
    vcf("1.vcf", ids[1:2], [each for each in unnamed if not each.endswith("0/0")])
    other_strand = np.array(["TT", "TC", "CC"])[dosages[:, 2:9].T]
    header = ["sample", *(f"rs{at}" for at in range(400))]
    write_csv(
        "plate.csv",
        [header, *([name, *row] for name, row in zip(ids[2:], other_strand, strict=True))],
    )
    write_csv("l.csv", zip(ids, "abc" * 3, strict=True))
    cli("predict joint.vcf --model m.json --labels l.csv -o joint.csv")
    cli("predict 0.g.vcf 1.vcf plate.csv --model m.json --labels l.csv -o apart.csv")
    for table in ("", ".metrics"):
        assert read_csv(f"apart{table}.csv") == read_csv(f"joint{table}.csv")
    together = snpselect.read(
        ["0.g.vcf", "1.vcf", "plate.csv"], labels="l.csv", model=models["bayes"]
    )
    assert snpselect.predict(together, models["bayes"]).table == snpselect.load("joint.csv").table
    assert "in more than one file ('n0'" in refused(
        "predict joint.vcf 0.g.vcf --model m.json -o x.csv"
    )

    vcf("unread.g.vcf", ids[:1], gvcf(dosages[:, 0], depth=0))
    cli("predict unread.g.vcf --model m.json -o x.csv")
    listed = np.isin([f"rs{at}" for at in range(400)], names(models["bayes"]))
    assert float(read_csv("x.csv")[0]["call_rate"]) == round((dosages[listed, 0] > 0).mean(), 4)


def test_absent_sites_are_not_taken_for_ref_without_grounds(study, tmp_path):
    _, models, dosages, _ = study
    variants = [each for each in sites(GT[dosages[:, :1]], "GT") if not each.endswith("0/0")]
    exome = snpselect.read(vcf(tmp_path / "e.vcf", "x", variants[::4]))
    with pytest.raises(snpselect.SnpselectError, match="some were not sequenced"):
        snpselect.predict(exome, models["bayes"])
    # A chip's `ref` is the commoner allele, and not the genome's.
    swapped = [
        each.replace(" A G,", " G A,") if at % 5 == 0 else each
        for at, each in enumerate(gvcf(dosages[:, 0]))
    ]
    with pytest.raises(snpselect.SnpselectError, match="not shown to be this genome's"):
        snpselect.predict(snpselect.read(vcf(tmp_path / "g.vcf", "x", swapped)), models["bayes"])
    # In a large batch no site is all REF, so what it lacks was not typed.
    chip = vcf(tmp_path / "c.vcf", [f"n{at}" for at in range(400)], sites(GT[dosages], "GT")[40:])
    assert "count as missing" in said(snpselect.predict(snpselect.read(chip), models["bayes"]))


def test_a_site_under_another_variant_is_not_ref(study, tmp_path):
    _, models, dosages, _ = study
    model = models["bayes"]
    calls = dosages[:, 0]
    refs = [at for at in range(400) if f"rs{at}" in names(model) and calls[at] == 0][:3]
    first, second, third = (100 * (at + 1) for at in refs)
    others = [
        f"1 {first - 1} . TAC T . . . GT 1/1",
        f"1 {second - 9} . T <DEL> . . END={second + 9} GT 1/1",
        f"1 {third} . A T . . . GT 1/1",
    ]
    records = sites(GT[calls[:, None]], "GT")
    variants = [each for each in records if not each.endswith("0/0")]
    for listed, lost in ((variants + others, 3), (records + others[2:], 1)):
        data = snpselect.read(vcf(tmp_path / "d.vcf", "x", listed), model=model)
        assert snpselect.predict(data, model).rows()[0]["call_rate"] == round(1 - lost / 120, 4)
    padded = [each.replace(" A G . . . GT 0/1", " ATT A,GTT . . . GT 0/2") for each in records]
    data = snpselect.read(vcf(tmp_path / "d.vcf", "x", padded), model=model)
    assert snpselect.predict(data, model).rows()[0]["call_rate"] == 1


def test_files_of_one_sample_each_are_joined_and_predicted(cli, refused):
    counts = np.random.default_rng(0).poisson(np.outer(np.arange(20, 170), np.arange(1, 21)))
    counts[:10, ::2] *= 3
    ids = [f"s{at:02}" for at in range(20)]
    genes = [f"g{at}" for at in range(150)]
    for name, column in zip(ids, counts.T.tolist(), strict=True):
        write_csv(f"{name}.counts", [*zip(genes, column, strict=True), ("__no_feature", 9)], "\t")
    write_csv("l.csv", zip(ids, "ab" * 10, strict=True))
    files = " ".join(f"{name}.counts" for name in ids)
    cli(f"convert {files} --labels l.csv -o d.parquet")
    assert (matrix(snpselect.read("d.parquet")) == counts.T).all()
    cli("panel d.parquet --size 4 -o p.csv")
    cli("fit d.parquet --from p.csv -o m.json")
    cli("predict d.parquet --model m.json -o joint.csv")
    cli(f"predict {files} --model m.json --labels l.csv -o apart.csv")
    assert read_csv("apart.csv") == read_csv("joint.csv")
    write_csv("short.counts", [*zip(genes[1:], range(149), strict=True)], "\t")
    assert "need the same genes" in refused("convert s00.counts short.counts -o x.parquet")


def test_a_calls_own_reads_outweigh_its_records_depth(tmp_path, either_way):
    record = "1 1 a A G . . DP=0 GT:DP:PL 0/1:11:. 1/1:.:90,9,0 0/0"
    data = snpselect.read(vcf(tmp_path / "d.vcf", "xyz", [record]))
    assert data.genotypes(slice(None)).tolist() == [[1, 2, -1]]
