"""Real processes: killed, crowded, short of disk, and spread over a cluster."""

import os
import re
import resource
import shutil
import signal
import subprocess
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from helpers import QUICK_GA, ROOT, SNPSELECT, read_csv

import snpselect
from snpselect.runtime import checkpoints, cluster
from snpselect.runtime.threads import Threads, granted_cpus
from snpselect.selection.searches import search


def start(line, **options):
    return subprocess.Popen(
        [*SNPSELECT, *line.split()],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        **options,
    )


def finish(process, code=0):
    out, err = process.communicate(timeout=600)
    assert process.returncode == code, err
    return out + err


def saved_states():
    return list(Path().glob(".*.checkpoint/*/*.npz"))


def kill_after_a_checkpoint(line, number, delay):
    """Returns once a process has been stopped with some work saved."""
    process = start(line)
    while not saved_states():
        assert process.poll() is None, "it ended before there was anything to resume"
        time.sleep(0.01)
    time.sleep(delay)
    process.send_signal(number)
    assert "Traceback" not in finish(process, -number if number == signal.SIGKILL else 128 + number)


LONG_JOBS = {
    "ga": (
        "ga {data} --from cut.csv --runs 4 --generations 130 --patience 0 --kernel linear "
        "--history {out}.history.csv"
    ),
    "bbo": (
        "bbo {data} --from cut.csv --classifier ann --generations 90 --history {out}.history.csv"
    ),
    "evaluate": "evaluate {data} --from searched.csv --repeats 4",
    "compare": "compare {data} cut.csv searched.csv --repeats 4",
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("job", "number"),
    [
        ("ga", signal.SIGKILL),
        ("bbo", signal.SIGINT),
        ("evaluate", signal.SIGTERM),
        ("compare", signal.SIGKILL),
    ],
)
def test_a_killed_job_resumes_to_the_unbroken_result(cli, herd_flags, job, number):
    cli(f"panel {herd_flags} --size 200 -o cut.csv")
    cli(f"ga {herd_flags} --from cut.csv --c 0.1,1 --generations 25 --patience 0 -o searched.csv")
    whole, broken = (
        f"{LONG_JOBS[job].format(data=herd_flags, out=out)} -o {out}.csv"
        for out in ("whole", "broken")
    )
    cli(whole)
    kill_after_a_checkpoint(
        f"{broken} --threads 1", number, np.random.default_rng(number).uniform(0, 0.4)
    )
    assert not list(Path().glob("broken*"))
    assert "Resuming" in cli(broken).err
    for path in Path().glob("whole*"):
        assert path.read_bytes() == Path(path.name.replace("whole", "broken")).read_bytes()
    assert not list(Path().glob(".*"))


