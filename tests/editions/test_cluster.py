"""Render editions on a loopback Dask cluster, with injected loads for determinism."""

import re
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from copy import replace
from datetime import datetime, timedelta, timezone

import pytest
import trustme
from distributed import Client

from pws_desktop.core.progress import Progress
from pws_desktop.core.url import Url
from pws_desktop.editions.cluster.client import ClusterClient, RenderJob
from pws_desktop.editions.cluster.planner import build_plan
from pws_desktop.editions.cluster.tls_config import build_cluster_config
from pws_desktop.editions.renderers.renderer import EditionRenderer
from pws_desktop.models.articles import Article, Location, TextBlock
from pws_desktop.models.editions import Edition, EditionFormat, Story
from pws_desktop.models.locations import UserLocation
from pws_desktop.models.system_load import SystemLoad
from tests.dask_cluster import WORKER_LOCATIONS, run_cluster

EDITION_TIME = datetime(2026, 3, 1, 23, 30, tzinfo=timezone(timedelta(hours=-8)))
ARTICLES = {
    key: Article(
        f"https://paper.invalid/{key}",
        f"Story {key}",
        body=(TextBlock("Text."),),
        date=EDITION_TIME,
    )
    for key in range(9)
}
EDITIONS = [
    Edition(f"R{n}", 1, EDITION_TIME, tuple(Story(k, k, ("News",)) for k in (n % 9, (n + 1) % 9)))
    for n in range(66)
]
USER_LOCATIONS = [Location(town) for town in WORKER_LOCATIONS] * 22


@pytest.fixture(scope="module")
def shared_cluster(tmp_path_factory):
    with run_cluster(tmp_path_factory.mktemp("cluster")) as started:
        yield started


@pytest.fixture
def cluster_nodes(shared_cluster):
    """The shared cluster, with any worker killed by an earlier test restarted."""
    for name in WORKER_LOCATIONS.keys() - shared_cluster.processes.keys():
        shared_cluster.add_worker(name)
    shared_cluster.wait_for_workers(WORKER_LOCATIONS)
    return shared_cluster


def render_and_verify(nodes, output_format=EditionFormat.HTML, on_plan=lambda: None, **loads):
    """Render on the cluster, assert the files equal local output, and return the result."""

    def plan_with_loads(servers, orders, sizes):
        on_plan()
        return build_plan(
            [replace(s, load=loads.get(s.name, SystemLoad())) for s in servers], orders, sizes
        )

    files, renderer = [], EditionRenderer()
    run = RenderJob(
        EDITIONS,
        USER_LOCATIONS,
        ARTICLES,
        output_format,
        lambda *file: files.append(file),
        Progress(),
    )
    result = ClusterClient(build_cluster_config(nodes.address), plan_with_loads).render(run)
    assert sorted(files) == list(
        enumerate(renderer.render(e, ARTICLES, output_format) for e in EDITIONS)
    )
    return result


def run_on_workers(nodes, function):
    with Client(nodes.address, set_as_default=False) as client:
        return dict(
            client.run(lambda dask_worker: (dask_worker.name, function(dask_worker))).values()
        )


@contextmanager
def record_traffic(address):
    """Yield the address of a TCP proxy to `address` and a buffer of the bytes sent to it."""
    sent_bytes = bytearray()

    def forward_bytes(source, target, buffer):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                buffer.extend(data)
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)

    class ProxyHandler(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", address.rpartition(":")[2])) as upstream:
                response_thread = threading.Thread(
                    target=forward_bytes, args=(upstream, self.request, bytearray())
                )
                response_thread.start()
                forward_bytes(self.request, upstream, request_bytes := bytearray())
                sent_bytes.extend(request_bytes)
                response_thread.join()

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), ProxyHandler) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,)).start()
        try:
            yield f"tcp://127.0.0.1:{proxy.server_address[1]}", sent_bytes
        finally:
            proxy.shutdown()


