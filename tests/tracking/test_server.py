import re
import shutil
import signal
import socket
from dataclasses import replace

import psutil
import pytest

from chemobench.errors import InputError
from chemobench.evaluation.result import SweepRecord
from chemobench.tracking.server import serve
from chemobench.tracking.store import Store
from tests.browser import open_page
from tests.tracking.cells import cell, failed, skipped

COMMAND = """
import signal
from chemobench.cli.main import main
signal.signal(signal.SIGINT, signal.default_int_handler)
main()
"""


def ranking(page, names):
    """The run names from the top of the page down."""
    tops = {name: page.get_by_role("link", name=name, exact=True).bounding_box()["y"] for name in names}
    return sorted(names, key=tops.get)


@pytest.mark.slow
def test_the_leaderboard_in_a_browser(local, folder, python, tmp_path):
    for number, rmse in enumerate((2.5, 0.125, 7.75)):  # a sweep that was killed before its report
        result = cell(number, metrics={"rmse": rmse}, tables={})
        local.save("killed", replace(result, info=replace(result.info, task="regression")), f"rmse {rmse}")
    results = {
        "pca → plsda": cell(1, score=0.875),
        "rda → knn": skipped(2),
        "pca → lda": cell(0, score=0.625),
        "pca → svm": cell(3, score=0.75),
        "<b>own</b>": failed(4),
    }
    ids = [local.save("study", result, label).run_id for label, result in results.items()]
    local.save_sweep(SweepRecord("study", ["cell0001"]), ids[0], {"report/report.html": b"<h1>Findings</h1>"})
    moved = shutil.move(folder, tmp_path / "Käse 100%20? #1")

    with open_page() as page:
        process = python(COMMAND, "ui", "--store", moved, "--port", 0, "--no-browser")
        url = process.stdout.readline().split()[-1]
        page.set_default_timeout(60_000)
        page.goto(url)
        for text in ("0.875", "0.625", "balanced_accuracy", "permutation_p"):
            page.get_by_text(text, exact=True).first.wait_for()
        page.screenshot(path=tmp_path / "leaderboard.png")
        assert ranking(page, list(results))[:3] == ["pca → plsda", "pca → svm", "pca → lda"]

        assert page.get_by_text("Welcome to MLflow Assistant").count() == 0
        assert page.request.get(url.split("#")[0] + "ajax-api/3.0/mlflow/assistant/config").status == 404

        with page.expect_popup() as report:
            page.get_by_role("link", name="Open the report").click()
        report.value.frame_locator("iframe").get_by_role("heading", name="Findings").wait_for()

        killed = Store(moved).experiment("killed").id
        page.goto("about:blank")
        page.goto(re.sub(r"experiments/\d+", f"experiments/{killed}", url))
        page.get_by_text("7.75", exact=True).wait_for()
        assert ranking(page, ["rmse 2.5", "rmse 7.75", "rmse 0.125"]) == ["rmse 0.125", "rmse 2.5", "rmse 7.75"]
        assert page.blocked == []

    server = psutil.Process(process.pid)
    assert {connection.laddr.ip for connection in server.net_connections()} == {"127.0.0.1"}
    assert server.children() == []
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=20)[1] == ""
    assert process.returncode == 0


@pytest.mark.slow
def test_a_real_sweep_opens_on_its_leaderboard_and_report(folder, python):
    grid = ["dataset=wine", "reducer=pca", "classifier=lda,plsda,knn", "validation.repeats=5"]
    with open_page() as page:
        run = python(COMMAND, "run", *grid, "permutations=19", "jobs=1", "--store", folder)
        errors = run.communicate()[1]
        assert run.returncode == 0, errors
        store = Store(folder)
        scores = {
            store.client.get_run(result.run_id).info.run_name: result.metrics["balanced_accuracy"]
            for result in store.load(store.names()[-1])
        }
        ui = python(COMMAND, "ui", "--store", folder, "--port", 0, "--no-browser")
        page.set_default_timeout(60_000)
        page.goto(ui.stdout.readline().split()[-1])
        page.get_by_text(f"{min(scores.values()):.15g}"[:6]).first.wait_for()
        assert [scores[name] for name in ranking(page, list(scores))] == sorted(scores.values(), reverse=True)
        with page.expect_popup() as report:
            page.get_by_role("link", name="Open the report").click()
        report.value.frame_locator("iframe").get_by_text("pca → plsda").first.wait_for()
        assert page.blocked == []


def test_what_cannot_be_served_gets_a_message(local):
    with pytest.raises(InputError, match="is empty"):
        serve(local, None, 0, print)
    local.save("study", cell(), "a")
    with pytest.raises(InputError, match="Did you mean 'study'"):
        serve(local, "studdy", 0, print)
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="another with --port"):
        serve(local, None, taken.getsockname()[1], print)


@pytest.mark.slow
def test_a_server_shows_its_own_pages(server):
    store = Store(server.url.replace("://", "://ann:secret@"))
    store.save("shown", cell(), "a")
    urls = []
    serve(store, None, None, urls.append)
    assert [url.split("?")[0] for url in urls] == [f"{server.url}/#/experiments/{store.experiment('shown').id}/runs"]
