"""How names and text are written, so that any of them can be read back unchanged."""

import re

RESERVED = frozenset(("if", "then", "not", "and", "or", "is"))
# `\w` leaves out the combining marks that accents and many scripts are written with.
LETTERS = r"\w\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u0900-\u0eff\u3099\u309a"
WORD = rf"[^\W\d][{LETTERS}]*+"
_PATH = rf"{WORD}(?:\.\w[{LETTERS}]*+)*+"
_PLAIN = rf"{_PATH}|index\({_PATH}\)"
# Word processors and chat tools curl quotes.
QUOTED = r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|`(?:[^`\\]|\\.)*+`|“[^”]*+”|\u2018[^’]*+’)"""
QUOTES = "\"'`“\u2018"

# Any other backslash stands for itself, as in a Windows path.
_ESCAPE = r"""\\(["'`\\])|\\u\{(?![dD][89a-fA-F]..\})((?:10|[0-9a-fA-F])?[0-9a-fA-F]{1,4})\}"""


def unquote(quoted: str) -> str:
    inside = quoted[1:-1]
    if "\\" not in inside:
        return inside
    return re.sub(_ESCAPE, lambda match: match[1] or chr(int(match[2], 16)), inside)


def quote(text: str, mark: str = '"') -> str:
    def escaped(character: str) -> str:
        if character in (mark, "\\"):
            return "\\" + character
        return character if character.isprintable() else f"\\u{{{ord(character):x}}}"

    return mark + "".join(map(escaped, text)) + mark


def spell(name: str) -> str:
    """The name as it is written in a `.kb` file: in backticks where it needs them."""
    plain = re.fullmatch(_PLAIN, name) and name.lower() not in RESERVED | {"true", "false"}
    return name if plain else quote(name, "`")
