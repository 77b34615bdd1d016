"""An export never costs the user a file."""

import json
from pathlib import Path

import pytest

from hdsim.core.errors import InputError
from hdsim.export.folder import MANIFEST, write_folder

OLD = {"README.md": "old", "images/a.hex": "old a", "images/b.hex": "old b"}
NEW = {"README.md": "new", "images/a.hex": "new a", "vectors/c.hex": "new c"}


def snapshot(folder):
    return {
        path.relative_to(folder).as_posix(): path.is_file() and path.read_text() for path in folder.rglob("*")
    }


def test_a_second_export_replaces_the_first_and_keeps_other_files(tmp_path):
    write_folder(tmp_path, OLD)
    mine = {"notes.txt": "mine", "images/mine.hex": "mine too"}
    for name, text in mine.items():
        (tmp_path / name).write_text(text)
    write_folder(tmp_path, NEW)
    files = {name: text for name, text in snapshot(tmp_path).items() if text and name != MANIFEST}
    assert files == NEW | mine


def test_an_edited_file_that_is_no_longer_needed_stays(tmp_path):
    write_folder(tmp_path, OLD)
    (tmp_path / "images/b.hex").write_text("edited")
    write_folder(tmp_path, NEW)
    assert (tmp_path / "images/b.hex").read_text() == "edited"


@pytest.mark.parametrize("exported", [False, True])
@pytest.mark.parametrize("name", ["README.md", MANIFEST, "vectors"])
def test_a_file_in_the_way_is_refused(tmp_path, exported, name):
    if exported:
        write_folder(tmp_path, OLD)
    (tmp_path / name).write_text("mine")
    before = snapshot(tmp_path)
    with pytest.raises(InputError, match=f"{name}.*choose another folder"):
        write_folder(tmp_path, NEW)
    assert snapshot(tmp_path) == before


def test_a_manifest_cannot_name_files_outside_its_folder(tmp_path):
    write_folder(tmp_path, {"mine.txt": "mine"})
    digest = json.loads((tmp_path / MANIFEST).read_text())["sha256"]["mine.txt"]
    (tmp_path / "bundle").mkdir()
    (tmp_path / "bundle" / MANIFEST).write_text(json.dumps({"sha256": {"../mine.txt": digest}}))
    write_folder(tmp_path / "bundle", NEW)
    assert (tmp_path / "mine.txt").read_text() == "mine"


@pytest.mark.parametrize(("exported", "steps"), [(False, 8), (True, 12)])
@pytest.mark.parametrize("error", [OSError, KeyboardInterrupt])
def test_a_failure_at_any_step_changes_nothing(tmp_path, monkeypatch, exported, steps, error):
    folder = tmp_path / "deep" / "bundle"
    if exported:
        write_folder(folder, OLD)
    before = snapshot(tmp_path)

    def failing(operation):
        def run(*arguments):
            operation(*arguments)
            if next(countdown, None) == 0:
                raise error

        return run

    for name in ("write_bytes", "rename"):
        monkeypatch.setattr(Path, name, failing(getattr(Path, name)))
    for step in range(steps):
        countdown = iter(range(step, -1, -1))
        with pytest.raises(error):
            write_folder(folder, NEW)
        assert snapshot(tmp_path) == before
    countdown = iter(range(steps, -1, -1))
    write_folder(folder, NEW)
    assert (folder / "README.md").read_text() == "new"
