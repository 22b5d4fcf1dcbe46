import os
import socket
import subprocess
import sys
from concurrent.futures import Executor

import pytest

from chaintag import ChaintagError, ChaintagWarning
from chaintag.errors import DataError, UsageError, warn
from chaintag.jobs.cluster import connect


@pytest.mark.parametrize("address", ["", "8786", "127.0.0.1", "http://127.0.0.1:1", "[::1]:99999"])
def test_a_malformed_address_is_bad_usage(address):
    with pytest.raises(UsageError, match="tcp://HOST:8786"), connect(address):
        pass


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ChaintagError, match="extra 'dask'"), connect("127.0.0.1:1"):
        pass


@pytest.mark.parametrize("listens", [False, True])
def test_a_port_without_a_scheduler(listens, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("chaintag.jobs.cluster._CONNECT_SECONDS", 0.5)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listens:
            port.listen()
        address = f"127.0.0.1:{port.getsockname()[1]}"
        with pytest.raises(ChaintagError, match=f"{address}: no Dask scheduler"), connect(address):
            pass


def test_a_worker_is_not_a_scheduler(cluster):
    [worker] = cluster.client.nthreads()
    with pytest.raises(ChaintagError, match="no Dask scheduler"), connect(worker):
        pass


def test_workers_of_another_release_are_refused(cluster, monkeypatch):
    monkeypatch.setattr("chaintag.jobs.cluster.__version__", "0.0.0")
    with pytest.raises(ChaintagError, match=r"lacks chaintag 0\.0\.0"), connect(cluster.address):
        pass


def test_results_errors_and_warnings_come_back(cluster):
    def fail():
        raise DataError("it is bad", "Mend it", "a.txt", 3)

    with connect(cluster.address) as joined:
        assert isinstance(joined.executor, Executor)
        assert list(joined.executor.map(pow, [2, 3], [5, 2])) == [32, 9]
        assert joined.executor.submit(os.getpid).result() != os.getpid()
        with pytest.raises(DataError, match=r"a\.txt, line 3: it is bad"):
            joined.executor.submit(fail).result()
        with pytest.warns(ChaintagWarning) as caught:
            list(joined.executor.map(warn, ["one", "two", "one"]))
    assert sorted(str(warning.message) for warning in caught) == ["one", "one", "two"]


def test_a_task_that_kills_its_workers_is_an_error(bare_cluster):
    def spare_no_worker(dask_scheduler):
        dask_scheduler.allowed_failures = 0

    bare_cluster.client.run_on_scheduler(spare_no_worker)
    bare_cluster.add_worker()
    with connect(bare_cluster.address) as joined, pytest.raises(ChaintagError, match="died"):
        joined.executor.submit(os._exit, 1).result()


def test_the_life_of_a_cluster(bare_cluster, monkeypatch):
    """One story, as each process takes seconds to start."""
    address = bare_cluster.address
    with monkeypatch.context() as patch:
        patch.setattr("chaintag.jobs.cluster._WORKER_SECONDS", 0.2)
        with pytest.raises(ChaintagError, match="has no workers"), connect(address):
            pass

    def visit(handle):
        handle().append(os.getpid())
        return handle()

    def shared_names(dask_worker):
        return [name for name in dask_worker.plugins if name.startswith("chaintag")]

    first = bare_cluster.add_worker()
    with connect(address) as joined:
        handle = joined.share(["sent"])
        joined.executor.submit(visit, handle).result()
        assert joined.executor.submit(visit, handle).result() == ["sent", first.pid, first.pid]
        first.kill()
        late = bare_cluster.add_worker()
        assert joined.executor.submit(visit, handle).result() == ["sent", late.pid]
        assert [len(names) for names in bare_cluster.client.run(shared_names).values()] == [1]
    assert list(bare_cluster.client.run(shared_names).values()) == [[]]

    with pytest.raises(ChaintagError, match="the scheduler stopped"), connect(address) as joined:
        joined.share("never released")
        late.kill()
        late.wait()
        waiting = joined.executor.submit(os.getpid)
        bare_cluster.scheduler.kill()
        waiting.result()


def test_a_killed_client_leaves_nothing_behind(cluster):
    def held(dask_worker):
        return [name for name in dask_worker.plugins if name.startswith("chaintag")]

    script = f"""
from chaintag.jobs.cluster import connect
with connect({cluster.address!r}) as joined:
    joined.share("a model")
    print(flush=True)
    input()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as client:
        client.stdout.readline()
        assert all(cluster.client.run(held).values())
        client.kill()
    cluster.wait_until(lambda: not any(cluster.client.run(held).values()))
