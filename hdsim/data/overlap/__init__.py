"""Finding, from their values alone, which windows were cut from the same samples."""

from hdsim.data.overlap.chains import positions
from hdsim.data.overlap.copies import repeat_notes, shared
from hdsim.data.overlap.timeline import Timeline

__all__ = ["Timeline", "positions", "repeat_notes", "shared"]
