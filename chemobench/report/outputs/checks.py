"""What a report shows wherever the cells allow it, whatever was asked for."""

from collections.abc import Iterator, Sequence

import pandas as pd

from chemobench.evaluation.result import MAIN_METRIC, CellResult
from chemobench.report.blocks import Block, Caution, Heading, Table
from chemobench.report.outputs.views import View, span
from chemobench.report.wording import capital, count, metric_name, number, precision
from chemobench.stats.contests import direction
from chemobench.stats.levels import extreme_levels

SHORTCUTS = {
    "all_rows": ("Fitted on all rows", "selecting and reducing before the rows are split"),
    "reference_scores": ("Reference scores", "RDA scores taken from each sample's own reference chemistry"),
    "split_replicates": ("Replicates apart", "replicates allowed on both sides of a split"),
}
FALL = 0.05  # of a score from 0 to 1, when a batch is held out
RISE = 1.2  # of RMSEP, likewise
_NOTABLE = 0.2  # of the way from chance to 1; less may be noise


def always(views: Sequence[View]) -> list[Block]:
    def having(table: str) -> list[View]:
        found = ([cell for cell in view.cells if table in cell.tables] for view in views)
        return [View(cells) for cells in found if cells]

    regressions = [view for view in having("predictions") if view.info.task == "regression"]
    sections = {
        "Extreme levels": [caution for view in regressions for caution in _extremes(view)],
        "Audit of shortcuts": [view.own(_audit(view)) for view in having("audit")],
        "Confounding by batch": [view.own(block) for view in having("batches") for block in _batches(view)],
    }
    return [block for title, blocks in sections.items() if blocks for block in (Heading(title), *blocks)]


def _best_first(view: View) -> list[tuple[str, CellResult]]:
    """Repeated splits come first, as in a verdict."""
    metric = MAIN_METRIC[view.info.task]

    def merit(cell: CellResult) -> tuple[bool, float]:
        return cell.info.scheme == "repeated", direction(metric) * cell.metrics[metric]

    return sorted(view.named, key=lambda pair: merit(pair[1]), reverse=True)


def _extremes(view: View) -> Iterator[Block]:
    for name, cell in _best_first(view)[:5]:
        if found := extreme_levels(cell.tables["predictions"]):
            levels = span(found.low, found.high)
            yield Caution(
                f"{view.title}: a few extreme levels carry R². For {name} it is {number(found.r2, '.2f')}, but "
                f"{number(found.r2_without, '.2f')} among the predictions that are left without the "
                f"{count(found.samples, 'sample')} at {levels}. Judge the model by RMSEP in the range that "
                "matters, or keep to that range with --where."
            )
            return


def _audit(view: View) -> Table:
    metric = MAIN_METRIC[view.info.task]
    columns = {("", "Pipeline"): view.names, ("", "Valid"): view.metric(metric)}
    legend = []
    for key, (title, meaning) in SHORTCUTS.items():
        if pd.notna(scores := view.metric(f"audit/{key}/{metric}")).any():
            columns |= {(title, "Score"): scores, (title, "Gap"): view.metric(f"audit/{key}/gap")}
            legend.append(f"{title}: {meaning}.")
    caption = (
        f"{capital(metric_name(metric))}, validly and with each shortcut that applies. A gap is positive where the "
        f"shortcut flatters. No shortcut enters a ranking. {' '.join(legend)}"
    )
    formats = dict.fromkeys(["Valid", "Score", "Gap"], precision(max(view.metric(metric)) or 1))
    return Table("audit", "Audit", caption, pd.DataFrame(columns), formats)


def _batches(view: View) -> Iterator[Block]:
    metric, table = MAIN_METRIC[view.info.task], view.cells[0].tables["batches"]
    column = str(view.info.grid.get("dataset", {}).get("batch") or "batch")
    counts = table.pivot(index="true", columns="batch", values="count")
    yield from _batch_cautions(view, column, counts)
    frame = pd.concat({column: counts.reset_index(drop=True)}, axis=1)
    frame.insert(0, ("", "Class"), counts.index.tolist())
    yield Table("batch counts", f"Samples by class and {column}", "Rows of the data, replicates included.", frame)
    chance = view.cells[0].metrics["batch/predicted/chance"]
    target = f"Predicting {view.info.target}"
    scores = {
        ("", "Pipeline"): view.names,
        (target, "Usual"): view.metric(metric),
        (target, f"One {column} held out"): view.metric(f"batch/left_out/{metric}"),
        (f"Predicting {column}", "Usual"): view.metric("batch/predicted/balanced_accuracy"),
    }
    caption = f"{capital(metric_name(metric))} for {view.info.target}"
    caption += f" (chance: {1 / len(view.info.classes):.2f})" if view.info.task == "classification" else ""
    caption += f", and balanced accuracy for {column} (chance: {number(chance, '.2f')})."
    if view.info.task != "classification":
        caption += " The batch is predicted by PLS-DA after the pipeline's other steps."
    yield Table("batch scores", f"Confounding by {column}", caption, pd.DataFrame(scores))


def _batch_cautions(view: View, column: str, counts: pd.DataFrame) -> Iterator[Caution]:
    """Each names the best pipeline that it holds for, since that is the one that will be reported."""
    metric, ranked = MAIN_METRIC[view.info.task], _best_first(view)
    left_out = f"batch/left_out/{metric}"
    if view.info.classes and ((counts > 0).sum(axis=0) == 1).all():
        yield Caution(
            f"{view.title}: each {column} holds one class only, so a difference between classes may be one "
            "between batches."
        )
    if parted := [(name, cell) for name, cell in ranked if _worse(metric, cell.metrics[left_out], cell)]:
        name, cell = parted[0]
        yield Caution(
            f"{view.title}: the {metric_name(metric)} of {name} goes from {number(cell.metrics[metric])} to "
            f"{number(cell.metrics[left_out])} when a whole {column} is held out. Expect the second figure "
            f"for a new {column}."
            + (f" The two part for {len(parted)} of the {len(ranked)} cells." if len(ranked) > 1 else "")
        )
    if view.info.task == "classification":
        name, cell = ranked[0]
        batch, chance = (cell.metrics[f"batch/predicted/{key}"] for key in ("balanced_accuracy", "chance"))
        usual, guess = cell.metrics[metric], 1 / len(view.info.classes)
        # As shares of the way from chance to 1, since the two may have different numbers of classes.
        if (batch - chance) / (1 - chance) > max((usual - guess) / (1 - guess), _NOTABLE) + FALL:
            yield Caution(
                f"{view.title}: the variables tell {column} better than {view.info.target}. {name} has a balanced "
                f"accuracy of {number(batch)} for {column} (chance: {chance:.2f}) and {number(usual)} for "
                f"{view.info.target} (chance: {guess:.2f})."
            )


def _worse(metric: str, score: float, usual: CellResult) -> bool:
    return score > RISE * usual.metrics[metric] if metric == "rmse" else score < usual.metrics[metric] - FALL
