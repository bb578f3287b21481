"""Files whose numbers are easily taken for something else."""

import zipfile

import numpy as np
import pytest

from tests.tables import MG, PLAIN_HEADER, SECONDS, assert_is_the_motion, lines, plain, read_text, write
from tinymgm import read
from tinymgm.reading import table
from tinymgm_codegen.errors import InputError

GRAVITY = 1000 * np.column_stack([np.sin(SECONDS / 9), 0 * SECONDS, np.cos(SECONDS / 9)])
M_S2 = 0.00980665


def csv(header, *columns):
    return [header, *(",".join(f"{value:.9g}" for value in row) for row in np.column_stack([SECONDS, *columns]))]


def xyz(*names):
    return ",".join(name.format(axis) for name in names for axis in "XYZ")


@pytest.mark.parametrize(
    ("names", "gravity", "acceleration"),
    [
        (("gravity{}", "acceleration{}"), GRAVITY / 1000, (MG - GRAVITY) / 1000),
        (("gravity.{}", "userAcceleration.{}"), GRAVITY / 1000, (MG - GRAVITY) / 1000),
        (("motionGravity{}(G)", "motionUserAcceleration{}(G)"), GRAVITY / 1000, (MG - GRAVITY) / 1000),
        (("Gravity {} (g)", "Linear Acceleration {} (m/s^2)"), GRAVITY / 1000, (MG - GRAVITY) * M_S2),
        (("gravity{}", "acceleration{}"), GRAVITY * M_S2, MG * M_S2),
        (("gravity{}", "acceleration{}"), GRAVITY * M_S2, MG / 1000),
    ],
)
def test_gravity_columns_are_added_only_where_gravity_is_missing(tmp_path, names, gravity, acceleration):
    recordings = read_text(tmp_path, csv(f"time_s,{xyz(*names)}", gravity, acceleration))
    assert_is_the_motion(recordings)
    assert recordings[0].gravity is True


def test_columns_chosen_by_name_are_taken_as_they_are(tmp_path):
    content = csv(f"time_s,{xyz('gravity{}', 'acc{}')}", GRAVITY, MG - GRAVITY)
    (recording,) = read_text(tmp_path, content, channels=xyz("acc{}"), unit="mg")
    np.testing.assert_allclose(recording.samples, MG - GRAVITY, atol=0.01)


@pytest.mark.parametrize("zipped", [False, True])
def test_gravity_in_a_file_of_its_own_is_added_and_other_sensors_are_left_out(tmp_path, zipped):
    files = {
        "Accelerometer.csv": csv("seconds_elapsed,z,y,x", (MG - GRAVITY)[:, ::-1] * M_S2),
        "Gravity.csv": csv("seconds_elapsed,z,y,x", GRAVITY[:, ::-1] * M_S2),
        "Metadata.csv": ["version,platform", "3,ios"],
        "HeartRate.csv": ["time,bpm", "1,60"],
        "SomeNewSensor.csv": [],
    }
    del files["Gravity.csv"][40]  # The rows are matched by time, not by number.
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        for name, rows in files.items():
            archive.write(write(tmp_path / "export" / name, rows), name)
    recordings = read(tmp_path / ("export.zip" if zipped else "export"))
    assert_is_the_motion(recordings)
    assert "HeartRate.csv, Metadata.csv, SomeNewSensor.csv" in recordings[0].notes[0]


@pytest.mark.parametrize("zone", ["Z", "+00:00", "-0530", " UTC", " +01", ""])
def test_hundreds_of_times_with_a_zone(tmp_path, zone):
    samples = np.tile(MG, (6, 1))
    (recording,) = read_text(tmp_path, lines(f"2024-03-05T10:{{clock}}{zone},{{x}},{{y}},{{z}}", "time,x,y,z", samples))
    assert recording.rate_hz == 50
    np.testing.assert_array_equal(recording.samples, samples)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("2024-03-31T01:59:{:06.3f}+01:00", "2024-03-31T03:00:{:06.3f}+02:00"),
        ("2024/02/29 23:59:{:06.3f}", "2024/03/01 00:00:{:06.3f}"),
        ("3/5/2024 11:59:{:06.3f} AM", "3/5/2024 12:00:{:06.3f} PM"),
        ("3/5/2024 12:59:{:06.3f}am", "3/5/2024 1:00:{:06.3f}am"),
        ("2024-03-05 11:59:{:06.3f} PM", "2024-03-06 12:00:{:06.3f} AM"),
        ("59:{:06.3f}", "1:00:{:06.3f}"),
        ("59:{:06.3f}", "60:{:06.3f}"),
        ("23:59:{:06.3f}", "24:00:{:06.3f}"),
        ("20240229 23:59:{:06.3f}", "20240301 00:00:{:06.3f}"),
        ("5.3.2024 9:59:{:06.3f}", "5.3.2024 10:00:{:06.3f}"),
    ],
)
def test_a_change_of_zone_month_or_half_day_is_no_gap(tmp_path, before, after):
    def row(t, x, y, z, **_):
        return f"{(before if t < 1 else after).format((59 + t) % 60)},{x},{y},{z}"

    assert_is_the_motion(read_text(tmp_path, lines(row, "time,x,y,z")))


