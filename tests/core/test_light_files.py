import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unshade import UnshadeError, UnshadeWarning, read_lights, write_lights
from unshade.core.arrays import unit
from unshade.core.light_files import read_intensities, read_light_file
from unshade.core.lights import Lights

ROWS = [(0.6, 0.0, 0.8), (0.0, -0.6, 0.8), (-0.28, 0.0, 0.96), (0.36, 0.48, 0.8), (0.0, 0.0, 1.0)]


def lines(template, rows=ROWS):
    return "".join(template.format(*row, i=index) + "\n" for index, row in enumerate(rows, 1))


def commas(text):
    return text.replace(".", ",")


FORMS = {
    "spaces": lines("{} {} {}"),
    "aligned": lines("  {:8.3f}{:8.3f}{:8.3f}  "),
    "exponents": lines("{:.6e} {:.6E} {:+.6e}"),
    "tabs": lines("{}\t{}\t{}\t"),
    "tabs and spaces": lines("{}\t{} {}"),
    "commas": lines("{},{},{}"),
    "commas and spaces": lines("{}, {}, {},"),
    "whole numbers": lines("{:g},{:g},{:g}"),
    "semicolons": "sep=;\n" + commas(lines("{};{};{}")) + ";;\n",
    "decimal commas": commas(lines("{} {} {}")),
    "quoted decimal commas": commas(lines('"{}"|"{}"|"{}"')).replace("|", ","),
    "mixed marks": commas(lines("{} {} {}", ROWS[:2])) + lines("{} {} {}", ROWS[2:]),
    "matlab": lines("{} {} {};"),
    "one quoted column": lines('"{} {} {}",'),
    "brackets": lines("[{}, {}, {}],"),
    "typographic minus": lines("{} {} {}").replace("-", "\u2212"),
    "windows": "\ufeff" + lines("{} {} {}").replace("\n", "\r\n\r\n"),
    "title and header": "Dome 2, March 2024\n\nX,Y,Z\n" + lines("{},{},{}") + "Checked twice\n",
    "comments": "# made on 1 2 2024\n" + lines("{} {} {}  # light {i}"),
    "numpy header": "# z y x\n" + lines("{2} {1} {0}"),
    "reordered": "Z;note;Light X;light_y\n" + lines("{2};fine;{0};{1}"),
    "index": lines("{i} {} {} {}"),
    "unnamed index": ",x,y,z\n" + lines("{i},{},{},{}"),
    "total": "file,x,y,z\n" + lines("{i}.png,{},{},{}") + "Total,0.68,-0.12,4.36\n",
    "long vectors": lines("{} {} {}", np.multiply(ROWS, 25)),
    "columns": lines("{} {} {} {} {}", np.transpose(ROWS)),
    "labelled columns": ",a,b,c,d,e\n"
    + "".join(
        f"{a}," + lines("{},{},{},{},{}", [r])
        for a, r in zip("xyz", np.transpose(ROWS), strict=True)
    ),
    "lp": "5\n" + lines("photo{i}.jpg {} {} {}"),
    "lp with paths": "5\n" + lines("C:\\My photos\\take 2\\photo {i}.jpg {} {} {}"),
    "lp with a tab": "5\n" + lines("photo {i}.jpg\t{} {} {}"),
}


def saved(tmp_path, text, name="lights.txt"):
    (tmp_path / name).write_text(text, encoding="utf-8", newline="")
    return tmp_path / name


@pytest.mark.parametrize("form", FORMS)
def test_every_way_of_saving_gives_the_same_lights(tmp_path, form):
    lights = read_lights(saved(tmp_path, FORMS[form]))
    np.testing.assert_allclose(lights.directions, ROWS, atol=1e-6)
    assert (lights.intensities == 1).all()


@pytest.mark.parametrize("count", [3, 4, 6])
@pytest.mark.parametrize("transposed", [False, True])
def test_shapes_that_fit_both_ways_are_told_apart(tmp_path, count, transposed):
    rows = np.array([*ROWS, (0.48, -0.36, 0.8)][:count])
    np.savetxt(tmp_path / "t.txt", rows.T if transposed else rows)
    np.testing.assert_allclose(read_lights(tmp_path / "t.txt").directions, rows, atol=1e-6)


def test_names_lose_their_folders(tmp_path):
    assert read_light_file(saved(tmp_path, FORMS["lp with paths"])).names[1] == "photo 2.jpg"


