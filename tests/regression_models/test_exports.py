"""A frame gives the same features and target however pandas, R or a spreadsheet has saved it."""

import csv
import io
from functools import partial

import numpy as np
import pytest

pytest.importorskip("sklearn", reason="needs the coursework extra")
pytest.importorskip("clevercsv", reason="needs the coursework extra")
pytest.importorskip("pandas", reason="needs the coursework extra")

import pandas as pd

ROWS = 40


def columns(seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "year": np.arange(1980, 1980 + ROWS),
            "height": rng.normal(170, 9, ROWS).round(1),
            "town": rng.choice(["Ely", "Rye", "Wells"], ROWS),
            "diet": rng.choice(["meat", "fish"], ROWS),
            "outcome": rng.permutation(["ill", "well"] * (ROWS // 2)),
        }
    )


def sheet(frame, left=0, right=0, above=()):
    """Save a frame as a spreadsheet does, with every row padded to the same width."""
    rows = [*above, *([""] * left + row for row in [list(frame), *frame.to_numpy().tolist()])]
    width, text = left + frame.shape[1] + right, io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(r + [""] * (width - len(r)) for r in rows)
    return text.getvalue()


def picked(frame):
    return frame.set_axis(np.arange(ROWS) ** 2 % 1009)


def stacked(frame):
    return frame.set_axis([*range(15), *range(ROWS - 15)])


EXPORTS = {
    "index": lambda frame: frame.to_csv(),
    "index of a sample": lambda frame: picked(frame).to_csv(),
    "index of two stacked tables": lambda frame: stacked(frame).to_csv(),
    "index saved twice": lambda frame: pd.read_csv(io.StringIO(stacked(frame).to_csv())).to_csv(),
    "reset_index": lambda frame: stacked(frame).reset_index().to_csv(index=False),
    "index of a bootstrap": lambda frame: frame.set_axis([*range(0, 60, 3)] * 2).to_csv(),
    "write.csv of a subset": lambda frame: picked(frame).to_csv(quoting=csv.QUOTE_NONNUMERIC),
    "readr's name for an index": lambda frame: picked(frame).to_csv(index_label="...1"),
    "id": lambda frame: picked(frame).to_csv(index_label="id"),
    "from cell B2": lambda frame: sheet(frame, left=1, above=[[]]),
    "from cell D3, under a title": lambda frame: sheet(frame, left=3, above=[["Survey"], []]),
    "empty columns to the right": lambda frame: sheet(frame, right=12),
    "a title of two cells": lambda frame: sheet(frame, above=[["Exported", "in March"], []]),
}


@pytest.fixture
def load(load):
    return partial(load, target="outcome", classify=True)


def assert_holds(data, frame):
    features = data.features.loc[:, data.features.nunique() > 1]  # a study skips the rest
    assert features.to_dict("list") == frame.drop(columns="outcome").to_dict("list")
    assert data.target.tolist() == (frame["outcome"] == "well").tolist()


@pytest.mark.parametrize("export", EXPORTS)
@pytest.mark.parametrize("target", ["outcome", "-1"])
@pytest.mark.parametrize(
    "features", ["year", "height", "town", "town diet", "town diet height", "height town"]
)
def test_every_export_gives_the_frame(load, export, features, target):
    frame = columns(seed=len(export))[[*features.split(), "outcome"]]
    assert_holds(load(EXPORTS[export](frame), target=target), frame)


def test_an_index_that_was_left_out_is_reported_and_can_be_kept(load):
    text = picked(columns(0)[["height", "outcome"]]).to_csv()
    assert load(text).doubts[0].startswith("Left out 'column 1'")
    assert load(text, features=["1", "2"]).features["column 1"].tolist()[:4] == [0, 1, 4, 9]


def test_an_index_behind_other_unnamed_columns_is_left_out(load):
    frame = columns(0)[["height", "town", "outcome"]]
    assert_holds(load(pd.concat({"all": picked(frame)}).to_csv()), frame)


def test_x_is_an_old_index_only_beside_a_new_one_and_other_features(load):
    frame = columns(0)[["height", "outcome"]]
    again = picked(frame).reset_index(names="X")
    assert_holds(load(again.to_csv()), frame)
    assert_holds(load(sheet(again, left=1)), again)
    assert_holds(load(again[["X", "outcome"]].to_csv()), again[["X", "outcome"]])


@pytest.mark.parametrize("levels", [[0, 1], [0, 10, 20, 50]])
def test_a_few_levels_under_an_empty_corner_are_no_index(load, levels):
    first = levels * (ROWS // len(levels))
    text = columns(0)[["height", "outcome"]].set_axis(first).to_csv()
    assert load(text).features["column 1"].tolist() == first


def test_whole_numbers_in_a_table_without_a_header_are_no_index(load):
    text = picked(columns(0)[["height", "outcome"]]).to_csv(header=False)
    assert list(load(text, target="3").features) == ["column 1", "column 2"]


def test_two_counters_are_both_left_out(load):
    text = columns(0)[["year", "outcome"]].to_csv(index_label="Order")
    with pytest.raises(ValueError, match=r"no usable feature.*'Order', 'year'"):
        load(text)


def test_a_counter_with_a_gap_is_still_a_counter(load):
    frame = columns(0)[["height", "outcome"]]
    order = [*range(7), np.nan, *range(8, ROWS)]  # so pandas writes 0.0, 1.0, ...
    assert_holds(load(frame.assign(Order=order).to_csv(index=False)), frame)


@pytest.mark.parametrize("sweep", [np.arange(float(ROWS)), np.arange(ROWS) - 2])
def test_a_measurement_in_steps_of_one_is_no_counter(load, sweep):
    frame = columns(0)[["height", "outcome"]].assign(x=sweep)
    assert_holds(load(frame.to_csv(index=False)), frame)


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("seed", range(4))
def test_text_over_many_lines_does_not_hide_the_separator(load, seed, separator):
    rng, frame = np.random.default_rng(seed), columns(seed)[["height", "outcome"]]
    words = ["good,", "late;", '"new"', "5", "stars", "not", "at all"]
    reviews = ["\n".join(map(" ".join, rng.choice(words, (10 * 3**seed, 4)))) for _ in range(ROWS)]
    text = frame.assign(review=reviews).to_csv(index=False, sep=separator, lineterminator="\n")
    assert_holds(load(text), frame)


def test_an_inch_mark_opens_no_quote(load):
    frame = columns(0)[["town", "height", "outcome"]]
    text = frame.to_csv(index=False, sep=";", decimal=",").replace("height", 'height "')
    assert_holds(load(text, target="-1"), frame.rename(columns={"height": 'height "'}))


def test_a_column_that_is_filled_only_near_the_top_is_no_margin(load):
    frame = columns(0)[["height", "town", "outcome"]]
    frame.loc[0, "town"], frame.loc[15:, "height"] = "Bath", np.nan
    text = frame.to_csv(index=False).replace("\n", "\ncm,name,state\n", 1)
    data = load(text, target="-1")
    assert (list(data.features), len(data.target)) == (["height", "town"], ROWS)


def test_a_first_row_with_a_gap_and_texts_of_its_own_is_data(load):
    text = ",job,age\nAnn,pilot,\n" + "".join(f"no {i},{'ab'[i % 2]},{i}.5\n" for i in range(30))
    data = load(text, target="-1", classify=False)
    assert (data.target.name, list(data.features), data.dropped_rows) == ("age", ["job"], 1)


def test_a_first_row_that_shares_a_category_is_data(load):
    text = "1 or 2,34,ill\n" + "".join(f"{i % 3 + 3},{i % 7},ill\n5,{i},well\n" for i in range(20))
    assert len(load(text, target="3", categorical=["1"]).target) == 41


def test_a_table_in_which_no_text_repeats_has_its_names_first(load):
    text = "name,mail\n" + "".join(f"name {i},box {i}\n" for i in range(30))
    with pytest.raises(ValueError, match="Left out 'name': too many different texts"):
        load(text, target="2")
