"""Sites and cameras, and how they are doing."""

from sqlalchemy import Engine, func, select

from posewire.core.clock import CLOCK_TOLERANCE_US
from posewire.store.database import transaction
from posewire.store.rows import row_of
from posewire.store.tables import Epoch, Gate, SettingsRevision, table_of
from posewire.store.upserts import upsert
from posewire_client.v1 import site_pb2
from posewire_client.v1.site_pb2 import Camera, GateStatus, Site

_EPOCHS, _GATES, _REVISIONS = table_of(Epoch), table_of(Gate), table_of(SettingsRevision)
_LIVE_US = 10_000_000


def check_in(engine: Engine, status: GateStatus, now_us: int) -> None:
    with transaction(engine) as connection:
        upsert(connection, Gate, [row_of(status, checked_in_us=now_us)])


def list_sites(engine: Engine) -> list[Site]:
    current = select(_REVISIONS.c.site, func.max(_REVISIONS.c.revision)).group_by(_REVISIONS.c.site)
    with transaction(engine) as connection:
        sites = {site: Site(site=site, revision=revision) for site, revision in connection.execute(current)}
        gates = [dict(row) for row in connection.execute(select(_GATES)).mappings()]
    for gate in gates:
        checked_in_us = gate.pop("checked_in_us")
        offset_us = gate["clock_us"] - checked_in_us
        clock = Site(
            checked_in_us=checked_in_us, clock_offset_us=offset_us, clock_is_off=abs(offset_us) > CLOCK_TOLERANCE_US
        )
        sites[gate["site"]].MergeFrom(clock)
        sites[gate["site"]].gate.CopyFrom(GateStatus(**gate))
    return [sites[name] for name in sorted(sites)]


def list_cameras(engine: Engine, site: str, now_us: int) -> list[Camera]:
    epochs = _EPOCHS.c
    newest = select(epochs.site, epochs.camera, func.max(epochs.opened_us).label("opened_us")).group_by(
        epochs.site, epochs.camera
    )
    latest = (newest.where(epochs.site == site) if site else newest).subquery()
    query = select(_EPOCHS).join(
        latest,
        (epochs.site == latest.c.site) & (epochs.camera == latest.c.camera) & (epochs.opened_us == latest.c.opened_us),
    )
    gates = select(_GATES).where(_GATES.c.site == site) if site else select(_GATES)
    with transaction(engine) as connection:
        cameras = {
            (gate.site, name): Camera(site=gate.site, camera=name, health=site_pb2.CAMERA_HEALTH_UNSEEN)
            for gate in connection.execute(gates)
            for name in gate.cameras
        }
        for row in connection.execute(query).mappings():
            recent = (
                site_pb2.CAMERA_HEALTH_LIVE
                if now_us - row["received_us"] < _LIVE_US
                else site_pb2.CAMERA_HEALTH_DELAYED
            )
            fields = {field.name: row[field.name] for field in Camera.DESCRIPTOR.fields if field.name != "health"}
            cameras[row["site"], row["camera"]] = Camera(
                health=site_pb2.CAMERA_HEALTH_OFFLINE if row["ended"] else recent, **fields
            )
    return [cameras[key] for key in sorted(cameras)]
