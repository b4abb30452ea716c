"""Simulated data in the designs of the apple study and the olive oil study.

The levels are plausible round numbers. None was fitted to either study's results.
"""

import numpy as np
import pandas as pd

from chemobench.data.dataset import Dataset

_DISTRICTS = {"CZ-EaB": 13, "CZ-SoM": 4, "PL-LoV": 7, "PL-LSV": 4}
# Medians in mg/kg of dry matter.
_ELEMENTS = {
    "P": 700, "K": 8000, "Mg": 350, "Ca": 300, "B": 20, "Fe": 8, "Mn": 2.5, "Zn": 1.5, "Mo": 0.1,
    "Cu": 2.5, "Na": 15, "Al": 3, "Pb": 0.02, "As": 0.01, "V": 0.005, "Co": 0.01, "Cr": 0.05, "Cd": 0.003,
    "10B/11B": 0.24,
}  # fmt: skip
# Elements that share a cause, with their correlation inside a district: nutrition, soil dust, pollution.
_COLLINEAR = {("P", "K", "Mg"): 0.75, ("Fe", "Al", "V", "Cr"): 0.7, ("Pb", "As", "Cd"): 0.4}
# Each district's shift of the log concentration, in standard deviations within a district.
_SHIFTS = {"B": (0, 0, 3, 3), "Mo": (0, 3, 0, 3), "Cu": (0, 0, -3.5, -1), "Mn": (0, -3, -1, 2)}
APPLE_MARKERS = tuple(_SHIFTS)  # the only variables that differ between districts
APPLE_COUNTRY_MARKERS = ("B", "Cu")  # those that differ most between countries

# Percent of saturated, monounsaturated and polyunsaturated fatty acids.
_OILS = {
    "none": (15, 77, 8),
    "hazelnut": (8, 80, 12),
    "sunflower": (11, 28, 61),
    "linseed": (10, 20, 70),
    "corn": (14, 30, 56),
}
_LEVELS = (2, 10, 15, 25, 50, 75, 100)
# Centre (nm), width (nm), and the absorbance of pure SAFA, MUFA and PUFA.
_BANDS = np.array([
    (930, 18, 0.03, 0.025, 0.02),  # C-H third overtone
    (1168, 14, 0.00, 0.04, 0.09),  # =C-H second overtone
    (1210, 20, 0.26, 0.21, 0.16),  # CH2 second overtone
    (1392, 16, 0.14, 0.12, 0.10),  # C-H combinations
    (1414, 22, 0.12, 0.11, 0.10),
    (1664, 12, 0.00, 0.05, 0.13),  # =C-H first overtone
    (1712, 14, 0.20, 0.38, 0.62),
    (1726, 13, 0.85, 0.68, 0.42),  # CH2 first overtone
    (1762, 17, 0.72, 0.60, 0.47),
    (2144, 14, 0.02, 0.18, 0.38),  # cis double bond combinations
    (2178, 13, 0.02, 0.12, 0.27),
    (2308, 17, 1.55, 1.40, 1.20),  # CH2 combinations
    (2348, 19, 1.30, 1.15, 1.00),
    (2420, 60, 0.80, 0.78, 0.75),
])  # fmt: skip


def apples(seed: int = 0) -> Dataset:
    """28 × 19, log-normal and collinear. Only APPLE_MARKERS differ between the districts."""
    rng = np.random.default_rng(seed)
    names = list(_ELEMENTS)
    codes = np.repeat(np.arange(len(_DISTRICTS)), list(_DISTRICTS.values()))
    z = rng.standard_normal((len(codes), len(names)))
    for elements, r in _COLLINEAR.items():
        columns = [names.index(element) for element in elements]
        z[:, columns] = np.sqrt(1 - r) * z[:, columns] + np.sqrt(r) * rng.standard_normal((len(z), 1))
    for element, shifts in _SHIFTS.items():
        z[:, names.index(element)] += np.array(shifts)[codes]
    spread = np.array([0.01 if "/" in name else 0.15 if _ELEMENTS[name] > 100 else 0.25 for name in names])
    X = np.array(list(_ELEMENTS.values())) * np.exp(spread * z)
    district = np.array(list(_DISTRICTS))[codes]
    return Dataset(
        X.round(7),  # so that the last bit of exp, which varies between machines, does not reach a digest
        district,
        samples=[f"apple{i + 1:02}" for i in range(len(X))],
        variables=names,
        metadata={"district": district, "country": [name[:2] for name in district]},
        name="apples_simulated",
        target="district",
        simulated=True,
    )


def oils(seed: int = 0) -> Dataset:
    """590 × 1237: 30 olive oils, and 20 samples of each adulterant at each level up to 100%."""
    rng = np.random.default_rng(seed)
    blends = [(oil, level) for oil in list(_OILS)[1:] for level in _LEVELS for _ in range(20)]
    adulterant, percent = map(np.array, zip(*[("none", 0)] * 30, *blends, strict=True))
    n, axis = len(percent), np.linspace(800.62, 2499.64, 1237).round(2)

    def bottles(kinds: list[str]) -> np.ndarray:
        """(n, 3) a fresh oil for every sample, so that no two rows share one."""
        acids = np.array([_OILS[kind] for kind in kinds]) * np.exp(0.04 * rng.standard_normal((n, 3)))
        return acids / acids.sum(axis=1, keepdims=True)

    def band(centre: np.ndarray | float, width: np.ndarray | float) -> np.ndarray:
        return np.exp(-0.5 * ((axis - centre) / width) ** 2)

    share = percent[:, None] / 100
    acids = (1 - share) * bottles(["none"] * n) + share * bottles(adulterant.tolist())
    X = acids @ _BANDS[:, 2:].T @ band(_BANDS[:, :1], _BANDS[:, 1:2])
    # Traces of water, scatter (path length, offset, tilt), and detector noise that grows with absorbance.
    X += rng.gamma(4, 0.004, (n, 1)) * (band(1930, 35) + 0.3 * band(1450, 35))
    X *= rng.normal(1, 0.02, (n, 1))
    X += rng.normal(0.1, 0.01, (n, 1)) + rng.normal(0, 0.005, (n, 1)) * np.linspace(-1, 1, len(axis))
    X += 3e-4 * 10 ** (X / 2) * rng.standard_normal(X.shape)
    chromatography = (100 * acids + rng.normal(0, 0.2, acids.shape)).round(2)
    return Dataset(
        X.round(6),
        adulterant,
        samples=[f"oil{i + 1:03}" for i in range(n)],
        variables=[f"{position:g}" for position in axis],
        axis=axis,
        axis_unit="nm",
        reference=pd.DataFrame(chromatography, columns=["ref_SAFA", "ref_MUFA", "ref_PUFA"]),
        metadata={"adulterant": adulterant, "adulterant_pct": percent},
        name="oils_simulated",
        target="adulterant",
        simulated=True,
    )
