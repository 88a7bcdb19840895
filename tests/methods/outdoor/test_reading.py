import json
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

import unshade
from unshade import UnshadeError, UnshadeWarning
from unshade.core.exr import write_exr
from unshade.core.preview import display_codes
from unshade.methods.outdoor.family import DaySettings
from unshade.methods.outdoor.reading import read_day
from unshade.methods.outdoor.times import parse_time, parse_zone, read_times
from unshade.methods.scoring.outdoor import psnr_db

HOURS = {"dawn": -4, "ten": -1.5, "lunch": 1.5, "tea": 4}
TIME = datetime.fromisoformat("2025-06-21T14:30+02:00")
ROME = parse_zone("Europe/Rome")


def save_photos(folder, street, offset=None, gps_time=False):
    folder.mkdir(exist_ok=True)
    for name, hour in HOURS.items():
        time, exif = datetime.fromisoformat(street.time(hour)), Image.Exif()
        tags = {ExifTags.Base.DateTimeOriginal: f"{time:%Y:%m:%d %H:%M:%S}"}
        exif[ExifTags.IFD.Exif] = tags | (
            {ExifTags.Base.OffsetTimeOriginal: offset} if offset else {}
        )
        gps, utc = (
            {1: "S", 2: (33.0, 54.0, 0.0), 3: "E", 4: (151.0, 12.0, 0.0)},
            time.astimezone(UTC),
        )
        fix = {7: (float(utc.hour), float(utc.minute), 9.0), 29: f"{utc:%Y:%m:%d}"}
        exif[ExifTags.IFD.GPSInfo] = gps | (fix if gps_time else {})
        picture = Image.fromarray(display_codes(2 * street.picture(hour)))
        picture.save(folder / f"{name}.jpg", quality=98, subsampling=0, exif=exif)
    return folder


@pytest.mark.parametrize(
    "text",
    [
        "2025-06-21 12:30:00Z",
        "2025-06-21 14:30 UTC+2",
        "2025:06:21 07:30:00 \u221205:00",
        "20250621T143000+0200",
        "21.06.2025 14:30 Europe/Rome",
        "6/21/2025 2:30 PM +02:00",
        "21 June 2025, 12:30 GMT",
        "1750509000",
    ],
)
def test_spellings_of_one_time(text):
    assert parse_time(text) == TIME


@given(st.datetimes(datetime(1950, 1, 1), datetime(2100, 1, 1)), st.integers(-48, 56))
def test_every_iso_time_is_read_back(time, quarters):
    time = time.replace(tzinfo=timezone(timedelta(minutes=15 * quarters)))
    assert parse_time(time.isoformat(), ROME) == parse_time(str(time)) == time


@given(st.text("0123456789-:/+. TZPM", max_size=26))
def test_any_text_is_a_time_with_a_zone_or_a_clear_refusal(text):
    try:
        assert parse_time(text).utcoffset() is not None
    except UnshadeError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("2025-06-21T14:30", "no offset"),
        ("2025-06-21 14:30 CST", "no offset"),
        ("03/04/2025 14:30+02:00", "day or month"),
        ("June 21 14:30+02:00", "full date"),
        ("14:30+02:00", "full date"),
        ("2025-06-21", "not a date and time"),
        ("45829.604", "not a date and time"),
    ],
)
def test_an_unclear_time_is_never_guessed(text, words):
    with pytest.raises(UnshadeError, match=words):
        parse_time(text)


