from collections import defaultdict

import numpy as np
import pytest

from posewire.core.errors import InputError
from posewire.core.skeleton import NO_TRACK, SKELETON, Coco
from posewire.core.zones import ZoneKind
from posewire.simulator import NO_NOISE, NOBODY, ActKind, Noise, Role, simulate


def poses(scene):
    """{person: {time_us: skeleton}}."""
    result = defaultdict(dict)
    for frame, people in scene.labelled_frames():
        for person, skeleton in zip(people.tolist(), frame.skeletons, strict=True):
            result[person][frame.time_us] = skeleton
    return result


def last_before(track, time_us):
    return track[max(time for time in track if time <= time_us)]


def within(scene, kind, point):
    """Whether a point in pixels is in a zone of this kind. The shop's zones are convex."""
    for zone in scene.zones:
        corners = np.array(zone.polygon) * (1280, 800) - point[:2]
        turns = corners[:, 0] * np.roll(corners[:, 1], -1) - corners[:, 1] * np.roll(corners[:, 0], -1)
        if zone.kind is kind and ((turns > 0).all() or (turns < 0).all()):
            return True
    return False


def keypoints(scene):
    return [frame.skeletons["keypoints"].tolist() for frame in scene.recording(0).frames]


@pytest.fixture(scope="module")
def long_scene():
    return simulate(1, "aisle-1", 900, fps=5)


@pytest.fixture(scope="module")
def clean_and_noisy():
    return [poses(simulate(4, "a", 600, people=1, noise=noise)) for noise in (NO_NOISE, Noise())]


def test_a_seed_and_a_camera_fix_the_scene():
    scene = simulate(1, "a", 20)
    assert keypoints(scene) == keypoints(scene) == keypoints(simulate(1, "a", 20))
    assert keypoints(scene) not in (keypoints(simulate(2, "a", 20)), keypoints(simulate(1, "b", 20)))


def test_each_argument_changes_the_epoch():
    changes = [{}, {"seed": 2}, {"camera": "b"}, {"seconds": 6}, {"fps": 5}, {"people": 1}, {"noise": NO_NOISE}]
    changes.append({"cast": [Role.STAFF]})
    assert len({simulate(**{"seed": 1, "camera": "a", "seconds": 5} | c).epoch for c in changes}) == len(changes)
    assert simulate(1, "a", 5).epoch == simulate(1, "a", 5.0, 15.0, people=3.0).epoch


def test_a_longer_scene_starts_the_same_way():
    assert keypoints(simulate(1, "a", 40))[:150] == keypoints(simulate(1, "a", 10))


def test_the_walk_is_the_same_at_any_frame_rate():
    slow, fast = (simulate(1, "a", 40, fps, noise=NO_NOISE) for fps in (5, 30))
    assert (slow.visits, slow.acts) == (fast.visits, fast.acts)
    fast_poses = poses(fast)
    for person, track in poses(slow).items():
        for time_us, skeleton in track.items():
            assert np.allclose(skeleton["keypoints"], fast_poses[person][time_us]["keypoints"], atol=0.01)


def test_frames_keep_the_promises_of_a_recording(long_scene):
    recording = long_scene.recording(anchor_us=7)
    frames = list(recording.frames)
    assert (recording.camera, recording.anchor_us, recording.frame_count) == ("aisle-1", 7, 4500)
    assert [frame[:4] for frame in frames] == [(n, n * 200_000, 1280, 800) for n in range(4500)]
    assert all(frame.skeletons.dtype == SKELETON for frame in frames)
    skeletons = np.concatenate([frame.skeletons for frame in frames])
    assert ((skeletons["keypoints"] >= 0) & (skeletons["keypoints"] <= (1280, 800, 1))).all()
    assert (skeletons["box"][:, 2:] > skeletons["box"][:, :2]).all()
    assert (skeletons["source_track"] == NO_TRACK).all()
    assert len(skeletons) / len(frames) == pytest.approx(3, rel=0.2)
    low, high = np.percentile(skeletons["box"][:, 3] - skeletons["box"][:, 1], [10, 90])
    assert 150 < low < high < 350


def test_the_order_of_skeletons_says_nothing_about_who_they_are(long_scene):
    ordered = [people[0] < people[1] for _, people in long_scene.labelled_frames() if len(people) > 1]
    assert np.mean(ordered) == pytest.approx(0.5, abs=0.05)


def test_a_long_scene_has_every_role_and_act_and_few_concealers(long_scene):
    roles = [visit.role for visit in long_scene.visits]
    assert set(roles) == set(Role)
    assert {act.kind for act in long_scene.acts} == set(ActKind)
    assert roles.count(Role.CONCEALER) < 0.1 * len(roles)
    assert {roles[act.person] for act in long_scene.acts if act.kind is ActKind.CONCEAL} == {Role.CONCEALER}
    assert min(visit.height for visit in long_scene.visits) < 1.4


