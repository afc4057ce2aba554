"""Find installed fonts for the characters that a figure's own font lacks, such as Devanagari and Han."""

import contextlib
from functools import cache

from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text


def add_fallback_fonts(artist: Artist) -> None:
    """Extend the font list of each text in `artist` until it covers all its characters, or no installed font helps."""
    for text in artist.findobj(Text):
        if text.get_text().isascii():
            continue
        families = list(text.get_fontfamily())
        font = font_manager.get_font(font_manager.findfont(text.get_fontproperties()))
        missing_characters = {character for character in text.get_text() if not font.get_char_index(ord(character))}
        for character in sorted(filter(str.isprintable, missing_characters)):
            family = _find_family(character)
            if family and family not in families:
                families.append(family)
        text.set_fontfamily(families)


@cache
def _find_family(character: str) -> str | None:
    """Return the first family that has the character. matplotlib's cache lacks fonts that were installed later."""
    for path, family in _list_system_fonts():
        if FT2Font(path).get_char_index(ord(character)):
            _register_font(path)
            return family
    return None


@cache
def _register_font(path: str) -> None:
    font_manager.fontManager.addfont(path)


@cache
def _list_system_fonts() -> list[tuple[str, str]]:
    """Return the path and the family of each scalable font, with regular sans-serif ones first."""
    entries = []
    for path in font_manager.findSystemFonts():
        with contextlib.suppress(OSError, RuntimeError):  # FreeType cannot read this file
            font = FT2Font(path)
            if font.scalable and "LastResort" not in font.family_name.replace(" ", ""):
                rank = (font.style_name not in ("Regular", "Book"), "Sans" not in font.family_name)
                entries.append((rank, path, font.family_name))
    return [(path, family) for _, path, family in sorted(entries)]
