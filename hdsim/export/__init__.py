"""Bundles of Verilog or HLS C++ that stand alone."""

from hdsim.export.bundle import Export, export_model

__all__ = ["Export", "export_model"]
