"""Tables as people save them give the clean table's numbers, or a message that names the cause."""

import re
from itertools import cycle, islice

import numpy as np
import pytest
from numpy.testing import assert_array_equal

pytest.importorskip("sklearn", reason="needs the coursework extra")
pytest.importorskip("pandas", reason="needs the coursework extra")
pytest.importorskip("clevercsv", reason="needs the coursework extra")

from coursework.regression_models import tables

SIZE = np.arange(30) * 1.25 - 5
PRICE = 1000.5 + 37 * (np.arange(30) * 7 % 30)
KIND = ["oak", "elm", "ash"] * 10
HEADER = "size,kind,price\n"
BODY = "".join(f"{size},{kind},{price}\n" for size, kind, price in zip(SIZE, KIND, PRICE))
CLEAN = HEADER + BODY
WHOLE = "size,price\n" + "".join(f"{50 + i % 7},{i}\n" for i in range(30))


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
    "some rows end in a separator": CLEAN.replace("0.5\n", "0.5,\n"),
    "typeset minus": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "trailing minus": re.sub(r"-([\d.]+)", r"\1-", CLEAN),
    "title": "Timber, spring prices\n\n" + CLEAN,
    "padded title": "Timber,,\nRows:,30,\n,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n \n", 3) + ",,\n\n",
    "trailing separator": each_line(lambda line: line + ","),
    "total": CLEAN + "Total,,99999\n",
    "single-quoted names": "'size','kind','price'\n" + BODY,
    "header case": HEADER.upper() + BODY,
    "label case": CLEAN.replace("oak", "Oak.", 1),
    "row numbers": "," + HEADER + "".join(f"{i},{x}\n" for i, x in enumerate(BODY.splitlines())),
    "row names": HEADER + "".join(f"tree {i},{x}\n" for i, x in enumerate(BODY.splitlines())),
    "write.table": '"size" "kind" "price"\n'
    + "".join(f'"{i}" {a} "{b}" {c}\n' for i, (a, b, c) in enumerate(zip(SIZE, KIND, PRICE), 1)),
    "spaces, then a tab": "size price\tkind\n"
    + "".join(f'{a}   {c}\t"{b}"\n' for a, b, c in zip(SIZE, KIND, PRICE)),
    "units": HEADER + "m,-,EUR\n" + BODY,
    "title and units": "Timber\n" + HEADER + "(m),,(EUR)\n" + BODY,
    "title as wide as the names": "Timber,spring,prices\n" + CLEAN,
    "dollars": HEADER + "".join(f'{a},{b},"${c:,.2f}"\n' for a, b, c in zip(SIZE, KIND, PRICE)),
    "euros": CLEAN.replace(",", ";").replace(".", ",").replace(",5\n", ",5 €\n"),
    "accounting": HEADER
    + "".join(
        f"{f'(£{-a})' if a < 0 else f'£{a}' if a else 0},{b},{c}\n"
        for a, b, c in zip(SIZE, KIND, PRICE)
    ),
    "per cent": HEADER + each_line(lambda line: line.replace(",", "%,", 1), BODY),
    "a unit in each cell": HEADER + each_line(lambda line: line.replace(",", " cm,", 1), BODY),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_numbers(load, spelling):
    data = load(SPELLINGS[spelling])
    assert data.features.set_axis(["size", "kind"], axis=1).to_dict("list") == {
        "size": SIZE.tolist(),
        "kind": KIND,
    }
    assert_array_equal(data.target, PRICE)


@pytest.mark.parametrize("text", [BODY, BODY.replace(",", ";").replace(".", ",")])
@pytest.mark.parametrize("target", ["3", "-1"])
def test_a_table_without_a_header_keeps_its_first_row(load, text, target):
    assert_array_equal(load(text, target).target.values, PRICE)


@pytest.mark.parametrize("seed", range(20))
def test_a_sparse_table_without_a_header_keeps_every_row(seed):
    filled = np.random.default_rng(seed).random((30, 7)) < [0, 1, 0.25, 0.25, 0.25, 0.25, 0.5]
    grid = np.where(filled, ["", "1.5", "2", "oak", "7.5", "elm", "1"], "").tolist()
    assert tables.parse("\n".join(map(",".join, grid))).cells.to_numpy().tolist() == grid


def test_a_skipped_counter_does_not_shift_the_column_numbers(load):
    assert load(SPELLINGS["row numbers"], "2").target.name == "size"


