from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from posewire.capture.live.tally import Tally
from posewire.capture.live.tray import DEPTH, STALE_US, Epoch, Shot, Tray
from posewire.core.settings import CameraSettings


def play(periods_us, rounds_us):
    """Cameras at steady rates, and rounds that last this long. Gives the epochs, the counts put, and each round."""
    tray, now_us, rounds = Tray(), 0, []
    epochs = [Epoch(str(index), 0, CameraSettings(), Tally()) for index in range(len(periods_us))]
    put = Counter()
    for round_us in rounds_us:
        now_us += round_us
        for epoch, period_us in zip(epochs, periods_us, strict=True):
            while put[epoch] * period_us <= now_us:
                tray.put(Shot(epoch, put[epoch], None, put[epoch] * period_us))
                put[epoch] += 1
        rounds.append((now_us, tray.take(now_us)))
    while rest := tray.take(now_us):
        rounds.append((now_us, rest))
    return epochs, put, rounds


PERIODS = st.lists(st.integers(30_000, 200_000), min_size=1, max_size=6)


@given(PERIODS, st.lists(st.integers(1000, 3_000_000), max_size=30))
def test_every_picture_is_taken_in_order_or_counted_and_none_is_taken_stale(periods_us, rounds_us):
    epochs, put, rounds = play(periods_us, rounds_us)
    for epoch in epochs:
        taken = [shot.sequence for _, shots in rounds for shot in shots if shot.epoch is epoch]
        assert taken == sorted(set(taken))
        assert len(taken) + epoch.tally.dropped_frames == put[epoch]
    assert all(now_us - shot.arrived_us <= STALE_US for now_us, shots in rounds for shot in shots)
    assert len(rounds) < len(rounds_us) + DEPTH


@given(PERIODS, st.lists(st.integers(200_000, 3_000_000), max_size=30))
def test_under_overload_every_camera_gets_the_same_share(periods_us, rounds_us):
    epochs, _, rounds = play(periods_us, rounds_us)
    assert all(Counter(shot.epoch for shot in shots) == Counter(epochs) for _, shots in rounds[: len(rounds_us)])


@given(PERIODS, st.lists(st.integers(1000, 30_000), max_size=100))
def test_nothing_is_dropped_while_the_network_keeps_up(periods_us, rounds_us):
    assert not any(epoch.tally.dropped_frames for epoch in play(periods_us, rounds_us)[0])
