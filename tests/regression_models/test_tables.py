"""Tables as people save them give the clean table's numbers, or a message that names the cause."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

pytest.importorskip("sklearn", reason="needs the coursework extra")
pytest.importorskip("clevercsv", reason="needs the coursework extra")

from coursework.regression_models import cells, tables
from coursework.regression_models.datasets import TableOptions, from_table

SIZE = np.arange(30) * 1.25 - 5
PRICE = 1000.5 + 37 * (np.arange(30) * 7 % 30)
KIND = ["oak", "elm", "ash"] * 10
HEADER = "size,kind,price\n"
BODY = "".join(f"{size},{kind},{price}\n" for size, kind, price in zip(SIZE, KIND, PRICE))
CLEAN = HEADER + BODY


@pytest.fixture
def load(tmp_path):
    def load(text, target="price", classify=False, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return from_table(path, TableOptions(target, **options), classify=classify)

    return load


def each_line(change, text=CLEAN):
    return "".join(change(line) + "\n" for line in text.splitlines())


SPELLINGS = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned": each_line(lambda line: "".join(f"{x:>9}" for x in line.split(",")) + " "),
    "spaces around": CLEAN.replace(",", " , "),
    "quoted": each_line(lambda line: '"' + line.replace(",", '","') + '"'),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "grouped thousands": CLEAN.replace(",", ";").replace(".", ",").replace(";1", ";1."),
    "typeset minus": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "title": "Timber, spring prices\n\n" + CLEAN,
    "padded title": "Timber,,\nRows:,30,\n,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n \n", 3) + ",,\n\n",
    "trailing separator": each_line(lambda line: line + ","),
    "total": CLEAN + "Total,,99999\n",
    "single-quoted names": "'size','kind','price'\n" + BODY,
    "header case": HEADER.upper() + BODY,
    "label case": CLEAN.replace("oak", "Oak.", 1),
    "row numbers": "," + HEADER + "".join(f"{i},{x}\n" for i, x in enumerate(BODY.splitlines())),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_numbers(load, spelling):
    data = load(SPELLINGS[spelling])
    size, kind = data.features
    assert_array_equal(data.target.values, PRICE)
    assert_array_equal(size.values, SIZE)
    assert [kind.levels[int(code)] for code in kind.values] == KIND


@pytest.mark.parametrize("text", [BODY, BODY.replace(",", ";").replace(".", ",")])
@pytest.mark.parametrize("target", ["3", "-1"])
def test_a_table_without_a_header_keeps_its_first_row(load, text, target):
    assert_array_equal(load(text, target).target.values, PRICE)


def test_a_skipped_counter_does_not_shift_the_column_numbers(load):
    assert load(SPELLINGS["row numbers"], "2").target.name == "size"


@pytest.mark.parametrize("names", ["2019,kind,2020", "0,1,2", "400,410,420"])
def test_a_header_of_numbers_is_not_taken_for_data(load, names):
    text = f"{names}\n{BODY}"
    with pytest.raises(ValueError, match=r"line 1 .* --header or --no-header"):
        load(text, "3")
    assert_array_equal(load(text, "3", header=True).target.values, PRICE)
    assert len(load(text, "3", header=False).lines) == 31


def test_rising_numbers_are_data_where_other_rows_have_them_too(load):
    assert len(load("".join(f"{i},{i + 1}\n" for i in range(30)), "2").lines) == 30


@pytest.mark.parametrize("name", ["id", "PassengerId", "Customer ID", "order_id", "OBS", "paid"])
def test_an_id_cannot_give_the_target_away(load, name):
    rows = (f"{line},{int(price)}\n" for line, price in zip(BODY.splitlines(), PRICE))
    text = f"size,kind,price,{name}\n" + "".join(rows)
    kept = [column.name for column in load(text).features]
    assert kept == ["size", "kind"] + ["paid"] * (name == "paid")
    assert load(text, features=[name]).features[0].name == name


def test_missing_values_are_dropped_and_counted(load):
    data = load(CLEAN + "NA,oak,1\n2,,1\n3,elm,?\n-999,ash,1\n4,None,1\n", missing=["-999"])
    assert data.dropped_rows == 4
    assert data.lines.tolist() == [*range(2, 32), 36]
    assert "1 in 'price', 2 in 'size', 1 in 'kind'" in data.notes[-1]


def test_names_and_nearly_empty_columns_are_left_out_with_a_note(load):
    rows = (f"{x},tree-{i},{'' if i else 5}\n" for i, x in enumerate(BODY.splitlines()))
    data = load("size,kind,price,name,remark\n" + "".join(rows))
    assert [column.name for column in data.features] == ["size", "kind"]
    assert [note.split(":")[0] for note in data.notes] == ["Left out 'name'", "Left out 'remark'"]


def test_options_choose_and_type_the_columns(load):
    assert [column.name for column in load(CLEAN, drop=["kind"]).features] == ["size"]
    data = load(CLEAN.replace("elm", "Oak"), features=["2"], categorical=["kind"])
    assert [column.levels for column in data.features] == [["ash", "Oak", "oak"]]
    assert load(CLEAN.replace("elm", "él").encode("cp1252"), encoding="cp1252").dropped_rows == 0


def test_an_ambiguous_comma_needs_the_option(load):
    text = "a;b\n" + "".join(f"{i % 7};{i + 1},250\n" for i in range(30))
    with pytest.raises(ValueError, match="decimals or thousands"):
        load(text, "b")
    assert load(text, "b", decimal=",").target.values[0] == 1.25
    assert load(text, "b", decimal=".").target.values[0] == 1250


@pytest.mark.parametrize("seed", range(5))
def test_numbers_survive_either_convention(seed):
    rng = np.random.default_rng(seed)
    for value in (rng.normal(size=50) * 10.0 ** rng.integers(-8, 12, 50)).tolist():
        for text in (repr(value), f"{value:,}", f"{value:.17E}"):
            assert cells.number(text) == value
            assert cells.number(text.translate(str.maketrans(".,", ",.")), ",") == value


def test_positive_classes(load):
    data = load(CLEAN, "kind", classify=True, positive=["OAK", "ash"])
    assert data.target.levels == ["elm", "ash or oak"]
    assert data.target.values.tolist() == [1, 0, 1] * 10
    data = load(CLEAN.replace("oak", "-1").replace("elm", "1").replace("ash", "1.0"), "2", True)
    assert data.target.values.tolist() == [0, 1, 1] * 10


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CLEAN, {"target": "cost"}, "no column 'cost'.*'size', 'kind', 'price'"),
        (CLEAN, {"target": "0"}, "by number they are 1 to 3"),
        (CLEAN, {"target": "kind"}, "numeric target"),
        (CLEAN, {"target": "kind", "classify": True}, "3 classes.*--positive"),
        (CLEAN, {"target": "kind", "classify": True, "positive": ["fir"]}, "no class 'fir'"),
        (CLEAN, {"target": "kind", "classify": True, "positive": KIND}, "no negative"),
        (CLEAN, {"target": "size", "classify": True, "positive": ["0"]}, "too few rows of class"),
        (CLEAN, {"drop": ["size", "kind"]}, "no usable feature"),
        (CLEAN, {"encoding": "nonsense"}, "no text encoding"),
        (CLEAN + "1.2.3,oak,5\n", {}, "'size' holds numbers, but '1.2.3' on line 32"),
        (CLEAN + "inf,oak,5\n", {}, "'inf' on line 32"),
        (CLEAN + '"1,5",oak,5\n', {}, "'1,5' on line 32"),
        (HEADER + each_line(lambda line: "$" + line, BODY), {}, "'size' holds numbers"),
        (HEADER + "m,-,EUR\n" + BODY, {}, "'EUR' on line 2"),
        (CLEAN + "1,oak\n", {}, "line 32.* 2 field"),
        (CLEAN + "1,5,oak,7\n", {}, "line 32.* 4 field"),
        (CLEAN + '1,"oak,7\n2,elm,8\n', {}, "line 32 has a misplaced or unclosed quote"),
        ("size,price\n" + BODY, {}, "2 names, but the rows have 3"),
        (HEADER + "1,oak,2\n3,elm,4\n", {}, "too few rows: 2"),
        (HEADER + "1,oak,2\n3,elm,2\n" * 15, {}, "same value in every"),
        (HEADER, {}, "no rows of data"),
        ("", {}, "is empty"),
        ("price\n1\n2\n", {}, "only one column"),
        (CLEAN.encode("utf-16"), {}, "--encoding"),
    ],
    ids=lambda value: "" if isinstance(value, dict) else repr(value[-20:]),
)
def test_the_message_names_the_cause(load, text, options, message):
    with pytest.raises(ValueError, match=message):
        load(text, **options)


def test_an_oversized_file_is_refused(load, monkeypatch):
    monkeypatch.setattr(tables, "MAX_CHARACTERS", 100)
    with pytest.raises(ValueError, match="limit of 100 characters"):
        load(CLEAN)
