"""The same motion, as many tools and people write it."""

import json
import re

import numpy as np
import pytest

from tests.tables import COUNT, MG, PLAIN_HEADER, assert_is_the_motion, lines, plain, read_text
from tinymgm_codegen.errors import InputError


def decimal_commas(rows):
    return [rows[0], *(row.replace(".", ",") for row in rows[1:])]


def phyphox(name, separator=","):
    header = ['"Time (s)"', *(f'"{name} {axis} (m/s^2)"' for axis in "xyz"), '"Absolute acceleration (m/s^2)"']
    return lines(separator.join(["{t:E}", "{ax:.9E}", "{ay:.9E}", "{az:.9E}", "9.8E0"]), separator.join(header))


ACTIGRAPH = ["--- Data File Created By ActiGraph GT3X+ date format M/d/yyyy at 50 Hz ---", "Start Time 18:40:00", "---"]
TIMED = {
    "plain": plain(),
    "byte-order mark and CRLF": "\ufeff" + "\r\n".join(plain()),
    "CR only": "\r".join(plain()),
    "double spaced": "\r\r\n".join(plain()),
    "titles and comments": ["Walk 3, left wrist", "", "# by Ana, 2025", *plain()[:50], "", "# lap 2", *plain()[50:]],
    "commented header": ["# " + PLAIN_HEADER, *plain()[1:]],
    "header repeated": [*plain()[:50], PLAIN_HEADER, *plain()[50:]],
    "units in a second line": lines("{t},{gx},{gy},{gz}", "Time,X,Y,Z\ns,g,g,g"),
    "tabs, shuffled": lines("{z}\t{t}\t{x}\t{y}", "Z_MG\tTIME_S\tX_MG\tY_MG"),
    "aligned": lines("{t:8.2f} {ax:10} {ay:10} {az:10}", "Time (s)   x (m/s2)   y (m/s2)   z (m/s2)"),
    "pipes": lines("{ms} | {x} | {y} | {z}", "ms | ax | ay | az"),
    "a DataFrame's index": lines("{n},{t},{x},{y},{z}", ",time_s,x_mg,y_mg,z_mg"),
    "quoted decimal commas": decimal_commas(lines('"{t}","{gx}","{gy}","{gz}"', "t,x,y,z")),
    "thousands": lines("{ms}\t{x:,}\t{y:,}\t{z:,}", "time_ms\tx_mg\ty_mg\tz_mg"),
    "thousands with points": [row.replace(",", ".") for row in lines("{ms};{x:,};{y:,};{z:,}", "time_ms;x;y;z")],
    "German": decimal_commas(
        lines("{t};{ax};{ay};{az}", "Zeit (s);" + ";".join(f"Beschleunigung {a} (m/s²)" for a in "xyz"))
    ),
    "French, not UTF-8": "\n".join(
        lines("{t};{az};{ay};{ax}", "Temps (s);" + ";".join(f"Accélération {a} (m/s²)" for a in "zyx"))
    ).encode("cp1252"),
    "Chinese": lines("{t},{gy},{gx},{gz}", "时间(s),加速度Y(g),加速度X(g),加速度Z(g)"),
    "gyroscope first": lines("{ms},1,2,3,{ax},{ay},{az}", "millis,GyroX,GyroY,GyroZ,AccelX,AccelY,AccelZ"),
    "microseconds": lines("{ms}000,{x},{y},{z}", "time (µs),x,y,z"),
    "unnamed microseconds": lines("{ms}000,{x},{y},{z}", "timestamp,x,y,z"),
    "unnamed Unix milliseconds": lines("17000000{ms:05},{x},{y},{z}"),
    "ISO dates": lines("2025-03-01T10:{clock}+01:00,{x},{y},{z}", "when,x,y,z"),
    "local dates": lines("01/02/2025 10:{clock} PM,{x},{y},{z}", "Date,x,y,z"),
    "date and time apart": decimal_commas(lines("1-2-2025;10:{clock};{gx};{gy};{gz}", "Datum;Uhrzeit;x;y;z")),
    "over midnight": lines(
        lambda t, x, y, z, **_: f"{'23:59' if t < 1 else '00:00'}:{(59 + t) % 60:06.3f},{x},{y},{z}"
    ),
    "every row twice": [row for row in plain() for _ in range(2)],
    "sensors in turn": lines("{ms},ACC,{ax},{ay},{az}\n{ms},GYRO,0.1,0.2,0.3", "time_ms,type,x,y,z"),
    "sensors on their own rows": lines("{ms},{x},{y},{z},\n{ms},,,,21", "time_ms,x,y,z,temperature"),
    "serial monitor": lines("10:{clock} -> {gx},{gy},{gz}", "10:00:00.000 -> aX,aY,aZ"),
    "serial monitor and plotter": lines("10:{clock} -> z:{az}, y:{ay}, x:{ax}"),
    "serial monitor and millis": lines("10:{clock} -> {ms},{gx},{gy},{gz}"),
    "terminal with dates": lines("[2025-01-01 10:{clock}] {x},{y},{z}"),
    "counter, device and time": lines("{n},7,{ms},{x},{y},{z}"),
    "time last": lines("{x},{y},{z},{ms}"),
    "time spans": lines("0 days 00:{clock},{x},{y},{z}", "time,x,y,z"),
    "a remark like a printed value": lines("{t},{x},{y},{z},speed=3", "t,x,y,z,remark"),
    "JSON lines": lines('{{"t": {t}, "x": {x}, "y": {y}, "z": {z}}}'),
    "phyphox": phyphox("Acceleration"),
    "phyphox with decimal commas": decimal_commas(phyphox("Acceleration", ";")),
    "Sensor Logger": lines("17000000{ms:05}000000,{t},{az},{ay},{ax}", "time,seconds_elapsed,z,y,x"),
    "Physics Toolbox": lines(
        "{t},{gx},{gy},{gz},1,2,3,\n{t:.2f}5,{gx},{gy},{gz},4,5,6,", "\ntime,gFx,gFy,gFz,ax,ay,az,"
    ),
    "Edge Impulse": lines("{ms},{ax},{ay},{az},1,2,3", "timestamp,accX,accY,accZ,gyrX,gyrY,gyrZ"),
    "MetaWear": lines(
        "17000000{ms:05},2025-01-11T16:{clock},{t},{gx},{gy},{gz}",
        "epoch (ms),time (01:00),elapsed (s),x-axis (g),y-axis (g),z-axis (g)",
    ),
    "ActiGraph": [*ACTIGRAPH, *lines("{gx},{gy},{gz}", "Accelerometer X,Accelerometer Y,Accelerometer Z")],
    "Axivity": lines("17000000{t:07.4f},{gx},{gy},{gz}"),
    "WISDM, saved by a spreadsheet": lines('1600;A;2523{ms:05}000000;{ax};{ay};"{az};"'),
    "WISDM, with a last comma": lines("1600,A,2523{ms:05}000000,{ax},{ay},{az},"),
    "WISDM": lines("1600,A,2523{ms:05}000000,{ax},{ay},{az};"),
}
UNTIMED = {
    "bare": lines("{x},{y},{z}"),
    "with a gyroscope": lines("{gx}\t{gy}\t{gz}\t{x}\t{y}\t{gx}"),
    "counted": lines("{n},{x},{y},{z}", "sample,x,y,z"),
    "counted, without a header": lines("{n} {x} {y} {z}"),
    "numbered columns": lines("{x},{y},{z}", "0,1,2"),
    "double spaced": lines("{x},{y},{z}\n"),
    "plotter": lines("X: {gx} Y: {gy} Z: {gz}"),
    "letters without colons": lines("Z {z} Y {y} X {x}"),
    "one value a line": ["z:5", *lines("x:{x}\ny:{y}\nz:{z}")],
    "tuples": lines("({x}, {y}, {z})"),
    "units in cells": lines("{gz}g, {gy}g, {gx}g", "z,y,x"),
    "log lines": lines("\x1b[0;32mI imu: acc_x={x} acc_y={y} acc_z={z}\x1b[0m"),
    "sensors in turn": lines("Accel X: {ax} Y: {ay} Z: {az} m/s^2\nGyro X: 0.1 Y: 0.2 Z: 0.3 rad/s\n"),
    "after line noise": b'screen /dev/tty 115200\r\n\x1b[2J\xc9\x00"\xff\r\n'
    + "\r\n".join(lines("{x},{y},{z}")).encode(),
    "one row of x y z x y z": [" ".join(lines("{gx} {gy} {gz}"))],
}


