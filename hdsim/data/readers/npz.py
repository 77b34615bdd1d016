"""Windows that are already cut, in NumPy's archive format."""

import zipfile
from math import prod
from pathlib import Path

import numpy as np

from hdsim.core.errors import InputError
from hdsim.core.limits import check_limit
from hdsim.data.dataset import Dataset
from hdsim.data.files import reading
from hdsim.data.names import Spellings, SubjectSpellings, listed
from hdsim.data.options import Options
from hdsim.data.windows import LONGEST_FILL, assign_domains, check_shape, fill_short_gaps, make_schema

#: The names under which each array is found, in any letter case. Earlier ones win.
_NAMES = {
    "X": ("X",),
    "y": ("y", "labels", "label"),
    "domains": ("domains", "domain", "subjects", "subject", "groups"),
    "channels": ("channels",),
}


def read_npz(path: Path, options: Options) -> Dataset:
    """Read `X`, and `y`, `domains` and `channels` where they are present."""
    arrays, unused = _arrays(path)
    X = arrays["X"]
    if X.ndim not in (2, 3) or 0 in X.shape or X.dtype.kind not in "fiub":
        raise InputError(
            f"X in {path} must be real numbers of shape (windows, channels, samples), got {X.dtype} {X.shape}"
        )
    X = np.atleast_3d(X)
    notes = [f"left out the arrays {listed(unused)}"] if unused else []
    y = _respelled(_vector(arrays, "y", len(X), path), Spellings(), notes)
    domains = _respelled(_vector(arrays, "domains", len(X), path), SubjectSpellings(), notes)
    named = _vector(arrays, "channels", X.shape[1], path)
    names = None if named is None else named.astype(str).tolist()
    if names or options.channels:
        present = names or [str(place) for place in range(X.shape[1])]
        places = options.pick_channels(present, str(path))
        X, names = X[:, places], names and [names[place] for place in places]
    check_shape(str(path), len(X), X.shape[1], X.shape[2], options)
    with np.errstate(over="ignore"):
        X = np.ascontiguousarray(X, np.float32)

    hop, starts = _overlap(X)
    filled = 0
    for index in np.flatnonzero(~np.isfinite(X).all(axis=(1, 2))):
        values, count = fill_short_gaps(X[index].T)
        if np.isnan(values).any():
            raise InputError(
                f"window {index} of {path} has a channel that is all missing, or has over {LONGEST_FILL} "
                "missing or infinite values in a row; fill them or drop the window"
            )
        X[index], filled = values.T, filled + count
    if filled:
        notes.append(f"filled {filled:,} missing or infinite values by interpolation")
    if X.shape[1] > X.shape[2] > 1 and not options.schema:
        notes.append(
            f"X has {X.shape[1]} channels of {X.shape[2]} samples; "
            "if it is the other way round, save X.transpose(0, 2, 1)"
        )
    domains, groups = assign_domains(np.ones(len(X), int) if domains is None else domains, options)
    return Dataset(
        X=X,
        y=y,
        domains=domains,
        recordings=np.full(len(X), path.name),
        starts=starts,
        name=path.name,
        schema=make_schema(names, X.shape[2], hop, None, groups, options),
        notes=tuple(notes),
        ordered=not names or bool(options.wanted_channels()),
    )


def _arrays(path: Path) -> tuple[dict[str, np.ndarray], list[str]]:
    """The arrays that have a use, under the keys of `_NAMES`, and the names of the others."""
    arrays = {}
    with reading(path, "a NumPy archive"), zipfile.ZipFile(path) as archive:
        stored = [name.removesuffix(".npy") for name in archive.namelist()]
        spelled = {name.lower(): name for name in stored} | {name: name for name in stored}
        found = {}
        for key, names in _NAMES.items():
            if matches := [
                spelled[form] for name in names for form in (name, name.lower()) if form in spelled
            ]:
                found[key] = matches[0]
        if "X" not in found:
            raise InputError(
                f"{path} must hold an array named X, and may hold y and domains; it has {listed(stored)}"
            )
        check_limit("unpacked bytes", sum(info.file_size for info in archive.infolist()))
        for key, name in found.items():
            with archive.open(f"{name}.npy") as file:
                version = np.lib.format.read_magic(file)
                header = (
                    np.lib.format.read_array_header_1_0
                    if version < (2, 0)
                    else np.lib.format.read_array_header_2_0
                )
                shape, _, dtype = header(file)
                if dtype.hasobject:
                    raise InputError(
                        f"{name} in {path} holds pickled objects, which are not safe to load; "
                        "save it after .astype(str) or .astype(float)"
                    )
                check_limit("unpacked bytes", prod(shape) * dtype.itemsize)
                file.seek(0)
                arrays[key] = np.lib.format.read_array(file)
    return arrays, [name for name in stored if name not in found.values()]


def _vector(arrays: dict[str, np.ndarray], key: str, length: int, path: Path) -> np.ndarray | None:
    if key not in arrays:
        return None
    values = arrays[key]
    if values.shape not in ((length,), (length, 1), (1, length)) or values.dtype.kind not in "fiubUS":
        raise InputError(
            f"{key} in {path} must be {length} numbers or names, got {values.dtype} {values.shape}"
            + ("; if it is one-hot, save y.argmax(1)" if key == "y" and values.ndim == 2 else "")
        )
    values = values.ravel()
    if values.dtype.kind == "S":
        return np.char.decode(values, "utf-8", "backslashreplace")
    if values.dtype.kind == "f":
        if not np.isfinite(values).all():
            raise InputError(
                f"{key} in {path} is not finite at index {np.isfinite(values).argmin()}; correct it"
            )
        if (values == values.round()).all() and float(np.abs(values).max()) < 2**53:
            return values.astype(int)
    return values


def _respelled(values: np.ndarray | None, spellings: Spellings, notes: list[str]) -> np.ndarray | None:
    """Names with the commonest spelling of each."""
    if values is None or values.dtype.kind != "U":
        return values
    names, index, counts = np.unique(values, return_inverse=True, return_counts=True)
    for code in np.argsort(-counts, kind="stable"):
        names[code] = spellings.choose(str(names[code]))
    notes += spellings.notes()
    return names[index]


def _overlap(X: np.ndarray) -> tuple[int, np.ndarray]:
    """The hop and starts of windows that were cut with overlap and are still in order."""
    samples = X.shape[2]
    probes = np.unique(np.linspace(0, len(X) - 2, min(64, len(X) - 1), dtype=int))
    probes = probes[(X[probes, :, 1:] != X[probes, :, :-1]).any(axis=(1, 2))]
    earlier, later = X[probes], X[probes + 1]
    meets = (earlier[:, :, 1:] == later[:, :, :1]).all(axis=1)
    for hop in (np.flatnonzero(2 * meets.sum(axis=0) > len(probes)) + 1).tolist():
        if 2 * _continues(earlier, later, hop).sum() > len(probes):
            steps = np.where(_continues(X[:-1], X[1:], hop), hop, samples)
            return hop, np.r_[0, steps.cumsum()]
    return samples, np.arange(len(X)) * samples


def _continues(earlier: np.ndarray, later: np.ndarray, hop: int) -> np.ndarray:
    """Whether each later window begins as the earlier ends, with something other than padding."""
    shared = earlier[:, :, hop:]
    return (shared == later[:, :, :-hop]).all(axis=(1, 2)) & shared.any(axis=(1, 2))
