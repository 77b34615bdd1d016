"""The experiments of the DOMINO and SMORE papers."""

from hdsim.studies.papers.catalogue import STUDIES
from hdsim.studies.papers.result import StudyResult
from hdsim.studies.papers.run import run_studies, run_study

__all__ = ["STUDIES", "StudyResult", "run_studies", "run_study"]