@pytest.mark.parametrize("name", TIMED)
def test_a_file_with_times_needs_no_options(tmp_path, name):
    recordings = read_text(tmp_path, TIMED[name])
    assert_is_the_motion(recordings)
    assert not any("damaged" in note for note in recordings[0].notes)


@pytest.mark.parametrize("name", UNTIMED)
def test_a_file_without_times_needs_the_rate(tmp_path, name):
    assert_is_the_motion(read_text(tmp_path, UNTIMED[name], rate_hz=50))
    with pytest.raises(InputError, match="--rate"):
        read_text(tmp_path, UNTIMED[name])


@pytest.mark.parametrize("divider", ["", " -,-,-", "aX,aY,aZ"])
def test_dividers_end_recordings_without_times(tmp_path, divider):
    rows = lines("{gx},{gy},{gz}")
    recordings = read_text(tmp_path, ["aX,aY,aZ", *rows[:70], divider, "", *rows[70:], divider], rate_hz=50)
    assert [(len(each), each.start_s) for each in recordings] == [(70, 0), (50, 1.4)]


def test_printed_lines_may_name_their_label(tmp_path):
    rows = lines(lambda n, x, y, z, **_: json.dumps({"label": "ab"[n // 70], "x": x, "y": y, "z": z}))
    assert [(each.label, len(each)) for each in read_text(tmp_path, rows, rate_hz=50)] == [("a", 70), ("b", 50)]


def test_rows_of_another_shape_at_the_start_are_no_banner(tmp_path):
    with pytest.raises(InputError, match="lines 1, 2"):
        read_text(tmp_path, lines("{x},{y},{z}")[:50] + lines("{x},{y},{z},1,2,3"), rate_hz=50)


def test_a_line_that_lost_its_start_is_not_read_into_the_wrong_columns(tmp_path):
    rows = lines("{x},{y},{z},1,2,3", "ax,ay,az,gx,gy,gz")
    rows[5], rows[6] = "-40,998,1,2,3", rows[6][:-1]
    (recording,) = read_text(tmp_path, rows, rate_hz=50)
    np.testing.assert_array_equal(recording.samples, np.delete(MG, 4, axis=0))


def test_edge_impulse_json(tmp_path):
    sensors = [{"name": f"acc{axis}", "units": "m/s2"} for axis in "XYZ"]
    payload = {"interval_ms": 20, "sensors": sensors, "values": (MG * 0.00980665).tolist()}
    recordings = read_text(tmp_path, json.dumps({"protected": {}, "payload": payload}), "wave.1a.json")
    assert_is_the_motion(recordings)
    assert recordings[0].label == "wave"


def test_createai_json(tmp_path):
    take = {"data": dict(zip("xyz", (MG.T / 1000).tolist(), strict=True))}
    actions = [{"name": "Jumping up&down", "recordings": [take, take]}, {"name": "007", "recordings": [take]}]
    recordings = read_text(tmp_path, json.dumps(actions), "data.json")
    assert [each.label for each in recordings] == ["Jumping up&down", "Jumping up&down", "007"]
    assert_is_the_motion(recordings[1:2])


def test_a_json_list_of_samples(tmp_path):
    rows = lines('{{"sensor": "Accelerometer", "time": "{t}", "z": "{az}", "y": "{ay}", "x": "{ax}"}}')
    assert_is_the_motion(read_text(tmp_path, f"[{','.join(rows)}]", "data.json"))


def test_what_is_inferred_is_noted(tmp_path):
    notes = " ".join(read_text(tmp_path, TIMED["Edge Impulse"])[0].notes)
    assert "times in ms" in notes
    assert "unit for m/s2" in notes
    assert read_text(tmp_path, plain())[0].notes == ()


def test_linear_acceleration_holds_no_gravity(tmp_path):
    assert read_text(tmp_path, phyphox("Linear Acceleration"))[0].gravity is False
    assert read_text(tmp_path, plain(MG - [0, 0, 998]))[0].gravity is False
    assert read_text(tmp_path, plain())[0].gravity is True


def test_options_serve_only_where_the_file_is_silent(tmp_path):
    recordings = read_text(tmp_path, plain(), rate_hz=100, unit="g")
    assert_is_the_motion(recordings)
    assert sum("is not used" in note for note in recordings[0].notes) == 2


def test_a_false_unit_is_refused_until_overridden(tmp_path):
    content = lines("{t},{gx},{gy},{gz}", "t,x (m/s2),y (m/s2),z (m/s2)")
    with pytest.raises(InputError, match="--unit g"):
        read_text(tmp_path, content)
    assert_is_the_motion(read_text(tmp_path, content, unit="g"))


def test_gyroscopes_come_in_one_unit_and_turn_with_the_axes(tmp_path):
    header = "t,gyro x ({0}),gyro y ({0}),gyro z ({0}),ax,ay,az"
    for unit, values in (("deg/s", "180,90,0"), ("rad/s", "3.14159,1.5708,0")):
        content = lines(f"{{t}},{values},{{x}},{{y}},{{z}}", header.format(unit))
        (recording,) = read_text(tmp_path, content, channels=6, axes="-y,x,z")
        assert recording.channels == ("x", "y", "z", "gx_mrad_s", "gy_mrad_s", "gz_mrad_s")
        np.testing.assert_allclose(recording.samples[0], [-MG[0, 1], MG[0, 0], MG[0, 2], -1570.8, 3141.6, 0], atol=0.1)


@pytest.mark.parametrize("channels", ["wrist_x,wrist_y,wrist_z", ["WRIST X", "wrist y", "wrist z"], "5,6,7"])
def test_one_of_two_accelerometers_must_be_chosen(tmp_path, channels):
    content = lines("{t},0,0,1000,{x},{y},{z}", "t,hip_x,hip_y,hip_z,wrist_x,wrist_y,wrist_z")
    with pytest.raises(InputError, match=r"several accelerometers.*--channels"):
        read_text(tmp_path, content)
    assert_is_the_motion(read_text(tmp_path, content, channels=channels))


@pytest.mark.parametrize(("row", "channels"), [("{gx},{x},{y},{z}", "2,3,4"), ("{x},{y},{z},{gz}", "1,2,3")])
def test_unnamed_columns_that_are_not_whole_sensors_must_be_chosen(tmp_path, row, channels):
    with pytest.raises(InputError, match="choose with --channels from: 1, 2, 3, 4"):
        read_text(tmp_path, lines(row), rate_hz=50)
    assert_is_the_motion(read_text(tmp_path, lines(row), rate_hz=50, channels=channels))


def test_raw_channels_stay_as_they_are(tmp_path):
    (recording,) = read_text(tmp_path, lines("{t},{gx},left,{y}", "time,flex,label,force"), unit="raw")
    assert (recording.unit, recording.channels, recording.label) == ("raw", ("flex", "force"), "left")
    np.testing.assert_array_equal(recording.samples, MG[:, :2] / [1000, 1])


def test_a_lone_column_with_decimal_commas(tmp_path):
    (recording,) = read_text(tmp_path, decimal_commas(lines("{gz}", "force")), unit="raw", rate_hz=50)
    np.testing.assert_array_equal(recording.samples, MG[:, 2:] / 1000)


def test_damaged_lines_are_skipped_and_named(tmp_path):
    rows = lines("{x},{y},{z}", "x,y,z")
    rows[1] = "12,,998"
    rows[9] += rows.pop(10)
    rows[30] = "12,oops,998"
    rows[40] = '12,"3,998'
    rows[50] = "nan,nan,nan"
    (recording,) = read_text(tmp_path, rows, rate_hz=50)
    np.testing.assert_array_equal(recording.samples, np.delete(MG, [0, 8, 9, 30, 40, 50], axis=0))
    assert any("skipped 5 damaged (lines 2, 10, 31, 41, 51)" in note for note in recording.notes)


def test_a_spreadsheet_s_error_in_the_first_row_is_no_title(tmp_path):
    (recording,) = read_text(tmp_path, ["#DIV/0!,12,-40,998", *lines("{t},{x},{y},{z}")])
    assert any("skipped 1 damaged (line 1)" in note for note in recording.notes)


@pytest.mark.parametrize("row", ["{t},{gx:.3f},{gy:.3f},{gz:.3f}", "{t},{x},{y},{z},walking"])
@pytest.mark.parametrize("lost", [2, 9])
def test_a_cut_off_last_line_is_dropped(tmp_path, row, lost):
    header = "t,x,y,z" + ",label" * ("walking" in row)
    (recording,) = read_text(tmp_path, "\n".join(lines(row, header))[: -lost - 5 * (lost > 2)])
    assert len(recording) == COUNT - 1


REFUSED = {
    "is empty": "",
    "no rows of numbers": [PLAIN_HEADER],
    "is not text": bytes(range(256)) * 4 + bytes(2000),
    "is not UTF-8 text": "\n".join(lines("{t},{x},{y},{z},走る。", "t,x,y,z,label")).encode("cp932"),
    "--counts-per-g N for sensor counts": lines("{t},{x},{y},{z}", "t,x,y,z", MG * 16),
    "does not state its unit": lines("{t},{ax},{ay},{az}", "t,x,y,z", (MG - [0, 0, 998]) // 3),
    "2 columns of values": lines("{t},{x},{y}", "t,x,y"),
    "no columns are clearly x, y and z": lines("{t},{gx},{gy},{gz}", "t,gyro_x,gyro_y,gyro_z"),
    "text for a number (lines 2, 3": lines("{t},{x},n/a,{z}", PLAIN_HEADER),
    "do not rise": [PLAIN_HEADER, *plain()[:0:-1]],
    "changes on most rows": lines("{t},{x},{y},{z},a\n{t},{x},{y},{z},b", "t,x,y,z,subject"),
    "fewer names": lines("{n},{t},{x},{y},{z}", PLAIN_HEADER),
    "GRT": ["GRT_LABELLED_TIME_SERIES_CLASSIFICATION_DATA_FILE_V1.0", "ClassID: 1", *lines("{x} {y} {z}")],
    "activity counts": [ACTIGRAPH[0].replace(" at 50 Hz", ""), *lines("{x},{y},{z}")],
    "longer than 100 bytes": lines("{t},{x},{y},{z}," + "a" * 101, "t,x,y,z,label"),
    "a line of more than": "1," * 2**20,
    "more than 25000 columns": ["1," * 30_000],
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_refusal_names_the_file_and_the_cause(tmp_path, cause):
    with pytest.raises(InputError, match=rf"take\.csv: .*{re.escape(cause)}"):
        read_text(tmp_path, REFUSED[cause])


@pytest.mark.parametrize("text", ["", "{", "[]", "3", '{"payload": 3}', '[{"recordings": []}]', '{"a": {"b": 1}}'])
def test_other_json_is_refused(tmp_path, text):
    with pytest.raises(InputError, match=r"take\.json"):
        read_text(tmp_path, text, "take.json")


def test_mangled_files_are_read_or_refused(tmp_path):
    rng = np.random.default_rng(0)
    texts = ["\n".join(rows[:30]) for rows in (*TIMED.values(), *UNTIMED.values()) if isinstance(rows, list)]
    for _ in range(300):
        text = texts[rng.integers(len(texts))]
        text = text[: rng.choice([40, 120, len(text)])]
        for at in rng.integers(len(text), size=rng.integers(1, 6)):
            text = text[:at] + str(rng.choice([*',;"\n\t -:e.\0', "9" * 25, ""])) + text[at + rng.integers(3) :]
        try:
            recordings = read_text(tmp_path, text, rate_hz=rng.choice([None, 50]), unit=rng.choice([None, "mg", "raw"]))
        except InputError:
            continue
        assert all(len(each) and np.isfinite(each.samples).all() for each in recordings)


@pytest.mark.parametrize(("channels", "names"), [("y_mg", "y"), ("z_mg,x_mg", "zx"), (["4"], "z"), (2, "xy")])
def test_fewer_than_three_axes_keep_their_names(tmp_path, channels, names):
    (recording,) = read_text(tmp_path, plain(), channels=channels)
    assert recording.channels == tuple(names)
    assert (recording.samples == MG[:, ["xyz".index(name) for name in names]]).all()
