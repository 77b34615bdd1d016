"""Which files are to be read, and what their paths say about them."""

import re
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import pyarrow as pa

from hdsim.core.errors import InputError
from hdsim.data.logs.cells import Cells
from hdsim.data.logs.columns import holds_names
from hdsim.data.logs.containers import OTHER_LOGS, TABLES, LogFile, log_files, without_packing
from hdsim.data.logs.pattern import PathPattern
from hdsim.data.names import clean_name, fold, listed, natural_order
from hdsim.data.options import Options

_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


class Origin(NamedTuple):
    """A file's name within the source, and the label, domain and sensor that its path gives."""

    name: str
    fields: dict[str, str]

    @property
    def sensor(self) -> str | None:
        return self.fields.get("sensor")

    @property
    def recording(self) -> str:
        """The name that it shares with the files of the other sensors."""
        return self.fields.get("recording", self.name)


def chosen_files(
    path: Path, options: Options, notes: list[str], stack: ExitStack
) -> list[tuple[LogFile, Origin]]:
    """The logs at `path` that fit `--pattern`, in order."""
    files = sorted(log_files(path, stack), key=lambda file: natural_order(str(file.path)))
    if options.labels:
        files = [file for file in files if file.path.resolve() != Path(options.labels).expanduser().resolve()]
    if not files:
        raise InputError(
            f"{path} holds no log ({', '.join(TABLES + OTHER_LOGS)}); for a published data set, "
            "put dsads:, uschad: or pamap2: before the path"
        )
    pattern = PathPattern(options.pattern or "*")
    taken = [f"{name}_column" for name in pattern.fields if name != "sensor"]
    options.refuse(taken + ["labels"] * ("label" in pattern.fields), f"--pattern {options.pattern!r}")
    matches = [pattern.match(file.path) for file in files]
    if passed := [file.path.name for file, fields in zip(files, matches, strict=True) if fields is None]:
        if len(passed) == len(files):
            raise InputError(
                f"--pattern {options.pattern!r} must fit the end of a path such as {files[0].path}"
            )
        notes.append(f"left out files that --pattern does not fit: {listed(passed, 3)}")
    chosen = [
        (
            file,
            Origin(file.path.name if file.path == path else file.path.relative_to(path).as_posix(), fields),
        )
        for file, fields in zip(files, matches, strict=True)
        if fields is not None
    ]
    return _with_sensors(_without_copies(chosen, notes), options, notes)


def with_partitions(table: Cells, recording: str, options: Options) -> Cells:
    """Put back the labels and subjects that partitioning moved into folder names, as in `subject=3/`."""
    for folder in recording.split("/")[:-1]:
        name, equals, value = map(unquote, folder.partition("="))
        if equals and holds_names(name, options) and fold(name) not in map(fold, table.headers):
            column = pa.chunked_array([pa.repeat("" if value == _NO_VALUE else value, len(table))])
            table = replace(table, headers=[*table.headers, name], columns=[*table.columns, column])
    return table


def _without_copies(chosen: list[tuple[LogFile, Origin]], notes: list[str]) -> list[tuple[LogFile, Origin]]:
    """Beside `log.csv`, take `log.csv.gz` and `log.xlsx` for the same recording in another form."""
    tables = {file.path.with_suffix("") for file, _ in chosen if file.path.suffix.lower() in TABLES}
    copies = {
        origin.name
        for file, origin in chosen
        if file.path.suffix.lower() not in TABLES and without_packing(file.path).with_suffix("") in tables
    }
    if copies:
        notes.append(f"left out {listed(sorted(copies), 3)}, as a table of the same name lies beside each")
    return [(file, origin) for file, origin in chosen if origin.name not in copies]


def _with_sensors(
    chosen: list[tuple[LogFile, Origin]], options: Options, notes: list[str]
) -> list[tuple[LogFile, Origin]]:
    """Give each sensor's file its recording. A model knows its sensors' names, and so needs no pattern."""

    def mentions(sensor: str, origin: Origin) -> list[re.Match[str]]:
        name = clean_name(origin.name)
        apart = re.finditer(rf"(?<![^\W\d_]){re.escape(sensor)}(?![^\W\d_])", name, re.IGNORECASE)
        return list(apart) or list(re.finditer(re.escape(sensor), name, re.IGNORECASE)) * bool(origin.sensor)

    trained = sorted((options.schema or {}).get("sensors") or (), key=len, reverse=True)
    named = []
    for file, origin in chosen:
        for sensor in [origin.sensor] if origin.sensor else trained:
            if found := mentions(sensor, origin):
                name, last = clean_name(origin.name), found[-1]
                recording = name[: last.start()] + "*" + name[last.end() :]
                fields = origin.fields | {"sensor": sensor, "recording": recording}
                named.append((file, Origin(origin.name, fields)))
                break
    if not named or (not chosen[0][1].sensor and {origin.sensor for _, origin in named} != set(trained)):
        return chosen
    if others := {origin.name for _, origin in chosen} - {origin.name for _, origin in named}:
        notes.append(f"left out files of none of the model's sensors: {listed(sorted(others), 3)}")
    return _paired_in_order(named, notes)


def _paired_in_order(named: list[tuple[LogFile, Origin]], notes: list[str]) -> list[tuple[LogFile, Origin]]:
    """Names may hold each sensor's own rate or starting time. If no two match, their figures are ignored."""
    if len({origin.recording for _, origin in named}) < len(named):
        return named
    alike: dict[tuple, dict[str, list[Origin]]] = defaultdict(lambda: defaultdict(list))
    for _, origin in named:
        shape = re.sub(r"\d[\d.]*", "#", origin.recording), *map(origin.fields.get, ("label", "domain"))
        folder = Path(origin.recording).parent
        alike[folder, *shape][fold(origin.sensor or "")].append(origin)
    shared = {
        origin.name: origins[0].recording
        for sensors in alike.values()
        if len(sensors) > 1 and len(set(map(len, sensors.values()))) == 1
        for origins in zip(*sensors.values(), strict=True)
        for origin in origins
    }
    if shared:
        notes.append("paired the sensors' files in order, as their names also differ in figures")
    return [
        (file, Origin(origin.name, origin.fields | {"recording": shared.get(origin.name, origin.recording)}))
        for file, origin in named
    ]
