"""The register map: the one source of the core's decoder, the driver, the C header and the guide's tables."""

import json
import zlib
from dataclasses import asdict, fields
from enum import Enum, IntEnum, IntFlag
from typing import NamedTuple

from hdsim.model.config import Config
from hdsim.model.design import Design
from hdsim.rtl.hardware import Hardware, ceil_div

ADDRESS_BITS = 8
IDENTITY = 0x48440001  #: "HD", and the version of this map.
SELECTED = 1 << 8  #: Added to a command, limits it to the dimensions marked in the `selection` memory.
SAMPLE_WINDOWS = 1024  #: The most windows that a calibration or a survey takes.
SIZE_BITS = 24
#: The settings of training that a learning core is built for.
LEARNED_WITH = ("domains", "element_range", "accumulator_bits", "update_rounding")


class Register(Enum):
    """32 bits each. Those from ARGUMENT on exist only in a learning build."""

    ID = 0x00, "r", f"0x{IDENTITY:08X}."
    BUILD = 0x04, "r", "A checksum of the design and its ports. Load only models that have the same one."
    STATUS = 0x08, "r", "Bit 0 is set while a window, a result or a command is in progress."
    ERRORS = 0x0C, "rw", "A bit for each error since it was last cleared. Write ones to clear."
    COMMAND = 0x10, "rw", "Starts a command. Reads as the last one accepted."
    MEMORY = 0x14, "rw", "The memory that DATA reaches. Writing it zeroes ROW and COLUMN."
    ROW = 0x18, "rw", "The row that DATA reaches. Writing it zeroes COLUMN."
    COLUMN = 0x1C, "rw", "Which 32 bits of the row DATA reaches."
    DATA = 0x20, "rw", "Those bits. Each access moves to the next column, and then to the next row."
    WINDOWS = 0x24, "r", "Counts windows accepted."
    DROPPED = 0x28, "r", "Counts frames dropped."
    CYCLES = 0x2C, "r", "Counts cycles in which STATUS was busy."
    SATURATED = 0x30, "r", "Counts features, hypervector elements and class sums that were clamped."
    BAD = 0x34, "r", "Counts cycles in which inference read a word that protection found bad."
    CORRECTED = 0x38, "r", "Counts cycles in which inference read a word that protection corrected."
    ARGUMENT = 0x40, "rw", "The command's argument."
    SEED = 0x44, "rw", "The generator's seed."
    UPDATES = 0x48, "r", "Counts windows that changed a model in training."
    REGENERATED = 0x4C, "r", "Counts dimensions drawn."
    OVERFLOWS = 0x50, "r", "Counts accumulators that were clamped."

    def __init__(self, offset: int, access: str, meaning: str) -> None:
        self.offset, self.access, self.meaning = offset, access, meaning


class Error(IntFlag):
    SHORT_FRAME = 1
    LONG_FRAME = 2
    LABEL = 4
    COMMAND = 8
    ACCESS = 16
    BUSY = 32


class Command(IntEnum):
    CLASSIFY = 0
    TRACE = 1
    SUM = 2
    DEVIATE = 3
    PREPARE = 4
    CALIBRATE = 5
    REGENERATE = 6
    BUNDLE = 7
    TRAIN = 8
    REGRESS = 9
    NORMALISE = 10
    RANK_VARIANCE = 11
    RANK_DISAGREEMENT = 12
    ENSEMBLE = 13
    QUANTIZE = 14
    DESCRIBE = 15
    STORE_DESCRIPTORS = 16
    SURVEY = 17
    SET_THRESHOLD = 18
    UNLOCK = 19


