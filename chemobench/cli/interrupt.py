"""Ctrl-C ends the command at once, wherever it is.

KeyboardInterrupt would wait for a long fit in compiled code, and libraries swallow it or print it. Nothing needs
tidying: the store survives a kill at any moment, and workers end with their parent.
"""

import os
import signal
import socket
import threading
from contextlib import suppress

_advice = ""
_stopping = threading.Lock()


def install() -> None:
    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        return  # a background job, which is meant to ignore it
    signal.signal(signal.SIGINT, _stop)
    # Python runs a handler only between the main thread's instructions, but writes to this socket at once.
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.detach())
    threading.Thread(target=_watch, args=[reader], daemon=True).start()


def advise(advice: str) -> None:
    """Set what is said on stopping."""
    global _advice
    _advice = f" {advice}"


def release() -> None:
    """Go back to KeyboardInterrupt."""
    if signal.getsignal(signal.SIGINT) is _stop:
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGINT, signal.default_int_handler)


def _watch(reader: socket.socket) -> None:
    while number := reader.recv(1):
        if number[0] == signal.SIGINT:
            _stop()


def _stop(*_: object) -> None:
    if _stopping.acquire(blocking=False):
        with suppress(OSError):
            clear = "\r\x1b[K\x1b[?25h" if os.isatty(2) else ""  # the progress bar has hidden the cursor
            os.write(2, f"{clear}Stopped.{_advice}\n".encode())
        os._exit(130)
