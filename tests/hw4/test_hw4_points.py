"""Point files as people save them, and the seeded stand-in."""

import io

import numpy as np
import pytest

from coursework.hw4_logistic.points import read_classes, sample_classes

pytestmark = pytest.mark.usefixtures("table_reader")


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "points.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        (tmp_path / "other.txt").write_text("7 7")
        return read_classes(path, tmp_path / "other.txt")[0]

    return read


@pytest.mark.parametrize(
    "content",
    [
        "    1.5   -2.0\r\n    0.25    30.0",
        "1.5\t-2\r.25\t3E+1\r",
        "\ufeff1.5,-2\n\n0.25, 30\n,\n",
        'x1,x2\n"1.5","-2"\n"0.25","30"\n',
        "Class 0\nMeasured on 3 May 2024\n\nx y\n1.5 \N{MINUS SIGN}2\n0.25 30\n",
        "sep=;\nx;y;\n1,5;-2;\n0,25;30;\n",
        "1,5 -2\n0,25 30\n",
        "1.5 -2\n0.25\t30\n",
        '"1,5",-2\n"0,25",30\n',
        "# 2 points\n1.5|-2 # the first\n0.25|30\n",
        "Größe Höhe\n1.5 -2\n0.25 30\n".encode("cp1252"),
    ],
)
def test_layouts_give_the_same_points(read, content):
    assert read(content).tolist() == [[1.5, -2], [0.25, 30]]


@pytest.mark.parametrize("delimiter", [" ", "\t", ",", ";", ", "])
@pytest.mark.parametrize("seed", range(3))
def test_saved_points_come_back_exactly(read, seed, delimiter):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(20, 2)) * 10 ** rng.uniform(-9, 9, (20, 2))
    np.savetxt(text := io.StringIO(), points, delimiter=delimiter)
    np.testing.assert_array_equal(read(text.getvalue()), points)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("x,y\n", "no rows of data"),
        ("1 2\n\n3\n", "line 3, .* has 1 field"),
        ("1 2 3\n4 5 6\n", "line 1 must hold two numbers"),
        ("1 2\nx y\n3 4\n", "line 2 must hold two numbers"),
        ("1 2\n3 inf\n", "line 2 must hold two numbers"),
        ("1,2\n#N/A,4\n", "line 2 must hold two numbers"),
        # A damaged first point is not taken for a heading.
        ("NaN NaN\n1 2\n", "line 1 must hold two numbers"),
        ("1.O 2.O\n1 2\n", "line 1 must hold two numbers"),
        ("? 2\n1 2\n", "line 1 must hold two numbers"),
        ("about 1.5 2.5\n1 2\n3 4\n", "3 names, but the rows have 2"),
        ("x,y\n#VALUE!,2.5\n1,2\n", "line 2 must hold two numbers"),
        ("5;6\n1,234;2\n", "'1,234' on line 2 could hold decimals or thousands"),
        ("1,5 2.5\n", "line 1 must hold two numbers"),
        ("0,1\n0.5,2.5\n", "line 1: .* column names"),
        ("1 2\n3 1e999\n", "line 2 must hold two numbers"),
        ("1 2\n3 1e16\n", r"line 2 .* within 1e\+15"),
        ("1 2\n".encode("utf-16"), "not plain text"),
        pytest.param("1 2\n" * 5001, "the limit is 5,000", id="many points"),
        pytest.param("1" * 2_000_001, "too large", id="huge file"),
        pytest.param("1" * 200_000, "field larger", id="huge cell"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(read, content, message):
    with pytest.raises(ValueError, match=rf"points\.txt: .*{message}"):
        read(content)


@pytest.mark.parametrize(
    ("second", "message"), [("Y,X\n3,4\n", "opposite orders"), ("1 2\n", "the same points")]
)
def test_files_that_do_not_fit_together_are_refused(tmp_path, second, message):
    (tmp_path / "a").write_text("x,y\n1,2\n")
    (tmp_path / "b").write_text(second)
    with pytest.raises(ValueError, match=message):
        read_classes(tmp_path / "a", tmp_path / "b")


def test_samples_follow_their_seed():
    assert [c.shape for c in sample_classes(7)] == [(3, 2), (4, 2)]
    assert np.array_equal(sample_classes(seed=3), sample_classes(seed=3))
    assert not np.array_equal(sample_classes(seed=3), sample_classes(seed=4))