def test_people_come_and_go_at_the_edges_within_their_visit():
    scene = simulate(5, "a", 90, cast=list(Role), noise=NO_NOISE)
    assert [visit.role for visit in scene.visits if visit.group == visit.person] == list(Role)
    for person, track in poses(scene).items():
        assert scene.visits[person].start_us <= min(track) < max(track) <= scene.visits[person].end_us
        for box in (track[min(track)]["box"], track[max(track)]["box"]):
            assert box[0] < 100 or box[2] > 1180


def test_the_first_visitor_conceals_within_12_seconds():
    for seed in range(100):
        act = next(act for act in simulate(seed, "a", 13).acts if act.kind is ActKind.CONCEAL)
        assert (act.person, act.end_us < 12_000_000) == (0, True)


@pytest.mark.parametrize("role", [Role.BROWSER, Role.CONCEALER, Role.PHONE_USER, Role.STAFF])
def test_a_hand_is_over_a_shelf_when_it_reaches_and_not_in_the_acts_after(role):
    for seed in range(15):
        scene = simulate(seed, "a", 90, fps=5, cast=[role], noise=NO_NOISE)
        track = poses(scene)[0]
        for act in scene.acts:
            if act.hand is not None:
                wrist = last_before(track, act.end_us)["keypoints"][Coco.LEFT_WRIST + act.hand]
                reaching = act.kind in (ActKind.REACH, ActKind.PUT_BACK, ActKind.RESTOCK)
                assert within(scene, ZoneKind.SHELF, wrist) == reaching


def test_only_staff_stand_in_the_staff_area():
    scene = simulate(6, "a", 400, fps=2, noise=NO_NOISE)
    entered = {
        person
        for person, track in poses(scene).items()
        if any(within(scene, ZoneKind.STAFF, pose["keypoints"][Coco.LEFT_ANKLE :].mean(0)) for pose in track.values())
    }
    assert entered == {visit.person for visit in scene.visits if visit.role is Role.STAFF} != set()


def test_a_group_stays_together():
    tracks = poses(simulate(7, "a", 60, cast=[Role.GROUP], noise=NO_NOISE))
    together = tracks[0].keys() & tracks[1].keys()
    assert len(together) > 0.7 * len(tracks[0])
    assert max(abs(tracks[0][time]["box"][0] - tracks[1][time]["box"][0]) for time in together) < 300


def test_a_face_turned_away_is_unsure(clean_and_noisy):
    points = np.array([pose["keypoints"] for track in clean_and_noisy[0].values() for pose in track.values()])
    across = points[:, Coco.LEFT_SHOULDER, 0] - points[:, Coco.RIGHT_SHOULDER, 0]
    assert np.median(points[across < -30, Coco.NOSE, 2]) < 0.3 < 0.8 < np.median(points[across > 30, Coco.NOSE, 2])


def test_people_hide_one_another():
    alone, crowded = (poses(simulate(8, "a", 90, cast=[Role.STAFF] + [Role.GROUP] * n, noise=NO_NOISE)) for n in (0, 6))
    assert min(crowded[0][time]["score"] - alone[0][time]["score"] for time in crowded[0]) < -0.2


def test_jitter_lingers_and_is_largest_at_the_wrists(clean_and_noisy):
    clean, noisy = clean_and_noisy
    pairs = [(clean[p][t], noisy[p][t]) for p in clean for t in clean[p] if t in noisy[p]]
    errors = np.array([second["keypoints"][:, 0] - first["keypoints"][:, 0] for first, second in pairs])
    assert errors[:, Coco.LEFT_WRIST].std() > 1.5 * errors[:, Coco.LEFT_SHOULDER].std()
    assert np.corrcoef(errors[1:, Coco.LEFT_WRIST], errors[:-1, Coco.LEFT_WRIST])[0, 1] > 0.5


def test_misses_come_in_bursts_and_false_boxes_are_rare(clean_and_noisy):
    clean, noisy = clean_and_noisy
    missed = np.array([time not in noisy[person] for person in clean for time in clean[person]])
    assert missed.mean() == pytest.approx(Noise().missed, abs=0.01)
    assert missed[1:][missed[:-1]].mean() > 0.4
    assert NOBODY not in clean
    assert 5 < len(noisy[NOBODY]) < 60


def test_a_shop_with_nobody_in_it_still_gives_frames():
    assert keypoints(simulate(1, "a", 2, people=0, noise=NO_NOISE)) == [[]] * 30


@pytest.mark.parametrize("change", [{"seconds": 0}, {"seconds": float("nan")}, {"fps": 241}, {"people": 51}])
def test_impossible_arguments_are_refused(change):
    with pytest.raises(InputError):
        simulate(**{"seed": 1, "camera": "a", "seconds": 5} | change)
