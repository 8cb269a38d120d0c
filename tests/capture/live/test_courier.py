"""The courier and its outbox, against the real gate."""

import threading
from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from posewire.capture.live.courier import PATIENCE_SECONDS, Courier
from posewire.capture.live.outbox import CAPACITY_BYTES, Outbox
from posewire.capture.live.tally import Tally
from posewire.capture.live.tray import Epoch
from posewire.capture.live.watch import Seen
from posewire.core.errors import Unavailable
from posewire.core.message import MESSAGE_US, Camera
from posewire.core.recording import Frame
from posewire.core.settings import CameraSettings
from posewire.gate.service import GateService
from posewire.gate.stage import Gate
from tests.streams import ANCHOR_US, SETTINGS, person

CAMERAS = ("aisle", "door")


class Shop:
    """Two cameras that fill a message with each frame, and a gate that can fail."""

    def __init__(self, capacity=CAPACITY_BYTES, known=CAMERAS):
        self.published, self.seconds, self.fault = [], 0, None
        self.gate = GateService(Gate({}), lambda _: 1, lambda *_: SETTINGS, self.published.extend, lambda: ANCHOR_US)
        self.let_through(known)
        self.courier = Courier("shop", self._take, Outbox(capacity), lambda: self.seconds)
        self.filmed, self._epochs, self._ticks = {name: [] for name in CAMERAS}, {}, 0

    def let_through(self, names):
        self.gate.configure({Camera("shop", name): CameraSettings() for name in names})

    def _take(self, batch):
        if self.fault != "away":
            self.gate.take(batch, take_over=True)
        if self.fault:
            raise Unavailable("the gate cannot be reached")

    def film(self, count=1):
        for _ in range(count):
            self._ticks += 1
            now_us = ANCHOR_US + self._ticks * MESSAGE_US
            for name in CAMERAS:
                epoch = self._epochs.setdefault(name, Epoch(name, now_us - MESSAGE_US, CameraSettings(), Tally()))
                self.courier.post([Seen(epoch, Frame(self._ticks, now_us - epoch.anchor_us, 1280, 800, person()))])
                self.filmed[name].append(now_us)

    def disconnect(self):
        self.courier.post([Seen(self._epochs.pop(name), None) for name in list(self._epochs)])

    def settle(self):
        self.fault, self.seconds = None, self.seconds + 2
        while self.courier.send():
            pass

    def times(self, name):
        """Of the frames that passed the gate. An epoch that is sent again from its start replaces itself."""
        latest = {(m.header.epoch, m.header.position): m for m in self.published if m.header.camera == name}
        return [m.header.anchor_us + time for m in latest.values() for time in m.frames["time_us"].tolist()]

    def epochs(self, name):
        return len({message.header.epoch for message in self.published if message.header.camera == name})


def test_an_outage_that_fits_in_memory_loses_nothing_and_keeps_the_epoch():
    shop = Shop()
    shop.film(3)
    shop.settle()
    shop.fault = "away"
    shop.film(400)
    assert not shop.courier.send()
    shop.settle()
    assert (shop.times("door"), shop.epochs("door")) == (shop.filmed["door"], 1)


def test_a_longer_outage_loses_the_oldest_evenly_and_starts_a_new_epoch():
    shop = Shop(capacity=100_000)
    shop.film(3)
    shop.settle()
    shop.film(400)
    shop.settle()
    for name in CAMERAS:
        dropped = shop.courier.outbox.dropped[name]
        assert 365 < dropped < 375
        assert (shop.times(name), shop.epochs(name)) == (shop.filmed[name][:3] + shop.filmed[name][3 + dropped :], 2)


def test_when_the_gate_has_ended_the_epoch_a_new_one_starts_and_nothing_is_lost():
    shop = Shop()
    shop.film(3)
    shop.settle()
    shop.gate.end_silent(0)
    shop.film(3)
    shop.settle()
    assert (shop.times("door"), shop.epochs("door")) == (shop.filmed["door"], 2)


def test_a_camera_that_the_gate_does_not_know_yet_holds_up_no_other_and_loses_nothing():
    shop = Shop(known=["door"])
    for _ in range(5):
        shop.film(2)
        shop.settle()
    assert (shop.times("aisle"), shop.times("door")) == ([], shop.filmed["door"])
    shop.let_through(CAMERAS)
    shop.settle()
    assert (shop.times("aisle"), shop.epochs("aisle")) == (shop.filmed["aisle"], 1)


def test_what_the_gate_goes_on_refusing_is_dropped_and_counted():
    shop = Shop(known=["door"])
    shop.film(5)
    shop.settle()
    shop.seconds += PATIENCE_SECONDS
    shop.settle()
    assert (shop.courier.outbox.dropped, shop.courier.outbox.size) == (Counter(aisle=5), 0)


def test_capture_goes_on_while_a_call_to_the_gate_hangs():
    called, answer, sent = threading.Event(), threading.Event(), []

    def take(batch):
        called.set()
        answer.wait(60)
        sent.extend(batch)

    def rounds():
        epoch = Epoch("door", ANCHOR_US, CameraSettings(), Tally())
        called.wait(60)
        yield from ([Seen(epoch, Frame(index, index * MESSAGE_US, 1280, 800, person()))] for index in range(50))
        assert sent == []
        answer.set()

    Courier("shop", take, Outbox()).carry(rounds())
    assert sum(len(message.frames) for message in sent) == 50


STEPS = st.sampled_from(["film", "film", "burst", "send", "away", "unanswered", "silence", "disconnect", "forget"])


@given(st.lists(STEPS, max_size=40), st.sampled_from([20_000, CAPACITY_BYTES]))
def test_whatever_happens_each_frame_arrives_once_in_order_or_its_message_is_counted(steps, capacity):
    shop = Shop(capacity)
    for step in steps:
        if step in ("film", "burst"):
            shop.film(1 if step == "film" else 9)
        elif step == "silence":
            shop.gate.end_silent(0)
        elif step == "disconnect":
            shop.disconnect()
        else:
            shop.let_through(["door"] if step == "forget" else CAMERAS)
            shop.fault, shop.seconds = step if step in ("away", "unanswered") else None, shop.seconds + 1
            shop.courier.send()
        assert shop.courier.outbox.size <= capacity
    shop.let_through(CAMERAS)
    shop.settle()
    assert shop.courier.outbox.size == 0
    assert all(len(message.frames) for message in shop.published if message.header.position == 0)
    for name in CAMERAS:
        times, dropped = shop.times(name), shop.courier.outbox.dropped[name]
        assert times == sorted(set(times) & set(shop.filmed[name]))
        assert len(shop.filmed[name]) - len(times) <= dropped
        assert not dropped or capacity < CAPACITY_BYTES
