"""The findings in plain sentences."""

import math
from collections.abc import Mapping

from chemobench.evaluation.result import MAIN_METRIC
from chemobench.report.cautions import cautions
from chemobench.report.findings import Findings
from chemobench.report.page import Verdict
from chemobench.report.wording import count, listing, metric_name, p_value
from chemobench.stats.paired import ALPHA
from chemobench.stats.ranks import FEWEST_SETS, League


def verdict(found: Findings) -> Verdict:
    sentences = [_rivals(found), _corrected(found), _chance(found)]
    return Verdict(found.title, _headline(found), [s for s in sentences if s], cautions(found))


def _headline(found: Findings) -> str:
    best, n, score = found.names[0], len(found.names), f"{found.metric} {found.text(found.contest.scores[0])}"
    if n == 1:
        return f"{best} scores {score}."
    if found.search.at_chance:
        return f"No pipeline is shown to beat chance. The best score is that of {best}: {score}."
    if len(found.tied) == 1:
        return f"{best} is better than {'the' if n == 2 else 'every'} other pipeline, with {score}."
    level = int((found.against_best["difference"] == 0).sum())
    lead = f"shares the best score with {count(level, 'other')}" if level else "has the best score"
    if not found.tied:
        return f"{best} {lead} ({score}), but its lead is untested." if not level else f"{best} {lead} ({score})."
    return f"{best} {lead} ({score}), {'so' if level else 'but'} there is no clear winner."


def _rivals(found: Findings) -> str:
    n = len(found.names)
    if n == 1:
        return "No other pipeline ran on the same splits."
    runner_up = found.against_best.iloc[0]
    gap = found.text(abs(runner_up["difference"]))
    if not found.tied:
        behind = f"{gap} behind" if runner_up["difference"] else "level with it"
        return (
            f"Of {n} pipelines the next is {found.names[1]}, {behind}. One pass over the data gives "
            "no valid test between methods: repeated splits (validation=holdout) do."
        )
    if len(found.tied) == 1:
        low, high = sorted(abs(runner_up[["ci_low", "ci_high"]]))
        return (
            f"It leads the next, {found.names[1]}, by {gap} (95% interval {found.text(low)} to "
            f"{found.text(high)}; adjusted {p_value(runner_up['p_holm'])})."
        )
    rivals = [found.names[place] for place in found.tied[1:]]
    if len(rivals) == n - 1:
        return f"{rivals[0]} cannot be told from it." if n == 2 else f"None of the other {n - 1} can be told from it."
    worse = n - len(found.tied)
    return (
        f"Of the other {n - 1}, {'one is' if worse == 1 else f'{worse} are'} worse, and "
        f"{'one' if len(rivals) == 1 else len(rivals)} cannot be told from it: {listing(rivals, 3)}."
    )


def _corrected(found: Findings) -> str:
    if len(found.names) == 1:
        return ""
    if (corrected := found.corrected) is None:
        return "There are too few samples, or too few in a class, to correct its score for having been picked."
    score, low, high = map(found.text, (corrected.score, corrected.low, corrected.high))
    interval = f" (95% interval {low} to {high})" if low != high else ""
    return f"Corrected for having been picked from {len(found.names)}, its score is {score}{interval}."


def _chance(found: Findings) -> str:
    search, task = found.search, found.contest.info.task
    if task == "class_modelling":
        return ""
    if not search.tested:
        return "No permutation test was run. Add permutations=99 to test it against chance."
    if math.isnan(search.p):
        others = f", nor for {listing(found.untested[1:], 3)}" if found.untested[1:] else ""
        return (
            "The p-value against chance is withheld: no permutation test was run for the winner"
            f"{others}. Add permutations=99 to test every pipeline."
        )
    if search.p > ALPHA and not search.at_chance:
        return f"No permutation scored as well, but {search.permutations} are too few to rule out chance."
    claim = "It beats chance" if search.p <= ALPHA else "It is not shown to beat chance"
    if len(search.tested) > 1:
        claim += f", allowing for the search over {len(search.tested)} pipelines"
    main = MAIN_METRIC[task]
    basis = "" if found.contest.metric == main else f" of {metric_name(main)}"
    lacking = f" That leaves out {listing(found.untested, 3)}, which had no permutations." if found.untested else ""
    return f"{claim} ({p_value(search.p)}, {search.permutations} permutations{basis}).{lacking}"


def league_verdict(league: League, title: str, names: Mapping[str, str]) -> Verdict:
    test, ranked = league.test, [names[cell.info.id] for cell in league.pipelines]
    n, k, ranks = test.n_sets, len(ranked), test.mean_ranks
    first = listing([name for name, rank in zip(ranked, ranks, strict=True) if rank == ranks[0]], 2)
    sentences = [f"The best mean rank among the {k} pipelines that ran on all of them is {ranks[0]:.2f}: {first}."]
    if test.too_few:
        headline = f"{n} data sets are too few to tell which pipeline is better in general."
        need = f"at least {FEWEST_SETS}" if n < FEWEST_SETS else "more data sets or fewer pipelines"
        return Verdict(title, headline, [*sentences, f"A test of the ranks needs {need}."])
    shared = len({contest.info.dataset for contest in league.contests}) < n
    warned = ["Some of these data sets share their samples, so the test overstates the evidence."] * shared
    name = "sign test" if k == 2 else f"Friedman's test with the Iman-Davenport correction, F = {test.f:.2f}"
    evidence = f"({name}, {p_value(test.p)})".replace("= inf", "= ∞")
    if test.p > ALPHA:
        headline = f"Over {n} data sets, no pipeline is shown to be better than another."
        return Verdict(title, headline, [*sentences, f"The ranks may differ by chance {evidence}."])
    worse = 1 if k == 2 else int((ranks - ranks[0] > test.critical_difference).sum())
    sentences.append(f"The pipelines differ {evidence}.")
    if k > 2:
        sentences.append(
            f"Of the other {k - 1}, {worse or 'none'} {'is' if worse < 2 else 'are'} behind by more than "
            f"Nemenyi's critical difference of {test.critical_difference:.2f} ranks."
        )
    clear = "is the best pipeline" if worse == k - 1 else "ranks first, but not clear of every rival"
    return Verdict(title, f"Over {n} data sets, {ranked[0]} {clear}.", sentences, warned)
