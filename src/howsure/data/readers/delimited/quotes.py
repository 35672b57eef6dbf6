"""Quotation marks in a block of CSV rows, looked at with NumPy, a whole block at a time."""

from collections.abc import Iterator

import numpy as np

from howsure.numerics.arrays import Bools

_QUOTE, _LINE_FEED, _RETURN, _SPACE, _DELETE = b'"\n\r \x7f'


class QuotedBlock:
    """Whole lines, the first of which starts a row."""

    def __init__(self, block: bytes, separator: str) -> None:
        self._block, self._codes = block, np.frombuffer(block, np.uint8)
        self._quotes, self._feeds = self._codes == _QUOTE, self._codes == _LINE_FEED
        self._separators = self._codes == ord(separator)
        self._inside = _is_odd_so_far(self._quotes)

    def is_plain(self) -> bool:
        """Whether every quotation mark opens a value, closes one, or is doubled inside one."""
        edges = self._quotes | self._feeds | self._separators | (self._codes == _RETURN)
        bare = ~(edges | self._inside)
        beside_a_mark = (bare[1:] & self._quotes[:-1]) | (bare[:-1] & self._quotes[1:])
        return not (self._inside[-1] or beside_a_mark.any())

    def flattened(self) -> bytes:
        """The block with other bytes in place of the separators and line feeds inside values."""
        inner = (self._feeds | self._separators) & self._inside
        if not inner.any():
            return self._block
        return bytes(np.maximum(self._codes, inner.view(np.uint8) * np.uint8(_DELETE)))

    def rows_that_may_be_several(self, columns: int, *, spaced: bool) -> Iterator[str]:
        """Those that span lines, most of which have separators enough to be rows."""
        if not (self._feeds & self._inside).any():
            return
        # In prose a space follows the comma, which it does in few tables.
        separators = self._separators[:-1]
        separators = separators if spaced else separators & (self._codes[1:] != _SPACE)
        ends = np.flatnonzero(self._feeds)
        starts = np.r_[0, ends[:-1] + 1]
        found = np.diff(np.flatnonzero(separators).searchsorted(ends), prepend=0)
        ends_row = ~self._inside[ends]
        # A row's first and last lines may have more separators, inside its other values.
        is_inner = ~(ends_row | np.r_[True, ends_row[:-1]])
        is_full = np.where(is_inner, found == columns - 1, found >= columns - 1)
        has_text = (
            np.maximum(self._codes[starts], self._codes[np.maximum(ends - 2, starts)]) > _SPACE
        )
        lasts = np.flatnonzero(ends_row)
        firsts = np.r_[0, lasts[:-1] + 1]
        full, filled = (np.add.reduceat(lines, firsts, dtype=int) for lines in (is_full, has_text))
        for row in np.flatnonzero((lasts > firsts) & (2 * full > filled)):
            yield self._block[starts[firsts[row]] : ends[lasts[row]]].decode()


def _is_odd_so_far(flags: Bools) -> Bools:
    """As `np.logical_xor.accumulate`, but on 64 flags at once, which is ten times as fast."""
    packed = np.packbits(flags, bitorder="little").tobytes()
    words = np.frombuffer(packed + bytes(-len(packed) % 8), "<u8").copy()
    for shift in (1, 2, 4, 8, 16, 32):
        words ^= words << np.uint64(shift)
    # A word is inverted if those before it hold an odd number of flags.
    words[1:] ^= -np.bitwise_xor.accumulate(words >> np.uint64(63))[:-1]
    return np.unpackbits(words.view(np.uint8), count=len(flags), bitorder="little").view(bool)
