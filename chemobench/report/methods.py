"""The methods paragraph, written from what was run."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from chemobench.evaluation.result import CellInfo, CellResult
from chemobench.report import bibliography
from chemobench.report.findings import Findings, data_name
from chemobench.report.latex import escape
from chemobench.report.wording import count, listing, metric_name
from chemobench.stats.contests import STEPS, Contest, as_key, step_parameters
from chemobench.stats.paired import rope
from chemobench.stats.ranks import League

_OPENINGS = {
    "preprocess": "Preprocessing was by",
    "scale": "Variables were pretreated by",
    "selector": "Variables were selected by",
    "reducer": "Dimension reduction was by",
}
_PLUMBING = ("random_state", "n_jobs", "verbose", "copy", "cache_size")
_LIBRARIES = {"numpy": "harris2020", "scipy": "virtanen2020", "scikit-learn": "pedregosa2011"}


@dataclass(frozen=True)
class Cite:
    keys: Sequence[str]
    aside: str = ""  # shares the brackets


Prose = list[str | Cite]


def cited(prose: Prose) -> list[str]:
    return bibliography.known(key for part in prose if isinstance(part, Cite) for key in part.keys)


def plain(prose: Prose) -> str:
    def cite(part: Cite) -> str:
        inside = "; ".join(filter(None, [part.aside, *map(bibliography.citation, bibliography.known(part.keys))]))
        return f" ({inside})" if inside else ""

    return _joined(prose, str, cite)


def tex(prose: Prose) -> str:
    def cite(part: Cite) -> str:
        keys = ",".join(bibliography.known(part.keys))
        return (rf"~\cite{{{keys}}}" if keys else "") + (f" ({escape(part.aside)})" if part.aside else "")

    return _joined(prose, lambda text: escape(f".{text}.")[1:-1], cite)  # the dots keep the outer spaces


def _joined(prose: Prose, text: Callable[[str], str], cite: Callable[[Cite], str]) -> str:
    return "".join(text(part) if isinstance(part, str) else cite(part) for part in prose).strip()


def data_facts(info: CellInfo) -> str:
    groups = f" in {info.n_groups:,} groups" if 0 < info.n_groups < info.n_samples else ""
    target = f"{len(info.classes)} classes of {info.target}" if info.classes else f"target {info.target}"
    return f"{count(info.n_samples, 'sample')}{groups}, {count(info.n_variables, 'variable')}, {target}"


def validation_phrase(contest: Contest) -> str:
    info = contest.info
    name, options = info.axes["validation"], _short(step_parameters(info, "validation"))
    stratified = "" if info.task == "regression" else "stratified "
    if name == "holdout" and contest.repeated:
        splits = contest.best.tables["splits"]
        share = splits["n_test"].sum() / (splits["n_test"] + splits["n_train"]).sum()
        asked = options.get("test_size", share)
        size = f"{asked:.0%} of the samples" if asked < 1 else str(asked)
        return f"{count(len(splits), f'{stratified}random train/test split')} with {size} held out"
    if name == "kfold" and {"folds", "repeats"} <= options.keys():
        repeats = f" repeated {options['repeats']} times" if options["repeats"] > 1 else ""
        return f"{stratified}{options['folds']}-fold cross-validation{repeats}"
    title = next((method["title"] for method in info.methods if method["axis"] == "validation"), name)
    details = ", ".join(f"{key} = {value}" for key, value in options.items() if value is not None)
    return f"{title} ({details})" if details else title


def _short(parameters: dict[str, Any]) -> dict[str, Any]:
    return {key.rsplit(".", 1)[1]: value for key, value in parameters.items()}


def methods(findings: Sequence[Findings], leagues: Sequence[League]) -> Prose:
    infos = [_as_fitted(cell) for found in findings for cell in found.contest.cells]
    sets = list(dict.fromkeys(f"{data_name(f.contest.info)} ({data_facts(f.contest.info)})" for f in findings))
    prose: Prose = [f"The data {'set was' if len(sets) == 1 else 'sets were'} {listing(sets)}. "]
    for step in STEPS:
        prose += _step(infos, step)
    prose += _tuning(infos)
    return prose + _validation(findings) + _permutations(findings) + _comparison(findings, leagues) + _software(infos)


def _as_fitted(cell: CellResult) -> CellInfo:
    """With the number of components that the model took, where that was left to it."""
    own = step_parameters(cell.info, "model")
    left_open = [key for key, value in own.items() if key.endswith(".n_components") and value is None]
    taken = {key: int(cell.metrics["components"]) for key in left_open if "components" in cell.metrics}
    return replace(cell.info, parameters={**cell.info.parameters, **taken})


def _series(items: Sequence[Prose], last: str = " and ") -> Prose:
    separators = ["", *[", "] * (len(items) - 2), last]
    return [part for separator, item in zip(separators, items, strict=False) for part in (separator, *item)]


def _step(infos: Sequence[CellInfo], step: str) -> Prose:
    options: dict[str, list[CellInfo]] = {}
    for info in infos:
        options.setdefault(info.axes[step], []).append(info)
    items = [_option(users, step) for name, users in sorted(options.items()) if name != "none"]
    if not items:
        return []
    if step == "model":
        return ["The model was " if len(items) == 1 else "The models were ", *_series(items), ". "]
    omitted = ", or was left out" if "none" in options else ""
    return [f"{_OPENINGS[step]} ", *_series(items, ", or by "), f"{omitted}. "]


def _option(users: Sequence[CellInfo], step: str) -> Prose:
    """One option, or a chain of them, with every value that its parameters took."""
    chain = [m for m in users[0].methods if (m["axis"] if m["axis"] in (*STEPS, "validation") else "model") == step]
    values: dict[str, dict[str, Any]] = {}
    for info in users:
        for key, value in step_parameters(info, step).items():
            name, tuned = key.rsplit(".", 1)[1], key.startswith("tune.")
            implied = value in (None, info.axes[step]) or f"tune.{key}" in info.parameters
            if not implied and name not in _PLUMBING:
                for one in value if tuned and isinstance(value, list) else [value]:
                    values.setdefault(f"{name} {'tuned over' if tuned else '='}", {})[as_key([one])] = one
    stated = {key: _values(list(taken.values())) for key, taken in values.items()}
    # A switch that was off throughout says nothing.
    aside = "; ".join(f"{key} {text}" for key, text in stated.items() if text != "False")
    title = ", then ".join(m["title"].removeprefix("selection by ") for m in chain) or users[0].axes[step]
    return [title, Cite([key for method in chain for key in method.get("cite") or ()], aside)]


def _values(values: list[Any]) -> str:
    if all(isinstance(value, int | float) for value in values):
        values = sorted(values)
        if len(values) > 3 and all(b - a == 1 for a, b in pairwise(values)):
            return f"{values[0]} to {values[-1]}"
    return ", ".join(map(str, values))


def _tuning(infos: Sequence[CellInfo]) -> Prose:
    tuned = [info.parameters for info in infos if "tuning.folds" in info.parameters]
    if not tuned:
        return []
    rules = {"best": "the best score", "one_se": "the one-standard-error rule"}
    closest = "the sensitivity closest to 1 − α"
    tasks = [info.task for info in infos if "tuning.folds" in info.parameters]
    used = [
        closest if task == "class_modelling" else rules[p["tuning.rule"]] for task, p in zip(tasks, tuned, strict=True)
    ]
    rule = " or ".join(dict.fromkeys(used))
    folds = " or ".join(dict.fromkeys(f"{parameters['tuning.folds']}-fold" for parameters in tuned))
    return [f"Tuned parameters were chosen by {rule} in a {folds} cross-validation within each training set. "]


def _unique(values: Iterable[object]) -> str:
    return listing(list(dict.fromkeys(map(str, values))))


def _validation(findings: Sequence[Findings]) -> Prose:
    contests = [found.contest for found in findings]
    by_phrase = {validation_phrase(contest): contest.info for contest in contests}
    items: list[Prose] = [
        [phrase, Cite([key for m in info.methods if m["axis"] == "validation" for key in m.get("cite") or ()])]
        for phrase, info in by_phrase.items()
    ]
    metrics = {contest.metric for contest in contests}
    spelled = {
        "rmse": "the root mean square error of prediction (RMSEP)",
        "balanced_accuracy": "balanced accuracy (mean recall)",
    }
    grouped = any(contest.info.n_groups < contest.info.n_samples for contest in contests)
    measures = _unique(spelled.get(name, metric_name(name)) for name in sorted(metrics))
    return [
        f"Performance was measured as {measures} under ",
        *_series(items),
        f", with random seed {_unique(contest.info.settings.get('seed') for contest in contests)}. ",
        "Every step that learns from data was fitted on the training samples of each split alone",
        ", and replicates were kept on the same side of every split. " if grouped else ". ",
    ]


def _permutations(findings: Sequence[Findings]) -> Prose:
    cells = [cell for found in findings for cell in found.contest.cells]
    tested = [cell for cell in cells if math.isfinite(cell.metrics.get("permutation_p", math.nan))]
    prose: Prose = []
    if tested:
        counts = " or ".join(str(n) for n in sorted({int(cell.metrics["permutations"]) for cell in tested}))
        folds = sorted(
            {
                "leave-one-out" if c.info.axes["validation"] == "loo" else "one label-blind 5-fold partition"
                for c in tested
            }
        )
        share = "Each pipeline was" if len(tested) == len(cells) else f"Of {len(cells)} evaluations, {len(tested)} were"
        prose += [
            f"{share} tested against chance by refitting on {counts} permutations of the target",
            Cite(["ojala2010", "phipson2010"]),
            f" under {' or '.join(folds)}. ",
        ]
    if any(len(found.search.tested) > 1 and not math.isnan(found.search.p) for found in findings):
        prose += [
            "The best one's p-value was adjusted for the search by the maximum statistic",
            Cite(["westfall1993"]),
            ". ",
        ]
    if any("importance" in cell.tables for cell in cells):
        prose += [
            "Variable importance was the loss in held-out performance "
            "when a variable, or a band of a spectrum, was permuted",
            Cite(["breiman2001"]),
            ". ",
        ]
    return prose


def _comparison(findings: Sequence[Findings], leagues: Sequence[League]) -> Prose:
    prose: Prose = []
    if any(found.tied for found in findings):
        prose += [
            "Pipelines were compared on identical splits by the corrected resampled t-test",
            Cite(["nadeau2003"]),
            ", with Holm's adjustment over all pairs",
            Cite(["holm1979"]),
            " at the 5% level, and by its Bayesian form",
            Cite(["corani2015", "benavoli2017"]),
            " with a region of practical equivalence of ",
            _unique(f"±{rope(found.contest):.2g} in {found.metric}" for found in findings if found.tied) + ". ",
        ]
    if draws := [found.corrected.bootstraps for found in findings if found.corrected]:
        prose += [
            "The best score was corrected for selection by bootstrapping the held-out predictions",
            Cite(["tsamardinos2018"], f"{_values(list(set(draws)))} resamples"),
            ". ",
        ]
    if sizes := {len(league.pipelines) > 2 for league in leagues if not league.test.too_few}:
        tests: list[Prose] = [["the sign test"]] if False in sizes else []
        if True in sizes:
            tests.append(
                [
                    "Friedman's test",
                    Cite(["friedman1937"]),
                    " with the Iman-Davenport correction",
                    Cite(["iman1980"]),
                    " and Nemenyi's post-hoc test",
                    Cite(["demsar2006"]),
                ]
            )
        prose += ["Across data sets, ranks were compared by ", *_series(tests, " or "), ". "]
    return prose


def _software(infos: Sequence[CellInfo]) -> Prose:
    versions: dict[str, set[str]] = {}
    for info in infos:
        for name, version in info.versions.items():
            versions.setdefault(name, set()).add(version)
    items: list[Prose] = [
        [f"{'Python' if name == 'python' else name} {'/'.join(sorted(used))}", Cite([_LIBRARIES.get(name, "")])]
        for name, used in versions.items()
    ]
    return ["The software was ", *_series(items), "."] if items else []
