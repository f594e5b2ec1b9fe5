"""Every command, through the command line and the Python API, beside the fastest peer."""

import gzip
import shutil

from benchmarks import inputs
from benchmarks.harness import ROOT, SHORT_JOB_SECONDS, WEKA, beside_peer, row, table

HEADER = ("Job", "Command line", "API", "Fastest peer", "Ratio")


def weka(arff):
    return (
        f"java -Xmx8g -cp {WEKA} weka.attributeSelection.InfoGainAttributeEval -s "
        f"weka.attributeSelection.Ranker -i {arff}"
    )


def shared_cases(data, file, size, large):
    """Name, command, API call and peers. Later cases use earlier ones' outputs."""
    return [
        (
            f"`panel --size {size}`",
            f"panel {data} --size {size} -o panel.csv",
            f"ss.panel(read(), size={size})",
            {} if large else {"random forest": f"forest {file}"},
        ),
        (
            "`export` (list)",
            f"export {data} --from panel.csv --format extract -o list.txt",
            "ss.export(read(), ss.load('panel.csv'), 'list.txt', format='extract')",
            {},
        ),
        (
            "`evaluate`, nested, with baselines and curve",
            f"evaluate {data} --from panel.csv -o metrics.csv",
            "ss.evaluate(read(), ss.load('panel.csv'))",
            {},
        ),
        *[
            (
                "`evaluate`, tuned SVM on all markers",
                f"evaluate {data} --classifier svm-linear -o svm.csv",
                "ss.evaluate(read(), classifier='svm-linear')",
                {"scikit-learn": f"tuned_svm {file}"},
            )
        ]
        * (not large),
        (
            "`fit`",
            f"fit {data} --from panel.csv -o model.json",
            "ss.fit(read(), ss.load('panel.csv'))",
            {},
        ),
        (
            "`fit --calibration fixed`",
            f"fit {data} --from panel.csv --calibration fixed -o model.json",
            "ss.fit(read(), ss.load('panel.csv'), calibration='fixed')",
            {"scikit-learn": f"fit {file} list.txt model.pickle"},
        ),
        (
            "`predict`",
            f"predict {file} --model model.json -o calls.csv",
            f"ss.predict(ss.read('{file}'), ss.load('model.json'))",
            {"scikit-learn": f"predict {file} list.txt model.pickle"},
        ),
    ]


def genotype_cases(stem, large):
    file, plink = f"{stem}.bed", f"plink2 --bfile {stem}"
    data, fst = (
        f"{file} --labels {stem}_labels.csv",
        {"plink2 --fst": f"{plink} --family --fst CATPHENO"},
    )
    pcas = {"plink2": f"{plink} --pca 4{' approx' * large}"} | (
        {} if large else {"scikit-learn": f"pca {file}"}
    )
    return [
        ("`rank` (conditional)", f"rank {data} -o rank.parquet", "ss.rank(read())", fst),
        (
            "`rank --method ig`",
            f"rank {data} --method ig -o rank.parquet",
            "ss.rank(read(), method='ig')",
            fst,
        ),
        (
            "`rank --method fst`",
            f"rank {data} --method fst -o rank.parquet",
            "ss.rank(read(), method='fst')",
            fst,
        ),
        (
            "The same, with samples out of class order",
            f"rank {file} --labels {stem}_shuffled.csv --method fst -o rank.parquet",
            f"ss.rank(ss.read('{file}', labels='{stem}_shuffled.csv'), method='fst')",
            {"plink2 --fst": f"{plink} --pheno {stem}_shuffled.txt --fst label"},
        ),
        (
            "`rank --runs 10`",
            f"rank {data} --runs 10 -o runs.parquet",
            "ss.rank(read(), runs=10)",
            {},
        ),
        (
            "`cutoff`, ten runs",
            "cutoff runs.parquet -o cut.csv",
            "ss.cutoff(ss.load('runs.parquet'))",
            {},
        ),
        (
            "`ffs`",
            "ffs cut.csv --min-frequency 0.5 -o ffs.csv",
            "ss.ffs(ss.load('cut.csv'), min_frequency=0.5)",
            {},
        ),
        (
            "`qc`",
            f"qc {data} -o qc.parquet",
            "data = read(); ss.qc(data); ss.check_samples(data)",
            {
                "plink2": (
                    f"{plink} --geno 0.1 --maf 0.01 --write-snplist --missing sample-only "
                    "--make-king-table --king-table-filter 0.177"
                )
            },
        ),
        *shared_cases(data, file, 96, large),
        (
            "`compare`",
            f"compare {data} panel.csv ffs.csv --baselines none -o table.csv",
            "ss.compare(read(), {name: "
            "ss.load(name) for name in ('panel.csv', 'ffs.csv')}, baselines='none')",
            {},
        ),
        (
            "`export --format plink`",
            f"export {data} --from panel.csv --format plink -o out.bed",
            "ss.export(read(), ss.load('panel.csv'), 'out.bed', format='plink')",
            {"plink2": f"{plink} --extract list.txt --make-bed"},
        ),
        ("`pca`", f"pca {data} -o pca.csv", "ss.pca(read())", pcas),
        (
            "`convert`",
            f"convert {data} -o data.parquet",
            "ss.save(read(), 'data.parquet')",
            {"plink2 --make-pgen": f"{plink} --make-pgen"},
        ),
        ("`info`", f"info {data}", "ss.info(read())", {}),
    ], f"read = lambda: ss.read('{file}', labels='{stem}_labels.csv')"


