"""The first thing that a local worker runs. Its imports are light, so that it is watching from the start."""

import gc
import os
import signal
import threading
from contextlib import suppress
from importlib import import_module
from typing import Any


def start_worker(lifeline: Any, search_path: list[str]) -> None:
    """`lifeline` is a pipe that only the parent holds open. A new `search_path` makes joblib start new workers."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to answer
    threading.Thread(target=_end_with_parent, args=[lifeline], daemon=True).start()
    gc.disable()  # imports make no garbage, and what they make need never be searched for any
    import_module("chemobench.sweep.tasks")
    gc.freeze()
    gc.enable()


def _end_with_parent(lifeline: Any) -> None:
    with suppress(EOFError, OSError):
        lifeline.recv_bytes()
    os._exit(1)
