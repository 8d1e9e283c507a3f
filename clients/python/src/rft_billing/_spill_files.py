"""The files of a spill. The Node reporter names and seals its own in the same way, so either can send the other's."""

import contextlib
import os
import re
import secrets
import time

# A writer's file, with a second part once it is sealed. Nothing else in the folder is touched.
_FILE_NAME = re.compile(r"unsent-\d+-[0-9a-f]+(\.[0-9a-f]+)?\.jsonl")
_SEALED = re.compile(r"\.[0-9a-f]+\.jsonl$")


def new_file_in(folder: str) -> str:
    return os.path.join(folder, f"unsent-{time.time_ns() // 10**6}-{secrets.token_hex(6)}.jsonl")


def files_in(folder: str) -> list[str]:
    """By name, which puts a writer's sealed files before the one that it appends to."""
    try:
        names = os.listdir(folder)
    except OSError:
        # A broken folder must not keep what is in memory from being sent. Writing to it warns.
        return []
    return [os.path.join(folder, name) for name in sorted(names) if _FILE_NAME.fullmatch(name)]


def seal(path: str) -> str:
    """Renames a file, so that its writer starts another and this one can be sent and removed."""
    if _SEALED.search(path):
        return path
    sealed = f"{path.removesuffix('.jsonl')}.{time.time_ns() // 10**6}{secrets.token_hex(4)}.jsonl"
    with contextlib.suppress(FileNotFoundError):
        os.rename(path, sealed)
    return sealed


def append_to(path: str, data: bytes) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666)
    try:
        while data:
            data = data[os.write(descriptor, data) :]
    finally:
        os.close(descriptor)


def sync_file(path: str) -> bool:
    """False if the file is gone."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except FileNotFoundError:
        return False
    try:
        os.fsync(descriptor)
        return True
    finally:
        os.close(descriptor)
