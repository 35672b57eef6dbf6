"""The separators, line feeds and quotation marks in a block of CSV rows.

Each kind is kept as one bit for each byte of the block, so NumPy looks at 64 bytes in one step.
"""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from howsure.lazy import lazy
from howsure.numerics.arrays import Bools, Ints

Bits: TypeAlias = NDArray[np.uint64]
"""Flags in words of 64. A word's lowest bit stands for the earliest of its bytes."""

_QUOTE, _LINE_FEED, _RETURN, _SPACE, _BRACKET, _DELETE = b'"\n\r (\x7f'


class ByteBlock:
    """Whole lines, the first of which starts a row."""

    def __init__(self, text: bytes, separator: str) -> None:
        self._text, self._codes = text, np.frombuffer(text, np.uint8)
        self._feeds, self._separators = self._find(_LINE_FEED), self._find(ord(separator))
        self.has_quotes = b'"' in text
        self._quotes = self._inside = np.zeros_like(self._feeds)
        if self.has_quotes:
            self._quotes = self._find(_QUOTE)
            self._inside = _is_odd_so_far(self._quotes)
        self._row_ends = self._feeds & ~self._inside

    @property
    def rows(self) -> int:
        return int(np.bitwise_count(self._row_ends).sum())

    def is_plain(self) -> bool:
        """Whether every quotation mark opens a value, closes one, or is doubled inside one."""
        edges = self._quotes | self._feeds | self._separators | self._find(_RETURN)
        beside_a_mark = _after(self._quotes) | _before(self._quotes)
        is_left_open = self._inside[-1] >> 63
        return not (is_left_open or (beside_a_mark & ~(edges | self._inside)).any())

    def has_odd_start(self) -> bool:
        """Whether a row's text starts with a separator, or with a space, '#', '(' or the like."""
        odd = _packed(self._codes <= _BRACKET) | self._separators
        if self.has_quotes:
            odd &= _before(odd) | ~self._quotes
        return bool(odd[0] & 1 or (odd & _after(self._row_ends)).any())

    def all_rows_have(self, fields: int) -> bool:
        """Whether each row ends after just the separators that this many fields need."""
        separators, ends = self._separators & ~self._inside, self._row_ends.copy()
        rows = np.bitwise_count(ends)
        surplus = np.bitwise_count(separators) - rows * np.int64(fields - 1)
        # How many separators each word must have before its next row's end.
        due = surplus - surplus.cumsum()
        for row in range(rows.max(initial=0)):
            due += fields - 1
            # Subtracting 1 clears a word's first row end, and sets all the bits before it.
            earlier = ends - 1
            if ((np.bitwise_count(separators & earlier) != due) & (rows > row)).any():
                return False
            ends &= earlier
        return True

    def fields_by_row(self) -> Ints:
        return _counts(self._separators & ~self._inside, _positions(self._row_ends)) + 1

    def flattened(self, part: slice = slice(None)) -> bytes:
        """The text with other bytes in place of the separators and line feeds inside values."""
        if self._inner is None:
            return self._text[part]
        return bytes(np.maximum(self._codes[part], self._inner[part] * np.uint8(_DELETE)))

    def rows_that_may_be_several(self, columns: int, *, spaced: bool) -> Iterator[str]:
        """Those that span lines, most of which have separators enough to be rows."""
        if not (self._feeds & self._inside).any():
            return
        # In prose a space follows the comma, which it does in few tables.
        separators = self._separators if spaced else self._separators & ~_before(self._find(_SPACE))
        ends = _positions(self._feeds)
        starts = np.concatenate([[0], ends[:-1] + 1])
        found = _counts(separators, ends)
        ends_row = _unpacked(self._row_ends)[ends]
        # A row's first and last lines may have more separators, inside its other values.
        is_inner = ~(ends_row | np.concatenate([[True], ends_row[:-1]]))
        is_full = (found == columns - 1) | ((found >= columns) & ~is_inner)
        has_text = (
            np.maximum(self._codes[starts], self._codes[np.maximum(ends - 2, starts)]) > _SPACE
        )
        lasts = np.flatnonzero(ends_row)
        firsts = np.concatenate([[0], lasts[:-1] + 1])
        majority = np.diff(np.cumsum(2 * is_full - has_text)[lasts], prepend=0)
        for row in np.flatnonzero((lasts > firsts) & (majority > 0)):
            yield self._text[starts[firsts[row]] : ends[lasts[row]]].decode()

    @lazy
    def _inner(self) -> Bools | None:
        """Where values hold a separator or a line feed, if any does."""
        inner = (self._feeds | self._separators) & self._inside
        return _unpacked(inner)[: len(self._text)] if inner.any() else None

    def _find(self, code: int) -> Bits:
        return _packed(self._codes == code)


def _packed(flags: Bools) -> Bits:
    packed = np.packbits(flags, bitorder="little").tobytes()
    return np.frombuffer(packed + bytes(-len(packed) % 8), "<u8")


def _unpacked(bits: Bits) -> Bools:
    return np.unpackbits(bits.view(np.uint8), bitorder="little").view(bool)


def _positions(bits: Bits) -> Ints:
    return np.flatnonzero(_unpacked(bits))


def _counts(bits: Bits, ends: Ints) -> Ints:
    """How many flags lie before each of the rising positions, and after the one before it."""
    word = ends >> 6
    to_word_end = np.bitwise_count(bits).cumsum(dtype=np.int64)[word]
    later_in_word = np.bitwise_count(bits[word] >> (ends & 63).view(np.uint64))
    counts: Ints = np.diff(to_word_end - later_in_word, prepend=0)
    return counts


def _after(bits: Bits) -> Bits:
    """The bytes that follow the flagged ones."""
    moved = bits << np.uint64(1)
    moved[1:] |= bits[:-1] >> 63
    return moved


def _before(bits: Bits) -> Bits:
    moved = bits >> np.uint64(1)
    moved[:-1] |= bits[1:] << 63
    return moved


def _is_odd_so_far(bits: Bits) -> Bits:
    """Where the number of flags up to here is odd."""
    for shift in (1, 2, 4, 8, 16, 32):
        bits = bits ^ (bits << np.uint64(shift))
    # A word is inverted if those before it hold an odd number of flags.
    bits[1:] ^= -np.bitwise_xor.accumulate(bits >> 63)[:-1]
    return bits
