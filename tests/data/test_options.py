import json

import numpy as np
import pandas as pd
import pytest

from chemobench.data.dataset import Dataset
from chemobench.data.load import load, load_all
from chemobench.data.options import ReadOptions
from chemobench.errors import InputError, NotApplicable


@pytest.fixture
def blends():
    """Six oils in duplicate."""
    rng = np.random.default_rng(0)
    about = {"group": list("abcdef"), "Oil": ["none", "Corn", "Corn", "soy, raw", "soy, raw", "none"]}
    table = pd.DataFrame({**about, "Percent": [0, 2.5, 50, 2.5, 100, 0]}).loc[np.repeat(range(6), 2)]
    table = table.assign(ref_PUFA=rng.random(12), u=rng.random(12), v=rng.random(12)).reset_index(drop=True)
    return table.assign(sample=[f"s{i}" for i in range(12)])


def test_options_may_be_text():
    options = ReadOptions.parse({"average": "true", "max_censored": "0.2", "target": "a", "roles": {"x": "Y"}})
    assert options.given() == {"target": ["a"], "roles": ["x=Y"], "average": True, "max_censored": 0.2}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tagret": "a"}, "Did you mean 'target'"),
        ({"max_censored": 50}, "a share from 0 to 1"),
        ({"relabel": "Corn"}, "A=B"),
        ({"where": "__import__('os')"}, "Cannot read --where"),
        ({"where": "Percent<5 and u>0"}, "one number"),
        ({"where": "Oil<5"}, "it holds 'Corn'"),
        ({"omit": "s99"}, "no sample 's99'"),
        ({"target": ["Oil", "Percent"]}, "load_all"),
    ],
)
def test_mistakes(blends, options, message):
    with pytest.raises(InputError, match=message):
        load(blends, **options)


@pytest.mark.parametrize(
    "options", [{"target": "Oyl"}, {"where": "Oil==palm"}, {"batch": "day"}, {"per": "day"}, {"relabel": "palm=x"}]
)
def test_what_the_data_lack_is_not_applicable(blends, options):
    with pytest.raises(NotApplicable):
        load(blends, **options)


@pytest.mark.parametrize(
    ("where", "groups"),
    [
        ("Percent<=2.5", "abdf"),
        ("percent == 2.50", "bd"),
        ("Oil!=NONE", "bcde"),
        ("Oil==soy, raw", "de"),
        ('Oil in corn, "soy, raw"', "bcde"),
        ("Oil not in corn,none", "de"),
        (["Percent>0", "Percent<100"], "bcd"),
    ],
)
def test_where(blends, where, groups):
    assert "".join(sorted(set(load(blends, where=where).groups))) == groups


def test_a_study_in_the_users_own_words_can_be_read_again(blends, save):
    found = load_all(
        save(blends.replace("none", "pure"), sep=";", decimal=","),
        roles=["adulterant=Oil", "adulterant_pct=Percent"],
        relabel="pure=none",
        target=["adulterant_pct", "ref_PUFA"],
        remainder_of="100",
        where="adulterant!=none",
        per="adulterant",
        omit="s2",
    )
    assert [data.name for data in found] == ["table Corn", "table soy, raw"] * 2
    assert (found[0].target, found[0].y.tolist()) == ("100 - Percent", ["97.5", "50", "50"])
    assert found[0].column("adulterant").tolist() == ["Corn"] * 3
    assert "Omitted 1 row on request: s2." in found[0].notices
    assert [data.reference.shape[1] for data in found] == [1, 1, 0, 0]
    for data in found:
        again = load(**json.loads(json.dumps(data.options)))
        np.testing.assert_array_equal(again.X, data.X)
        assert (again.name, again.y.tolist(), again.options) == (data.name, data.y.tolist(), data.options)
        assert data.variables.tolist() == ["u", "v"]


def test_labels(save):
    data = load(save("id,t,x\na,1,0.1\nb,1.0,0.2\nc,,0.3\nd,NA,0.4\ne,2,0.5\n"), target="t", relabel="2=1.5")
    assert data.y.tolist() == ["1", "1", "1.5"]
    assert "Left out 2 rows with no t: c, d." in data.notices


def test_a_typo_in_a_numeric_target_does_not_make_classes(cases):
    with pytest.raises(InputError, match=r"sample A06.*'2\.\.31'"):
        load(cases / "typo-in-number.csv", target="Mn")


def test_groups(blends):
    assert load(blends).group_codes().max() == 5
    assert load(blends, group="oil").group_codes().max() == 2
    assert load(blends, target="group").groups is None
    blends.loc[[0, 2], "group"] = None
    assert load(blends).group_codes().max() == 7


def test_average(blends):
    blends.loc[0, "u"] = np.nan
    data = load(blends, target="Oil", average=True)
    expected = blends.groupby("group")[["Percent", "u", "v", "ref_PUFA"]].mean()
    np.testing.assert_allclose(np.c_[data.X, data.reference], expected)
    assert data.samples.tolist() == list("abcdef")
    blends.loc[0, "Oil"] = "Corn"
    mixed = load(blends, target="Oil", average=True)
    assert (len(mixed.X), mixed.group_codes().max()) == (7, 5)


def test_row_options_apply_to_a_dataset():
    X = np.random.default_rng(0).random((6, 3))
    given = Dataset(X, [0, 0, 1, 1, 2, 2], samples=list("abcdef"), metadata={"site": list("ppqqpq")})
    data = load(given, where="site==q", relabel="2=two", omit="c", exclude="x2")
    np.testing.assert_array_equal(data.X, X[[3, 5]][:, [0, 2]])
    assert data.y.tolist() == ["1", "two"]
    assert load(given, target="site").y.tolist() == list("ppqqpq")
    assert load(given).y.tolist() == [0, 0, 1, 1, 2, 2]


def test_tables_are_joined_by_name(clean, save):
    labels = save(clean.iloc[:0:-1, :2].replace("A24", "Z99").replace("A02", "a02 "), "labels.csv")
    reference = save(clean.iloc[::-1, [0, 5, 6]], "reference.csv", sep=";", decimal=",")
    data = load(save(clean.iloc[:, [0, 2, 3]]), labels=labels, reference=reference, target="Region")
    assert data.y.tolist() == clean["Region"][1:23].tolist()
    np.testing.assert_array_equal(data.reference, clean.iloc[1:23, 5:])
    assert "2 samples not in labels.csv: A01, A24." in data.notices
    assert "1 name in labels.csv not in table: Z99." in data.notices


def test_joins_that_cannot_be_trusted(clean, save):
    table = save(clean.drop(columns="Region"))
    with pytest.raises(InputError, match="never by position"):
        load(table, labels=save(clean.iloc[:, :2].assign(Sample=range(24)), "other.csv"))
    with pytest.raises(InputError, match="lists A01 twice, with different Region"):
        load(table, labels=save(clean.iloc[:, :2].replace("A24", "A01"), "twice.csv"))


def test_an_external_test_set_is_appended(clean, same, save):
    test = save(clean.iloc[18:, ::-1].assign(extra=1.5).rename(columns=str.upper), "test.csv", sep="\t")
    data = load(save(clean[:18]), target="Region", test=test)
    same(data)
    assert data.held_out.tolist() == [False] * 18 + [True] * 6
    with pytest.raises(InputError, match="short lacks 1 variable: 10B/11B"):
        load(save(clean[:18]), target="Region", test=save(clean.iloc[18:, :-1], "short.csv"))
