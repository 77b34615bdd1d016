"""Bundles of Verilog, HLS C++ or a registered format, which stand alone."""

from hdsim.export.bundle import Export, export_model
from hdsim.export.formats import register_format

__all__ = ["Export", "export_model", "register_format"]