def test_times_that_are_not_understood_are_named(tmp_path):
    content = lines("{t} s,{x},{y},{z}", "time,x,y,z")
    with pytest.raises(InputError, match=r"the times in time, such as '[\d.]+ s', are not understood"):
        read_text(tmp_path, content)
    assert_is_the_motion(read_text(tmp_path, content, rate_hz=50))


@pytest.mark.parametrize("header", ["Time (ms),X,Y,Z", "time_ms,x (counts),y (counts),z (counts)"])
@pytest.mark.parametrize("counts", [2, 8, 16])
def test_sensor_counts(tmp_path, header, counts):
    content = lines("{ms},{x},{y},{z}", header, MG * counts)
    assert_is_the_motion(read_text(tmp_path, content, counts_per_g=1000 * counts))
    for unit in (None, "mg"):
        with pytest.raises(InputError, match="--counts-per-g"):
            read_text(tmp_path, content, unit=unit)


def test_counts_per_g_is_checked(tmp_path):
    assert_is_the_motion(read_text(tmp_path, plain(), counts_per_g=8192))
    content = lines("{t},{x},{y},{z}", "time_s,x,y,z", MG * 16)
    assert "gravity measures 2" in read_text(tmp_path, content, counts_per_g=8000)[0].notes[0]
    for options in ({"counts_per_g": 0}, {"counts_per_g": float("nan")}, {"counts_per_g": 64, "unit": "g"}):
        with pytest.raises(InputError, match="--counts-per-g"):
            read_text(tmp_path, content, **options)


@pytest.mark.parametrize("start", ["1700000000.000000", "2023-11-14 22:13:20"])
@pytest.mark.parametrize("options", [{}, {"rate_hz": 32, "counts_per_g": 64}])
def test_header_lines_of_numbers_are_not_samples(tmp_path, start, options):
    counts = MG * 64 // 1000
    content = [", ".join([start] * 3), "32.000000, 32.000000, 32.000000", *lines("{x},{y},{z}", None, counts)]
    (recording,) = read_text(tmp_path, content, **options)
    assert recording.rate_hz == 32
    np.testing.assert_array_equal(recording.samples, counts * 1000 / 64)


@pytest.mark.parametrize("mark", ["#", "//", "%"])
@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
@pytest.mark.parametrize("in_header", [",", ", ", ";", " "])
def test_comments_may_be_punctuated_unlike_the_rows(tmp_path, mark, separator, in_header):
    rows = lines(separator.join(["{n}", "{t}", "{z}", "{y}", "{x}"]))
    header = f"{mark} " + in_header.join(["sample", "time_s", "z_mg", "y_mg", "x_mg"])
    remarks = [f'{mark} gain 1,5; offsets 3, 4, 5; "wrist', mark + separator.join("90999")]
    recordings = read_text(tmp_path, [remarks[0], header, *rows[:50], *remarks, *rows[50:], remarks[0]])
    assert_is_the_motion(recordings)
    assert recordings[0].notes == ()


@pytest.mark.parametrize(("start", "step", "rate_hz"), [(0, 0.5, 2000), (0, 0.02, 100), (1.7e12, 0.5, None)])
def test_a_guess_at_the_unit_of_time_never_overrules_the_rate(tmp_path, start, step, rate_hz):
    content = lines(lambda n, x, y, z, **_: f"{start + n * step:.2f},{x},{y},{z}", "time,x_mg,y_mg,z_mg")
    (recording,) = read_text(tmp_path, content, rate_hz=rate_hz)
    assert (recording.rate_hz, len(recording)) == (rate_hz or 2000, len(MG))


def test_times_that_fit_two_hertz_and_two_kilohertz_alike_need_the_rate(tmp_path):
    content = lines(lambda n, x, y, z, **_: f"{n / 2},{x},{y},{z}", "time,x,y,z")
    with pytest.raises(InputError, match="could be 2 Hz or 2000 Hz; give --rate"):
        read_text(tmp_path, content)
    assert [read_text(tmp_path, content, rate_hz=rate_hz)[0].rate_hz for rate_hz in (2, 2000)] == [2, 2000]


def test_a_guess_at_the_tool_never_overrules_the_unit(tmp_path):
    (recording,) = read_text(tmp_path, csv("seconds_elapsed,z,y,x", (MG - GRAVITY)[:, ::-1] / 1000), unit="g")
    np.testing.assert_allclose(recording.samples, MG - GRAVITY, atol=0.01)


@pytest.mark.parametrize("head", [2**19, 1000])
def test_the_one_text_column_that_changes_is_the_label(tmp_path, monkeypatch, head):
    monkeypatch.setattr(table, "HEAD_CHARACTERS", head)
    rows = lines(
        lambda n, t, x, y, z, **_: f"{t},{x},{y},{z},{'saltar' if n >= 70 else 'andar'}", PLAIN_HEADER + ",que"
    )
    recordings = read_text(tmp_path, rows)
    assert [(each.label, len(each)) for each in recordings] == [("andar", 70), ("saltar", 50)]
    assert recordings[0].notes == ("took que for the label",)
    (named,) = read_text(tmp_path, rows, "walk.1.csv")
    assert named.label == "walk" and "the text in que is not used" in named.notes[0]


