"""What should make a reader hesitate, each computed from the results."""

import math
from collections.abc import Iterator

from chemobench.evaluation.result import MAIN_METRIC, CellResult
from chemobench.report.findings import Findings
from chemobench.report.wording import count, listing, metric_name, number, p_value
from chemobench.stats.effects import parameter_curves
from chemobench.stats.paired import ALPHA, rope
from chemobench.stats.search import at_chance

GAP = 0.15  # between calibration and validation, for a score from 0 to 1
ERROR_RATIO = 1.5  # RMSEP over RMSEC
FEW_SPLITS = 10  # below it, more splits narrow an interval markedly
FORESTS = ("rf",)  # they fit their training rows by construction
BASELINES = ("majority",)


def cautions(found: Findings) -> list[str]:
    checks = (_chance, _never_predicted, _overfitted, _at_the_edge, _too_few_samples)
    return [text for check in checks for text in check(found)] + catch_all(found.contest.best)


def catch_all(cell: CellResult) -> list[str]:
    """A class such as 'other' has a model that accepts anything, which hides how well the rest do."""
    if cell.info.task != "class_modelling":
        return []
    found = {label: cell.metrics.get(f"specificity/{label}", math.nan) for label in cell.info.classes}
    loose = [f"“{label}”" for label, specificity in found.items() if specificity < 0.5]
    if not loose or not any(specificity >= 0.5 for specificity in found.values()):
        return []
    return [
        f"Most samples of other classes are accepted as {listing(loose, 3)}, which lowers the overall score. "
        "To model only the class that you authenticate, add --target-class CLASS."
    ]


def _chance(found: Findings) -> Iterator[str]:
    contest, best = found.contest, found.names[0]
    if found.search.at_chance:
        yield (
            f"The best result may be no better than chance: with the target shuffled, some pipeline "
            f"scores as well too often ({p_value(found.search.p)})."
        )
        return
    classes = max(len(contest.info.classes), 1)
    levels = {"balanced_accuracy": 1 / classes, "auc": 0.5, "kappa": 0, "mcc": 0, "r2": 0}
    metric = (
        contest.metric if contest.metric in levels else "r2" if "r2" in contest.best.metrics else "balanced_accuracy"
    )
    if math.isnan(found.search.p) and metric in contest.best.metrics:
        low = contest.best.metrics.get(f"{metric}_ci_low", contest.best.metrics[metric])
        if found.corrected and metric == contest.metric:
            low = found.corrected.low
        if low <= levels[metric]:
            yield (
                f"{best} may be no better than chance: its {metric_name(metric)} may be as low as "
                f"{number(low)}, and chance gives {number(levels[metric])}."
            )
    weak = [
        name
        for name, cell in _named(found)
        if at_chance(cell.metrics.get("permutation_p", math.nan), cell.metrics.get("permutations", 0))
    ]
    if weak:
        yield f"No better than chance by the permutation test: {listing(weak, 3)}."


def _named(found: Findings) -> list[tuple[str, CellResult]]:
    pairs = zip(found.names, found.contest.cells, strict=True)
    return [(name, cell) for name, cell in pairs if cell.info.axes["model"] not in BASELINES]


def _never_predicted(found: Findings) -> Iterator[str]:
    by_cells: dict[tuple[str, ...], list[str]] = {}
    for label in found.contest.info.classes:
        # Sensitivity is undefined, and not zero, for a class that was never held out.
        missed = (f"sensitivity/{label}", f"detection_prevalence/{label}")
        names = tuple(
            name
            for name, cell in _named(found)
            if cell.metrics.get(missed[0]) == 0 and cell.metrics.get(missed[1], 0) == 0
        )
        if names:
            by_cells.setdefault(names, []).append(f"“{label}”")
    clauses = [
        f"{listing(classes, 4)} {'is' if len(classes) == 1 else 'are'} never predicted by {listing(names, 2)}"
        for names, classes in by_cells.items()
    ]
    if clauses:
        more = "; other classes too" if len(clauses) > 3 else ""
        yield f"A class is missed altogether: {'; '.join(clauses[:3])}{more}."


def _overfitted(found: Findings) -> Iterator[str]:
    metric = MAIN_METRIC[found.contest.info.task]
    cases = []
    for name, cell in _named(found):
        fitted, held_out = (cell.metrics.get(key, math.nan) for key in (f"calibration/{metric}", metric))
        large = held_out > ERROR_RATIO * fitted + 1e-9 if metric == "rmse" else fitted - held_out > GAP
        if large and cell.info.axes["model"] not in FORESTS:
            cases.append(f"{name} ({number(fitted)} against {number(held_out)})")
    if cases:
        yield (
            f"Calibration {metric_name(metric).replace('RMSEP', 'error')} is far better than validation, "
            f"a sign of overfitting, for {listing(cases, 2)}."
        )


def _at_the_edge(found: Findings) -> Iterator[str]:
    scores = found.contest.scores
    for key, curves in parameter_curves(found.contest).items():
        values, places = list(curves[0]), list(curves[0].values())
        if 0 not in places or len(values) < 3:
            continue
        value = values[places.index(0)]
        # A tie inside the range is a plateau, and there is nothing below one component or neighbour.
        plateau = any(math.isclose(scores[place], scores[0]) for place in places[1:-1])
        floor = value == values[0] and (value == 0 or (value == 1 and key.split(".")[-1].startswith("n_")))
        if value in (values[0], values[-1]) and not plateau and not floor:
            yield (
                f"The best {key}, {value:g}, is at the edge of the sweep ({values[0]:g} to {values[-1]:g}). "
                "The optimum may lie beyond it."
            )


def _too_few_samples(found: Findings) -> Iterator[str]:
    contest, rivals = found.contest, found.against_best
    if found.tied:
        unresolved = rivals[rivals["b"].isin(found.tied) & (rivals["equivalent"] < 1 - ALPHA)]
        margin = (unresolved["ci_high"] - unresolved["difference"]).head(1)
        if len(margin) and (margin.iloc[0] > rope(contest)):
            lack, have = "samples", f"{contest.info.n_groups} independent samples"
            if (splits := contest.best.tables["predictions"]["split"].nunique()) < FEW_SPLITS:
                lack, have = "samples or splits", f"{have} and only {count(splits, 'split')}"
            yield (
                f"Too few {lack} to separate the leaders: with {have}, "
                f"the difference from {found.names[unresolved['b'].iloc[0]]} is known only to "
                f"±{found.text(margin.iloc[0])}."
            )
    elif len(rivals) and not contest.repeated and contest.info.task != "regression":
        only_a, only_b = rivals.iloc[0][["only_a", "only_b"]].astype(int)
        # Not even independent samples, which these are not, would make such a lead count.
        if only_a == only_b == 0:
            yield "Too few samples to separate the leaders: the best two are right on the very same ones."
        elif (only_a - only_b) ** 2 <= 4 * (only_a + only_b):
            yield (
                f"Too few samples to separate the leaders: the best is right on {count(only_a, 'sample')} "
                f"where {found.names[1]} is wrong, and wrong on {only_b} where that is right."
            )
