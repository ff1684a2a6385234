"""Real Dask processes, which listen on loopback only."""

import json
import os
import re
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest

from opkit.actions.graph import Action, Trace
from opkit.actions.remote import Connection, cluster
from opkit.actions.runner import build
from opkit.actions.tools import Tools
from opkit.model.errors import OpkitError, UsageError
from tests.actions.shell import shell, wait_until
from tests.trees import REPOSITORY, write_tree

pytest.importorskip("distributed")
pytestmark = pytest.mark.usefixtures("own_cache")

LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
MANUAL = (REPOSITORY / "docs/distributed.md").read_text("utf-8")
SETTINGS = dict(re.findall(r"^export (DASK_DISTRIBUTED\w+)='?([^'\n]*)", MANUAL, re.MULTILINE))


class Dask:
    """A cluster with TLS. Each worker has a cache of its own."""

    def __init__(self, folder):
        self.folder = folder
        self.processes = []
        self.workers = {}
        self.certificate, self.key = folder / "cert.pem", folder / "key.pem"
        request = "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test"
        subprocess.run(
            [*request.split(), "-out", self.certificate, "-keyout", self.key], check=True, capture_output=True
        )
        self.tls = ["--tls-ca-file", self.certificate, "--tls-cert", self.certificate, "--tls-key", self.key]
        self.files = {
            "tls_ca_file": str(self.certificate),
            "tls_client_cert": str(self.certificate),
            "tls_client_key": str(self.key),
        }
        record = folder / "scheduler.json"
        self.start("scheduler", "scheduler", "--port", "0", "--scheduler-file", record)
        wait_until(lambda: record.exists() and record.read_text().rstrip().endswith("}"))
        self.address = json.loads(record.read_text())["address"]
        self.connection = Connection(self.address, self.certificate, self.certificate, self.key)

    def start(self, name, kind, *arguments):
        command = [
            sys.executable,
            "-m",
            f"distributed.cli.dask_{kind}",
            *arguments,
            *LOOPBACK,
            "--protocol",
            "tls",
            *self.tls,
        ]
        with open(self.folder / f"{name}.log", "w") as log:
            environment = {
                **os.environ,
                **SETTINGS,
                "HOME": str(self.folder),
                "OPKIT_CACHE_DIR": str(self.folder / name),
            }
            self.processes.append(
                subprocess.Popen(command, cwd=self.folder, env=environment, stdout=log, stderr=log)
            )
        return self.processes[-1]

    def ensure_workers(self, *names):
        for name in set(names) - set(self.workers):
            self.workers[name] = self.start(name, "worker", self.address, "--nthreads", "1", "--no-nanny")
        wait_until(
            lambda: all("Registered to" in (self.folder / f"{name}.log").read_text() for name in names)
        )

    def is_running(self, name, pattern):
        return any((self.folder / name).glob(f"v1/work/*/*/root/{pattern}"))


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    running = Dask(tmp_path_factory.mktemp("dask"))
    yield running
    for process in running.processes:
        process.kill()
        process.wait()


def test_a_cluster_without_workers_is_an_error_at_once(dask):
    if dask.workers:
        pytest.skip("needs a cluster that no other test has used")
    with (
        cluster(dask.connection, 0, print) as machines,
        pytest.raises(OpkitError, match="the scheduler has none"),
    ):
        build([shell("one", "touch out")], machines=machines)


def test_a_job_goes_only_to_a_worker_with_the_same_tools(dask):
    dask.ensure_workers("one", "two")
    # The process that measures the tools is the probe's parent, so they differ between all machines.
    tools = Tools("odd tools", probes=(("sh", "-c", "echo $PPID"),))
    with cluster(dask.connection, 0, print) as machines:
        with pytest.raises(OpkitError, match=r"(?s)no worker can run odd tools.*its tools differ"):
            build([shell("one", "touch out", tools=tools)], machines=machines)
        one, two = (dask.workers[name].pid for name in ("one", "two"))
        tools = Tools("some tools", probes=(("sh", "-c", f"test $PPID = {one} || echo installed"),))
        actions = [shell(f"job {n}", f"echo $PPID > out # {n}", tools=tools) for n in range(4)]
        assert {int(result.path().read_text()) for result in build(actions, machines=machines).values()} == {
            two
        }


def test_an_interrupt_ends_the_command_on_the_worker(dask):
    dask.ensure_workers("one", "two")

    def busy():
        return any(dask.is_running(name, "started") for name in dask.workers)

    def interrupt(step):
        if step.result:
            wait_until(busy)
            raise KeyboardInterrupt

    actions = [shell("long", "touch started; sleep 300", cost=9), shell("short", "touch out")]
    with cluster(dask.connection, 0, print) as machines, pytest.raises(KeyboardInterrupt):
        build(actions, machines=machines, on_progress=interrupt)
    wait_until(lambda: not busy(), 30)


