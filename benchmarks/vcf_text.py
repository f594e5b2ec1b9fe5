"""A simulated VCF, written to standard output as fast as a reader can take it."""

import os
import sys

import numpy as np

# So many records' calls are made, and then used over and over.
DISTINCT = 500


def _with_reads(dosages, random):
    """As GATK writes them: GT:AD:DP:GQ:PL."""
    depths = random.poisson(20, len(dosages)) + 1
    alts = random.binomial(depths, np.array([0.005, 0.5, 0.995])[dosages])
    for dosage, depth, alt in zip(dosages, depths, alts, strict=True):
        likelihoods = np.array([30 * alt, 3 * depth, 30 * (depth - alt)])
        likelihoods -= likelihoods.min()
        quality = min(np.sort(likelihoods)[1], 99)
        call = ("0/0", "0/1", "1/1")[dosage]
        yield f"{call}:{depth - alt},{alt}:{depth}:{quality}:{','.join(map(str, likelihoods))}"


def write(stream, samples, records, reads, seed):
    """Its records have no IDs, and one in fifty has a third allele."""
    random = np.random.default_rng(seed)
    bodies = []
    for number in range(DISTINCT):
        dosages = random.binomial(2, random.uniform(0.05, 0.5), samples)
        calls = list(
            _with_reads(dosages, random) if reads else np.array(["0/0", "0/1", "1/1"])[dosages]
        )
        third = number % 50 == 0
        calls[0] = "0/2" if third else calls[0]
        keys = "GT:AD:DP:GQ:PL" if reads else "GT"
        bodies.append(
            "\t".join([".", "A", "G,T" if third else "G", ".", "PASS", ".", keys, *calls]).encode()
        )
    names = "\t".join(f"s{at}" for at in range(samples))
    columns = "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT"
    stream.write(f"##fileformat=VCFv4.2\n{columns}\t{names}\n".encode())
    for number in range(records):
        stream.write(b"1\t%d\t%b\n" % (100 * number + 1, bodies[number % DISTINCT]))


if __name__ == "__main__":
    samples, records, seed = map(int, sys.argv[1:])
    with os.fdopen(sys.stdout.fileno(), "wb", buffering=2**20) as out:
        write(out, samples, records, False, seed)
