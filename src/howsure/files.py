"""Writing an output file whole or not at all."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from howsure.errors import InputError, quoted

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class NamedFile:
    """A file that results and messages call by another name, as for an upload."""

    path: Path
    shown_as: str

    def __fspath__(self) -> str:
        return os.fspath(self.path)


def shown_name(path: PathLike) -> str:
    return path.shown_as if isinstance(path, NamedFile) else os.fsdecode(path)


def checked_output(path: PathLike, kinds: Collection[str], inputs: Iterable[Path] = ()) -> Path:
    """`path`, once it is known to end in one of `kinds`, to have a folder, and to be no input."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"{quoted(path)} is not a file name. Give one, such as 'result.csv'.")
    name = quoted(os.fspath(path))
    try:
        target = Path(path).expanduser()
        if target.suffix.lower().lstrip(".") not in kinds:
            endings = ", ".join(f".{kind}" for kind in kinds)
            raise InputError(f"Cannot write {name}: the name must end in one of {endings}.")
        if not target.parent.is_dir():
            raise InputError(f"Cannot write {name}: its folder does not exist. Create it first.")
        if target.exists() and not target.is_file():
            raise InputError(f"Cannot write {name}: it is not an ordinary file. Pick another name.")
        if target.exists() and any(each.exists() and target.samefile(each) for each in inputs):
            raise InputError(f"Will not write {name}: it is an input. Pick another name.")
        # A link keeps pointing at the new contents.
        target = target.resolve()
        # Only trying tells whether a folder can be written to. On Windows, `tempfile` would take
        # a refusal for a clash of names and try again without end.
        probe = _draft_for(target)
        probe.touch()
        probe.unlink()
        return target
    except InputError:
        raise
    except (OSError, RuntimeError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"Cannot write {name}: {cause}. Pick a place where you can write."
        ) from None


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A draft beside `target` that takes its place only if the block finishes."""
    draft = _draft_for(target)
    try:
        # A private file stays private when it is replaced.
        draft.touch(target.stat().st_mode & 0o777 | 0o200 if target.exists() else 0o666)
        yield draft
        draft.replace(target)
    except OSError as error:
        raise InputError(
            f"Cannot write {quoted(str(target))}: {error.strerror or error}. "
            "Pick a place where you can write."
        ) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def _draft_for(target: Path) -> Path:
    return target.with_name(f".howsure-{os.urandom(6).hex()}{target.suffix}")
