"""Write a simulated, pig-shaped PLINK set: related breeds of unequal size, linkage, missing calls.

    python sample_data/simulate_pigs.py sample_data/simulated_pigs

writes STEM.bed, STEM.bim, STEM.fam and STEM_labels.csv. No real animal is behind them.
"""

import argparse
from pathlib import Path

import numpy as np

CHROMOSOMES = 18
BLOCK = 1000
# Drift (Fst) from the ancestor to a region, from a region to a line, and from a line to a breed.
REGION_DRIFT, LINE_DRIFT, BREED_DRIFT = (0.04, 0.10), (0.02, 0.07), (0.008, 0.06)
CROSSBRED_SHARE = 0.08
MISSING_SHARE = 0.015
MISSING = -1
# A .bed file's two bits for 0, 1 and 2 copies and, last, for no call.
BED_CODES = np.array([0b11, 0b10, 0b00, 0b01], np.uint8)


def pack(dosages: np.ndarray) -> np.ndarray:
    """Users keep copies of this script, so it imports nothing that a release could move."""
    codes = np.pad(BED_CODES[dosages], ((0, 0), (0, -dosages.shape[1] % 4)))
    return codes[:, 0::4] | codes[:, 1::4] << 2 | codes[:, 2::4] << 4 | codes[:, 3::4] << 6


def breed_sizes(samples: int, breeds: int, random: np.random.Generator) -> np.ndarray:
    least = min(10, samples // breeds)
    return least + random.multinomial(samples - least * breeds, random.dirichlet(np.ones(breeds)))


def drifted(parents: np.ndarray, fst: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Balding and Nichols' model."""
    scale, parents = (1 - fst) / fst, parents.clip(1e-3, 1 - 1e-3)
    return random.beta(parents * scale, (1 - parents) * scale)


def simulate(
    stem: Path, samples: int = 356, markers: int = 16_579, breeds: int = 21, seed: int = 2018
) -> None:
    random = np.random.default_rng(seed)
    breed_of = np.repeat(np.arange(breeds), breed_sizes(samples, breeds, random))
    lines = max(1, breeds // 2)
    line_of, region_of = np.arange(breeds) % lines, np.arange(lines) % 3
    drifts = [
        random.uniform(*REGION_DRIFT, 3),
        random.uniform(*LINE_DRIFT, lines),
        np.exp(random.uniform(*np.log(BREED_DRIFT), breeds)),
    ]
    # A crossbred animal has part of one haplotype from another breed.
    foreign_share = np.where(
        random.random(samples) < CROSSBRED_SHARE, random.uniform(0.3, 1, samples), 0
    )
    foreign_breed = random.integers(breeds, size=samples)

    stem.parent.mkdir(parents=True, exist_ok=True)
    with Path(f"{stem}.bed").open("wb") as bed:
        bed.write(b"\x6c\x1b\x01")
        for start in range(0, markers, BLOCK):
            count = min(BLOCK, markers - start)
            frequencies = random.uniform(0.05, 0.95, (count, 1))
            for parent_of, drift in zip(
                (np.zeros(3, int), region_of, line_of), drifts, strict=True
            ):
                frequencies = drifted(frequencies[:, parent_of], drift, random)
            # Linkage: most haplotypes carry their draw on from a linked marker's neighbour.
            draws = random.integers(256, size=(count, 2, samples), dtype=np.uint8)
            for marker in np.flatnonzero(random.random(count - 1) < 0.4) + 1:
                frequencies[marker] = 0.8 * frequencies[marker - 1] + 0.2 * frequencies[marker]
                carried = np.roll(draws[marker], 1) < 220
                np.copyto(draws[marker], draws[marker - 1], where=carried)
            limits = (frequencies * 256).round().clip(0, 255).astype(np.uint8)
            second = np.where(random.random(samples) < foreign_share, foreign_breed, breed_of)
            dosages = (draws[:, 0] < limits[:, breed_of]).astype(np.int8) + (
                draws[:, 1] < limits[:, second]
            )
            failure = (
                (random.exponential(MISSING_SHARE, (count, 1)) * 256)
                .clip(0, 100)
                .round()
                .astype(np.uint8)
            )
            dosages[random.integers(256, size=dosages.shape, dtype=np.uint8) < failure] = MISSING
            bed.write(pack(dosages).tobytes())

    chromosomes = 1 + np.arange(markers) * CHROMOSOMES // markers
    offsets = np.cumsum(random.integers(1, 4_800_000_000 // markers + 2, markers))
    positions = 1 + offsets - offsets[np.searchsorted(chromosomes, chromosomes)]
    alleles = random.choice(
        ["A\tG", "G\tA", "C\tT", "T\tC", "A\tC", "G\tT", "A\tT", "C\tG"],
        markers,
        p=[0.2] * 4 + [0.07] * 2 + [0.03] * 2,
    )
    sites = zip(chromosomes.tolist(), positions.tolist(), alleles.tolist(), strict=True)
    Path(f"{stem}.bim").write_text(
        "".join(f"{c}\tsim{n}\t0\t{p}\t{a}\n" for n, (c, p, a) in enumerate(sites, 1))
    )
    animals = [(f"breed{breed + 1:02}", f"pig{n:04}") for n, breed in enumerate(breed_of, 1)]
    Path(f"{stem}.fam").write_text("".join(f"{breed} {pig} 0 0 0 -9\n" for breed, pig in animals))
    Path(f"{stem}_labels.csv").write_text(
        "sample,label\n" + "".join(f"{pig},{breed}\n" for breed, pig in animals)
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, argument_default=argparse.SUPPRESS)
    parser.add_argument("stem", type=Path)
    for option in ("samples", "markers", "breeds", "seed"):
        parser.add_argument(f"--{option}", type=int)
    simulate(**vars(parser.parse_args()))
