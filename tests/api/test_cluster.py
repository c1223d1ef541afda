"""`infer --ray` on a real cluster of two worker nodes, on loopback."""

import os
import socket

import psutil
import pytest

import kinpath
from kinpath import sample
from kinpath.cypher import answers

pytestmark = pytest.mark.stress


@pytest.fixture(scope="module")
def cluster():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # Ray's switch for staying on loopback
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        from ray.cluster_utils import Cluster

        node = {"node_ip_address": "127.0.0.1", "object_store_memory": 200 << 20, "include_dashboard": False}
        made = Cluster(initialize_head=True, head_node_args={"num_cpus": 0, **node})
        try:
            for _ in range(2):
                made.add_node(num_cpus=1, **node)
            yield made
        finally:
            made.shutdown()


@pytest.fixture(scope="module")
def catalogue(new_server):
    with kinpath.connect(new_server().home.path) as made:
        made.ingest("tables", sample.shop(60, 60))
        made.train()
        yield made


def ray_processes():
    return [child for child in psutil.Process().children(recursive=True) if child.name() != "java"]


@pytest.mark.parametrize("killed", [False, True])
def test_answers_equal_those_of_one_process(cluster, catalogue, killed, monkeypatch):
    catalogue.infer()
    expected, store, victims, hosts = catalogue.answers(), answers.replace_answers, [], set()
    catalogue.infer(top=1)

    def store_and_watch(*arguments):
        store(*arguments)
        if not hosts:
            family = {process.pid: process for process in ray_processes()}
            sockets = [found for found in psutil.net_connections() if found.pid in {*family, os.getpid()}]
            hosts.update(found.laddr.ip.removeprefix("::ffff:") for found in sockets if found.status == "LISTEN")
            workers = [process for process in family.values() if process.name().startswith("ray::_answer")]
            victims.extend((workers or [p for p in family.values() if p.name() == "ray::IDLE"])[:killed])
            for victim in victims:
                victim.kill()

    monkeypatch.setattr(answers, "ANSWERS", 40)
    monkeypatch.setattr(answers, "replace_answers", store_and_watch)
    catalogue.infer(ray=cluster.address)
    assert (len(victims), hosts) == (killed, {"127.0.0.1"})
    assert catalogue.answers().equals(expected)


def test_a_cluster_that_is_not_there_is_one_message(catalogue, command):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        said = command(catalogue, "infer", "--ray", f"127.0.0.1:{unused.getsockname()[1]}", code=1).stderr
    assert "Ray cluster" in said
    assert catalogue.status().unfinished is None
