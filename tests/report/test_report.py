"""The report, as a file and in a browser."""

import json
import os
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import QUICK_GA, simulated

import snpselect

HOSTILE = [
    "<script>console.error(1)</script>",
    '"><img src=x onerror=alert(1)>',
    r"$\frac{$",
    "_hidden",
    "猪 & Mérinos",
]


@pytest.fixture
def results(cli, herd):
    """A whole chain's results, on classes whose names could break a page or a plot."""
    snpselect.save(
        replace(herd, labels=np.array(HOSTILE, object)[herd.cohort().classes]), "d.parquet"
    )
    cli("qc d.parquet -o out/qc.csv")
    cli("rank d.parquet --runs 3 -o out/rank.parquet")
    cli("cutoff out/rank.parquet -o out/cut.csv")
    cli(f"ga d.parquet --from out/cut.csv {QUICK_GA} -o out/ga.csv")
    cli("ffs out/ga.csv --min-frequency 0.6 -o out/ffs.csv")
    cli("evaluate d.parquet --from out/ffs.csv --protocol fixed -o out/flattering.csv")
    cli("evaluate d.parquet --from out/ffs.csv -o out/metrics.parquet")
    cli("pca d.parquet --from out/ffs.csv -o out/pca.csv")
    return Path("out")


def test_the_page_leads_with_the_honest_figure_and_keeps_names_as_text(cli, results):
    cli("report out --plots figures --plot-format svg")
    page, metrics = (results / "report.html").read_text(), snpselect.load("out/metrics.parquet")
    assert re.search("<h1>(.*)</h1>", page)[1].startswith(
        f"{metrics.about['size']} SNPs tell 5 classes apart with "
        f"{metrics.rows()[0]['value']:.1%} accuracy"
    )
    titles = " ".join(re.findall("<h2>(.*)</h2>", page))
    assert re.search(
        "Accuracy.*Confusion.*Principal.*ranking.*history.*frequency.*genome.*The panel.*Methods",
        titles,
    )
    assert "&lt;script&gt;" in page and page.count("<script") == 1 and "<img src=x" not in page
    assert all(
        target.startswith(("data:", "#"))
        for target in re.findall(r'<\w+ [^>]*?(?:src|href)="([^"]*)', page)
    )
    assert "snpselect ffs ga.csv --min-frequency 0.6" in page
    assert len(list(Path("figures").glob("*.svg"))) == 10
    assert all(
        name in Path("figures/principal-components.svg").read_text() for name in HOSTILE[2:4]
    )


def test_a_biased_figure_says_so_and_a_changed_result_is_left_out(cli, results):
    Path("out/metrics.parquet").unlink()
    Path("out/pca.csv").write_text("edited")
    assert "pca.csv was changed" in cli("report out -o r.html").err
    assert "this figure flatters them" in Path("r.html").read_text().split("<nav>")[0]


@pytest.mark.parametrize(
    ("suffix", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_plots_come_in_three_formats(cli, herd_flags, suffix, start):
    cli(f"pca {herd_flags} -o p.csv --plot p.{suffix}")
    assert Path(f"p.{suffix}").read_bytes().startswith(start)


def open_in_chromium(page, folder):
    """The console's messages, the requests that the page made, and its final document."""
    browser = shutil.which("chromium")
    if not browser:
        pytest.skip("Chromium is not installed")
    flags = (
        "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
        "--disable-component-update --disable-sync --enable-logging=stderr --dump-dom"
    )
    command = [
        browser,
        *flags.split(),
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={folder}/profile",
        f"--log-net-log={folder}/net.json",
    ]
    done = subprocess.run(
        [*command, *["--no-sandbox"] * (os.geteuid() == 0), page.resolve().as_uri()],
        capture_output=True,
        text=True,
        timeout=120,
        check=True,
    )
    events = [
        event.get("params", {}) for event in json.loads((folder / "net.json").read_text())["events"]
    ]
    # The browser's own requests have no initiator; a local page's have a null one.
    requests = [event["url"] for event in events if event.get("initiator") in ("null", "file://")]
    return [line for line in done.stderr.splitlines() if ":CONSOLE" in line], requests, done.stdout


@pytest.mark.slow
def test_chromium_shows_no_console_error_and_makes_no_request(cli, results, tmp_path):
    Path("noisy.html").write_text(
        "<script>console.error(1)</script><img src='http://127.0.0.1:8099/x.png'>"
    )
    messages, requests, _ = open_in_chromium(Path("noisy.html"), tmp_path)
    assert messages and requests, "the check itself must notice both"

    many = simulated(tmp_path / "many", samples=500, markers=1000, breeds=39)
    cli(f"panel {many} --label-column family -o many_out/panel.csv")
    cli(f"evaluate {many} --label-column family --from many_out/panel.csv -o many_out/metrics.csv")
    for folder in ("out", "many_out"):
        messages, requests, document = open_in_chromium(snpselect.write_report(folder), tmp_path)
        assert (messages, requests) == ([], []) and "classes apart" in document


CLICKS = """<script>
const table = [...document.querySelectorAll("table.sortable")].at(-1);
for (const column of [3, 3, 4]) {
  table.querySelectorAll("button")[column].click();
  console.log([...table.tBodies[0].rows].map((row) => row.cells[column].textContent).join(" "));
}
</script></body>"""


@pytest.mark.slow
def test_a_click_sorts_a_table_by_its_numbers(cli, herd, tmp_path):
    snpselect.save(herd, "d.parquet")
    cli("panel d.parquet --size 40 -o out/panel.csv")
    page = snpselect.write_report("out")
    # The page's own policy would stop the script that clicks.
    text = re.sub('<meta http-equiv="Content-Security-Policy".*', "", page.read_text())
    page.write_text(text.replace("</body>", CLICKS))
    messages, _, _ = open_in_chromium(page, tmp_path)
    up, down, positions = (
        [int(cell.replace(",", "")) for cell in line.split('"')[1].split()] for line in messages
    )
    assert len(up) == 40 and up == sorted(up) == down[::-1] and positions == sorted(positions)
