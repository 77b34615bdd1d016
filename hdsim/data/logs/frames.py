"""Tables whose columns have types: Parquet files, and pandas and Polars frames."""

from pathlib import Path
from typing import Any

import pyarrow as pa

from hdsim.core.limits import check_limit
from hdsim.data.files import Content, reading
from hdsim.data.logs.cells import Cells
from hdsim.data.names import clean_name


def read_parquet(content: Content, path: Path) -> Cells:
    """Read a Parquet file, if what it declares is within the limit."""
    from pyarrow import parquet

    with reading(path, "Parquet"), parquet.ParquetFile(pa.BufferReader(content)) as file:
        sizes = file.metadata
        packed = sum(sizes.row_group(group).total_byte_size for group in range(sizes.num_row_groups))
        check_limit("unpacked bytes", max(packed, 8 * sizes.num_rows * sizes.num_columns))
        return _cells(str(path), file.read())


def read_frame(frame: Any) -> Cells:
    """Read a pandas frame, or any other that offers Arrow's stream interface."""
    with reading("the frame", "a table"):
        if not hasattr(frame, "iloc"):
            return _cells("frame", pa.table(frame))
        levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
        named = [(level.name or "", level) for level in levels if level.name not in frame.columns]
        names, columns = [], []
        for name, values in [*named, *frame.items()]:
            try:
                cells = pa.array(values, from_pandas=True)
            except pa.ArrowException:  # numbers and text in one column
                cells = pa.array(values.astype("string"), from_pandas=True)
            names.append(str(name))
            columns.append(cells)
        return _cells("frame", pa.table(columns, names))


def _cells(name: str, table: pa.Table) -> Cells:
    plain = []
    for column in table.columns:
        if pa.types.is_dictionary(column.type):
            values = [chunk.dictionary.cast(pa.string()).take(chunk.indices) for chunk in column.chunks]
            column = pa.chunked_array(values, pa.string())
        plain.append(
            column.cast(pa.string()) if column.type in (pa.large_string(), pa.string_view()) else column
        )
    return Cells(name, [clean_name(header) for header in table.column_names], plain)
