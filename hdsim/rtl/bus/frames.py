"""What travels on the core's buses, as arrays: frames of samples, frames of results and memory words."""

from typing import NamedTuple

import numpy as np

from hdsim.model.config import COSINE_BITS, Config
from hdsim.rtl.hardware import Hardware

ELEMENT_SLOT = 8  #: A traced word is its raw value times 2^8, plus its element's low 8 bits.
TAG_SLOT = 8  #: `tuser` is the domain times 2^8, plus the class.
#: The parts of a result frame's last word, as masks.
VERDICT_CLASS, VERDICT_OOD, VERDICT_BAD = (1 << TAG_SLOT) - 1, 1 << TAG_SLOT, 2 << TAG_SLOT


class Results(NamedTuple):
    """What the core reported, one row a window. `stages` holds traced values in the order computed.

    A result is `bad` if it came from a word that protection could not correct, or from an unfinished model.
    """

    labels: np.ndarray
    scores: np.ndarray
    similarities: np.ndarray | None
    ood: np.ndarray | None
    stages: dict[str, np.ndarray]
    bad: np.ndarray


def sample_slot(config: Config) -> int:
    """The bits that each sample takes in `s_axis_tdata`."""
    return 8 if config.input_bits <= 8 else 16


def sample_frames(config: Config, hardware: Hardware, samples: np.ndarray) -> np.ndarray:
    """Integer windows (windows, channels, samples) as (windows, beats, bytes of `tdata`, lowest first)."""
    padded = hardware.beats(config) * hardware.samples_per_beat
    slots = np.zeros((len(samples), config.channels, padded), f"<i{sample_slot(config) // 8}")
    slots[:, :, : config.samples] = samples
    return slots.view(np.uint8).reshape(len(samples), config.channels * hardware.beats(config), -1)


def word_bits(config: Config) -> int:
    """The signed width that holds any word of a result frame."""
    centres = [
        field.bits for layout in config.memories.values() for field in layout.fields if field.name == "centre"
    ]
    return max(max(centres) + ELEMENT_SLOT, config.scoring.bits, COSINE_BITS + 1)


def result_bits(config: Config) -> int:
    """The width of `m_axis_tdata`."""
    return 32 if word_bits(config) <= 32 else 64


def result_words(config: Config, *, trace: bool = False) -> int:
    """The length of a result frame."""
    features = config.memories["features"].rows if "features" in config.memories else 0
    return (features + config.dim) * trace + config.classes + config.domains * config.adaptive + 1


def parse_results(config: Config, words: np.ndarray) -> Results:
    """Split result frames, given as signed (windows, words), whether traced or not."""
    traced, scores, similarities, verdict = np.split(
        words, [-result_words(config), config.classes - result_words(config), -1], axis=1
    )
    stages: dict[str, np.ndarray] = {}
    for raw, scaled, part in (
        ("raw feature", "feature", traced[:, : -config.dim]),
        ("raw", "element", traced[:, -config.dim :]),
    ):
        if part.size:
            stages |= {raw: part >> ELEMENT_SLOT, scaled: part.astype(np.int8)}
    # A bit that should be 0 stays in the label, where a comparison will see it.
    flags = VERDICT_BAD | VERDICT_OOD * config.adaptive
    labels, ood, bad = (verdict[:, 0] & mask for mask in (~flags, VERDICT_OOD, VERDICT_BAD))
    if config.adaptive:
        return Results(labels, scores, similarities, ood != 0, stages, bad != 0)
    return Results(labels, scores, None, None, stages, bad != 0)


def image_words(image: np.ndarray) -> np.ndarray:
    """A memory image (rows, bits) as the (rows, columns) words that DATA takes."""
    padded = np.pad(image.astype(np.uint8), ((0, 0), (0, -image.shape[1] % 32)))
    return np.ascontiguousarray(np.packbits(padded, axis=1, bitorder="little")).view("<u4")


def words_image(words: np.ndarray, row_bits: int) -> np.ndarray:
    """The inverse of `image_words`."""
    return np.unpackbits(words.astype("<u4").view(np.uint8), axis=1, count=row_bits, bitorder="little")
