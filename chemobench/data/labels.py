"""The target and the groups, from columns of text."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import replace

import numpy as np

from chemobench.data.dataset import Dataset
from chemobench.data.names import counted, fold, listed, number_text
from chemobench.data.words import Kind, meaning, numbers_in
from chemobench.errors import InputError, NotApplicable, suggest

_NO_LABEL = ("", "?", "#n/a", "n/a", "nan", "<na>", "null")


def merge_spellings(cells: np.ndarray, column: str) -> tuple[np.ndarray, list[str]]:
    """Text (n,) that differs only in case or spacing takes its commonest spelling; and a notice of that."""
    unique, which, counts = np.unique(cells, return_inverse=True, return_counts=True)
    tidy = [" ".join(unicodedata.normalize("NFC", text).split()) for text in unique.tolist()]
    spellings = defaultdict(list)
    for i in np.argsort(-counts, kind="stable"):
        spellings[fold(tidy[i])].append(tidy[i])
    merged = [
        f"{listed(repr(other) for other in others)} into '{first}'"
        for first, *others in map(dict.fromkeys, spellings.values())
        if others
    ]
    notices = [f"Merged spellings in {column}: {listed(merged)}."] * bool(merged)
    return np.array([spellings[fold(text)][0] for text in tidy], dtype=str)[which], notices


def clean_labels(cells: np.ndarray, column: str) -> tuple[np.ndarray, list[str]]:
    """One spelling for each label or number (n,), and '' where there is none; and any notices."""
    unique, which = np.unique(cells, return_inverse=True)
    numbers = numbers_in(unique)
    absent = np.array([meaning(text).kind is Kind.MISSING for text in unique.tolist()])
    absent &= ~np.isin(np.char.lower(unique), ["none", "-"]) | (len(unique) > 12)
    coded = any(re.fullmatch(r"0\d+|\d{16,}", text) for text in unique.tolist())  # 010 is not ten
    units = {meaning(text).unit for text in unique.tolist()} - {""}
    if (np.isfinite(numbers) | absent).all() and not coded and len(units) < 2:
        return np.array([number_text(number) for number in numbers], dtype=str)[which], []
    blank = np.array([fold(text) in _NO_LABEL for text in unique.tolist()])
    return merge_spellings(np.where(blank, "", unique)[which], column)


def with_column(data: Dataset, column: str, cells: np.ndarray) -> Dataset:
    return replace(data, metadata=data.metadata.assign(**{column: cells.tolist()}))


def relabel(data: Dataset, renames: dict[str, str], first: list[str]) -> Dataset:
    """Rename labels: in the `first` columns if they have them, else in whichever other column does."""
    others = [c for c in data.metadata if c not in first and data.aside.get(c) not in ("sample", "reference")]
    before = {c: np.array([fold(cell) for cell in data.metadata[c]]) for c in (*first, *others) if renames}
    for old, new in renames.items():
        found = [c for c in first if fold(old) in before[c]] or [c for c in others if fold(old) in before[c]]
        if not found:
            known = sorted({cell for c in first or others for cell in data.metadata[c]} - {""})
            raise NotApplicable(f"{data.name} has no label '{old}' to rename. {suggest(old, known)}".strip())
        for column in found:
            rows, cells = before[column] == fold(old), data.column(column)
            # Merging into a class that exists takes that class's spelling.
            same = cells[(before[column] == fold(new)) & ~rows]
            data = with_column(data, column, np.where(rows, same[0] if same.size else new, cells))
            data = data.noting(f"Relabelled '{old}' as '{new}' in {counted(rows.sum(), 'row')} of {column}.")
    return data


def sample_names(data: Dataset) -> np.ndarray:
    """(n,) what messages call the rows."""
    return data.samples if data.samples is not None else np.char.add("row ", (np.arange(len(data.X)) + 1).astype(str))


def with_target(data: Dataset, column: str) -> Dataset:
    """Take the target from a metadata column, leaving out the rows that have none."""
    cells, _ = clean_labels(data.column(column), column)
    if not (labelled := cells != "").any():
        raise NotApplicable(f"The column '{column}' of {data.name} is empty.")
    numeric = np.isfinite(numbers_in(cells))
    odd = labelled & ~numeric
    if odd.any() and len(set(cells[numeric])) > 12 and odd.sum() < numeric.sum():
        row = odd.argmax()
        raise InputError(
            f"{data.name}, sample {sample_names(data)[row]}, column '{column}': '{cells[row]}' is not a "
            "number like the rest of the target. Correct it, --relabel it, or --omit the sample."
        )
    reference = data.reference.drop(columns=column, errors="ignore")
    data = replace(data, y=cells, target=column, reference=reference)
    if "NA" in cells:
        data = data.noting(f"'NA' in {column} is a class. If it means no label, add --where '{column}!=NA'.")
    if labelled.all():
        return data
    names = listed(sample_names(data)[~labelled])
    return data.take(labelled).noting(f"Left out {counted((~labelled).sum(), 'row')} with no {column}: {names}.")


def as_remainder(data: Dataset, whole: float) -> Dataset:
    if (numbers := data.numeric_target()) is None:
        raise NotApplicable(f"remainder_of needs a target of numbers, which {data.name} does not have.")
    y = [number_text(round(whole - number, 12)) for number in numbers]
    return replace(data, y=y, target=f"{number_text(whole)} - {data.target}")


def with_groups(data: Dataset, column: str) -> Dataset:
    """Take the groups from a metadata column. A row without one goes with the rows of its sample name."""
    groups, notices = merge_spellings(data.column(column), column)
    groups = np.where([fold(group) in _NO_LABEL for group in groups.tolist()], "", groups)
    if blank := (groups == "").sum():
        notices.append(f"{counted(blank, 'row')} without a value in {column}: grouped by sample name instead.")
        if data.samples is not None:
            known = dict(sorted(pair for pair in zip(data.samples, groups, strict=True) if all(pair)))
            groups = np.where(groups == "", [known.get(name, name) for name in data.samples], groups)
    return replace(data, groups=groups, aside={**data.aside, column: "group"}).noting(*notices)
