"""Audit a folder of Parquet files that is over twice the workers' combined memory limit.

    python -m benchmarks.out_of_core [--workers 2] [--memory-mb 650] [--times 2.05] [--scratch DIR]

The rows are synthetic: an id, an embedding, the true tags and those tags with false ones added.
They are written to a temporary folder, and deleted afterwards. This runs on Linux only.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from tagsift._cluster import connect

N_FEATURES, N_TAGS, ROWS_A_FILE = 768, 20, 2500
FALSE_TAG_RATE, SPREAD = 0.05, 8.0


def write_rows(folder: Path, n_bytes: float) -> None:
    """Write files until they hold `n_bytes`. Random numbers do not compress, so memory is alike."""
    rng = np.random.default_rng(0)
    centres = rng.standard_normal((N_TAGS, N_FEATURES))
    names = np.array([f"tag {number}" for number in range(N_TAGS)])
    n_rows = 0
    while size_of(folder) < n_bytes:
        truth = rng.random((ROWS_A_FILE, N_TAGS)) < 1 / N_TAGS
        truth[np.arange(ROWS_A_FILE), rng.integers(N_TAGS, size=ROWS_A_FILE)] = True
        candidates = truth | (rng.random(truth.shape) < FALSE_TAG_RATE)
        X = truth @ centres + SPREAD * rng.standard_normal((ROWS_A_FILE, N_FEATURES))
        columns = {
            "id": [f"r{n_rows + row}" for row in range(ROWS_A_FILE)],
            "embedding": pa.FixedSizeListArray.from_arrays(X.ravel(), N_FEATURES),
            "tags": [names[row].tolist() for row in candidates],
            "truth": [names[row].tolist() for row in truth],
        }
        path = folder / f"part-{n_rows // ROWS_A_FILE}.parquet"
        pq.write_table(pa.table(columns), path, use_dictionary=False)
        n_rows += ROWS_A_FILE


def size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def usage(dask_worker=None) -> dict:
    """What this process has used so far."""
    own = resource.getrusage(resource.RUSAGE_SELF)
    return {
        "pid": os.getpid(),
        "peak": own.ru_maxrss * 1024,
        "cpu": own.ru_utime + own.ru_stime,
        "read": psutil.Process().io_counters().read_chars,
        "sent": dask_worker.transfer_outgoing_bytes_total if dask_worker else 0,
    }


def run_audit(data: Path, out: Path, address: str) -> tuple[dict, dict]:
    """The summary and the usage of the command, in a process of its own."""
    command = ["-m", "tagsift", "audit", data, "--out", out, "--scheduler", address, "--json"]
    with subprocess.Popen([sys.executable, *command], stdout=subprocess.PIPE) as process:
        printed = process.stdout.read()
        _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit("The audit failed.")
    return json.loads(printed), {
        "peak": used.ru_maxrss * 1024,
        "cpu": used.ru_utime + used.ru_stime,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--memory-mb", type=int, default=650, help="The limit of each worker.")
    parser.add_argument("--times", type=float, default=2.05, help="The data's size over theirs.")
    parser.add_argument("--scratch", type=Path, help="Where to write the data.")
    options = parser.parse_args()
    limit = options.memory_mb * 10**6

    with (
        tempfile.TemporaryDirectory(dir=options.scratch) as scratch,
        connect("local", options.workers, memory_limit=limit) as client,
    ):
        data, out = Path(scratch, "data"), Path(scratch, "audit")
        data.mkdir()
        write_rows(data, options.times * options.workers * limit)
        before = {**client.run(usage), "scheduler": usage()}
        traffic, start = psutil.net_io_counters(pernic=True)["lo"].bytes_sent, time.perf_counter()
        summary, command = run_audit(data, out, client.scheduler.address)
        seconds = time.perf_counter() - start
        traffic = psutil.net_io_counters(pernic=True)["lo"].bytes_sent - traffic
        after = {**client.run(usage), "scheduler": usage()}
        n_bytes, written = size_of(data), size_of(out)

    if {used["pid"] for used in before.values()} != {used["pid"] for used in after.values()}:
        sys.exit("A worker was restarted, so it did not keep to its limit.")
    spent = {
        name: {key: after[name][key] - before[name][key] for key in ("cpu", "read", "sent")}
        for name in after
    }
    workers = [name for name in after if name != "scheduler"]
    print(
        f"{summary['rows']:,} rows, {N_FEATURES} features, {N_TAGS} tags: {n_bytes / 1e9:.2f} GB, "
        f"{n_bytes / (options.workers * limit):.2f} times the workers' memory\n"
        f"Time: {seconds:.0f} s. F1 of verdicts: {summary['truth']['verdict_f1']:.3f}\n"
        f"Read by workers: {sum(spent[name]['read'] for name in workers) / 1e9:.2f} GB. "
        f"Written: {written / 1e9:.2f} GB\n"
        f"Loopback traffic: {traffic / 1e9:.2f} GB, of which between workers: "
        f"{sum(spent[name]['sent'] for name in workers) / 1e9:.2f} GB\n\n"
        "| Process | Peak (MB) | CPU (s) |\n|---|---|---|"
    )
    for number, name in enumerate(after, 1):
        title = f"worker {number}" if name in workers else name
        print(f"| {title} | {after[name]['peak'] / 1e6:.0f} | {spent[name]['cpu']:.0f} |")
    print(f"| command | {command['peak'] / 1e6:.0f} | {command['cpu']:.0f} |")


if __name__ == "__main__":
    main()
