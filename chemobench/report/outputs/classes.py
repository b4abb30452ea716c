"""Models side by side: their results by class, and the variables that they rest on."""

from collections.abc import Iterator

import pandas as pd

from chemobench.errors import NotApplicable, suggest
from chemobench.report.blocks import Block, Paragraph, Table
from chemobench.report.outputs.views import View, first_rows
from chemobench.report.wording import number

_PER_CLASS = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "detection_prevalence": "Detection prevalence",
    "balanced_accuracy": "Balanced accuracy",
}
_OVERALL = {"accuracy_p": "p-value", "permutation_p": "Permutation p", "kappa": "Kappa"}


def class_metrics(view: View, *, positive: str = "") -> Iterator[Block]:
    """For two classes, metrics by models. For more, a row per model and class."""
    classes = view.info.classes
    if len(classes) == 2 and positive not in ("", *classes):
        raise NotApplicable(f"There is no class '{positive}'. {suggest(positive, classes)}")
    for same in view.by_splits():
        overall = {key: title for key, title in _OVERALL.items() if pd.notna(same.metric(key)).any()}
        caption = "Held-out samples. Balanced accuracy is the mean of sensitivity and specificity."
        if "accuracy_p" in overall:
            caption += " The p-value is the nominal binomial test of accuracy against the largest class's share."
        if "permutation_p" in overall:
            caption += " The permutation test refits every step, and is the one to rely on."
        if len(classes) == 2:
            caption = f"For the class {positive or classes[0]}. {caption}"
            frame = _two_classes(same, positive or classes[0], overall)
        else:
            frame = _many_classes(same, overall)
        name, title = f"classes {same.info.axes['validation']}", f"Results by class, {same.validation}"
        yield Table(name, title, caption, frame, {"p-value": "p", "Permutation p": "p"})


def _two_classes(view: View, positive: str, overall: dict[str, str]) -> pd.DataFrame:
    order = ("sensitivity", "specificity", "balanced_accuracy", "detection_prevalence")
    keys = {f"{key}/{positive}": _PER_CLASS[key] for key in order} | overall
    # A column has one format, so its p-values are text.
    rows = [
        [title, *(number(value, "p") if key.endswith("_p") else value for value in view.metric(key))]
        for key, title in keys.items()
    ]
    return pd.DataFrame(rows, columns=["Metric", *view.names])


def _many_classes(view: View, overall: dict[str, str]) -> pd.DataFrame:
    rows = [
        {"Model": "" if place else name, "Class": label}
        | {title: cell.metrics[f"{key}/{label}"] for key, title in _PER_CLASS.items()}
        | ({} if place else {title: cell.metrics.get(key) for key, title in overall.items()})
        for name, cell in view.named
        for place, label in enumerate(cell.info.classes)
    ]
    return pd.DataFrame(rows)


def selection(view: View, *, top: int = 60) -> Iterator[Block]:
    view = view.having("selection", "No cell has a selector.")
    shares = pd.DataFrame({name: cell.tables["selection"]["frequency"] for name, cell in view.named})
    order = shares.mean(axis=1).sort_values(ascending=False, kind="stable").index
    shares.insert(0, "Variable", view.cells[0].tables["selection"]["variable"], allow_duplicates=True)
    frame, cut = first_rows(shares.loc[order], top)
    caption = f"The share of the folds ({view.validation}) in which each variable was kept."
    for name, cell in view.named:
        if fallbacks := cell.metrics.get("selector_fallbacks"):
            caption += f" In {fallbacks:.0f} folds of {name}, nothing passed and the best variable was kept."
    yield Table("selection", "Selection frequency", caption + cut, frame, dict.fromkeys(view.names, ".2f"))


def importance(view: View, *, top: int = 60) -> Iterator[Block]:
    """The permutation importance of the first model that has no VIP, beside the first VIP."""
    halves, captions = [], []
    plain = View([cell for cell in view.cells if "vip" not in cell.tables] + list(view.cells))
    for source, table, reason in (
        (plain, "importance", "No cell measured permutation importance; set importance=1000."),
        (view, "vip", "No cell is a PLS model, so there is no VIP."),
    ):
        try:
            source = View(source.having(table, reason).cells[:1])
        except NotApplicable:
            yield Paragraph(f"{view.title}: {reason}")
            continue
        halves.append(_ranked(source, table))
        captions.append(_explained(source, table))
    if halves:
        frame, cut = first_rows(pd.concat(halves, axis=1), top)
        formats = {"PI median": ".4f", "IQR": ".4f", "VIP median": ".4f", "Share above 1": ".2f"}
        yield Table("importance", "Importance of the variables", " ".join(captions) + cut, frame, formats)


def _ranked(view: View, name: str) -> pd.DataFrame:
    table = view.cells[0].tables[name]
    titles = {"variable": "Variable", "median": "VIP median" if name == "vip" else "PI median", "iqr": "IQR"}
    titles |= {"frequency": "Share above 1"} if name == "vip" else {}
    table = table.sort_values(
        ["median", "q3", "frequency" if name == "vip" else "mean"], ascending=False, kind="stable"
    )
    columns = pd.MultiIndex.from_product([[f"{view.names[0]}, {'VIP' if name == 'vip' else 'PI'}"], titles.values()])
    return table[list(titles)].reset_index(drop=True).set_axis(columns, axis=1)


def _explained(view: View, name: str) -> str:
    if name == "vip":
        return f"VIP is over the folds ({view.validation}), and is 0 in a fold that did not select the variable."
    loss = "rise in RMSEP" if view.info.task == "regression" else "drop in balanced accuracy"
    repeats = view.info.settings["importance"]
    return f"PI is the {loss} of held-out samples when a variable is permuted, over {repeats:,} repeats."
