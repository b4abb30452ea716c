"""The page's sections: one for each contest, those across data sets, and what did not run."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from chemobench.evaluation.result import CellResult
from chemobench.report import comparison_figures as figures
from chemobench.report.blocks import Block, Figure, Heading, Paragraph, Table
from chemobench.report.findings import ALL_PAIRS, Findings, cell_names, data_name
from chemobench.report.leading import cell_blocks
from chemobench.report.methods import data_facts, validation_phrase
from chemobench.report.page import Section
from chemobench.report.wording import STEP_NAMES, capital, count, listing, metric_name
from chemobench.stats.contests import RANKING_METRICS, STEPS
from chemobench.stats.effects import axis_effects
from chemobench.stats.paired import rope
from chemobench.stats.ranks import League

EFFECTS = 15  # rows for one axis
_P = {"p": "p", "Holm p": "p", "Permutation p": "p", "Nemenyi p": "p"}
_INTERVAL = {"difference": "Difference", "ci_low": "CI low", "ci_high": "CI high", "p": "p", "p_holm": "Holm p"}


def contest_section(found: Findings, leaders: int) -> Section:
    contest = found.contest
    blocks: list[Block] = [_leaderboard(found)]
    if len(contest.cells) > 1:
        blocks += [figures.distributions(found), *([figures.differences(found)] if found.tied else [])]
        blocks += [*figures.heat_maps(found), *figures.curves(found)]
        blocks += [Heading("Comparisons"), *_comparisons(found), *_effects(found)]
    for rank, cell in enumerate(contest.cells[:leaders], 1):
        blocks.append(Heading(f"Rank {rank}: {found.names[rank - 1]}"))
        if notes := [*cell.notes, *([f"MLflow run {cell.run_id}"] if cell.run_id else [])]:
            blocks.append(Paragraph(" ".join(capital(note).removesuffix(".") + "." for note in notes)))
        blocks += [_of_cell(block, rank, found.names[rank - 1]) for block in cell_blocks(cell)]
    if notices := [*contest.info.notices, *([f"Data: {contest.info.credit}"] if contest.info.credit else [])]:
        blocks += [Heading("About the data"), *map(Paragraph, notices)]
    subtitle = f"{capital(data_facts(contest.info))}. {capital(validation_phrase(contest))}."
    return Section(found.title, blocks, subtitle)


def _of_cell(block: Table | Figure, rank: int, name: str) -> Block:
    return replace(block, name=f"rank{rank}_{block.name}", title=f"{block.title}: {name}")


def _leaderboard(found: Findings) -> Table:
    contest, metric = found.contest, found.contest.metric
    others = [name for name in RANKING_METRICS[contest.info.task] if name not in (metric, "mcc", "f1", "rpd")]
    own = {
        capital(found.metric): metric,
        "CI low": f"{metric}_ci_low",
        "CI high": f"{metric}_ci_high",
        "SD": f"{metric}_sd",
        "RMSEC" if metric == "rmse" else "Calibration": f"calibration/{metric}",
    }
    keys = {**own, **{capital(metric_name(name)): name for name in others}, "Permutation p": "permutation_p"}
    frame = pd.DataFrame(
        {title: [cell.metrics.get(key, np.nan) for cell in contest.cells] for title, key in keys.items()}
    ).dropna(axis=1, how="all")
    frame.insert(0, "Pipeline", found.names)
    steps = np.abs(np.diff(contest.scores, prepend=np.inf)) > 1e-9 * np.abs(contest.scores)
    frame.insert(0, "Rank", np.maximum.accumulate(np.where(steps, frame.index + 1, 0)))
    caption = f"Ranked by {found.metric} on held-out samples. Calibration is on the training rows."
    if found.tied:
        frame["Not shown worse"] = frame.index.isin(found.tied)
        caption += " CI is the corrected 95% interval. Marked rows cannot be told from the best."
    if "Permutation p" in frame:
        caption += " The permutation p-value is each pipeline's own, with no allowance for the search."
        caption += " A dash is a test that was not run." if frame["Permutation p"].isna().any() else ""
    return Table("leaderboard", "Leaderboard", caption, frame, {**_P, **dict.fromkeys(own, found.spec)}, found.tied)


def _comparisons(found: Findings) -> list[Block]:
    pairs, names = found.pairs.reset_index(drop=True), np.array(found.names)
    frame = pd.DataFrame({"A": names[pairs["a"]], "B": names[pairs["b"]]})
    formats = {**_P, **dict.fromkeys(["Difference", "CI low", "CI high"], found.spec)}
    caption = f"{capital(found.metric)} of A less that of B, on the same splits."
    if not found.tied:
        frame["Difference"] = pairs["difference"]
        if "only_a" in pairs:
            regression = found.contest.info.task == "regression"
            titles = ["A closer", "B closer"] if regression else ["Only A right", "Only B right"]
            frame[titles] = pairs[["only_a", "only_b"]]
            caption += " The counts are of samples."
        advice = Paragraph(
            "Predictions from one pass over the data are too dependent for a test between methods, so these "
            "differences have no p-value. To test them, repeat the sweep on random splits with the "
            "experiment file that is beside this page:",
            "chemobench run experiment=experiment.yaml validation=holdout",
        )
        return [advice, Table("comparisons", "Paired differences", caption, frame, formats)]
    frame[list(_INTERVAL.values())] = pairs[list(_INTERVAL)]
    beliefs = ["P(A better)", "P(equivalent)", "P(B better)"]
    frame[beliefs] = pairs[["better", "equivalent", "worse"]]
    caption += (
        " The 95% interval and p are from the corrected t-test. Holm p allows for "
        f"{count(len(names) * (len(names) - 1) // 2, 'pair')}"
        f"{', of which those with the best are listed' if len(names) > ALL_PAIRS else ''}. "
        "The probabilities are from its Bayesian form, where a difference within "
        f"±{rope(found.contest):.2g} counts as equivalent."
    )
    formats.update(dict.fromkeys(beliefs, ".2f"))
    return [Table("comparisons", "Paired differences", caption, frame, formats)]


def _effects(found: Findings) -> list[Block]:
    by_step = {step: axis_effects(found.contest, found.scores, step) for step in STEPS}
    tables = [
        table.sort_values("pairs", ascending=False, kind="stable").head(EFFECTS).assign(axis=STEP_NAMES[step])
        for step, table in by_step.items()
        if len(table)
    ]
    if not tables or (len(tables) == 1 and tables[0]["pairs"].max() == 1):
        return []  # the paired differences have said it all
    titles = {"axis": "Axis", "a": "A", "b": "B", "pairs": "Pairs", "wins": "A wins", **_INTERVAL}
    frame = pd.concat(tables, ignore_index=True)[list(titles)].rename(columns=titles).dropna(axis=1, how="all")
    caption = f"{capital(found.metric)} with A less that with B, "
    caption += "averaged over the pairs of pipelines that differ in nothing else."
    caption += " Corrected t-test, with Holm's adjustment within each axis." if "p" in frame else ""
    if any(len(table) > EFFECTS for table in by_step.values()):
        caption += f" Up to {EFFECTS} rows an axis are listed, from the best option down."
    formats = {**_P, **dict.fromkeys(["Difference", "CI low", "CI high"], found.spec)}
    return [Table("effects", "What each choice changes", caption, frame, formats)]


def league_section(league: League, title: str, names: Mapping[str, str], sets: Sequence[str]) -> Section:
    test, ranked = league.test, [names[cell.info.id] for cell in league.pipelines]
    frame = pd.DataFrame({"Pipeline": ranked, "Mean rank": test.mean_ranks})
    frame = pd.concat([frame, pd.DataFrame(league.scores.T, columns=sets)], axis=1)
    caption = f"{capital(metric_name(league.contests[0].metric))} on each data set, and the mean rank; 1 is best."
    if len({contest.info.dataset for contest in league.contests}) < len(sets):
        caption += " Some columns share their samples, and so are not independent evidence."
    if league.left_out:
        missing = list(dict.fromkeys(names[cell.info.id] for cell in league.left_out))
        caption += f" Left out for want of a score on every data set: {listing(missing, 6)}."
    formats = {**_P, "Mean rank": ".2f", "Rank difference": ".2f"}
    blocks: list[Block] = [Table("ranks", "Mean ranks", caption, frame, formats)]
    if not test.too_few:
        a, b = np.triu_indices(len(ranked), 1)
        if len(ranked) > ALL_PAIRS:
            a, b = a[a == 0], b[a == 0]
        gaps = test.mean_ranks[b] - test.mean_ranks[a]
        pairs = {
            "A": np.array(ranked)[a],
            "B": np.array(ranked)[b],
            "Rank difference": gaps,
            "Nemenyi p": test.nemenyi(gaps),
        }
        caption = (
            f"Friedman's χ² = {test.chi2:.2f} on {count(len(ranked) - 1, 'degree')} of freedom. "
            "Nemenyi's p-values allow for all pairs, and count only if the overall test finds a difference."
        )
        if len(ranked) > 2:
            blocks += [
                figures.critical_difference(test, ranked),
                Table("post_hoc", "Post-hoc tests", caption, pd.DataFrame(pairs), formats),
            ]
    return Section(title, blocks)


def remarks_section(cells: Sequence[CellResult], findings: Sequence[Findings]) -> list[Section]:
    """Every cell that is in no ranking, and every note, so that nothing is dropped in silence."""
    ranked = {cell.info.id for found in findings for cell in found.contest.cells}
    names = cell_names([cell.info for cell in cells])
    grouped: dict[tuple[str, str, str], list[str]] = {}
    for cell in cells:
        remarks = [("note", note) for note in cell.notes]
        if cell.status != "ok":
            remarks = [(cell.status, cell.reason)]
        elif cell.info.id not in ranked:
            remarks.append(("unranked", "Its score is undefined."))
        for kind, text in remarks:
            grouped.setdefault((kind, data_name(cell.info), text), []).append(names[cell.info.id])
    if not grouped:
        return []
    order = ("failed", "skipped", "unranked", "note")
    rows = [(kind, name, listing(members, 6), text) for (kind, name, text), members in grouped.items()]
    frame = pd.DataFrame(
        sorted(rows, key=lambda row: order.index(row[0])), columns=["Status", "Data set", "Pipelines", "Reason"]
    )
    caption = "What failed, did not apply, or ran otherwise than asked."
    return [Section("Skipped cells and notes", [Table("notes", "Skipped cells and notes", caption, frame)])]