def test_a_checkpoint_saves_work_and_is_used_by_no_other_job(cli, herd, herd_stem, monkeypatch):
    from snpselect.selection.searches.svm_fitness import SvmFitness

    scored, score, stop_at = [], SvmFitness.__call__, [40]

    def counting(self, subsets):
        if len(scored) in stop_at:
            raise KeyboardInterrupt
        scored.append(1)
        return score(self, subsets)

    def evaluations(flags="", before=lambda: None):
        scored.clear()
        stop_at.append(40)
        cli(line, code=130)
        scored.clear()
        stop_at.clear()
        before()
        cli(f"{line} {flags}")
        return len(scored), int(read_csv("h.csv")[-1]["evaluations"])

    monkeypatch.setattr(SvmFitness, "__call__", counting)
    monkeypatch.setattr(search, "_SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(checkpoints, "_GRACE_SECONDS", 0)
    labels = Path(shutil.copy(f"{herd_stem}_labels.csv", "l.csv"))
    line = (
        f"ga {herd_stem} --labels l.csv --population 12 --generations 6 --threads 1 -o ga.csv "
        "--classifier svm --history h.csv"
    )
    done, total = evaluations()
    assert done == total - 40
    for change in (
        {"flags": "--c 0.5"},
        {"before": lambda: [path.write_bytes(path.read_bytes()[:-50]) for path in saved_states()]},
        {
            "before": lambda: labels.write_text(
                labels.read_text().replace("pig0001,breed01", "pig0001,breed02")
            )
        },
        {
            "before": lambda: monkeypatch.setattr(
                "snpselect.runtime.perform.code_digest", lambda: "other"
            )
        },
    ):
        done, total = evaluations(**change)
        assert done == total


@pytest.mark.slow
def test_threads_a_cluster_that_loses_a_worker_and_a_job_array_agree(cli, herd_flags, monkeypatch):
    import psutil

    search_flags = f"ga {herd_flags} --from cut.csv {QUICK_GA}"
    cli(f"panel {herd_flags} --size 60 --runs 4 -o cut.csv")
    cli(f"{search_flags} --threads 1 -o ga.csv")
    for number in range(1, 5):
        cli(f"{search_flags} --run {number} -o part{number}.csv")
    cli("ffs ga.csv --min-frequency 0.7 -o ffs.csv")
    cli("ffs part3.csv part1.csv part4.csv part2.csv --min-frequency 0.7 -o merged.csv")
    assert Path("ffs.csv").read_bytes() == Path("merged.csv").read_bytes()

    tasks, listening, clusters, run = [], set(), set(), cluster.Cluster.run
    lock = threading.Lock()

    def sabotaged(self, *arguments):
        outcome = run(self, *arguments)
        with lock:
            tasks.append(1)
            clusters.add(self)
            if len(tasks) == 6:
                processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
                listening.update(
                    each.laddr.ip
                    for process in processes
                    for each in process.net_connections()
                    if each.status == "LISTEN"
                )
                os.kill(next(iter(self.client.run(os.getpid).values())), signal.SIGKILL)
        return outcome

    monkeypatch.setattr(cluster.Cluster, "run", sabotaged)
    for name, flags in (
        ("one", "--threads 1"),
        ("two", "--threads 2"),
        ("dask", "--scheduler local"),
    ):
        cli(f"evaluate {herd_flags} --from merged.csv {flags} -o {name}.csv")
    for suffix in (".csv", ".calls.csv", ".stability.csv"):
        assert len({Path(name + suffix).read_bytes() for name in ("one", "two", "dask")}) == 1
    assert len(tasks) == 5 * (4 + 4) and listening == {"127.0.0.1"}
    assert [len(each._sent) for each in clusters] == [1]


@pytest.mark.parametrize("is_seen", [True, False])
def test_workers_read_a_bed_file_that_they_can_see(herd, tmp_path, is_seen, monkeypatch):
    from distributed import LocalCluster

    from snpselect.io.packed_files import PackedFile

    snpselect.export(herd, snpselect.qc(herd), tmp_path / "d.bed", format="plink")
    data = snpselect.read(tmp_path / "d.bed", label_column="family")
    quick = {"population": 4, "generations": 2, "runs": 2}
    cut = snpselect.cutoff(snpselect.rank(data, method="ig"), size=30)
    here = snpselect.ga(data, cut, **quick)
    if not is_seen:
        (tmp_path / "d.bed").unlink()
    sent = []
    contents = PackedFile.__reduce__
    monkeypatch.setattr(PackedFile, "__reduce__", lambda file: sent.append(1) or contents(file))
    with LocalCluster(
        n_workers=1,
        processes=False,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        there = snpselect.ga(data, cut, scheduler=cluster.scheduler_address, **quick)
    assert there.table == here.table and len(sent) == (not is_seen)


def test_a_scheduler_by_address_over_tls(cli, herd_flags):
    from distributed import LocalCluster, Security

    security = Security.temporary()
    for name, text in (
        ("ca", security.tls_ca_file),
        ("cert", security.tls_client_cert),
        ("key", security.tls_client_key),
    ):
        Path(f"{name}.pem").write_text(text)
    cli(f"ga {herd_flags} {QUICK_GA} -o here.csv")
    with LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        host="127.0.0.1",
        security=security,
        dashboard_address="127.0.0.1:0",
    ) as own:
        cli(
            f"ga {herd_flags} {QUICK_GA} -o there.csv --scheduler {own.scheduler_address} --tls-ca "
            "ca.pem --tls-cert cert.pem --tls-key key.pem"
        )
        assert own.scheduler.n_tasks == 2
    assert Path("here.csv").read_bytes() == Path("there.csv").read_bytes()


def test_nested_maps_use_the_whole_budget_and_no_more():
    workers, busy, most, lock = Threads(3), [0], [0], threading.Lock()
    together = threading.Barrier(3, timeout=60)

    def leaf(item):
        with lock:
            busy[0] += 1
            most[0] = max(most[0], busy[0])
        time.sleep(0.001)
        with lock:
            busy[0] -= 1
        return item

    assert workers.map(lambda outer: sum(workers.map(leaf, range(outer))), range(12)) == [
        sum(range(outer)) for outer in range(12)
    ]
    assert most[0] <= 3
    # One outer item alone still gets every thread, or the barrier would break.
    fresh = Threads(3)
    assert sorted(fresh.map(lambda _: fresh.map(lambda _: together.wait(), range(3)), [0])[0]) == [
        0,
        1,
        2,
    ]
    with pytest.raises(ZeroDivisionError):
        workers.map(lambda outer: workers.map(lambda inner: 1 / inner, range(3)), range(5))


def test_threads_default_to_the_least_grant(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(96), raising=False)
    assert granted_cpus(tmp_path) == 96
    (tmp_path / "cpu.max").write_text("750000 100000\n")
    assert granted_cpus(tmp_path) == 8
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "4")
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "2")
    assert granted_cpus(tmp_path) == 2


