"""The training schedules, as scikit-learn estimators."""