def expression_cases(stem):
    file = f"{stem}.csv"
    return [
        (
            "`rank` (gain)",
            f"rank {file} -o rank.csv",
            "ss.rank(read())",
            {"Weka": weka(f"{stem}.arff -c first")},
        ),
        (
            "`rank --method ftest`",
            f"rank {file} --method ftest -o rank.csv",
            "ss.rank(read(), method='ftest')",
            {"scikit-learn": f"ftest {file}"},
        ),
        *shared_cases(file, file, 32, False),
        ("`pca`", f"pca {file} -o pca.csv", "ss.pca(read())", {"scikit-learn": f"pca {file}"}),
        (
            "`convert`",
            f"convert {file} -o data.parquet",
            "ss.save(read(), 'data.parquet')",
            {"polars": f"convert {file} peer.parquet"},
        ),
    ], f"read = lambda: ss.read('{file}')"


def time_cases(bench, title, cases, setup):
    table(title, *HEADER)
    for name, line, call, peers in cases:
        ours = bench.ours(line, repeat_under=SHORT_JOB_SECONDS)
        # In a job this long, start-up is all that the API could save.
        inner = bench.api(call, setup, warm=ours.seconds < 2) if ours.seconds < 30 else None
        row(name, *beside_peer(ours, inner, *bench.fastest_peer(peers)))


def commands(bench):
    for size in bench.sizes:
        if shape := inputs.GENOTYPES.get(size):
            time_cases(
                bench,
                f"Genotypes, {inputs.label(shape)}, {shape[2]} classes",
                *genotype_cases(inputs.genotypes(bench, shape), size == "large"),
            )
        if shape := inputs.EXPRESSION.get(size):
            time_cases(
                bench,
                f"Expression, {inputs.label(shape)}",
                *expression_cases(inputs.expression(bench, shape)),
            )


def start_up(bench):
    table("Start-up and whole chains", *HEADER)
    stem = inputs.genotypes(bench, inputs.GENOTYPES["usual"])
    chain = f"--set data={stem}.bed --set labels={stem}_labels.csv --out chain"
    for line in ("--help", "ga --help"):
        row(f"`{line}`", bench.ours(line), "", "", "")
    for command in ("rank", "ga --population 2 --generations 0"):
        shutil.rmtree(bench.work / "cold", ignore_errors=True)
        row(
            f"First `{command.split()[0]}` ever, which compiles",
            bench.ours(
                f"{command} {stem} --label-column family -o first.csv",
                tries=1,
                NUMBA_CACHE_DIR="cold",
            ),
            "",
            "",
            "",
        )
    if bench.public:
        (bench.work / "prostate.arff").write_bytes(
            gzip.decompress((bench.public / "expression/prostate/data.arff.gz").read_bytes())
        )
        row(
            "`rank` on prostate",
            *beside_peer(
                bench.ours("rank prostate.arff -o rank.csv"),
                bench.api("ss.rank(ss.read('prostate.arff'))"),
                bench.peer(weka("prostate.arff")),
                "Weka",
            ),
        )
    shutil.rmtree(bench.work / "chain", ignore_errors=True)
    row(
        "`run` the pig recipe, nested, with its report",
        bench.ours(f"run {ROOT}/configs/pig_recipe.yaml {chain}"),
        "",
        "",
        "",
    )
    row(
        "The same again, all up to date",
        bench.ours(f"run {ROOT}/configs/pig_recipe.yaml {chain}"),
        "",
        "",
        "",
    )
    row(
        "`report`",
        *beside_peer(bench.ours("report chain"), bench.api("ss.write_report('chain')"), None, ""),
    )
