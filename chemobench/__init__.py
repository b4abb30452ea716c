"""Which method really works on my samples, and can I defend that in a paper?"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Imported on first use, so that `chemobench --help` does not wait for scikit-learn.
_HOMES = {
    "Dataset": "data.dataset",
    "InputError": "errors",
    "Model": "model.fitted",
    "Results": "api",
    "benchmark": "api",
    "fit": "api",
    "load": "api",
    "load_model": "model.fitted",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'chemobench' has no attribute {name!r}")
    return getattr(import_module(f"chemobench.{_HOMES[name]}"), name)
