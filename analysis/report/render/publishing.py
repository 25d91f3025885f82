"""Moving a finished book into the folder that the user named, harming nothing there."""

import json
import shutil
import tempfile
from pathlib import Path

MANIFEST = ".riskbook-files.json"


def publish(staged: Path, out: Path) -> None:
    """Replace the files that riskbook wrote in `out` with those in `staged`.

    Any other file stays as it is, and one that is in the way stops the move before it starts. If
    the move fails part way, the previous files are put back.
    """
    new = {path.relative_to(staged).as_posix() for path in staged.rglob("*") if path.is_file()}
    previous = check_destination(out, new)
    out.mkdir(parents=True, exist_ok=True)
    # Copying comes first and stays inside `out`, so that the swap is only renames.
    with tempfile.TemporaryDirectory(dir=out, prefix=".riskbook-") as scratch:
        incoming, outgoing = Path(scratch, "new"), Path(scratch, "old")
        shutil.copytree(staged, incoming)
        (incoming / MANIFEST).write_text(json.dumps(sorted(new), indent=0), encoding="utf-8")
        old = [name for name in [*previous, MANIFEST] if (out / name).is_file()]
        _move_all(
            [(out / name, outgoing / name) for name in old]
            + [(incoming / name, out / name) for name in [MANIFEST, *new]]
        )
    emptied = {folder for name in previous - new for folder in Path(name).parents[:-1]}
    for folder in sorted(emptied, reverse=True):
        if (out / folder).is_dir() and not any((out / folder).iterdir()):
            (out / folder).rmdir()


def check_destination(out: Path, names: set[str]) -> set[str]:
    """Refuse if writing `names` would touch a file of the user's. Returns riskbook's own files."""
    if out.exists() and not out.is_dir():
        raise ValueError(f"{out} is a file. Give --out a folder.")
    ours = _written_before(out)
    for name in sorted(names):
        path = out / name
        taken = path.is_symlink() or path.is_dir() or (path.exists() and name not in ours)
        folders = [out / folder for folder in Path(name).parents[:-1]]
        blocking = [folder for folder in folders if folder.is_symlink() or folder.is_file()]
        if taken or blocking:
            raise ValueError(
                f"{blocking[0] if blocking else path} was not written by riskbook and is in the "
                "way. Move it, or give --out another folder."
            )
    return ours


def _written_before(out: Path) -> set[str]:
    manifest = out / MANIFEST
    if not manifest.exists():
        return set()
    try:
        names = json.loads(manifest.read_bytes())
        return {name for name in names if (out / name).resolve().is_relative_to(out.resolve())}
    except (ValueError, TypeError):
        raise ValueError(f"{manifest} is damaged. Give --out another folder.") from None


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    done: list[tuple[Path, Path]] = []
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            source.replace(target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            target.replace(source)
        raise
