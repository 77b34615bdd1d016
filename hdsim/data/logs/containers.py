"""The files that may be logs, wherever they lie: in folders, in archives, compressed or in workbooks."""

import bz2
import csv
import gzip
import io
import lzma
import os
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import ExitStack
from functools import partial
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import IO, Any, NamedTuple

import pyarrow as pa

from hdsim.core.errors import InputError
from hdsim.core.limits import check_limit
from hdsim.data.files import Content, read_bytes, reading
from hdsim.data.names import listed

#: Files of the first kinds are meant as tables. Those of the second are often something else.
TABLES, OTHER_LOGS = (".csv", ".tsv", ".parquet"), (".txt", ".log", ".dat", ".xlsx")
_UNPACKERS: dict[str, Callable[[Any], Any]] = {
    ".gz": gzip.open,
    ".tgz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": zstd.open,
}
_ARCHIVES = (".zip", ".tar", ".tgz")
_BLOCK, _FAIR_SAMPLE = 1 << 20, 1 << 27


class LogFile(NamedTuple):
    """`path` is for patterns and messages; that of a file in an archive goes through the archive's."""

    path: Path
    stored: Callable[[], Content]

    @property
    def kind(self) -> str:
        return kind_of(self.path)

    def content(self) -> Content:
        """The file's bytes, unpacked. A workbook gives its sheet as CSV."""
        with reading(self.path, f"a {self.path.suffix} file"):
            content = _unpacked(self.stored(), self.path)
            return _sheet(content, self.path) if self.kind == ".xlsx" else content


def without_packing(path: Path) -> Path:
    """`log.csv` for `log.csv.gz`."""
    return path.with_suffix("") if path.suffix.lower() in _UNPACKERS.keys() - _ARCHIVES else path


def kind_of(path: Path) -> str:
    return without_packing(path).suffix.lower()


def log_files(path: Path, stack: ExitStack) -> list[LogFile]:
    """The files at `path` that are of a log's kind. Archives stay open until `stack` closes."""
    paths = list(_below(path)) if path.is_dir() else [path]
    if paths == [path] and not _is_log(path) and kind_of(path) not in _ARCHIVES:
        raise InputError(
            f"{path} must be a log ({', '.join(TABLES + OTHER_LOGS)}), a folder, zip or tar of logs, "
            "or an .npz or .ts file"
        )
    logs = [LogFile(each, partial(read_bytes, each)) for each in paths if _is_log(each)]
    if logs:
        return logs
    # Beside logs, an archive is likely to be a copy of them.
    archives = [each for each in paths if kind_of(each) in _ARCHIVES]
    return [file for archive in archives for file in _members(archive, stack)]


def _is_log(path: Path) -> bool:
    return kind_of(path) in (*TABLES, *OTHER_LOGS)


def _is_hidden(name: str) -> bool:
    # Excel keeps a file named ~$NAME beside one that is open.
    return name.startswith((".", "~$", "__MACOSX"))


def _below(top: Path) -> Iterator[Path]:
    """Links are followed, but no folder is read twice. One that cannot be read is an error."""

    def refuse(error: OSError) -> None:
        raise InputError(f"cannot read the folder {error.filename}: {error.strerror}; move it or allow that")

    seen = set()
    for folder, inner, names in os.walk(top, onerror=refuse, followlinks=True):
        if (real := Path(folder).resolve()) in seen:
            inner.clear()
            continue
        seen.add(real)
        inner[:] = sorted(name for name in inner if not _is_hidden(name))
        yield from (Path(folder, name) for name in names if not _is_hidden(name))


def _members(path: Path, stack: ExitStack) -> list[LogFile]:
    members: list[tuple[str, int, Callable[[], bytes]]]
    with reading(path, "an archive"):
        whole = pa.BufferReader(_unpacked(read_bytes(path), path))
        if kind_of(path) == ".zip":
            packed = stack.enter_context(zipfile.ZipFile(whole))
            members = [
                (info.filename, info.file_size, partial(packed.read, info)) for info in packed.filelist
            ]
        else:
            tar = stack.enter_context(tarfile.TarFile(fileobj=whole))
            files = ((info, tar.extractfile(info)) for info in tar if info.isfile())
            members = [(info.name, info.size, partial(_reread, file)) for info, file in files if file]
    check_limit("unpacked bytes", sum(size for _, size, _ in members))
    inner = [(Path(name.lstrip("/")), read) for name, _, read in members]
    return [
        LogFile(path / name, read)
        for name, read in inner
        if _is_log(name) and not any(map(_is_hidden, name.parts))
    ]


def _reread(file: IO[bytes]) -> bytes:
    file.seek(0)
    return file.read()


def _unpacked(content: Content, path: Path) -> Content:
    """A compressed file states no size that can be trusted, so its size is projected while it is unpacked."""
    if not (unpacker := _UNPACKERS.get(path.suffix.lower())):
        return content
    packed = pa.BufferReader(content)
    with unpacker(packed) as stream, tempfile.TemporaryFile() as copy:
        while block := stream.read(_BLOCK):
            copy.write(block)
            size = copy.tell()
            check_limit(
                "unpacked bytes", size * len(content) // packed.tell() if size > _FAIR_SAMPLE else size
            )
        copy.flush()
        return mmap(copy.fileno(), 0, access=ACCESS_READ) if copy.tell() else b""


def _sheet(content: Content, path: Path) -> bytes:
    """The one sheet that holds samples. Far smaller ones hold notes."""
    from openpyxl import load_workbook

    with zipfile.ZipFile(pa.BufferReader(content)) as packed:
        check_limit("unpacked bytes", sum(info.file_size for info in packed.filelist))
    texts = {}
    for sheet in load_workbook(pa.BufferReader(content), read_only=True, data_only=True).worksheets:
        sheet.reset_dimensions()  # as stated, they may be wrong or vast
        rows = list(sheet.values)
        width = max(map(len, rows), default=0)
        check_limit("unpacked bytes", 8 * width * len(rows))
        csv.writer(text := io.StringIO()).writerows([*row, *[None] * (width - len(row))] for row in rows)
        texts[sheet.title] = text.getvalue()
    largest = max(texts.values(), key=len)
    if len(full := [title for title, text in texts.items() if 5 * len(text) > len(largest)]) > 1:
        raise InputError(f"{path} has samples in the sheets {listed(full)}; save each as a file of its own")
    return largest.encode()