def test_samples_too_large_for_a_model_are_counted(tmp_path):
    (recording,) = read_text(tmp_path, plain(np.vstack([MG, [[0, -40_000, 0]] * 2])))
    assert recording.notes[0].startswith("samples past 32.767 g") and recording.notes[0].endswith(": 2")


def test_a_gap_does_not_begin_a_new_take_but_a_restart_does(tmp_path):
    def takes(jump):
        rows = lines(lambda t, x, y, z, **_: f"{t + jump * (t >= 1):.2f},{x},{y},{z}", PLAIN_HEADER)
        return [each.take for each in read_text(tmp_path, rows)]

    assert (takes(5), takes(-1), takes(3600)) == ([1, 1], [1, 2], [1, 2])


@pytest.mark.parametrize(("axes", "turn"), [("-x,-y,-z", [1, 2, 3]), ("-x,y,z", [1, -2, -3]), ("y,x,z", [-2, -1, -3])])
@pytest.mark.parametrize("header", [None, "t,ax,ay,az," + xyz("gyro{} (mrad/s)")])
def test_a_reflection_turns_a_gyroscope_as_a_mirror_does(tmp_path, axes, turn, header):
    (recording,) = read_text(tmp_path, lines("{t},{x},{y},{z},1,2,3", header), channels=6, axes=axes)
    assert recording.samples[0, 3:].tolist() == turn


@pytest.mark.parametrize("head", [2**19, 1000, 1005])
@pytest.mark.parametrize("row", ['{t},{x},{y},{z},"wave\nleft ""hand"""', '"wave\r\nleft ""hand""",{t},{x},{y},{z}'])
def test_a_quoted_label_may_hold_a_line_break(tmp_path, monkeypatch, head, row):
    monkeypatch.setattr(table, "HEAD_CHARACTERS", head)
    recordings = read_text(tmp_path, lines(row, "t,x,y,z,label" if row[0] == "{" else "label,t,x,y,z"))
    assert_is_the_motion(recordings)
    assert recordings[0].label == 'wave\nleft "hand"'


def test_gravity_shows_the_unit_of_a_device_that_turns_right_over(tmp_path):
    angles = np.tile(np.linspace(0, 4.2, 50), 5)
    turning = np.column_stack([np.sin(angles), 0 * angles, np.cos(angles)]) * 1000
    (recording,) = read_text(tmp_path, lines("{t},{gx},{gy},{gz}", "t,x,y,z", turning))
    np.testing.assert_allclose(recording.samples, turning)


@pytest.mark.parametrize(("header", "unit"), [("time_s,z_mg", None), ("time_s,vibration", "mg")])
def test_one_axis_without_gravity_needs_only_its_unit(tmp_path, header, unit):
    (recording,) = read_text(tmp_path, lines("{t},{x}", header), unit=unit)
    assert recording.unit == "mg" and recording.samples.tolist() == MG[:, :1].tolist()


@pytest.mark.parametrize("length", [8, 20, 60])
@pytest.mark.parametrize("name", ["a{axis}{n}", "acc_{axis}_{n} (mg)", "{n}_{axis}"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_a_row_under_numbered_names_is_a_recording(tmp_path, length, name, order):
    takes = MG.reshape(-1, length, 3)
    header = np.array([[name.format(axis=axis, n=n) for axis in "xyz"] for n in range(length)]).ravel(order)
    content = [",".join([*map(str, take.ravel(order)), str(number % 2)]) for number, take in enumerate(takes)]
    recordings = read_text(tmp_path, [",".join([*header, "label"]), *content], rate_hz=50)
    assert [each.label for each in recordings[:2]] == ["0", "1"]
    np.testing.assert_array_equal([each.samples for each in recordings], takes)


@pytest.mark.parametrize("lengths", [[10] * 12, [18, 20, 22, 20, 20, 20]])
def test_a_row_without_names_is_a_recording_of_any_length(tmp_path, lengths):
    takes = np.split(MG, np.cumsum(lengths)[:-1])
    content = [",".join([*map(str, take.ravel()), "ab"[number % 2]]) for number, take in enumerate(takes)]
    recordings = read_text(tmp_path, content, rate_hz=50)
    assert [(each.label, len(each)) for each in recordings] == list(zip("ab" * 6, lengths, strict=False))
    np.testing.assert_array_equal(np.vstack(recordings), MG)


def test_long_rows_of_one_channel_name_the_options_that_read_them(tmp_path):
    content = [",".join(map(str, np.tile(MG[:, axis], 2)[:-1])) for axis in range(3)]
    with pytest.raises(InputError, match="--unit raw --rate"):
        read_text(tmp_path, content)
    assert [each.samples.shape for each in read_text(tmp_path, content, unit="raw", rate_hz=50)] == [(239, 1)] * 3
