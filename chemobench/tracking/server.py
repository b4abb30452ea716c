"""MLflow's pages for a store, served on loopback by this process, so that nothing outlives it."""

import os
import socket
import warnings
from collections.abc import Callable
from typing import Any

from chemobench.errors import InputError
from chemobench.tracking.backend import quiet
from chemobench.tracking.display import board_page
from chemobench.tracking.store import Store

HOST, USUAL_PORT = "127.0.0.1", 5000
# MLflow's chat assistant has no switch. Unless it finds this mark, it opens over a quarter of the page.
_SEEN = b'<script>localStorage["mlflow.assistant.fab.autoOpenedOnFirstLoad_v1"] = true</script>'


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server((HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        reason = os.strerror(error.errno or 0)
        raise InputError(f"Cannot listen on port {port}: {reason}. Choose another with --port.") from None


def _app() -> Any:
    """MLflow's app without its assistant, which would look for language models to send runs to."""
    from flask import Response, request
    from starlette.routing import Mount, Router

    with warnings.catch_warnings(action="ignore"):
        from mlflow.server import app as pages
        from mlflow.server.fastapi_app import app

    @pages.after_request
    def keep_assistant_shut(response: Response) -> Response:
        if request.path == "/":
            response.direct_passthrough = False
            response.set_data(response.get_data().replace(b"<head>", b"<head>" + _SEEN))
        return response

    return Router([Mount("/ajax-api/3.0/mlflow/assistant", Router()), Mount("/", app)])


def serve(store: Store, name: str | None, port: int | None, ready: Callable[[str], None]) -> None:
    """Call `ready` with the leaderboard's URL, and serve it until interrupted unless a server already does.

    Without a name it is the experiment used last; without a port, the usual one or else any that is free.
    """
    if name is None:
        if not (names := store.names()):
            raise InputError(f"The store at {store.location} is empty. Run a sweep first.")
        name = names[-1]
    experiment = store.experiment(name)
    page = board_page(experiment.id)
    if store.backend.is_server:
        ready(f"{store.location}/{page}")
        return
    with _listen(port) as listener, quiet():
        # What `mlflow server` hands to its workers. The app reads these as it is imported.
        uri = store.backend.tracking_uri()
        os.environ.update(
            _MLFLOW_SERVER_FILE_STORE=uri,
            _MLFLOW_SERVER_REGISTRY_STORE=uri,
            _MLFLOW_SERVER_ARTIFACT_ROOT=experiment.artifacts.rpartition("/")[0],
            _MLFLOW_SGI_NAME="uvicorn",
            MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false",
            MLFLOW_ENABLE_AI_GATEWAY="false",
        )
        import uvicorn

        # The lifespan only tends MLflow's assistant and its job runner.
        config = uvicorn.Config(_app(), log_level="error", lifespan="off", timeout_graceful_shutdown=1)
        ready(f"http://{HOST}:{listener.getsockname()[1]}/{page}")  # the socket queues early requests
        uvicorn.Server(config).run([listener])
