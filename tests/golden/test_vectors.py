import json
from pathlib import Path

import numpy as np
import pytest

from hdsim import make_model

FOLDER = Path(__file__).parents[2] / "golden" / "vectors"
VECTORS = sorted(set(FOLDER.glob("*.json")) - set(FOLDER.glob("data*.json")))


def run(settings):
    data = json.loads((FOLDER / ("data-triples.json" if "triples" in settings else "data.json")).read_text())
    model = make_model(**settings).fit(data["X"], data["y"], data["domains"])
    scaling = model.model_.scaling._asdict()
    return {
        "settings": settings,
        "updates": [entry["updates"] for entry in model.history_],
        **{name: [f"{word:08x}" for word in values.view(np.uint32)] for name, values in scaling.items()},
        "images": {
            name: [f"{int(''.join(map(str, row[::-1])), 2):x}" for row in image]
            for name, image in model.model_.images().items()
        },
        "trace": {stage: values.tolist() for stage, values in model.trace(data["queries"]).items()},
    }


@pytest.mark.parametrize("path", VECTORS, ids=lambda path: path.stem)
def test_frozen_vector(path):
    frozen = json.loads(path.read_text())
    assert run(frozen["settings"]) == frozen


def test_every_method_and_encoder_is_frozen():
    settings = [json.loads(path.read_text())["settings"] for path in VECTORS]
    assert {each["method"] for each in settings} == {"accord", "baseline", "domino", "smore"}
    assert {each["encoder"] for each in settings} == {"ngram", "rbf", "taps", "contrast"}


if __name__ == "__main__":
    for path in VECTORS:
        result = run(json.loads(path.read_text())["settings"])
        lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in result.items())
        path.write_text("{\n" + ",\n".join(lines) + "\n}\n")
