"""What any input file must be. Imports nothing heavy, so a command can check before it loads the rest."""

from pathlib import Path

from posewire.core.errors import InputError


def check_file(path: Path) -> None:
    """Raise InputError unless it is a regular file with something in it that can be read."""
    try:
        if path.stat().st_size == 0 or not path.is_file():
            raise InputError(f"{path}: {'the file is empty' if path.is_file() else 'not a file'}")
        path.open("rb").close()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
