"""Screening and method comparison."""
