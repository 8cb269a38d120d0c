"""Runs the `posewire` command as a user does."""

import re
import subprocess
import sys
from contextlib import contextmanager

from posewire.formats.jsonl import write_frame

COMMAND = [sys.executable, "-m", "posewire"]


def posewire(*arguments, cwd=None, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, cwd=cwd, **options)


def succeeds(*arguments, **options):
    result = posewire(*arguments, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def summary(stdout):
    """The counts that `run` and `demo` print."""
    return {
        name.lower(): int(count.replace(",", ""))
        for name, count in re.findall(r"^(Frames|Visits|Signals|Incidents) +([\d,]+)", stdout, re.M)
    }


@contextmanager
def serving(*arguments):
    """Gives the process and its gRPC address."""
    command = [*COMMAND, *map(str, arguments), "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process, next(line.split()[-1] for line in process.stderr if line.startswith("Serving gRPC"))
        finally:
            process.kill()


def pose_file(path, recording):
    with path.open("wb") as file:
        for frame in recording.frames:
            write_frame(file, recording.camera, frame)
    return path
