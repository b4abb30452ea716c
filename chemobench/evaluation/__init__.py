"""Splits, the fold loop, tuning, metrics, permutation tests and importance."""