def test_blas_and_arrow_keep_to_the_budget(herd, monkeypatch):
    import pyarrow as pa
    from threadpoolctl import threadpool_info

    seen = []
    rank = snpselect.RankSettings.select
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    monkeypatch.setattr(
        snpselect.RankSettings,
        "select",
        lambda *given: (
            seen.extend(
                [
                    given[-1].workers.threads,
                    pa.cpu_count(),
                    *(pool["num_threads"] for pool in threadpool_info()),
                ]
            )
            or rank(*given)
        ),
    )
    snpselect.rank(herd)
    assert len(seen) > 2 and set(seen) == {1}


def test_a_log_gets_timestamped_estimates_and_quiet_gets_nothing(cli, herd_flags, monkeypatch):
    monkeypatch.setattr("snpselect.report.terminal._FIRST_LINE_SECONDS", 0.02)
    line = f"ga {herd_flags} --patience 0 --generations 20 -o ga.csv"
    finished = cli(line)
    assert re.search(
        r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d ga: .* \d+% done, about \d+:\d\d:\d\d left$",
        finished.err,
        re.MULTILINE,
    )
    assert not re.search("[\x1b\r]", finished.out + finished.err)
    finished = cli(f"{line} --quiet")
    assert finished.out == finished.err == ""


def test_a_full_disk_leaves_the_old_output_whole(cli, herd_flags):
    cli(f"rank {herd_flags} -o r.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    full = start(
        f"rank {herd_flags} --runs 3 -o r.csv",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
    )
    assert "could not be written" in finish(full, 2)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_killed_jobs_draft_is_swept_and_a_live_one_is_not(cli, herd_flags):
    from snpselect.io.files import writing

    Path(".0123456789ab.r.csv.draft").write_text("half written")
    with writing() as outputs:
        live = outputs.draft(Path("r.csv"))
        cli(f"rank {herd_flags} -o r.csv")
        assert [path.name for path in Path().glob(".*")] == [live.name]


@pytest.mark.slow
def test_twenty_starts_on_one_output_with_a_cold_then_damaged_cache(cli, herd_flags, tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    for process in [
        start(f"rank {herd_flags} --runs 2 --seed {seed} -o r.csv -q", env=environment)
        for seed in range(20)
    ]:
        assert finish(process) == ""
    winner = snpselect.load("r.csv").recipe.settings.seed
    cached = list(Path("cache").rglob("*.nbc"))
    assert cached and sorted(path.name for path in Path().iterdir()) == [
        "cache",
        "r.csv",
        "r.csv.json",
    ]
    for path in cached:
        path.write_bytes(path.read_bytes()[:500])
    assert (
        finish(
            start(f"rank {herd_flags} --runs 2 --seed {winner} -o again.csv -q", env=environment)
        )
        == ""
    )
    assert Path("again.csv").read_bytes() == Path("r.csv").read_bytes()


def test_an_install_and_a_home_that_cannot_be_written(cli, herd_flags, tmp_path):
    """A file where each cache folder would go stops even root."""
    shutil.copytree(
        ROOT / "snpselect", "install/snpselect", ignore=shutil.ignore_patterns("__pycache__")
    )
    for module in Path("install").rglob("__init__.py"):
        module.with_name("__pycache__").touch()
    Path("home").touch()
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(tmp_path / "home"),
        "PYTHONPATH": str(tmp_path / "install"),
    }
    for line in (f"rank {herd_flags} -o r.csv -q", "cutoff r.csv -o c.csv --plot c.png -q"):
        assert finish(start(line, env=environment)) == ""
    assert Path("c.png").exists() and not list(Path("install").rglob("*.nbc"))


@pytest.mark.slow
def test_the_example_makefile_and_cron_line(cli, herd_stem, tmp_path):
    cli("init study")
    tools = Path(SNPSELECT[0]).parent
    environment = os.environ | {"PATH": f"{tools}:{os.environ['PATH']}", "HOME": str(tmp_path)}
    make = ["make", "-C", "study/examples", f"GA_FLAGS={QUICK_GA}"]
    subprocess.run([*make, "-j2"], env=environment, check=True)
    assert (
        Path("study/results/make/report.html").exists()
        and subprocess.run([*make, "-q"]).returncode == 0
    )
    Path("study/results/make/ga_rbf.csv").unlink()
    redone = subprocess.check_output([*make, "-n"], text=True)
    assert (
        redone.count("snpselect ga") == 1
        and "snpselect rank" not in redone
        and "snpselect evaluate" in redone
    )

    Path("study/.venv").symlink_to(tools.parent)
    command = Path("study/examples/crontab").read_text().splitlines()[-1].split(None, 5)[-1]
    assert (
        subprocess.check_output(
            command,
            shell=True,
            env={"HOME": str(tmp_path), "PATH": "/usr/bin:/bin"},
            stderr=subprocess.STDOUT,
        )
        == b""
    )
    assert Path("study/results/panel/model.json").exists()
