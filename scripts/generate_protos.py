"""Generates `posewire_client.v1` from `protos/`. With --check, fails if the committed code differs."""

import re
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TARGET = ROOT / "clients/python/posewire_client/v1"


def generate() -> dict[str, str]:
    """Each generated file's text, by name."""
    protos = sorted(str(path) for path in (ROOT / "protos").rglob("*.proto"))
    plugins = Path(sysconfig.get_path("scripts"))
    with tempfile.TemporaryDirectory() as folder:
        options = [f"--{kind}_out={folder}" for kind in ("python", "mypy")]
        options.append(f"--plugin=protoc-gen-mypy={plugins / 'protoc-gen-mypy'}")
        protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{ROOT / 'protos'}"]
        subprocess.run([*protoc, *options, *protos], check=True)
        services = [proto for proto in protos if proto.endswith("_service.proto")]
        options = [f"--{kind}_out={folder}" for kind in ("grpc_python", "mypy_grpc")]
        options.append(f"--plugin=protoc-gen-mypy_grpc={plugins / 'protoc-gen-mypy_grpc'}")
        subprocess.run([*protoc, *options, *services], check=True)
        files = {path.name: path.read_text() for path in Path(folder).rglob("*.py*")}
    # protoc names Python modules after the proto package, but the client must import without `posewire`.
    module = re.compile(r"(?<=from )posewire\.v1(?= import)|posewire\.v1(?=\.\w+_pb2)")
    return {"__init__.py": ""} | {name: module.sub("posewire_client.v1", text) for name, text in files.items()}


def main() -> None:
    files = generate()
    committed = {path.name: path.read_text() for path in TARGET.glob("*.py*")}
    if "--check" in sys.argv:
        sys.exit(None if files == committed else "the generated code is out of date: run `make protos`")
    TARGET.mkdir(exist_ok=True)
    for name in committed.keys() - files.keys():
        (TARGET / name).unlink()
    for name, text in files.items():
        (TARGET / name).write_text(text)


if __name__ == "__main__":
    main()