def test_build_assigns_nearest_worker_and_sends_only_selected_articles(
    cluster_nodes, pws, space, create_news_site, subscribe_to_feed, tmp_path
):
    news_site = create_news_site("Post")
    news_site.publish_article("Chosen headline")
    disliked = Url.parse(news_site.publish_article("Disliked headline", "bread"))
    subscribe_to_feed(news_site)
    [page_id] = space.pages.get_ids([disliked])
    space.pages.record_visit(page_id)
    space.ratings.rate_pages([page_id], 0)
    space.domains.add("Private matter", ["xylophone"])
    space.location.save(UserLocation("Paris", "Île-de-France", "France"))
    space.users.add("Guest")
    build_args = "edition", "build", "--all-readers", "--out"
    with record_traffic(cluster_nodes.address) as (address, sent_bytes):
        records = pws.run_json(*build_args, tmp_path / "far", "--scheduler", address)
    assert [record["worker"] for record in records] == ["rennes", "munich"]
    assert b"Chosen headline" in sent_bytes
    assert not re.search(rb"Disliked|sourdough|Private matter|xylophone|story/1", sent_bytes)
    kinds = set(re.findall(rb"pws_desktop\.models\.([a-z]+)", sent_bytes))
    assert kinds == {b"articles", b"editions"}
    pws.run_json(*build_args, tmp_path / "near")
    cluster_files, local_files = (
        {f.name: f.read_bytes() for f in (tmp_path / n).iterdir()} for n in ("far", "near")
    )
    assert cluster_files == local_files
    table = pws(
        *build_args, tmp_path / "far", "--scheduler", cluster_nodes.address, "--plan"
    ).stdout
    assert re.search(r"munich +Munich, Bavaria, Germany +\d+ +\d+ +1 +\w+ +here \(1\)", table)


def test_busy_worker_receives_rendered_editions_and_articles_render_once(cluster_nodes):
    def install_render_counter(worker):
        from pws_desktop.editions.renderers import view_model

        worker.set_here, original = [], view_model.build_heading
        view_model.build_heading = lambda article: (
            worker.set_here.append(article.title) or original(article)
        )
        worker.transfer_incoming_log.clear()

    def get_worker_stats(worker):
        fetched = {
            str(key).split("-")[0] for t in worker.transfer_incoming_log for key in t["keys"]
        }
        return worker.set_here, fetched

    run_on_workers(cluster_nodes, install_render_counter)
    result = render_and_verify(
        cluster_nodes,
        EditionFormat.EPUB,
        rennes=SystemLoad(other_cpu_fraction=1),
        munich=SystemLoad(other_cpu_fraction=0.5),
    )
    assert (result.rendered[0].server.name, result.rendered[0].renderer.name) == ("rennes", "leeds")
    worker_stats = run_on_workers(cluster_nodes, get_worker_stats)
    assert worker_stats["rennes"] == ([], {"render_batch"})
    assert sorted(worker_stats["leeds"][0]) == [article.title for article in ARTICLES.values()]


def test_worker_with_different_version_is_excluded(cluster_nodes):
    def swap_version(node):
        from pws_desktop.editions.cluster import worker

        if node.name == "rennes":
            worker.VERSION = worker.VERSION[::-1]

    run_on_workers(cluster_nodes, swap_version)
    try:
        result = render_and_verify(cluster_nodes, EditionFormat.MAIL)
    finally:
        run_on_workers(cluster_nodes, swap_version)
    assert "rennes is not used: it has version" in result.notes[0]
    assert {assignment.renderer.name for assignment in result.rendered.values()} == {
        "munich",
        "leeds",
    }


def test_main_worker_failure_loses_no_edition(cluster_nodes):
    result = render_and_verify(
        cluster_nodes,
        on_plan=lambda: (
            "munich" in cluster_nodes.processes and cluster_nodes.kill_process("munich")
        ),
    )
    assert (result.notes, len(result.plans)) == (["The worker munich was lost."], 2)


def test_mutual_tls_rejects_other_ca_and_scheduler_loss_renders_locally(pws, tmp_path, monkeypatch):
    def create_certificates(name):
        authority = trustme.CA()
        authority.cert_pem.write_to_path(ca := tmp_path / f"{name}-ca.pem")
        pem = authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem
        pem.write_to_path(certificate := tmp_path / f"{name}.pem")
        return ca, certificate

    trusted_files, untrusted_files = create_certificates("ours"), create_certificates("theirs")
    with run_cluster(tmp_path, ["rennes"], trusted_files) as nodes:

        def run_build(ca, certificate, out="out"):
            options = "--scheduler", nodes.address, "--tls-ca", ca, "--tls-cert", certificate
            return pws("edition", "build", "--all-readers", "--out", tmp_path / out, *options)

        assert "rennes" in run_build(*trusted_files).stdout
        # Dask retries the connection until its timeout, so shorten it.
        monkeypatch.setattr("pws_desktop.editions.cluster.client._CONNECT_TIMEOUT_SECONDS", 1)
        assert (
            "not signed by the authority" in run_build(untrusted_files[0], trusted_files[1]).stderr
        )
        assert (
            "does not accept this certificate"
            in run_build(trusted_files[0], untrusted_files[1]).stderr
        )
        monkeypatch.setattr(
            "pws_desktop.editions.cluster.task_graph.serialize_editions",
            lambda _e: nodes.kill_process("scheduler"),
        )
        result = run_build(*trusted_files, "again")
    assert (result.exit_code, len(list((tmp_path / "again").iterdir()))) == (0, 1)
    assert "1 edition was rendered on this machine" in result.stderr
