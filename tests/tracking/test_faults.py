"""Each fault really happens: processes are killed, disks fill up, servers vanish."""

import base64
import http.server
import logging
import random
import shutil
import signal
import socket
import subprocess
import threading
import time
import traceback

import pytest

from chemobench.errors import InputError, RunError
from chemobench.evaluation.result import SweepRecord
from chemobench.tracking.store import Store
from tests.tracking.cells import assert_same, cell, runs
from tests.tracking.servers import Server

pytestmark = pytest.mark.slow

SECRET = "s3cr3t-Pa55"
# Replaces three cells and their sweep, over and over.
CHURN = """
from chemobench.evaluation.result import SweepRecord
store, results = Store(sys.argv[1]), [cell(number) for number in range(3)]
print("ready")
while True:
    ids = [store.save("study", result, "a", replace=True).run_id for result in results]
    store.save_sweep(SweepRecord("study", ["cell0000"]), ids[0], {"report/report.html": b"report"})
"""


def assert_whole(store, count):
    """The same command again finds or stores every cell, and leaves one complete run for each."""
    found = store.finished("study", [cell(number).info.id for number in range(count)])
    for number in range(count):
        assert_same(found.get(f"cell{number:04d}") or store.save("study", cell(number), "a"), cell(number))
    complete = [run for run in runs(store) if run.info.status != "RUNNING"]
    assert sorted(run.data.tags["chemobench.cell"] for run in complete) == [f"cell{n:04d}" for n in range(count)]
    assert all(len(run.data.metrics) == len(cell().metrics) + 3 for run in complete)


@pytest.fixture
def mounted():
    """A command prefix that first runs a `mount` line, seen by that process alone."""
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("needs a mount namespace")
    return lambda line: ["unshare", "-rm", "sh", "-c", f'{line} && exec "$@"', "sh"]


@pytest.mark.parametrize("delay", [0, 0.15, 0.5])
def test_a_kill_during_creation(python, tmp_path, delay):
    process = python("Store(sys.argv[1]); input()", tmp_path)
    while not any(tmp_path.glob("mlflow.db.draft")):
        assert process.poll() is None
        time.sleep(0.002)
    time.sleep(delay)
    process.kill()
    process.wait()
    assert_whole(Store(tmp_path), 1)
    assert not any(tmp_path.glob("*.draft*"))


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT], ids=["kill", "ctrl-c"])
def test_a_stop_at_any_moment_loses_nothing(store, python, stop):
    ids = [store.save("study", cell(number), "a").run_id for number in range(3)]
    record = SweepRecord("study", ["cell0000"])
    store.save_sweep(record, ids[0], {"report/report.html": b"report"})
    rng = random.Random(stop)
    tries, longest = (2, 1.5) if store.backend.is_server else (8, 0.15)
    for _ in range(tries):
        handler = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
        process = python(handler + CHURN, store.location)
        assert process.stdout.readline() == "ready\n"
        time.sleep(rng.uniform(0, longest))
        process.send_signal(stop)
        assert process.wait(10) == -stop
        after = Store(store.location)
        assert len(after.load("study")) == 3
        assert after.sweeps("study") == [record]
        assert_whole(after, 3)


@pytest.mark.parametrize("where", ["new folder", "server"])
def test_the_same_sweep_three_times_at_once(python, tmp_path, request, where):
    location = request.getfixturevalue("server").url if where == "server" else tmp_path / "new"
    script = """
print("ready"); input()
store = Store(sys.argv[1])
print("open"); input()
for number in range(8):
    store.attach(store.save("race", cell(number), "a").run_id, {"figure.png": b"png"})
"""
    processes = [python(script, location) for _ in range(3)]
    for stage in ("ready\n", "open\n"):
        assert [process.stdout.readline() for process in processes] == [stage] * 3
        for process in processes:
            print(file=process.stdin, flush=True)
    assert [process.communicate() for process in processes] == [("", "")] * 3
    store = Store(location)
    assert [run.info.status for run in runs(store, "race")] == ["FINISHED"] * 8
    for number, result in enumerate(sorted(store.load("race"), key=lambda result: result.info.id)):
        assert_same(result, cell(number))
        assert store.backend.read(store.backend.run(result.run_id), "figure.png") == b"png"


FILL = """
from chemobench.errors import RunError
stored = 0
try:
    store = Store(sys.argv[1])
    while True:
        store.save("study", cell(stored), "a")
        stored += 1
except RunError as error:
    print(stored, error)
"""


