"""A Dask cluster as a plain Executor, so that nothing else needs to know Dask."""

import asyncio
import logging
import pickle
import re
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar
from uuid import uuid4

from chaintag import __version__
from chaintag.errors import ChaintagError, UsageError, missing_extra, warn

if TYPE_CHECKING:
    from distributed import Client

T = TypeVar("T")

_CONNECT_SECONDS = 5
_WORKER_SECONDS = 10  # workers are often started a moment before the command
_ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[0-9a-fA-F:.]+\]):(?P<port>[0-9]{1,5})")


class Cluster:
    """Runs functions on workers. Their warnings are issued here, as each one finishes."""

    def __init__(self, client: "Client", on_exit: ExitStack) -> None:
        self.executor: Executor = _Executor(client)
        self._client, self._on_exit = client, on_exit

    def share(self, value: T) -> Callable[[], T]:
        """Send a value once to each worker, present or future. The handle returns it there."""
        from chaintag.jobs.cluster.worker import Shared, shared_value

        name = f"chaintag-{uuid4().hex}"
        self._on_exit.callback(self._release, name)
        self._client.register_plugin(_janitor(self._client.id, name), name=name)
        self._client.register_plugin(Shared(pickle.dumps(value)), name=name)
        return partial(shared_value, name)

    def _release(self, name: str) -> None:
        # A worker or a scheduler that is gone, or that never took the value, holds nothing.
        if self._client.status == "running":
            with suppress(OSError, KeyError, ValueError):
                self._client.unregister_worker_plugin(name)


def _janitor(owner: str, name: str) -> Any:
    """A scheduler plugin that releases a shared value once its client is gone, even if killed."""
    from distributed import SchedulerPlugin

    # Local, so that it is pickled whole: the scheduler need not have chaintag.
    class Janitor(SchedulerPlugin):
        def remove_client(self, scheduler: Any, client: str) -> None:
            if client == owner:
                scheduler.remove_plugin(name)
                if name in scheduler.worker_plugins:
                    scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, name)

    return Janitor()


@contextmanager
def connect(address: str) -> Iterator[Cluster]:
    """Join a running cluster. On exit, waiting tasks are dropped and shared values released."""
    match = _ADDRESS.fullmatch(address)
    if not match or not 0 < int(match["port"]) < 2**16:
        raise UsageError(
            f"{address!r} is not a scheduler's address. "
            "Give the one that 'dask scheduler' prints, as in tcp://HOST:8786"
        )
    with ExitStack() as on_exit:
        client = on_exit.enter_context(_client(address))
        _check_workers(client, address)
        try:
            yield Cluster(client, on_exit)
        except CancelledError as error:
            raise ChaintagError(
                f"{address}: the scheduler stopped, or dropped the work. "
                "Check the cluster, then run this again"
            ) from error


def _client(address: str) -> "Client":
    try:
        from distributed import Client
    except ImportError as error:
        raise missing_extra("dask", "--scheduler") from error
    # Dask logs the traceback of each failure that is told here in a line.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    with ThreadPoolExecutor(1) as thread:  # in a notebook, this thread already has an event loop
        answers = thread.submit(asyncio.run, _is_scheduler(address)).result()
    if not answers:
        raise ChaintagError(
            f"{address}: no Dask scheduler answers there. "
            "Start one with 'dask scheduler', and give the address that it prints"
        )
    return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)


async def _is_scheduler(address: str) -> bool:
    """Asked first, because a Client waits for ever on a port that accepts and stays silent."""
    from distributed import Security, rpc

    try:
        settings = Security().get_connection_args("client")
        async with (
            asyncio.timeout(_CONNECT_SECONDS),
            rpc(address, connection_args=settings) as peer,
        ):
            return bool((await peer.identity())["type"] == "Scheduler")
    except Exception:  # another program's answer can fail in any way
        return False


def _check_workers(client: "Client", address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=_WORKER_SECONDS)
    except TimeoutError as error:
        raise ChaintagError(
            f"{address}: the scheduler has no workers. Start some with 'dask worker {address}'"
        ) from error
    try:
        releases = set(client.run(lambda: __import__("chaintag").__version__).values())
    except ImportError:
        releases = {None}
    if releases - {__version__}:
        raise ChaintagError(
            f"{address}: a worker lacks chaintag {__version__}. Install it on every machine"
        )


class _Executor(Executor):
    def __init__(self, client: "Client") -> None:
        self._dask: Executor = client.get_executor(pure=False)

    def submit(self, function: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        from chaintag.jobs.cluster.worker import run_noting_warnings

        # In a partial, since Dask rebuilds the containers and dataclasses among plain arguments.
        remote = self._dask.submit(run_noting_warnings, partial(function, *args, **kwargs))
        future: Future[T] = Future()
        remote.add_done_callback(partial(_settle, future))
        return future


def _settle(future: Future[T], remote: Future[tuple[T, list[str]]]) -> None:
    from distributed import KilledWorker

    if not future.set_running_or_notify_cancel():
        return
    try:
        result, notes = remote.result()
        for note in notes:
            warn(note)
    except KilledWorker:
        cause = "every worker that tried this died. See their logs; they may need more memory"
        future.set_exception(ChaintagError(cause))
    except Exception as error:
        future.set_exception(error)
    else:
        future.set_result(result)
