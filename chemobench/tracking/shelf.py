"""A sweep's record and report, which live among the artifacts of one of its runs.

An experiment tag per sweep says which run that is, and when the sweep was saved.
"""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from chemobench.evaluation.result import SweepRecord
from chemobench.tracking import codec
from chemobench.tracking.backend import Backend, Experiment, Missing, Run
from chemobench.tracking.display import WORKFLOW, run_page

REPORT = "report/report.html"
_TAG = "chemobench.sweep."  # then the sweep's key
_DESCRIPTION = "mlflow.note.content"


def _pointers(experiment: Experiment) -> list[tuple[int, str, str]]:
    """Per sweep, oldest first: when it was saved, the run that holds it, and its key."""
    found = [(tag, *value.split()) for tag, value in experiment.tags.items() if tag.startswith(_TAG)]
    return sorted((int(saved), run_id, tag.removeprefix(_TAG)) for tag, run_id, saved in found)


def save(backend: Backend, experiment: Experiment, run: Run, record: SweepRecord, files: Mapping[str, bytes]) -> str:
    backend.write(run, {**files, **codec.sweep_files(record)})
    tags = {_TAG + codec.sweep_key(record): f"{run.id} {time.time_ns()}"}
    if REPORT in files:
        for stale in set(backend.paths(run, "report")) - set(files):
            backend.remove(run, stale)
        link = f"[Open the report]({run_page(run.experiment_id, run.id, REPORT)}?{WORKFLOW})"
        # The first line is ours. What someone typed into MLflow's page stays below it.
        typed = re.sub(r"^\[Open the report\].*", "", experiment.tags.get(_DESCRIPTION, "")).strip()
        tags[_DESCRIPTION] = f"{link} {' '.join(record.description.split())[:2000]}\n\n{typed}".strip()
    backend.tag(experiment.id, tags)
    return backend.address(run, REPORT) if REPORT in files else ""


def load(backend: Backend, experiment: Experiment) -> list[SweepRecord]:
    records = []
    for _, run_id, key in _pointers(experiment):
        if run := backend.run(run_id):  # else a user deleted it, and `mlflow gc` has run
            with suppress(Missing):
                records.append(codec.read_sweep(partial(backend.read, run), key))
    return records


def hand_over(backend: Backend, experiment: Experiment, old: Run, new: Run) -> None:
    """Copy the sweeps and the report that a run holds to the run that replaces it."""
    tags = {_TAG + key: f"{new.id} {saved}" for saved, holder, key in _pointers(experiment) if holder == old.id}
    if not tags:
        return
    paths = backend.paths(old, "report") + backend.paths(old, "sweeps")
    backend.write(new, {path: backend.read(old, path) for path in paths})
    if old.id in (description := experiment.tags.get(_DESCRIPTION, "")):
        tags[_DESCRIPTION] = description.replace(old.id, new.id)
    backend.tag(experiment.id, tags)
