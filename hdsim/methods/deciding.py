"""An HDC estimator's deployed model, and what it answers through its decision stage."""

from typing import cast

import numpy as np

from hdsim.core.errors import InputError
from hdsim.engine.decider import Decider
from hdsim.engine.predictor import Predictor
from hdsim.health.checks import dead_reasons
from hdsim.methods.answers import UNKNOWN, probabilities
from hdsim.methods.estimator import Judge, WindowClassifier, Windows
from hdsim.model.decision import CONFIDENCE_BITS, Reason
from hdsim.model.trained import Model
from hdsim.training.adaptation import Rehearsal
from hdsim.training.decision import DecisionStage


class DecidingClassifier(WindowClassifier):
    """`stage_` is None if the model was trained with `decision=False`, or saved before there was a stage."""

    model_: Model
    stage_: DecisionStage | None
    rehearsal_: Rehearsal

    @property
    def deciding_model_(self) -> Model:
        """`model_` with the memories of the decision stage."""
        if self.stage_ is None:
            raise InputError("the model has no decision stage; train it again, with decision=True")
        return self.stage_.attached(self.model_)

    def predict_proba(self, X: Windows) -> np.ndarray:
        """The chance of each class, (windows, classes). Each window is taken alone, as in `predict`."""
        windows = self._checked(X)
        model = self.deciding_model_
        (scores, outputs), verdicts = self._predictor.decide(
            windows, np.ones(len(windows), bool), Decider(model)
        )
        scale = max(1, int(model.tables["policy"]["cap"][0, 0])) / 2
        chances = cast(DecisionStage, self.stage_).chances_alone()[verdicts.bins] / (1 << CONFIDENCE_BITS)
        return probabilities(outputs["level"], scores.argmax(axis=1), chances, scale)

    def _deploy(self, model: Model) -> None:
        self.model_, self._predictor = model, Predictor(model)

    def _redeploy(self, model: Model) -> None:
        """`_deploy`, for a model with other scores, which the decision stage must follow."""
        self._deploy(model)
        if self.stage_ and self.health_:
            self.stage_ = self.stage_.written(model, self.rehearsal_, self.health_.dead_check)

    def _scores(self, windows: np.ndarray) -> np.ndarray:
        return self._predictor.infer(windows).scores

    @property
    def _smooths(self) -> bool:
        return bool(self.stage_ and self.stage_.tuning.price)

    def _judge(self) -> Judge:
        if self.stage_ is None:
            return super()._judge()
        decider = Decider(self.deciding_model_)

        def judge(windows: np.ndarray, restarts: np.ndarray) -> tuple[np.ndarray, list, list]:
            _, verdicts = self._predictor.decide(windows, restarts, decider)
            reasons = dead_reasons(verdicts.dead, self.channels_)
            for window in np.flatnonzero(verdicts.reason == Reason.UNKNOWN):
                reasons[window] = UNKNOWN
            return verdicts.answers, cast(list, verdicts.chances.tolist()), reasons

        return judge
