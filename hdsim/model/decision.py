"""The decision stage, as every engine must know it. `golden/DECISION.md` defines its arithmetic."""

from enum import IntEnum

from hdsim.model.heads.spec import Output
from hdsim.model.memory import Field
from hdsim.model.parts import Memory

#: A reading is a sample with more range and precision, enough to tell a quiet sensor from a dead one.
READING_BITS = 24
READING_SAMPLE_BITS = 19  #: The range of the samples takes this many of those bits.
LEVEL_BITS = 16
UNIT_BITS = 14  #: The largest score that a hypervector can have has the level 2 to this power.
BINS, CONFIDENCE_BITS = 64, 16
LAG = 3  #: A window's answer is final this many windows later.


class Reason(IntEnum):
    """Why a window is declined, if it is."""

    ACCEPTED = 0
    UNKNOWN = 1
    DEAD = 2


def memories(inputs: int, classes: int) -> dict[str, Memory]:
    limits = tuple(
        Field(name, READING_BITS, signed=True) for name in ("flat", "stirred", "rest_low", "rest_high")
    )
    levels = Field("usual", LEVEL_BITS, signed=True), Field("bias", LEVEL_BITS, signed=True)
    policy = (
        Field("cap", LEVEL_BITS),
        Field("price", LEVEL_BITS),
        Field("floor", LEVEL_BITS, signed=True),
        Field("origin", LEVEL_BITS, signed=True),
        Field("shift", 4),
    )
    return {
        "sensors": Memory(inputs, limits, "the limits that tell each channel's rest from its failure"),
        "levels": Memory(classes, levels, "each class's usual level, and its bias in the decoder"),
        "confidence": Memory(
            BINS, (Field("chance", CONFIDENCE_BITS),), "the confidence for each strength of evidence"
        ),
        "policy": Memory(1, policy, "when to decline a window, and the price of changing class"),
    }


MEMORIES = tuple(memories(1, 2))


def outputs(classes: int) -> tuple[Output, ...]:
    """`answers` holds a class for the last few windows, oldest first, or `classes` where there is none."""
    return (
        Output("confidence", CONFIDENCE_BITS, 1, "word"),
        Output("reason", max(Reason).bit_length(), 1, "word"),
        Output("answers", classes.bit_length(), LAG + 1, "place"),
    )