COMMAND_BITS = max(Command).bit_length()
#: The command that writes each memory of a model. Any other memory is for the host to load.
WRITERS = {
    "features": Command.PREPARE,
    "encoder": Command.REGENERATE,
    "calibration": Command.CALIBRATE,
    "class": Command.QUANTIZE,
    "descriptor": Command.STORE_DESCRIPTORS,
    "threshold": Command.SET_THRESHOLD,
}
#: The commands that exist only in a design with that memory.
_OWN_COMMANDS = {
    "features": (Command.PREPARE,),
    "descriptor": (Command.DESCRIBE, Command.STORE_DESCRIPTORS),
    "threshold": (Command.SURVEY, Command.SET_THRESHOLD),
}
ERROR_MEANINGS = {
    Error.SHORT_FRAME: "`tlast` came early. The frame was dropped.",
    Error.LONG_FRAME: "`tlast` came late. The frame was dropped, up to its `tlast`.",
    Error.LABEL: "A training window's class or domain was out of range. The frame was dropped.",
    Error.COMMAND: "A command was unknown, lacked what it needs, or would spoil the model. It was ignored.",
    Error.ACCESS: "An access had no such register or memory word, or wrote part of a word. It was ignored.",
    Error.BUSY: "A write (other than to ERRORS) or a read of DATA came while busy. It was ignored.",
}
COMMAND_MEANINGS = {
    Command.CLASSIFY: "Each window gives a result frame. This is the state after reset.",
    Command.TRACE: "As CLASSIFY, and each frame opens with the window's features and hypervector.",
    Command.SUM: f"Opens a calibration. Send 2^k windows, at most {SAMPLE_WINDOWS}.",
    Command.DEVIATE: "After SUM, takes the centres. Send the same windows again.",
    Command.PREPARE: "After DEVIATE, writes the `features` memory (`rbf`).",
    Command.CALIBRATE: "After DEVIATE, writes the `calibration` memory.*",
    Command.REGENERATE: "Draws bases from SEED for generation ARGUMENT, and zeroes their columns.*",
    Command.BUNDLE: "Each window joins its class in its domain's model, at step ARGUMENT.*",
    Command.TRAIN: "Each window takes the OnlineHD update, at rate ARGUMENT.",
    Command.REGRESS: "Zeroes the domain models. Each window takes accord's least-mean-squares update.",
    Command.NORMALISE: "Normalises every class of every domain's model.*",
    Command.RANK_VARIANCE: "Marks in `selection` the ARGUMENT dimensions that vary most between domains.",
    Command.RANK_DISAGREEMENT: "The same, for those on which the domains agree least.",
    Command.ENSEMBLE: "Forms the ensemble, with the weights in `sizes`.",
    Command.QUANTIZE: "Writes the `class` memory.",
    Command.DESCRIBE: "Zeroes SMORE's descriptor sums. Each window joins its domain's, at step ARGUMENT.",
    Command.STORE_DESCRIPTORS: "After DESCRIBE, writes the `descriptor` memory.",
    Command.SURVEY: f"Notes each window's highest similarity, for at most {SAMPLE_WINDOWS} windows (SMORE).",
    Command.SET_THRESHOLD: "After SURVEY, writes the `threshold` that flags at most ARGUMENT of them.",
    Command.UNLOCK: "Gives up the present model, so that PREPARE, REGENERATE and CALIBRATE may change it.",
}
#: The value of MEMORY for each memory is its place here. A design's further memories follow, in their order.
MEMORIES = (
    *("encoder", "features", "calibration", "class", "descriptor", "threshold"),
    *("accumulators", "selection", "sizes"),
)


class Region(NamedTuple):
    """A memory as the host sees it: `rows` of `columns` 32-bit words."""

    number: int
    rows: int
    columns: int


def registers(hardware: Hardware) -> list[Register]:
    """The registers of a build."""
    return [r for r in Register if hardware.learning or r.offset < Register.ARGUMENT.offset]


def commands(config: Config, hardware: Hardware) -> list[Command]:
    """The commands that a build knows."""
    if not hardware.learning:
        return [Command.CLASSIFY, Command.TRACE]
    absent = {
        command for name, own in _OWN_COMMANDS.items() if name not in config.memories for command in own
    }
    return [command for command in Command if command not in absent]


def accumulator_rows(config: Config) -> dict[str, range]:
    """Which rows of `accumulators` hold the domain models (class m of model k at k M + m), and the rest."""
    models = config.domains * config.classes
    ensemble = models + config.classes
    return {
        "models": range(models),
        "ensemble": range(models, ensemble),
        "descriptors": range(ensemble, ensemble + config.domains * ("descriptor" in config.memories)),
    }


def regions(config: Config, hardware: Hardware) -> dict[str, Region]:
    """The memories of a build."""
    shapes = {name: (layout.rows, ceil_div(layout.row_bits, 32)) for name, layout in config.memories.items()}
    if hardware.learning:
        shapes["accumulators"] = accumulator_rows(config)["descriptors"].stop, config.dim
        shapes |= {"selection": (1, config.dim), "sizes": (1, config.domains)}
    numbered = [*MEMORIES, *(name for name in shapes if name not in MEMORIES)]
    return {name: Region(numbered.index(name), *shape) for name, shape in shapes.items()}


def checksum(config: Config, hardware: Hardware) -> int:
    """The value of BUILD. Cores that share it take the same words and give the same results, at any lanes."""
    settings = {field.name: getattr(config, field.name) for field in fields(Design)}
    settings |= {part.kind: [part.name, asdict(part)] for part in (config.encoder, config.head)}
    settings["front_end"] = asdict(config.front_end)
    settings |= {"score_bits": config.scoring, "samples_per_beat": hardware.samples_per_beat}
    if not config.decides:
        del settings["decides"]
    if config.protect == "none":
        del settings["word_bits"]
    if hardware.learning:
        settings |= {name: getattr(config, name) for name in LEARNED_WITH}
    # Reading every number back as a float makes 4 the same as 4.0.
    numbers = json.loads(json.dumps(settings, default=float), parse_int=float)
    return zlib.crc32(json.dumps(numbers, sort_keys=True).encode())