def test_intensities_and_angles(tmp_path):
    assert read_lights(saved(tmp_path, lines("{} {} {} {i}.5"))).intensities[1, 2] == 2.5
    rgb = read_lights(saved(tmp_path, lines("{} {} {} 1.5 2.5 {i}.25"))).intensities
    assert rgb[1].tolist() == [1.5, 2.5, 2.25]
    angles = read_lights(saved(tmp_path, "Azimuth (deg);Elevation (deg)\n0;60\n90;30\n180;0,0\n"))
    np.testing.assert_allclose(
        angles.directions, [[0.5, 0, 0.866], [0, 0.866, 0.5], [-1, 0, 0]], atol=1e-3
    )
    by_commas = read_lights(saved(tmp_path, "azimuth,elevation\n0,60\n90,30\n180,0\n"))
    np.testing.assert_array_equal(by_commas.directions, angles.directions)
    for text in ("0,5\n2\n1,5\n4\n", "0.5 2 1.5 4\n"):
        assert read_intensities(saved(tmp_path, text), 4)[:, 1].tolist() == [0.5, 2, 1.5, 4]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows of numbers"),
        ("6\n" + lines("p{i}.jpg {} {} {}"), "announces 6 lights but lists 5"),
        ("4\n" + lines("p{i}.jpg {} {} {}"), "announces 4 lights but lists 5"),
        (lines("{} {} {}") + "0.1 0.2\n", "line 6: expected 3 numbers"),
        ("0.1 O.2 0.9\n" + lines("{} {} {}"), "line 1: 'O.2' is not"),
        ("#DIV/0!,0.2,0.9\n" + lines("{},{},{}"), "line 1: '#DIV/0!' is not"),
        (lines("{} {} {}") + "nan 0 1\n", "line 6: 'nan' is not"),
        (lines("{} {} {}") + "0 0 0\n", "line 6: a direction cannot be zero"),
        (lines("{} {} {} 0"), "line 1: an intensity must be above zero"),
        (commas(lines("{},{},{}")), "commas both split and mark decimals"),
        ("1 2 3 4\n5 6 7 8\n2 2 2 2\n", "either way round"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(UnshadeError, match=message):
        read_lights(saved(tmp_path, text))


def test_a_surplus_row_for_a_deleted_photo_is_dropped_by_name(tmp_path):
    for index in (1, 2, 4, 5):
        (tmp_path / f"p{index}.jpg").touch()
    with pytest.warns(UnshadeWarning, match=r"p3\.jpg"):
        lights = read_lights(saved(tmp_path, "4\n" + lines("p{i}.jpg {} {} {}"), "dirs.lp"))
    np.testing.assert_allclose(lights.directions, np.delete(ROWS, 2, 0), atol=1e-6)


@pytest.mark.filterwarnings("ignore:.*only the directions")
@settings(max_examples=40, deadline=None)
@given(st.integers(0, 2**32), st.integers(1, 9), st.sampled_from([".json", ".csv", ".lp", ".txt"]))
def test_saved_lights_reload_exactly(tmp_path_factory, seed, count, suffix):
    rng = np.random.default_rng(seed)
    vectors = rng.uniform([-1, -1, 0.1], 1, (4, count, 3)).astype(np.float32)
    lights = Lights(
        unit(vectors[0]), abs(vectors[1]), vectors[2], unit(vectors[3]), vectors[1, :, 2]
    )
    names = tuple(f"Aufnahme ü {index}.png" for index in range(count))
    path = tmp_path_factory.getbasetemp() / f"saved{suffix}"
    write_lights(path, lights, names)
    found = read_light_file(path)
    for field in vars(lights) if suffix in (".json", ".csv") else ["directions"]:
        np.testing.assert_array_equal(getattr(found.lights, field), getattr(lights, field))
    assert found.names == (None if suffix == ".txt" else names)


@pytest.mark.filterwarnings("ignore::unshade.UnshadeWarning")
@settings(max_examples=300, deadline=None)
@given(
    st.lists(st.sampled_from([*'01 ,;\t\n\n"#xyz.-', "0.5 ", "1 0 1\n", "1e99", "a.jpg", "nan"]))
)
def test_any_text_gives_unit_lights_or_a_message(tmp_path_factory, pieces):
    try:
        lights = read_lights(saved(tmp_path_factory.getbasetemp(), "".join(pieces)))
    except UnshadeError as error:
        assert "lights.txt" in str(error)
    else:
        np.testing.assert_allclose(np.linalg.norm(lights.directions, axis=1), 1, atol=1e-5)