def test_a_frozen_worker_is_named_and_its_job_goes_to_another(dask, monkeypatch, tmp_path):
    monkeypatch.setattr("opkit.actions.remote._SILENT_SECONDS", 3)
    dask.ensure_workers("one", "two")
    # The first run stops the worker that started it.
    once = tmp_path / "once"
    script = f"if mkdir {once}; then echo $PPID > {once}/pid; kill -STOP $PPID; fi; echo $PPID > out"
    action, warnings = shell("freezing", script), []
    try:
        with cluster(dask.connection, 0, warnings.append) as machines:
            second = int(build([action], machines=machines)[action].path().read_text())
    finally:
        frozen = int((tmp_path / "once/pid").read_text())
        os.kill(frozen, signal.SIGCONT)
    assert {frozen, second} == {worker.pid for worker in dask.workers.values()}
    assert len(warnings) == 1 and re.match(
        r"the worker tls://127.0.0.1:\d+ has stopped answering", warnings[0]
    )


def test_what_reads_a_file_that_differs_on_the_worker_is_built_here(dask):
    dask.ensure_workers("one")
    # Each process sees its own command line there.
    action = Action(
        "own", ["sh", "-c", "echo $PPID > out", "/proc/self/cmdline"], {}, ["out"], trace=Trace.DEVICE
    )
    warnings = []
    with cluster(dask.connection, 0, warnings.append) as machines:
        assert int(build([action], machines=machines)[action].path().read_text()) == os.getpid()
    assert "/proc/self/cmdline changed" in warnings[0]


def test_the_documented_cluster_serves_nobody_without_the_certificate(dask):
    from distributed import Client, Security

    dask.ensure_workers("one")
    with Client(dask.address, security=Security(**dask.files), set_as_default=False) as client:
        info = client.scheduler_info()
    stranger = ssl.create_default_context(cafile=dask.certificate)
    stranger.check_hostname = False
    for address, server in {dask.address: info, **info["workers"]}.items():
        plain = socket.create_connection(("127.0.0.1", int(address.rpartition(":")[2])))
        # The server greets whom it accepts.
        with plain, suppress(OSError), stranger.wrap_socket(plain) as channel:
            assert not channel.recv(1)
        with pytest.raises(HTTPError, match="404"):
            build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{server['services']['dashboard']}/health")


def test_two_workers_give_the_same_bytes_also_when_one_is_killed(dask, double, project, package, own_cache):
    dask.ensure_workers("one", "two")
    remote = ("--scheduler", dask.address, *dask.tls)
    gate = project / ".gate"
    write_tree(project, {"math/scale/op_kernel/factor.h": f"// WAIT {gate}\n", ".gate": ""})
    local = package().path.read_bytes()

    shutil.rmtree(own_cache)
    assert package(*remote).path.read_bytes() == local
    assert all(os.listdir(dask.folder / name / "v1/files") for name in ("one", "two"))
    assert package().reasons == {}

    def kill_mid_kernel():
        wait_until(lambda: dask.is_running("two", "kernel_meta/../ascendc/scale"))
        dask.workers.pop("two").kill()
        gate.touch()

    shutil.rmtree(own_cache)
    gate.unlink()
    killer = threading.Thread(target=kill_mid_kernel)
    killer.start()
    built = package(*remote)
    killer.join()
    assert "two" not in dask.workers and built.path.read_bytes() == local


def test_losing_the_scheduler_is_a_clear_error(dask, monkeypatch):
    monkeypatch.setattr("opkit.actions.remote._CONNECT_SECONDS", 2)
    dask.ensure_workers("one")
    actions = [shell("long", "sleep 2; touch out")]
    with (
        pytest.raises(OpkitError, match="lost the scheduler"),
        cluster(dask.connection, 0, print) as machines,
    ):
        killer = threading.Timer(0.5, dask.processes[0].kill)
        build(actions, machines=machines, on_progress=lambda step: step.result or killer.start())


PEM = Path("some.pem")


@pytest.mark.parametrize(
    ("connection", "message"),
    [
        (Connection("tcp://build.example:8786"), "without TLS"),
        (Connection("127.0.0.1:8786"), "without TLS"),
        (Connection("localhost:8786"), "without TLS"),
        (Connection("tls://build.example:8786"), "needs --tls-ca-file"),
        (Connection("tcp://127.0.0.1:8786", PEM, PEM), "would not use the certificates"),
        (Connection("tcp://build.example@127.0.0.1:8786"), "not a scheduler's address"),
        (Connection("ws://127.0.0.1:8786"), "not a scheduler's address"),
        (Connection("127.0.0.1"), "not a scheduler's address"),
    ],
)
def test_connections_that_are_refused(connection, message):
    with pytest.raises(UsageError, match=message):
        connection.check()


@pytest.mark.parametrize(
    ("connection", "url"),
    [
        (Connection("tcp://[::1]:8786", no_tls=True), "tcp://[::1]:8786"),
        (Connection("build.example:8786", PEM, PEM), "tls://build.example:8786"),
        (Connection("build.example:8786", no_tls=True), "tcp://build.example:8786"),
    ],
)
def test_connections_that_are_allowed(connection, url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    PEM.touch(0o600)
    connection.check()
    assert connection.url == url


def test_a_worker_without_tls_is_not_used():
    connection = Connection("tls://127.0.0.1:8786", PEM, PEM)
    assert connection.allows("tls://127.0.0.1:1") and not connection.allows("tcp://127.0.0.1:1")


def test_a_key_that_every_user_can_read_is_refused():
    with tempfile.NamedTemporaryFile(dir="/tmp") as key:
        os.chmod(key.name, 0o644)
        with pytest.raises(UsageError, match="every user can read"):
            Connection("127.0.0.1:8786", PEM, PEM, Path(key.name)).check()
