"""Windows of sensor data: readers for the usual sources, and splits for honest testing."""

from hdsim.data.dataset import Dataset
from hdsim.data.load import load_data
from hdsim.data.matching import for_model

__all__ = ["Dataset", "for_model", "load_data"]
