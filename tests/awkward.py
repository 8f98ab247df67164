"""Seeded values that are, or are nearly, numbers, ids and times."""

import math
import random
from decimal import Decimal

import pyarrow as pa

_PADS = [
    "",
    " ",
    "  ",
    "\t",
    "\n",
    "\r",
    "\x0b",
    "\x01",
    "\xa0",
    "\u202f",
    "\u2003",
    "\x85",
    "\u2028",
]
_DIGITS = [
    "0", "7", "007", "30", "1,234", "1.234", "1 234", "1’234", "1_000", "9007199254740993",
    "9223372036854775807", "9223372036854775808", "123456789012345678901234", "", "0x1F", "0b11",
    "0x1p3", "٣", "inf", "Infinity", "NaN", "nan(1)", "NA", "N/A", "NULL", "Yes", "é", "😀",
    "1706704200", "1_706_704_200",
]  # fmt: skip
_CLOCK = {
    "H": ["0", "7", "07", "12", "13", "23", "24", "25"],
    "M": ["00", "5", "30", "59", "60"],
    "S": ["00", "5", "59", "60"],
    "f": ["5", "250", "123456", "1234567", "999999999", "1234567891", ""],
    "p": ["AM", "pm", "Pm", "p.m."],
    "z": ["Z", "+02", "-0700", "+05:30", "+00:00", "-00:30", "+14:00", "+19:00", "+2", "+01:75",
          " +0200", " -07:00", " UTC", " GMT", "+01:00:30", " EST"],
}  # fmt: skip
_DAY = {
    "Y": ["2024", "2023", "1999", "2000", "1900", "1582", "9999", "0001", "0000", "24", "12024"],
    "y": ["00", "24", "68", "69", "70", "85", "99", "5"],
    "m": ["1", "01", "2", "02", "10", "12", "13", "00"],
    "d": ["1", "05", "10", "13", "28", "29", "31", "32", "00"],
    "b": ["Jan", "FEB", "may", "Sep", "Sept", "March", "october", "Mär"],
}
_DAYS = [
    *["Y-m-d"] * 4, "Y/m/d", "d/m/Y", "m-d-Y", "d.m.y", "m/d/y", "y-m-d", "d b Y", "d-b-y",
    "b d, Y", "Ymd", "ymd", "dmY", "dbY",
]  # fmt: skip
_CLOCKS = ["", "", " H:M", " H:M:S", "TH:M:S", " H:M:S.f", " H:M p", ", H:M:S p", " H:Mz",
           " H:M:Sz", "TH:M:S.fz", "  H:M", "HMS"]  # fmt: skip


def _padded(draw, text):
    before, after = (draw.choice(_PADS) if draw.random() < 0.1 else "" for _ in range(2))
    return before + text + after


def numbers(count):
    draw = random.Random(0)
    pieces = [
        (0.3, ["-", "+", "−", "$", "-€", "(", "- ", "+-", "--"]),
        (1, _DIGITS),
        (0.4, [".", ".0", ".5", ",5", ".50", ",", ".000000000000000000001", ".1.2"]),
        (0.2, ["e3", "E-4", "E+15", "e", "e+", "e400", "e-400", "e1.5"]),
        (0.25, ["d", "D", "f", "F", "L", "%", " %", ")", " €", "_"]),
    ]
    made = (
        "".join(draw.choice(options) for chance, options in pieces if draw.random() < chance)
        for _ in range(count)
    )
    return [_padded(draw, text) for text in made]


def times(count):
    draw, parts = random.Random(0), _DAY | _CLOCK
    shapes = (draw.choice(_DAYS) + draw.choice(_CLOCKS) for _ in range(count))
    made = ("".join(draw.choice(parts.get(letter, letter)) for letter in shape) for shape in shapes)
    return [_padded(draw, text) for text in made]


def stored(count):
    """A column of each type that Parquet holds and Spark reads, with gaps."""
    draw = random.Random(0)

    def column(kind, make, *rare):
        made = [*rare, None, *(make() for _ in range(count))]
        return pa.array(made[:count], kind)

    def fraction():
        return round(draw.uniform(-1, 1), draw.randint(1, 17)) * 10.0 ** draw.randint(-9, 14)

    def nanos():
        return draw.randrange(-(10**18), 2 * 10**18)

    return pa.table(
        {
            "float": column(pa.float64(), fraction, math.nan, math.inf, -0.0, 1e-4, 1.5e7 + 0.5),
            "single": column(pa.float32(), lambda: draw.randint(-999, 999) / 1e5, math.nan),
            "exact": column(pa.decimal128(20, 9), lambda: Decimal(draw.randrange(99)).scaleb(-9)),
            "unsigned": column(pa.uint64(), lambda: draw.getrandbits(64)),
            "bytes": column(pa.binary(), lambda: draw.randbytes(3), b"", b"a+%20\\'\"", b"7"),
            "uuid": column(pa.uuid(), lambda: draw.randbytes(16)),
            "nanos": column(pa.timestamp("ns"), nanos),
            "zoned": column(pa.timestamp("ns", "Asia/Tokyo"), nanos),
            "day": column(pa.date32(), lambda: draw.randrange(-200_000, 30_000)),
            "epoch": column(pa.float64(), lambda: draw.uniform(1e9, 2e9), math.nan),
            "flag": column(pa.bool_(), lambda: draw.random() < 0.5),
            "text": column(pa.string(), lambda: _padded(draw, draw.choice(_DIGITS))),
        }
    )
