import numpy as np
import pandas as pd
import pytest

from hdsim import BaselineHD, InputError, evaluate, load_data, predict, train


def log(labels=("Walk", "Sit"), subjects=range(1, 7)):
    rng = np.random.default_rng(0)
    rows = [
        (subject, label, level)
        for subject in subjects
        for level, label in enumerate(labels)
        for _ in range(64)
    ]
    frame = pd.DataFrame(rows, columns=["subject", "label", "ax"])
    return frame.assign(ax=frame.ax + rng.normal(0, 0.1, len(frame)), ay=rng.normal(5, 1, len(frame)))


def fitted(frame, holdout=None, **options):
    return train(BaselineHD(dim=128), load_data(frame, window=16, **options), holdout)


def test_channels_are_matched_by_name():
    model, swapped = fitted(log()), log()[["ay", "label", "ax"]]
    assert predict(model, load_data(swapped, window=16)).accuracy == 1
    renamed = swapped.rename(columns={"ax": "p", "ay": "q"})
    named = predict(model, load_data(renamed, schema=model.schema_, channels="p,q"))
    assert named.predictions == predict(model, load_data(swapped, schema=model.schema_)).predictions
    with pytest.raises(InputError, match="lacks the channels 'ax', 'ay'"):
        predict(model, load_data(renamed, window=16))


@pytest.mark.parametrize(
    ("trained", "given", "accuracy"),
    [(("Walk", "Sit"), ("walk", "SIT"), 1), (("01", "rest"), ("01",), 1), (("1", "2"), ("1", "lie"), 0.5)],
)
def test_labels_take_the_models_spelling(trained, given, accuracy):
    result = predict(fitted(log(trained)), load_data(log(given), window=16))
    assert result.accuracy == accuracy
    assert any("does not know" in note for note in result.notes) == (accuracy < 1)


def test_a_domain_number_keeps_meaning_the_same_people():
    model = fitted(log(), holdout=3, groups=3)
    again = load_data(log(subjects=[3, 5, 6, 9]), schema=model.schema_)
    assert again.describe()["domains"] == {"2": 15, "3": 30, "subject 9": 15}
    assert len(predict(model, again, holdout=3).predictions) == 30


def test_a_numeric_copy_of_the_label_is_no_sensor():
    frame = log().assign(kind=lambda f: (f.label == "Sit") * 7, packetNo=lambda f: f.index)
    data = load_data(frame.drop(columns="ax"), window=16)
    assert data.channels == ("ay",)
    assert evaluate(BaselineHD(dim=64), data).accuracy < 0.8
    assert load_data(frame, window=16, channels="ay,kind").channels == ("ay", "kind")


def test_the_only_domain_cannot_be_held_out():
    with pytest.raises(InputError, match="none is left to train on"):
        fitted(log(subjects=[1]), holdout=1)