@pytest.mark.parametrize(
    "text",
    [
        "my photo.jpg,2025-06-21T14:30+02:00",
        "Roof camera\r\n\r\nTime;File\r\n21.06.2025 14:30;MY PHOTO.JPG\r\n;\r\n",
        "n\tfile\tdate\ttime\tzone\n1\tC:\\cam\\my photo.jpg\t2025-06-21\t07:30\t-05:00",
        '# taken in June\n"my photo","June 21, 2025 2:30 PM",sunny',
        "my photo.jpg  2025-06-21 14:30:00",
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    (tmp_path / "times.csv").write_text(text, "utf-8-sig")
    photo = Path("my photo.jpg")
    assert read_times(tmp_path / "times.csv", [photo], ROME) == {photo: TIME}


def test_a_tables_faults_name_their_line(tmp_path):
    path, photos = tmp_path / "times.csv", [Path("a.jpg")]
    path.write_text("file,time\na.jpg,2025-06-21T14:30Z\na.jpg,2025-06-21T15:30Z")
    with pytest.raises(UnshadeError, match=r"line 3: a\.jpg already has"):
        read_times(path, photos, None)
    path.write_text("a.jpg,2025-06-21T14:30Z\nb.jpg,2025-06-21T15:30Z")
    with pytest.warns(UnshadeWarning, match=r"missing photos.*b\.jpg"):
        read_times(path, photos, None)


@pytest.mark.parametrize(
    ("camera", "zone"), [({"offset": "+10:00"}, None), ({"gps_time": True}, None), ({}, "UTC+10")]
)
def test_exif_gives_the_times_and_the_place(tmp_path, street, camera, zone):
    record = read_day(save_photos(tmp_path, street, **camera), DaySettings(zone=zone)).record
    assert record["times"] == [street.time(hour) for hour in HOURS.values()]
    assert record["location"] == pytest.approx((-33.9, 151.2))


def test_exif_with_no_zone_or_the_wrong_one_is_refused(tmp_path, street):
    save_photos(tmp_path, street)
    with pytest.raises(UnshadeError, match="no zone: pass --zone"):
        read_day(tmp_path, DaySettings())
    with pytest.raises(UnshadeError, match=r"sun is down.*zone"):
        read_day(tmp_path, DaySettings(zone="UTC"))


def test_masks_either_way_round_and_strokes_are_read(tmp_path, street):
    photos, strokes = save_photos(tmp_path / "photos", street, "+10:00"), tmp_path / "strokes"
    strokes.mkdir()
    painted = np.array(Image.open(photos / "ten.jpg"))
    painted[30, :3] = [(255, 0, 0), (0, 0, 255), (0, 255, 0)]
    Image.fromarray(painted).save(strokes / "ten.png")
    for mask in (street.land, ~street.land):
        Image.fromarray(mask).save(tmp_path / "mask.png")
        layers = read_day(photos, DaySettings(mask=tmp_path / "mask.png", strokes=strokes)).layers
        assert np.array_equal(layers["sky_mask"][..., 0] == 0, street.land)
    assert layers["strokes"][1, 30, :3, 0].tolist() == [0, 1, 2]
    assert (layers["strokes"] != 255).sum() == 3


def test_a_depth_needs_its_field_of_view_and_loses_blenders_background(tmp_path, street):
    photos, path = save_photos(tmp_path / "photos", street, "+10:00"), tmp_path / "z.exr"
    write_exr(path, {"Y": np.where(street.land, 20, 1e10).astype(np.float32)})
    with pytest.raises(UnshadeError, match="--fov"):
        read_day(photos, DaySettings(depth=path))
    sample = read_day(photos, DaySettings(depth=path, fov=90))
    assert np.array_equal(sample.layers["depth"][..., 0], 20 * street.land)
    assert sample.camera.focal_px == pytest.approx((30, 30))


def test_the_command_relights_and_its_folder_can_be_relit_again(tmp_path, street, command):
    photos, times, out = save_photos(tmp_path / "in", street), tmp_path / "t.csv", tmp_path / "out"
    times.write_text("".join(f"{name}.jpg,{street.time(h)}\n" for name, h in HOURS.items()))
    flags = ("--times", times, "--location", "-33.9,151.2", "--time-lapse", 5, "--out", out)
    out.mkdir()
    (out / "remainder_009.exr").write_text("left by a run with more photos")
    code, _, errors = command("run", "sun-sky", photos, "--at", street.time(0), *flags)
    assert code == 0, errors
    shown, wanted = np.asarray(Image.open(out / "relit.png")), 2 * street.picture(0, False)
    again = unshade.open_day(out).at("12:00")
    assert np.array_equal(shown, display_codes(again)) and psnr_db(again, wanted, 1) > 33
    assert json.loads((out / "result.json").read_text())["relit"]["time"] == street.time(0)
    assert np.array_equal(Image.open(out / "time-lapse" / "0002.png"), shown)
    with Image.open(out / "time-lapse.webp") as animation:
        assert animation.n_frames == 5
