"""Fault campaigns on the bits that the hardware stores."""

from hdsim.faults.campaign import run_campaign
from hdsim.faults.plan import Plan
from hdsim.faults.replay import trial_images
from hdsim.faults.result import Campaign, Row

__all__ = ["Campaign", "Plan", "Row", "run_campaign", "trial_images"]
