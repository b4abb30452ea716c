"""Quick versions of the simulations behind docs/reports.md."""

import numpy as np
import pytest

from benchmarks.simulations import equal_methods, winner_on_noise


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_equal_methods_are_seldom_called_different(task):
    rates = [equal_methods(n, signal, "holdout", task, sets=150) for n in (28, 60) for signal in (0.15, 0.5)]
    assert np.mean([rate["corrected t-test"] for rate in rates]) <= 0.08
    assert np.mean([rate["plain t-test"] for rate in rates]) > 0.5


@pytest.mark.slow
def test_on_noise_the_corrected_winner_is_near_chance_and_the_plain_best_is_not():
    found = winner_on_noise(sets=30)
    errors_above_chance = (found.mean() - 0.5) / found.sem()
    assert set(found["cells"]) == {50}
    assert errors_above_chance["plain best"] > 4
    assert abs(errors_above_chance["corrected"]) < 2
