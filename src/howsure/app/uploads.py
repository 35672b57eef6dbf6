"""Visitors' files. Each is known by a secret token, and outlives the page that sent it."""

import asyncio
import gzip
import re
import secrets
import tempfile
import zipfile
import zlib
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from howsure.errors import InputError, quoted
from howsure.files import NamedFile

MAX_BYTES = 50 * 10**6
MAX_UNPACKED_BYTES = 200 * 10**6
MAX_BYTES_OF_ALL = 2 * 10**9
_LEAST_BYTES = 10**5
"""What a file counts for at least, so that the number of files has a limit too."""
KEPT_SECONDS = 600
"""How long a file waits for a reload, or for another page, once no open page uses it."""

_THE_MOST = "the most that the app takes. The command line takes more."
TOO_LARGE = f"The file is over {MAX_BYTES // 10**6} MB, {_THE_MOST}"
_NOT_TABLES = b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"%PDF-", b"RIFF", b"II*\x00", b"MM\x00*"


@dataclass
class _Upload:
    folder: tempfile.TemporaryDirectory[str]
    path: Path
    size: int = 0
    pages: int = 0
    expiry: asyncio.TimerHandle | None = None


_UPLOADS: dict[str, _Upload] = {}


async def receive(name: str, chunks: AsyncIterator[bytes]) -> str:
    """Store a file, and return its token."""
    folder = tempfile.TemporaryDirectory(prefix="howsure-", ignore_cleanup_errors=True)
    token, upload = secrets.token_urlsafe(), _Upload(folder, Path(folder.name, _plain(name)))
    _UPLOADS[token] = upload
    try:
        with upload.path.open("wb") as saved:
            async for chunk in chunks:
                upload.size += len(chunk)
                if upload.size > MAX_BYTES:
                    raise InputError(TOO_LARGE)
                used = sum(max(each.size, _LEAST_BYTES) for each in _UPLOADS.values())
                if used > MAX_BYTES_OF_ALL:
                    raise InputError("The app has no room for more files now. Try again later.")
                saved.write(chunk)
    except BaseException:
        delete(token)
        raise
    hold({name: token}, 0)
    return token


def named(tokens: Mapping[str, str]) -> dict[str, NamedFile]:
    """The files that are still here, from their tokens by name."""
    here = ((name, _UPLOADS.get(token)) for name, token in tokens.items())
    return {name: NamedFile(upload.path, name) for name, upload in here if upload}


def hold(tokens: Mapping[str, str], pages: int) -> None:
    """Count one open page more, or one fewer, as using these files."""
    for token in tokens.values():
        if upload := _UPLOADS.get(token):
            upload.pages += pages
            if upload.expiry:
                upload.expiry.cancel()
            if not upload.pages:
                upload.expiry = asyncio.get_running_loop().call_later(KEPT_SECONDS, delete, token)


def delete(token: str) -> None:
    if upload := _UPLOADS.pop(token, None):
        upload.folder.cleanup()


def as_one(files: Sequence[NamedFile], folder: Path) -> NamedFile:
    """Several files as one source: a pattern that matches them all, in a new `folder`."""
    folder.mkdir(exist_ok=True)
    for file in files:
        place = folder / _plain(file.shown_as)
        while place.exists():
            place = place.with_name(f"{place.stem}_{place.suffix}")
        place.hardlink_to(file.path)
    return NamedFile(folder / "*", f"*{files[0].path.suffix}")


def _plain(name: str) -> str:
    """Some readers go by a file's name, so it is kept, but only as plain letters."""
    return re.sub(r"[^\w.-]", "_", name, flags=re.ASCII)[-150:].strip(".") or "upload"


@lru_cache(64)
def check_contents(file: NamedFile) -> None:
    """Refuse a picture, and a small file that would fill the disk once unpacked."""
    name, size = quoted(file.shown_as), 0
    try:
        with file.path.open("rb") as contents:
            start = contents.read(8)
        if start.startswith(b"\x1f\x8b"):
            with gzip.open(file.path) as unpacked:
                if unpacked.read(4).startswith((b"PK\x03\x04", b"\x1f\x8b")):
                    raise InputError(f"{name} is packed twice. Unpack it first.")
                size = unpacked.seek(MAX_UNPACKED_BYTES + 1)
        elif start.startswith(b"PK\x03\x04"):
            with zipfile.ZipFile(file.path) as archive:
                size = sum(member.file_size for member in archive.infolist())
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile):
        raise InputError(f"{name} is damaged or cut short. Save it again.") from None
    if start.startswith(_NOT_TABLES):
        raise InputError(f"{name} is a picture or a document, not a table. Choose a file of rows.")
    if size > MAX_UNPACKED_BYTES:
        raise InputError(f"{name} unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB, {_THE_MOST}")
