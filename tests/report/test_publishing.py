from pathlib import Path

import pytest

from analysis.report.render.publishing import MANIFEST, publish


def folder(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content)
    return root


def contents(root):
    files = (path for path in root.rglob("*") if path.is_file() and path.name != MANIFEST)
    return {path.relative_to(root).as_posix(): path.read_text() for path in files}


def test_only_riskbooks_own_files_are_replaced(tmp_path):
    out = folder(tmp_path / "out", {"notes.txt": "mine", "tables/mine.csv": "mine"})
    publish(folder(tmp_path / "a", {"index.html": "a", "tables/old.csv": "a", "x/y": "a"}), out)
    publish(folder(tmp_path / "b", {"index.html": "b"}), out)
    assert contents(out) == {"notes.txt": "mine", "tables/mine.csv": "mine", "index.html": "b"}
    assert not (out / "x").exists()


@pytest.mark.parametrize("mine", ["index.html", "tables"])
def test_a_users_file_in_the_way_stops_everything(tmp_path, mine):
    out = folder(tmp_path / "out", {mine: "mine"})
    with pytest.raises(ValueError, match="not written by riskbook"):
        publish(folder(tmp_path / "a", {"index.html": "a", "tables/t.csv": "a"}), out)
    assert contents(out) == {mine: "mine"}


def test_a_failure_part_way_leaves_the_previous_report_whole(tmp_path, monkeypatch):
    out, before = tmp_path / "out", {"index.html": "a", "other.html": "a"}
    publish(folder(tmp_path / "a", before), out)
    replace = Path.replace

    def failing(source, target):
        if target.name == "extra.html":
            raise OSError("disk full")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", failing)
    with pytest.raises(OSError, match="disk full"):
        publish(folder(tmp_path / "b", {"index.html": "b", "extra.html": "b"}), out)
    assert contents(out) == before


@pytest.mark.parametrize("content", ["", "3", "[3]"])
def test_a_damaged_manifest_is_named(tmp_path, content):
    out = folder(tmp_path / "out", {MANIFEST: content})
    with pytest.raises(ValueError, match="is damaged"):
        publish(folder(tmp_path / "a", {"index.html": "a"}), out)
