"""TLS, SCRAM and client certificates on a real broker."""

import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from posewire.core.packing import pack
from posewire.core.settings import CameraSettings
from posewire.runtime.clients import GateClient
from posewire_client.v1.store_service_pb2 import ListCamerasRequest
from scripts.rig.deployment import Deployment, toml
from scripts.rig.processes import free_port, wait_until
from scripts.rig.servers import Kafka
from tests.commands import posewire
from tests.streams import film, person

PASSWORD = "a@b:/#%21"


def certify(folder, name, *options):
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", f"{name}.key"]
    command = ["openssl", "req", "-x509", *key, "-out", f"{name}.pem", "-subj", f"/CN={name}", "-days", "2", *options]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


@pytest.fixture(scope="module")
def secure(start_server, tmp_path_factory):
    folder, ports = tmp_path_factory.mktemp("secure"), {"SSL": free_port(), "SASL_SSL": free_port()}
    signed = ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"]
    for name in ("ca", "stranger"):
        certify(folder, name, "-addext", "keyUsage=keyCertSign")
    certify(folder, "broker", *signed, "-addext", "subjectAltName=IP:127.0.0.1")
    certify(folder, "client", *signed)
    (folder / "keystore.pem").write_text((folder / "broker.key").read_text() + (folder / "broker.pem").read_text())
    (folder / "password").write_text(PASSWORD + "\n")
    settings = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": folder / "keystore.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": folder / "ca.pem",
        "listener.name.ssl.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": "SCRAM-SHA-512,SCRAM-SHA-256",
    }
    users = []
    for bits in (256, 512):
        module = "org.apache.kafka.common.security.scram.ScramLoginModule required;"
        settings[f"listener.name.sasl_ssl.scram-sha-{bits}.sasl.jaas.config"] = module
        users += ["--add-scram", f"SCRAM-SHA-{bits}=[name=posewire,password={PASSWORD}]"]
    trusting = {"ca_file": str(folder / "ca.pem"), "partitions": 1}
    with start_server(Kafka, folder, listeners=ports, settings=settings, formatting=users):
        yield SimpleNamespace(
            folder=folder,
            scram=trusting
            | {
                "brokers": [f"127.0.0.1:{ports['SASL_SSL']}"],
                "username": "posewire",
                "password_file": str(folder / "password"),
            },
            certificate=trusting
            | {
                "brokers": [f"127.0.0.1:{ports['SSL']}"],
                "certificate_file": str(folder / "client.pem"),
                "key_file": str(folder / "client.key"),
            },
        )


@pytest.mark.parametrize("way", ["scram", "certificate"])
def test_poses_reach_the_store_over_a_secured_broker(secure, postgres, tmp_path, way):
    options = getattr(secure, way) | {"prefix": f"{way}."}
    with Deployment(tmp_path, postgres.create(way), {"shop": {"aisle": CameraSettings()}}, options) as stack:
        GateClient(stack.gates["shop"].address, 10, threading.Event()).take(
            list(pack(film(lambda _: [person()], 2), "shop"))
        )
        wait_until(lambda: stack.store.call(ListCamerasRequest()).cameras[0].frames == 30, "the rows")
    assert not any(PASSWORD in log.read_text() for log in tmp_path.glob("*.log"))


def test_wrong_credentials_or_an_untrusted_broker_get_one_line_without_the_password(secure, tmp_path):
    def without(options, *keys):
        return {key: value for key, value in options.items() if key not in keys}

    stranger = str(secure.folder / "stranger.pem")
    cases = [
        secure.scram | {"mechanism": "SCRAM-SHA-256", "prefix": "sound."},
        without(secure.scram, "password_file") | {"password": "hunter2"},
        secure.scram | {"ca_file": stranger},
        secure.scram | {"brokers": [secure.scram["brokers"][0].replace("127.0.0.1", "localhost")]},
        without(secure.certificate, "certificate_file", "key_file"),
        secure.certificate | {"certificate_file": stranger, "key_file": stranger.replace(".pem", ".key")},
    ]

    def attempt(index):
        (tmp_path / f"{index}.toml").write_text(toml({"kafka": cases[index]}))
        return posewire("topics", "--config", tmp_path / f"{index}.toml")

    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(attempt, range(len(cases))))
    assert [(result.returncode, len(result.stderr.splitlines())) for result in results] == [(0, 0)] + [(2, 1)] * 5
    assert not any("hunter2" in result.stderr or PASSWORD in result.stderr for result in results)
