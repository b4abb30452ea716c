import numpy as np
import pandas as pd
import pytest

from chemobench.errors import NotApplicable
from chemobench.stats.levels import by_level, detection_limit, extreme_levels


def predictions(true, predicted):
    return pd.DataFrame({"group": np.arange(len(true)), "true": np.array(true, float), "predicted": predicted})


def test_error_at_each_level():
    table = by_level(predictions([0, 0, 5, 5], [1, -1, 8, 9]))
    np.testing.assert_allclose(table, [[0, 0, 2, 0, 1], [5, 5, 2, 3.5, 12.5**0.5]])


def test_many_levels_become_ranges():
    table = by_level(predictions(np.arange(80) ** 2, np.arange(80) ** 2 + 2))
    assert table["samples"].tolist() == [10] * 8
    assert (table["low"][1:].to_numpy() > table["high"][:-1].to_numpy()).all()
    assert table["rmse"].tolist() == [2] * 8


def test_the_detection_limit_of_a_known_calibration():
    true = np.repeat([0, 1, 2, 4, 8], 2000)
    table = predictions(true, 3 + 0.5 * true + np.random.default_rng(0).normal(0, 0.25, len(true)))
    found = detection_limit(table)
    assert [found.lod, found.loq] == pytest.approx([3.3 * 0.5, 10 * 0.5], rel=0.04)
    assert found.false_alarms == pytest.approx(0.05, abs=0.015)
    assert found.detected_from == 2
    purity = table.assign(true=100 - table["true"], predicted=100 - table["predicted"])
    assert vars(detection_limit(purity, blank=100)) == pytest.approx(vars(found))


def test_repeating_a_blank_adds_no_evidence():
    table = predictions([0, 0, 0, 5, 10], [-1, 0, 1, 5, 10])
    for rows in (table, table.iloc[[0, 0, 0, 1, 2, 3, 4, 4]]):
        assert detection_limit(rows).lod == pytest.approx(3.3)


def test_no_detection_limit_without_blanks_or_slope():
    with pytest.raises(NotApplicable, match="3 independent samples"):
        detection_limit(predictions([0, 0, 5], [0, 1, 5]))
    with pytest.raises(NotApplicable, match="neither end"):
        detection_limit(predictions([0, 2, 5], [0, 1, 5]), blank=2)
    assert np.isnan(detection_limit(predictions([0, 0, 0, 5], [1, 2, 3, 0])).lod)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_few_far_levels_that_carry_r2_are_found(sign):
    true = sign * np.r_[np.tile([0, 1, 2, 4, 8, 12, 16, 20], 6), [100] * 5]
    guess = np.where(abs(true) < 100, true[:48].mean(), true)
    found = extreme_levels(predictions(true, guess))
    assert (found.low, found.high, found.samples) == (sign * 100, sign * 100, 5)
    assert found.r2 > 0.9
    assert found.r2_without == pytest.approx(0)
    assert extreme_levels(predictions(true, true + 0.5)) is None


@pytest.mark.parametrize("levels", [np.arange(50), np.tile([0, 2, 10, 15, 25, 50, 75, 100], 6), np.tile([0, 1], 9)])
def test_spread_levels_raise_no_notice(levels):
    noise = np.random.default_rng(0).normal(0, 0.6 * levels.std(), len(levels))
    assert extreme_levels(predictions(levels, levels + noise)) is None
