"""Training and prediction time of DOMINO against RSC, and of SMORE against TENT, all at their defaults."""

from functools import partial

import numba
import torch

from benchmarks.common import data_sets, duration, race
from hdsim import make_model
from hdsim.data import splits
from hdsim.report.tables import TextTable, print_table

PAIRS = (("domino", "rsc"), ("smore", "tent"))


def main() -> None:
    torch.set_num_threads(numba.get_num_threads())
    rows = []
    for name, data in data_sets().items():
        _, train, test = splits.folds(data)[-1]
        training, unseen = (data.X[train], data.y[train], data.domains[train]), data.X[test]
        for ours, peer in PAIRS:
            models = {method: make_model(method) for method in (ours, peer)}
            fit = {method: partial(model.fit, *training) for method, model in models.items()}
            fitting = race(fit, turns=2)
            predicting = race({method: partial(model.predict, unseen) for method, model in models.items()})
            rows.append([name, f"{ours} / {peer}"])
            for times in (fitting, predicting):
                rows[-1] += [
                    f"{duration(times[ours])} / {duration(times[peer])}",
                    f"{times[peer] / times[ours]:.1f}x",
                ]
    title = f"HDC against CNNs, the last fold, {numba.get_num_threads()} threads"
    print_table(TextTable(["data", "methods", "fit", "ratio", "predict", "ratio"], rows, title))


if __name__ == "__main__":
    main()
