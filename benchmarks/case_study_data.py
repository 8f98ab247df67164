"""A log of the case study's shape: 26 customer attributes, ten of them text, and 6 of products.

Lists hold 10 to 25 products in a good order, shoppers favour the top, and about 3% of rows convert.
"""

from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

ROWS = 1_700_000
TEXT_LEVELS = (2, 3, 4, 5, 6, 8, 10, 12, 20, 50)
TEXT = [f"customer_text_{n}" for n in range(len(TEXT_LEVELS))]
CUSTOMER = [*(f"customer_number_{n}" for n in range(16)), *TEXT]
PRODUCT = [f"product_{n}" for n in range(6)]

_ITEMS = 400
_CHUNK = 250_000


def rules(base: str) -> str:
    """The .kb text that binds this log's columns to a shipped rule base."""
    return (
        f'include "{base}"\n'
        "column list = list_id\n"
        "column position = rank\n"
        "column outcome = bought\n"
        "column customer = customer_*\n"
        "column product = product_*\n"
    )


def write(path: Path, rows: int = ROWS, seed: int = 0) -> None:
    """As CSV or Parquet, by the suffix, a chunk at a time."""
    rng = np.random.default_rng(seed)
    items = rng.normal(size=(_ITEMS, len(PRODUCT) + 1)).round(2)  # the last is not logged
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".part")
    writer_type = parquet.ParquetWriter if path.suffix == ".parquet" else csv.CSVWriter
    chunk = _chunk(rng, items, min(rows, _CHUNK), 0)
    with writer_type(draft, chunk.schema) as writer:
        writer.write_table(chunk)
        for start in range(_CHUNK, rows, _CHUNK):
            first_list = chunk["list_id"][-1].as_py() + 1
            chunk = _chunk(rng, items, min(rows - start, _CHUNK), first_list)
            writer.write_table(chunk)
    draft.replace(path)


def _chunk(rng: np.random.Generator, items: np.ndarray, rows: int, first_list: int) -> pa.Table:
    lengths = rng.integers(10, 26, rows // 10 + 1)
    lists = np.repeat(np.arange(len(lengths)), lengths)[:rows]
    rank = np.arange(rows) - (np.cumsum(lengths) - lengths)[lists] + 1
    answers = [rng.normal(size=len(lengths)).round(2) for _ in range(8)]
    answers += [rng.integers(0, 10, len(lengths)) for _ in range(8)]
    choices = [rng.integers(0, levels, len(lengths)) for levels in TEXT_LEVELS]

    product = items[rng.integers(0, _ITEMS, rows)]
    appeal = (
        0.5 * product[:, 0]
        - 0.4 * np.maximum(product[:, 1], 0)
        + 0.3 * product[:, 2] * answers[0][lists]
        + 0.3 * product[:, -1]
    )
    order = np.lexsort((-appeal - rng.normal(0, 0.7, rows), lists))
    keenness = 0.3 * answers[1] + 0.3 * (choices[2] == 0)
    chance = 0.075 * np.exp(appeal[order] + keenness[lists]) / rank**0.7

    texts = [
        pa.array([f"answer {n}" for n in range(levels)]).take(choice[lists])
        for levels, choice in zip(TEXT_LEVELS, choices, strict=True)
    ]
    return pa.table(
        {
            "list_id": lists + first_list,
            "rank": rank,
            "bought": (rng.random(rows) < chance).astype(np.int64),
            **dict(zip(CUSTOMER, [*(a[lists] for a in answers), *texts], strict=True)),
            **{name: product[order, n] for n, name in enumerate(PRODUCT)},
        }
    )
