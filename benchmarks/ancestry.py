"""`ancestry` beside supervised maximum likelihood and fastmixture."""

import numpy as np

import snpselect
from benchmarks.crosses import fitted
from benchmarks.harness import PEER_PYTHON, PEER_SECONDS, percents, row, table, times
from benchmarks.herds import herds, parents_of
from sample_data.simulate_pigs import pack

KINDS = ("F1", "backcross", "three-way", "two classes", "Dirichlet(0.3)", "Dirichlet(1)")
PER_FOLD = 100
SIZE = 192


def maximum_likelihood(alt, dosages):
    """ADMIXTURE's supervised model by EM. It errs less on our shrunk frequencies than on counts."""
    copies, others = np.nan_to_num(dosages), np.nan_to_num(2 - dosages)
    fractions = np.full((len(dosages), len(alt)), 1 / len(alt))
    for _ in range(1000):
        own = fractions @ alt
        fractions *= (copies / own) @ alt.T + (others / (1 - own)) @ (1 - alt).T
        fractions /= fractions.sum(axis=1, keepdims=True)
    return fractions


def estimated(herd, model):
    """Fractions, lows and highs, each samples × classes."""
    found = snpselect.ancestry(herd.dataset(), model, check_batch=False).table
    return [
        found[key].to_numpy().reshape(len(herd.labels), -1) for key in ("fraction", "low", "high")
    ]


def misplaced(fractions, truth):
    return np.abs(fractions - truth).sum(axis=1).mean() / 2


def trials(held_out, random):
    """Each kind's samples, and their true fractions."""
    names = np.unique(held_out.labels)
    yield held_out, (held_out.labels[:, None] == names).astype(float)
    for kind in KINDS:
        sire, dam = parents_of(kind, len(names), PER_FOLD, random)
        yield held_out.offspring(sire, dam, random), (sire + dam) / 2


def scores(herd, seed, size=SIZE):
    """Kinds × the peer's error, ours, and the coverage of all fractions and of those over 5%."""
    random = np.random.default_rng(seed)
    found = []
    for training, held_out in herd.folds(seed):
        model = fitted(training, size)
        for samples, truth in trials(held_out.at(model), random):
            fractions, low, high = estimated(samples, model)
            peer = maximum_likelihood(model.profile.frequencies, samples.dosages)
            covered = (low - 1e-3 <= truth) & (truth <= high + 1e-3)
            errors = [misplaced(each, truth) for each in (peer, fractions)]
            found.append([*errors, covered.mean(), covered[truth > 0.05].mean()])
    return np.reshape(found, (-1, len(KINDS) + 1, 4)).mean(axis=0)


def ancestry(bench):
    found = {name: scores(herd, bench.seed) for name, herd in herds(bench).items()}
    titles = (
        f"Ancestry misplaced (%) at {SIZE} SNPs: maximum likelihood → `ancestry`",
        "Intervals that hold the truth (%): of all fractions / of those over 5%",
    )
    for title, columns, sign in zip(titles, ([0, 1], [2, 3]), (" → ", " / "), strict=True):
        table(title, "Set", "Purebreds", *KINDS)
        for name, figures in found.items():
            row(name, *(sign.join(percents(pair)) for pair in figures[:, columns]))


def write_plink(herd, stem):
    count = len(herd.markers)
    stem.with_suffix(".bed").write_bytes(
        b"\x6c\x1b\x01" + pack(np.nan_to_num(herd.dosages.T, nan=-1).astype(int)).tobytes()
    )
    sites = (f"1 {herd.markers[at]} 0 {at + 1} A G\n" for at in range(count))
    stem.with_suffix(".bim").write_text("".join(sites))
    samples = (f"{label or 'new'} s{at} 0 0 0 -9\n" for at, label in enumerate(herd.labels))
    stem.with_suffix(".fam").write_text("".join(samples))


def beside_fastmixture(bench):
    """Its projection has only the new samples to fit, and is given our frequencies."""
    table(
        "`ancestry` beside fastmixture: whole processes, and ancestry misplaced",
        *("Set", "New samples × SNPs", "`ancestry`", "API", "`--projection`", "Ratio"),
        *("`fit` and `ancestry`", "`--supervised`", "Ratio", "Misplaced (%): ours, and its two"),
    )
    for name, herd in herds(bench).items():
        if "pig breeds" in name:
            continue
        training, held_out = herd.folds(bench.seed)[0]
        for size in (SIZE, None):
            model = fitted(training, size) if size else snpselect.fit(training.dataset())
            random = np.random.default_rng(bench.seed)
            parts, truths = zip(*trials(held_out.at(model), random), strict=True)
            new = parts[0]._replace(
                dosages=np.vstack([part.dosages for part in parts]),
                labels=np.full(sum(map(len, truths)), ""),
            )
            cells = _race(bench, training.at(model), new, model, np.vstack(truths))
            row(name, f"{len(new.labels):,} × {len(new.markers):,}", *cells)


def _race(bench, training, new, model, truth):
    names = list(model.classifier.classes)
    both = new._replace(
        dosages=np.vstack([training.dosages, new.dosages]), labels=[*training.labels, *new.labels]
    )
    for stem, herd in (("known", training), ("new", new), ("both", both)):
        write_plink(herd, bench.work / stem)
    snpselect.save(model, bench.work / "model.json")
    codes = [names.index(label) + 1 if label else 0 for label in both.labels]
    np.savetxt(bench.work / "codes.txt", codes, "%d")
    np.savetxt(bench.work / "alt.P", model.profile.frequencies.T)

    ours = bench.ours("ancestry new.bed --model model.json --no-check-batch -o ours.parquet")
    api = bench.api(
        "ss.ancestry(data, model, check_batch=False)",
        "data = ss.read('new.bed'); model = ss.load('model.json')",
    )
    fit = bench.ours("fit known.bed --label-column family --chosen-elsewhere -o again.json")
    found = [snpselect.load(bench.work / "ours.parquet").table["fraction"].to_numpy()]
    peers = []
    for line in ("-b new --projection alt.P", "-b both --supervised codes.txt"):
        program = PEER_PYTHON.with_name("fastmixture")
        output = bench.work / f"peer.K{len(names)}.s42.Q"
        output.unlink(missing_ok=True)
        command = f"{program} {line} -k {len(names)} -t 2 --no-freqs -o peer"
        peers.append(bench.time(command, limit=PEER_SECONDS))
        found.append(np.loadtxt(output)[-len(truth) :] if output.exists() else truth * np.nan)
    whole = fit.seconds + ours.seconds
    return (
        *(ours, f"{api:.2g} s", peers[0], _ratio(peers[0], ours.seconds)),
        *(f"{whole:.3g} s", peers[1], _ratio(peers[1], whole)),
        ", ".join(percents(misplaced(each.reshape(truth.shape), truth) for each in found)).replace(
            "nan", "-"
        ),
    )


def _ratio(peer, seconds):
    return "over " * (not peer.finished) + times(peer.seconds / seconds)
