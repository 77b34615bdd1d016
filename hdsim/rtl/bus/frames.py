"""What travels on the core's buses, as arrays: frames of samples, frames of results and memory words."""

from typing import NamedTuple

import numpy as np

from hdsim.model.arithmetic import Inference
from hdsim.model.design import Design
from hdsim.rtl.hardware import Hardware

ELEMENT_SLOT = 8  #: A traced word is its raw value times 2^8, plus its element's low 8 bits.
TAG_SLOT = 8  #: `tuser` is the domain times 2^8, plus the class.
RESTART = 1  #: For a core that decides, this `tuser` marks a window that does not follow the last.
#: The parts of a result frame's last word, as masks.
VERDICT_CLASS, VERDICT_FLAG, VERDICT_BAD = (1 << TAG_SLOT) - 1, 1 << TAG_SLOT, 2 << TAG_SLOT


class Results(NamedTuple):
    """What the core reported, one row a window. `stages` holds traced values in the order computed.

    `outputs` holds those of the design, and the head's flag.
    A result is `bad` if it came from a word that protection could not correct, or from an unfinished model.
    """

    labels: np.ndarray
    scores: np.ndarray
    outputs: dict[str, np.ndarray]
    stages: dict[str, np.ndarray]
    bad: np.ndarray


def sample_slot(design: Design) -> int:
    """The bits that each sample takes in `s_axis_tdata`."""
    return max(8, 1 << (design.port_bits - 1).bit_length())


def sample_frames(design: Design, hardware: Hardware, samples: np.ndarray) -> np.ndarray:
    """Integer windows (windows, channels, samples) as (windows, beats, bytes of `tdata`, lowest first)."""
    padded = hardware.beats(design) * hardware.samples_per_beat
    slots = np.zeros((len(samples), design.inputs, padded), f"<i{sample_slot(design) // 8}")
    slots[:, :, : design.samples] = samples
    return slots.view(np.uint8).reshape(len(samples), design.inputs * hardware.beats(design), -1)


def word_bits(design: Design) -> int:
    """The signed width that holds any word of a result frame."""
    centres = [
        field.bits for layout in design.memories.values() for field in layout.fields if field.name == "centre"
    ]
    unsigned = [VERDICT_BAD.bit_length(), *(output.bits for output in design.outputs)]
    return max(max(centres) + ELEMENT_SLOT, design.scoring.bits, max(unsigned) + 1)


def result_bits(design: Design) -> int:
    """The width of `m_axis_tdata`."""
    return 32 if word_bits(design) <= 32 else 64


def result_words(design: Design, *, trace: bool = False) -> int:
    """The length of a result frame."""
    traced = design.encoder.features(design) + design.dim
    return traced * trace + design.classes + output_words(design) + 1


def output_words(design: Design) -> int:
    """The words between the scores and the verdict."""
    return sum(output.size for output in design.outputs)


def result_frames(design: Design, inference: Inference) -> np.ndarray:
    """The frames, (windows, words), that a sound core sends for these results."""
    scores, outputs = inference
    verdicts = scores.argmax(axis=1) + (outputs[design.head.flag] * VERDICT_FLAG if design.head.flag else 0)
    between = (outputs[output.name] for output in design.outputs)
    return np.column_stack([scores, *between, verdicts]).astype(np.int64)


def parse_results(design: Design, words: np.ndarray) -> Results:
    """Split result frames, given as signed (windows, words), whether traced or not."""
    head = design.head
    starts = np.cumsum([-result_words(design), design.classes, *(output.size for output in design.outputs)])
    traced, scores, *between, verdict = np.split(words, starts, axis=1)
    outputs = {output.name: values for output, values in zip(design.outputs, between, strict=True)}
    stages: dict[str, np.ndarray] = {}
    for raw, scaled, part in (
        ("raw feature", "feature", traced[:, : -design.dim]),
        ("raw", "element", traced[:, -design.dim :]),
    ):
        if part.size:
            stages |= {raw: part >> ELEMENT_SLOT, scaled: part.astype(np.int8)}
    # A bit that should be 0 stays in the label, where a comparison will see it.
    flags = VERDICT_BAD | (VERDICT_FLAG if head.flag else 0)
    if head.flag:
        outputs[head.flag] = (verdict[:, 0] & VERDICT_FLAG) != 0
    return Results(verdict[:, 0] & ~flags, scores, outputs, stages, (verdict[:, 0] & VERDICT_BAD) != 0)


def image_words(image: np.ndarray) -> np.ndarray:
    """A memory image (rows, bits) as the (rows, columns) words that DATA takes."""
    padded = np.pad(image.astype(np.uint8), ((0, 0), (0, -image.shape[1] % 32)))
    return np.ascontiguousarray(np.packbits(padded, axis=1, bitorder="little")).view("<u4")


def words_image(words: np.ndarray, row_bits: int) -> np.ndarray:
    """The inverse of `image_words`."""
    return np.unpackbits(words.astype("<u4").view(np.uint8), axis=1, count=row_bits, bitorder="little")
