"""Follow one window through every stage of the golden model, beside the same model in float."""

import numpy as np

from hdsim import Domino, load_data, train

data = load_data("watch")
fixed = train(Domino(dim=128), data, holdout=5)
window = data.X[data.domains == 5][:1]
golden, reference = fixed.trace(window), fixed.with_bits(None).trace(window)
for stage in ("input", "front", "raw", "element"):
    error = np.abs(golden[stage] - reference[stage]).max()
    print(f"{stage:8} {golden[stage].min():6} to {golden[stage].max():5}, at most {error:.2f} from float")
print("class", fixed.classes_[golden["class"]], "saturations", fixed.saturations(window))
