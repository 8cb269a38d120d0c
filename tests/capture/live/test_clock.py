from itertools import accumulate, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from posewire.capture.live.clock import AHEAD_US, BEHIND_US, LEAST_STEP_US, Clock

STEP = 100_000
HOUR = 3_600_000_000
WRAP = 2**32 * 1_000_000 // 90_000
EVEN = [STEP * index for index in range(40)]


def times(stamps, arrivals=EVEN):
    clock = Clock()
    return [clock.time_us(stamp, 77 * HOUR + arrival) for stamp, arrival in zip(stamps, arrivals, strict=True)]


@pytest.mark.parametrize(
    "stamp",
    [
        lambda time: time % (17 * STEP),
        lambda time: time + 5 * HOUR * (time == 9 * STEP),
        lambda time: time - 5 * HOUR * (time == 9 * STEP),
        lambda time: time + 5 * HOUR * (time > 9 * STEP),
        lambda time: (time + WRAP - 12 * STEP) % WRAP,
        lambda time: None if time in (0, 9 * STEP) else time + HOUR,
        lambda time: None,
        lambda time: 0,
    ],
    ids=["restart", "outlier ahead", "outlier behind", "jump", "wrap", "some missing", "none", "stuck"],
)
def test_faulty_stamps_add_and_lose_no_time(stamp):
    assert times(map(stamp, EVEN)) == EVEN


def test_frames_that_the_network_held_up_keep_the_camera_s_spacing():
    assert times(EVEN, [time if time < 5 * STEP else max(time, 35 * STEP) for time in EVEN]) == EVEN


def test_lost_frames_leave_a_gap():
    kept = EVEN[:5] + EVEN[35:]
    assert times(kept, kept) == kept


@given(st.lists(st.integers(5_000, 900_000), max_size=60), st.integers(-(2**50), 2**50), st.randoms())
def test_sound_stamps_are_kept_at_any_rate_whatever_the_jitter(steps, origin, random):
    true = [0, *accumulate(steps)]
    arrivals = list(accumulate((time + random.randrange(300_000) for time in true), max))
    assert times([origin + time for time in true], arrivals) == true


@given(st.lists(st.tuples(st.none() | st.integers(-HOUR, HOUR) | st.integers(0, 3 * STEP), st.integers(0, 50 * STEP))))
def test_time_always_rises_and_stays_near_the_frames_arrival(frames):
    stamps = list(accumulate(step or 0 for step, _ in frames))
    stamps = [None if step is None else stamp for (step, _), stamp in zip(frames, stamps, strict=True)]
    arrivals = list(accumulate(wait for _, wait in frames))
    given_times = times(stamps, arrivals)
    assert all(later - earlier >= LEAST_STEP_US for earlier, later in pairwise(given_times))
    for index, (time, arrival) in enumerate(zip(given_times, arrivals, strict=True)):
        assert -BEHIND_US <= time - (arrival - arrivals[0]) <= AHEAD_US + index * LEAST_STEP_US


@pytest.mark.parametrize("pace", [0.5, 0.999, 1.001, 3])
def test_a_camera_whose_clock_runs_wrong_makes_no_false_dwell(pace):
    arrivals = range(0, HOUR, 2 * STEP)
    assert -BEHIND_US <= times([round(pace * time) for time in arrivals], arrivals)[-1] - arrivals[-1] <= AHEAD_US
