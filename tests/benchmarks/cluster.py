"""Build 300 users' editions on three loopback workers: normally, with a kill, and under load.

    python tests/benchmarks/cluster.py DIR [--readers N] [--rounds N]

DIR and the users are as in editions.py. A local build assembles the editions once, and every later
file is compared with its output, byte for byte.

1. The real command, with `--scheduler`.
2. The same, but the Rennes worker gets SIGKILL once the first file is written.
3. Rennes is pinned to one core with eight busy-loop processes, and everything else to the other
cores. The load probe reads each worker's CPU affinity. Our placement plan, including its load
survey, is timed against Dask's own placement of the same tasks. Both connect, send, render, fetch
and compare, and neither writes files. Requires Linux and two cores.
"""

import argparse
import asyncio
import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import psutil
from distributed import Client
from editions import add_users, build_edition_command, import_pages, time_edition_build

from pws_desktop.app import Space
from pws_desktop.core.progress import Progress
from pws_desktop.editions.cluster import task_graph, worker
from pws_desktop.editions.cluster.client import ClusterClient, RenderJob
from pws_desktop.editions.cluster.planner import get_cpu_utilization
from pws_desktop.editions.cluster.tls_config import build_cluster_config
from pws_desktop.models.articles import Location
from pws_desktop.models.editions import EditionFormat

sys.path.append(str(Path(__file__).parents[1]))
from dask_cluster import run_cluster

BUSY_PROCESS_COUNT = 8


def format_match_count(directory, records):
    files = [Path(item["file"]) for item in records]
    match_count = sum((directory / item.name).read_bytes() == item.read_bytes() for item in files)
    return f"{match_count} of {len(files)} match"


def kill_worker_during_build(cluster, space, output_directory):
    with subprocess.Popen(
        build_edition_command(space, output_directory, "--scheduler", cluster.address),
        stdout=subprocess.DEVNULL,
    ) as process:
        while process.poll() is None and not any(output_directory.glob("*.html")):
            time.sleep(0.005)
        cluster.kill_process("rennes")
    assert process.returncode == 0


def set_cpu_affinity(pid, cores):
    for thread in psutil.Process(pid).threads():
        os.sched_setaffinity(thread.id, cores)


@contextmanager
def simulate_cpu_load(cluster, name):
    loaded_core, *other_cores = cores = sorted(os.sched_getaffinity(0))
    busy_command = [sys.executable, "-c", "while True: pass"]
    busy_processes = [subprocess.Popen(busy_command) for _ in range(BUSY_PROCESS_COUNT)]
    try:
        for process in busy_processes:
            set_cpu_affinity(process.pid, [loaded_core])
        for process_name, process in cluster.processes.items():
            set_cpu_affinity(process.pid, [loaded_core] if process_name == name else other_cores)
        set_cpu_affinity(os.getpid(), other_cores)
        yield
    finally:
        for process in busy_processes:
            process.kill()
            process.wait()
        set_cpu_affinity(os.getpid(), cores)


def build_render_run(directory, records):
    def assert_file_matches(index, file):
        assert file == expected_files[index]

    expected_files = [Path(record["file"]).read_bytes() for record in records]
    with Space(directory) as space:
        all_user_services = list(
            map(space.get_user_services, space.users.get_ids_by_name().values())
        )
        editions = [
            user_services.edition_builder.get(record["id"])
            for user_services, record in zip(all_user_services, records, strict=True)
        ]
        locations = [
            Location(location.town, location.region, location.country)
            for location in (user_services.location.get() for user_services in all_user_services)
        ]
        articles = space.edition_exporter.get_articles(*editions)
    return RenderJob(
        editions, locations, articles, EditionFormat.HTML, assert_file_matches, Progress()
    )


async def render_with_dask_placement(address, run):
    async with Client(address, asynchronous=True, direct_to_workers=False) as client:
        payload = worker.encode_bundle(
            {key: pickle.dumps(article) for key, article in run.articles.items()}
        )
        render_context = client.submit(
            worker.RenderContext, *await client.scatter([payload], hash=False), pure=False
        )

        async def render_batch(start):
            serialized = task_graph.serialize_editions(
                run.editions[start : start + task_graph.BATCH_SIZE]
            )
            batch = await client.submit(
                worker.render_batch, render_context, serialized, run.output_format, pure=False
            )
            for index, file in enumerate(worker.decode_batch(batch), start):
                run.on_rendered(index, file)

        await asyncio.gather(*map(render_batch, range(0, len(run.editions), task_graph.BATCH_SIZE)))


def compare_placements(name, cluster, run, rounds):
    planned_times, dask_times = [], []
    for _round in range(rounds):
        started = time.perf_counter()
        result = ClusterClient(build_cluster_config(cluster.address)).render(run)
        planned_times.append(time.perf_counter() - started)
        assert len(result.rendered) == len(run.editions), result.notes
        started = time.perf_counter()
        asyncio.run(render_with_dask_placement(cluster.address, run))
        dask_times.append(time.perf_counter() - started)
        routes = ", ".join(
            f"{assignment.server.name} ({get_cpu_utilization(assignment.server):.0%})"
            f" by {assignment.renderer.name}"
            for assignment in result.plans[0].assignments
        )
        print(f"  {planned_times[-1]:.2f} s, Dask {dask_times[-1]:.2f} s: {routes}")
    print(
        f"{name}: the plan {median(planned_times):.2f} s,"
        f" Dask's own placement {median(dask_times):.2f} s"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("directory", type=Path)
    parser.add_argument("--readers", type=int, default=300)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as name,
        run_cluster(work_directory := Path(name)) as cluster,
    ):
        space = work_directory / "space"
        add_users(space, import_pages(arguments.directory, space), arguments.readers)
        local_seconds = time_edition_build(space, work_directory / "here")[0]
        print(f"Assembled and written here: {local_seconds:.1f} s")
        seconds, local_records = time_edition_build(space, work_directory / "here")
        print(f"Written here again: {seconds:.1f} s")
        seconds, records = time_edition_build(
            space, work_directory / "whole", "--scheduler", cluster.address
        )
        print(
            f"On the cluster: {seconds:.1f} s,"
            f" {format_match_count(work_directory / 'whole', local_records)},",
            end=" ",
        )
        print(
            f"{dict(Counter(record['worker'] for record in records))}."
            f" Paris: {records[0]['worker']}"
        )
        started = time.perf_counter()
        kill_worker_during_build(cluster, space, work_directory / "killed")
        seconds = time.perf_counter() - started
        print(
            f"Rennes killed: {seconds:.1f} s,"
            f" {format_match_count(work_directory / 'killed', local_records)}"
        )
        cluster.add_worker("rennes")
        cluster.wait_for_workers(["rennes"])
        run = build_render_run(space, local_records)
        compare_placements("None loaded", cluster, run, arguments.rounds)
        with simulate_cpu_load(cluster, "rennes"):
            compare_placements("Rennes loaded", cluster, run, arguments.rounds)


if __name__ == "__main__":
    main()
