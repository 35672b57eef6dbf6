"""Drawing names in scripts that matplotlib's own font lacks, such as Chinese."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.ft2font import FT2Font


def add_fallback_fonts(ax: Axes) -> None:
    """Let installed fonts draw the characters in these axes that their own font cannot."""
    legend = ax.get_legend()
    texts = [ax.title, ax.xaxis.label, ax.yaxis.label, *(legend.get_texts() if legend else ())]
    texts += [*ax.texts, *ax.get_xticklabels(), *ax.get_yticklabels()]
    texts = [text for text in texts if not text.get_text().isascii()]
    if not texts:
        return
    own = font_manager.get_font(font_manager.findfont(texts[0].get_fontproperties()))
    used = {char for text in texts for char in text.get_text() if char.isprintable()}
    missing = frozenset(char for char in used if not own.get_char_index(ord(char)))
    for text in texts if missing else ():
        text.set_fontfamily([*text.get_fontfamily(), *_families_with(missing)])


@lru_cache(maxsize=64)
def _families_with(characters: frozenset[str]) -> list[str]:
    families, missing = [], set(characters)
    for family, font in _installed_fonts():
        if drawn := {char for char in missing if font.get_char_index(ord(char))}:
            families.append(family)
            missing -= drawn
            if not missing:
                break
    return families


def _installed_fonts() -> Iterator[tuple[str, FT2Font]]:
    """Each family with one of its fonts, those without serifs first."""
    manager = font_manager.fontManager
    # matplotlib keeps the list from its first run, which misses any font installed since.
    for path in set(font_manager.findSystemFonts()) - {entry.fname for entry in manager.ttflist}:
        with suppress(OSError, RuntimeError):
            manager.addfont(path)
    # The Last Resort font has every character, as a box.
    paths = {each.name: each.fname for each in manager.ttflist if "Last Resort" not in each.name}
    for family in sorted(paths, key=lambda name: ("Sans" not in name, name)):
        with suppress(OSError, RuntimeError):
            yield family, FT2Font(paths[family])
