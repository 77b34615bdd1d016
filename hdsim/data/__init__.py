"""Windows of sensor data: readers for the usual sources, and splits for honest testing."""

from hdsim.data.dataset import Dataset
from hdsim.data.load import load_data

__all__ = ["Dataset", "load_data"]
