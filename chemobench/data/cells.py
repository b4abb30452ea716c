"""From rows of text to a grid, fast and in little more memory than the numbers take."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from chemobench.data.grid import BLANKS, Grid, address, plain_numbers
from chemobench.data.limits import MAX_CELLS, check_cells

# Names and labels lie near the edges. Only there is a number's spelling (010, 1.10) worth its memory.
_MARGIN = 24
_Raw = TypeVar("_Raw")


class _Block(NamedTuple):
    numbers: np.ndarray  # (r, c)
    widths: np.ndarray  # (r,)
    kept: np.ndarray  # (k,) flat positions in `numbers` of the cells whose text is kept
    texts: pa.Array  # (k,)


def _numbers(cells: pa.Array, decimal: str, wordy: np.ndarray) -> np.ndarray:
    """Cells as floats. Those that are not `wordy` are expected to be numbers or empty, which is quicker."""
    swapped = cells if decimal == "." else pc.replace_substring(pc.replace_substring(cells, ".", "_"), ",", ".")
    _, offsets, data = swapped.buffers()
    ends = np.frombuffer(offsets, np.int32)[: len(cells) + 1]
    expected = np.packbits((ends[1:] > ends[:-1]) & ~wordy, bitorder="little")
    masked = pa.StringArray.from_buffers(len(cells), offsets, data, pa.py_buffer(expected))
    try:
        numbers = masked.cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)
    except pa.ArrowInvalid:
        return plain_numbers(cells, decimal)
    numbers[wordy] = plain_numbers(cells.take(np.flatnonzero(wordy)), decimal)
    return numbers


def _block(rows: pa.ListArray, decimal: str, first: bool) -> _Block:
    widths, cells = np.diff(rows.offsets), rows.values
    present = np.arange(widths.max()) < widths[:, None]
    ragged = widths.min() < widths.max()

    def flat(mask: np.ndarray) -> np.ndarray:
        return mask[present] if ragged else mask.ravel()

    wordy = np.zeros_like(present)
    wordy[:, : widths[-1]] = np.isnan(plain_numbers(rows[-1].values, decimal))
    wordy[0] |= first
    numbers = _numbers(cells, decimal, flat(wordy))
    if ragged:
        numbers, values = np.full(present.shape, np.nan), numbers
        numbers[present] = values
    numbers = numbers.reshape(present.shape)
    kept = np.isnan(numbers)
    kept[: _MARGIN * first] = kept[:, :_MARGIN] = kept[:, -_MARGIN:] = True
    texts = pc.utf8_trim(cells.take(np.flatnonzero(flat(kept))), BLANKS)
    written = pc.binary_length(texts).to_numpy() > 0
    return _Block(numbers, widths, np.flatnonzero(kept & present)[written], texts.filter(written))


def _parsed(blocks: Iterable[_Raw], split: Callable[[_Raw], pa.ListArray], decimal: str) -> Iterator[_Block]:
    """In order, on a few threads, and never far ahead of the reader."""
    threads = min(4, os.cpu_count() or 1)
    running: deque[Future[_Block]] = deque()

    def parse(raw: _Raw, first: bool) -> _Block:
        return _block(split(raw), decimal, first)

    with ThreadPoolExecutor(threads) as pool:
        for i, raw in enumerate(blocks):
            running.append(pool.submit(parse, raw, i == 0))
            if len(running) > threads + 1:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def grid_of_rows(
    blocks: Iterable[_Raw], split: Callable[[_Raw], pa.ListArray], decimal: str, expected: int, source: str
) -> Grid:
    """A grid of about `expected` rows, from blocks that `split` turns into rows of text of any lengths."""
    numbers, top = np.empty((0, 0)), 0
    addresses, texts, widths = [], [], [np.zeros(0, int)]
    for block in _parsed(blocks, split, decimal):
        height, own = block.numbers.shape
        bottom, width = top + height, max(own, numbers.shape[1])
        check_cells(bottom, width, source)
        if bottom > len(numbers) or width > numbers.shape[1]:
            # Rows that are never written take no memory, so there is room to spare.
            old, numbers = (numbers[:top], np.empty((min(2 * max(bottom, expected), MAX_CELLS // width), width)))
            numbers[:top, : old.shape[1]], numbers[:top, old.shape[1] :] = old, np.nan
            del old
        numbers[top:bottom, :own], numbers[top:bottom, own:] = block.numbers, np.nan
        addresses.append(address(top + block.kept // own, block.kept % own))
        texts.append(block.texts)
        widths.append(block.widths)
        top = bottom
    return Grid.of(numbers[:top], addresses, texts, decimal=decimal, widths=np.concatenate(widths))
