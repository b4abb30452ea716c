from dataclasses import replace

import pytest
from statsmodels.stats.multitest import multipletests

from chemobench.report.cautions import catch_all, cautions
from chemobench.report.findings import comparisons, find, newest
from chemobench.report.verdict import verdict
from tests.report.handmade import cell


def said(*cells):
    found = verdict(find(cells, None)[0])
    return " ".join([found.headline, *found.sentences])


def warned(*cells):
    return " ".join(cautions(find(cells, None)[0]))


def with_metrics(result, metrics):
    return replace(result, metrics={**result.metrics, **metrics})


def test_a_clear_winner_has_no_caution():
    cells = cell("lda", 4, n=200), cell("knn", 1, n=200)
    assert said(*cells).startswith("lda is better than the other pipeline")
    assert "It beats chance, allowing for the search over 2 pipelines (p = 0.010" in said(*cells)
    assert warned(*cells) == ""


def test_close_cells_have_no_winner():
    cells = cell("lda", 2), cell("knn", 2)
    assert "no clear winner" in said(*cells)
    assert "Too few samples" in warned(*cells)


def test_few_splits_share_the_blame():
    assert "and only 3 splits" in warned(cell("lda", 2, splits=3), cell("knn", 2, splits=3))


def test_a_class_model_that_accepts_anything():
    one = cell("simca")
    one = replace(one, info=replace(one.info, task="class_modelling"))
    (text,) = catch_all(with_metrics(one, {"specificity/north": 0.05, "specificity/south": 0.8}))
    assert "accepted as “north”" in text
    assert not catch_all(with_metrics(one, {"specificity/north": 0.9, "specificity/south": 0.8}))


def test_equivalent_cells_are_not_blamed_on_the_sample_size():
    lda = cell("lda")
    assert warned(lda, replace(lda, info=cell("twin").info)) == ""


def test_noise():
    cells = [cell(f"m{i}", 0) for i in range(10)]
    assert said(*cells).startswith("No pipeline is shown to beat chance")
    assert "no better than chance" in warned(*cells)
    assert "no better than chance" in warned(*[cell(f"m{i}", 0, permutations=0) for i in range(10)])


def test_a_handful_of_permutations_proves_nothing_either_way():
    cells = cell("lda", 4, permutations=9), cell("knn", 3, permutations=9)
    assert "9 are too few to rule out chance" in said(*cells)
    assert "chance" not in warned(*cells)


def test_untested_cells_are_named():
    assert "leaves out rf" in said(cell("lda", 3), cell("rf", 1, permutations=0))
    assert "withheld" in said(cell("lda", 1), cell("rf", 3, permutations=0))


def test_a_class_that_is_never_predicted():
    blind = {"detection_prevalence/south": 0, "sensitivity/south": 0}
    assert "“south” is never predicted by knn" in warned(cell(), with_metrics(cell("knn"), blind))
    assert "never predicted" not in warned(cell(), with_metrics(cell("majority"), blind))
    assert "never predicted" not in warned(with_metrics(cell(), blind | {"sensitivity/south": float("nan")}))


@pytest.mark.parametrize(
    ("task", "fit"),
    [("classification", {"calibration/balanced_accuracy": 1}), ("regression", {"calibration/rmse": 0.1})],
)
def test_a_calibration_gap_counts_except_for_forests(task, fit):
    assert "overfitting" in warned(with_metrics(cell("svm", 1, task=task), fit))
    assert "overfitting" not in warned(with_metrics(cell("rf", 1, task=task), fit))


@pytest.mark.parametrize(
    ("skills", "edge"), [((1, 2, 9), True), ((1, 9, 2), False), ((9, 2, 1), False), ((1, 9, 9), False)]
)
def test_an_optimum_at_the_edge(skills, edge):
    cells = [cell("plsda", s, overrides={"classifier.n_components": k}) for k, s in enumerate(skills, 1)]
    assert ("edge of the sweep" in warned(*cells[::-1])) is edge


def test_few_cells_list_all_pairs_and_many_those_with_the_best():
    cells = [cell(f"m{i}", i / 10, n=200, permutations=0) for i in range(13)]
    few, many = (comparisons(find(some, None)) for some in (cells[:5], cells))
    assert len(few) == 10
    assert few["p_holm"].tolist() == pytest.approx(multipletests(few["p"], method="holm")[1])
    assert len(many) == 12
    assert set(many["cell_a"]) == {max(cells, key=lambda c: c.metrics["balanced_accuracy"]).info.id}


def test_one_pass_has_a_difference_and_no_p_value():
    a, b = cell("a", 3, splits=0), cell("b", 1, splits=0)
    row = comparisons(find([a, b], None)).iloc[0]
    assert row["difference"] == a.metrics["balanced_accuracy"] - b.metrics["balanced_accuracy"]
    assert row[["ci_low", "ci_high", "p", "p_holm"]].isna().all()
    assert row["test"] == "none"


def test_contests_of_one_data_set_get_titles_that_differ():
    cells = [cell(), cell(splits=0), cell(seed=1), cell(target="year"), cell(dataset="oils", simulated=True)]
    assert sorted(found.title for found in find(cells, None)) == [
        "apples, origin, holdout, seed 0",
        "apples, origin, holdout, seed 1",
        "apples, origin, loo",
        "apples, year",
        "oils (simulated)",
    ]


def test_the_newer_of_two_versions_is_kept():
    old, new, other = cell(id="old"), cell(id="new"), cell(id="other", data_digest="edited")
    failed = replace(cell(id="failed"), status="failed")
    assert [c.info.id for c in newest([old, other, new, failed])] == ["new", "other"]
