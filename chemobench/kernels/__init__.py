"""Numerical kernels over batches of folds and label vectors."""