@pytest.mark.parametrize("size", ["300k", "3m"], ids=["on creation", "in a sweep"])
def test_a_full_disk(python, mounted, tmp_path, size):
    disk = tmp_path / "disk"
    disk.mkdir()
    rescue = "import shutil; shutil.copytree(sys.argv[1], sys.argv[2])"
    mount = mounted(f"mount -t tmpfs -o size={size} tmpfs {disk}")
    out, errors = python(FILL + rescue, disk, tmp_path / "roomy", before=mount).communicate()
    stored, message = out.split(" ", 1)
    start = "Cannot open" if size == "300k" else "Cannot write to"
    causes = ("No space left on device", "database or disk is full")
    assert message in [f"{start} the store at {disk}: {cause}.\n" for cause in causes]
    assert errors == ""
    store = Store(tmp_path / "roomy")
    assert len(store.finished("study", [f"cell{n:04d}" for n in range(999)])) == int(stored)
    assert (int(stored) > 0) == (size == "3m")
    assert_whole(store, int(stored) + 1)


def test_a_database_that_cannot_grow(python, folder):
    limit = (folder / "mlflow.db").stat().st_size + 200_000
    script = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit})){FILL}"
    out, errors = python(script, folder).communicate()
    stored, message = out.split(" ", 1)
    assert (message.count("\n"), errors) == (1, "")
    store = Store(folder)
    assert len(store.load("study")) == len(list(folder.glob("artifacts/*/*"))) == int(stored) > 0
    assert_whole(store, int(stored) + 1)


def test_a_read_only_copy_can_be_read(python, mounted, local, folder, tmp_path):
    local.save("study", cell(), "a")
    archive = shutil.move(folder, tmp_path / "archive")
    script = 'assert_same(Store(sys.argv[1]).load("study")[0], cell())' + FILL
    out, errors = python(script, archive, before=mounted(f"mount --bind -o ro {archive} {archive}")).communicate()
    assert errors == ""
    assert out.startswith("0 Cannot write to the store")


def assert_clean_failure(action, capfd, caplog, message, kind=RunError):
    started = time.monotonic()
    with caplog.at_level(logging.DEBUG), pytest.raises(kind, match=message) as caught:
        action()
    assert time.monotonic() - started < 30  # MLflow alone would go on for minutes
    assert "\n" not in str(caught.value)
    assert SECRET not in "".join(traceback.format_exception(caught.value)) + caplog.text
    assert capfd.readouterr() == ("", "")


def test_a_server_that_dies_in_a_sweep(folder, capfd, caplog):
    server = Server(folder)
    url = server.url.replace("://", f"://ann:{SECRET}@")
    with server:
        store = Store(url)
        run_id = store.save("study", cell(0), "a").run_id
        report = store.save_sweep(SweepRecord("study", ["cell0000"]), run_id, {"report/report.html": b"x"})
        unread = store.get(run_id)
    assert store.location == server.url
    assert report.startswith(f"{server.url}/#/")
    for action in (lambda: store.save("study", cell(1), "a"), lambda: unread.tables["splits"], lambda: Store(url)):
        assert_clean_failure(action, capfd, caplog, f"store at {server.url}: Connection refused")
    with server:
        assert list(Store(url).finished("study", ["cell0000", "cell0001"])) == ["cell0000"]
        assert_whole(store, 2)
    assert not [path for path in folder.rglob("*") if path.is_file() and SECRET.encode() in path.read_bytes()]


def test_a_server_that_never_answers(capfd, caplog):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://ann:{SECRET}@127.0.0.1:{silent.getsockname()[1]}"
        assert_clean_failure(lambda: Store(url), capfd, caplog, "no answer")


@pytest.mark.parametrize(("status", "message"), [(401, "access was refused"), (400, r"no \*\*\*")])
@pytest.mark.parametrize("given_in", ["url", "environment"])
def test_a_server_that_refuses_and_repeats_the_password(capfd, caplog, monkeypatch, status, message, given_in):
    logins = []

    class Refuse(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            logins.append(self.headers["Authorization"])
            self.send_response(status)
            self.end_headers()
            self.wfile.write(f"no {SECRET}".encode())

        do_GET = do_POST

        def log_message(self, *_):
            pass

    login = f"ann:{SECRET}@" if given_in == "url" else ""
    if not login:
        monkeypatch.setenv("MLFLOW_TRACKING_USERNAME", "ann")
        monkeypatch.setenv("MLFLOW_TRACKING_PASSWORD", SECRET)
    with http.server.HTTPServer(("127.0.0.1", 0), Refuse) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://{login}127.0.0.1:{server.server_port}"
        try:
            assert_clean_failure(lambda: Store(url), capfd, caplog, message)
        finally:
            server.shutdown()
    assert logins[-1] == f"Basic {base64.b64encode(f'ann:{SECRET}'.encode()).decode()}"


def test_a_password_that_breaks_the_url_is_not_shown(capfd, caplog):
    for mark in "/#?":
        url = f"http://127.0.0.1:{SECRET}{mark}x@127.0.0.1"
        assert_clean_failure(lambda url=url: Store(url), capfd, caplog, "Percent-encode", InputError)
