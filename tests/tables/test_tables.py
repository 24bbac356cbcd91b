import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal

from phasediag.errors import InputError
from phasediag.tables.points import read_table

POINTS = [[1.5, -2], [3, 4.25], [5, 6e-7]]
SAVED = {
    "clean": "x,y\n1.5,-2\n3,4.25\n5,6e-7\n",
    "semicolons": "x;y\n1,5;-2\n3;4,25\n5;6E-07\n",
    "semicolons, no header": "1,5;-2\n3;4,25\n5;6E-07\n",
    "tabs": "x\ty\n1.5\t-2\n3\t4.25\n5\t6e-7",
    "BOM and CRLF": "\ufeff1.5,-2\r\n3,4.25\r\n5,6e-7\r\n",
    "blank lines": "\nx,y\n\n1.5,-2\n,\n3,4.25\n  \n5,6e-7\n\n",
    "title": "Survey of 2024\n\nx,y\n1.5,-2\n3,4.25\n5,6e-7\n",
    "padded title": "Survey,\nx,y\n1.5,-2\n3,4.25\n5,6e-7\n",
    "pandas index": ",x,y\n7,1.5,-2\n2,3,4.25\n4,5,6e-7\n",
    "pandas index twice": ",Unnamed: 0,x,y\n0,7,1.5,-2\n1,2,3,4.25\n2,4,5,6e-7\n",
    "pandas defaults": ",0,1\n0,1.5,-2\n1,3,4.25\n2,5,6e-7\n",
    "numbered header": "0,1\n1.5,-2\n3,4.25\n5,6e-7\n",
    "remarks": "x,remark,y\n1.5,,-2\n3,odd,4.25\n5,NA,6e-7\n",
    "savetxt": "# x y\n 1.5  -2\n 3   4.25\n 5   6e-7\n",
    "quoted": '"x","y"\n"1.5", "−2"\n"3","4.25"\n"5","6e-7"\n',
    "trailing separator": "x,y,\n1.5,-2,\n3,4.25,\n5,6e-7,\n",
}
FAULTY = {
    "x,y\n1,2\n\n3,\n": "row 4, column y is empty",
    "x,y\n1,2\n3,abc\n": "row 3, column y holds 'abc'",
    "1.5,abc\n3,4\n5,6\n": "row 1, column 2 holds 'abc'",
    "x,y\nNA,NA\n3,4\n": "row 2, column x holds 'NA'",
    "x,y\n1,inf\n3,4\n": "row 2, column y holds 'inf'",
    "x,kind\n1,a1\n3,b2\n": "column kind .* --labels",
    "x,y\n#DIV/0!,2\n3,4\n": "row 2, column x holds '#DIV/0!'",
    "x;y\n1,5;2,5\n3;4.000\n": "row 3, column y",
    "x,y\n1,2\n3,4,5\n6,7\n": "row 3 has 3 cells",
    "x\n1,5\n2,5\n": "commas are decimal",
    "x\ty\n1,234\t2\n3\t4\n": "decimals or thousands",
    "x;y\n1.234,5;2\n3;4\n": "row 2, column x",
    "".join(f"{i},{i * i}.5\n" for i in range(9)): "whether it is an index",
    "".join(f"{i * 7 % 23},{i * i}.5\n" for i in range(9)): "whether it is an index",
    "x,y\n": "no row of numbers",
    "\n\n": "empty",
    "1,2\n" * 20_000: "10,000 points",
}


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "data.csv").write_bytes(text.encode(encoding))
        return tmp_path / "data.csv"

    return save


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_points(saved, way):
    assert_array_equal(read_table(saved(SAVED[way])).points, POINTS)


@pytest.mark.parametrize("text", FAULTY, ids=FAULTY.values())
def test_faults_are_named(saved, text):
    with pytest.raises(InputError, match=FAULTY[text]):
        read_table(saved(text))


def test_other_encodings_are_refused(saved):
    with pytest.raises(InputError, match="UTF-8"):
        read_table(saved(SAVED["clean"], "utf-16"))


@pytest.mark.parametrize("labels", ["Kind", "KIND", "2"])
def test_labels_by_name_or_place(saved, labels):
    table = read_table(saved("x,Kind,y\n1,a,2\n3, b,4\n"), labels)
    assert (table.columns, list(table.truth)) == (["x", "y"], ["a", "b"])


def test_a_counting_column_is_never_used_in_silence(saved):
    path = saved("t,x\n" + "".join(f"{i},{i % 2}\n" for i in range(9)))
    assert "looks like an index" in read_table(path).notes[0]
    assert read_table(path, columns=["x"]).columns == ["x"]


def test_npy(tmp_path):
    np.save(tmp_path / "a.npy", np.column_stack([POINTS, [0, 1, 1]]))
    table = read_table(tmp_path / "a.npy", labels="3")
    assert_array_equal(table.points, POINTS)
    assert_array_equal(table.truth, [0, 1, 1])
    np.save(tmp_path / "b.npy", np.array([{}]))
    with pytest.raises(InputError, match="not an array of numbers"):
        read_table(tmp_path / "b.npy")


@given(
    arrays(float, st.tuples(st.integers(1, 5), st.integers(1, 4)), elements=st.floats(-1e99, 1e99)),
    st.sampled_from(",;\t "),
)
def test_numbers_survive_a_file_exactly(tmp_path_factory, points, separator):
    path = tmp_path_factory.mktemp("table") / "data.txt"
    np.savetxt(path, points, delimiter=separator)
    assert_array_equal(read_table(path).points, points)
