"""An export never costs the user a file."""

import json
import subprocess
import sys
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


def test_read_only_and_misnamed_files_are_refused(tmp_path):
    write_folder(tmp_path, OLD)
    (tmp_path / "images/a.hex").chmod(0o444)
    before = snapshot(tmp_path)
    with pytest.raises(InputError, match=r"a\.hex is read-only"):
        write_folder(tmp_path, NEW)
    with pytest.raises(InputError, match="inside the folder"):
        write_folder(tmp_path / "images", {"../escaped": ""})
    assert snapshot(tmp_path) == before


def test_a_file_system_without_links_takes_a_bundle(tmp_path, monkeypatch):
    def unsupported(*arguments):
        raise PermissionError

    write_folder(tmp_path / "wanted", NEW)
    monkeypatch.setattr(Path, "symlink_to", unsupported)
    for files in (OLD, NEW):
        write_folder(tmp_path / "bundle", files)
    assert snapshot(tmp_path / "bundle") == snapshot(tmp_path / "wanted")


# Stops an export before its first change to the disk, another before its second, and so on to the end.
STOPPED = """
import itertools, os, signal, sys
from pathlib import Path
from hdsim.export.folder import write_folder

def stop(event, arguments):
    global left
    if event in ("open", "os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.symlink"):
        if (left := left - 1) == -1:
            {stop}

for step in itertools.count():
    folder = Path(str(step), "bundle")
    if {old}:
        write_folder(folder, {old})
    if not os.fork():
        left = step
        sys.addaudithook(stop)
        try:
            write_folder(folder, {new})
        finally:
            os._exit(int(left < 0))
    if not os.wait()[1]:
        break
"""


@pytest.mark.parametrize("old", [OLD, {}], ids=["again", "first"])
@pytest.mark.parametrize("stop", ["os.kill(os.getpid(), signal.SIGKILL)", "raise KeyboardInterrupt"])
def test_an_export_stopped_at_any_step_leaves_the_old_bundle_or_the_new(tmp_path, old, stop):
    def bundle(folder):
        return {name: text for name, text in snapshot(folder).items() if text and name[0] != "."}

    write_folder(tmp_path / "new", NEW)
    if old:
        write_folder(tmp_path / "old", old)
    outcomes = [bundle(tmp_path / "old"), bundle(tmp_path / "new")]
    subprocess.run(
        [sys.executable, "-c", STOPPED.format(old=old, new=NEW, stop=stop)], cwd=tmp_path, check=True
    )
    steps = max(int(path.name) for path in tmp_path.glob("[0-9]*"))
    folders = [tmp_path / str(step) / "bundle" for step in range(steps + 1)]
    assert {outcomes.index(bundle(folder)) for folder in folders} == {0, 1}
    for folder in folders:
        write_folder(folder, NEW)
        assert snapshot(folder) == snapshot(tmp_path / "new")
        assert not any(path.is_symlink() for path in folder.rglob("*"))
