"""The statistics of each contest, computed once, with the names that the report uses for it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from chemobench.evaluation.result import CellInfo, CellResult, labels
from chemobench.report.wording import metric_name, number, precision
from chemobench.stats import paired
from chemobench.stats.contests import Contest, as_key, contests, data_set, modelled_classes
from chemobench.stats.leaders import tied_with_best
from chemobench.stats.search import SearchTest, search_test
from chemobench.stats.winner import Corrected, corrected_winner

ALL_PAIRS = 12  # with more cells than this, only the pairs with the best are listed
COMPARISON_COLUMNS = ["dataset", "cell_a", "cell_b", "metric", "difference", "ci_low", "ci_high", "p", "p_holm", "test"]


@dataclass(frozen=True, eq=False)
class Findings:
    contest: Contest
    title: str
    names: Sequence[str]  # of the contest's cells, in its order
    scores: paired.SplitScores
    pairs: pd.DataFrame  # those that are listed; `a` and `b` are positions
    tied: Sequence[int]  # the positions that cannot be told from the best, its own too
    corrected: Corrected | None
    search: SearchTest
    untested: Sequence[str]  # the names of the cells that the search test lacks

    @property
    def metric(self) -> str:
        return metric_name(self.contest.metric)

    @property
    def against_best(self) -> pd.DataFrame:
        return self.pairs[self.pairs["a"] == 0]

    @property
    def spec(self) -> str:
        """The format of every score and difference."""
        return precision(self.contest.scores[0] or 1)

    def text(self, score: float) -> str:
        return number(score, self.spec)


def find(cells: Sequence[CellResult], metric: str | None) -> list[Findings]:
    found = contests(cells, metric)
    return [_examine(contest, title, cells) for contest, title in zip(found, _titles(found), strict=True)]


def _examine(contest: Contest, title: str, cells: Sequence[CellResult]) -> Findings:
    names = list(cell_names([cell.info for cell in contest.cells]).values())
    scores = paired.split_scores(contest)
    pairs = paired.all_pairs(scores)
    tied = tied_with_best(pairs)
    if len(names) > ALL_PAIRS:
        pairs = pairs[pairs["a"] == 0]
    if contest.repeated:
        pairs = paired.posterior(pairs, paired.rope(contest), contest.metric)
    else:
        only_a, only_b = paired.discordant(contest.cells, pairs["a"], pairs["b"])
        pairs = pairs.assign(only_a=only_a, only_b=only_b)
    search = search_test(contest, cells)
    known = cell_names([cell.info for cell in cells if data_set(cell.info) == data_set(contest.info)])
    known.update(zip((cell.info.id for cell in contest.cells), names, strict=True))
    corrected = corrected_winner(contest) if len(names) > 1 else None
    return Findings(contest, title, names, scores, pairs, tied, corrected, search, [known[i] for i in search.untested])


def cell_names(infos: Sequence[CellInfo]) -> dict[str, str]:
    """`labels`, with the start of the id added wherever two cells of a data set would share one."""
    names = labels(infos)
    uses = Counter((data_set(info), names[info.id]) for info in infos)
    return {
        info.id: names[info.id] + (f" [{info.id[:6]}]" if uses[data_set(info), names[info.id]] > 1 else "")
        for info in infos
    }


def data_name(info: CellInfo) -> str:
    unsaid = info.simulated and "simulated" not in info.dataset.lower()
    return f"{info.dataset} (simulated)" if unsaid else info.dataset


def _titles(found: Sequence[Contest]) -> list[str]:
    """The data set's name, and what else tells its contests apart."""

    def traits(contest: Contest) -> Mapping[str, str]:
        info = contest.info
        options = [f"{k.split('.')[-1]}={v}" for k, v in info.overrides.items() if k.startswith("validation.")]
        return {
            "target": info.target,
            "task": info.task.replace("_", " "),
            "models": " + ".join(modelled_classes(contest.best)),
            "validation": info.axes["validation"],
            "options": ", ".join(options),
            "seed": f"seed {info.settings.get('seed')}",
            "data": f"data {info.data_digest[:6]}",
            "splits": f"splits {info.splits_digest[:6]}",
        }

    titles = []
    for contest in found:
        own, details = traits(contest), []
        rivals = [traits(c) for c in found if c is not contest and c.info.dataset == contest.info.dataset]
        for key, value in own.items():
            if any(rival[key] != value for rival in rivals):
                details.append(value)
                rivals = [rival for rival in rivals if rival[key] == value]
        titles.append(", ".join(filter(None, [data_name(contest.info), *details])))
    return titles


def comparisons(findings: Sequence[Findings]) -> pd.DataFrame:
    """The listed pairs of every contest, by cell id. A difference is `cell_a` less `cell_b`."""
    tables = []
    for found in findings:
        ids = np.array([cell.info.id for cell in found.contest.cells])
        table = found.pairs.assign(
            dataset=found.contest.info.dataset,
            cell_a=ids[found.pairs["a"]],
            cell_b=ids[found.pairs["b"]],
            metric=found.contest.metric,
            test=np.where(found.pairs["p"].notna(), "corrected_t", "none"),
        )
        tables.append(table[COMPARISON_COLUMNS])
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=COMPARISON_COLUMNS)


def newest(cells: Sequence[CellResult]) -> list[CellResult]:
    """Of cells, oldest first, that are one configuration on the same data, the last that did not fail."""
    kept: dict[str, CellResult] = {}
    for cell in cells:
        info = cell.info
        steps = {
            k: v for k, v in {**info.overrides, **info.parameters}.items() if "." in k and not k.startswith("dataset.")
        }
        key = as_key([data_set(info), info.data_digest, info.settings.get("seed"), dict(info.axes), steps])
        if key not in kept or cell.status != "failed" or kept[key].status == "failed":
            kept[key] = cell
    return list(kept.values())
