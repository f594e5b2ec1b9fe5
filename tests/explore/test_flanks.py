"""Sequences and intervals for an order, against samtools."""

import gzip

import numpy as np
import pytest
from helpers import read_csv, tool

import snpselect

LENGTHS = {"1": 3000, "2": 500, "MT": 200}
# Chromosome, position, the length of REF, and what ALT has after REF's first base, if no SNP.
SITES = [
    ("1", 1, 1, None), ("1", 300, 1, None), ("1", 600, 4, ""), ("1", 900, 1, "GGT"),
    ("1", 1500, 1, None), ("1", 1510, 1, None), ("1", 1478, 5, ""), ("1", 1521, 1, None),
    ("1", 3000, 1, None), ("2", 495, 1, None), ("MT", 10, 1, None),
]  # fmt: skip
NEXT = str.maketrans("ACGT", "CATG")


@pytest.fixture
def genome():
    random = np.random.default_rng(0)
    return {name: "".join(random.choice(list("ACGTacgt"), size)) for name, size in LENGTHS.items()}


def write_fasta(path, genome, header="{}"):
    text = "".join(
        f">{header.format(name)}\n"
        + "".join(f"{bases[at : at + 60]}\n" for at in range(0, len(bases), 60))
        for name, bases in genome.items()
    )
    path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())
    return path


def read_sites(path, genome, prefix="", change=lambda name, ref, alt: (ref, alt)):
    random = np.random.default_rng(1)
    samples = "\t".join(f"s{at}" for at in range(20))
    lines = [
        "##fileformat=VCFv4.2",
        f"#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t{samples}",
    ]
    for number, (name, position, length, tail) in enumerate(SITES):
        ref = genome[name][position - 1 : position - 1 + length].upper()
        ref, alt = change(f"m{number}", ref, ref.translate(NEXT) if tail is None else ref[0] + tail)
        calls = "\t".join(random.choice(["0/0", "0/1", "1/1"], 20))
        lines.append(f"{prefix}{name}\t{position}\tm{number}\t{ref}\t{alt}\t.\t.\t.\tGT\t{calls}")
    path.write_text("\n".join(lines) + "\n")
    return snpselect.read(path)


def order(data, markers, fasta, **settings):
    path = fasta.parent / "order.csv"
    listed = snpselect.marker_list([f"m{number}" for number in markers])
    snpselect.export(data, listed, path, format="assay", fasta=fasta, flank=20, **settings)
    return read_csv(path)


def test_sequences_are_samtools(genome, tmp_path):
    fasta = write_fasta(tmp_path / "g.fa", genome)

    def faidx(name, first, last):
        first, last = max(first, 1), min(last, LENGTHS[name])
        region = f"{name}:{first}-{last}"
        return (
            "".join(tool("samtools", "faidx", fasta, region).split()[1:]) if first <= last else ""
        )

    for row in order(read_sites(tmp_path / "d.vcf", genome), [0, 1, 2, 3, 8, 9, 10], fasta):
        name, start = row["chromosome"], int(row["position"])
        end = start + len(row["ref"]) - 1
        left, right = faidx(name, start - 20, start - 1), faidx(name, end + 1, end + 20)
        assert row["sequence"] == f"{left}[{row['ref']}/{row['alt']}]{right}"
        assert row["neighbours"] == "0"


@pytest.mark.parametrize(
    ("file", "header", "prefix"),
    [
        ("g.fa", "chr{}", ""),
        ("g.fa.gz", "{} dna", "chr"),
        ("g.fna", "NC_{0}.5 Sus chromosome {0}, v11", ""),
    ],
)
def test_neighbours_are_masked_and_counted_under_any_names(genome, file, header, prefix, tmp_path):
    data = read_sites(tmp_path / "d.vcf", genome, prefix)
    row, *_ = order(data, [4, 10], write_fasta(tmp_path / file, genome, header))
    bases = genome["1"]
    assert row["sequence"].split("[")[0] == "NNN" + bases[1482:1499]
    assert row["sequence"].split("]")[1] == bases[1500:1509] + "N" + bases[1510:1520]
    assert row["neighbours"] == "2" and "[" in row["stand_in_1_sequence"]


def test_another_build_or_strand_is_refused_by_name(genome, tmp_path):
    fasta = write_fasta(tmp_path / "g.fa", genome)

    def change(name, ref, alt):
        turned = str.maketrans("ACGT", "TGCA")
        return {"m1": (ref.translate(turned), alt.translate(turned)), "m9": (alt, ref)}.get(
            name, (ref, alt)
        )

    data = read_sites(tmp_path / "d.vcf", genome, change=change)
    with pytest.raises(snpselect.SnpselectError, match=r"other strand: 'm1'.*has none: 'm9'"):
        order(data, [0, 1, 9], fasta)
    assert not (tmp_path / "order.csv").exists()
    stand_ins = [
        row[f"stand_in_{at}"]
        for row in order(data, [0], fasta, stand_ins=10)
        for at in range(1, 11)
    ]
    assert set(stand_ins).isdisjoint(["m1", "m9"]) and "m2" in stand_ins

    # PLINK does not say which allele is the genome's.
    snpselect.export(data, snpselect.marker_list(["m9"]), tmp_path / "p.bed", format="plink")
    [row] = order(snpselect.read(tmp_path / "p.bed"), [9], fasta)
    assert f"[{genome['2'][494].upper()}/" in row["sequence"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hello\n", "not a FASTA"),
        ("", "not a FASTA"),
        (">ctg\nACGT\n", "'ctg'"),
        (">1\nAC\n", "'m1'"),
    ],
)
def test_a_wrong_fasta_is_refused(genome, text, message, tmp_path):
    (tmp_path / "g.fa").write_text(text)
    with pytest.raises(snpselect.SnpselectError, match=message):
        order(read_sites(tmp_path / "d.vcf", genome), [1], tmp_path / "g.fa")


def test_intervals(genome, cli, refused, tmp_path):
    write_fasta(tmp_path / "g.fa", genome, "chr{}")
    read_sites(tmp_path / "d.vcf", genome)
    (tmp_path / "list.txt").write_text("m9\nm2\nm0\n")
    cli("export d.vcf --from list.txt --format bed -o plain.bed")
    assert (tmp_path / "plain.bed").read_text() == "1\t0\t1\tm0\n1\t599\t603\tm2\n2\t494\t495\tm9\n"
    cli("export d.vcf --from list.txt --format bed --flank 10 --fasta g.fa -o wide.bed")
    expected = "chr1\t0\t11\tm0\nchr1\t589\t613\tm2\nchr2\t484\t500\tm9\n"
    assert (tmp_path / "wide.bed").read_text() == expected
    cli("export d.vcf --from list.txt --format plink -o set.bed")
    assert "PLINK set" in refused("export d.vcf --from list.txt --format bed -o set.bed")
    assert "needs --fasta" in refused(
        "export d.vcf --from list.txt --format assay --flank 9 -o a.csv"
    )


def test_a_plink_deletion_is_not_taken_for_an_insertion(genome, tmp_path):
    fasta = write_fasta(tmp_path / "g.fa", genome)
    swapped = read_sites(tmp_path / "d.vcf", genome, change=lambda name, ref, alt: (alt, ref))
    listed = snpselect.marker_list(["m2", "m4", "m6"])
    snpselect.export(swapped, listed, tmp_path / "p.bed", format="plink")
    deletion, beside_one = order(snpselect.read(tmp_path / "p.bed"), [2, 4], fasta)
    assert deletion["sequence"] == ""
    assert beside_one["sequence"].split("[")[0] == "NNN" + genome["1"][1482:1499]
