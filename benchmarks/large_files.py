"""VCFs of a gigabyte beside plink2, one of twenty through a pipe, and ten times the samples."""

import shlex
import sys

import numpy as np
import pandas as pd

from benchmarks import inputs, vcf_text
from benchmarks.harness import beside_peer, row, table, times

SHAPE = (3000, 100_000, 20)
WITH_READS = (1000, 45_000)
PIPED = (3000, 1_700_000)
MANY_SAMPLES = ((10_000, 2000, 20), (100_000, 2000, 20))


def vcf_files(bench):
    """Each one's name, file and labels."""
    stem = inputs.genotypes(bench, SHAPE)
    for flags in ("vcf", "vcf bgz"):
        bench.time(f"plink2 --bfile {stem} --export {flags} id-paste=iid --out {stem}", tries=1)
    with (bench.work / "reads.vcf").open("wb") as stream:
        vcf_text.write(stream, *WITH_READS, reads=True, seed=bench.seed)
    rows = (f"s{at},c{at % 5}\n" for at in range(WITH_READS[0]))
    (bench.work / "reads.csv").write_text("sample,label\n" + "".join(rows))
    labels = f"{stem}_labels.csv"
    return [
        ("`GT`, 1.2 GB", f"{stem}.vcf", labels),
        ("the same as BGZF", f"{stem}.vcf.gz", labels),
        ("`GT:AD:DP:GQ:PL`, 1.1 GB", "reads.vcf", "reads.csv"),
    ]


def vcf(bench):
    table("Large VCFs", "Job", "Command line", "API", "Fastest peer", "Ratio")
    files = vcf_files(bench)

    def time(name, line, call, peer):
        ours = bench.ours(line, repeat_under=10)
        theirs = bench.peer(f"plink2 {peer}", repeat_under=10)
        row(name, *beside_peer(ours, bench.api(call), theirs, "plink2"))

    for name, file, labels in files:
        time(
            f"`rank --method ig`, {name}",
            f"rank {file} --labels {labels} --method ig -o rank.parquet",
            f"ss.rank(ss.read('{file}', labels='{labels}'), method='ig')",
            f"--vcf {file} --freq",
        )
    (_, plain, labels), (_, packed, _), _ = files
    time(
        "`rank` (conditional), `GT`, 1.2 GB",
        f"rank {plain} --labels {labels} -o rank.parquet",
        f"ss.rank(ss.read('{plain}', labels='{labels}'))",
        f"--vcf {plain} --freq",
    )
    time(
        "`convert` to `.bed`",
        f"convert {plain} -o streamed.bed",
        f"ss.convert('{plain}', 'streamed.bed')",
        f"--vcf {plain} --make-bed",
    )
    data = f"streamed.bed --labels {labels}"
    bench.ours(f"panel {data} -o panel.csv", tries=1)
    bench.ours(f"fit {data} --from panel.csv --calibration fixed -o model.json", tries=1)
    bench.ours(f"export {data} --from panel.csv --format extract -o list.txt", tries=1)
    (bench.work / f"{packed}.csi").unlink(missing_ok=True)
    for name in ("BGZF", "BGZF with an index"):
        time(
            f"`predict`, 96 SNPs from {name}",
            f"predict {packed} --model model.json -o calls.csv",
            f"model = ss.load('model.json'); ss.predict(ss.read(['{packed}'], model=model), model)",
            f"--vcf {packed} --extract list.txt --make-bed",
        )
        bench.time(f"bcftools index --force {packed}", tries=1)


def genome(bench):
    """Flanks for a panel from a simulated genome of a pig's size, beside `samtools faidx`."""
    table("Flanks from a genome of 2.4 GB", "Job", "Command line", "API", "Fastest peer", "Ratio")
    stem = inputs.genotypes(bench, inputs.GENOTYPES["usual"])
    data = f"{stem}.bed --labels {stem}_labels.csv"
    sites = pd.read_csv(bench.work / f"{stem}.bim", sep="\t", header=None)
    bases = np.random.default_rng(bench.seed).choice(list(b"ACGT"), 10**7).astype(np.uint8)
    with (bench.work / "genome.fa").open("wb") as stream:
        for name, own in sites.groupby(0):
            sequence = np.resize(bases, (own[3].max() // 60 + 10) * 60)
            sequence[own[3] - 1] = list(map(ord, own[5]))
            lines = np.pad(sequence.reshape(-1, 60), ((0, 0), (0, 1)), constant_values=ord("\n"))
            stream.writelines([f">{name}\n".encode(), lines])
    bench.ours(f"panel {data} -o panel.csv", tries=1)
    flags = "--from panel.csv --format assay --fasta genome.fa"
    inner = bench.api(
        "ss.export(data, ss.load('panel.csv'), 'api.csv', format='assay', fasta='genome.fa')",
        f"data = ss.read('{stem}.bed', labels='{stem}_labels.csv')",
        warm=False,
    )
    ours = bench.ours(f"export {data} {flags} -o order.csv", repeat_under=10)
    peer = bench.time("samtools faidx genome.fa", repeat_under=10)
    row("`export --fasta`", *beside_peer(ours, inner, peer, "`samtools faidx`"))
    (bench.work / "genome.fa").unlink()


def piped(bench):
    table("A VCF of 20 GB, from a pipe", "Job", "Command line")
    writer = shlex.join([sys.executable, vcf_text.__file__, *map(str, (*PIPED, bench.seed))])
    pipe = f"{writer} | {sys.executable} -m snpselect convert /dev/stdin -o piped.bed"
    row("`convert` to `.bed`", bench.time(shlex.join(["bash", "-c", pipe]), tries=1))
    (bench.work / "piped.bed").unlink()


def many_samples(bench):
    table("Ten times the samples, at 2,000 SNPs", "Job", "10,000", "100,000", "Growth")
    for job in (
        "panel {data} -o {stem}.panel.csv",
        "qc {data} -o qc.csv",
        "pca {data} -o pca.csv",
        "evaluate {data} --from {stem}.panel.csv -o metrics.csv",
        "fit {data} --from {stem}.panel.csv -o {stem}.model.json",
        "predict {stem}.bed --model {stem}.model.json -o calls.csv",
    ):
        stems = (inputs.genotypes(bench, shape) for shape in MANY_SAMPLES)
        few, many = (
            bench.ours(job.format(stem=stem, data=f"{stem}.bed --labels {stem}_labels.csv"))
            for stem in stems
        )
        row(f"`{job.split()[0]}`", few, many, times(many.seconds / few.seconds))