@pytest.mark.parametrize("names", ["2019,kind,2020", "0,1,2", "400,410,420"])
def test_a_header_of_numbers_is_not_taken_for_data(load, names):
    text = f"{names}\n{BODY}"
    with pytest.raises(ValueError, match=r"line 1 .* --header or --no-header"):
        load(text, "3")
    assert_array_equal(load(text, "3", header=True).target.values, PRICE)
    assert len(load(text, "3", header=False).target) == 31


def test_rising_numbers_are_data_where_other_rows_have_them_too(load):
    assert len(load("".join(f"{i},{i + 1}\n" for i in range(30)), "2").target) == 30


@pytest.mark.parametrize("name", ["id", "PassengerId", "Customer ID", "order_id", "OBS", "paid"])
def test_an_id_cannot_give_the_target_away(load, name):
    rows = (f"{line},{int(price)}\n" for line, price in zip(BODY.splitlines(), PRICE))
    text = f"size,kind,price,{name}\n" + "".join(rows)
    assert list(load(text).features) == ["size", "kind"] + ["paid"] * (name == "paid")
    assert list(load(text, features=[name]).features) == [name]


def with_column(cells, name="x"):
    """The clean table, with one more feature at its end."""
    rows = (f'{line},"{cell}"\n' for line, cell in zip(BODY.splitlines(), cycle(cells)))
    return f"size,kind,price,{name}\n" + "".join(rows)


@pytest.mark.parametrize(
    "counter",
    [range(1, 31), range(500, 0, -1), [*range(9), *range(20, 50)], 7 * np.arange(30) % 30],
    ids=["up", "down", "with a gap", "shuffled"],
)
def test_a_row_counter_is_left_out_whatever_its_name(load, counter):
    data = load(with_column(counter, "Order"))
    assert list(data.features) == ["size", "kind"]
    assert "Left out 'Order'" in data.doubts[0]


def test_a_counter_that_is_the_only_feature_is_kept(load):
    assert list(load(with_column(range(1990, 2020), "year"), drop=["1", "2"]).features) == ["year"]


@pytest.mark.parametrize(
    "codes",
    [
        ["1_1", "1_2", "10_1"],
        ["1,2", "2", "1,3", "3"],
        ["1,2,3", "2", "1,3"],
        ["1Story", "2Story", "Split"],
        ["0", "1", "2", "3+"],
        ["1st", "2nd", "3rd"],
        ["1-5", "6-10"],
        ["EU", "NA", "APAC"],
        ["NA", "None", "?", "oak"],
    ],
    ids=str,
)
@pytest.mark.parametrize("decimals", [True, False])
def test_codes_are_categories_and_cost_no_row(load, codes, decimals):
    text = with_column(codes)
    data = load(text if decimals else text.replace(".", ""))
    assert data.features["x"].tolist() == [*islice(cycle(codes), 30)]


@pytest.mark.parametrize(
    "texts",
    [
        [f"{1000 + 7 * i}-ABCDE" for i in range(30)],
        [f"PC {i}" if i % 2 else str(113_800 + 3 * i) for i in range(30)],
        [f"{i + 1}.12.2020" for i in range(30)],
    ],
    ids=["customers", "tickets", "dates"],
)
def test_a_text_for_each_row_is_left_out_and_reported(load, texts):
    data = load(with_column(texts))
    assert list(data.features) == ["size", "kind"]
    assert data.doubts == ["Left out 'x': too many different texts to be categories."]


def test_only_a_missing_target_costs_a_row(load):
    data = load(CLEAN + "NA,oak,1\n2,,1\n3,elm,?\n-999,-999,1\n", missing=["-999"])
    assert data.dropped_rows == 1
    assert data.doubts == ["Left out 1 of 34 rows, which have no 'price'."]
    assert data.target.index.tolist() == [*range(2, 34), 35]
    assert_array_equal(data.features["size"][-3:], [np.nan, 2, np.nan])
    assert data.features["kind"][-3:].tolist() == ["oak", "(missing)", "(missing)"]


def test_a_first_row_without_numbers_is_not_taken_for_units(load):
    data = load(HEADER + "None,oak,None\n" + BODY, "kind", True, positive=["oak"])
    assert len(data.target) == 31


