"""The model file: a zip of one JSON header and plain `.npy` arrays, with no pickle."""

import json
import os
import zipfile
import zlib
from typing import Any

import numpy as np

from hdsim.core import kinds
from hdsim.core.errors import InputError
from hdsim.core.files import replacing
from hdsim.core.limits import check_limit

FORMAT = "hdsim-model"
VERSION = 2
HEADER = "header.json"


def write_model_file(
    path: str | os.PathLike[str], header: dict[str, Any], arrays: dict[str, np.ndarray]
) -> None:
    """Write atomically. Equal models give equal bytes."""
    with replacing(path, kinds.MODEL) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        text = json.dumps({"format": FORMAT, "version": VERSION, **header}, indent=1)
        archive.writestr(zipfile.ZipInfo(HEADER), text)
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, version=(1, 0), allow_pickle=False)


def read_model_file(path: str | os.PathLike[str]) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The header and the arrays of a model file."""
    try:
        with zipfile.ZipFile(path) as archive:
            check_limit("unpacked bytes", sum(member.file_size for member in archive.infolist()))
            header = json.loads(archive.read(HEADER))
            if header["format"] != FORMAT:
                raise KeyError("format")
            if header["version"] > VERSION:
                raise InputError(
                    f"{path} has format version {header['version']}, and this hdsim reads up to "
                    f"{VERSION}; upgrade hdsim"
                )
            names = [name for name in archive.namelist() if name != HEADER]
            arrays = {name.removesuffix(".npy"): _read_array(archive, name) for name in names}
            if header["version"] == 1:
                _migrate_from_1(header, arrays)
            return header, arrays
    except InputError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"cannot read the model {path}: {error.strerror}; check the path") from None
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        LookupError,
        OSError,
        RuntimeError,
        TypeError,
        ValueError,
    ):
        raise damaged(path) from None


def is_model_file(path: str | os.PathLike[str]) -> bool:
    """Whether `path` is meant as a model: by its suffix or, under any other name, by its header."""
    if os.fspath(path).lower().endswith(".hdsim"):
        return True
    return zipfile.is_zipfile(path) and zipfile.Path(path, HEADER).exists()


def damaged(path: str | os.PathLike[str]) -> InputError:
    """The error for a file whose contents make no model."""
    return InputError(f"{path} is damaged or is not an hdsim model; copy it again or retrain")


def _migrate_from_1(header: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
    """Version 1 kept the hypervectors of single windows for adaptation, and had no health checks
    and no front end.
    """
    header["version"] = VERSION
    if "recall.H" in arrays:  # Only HDC models have these. Their head went by the name of the method.
        config = header["state"]["config"]
        config["head"] = "weighted" if config.pop("method") == "smore" else "plain"
        header["params"]["orientation"] = "fixed"
        arrays["recall.own"] = np.ones(len(arrays["recall.H"]), bool)


def _read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    # Reading to the end checks the CRC, and the bytes present bound what a shape can claim.
    with archive.open(name) as member:
        np.lib.format.read_magic(member)
        shape, fortran, dtype = np.lib.format.read_array_header_1_0(member)
        values = np.frombuffer(member.read(), dtype)
    return values.reshape(shape, order="F" if fortran else "C").copy()
