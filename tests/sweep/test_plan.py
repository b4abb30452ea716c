import re

import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from chemobench.errors import InputError
from chemobench.sweep.plan import plan


def infos(*overrides, folders=(), **values):
    return [cell.info for cell in plan(values, overrides, folders).cells]


def test_a_parameter_multiplies_only_the_options_that_have_it():
    found = infos("reducer=none,pca", "classifier=lda,plsda", "classifier.n_components=range(1,4)")
    assert [(info.axes["reducer"], info.axes["model"], dict(info.overrides)) for info in found] == [
        (reducer, model, {"classifier.n_components": count} if count else {})
        for reducer in ("none", "pca")
        for model, count in [("lda", 0), ("plsda", 1), ("plsda", 2), ("plsda", 3)]
    ]


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("clasifier=lda", "Did you mean 'classifier'"),
        ("classifier=plsd", "Did you mean 'plsda'"),
        ("classifier.n_component=2", "Did you mean 'n_components'"),
        ("reducer.n_components=2", "No reducer in this sweep (none)"),
        ("dataset=wien", "Did you mean 'wine'"),
        ("dataset.traget=x", "Did you mean 'target'"),
        ("experiment=quikstart", "Did you mean 'quickstart'"),
        ("permutations=-1", "whole number"),
        ("figures=some", "auto, all or none"),
        ("jobs=1,2", "one value"),
        ("validation.test_size=25", "between 0 and 1"),
        ("classifier=[lda,svm]", "cannot be chained"),
        ("classifier=no.such.Class", "no.such.Class"),
        ("classifier=(", "Cannot read"),
        ("classifier.n_components=interval(1,4)", "tune.classifier.n_components"),
        ("classifier.n_components=0", "whole number"),
        ("classifier=svm classifier.kernel=rbg", "kernel"),
        ("classifier=lda classifier.priors=same", "proportional or equal"),
        ("classifier.n_components=range(3,1)", "no values"),
        ("classifier=sklearn.cross_decomposition.PLSRegression", "use plsda"),
        ("classifier=sklearn.svm.OneClassSVM", "outlier_detector"),
        ("apples.csv", "--data"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(override, message):
    with pytest.raises(InputError, match=re.escape(message)):
        infos(*override.split())


def test_chains_and_globs():
    assert [info.axes["selector"] for info in infos("selector=anova+vif,[vif,anova]")] == ["anova+vif", "vif+anova"]
    assert [info.axes["model"] for info in infos("classifier=glob(lda*),svm")] == ["lda", "lda_shrinkage", "svm"]


def test_the_task_is_inferred_and_said():
    wine, meat = infos("dataset=wine,tecator")
    assert (wine.axes["model"], meat.axes["model"]) == ("plsda", "pls")
    assert "regression" in meat.notices[-1]


def test_how_many_permutations_auto_means():
    cells = plan({"classifier": ["lda", "svm", "rf"]}).cells
    assert [cell.work.trial.permutations for cell in cells] == [999, 99, 0]
    assert plan({"classifier": "rf", "permutations": 9}).cells[0].work.trial.permutations == 9


def test_overrides_narrow_an_experiment():
    found = infos("experiment=quickstart", "dataset=wine", "classifier=lda", "validation=loo")
    assert [(info.axes["reducer"], info.axes["model"], info.axes["validation"]) for info in found] == [
        ("none", "lda", "loo"),
        ("pca", "lda", "loo"),
    ]


def test_any_estimator_by_target_or_as_an_object():
    [named] = infos("classifier._target_=sklearn.naive_bayes.GaussianNB", "classifier.var_smoothing=1e-3")
    assert (named.axes["model"], named.parameters["classifier.var_smoothing"]) == ("GaussianNB", 1e-3)
    objects = [LogisticRegression(C=1), LogisticRegression(C=2), make_pipeline(StandardScaler(), LogisticRegression())]
    sweep = plan({"classifier": objects})
    assert len(set(sweep.labels.values())) == 3


def test_a_cells_grid_plans_the_same_cell():
    values = {"classifier": ["knn_tuned", LogisticRegression(C=2)], "selector": "anova+vif", "seed": 3}
    for info in infos("tune.selector.alpha=0.01,0.1", "dataset=olive_italy", "dataset.target=area", **values):
        [again] = plan(info.grid).cells
        assert (again.info.data_digest, again.info.splits_digest) == (info.data_digest, info.splits_digest)
        assert again.info.parameters.items() >= info.parameters.items()


@pytest.fixture
def folder(tmp_path):
    def write(path, text):
        (tmp_path / "my conf" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "my conf" / path).write_text(text)
        return [tmp_path / "my conf"]

    return write


def test_the_users_yaml_wins_and_may_extend_ours(folder):
    folder("dataset/wine.yaml", "source: pectin\n")
    folder("classifier/weighted.yaml", "defaults: [svm, _self_]\nclass_weight: {extraction1: 3}\n")
    folders = folder("classifier/lda.yaml", "_target_: chemobench.methods.LDA\npriors: equal\n")
    lda, svm = plan({"classifier": ["lda", "weighted"]}, (), folders).cells
    assert (lda.info.n_variables, lda.info.parameters["classifier.priors"]) == (148, "equal")
    assert svm.work.trial.pipeline.model.class_weight == {0: 3, 1: 1, 2: 1}
    assert infos("classifier=lda")[0].parameters["classifier.priors"] == "proportional"


def test_labels_in_yaml_stay_text(folder):
    rows = "".join(f"s{k},{['NO', '010', 'SE'][k % 3]},{k * k % 7 + 0.5},{k % 5 + 0.1}\n" for k in range(12))
    folder("dataset/lab.csv", "sample,NO,Fe,Mn\n" + rows)
    folders = folder("dataset/lab.yaml", "source: lab.csv\ntarget: NO\nrelabel: {010: NO}\n")
    assert infos("dataset=lab", folders=folders)[0].classes == ("NO", "SE")


@pytest.mark.parametrize(
    ("path", "text", "override", "message"),
    [
        ("experiments/mine.yaml", "clasifier: lda\n", "experiment=mine", "Did you mean 'classifier'"),
        ("experiments/mine.yaml", "grids: [{reducer.n_pc: 3, reducer: rda}]\n", "experiment=mine", "'n_pcs'"),
        ("experiments/mine.yaml", "a: [\n", "experiment=mine", "mine.yaml"),
        ("classifier/mine.yaml", "_target_: sklearn.svm.SVC\nkernal: rbf\n", "classifier=mine", "kernal"),
        ("classifier/mine.yaml", "kernel: rbf\n", "classifier=mine", "_target_"),
        ("dataset/mine.yaml", "source: wine\ntagret: x\n", "dataset=mine", "Did you mean 'target'"),
    ],
)
def test_a_misspelt_file_is_refused(folder, path, text, override, message):
    with pytest.raises(InputError, match=re.escape(message)):
        infos(override, folders=folder(path, text))


def test_a_part_that_the_data_cannot_support_is_skipped(folder):
    folders = folder("experiments/parts.yaml", "classifier: lda\ngrids:\n- {}\n- {dataset.where: year>2020}\n")
    whole, part = plan({"experiment": "parts"}, (), folders).cells
    assert not isinstance(whole.work, str)
    assert "year" in part.work
    with pytest.raises(InputError, match="kind"):
        plan({"experiment": "parts", "dataset.target": "kind"}, (), folders)


def test_a_parameter_in_yaml_is_a_number_however_it_is_spelt(folder):
    folders = folder(
        "experiments/mine.yaml", "classifier: svm\nclassifier.C: [0.50, 1.50]\nvalidation.test_size: .25\n"
    )
    assert [info.parameters["classifier.C"] for info in infos("experiment=mine", folders=folders)] == [0.5, 1.5]