@pytest.mark.parametrize("cell", ["-200", "-200.0", "-2e2", "\N{MINUS SIGN}200.00"])
def test_a_marker_matches_a_number_in_any_spelling_or_is_reported(load, cell):
    data = load(CLEAN + f"1,oak,{cell}\n" * 10, missing=["-200", "-9"])
    assert_array_equal(data.target, PRICE)
    assert data.dropped_rows == 10
    assert data.doubts[1] == "No cell matches --missing '-9'."


def test_a_class_called_na_counts_if_it_is_named(load):
    text = CLEAN.replace("ash", "NA")
    assert load(text, "kind", True).dropped_rows == 10
    assert load(text, "kind", True, positive=["NA"]).target.tolist() == [0, 0, 1] * 10


def test_options_choose_and_type_the_columns(load):
    assert list(load(CLEAN, drop=["kind"]).features) == ["size"]
    data = load(CLEAN.replace("elm", "Oak"), features=["2"], categorical=["kind"])
    assert data.features.to_dict("list") == {"kind": ["oak", "Oak", "ash"] * 10}
    assert "él" in set(
        load(CLEAN.replace("elm", "él").encode("cp1252"), encoding="cp1252").features.kind
    )


@pytest.mark.parametrize("other", ["1", "0.5"])
def test_dots_beside_whole_numbers_may_be_thousands(load, other):
    text = "a;b\n" + "".join(f"{other};{n:,}\n".replace(",", ".") for n in range(741, 9000, 273))
    with pytest.raises(ValueError, match=r"'1\.014' on line 3 could hold decimals or thousands"):
        load(text, "b")
    if other == "1":
        assert load(text, "b", decimal=",").target.tolist() == [*range(741, 9000, 273)]


def test_three_decimals_alone_are_decimals(load):
    text = "a,b\n" + "".join(f"{i % 7},{i + 1}.250\n" for i in range(30))
    assert load(text, "b").target.iloc[0] == 1.25


def test_an_ambiguous_comma_needs_the_option(load):
    text = "a;b\n" + "".join(f"{i % 7};{i + 1},250\n" for i in range(30))
    with pytest.raises(ValueError, match="decimals or thousands"):
        load(text, "b")
    assert load(text, "b", decimal=",").target.values[0] == 1.25
    assert load(text, "b", decimal=".").target.values[0] == 1250


@pytest.mark.parametrize("seed", range(5))
def test_numbers_survive_either_convention(load, seed):
    rng = np.random.default_rng(seed)
    values = (rng.normal(size=50) * 10.0 ** rng.integers(-8, 12, 50)).tolist()
    text = "a;b;c\n" + "".join(f"{x!r};{x:,};{x:.17E}\n" for x in values)
    for spelling in (text, text.translate(str.maketrans(".,", ",."))):
        data = load(spelling, "c")
        assert [*data.features.to_dict("list").values(), data.target.tolist()] == [values] * 3


def test_positive_classes(load):
    data = load(CLEAN, "kind", classify=True, positive=["OAK", "ash"])
    assert data.classes == ["elm", "ash or oak"]
    assert data.target.values.tolist() == [1, 0, 1] * 10
    data = load(CLEAN.replace("oak", "-1").replace("elm", "1").replace("ash", "1.0"), "2", True)
    assert data.target.values.tolist() == [0, 1, 1] * 10


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CLEAN, {"target": "cost"}, "no column 'cost'.*'size', 'kind', 'price'"),
        (CLEAN, {"target": "0"}, "by number, 1 to 3"),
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
        (SPELLINGS["dollars"] + "1,oak,€5\n", {}, r"'€5' on line 32 is not a number in \$"),
        (SPELLINGS["per cent"] + "0.5,oak,5\n", {}, "'0.5' on line 32 is not a number in %"),
        (with_column(f"{i} {'kg' if i % 3 else 'lb'}" for i in range(30)), {}, "'0 lb' on line 2"),
        (with_column([*range(0, 60, 3), *["unknown"] * 10]), {}, "'unknown' on line 22"),
        (WHOLE + "unknown,5\n", {}, "'unknown' on line 32 is not a number"),
        (WHOLE.replace(",", " kg,") + "154 lb,5\n", {}, "'154 lb' on line 32 is not a number"),
        (HEADER + "m,-,EUR\n1/s,,\n" + BODY, {}, "'1/s' on line 3"),
        ("Title\n" + ",1,a,,,\n,2,,b,,\n,3,,,c,\n,4,,,,d\n" * 8, {}, "line 1, which begins 'Ti"),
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
