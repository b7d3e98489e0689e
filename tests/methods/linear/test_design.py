import itertools

import numpy as np
import pandas as pd
import pytest

from jaxbayes import InputError
from jaxbayes.methods.linear.design import read

RNG = np.random.default_rng(0)
X, Y = RNG.normal(size=(36, 4)), RNG.normal(size=36)
FRAME = pd.DataFrame({"y": Y, "a": X[:, 0], "b": X[:, 1], "g": list("uvw") * 12})


def least_squares(x, y):
    return np.linalg.lstsq(x, y)[0]


def test_coefficients_return_to_the_users_units_and_order():
    x = X * [1, 10, 0.1, 5] + [3, -2, 7, 0]
    design = read(x, Y[:, None], groups={"pair": [0, "x2"]})
    assert (design.terms, design.term_of.tolist()) == (("pair", "x1", "x3"), [0, 0, 1, 2])
    beta = least_squares(design.x, design.y)
    expected = least_squares(np.column_stack([np.ones(36), x]), Y)
    assert [design.intercept(0.0, beta), *design.to_user(beta)] == pytest.approx(expected)
    assert np.allclose(design.rows(x[3]), design.x[[3]])


def test_units_and_offsets_change_nothing():
    moved = read(X * [1e-150, 1e150, 1e300, 1] + [0, 0, 0, 1e9], Y * 1e-200)
    assert np.allclose(moved.x, (X - X.mean(0)) / X.std(0) / 6, atol=1e-6)
    assert np.allclose(moved.y, (Y - Y.mean()) / Y.std() / 6)
    assert abs(moved.x.sum(axis=0)).max() < 1e-12


def test_constants_are_left_out_and_copies_share_a_coefficient():
    rounding = (1e9 + X[:, 0]) - X[:, 0] + (X[:, 1] > 0) * 1e-7
    x = np.column_stack([rounding, X, 1e9 - 2 * X[:, 1], X[:, 2] + 1e-6 * Y])
    design = read(x, Y)
    assert design.terms == ("x1", "x2", "x3", "x4", "x6")
    assert design.per_term([1, 2, 3, 4, 5]).tolist() == [0, 1, 2, 3, 4, 2, 5]
    assert design.find("x5") == design.find(2) == 1
    beta = np.arange(1.0, 6.0)
    user = design.to_user(beta)
    assert user[5] == pytest.approx(-user[2] / 2)
    new = x + np.eye(36, 7)
    fitted = design.y_centre + design.y_scale * design.rows(new) @ beta
    assert np.allclose(design.intercept(0.0, beta) + new @ user, fitted, atol=1e-5)
    with pytest.raises(InputError, match="constant"):
        design.find("x0")


def test_notes_stay_short_with_thousands_of_copies():
    x = np.random.default_rng(1).normal(size=(36, 2000))
    design = read(np.hstack([x, -3 * x, 0 * x]), Y)
    assert len(design.terms) == 2000
    assert len(" ".join(design.notes)) < 500
    assert "only 36 rows" in design.notes[-1]


def test_collinear_sets_and_perfect_fits_are_named():
    design = read(np.column_stack([X, X[:, 0] - 3 * X[:, 2]]), X[:, 1] + X[:, 3])
    assert design.notes[0].endswith("'x0', 'x2', 'x4'.")
    assert "perfect fit" in design.notes[1]
    assert "equals 'x0'" in read(Y, 2 * Y + 1).notes[0]
    assert read(X, Y).notes == ()


def explained(design):
    """R squared and the number of columns of every model that heredity allows."""
    found = {}
    for model in itertools.product([False, True], repeat=len(design.terms)):
        terms = np.flatnonzero(model)
        if len(terms) and all(model[p] for t in terms for p in design.parents[t]):
            x = design.x[:, np.isin(design.term_of, terms)]
            found[model] = np.sum((x @ least_squares(x, design.y)) ** 2), x.shape[1]
    return found


def test_under_heredity_no_model_depends_on_an_offset_or_a_reference_level():
    frame = FRAME.assign(h=[False, True] * 18)
    frame = frame[~((frame.g == "u") & ~frame.h)]
    moved = frame.assign(a=20 - 3 * frame.a, g=frame.g.replace("u", "z"), h=~frame.h)
    first, second = (explained(read("y ~ (a + g + h)^2 + I(a^2)", x)) for x in (frame, moved))
    assert first.keys() == second.keys()
    assert np.allclose(list(first.values()), list(second.values()), atol=1e-10)


def test_a_data_frame_is_read_as_a_dot_and_new_rows_by_name():
    design = read(FRAME.drop(columns="y").assign(id=range(36)), FRAME.y)
    assert (design.terms, design.term_of.tolist()) == (("a", "b", "g"), [0, 1, 2, 2])
    assert np.array_equal(design.x, read("y ~ .", FRAME).x)
    assert np.allclose(design.rows(FRAME.iloc[:2, ::-1]), design.x[:2])
    assert np.allclose(design.rows(FRAME.iloc[4]), design.x[[4]])
    gappy = FRAME.iloc[:3].assign(a=[1, np.nan, 2])
    rows = design.rows_with_labels(gappy, response=True)
    assert (rows.labels.tolist(), rows.y.tolist()) == ([0, 2], [Y[0], Y[2]])
    assert read("exp(y) ~ a", FRAME).responses(FRAME) == pytest.approx(np.exp(Y))
    with pytest.raises(InputError, match="'a' is missing in row 1"):
        design.rows(gappy)
    with pytest.raises(InputError, match="as a DataFrame"):
        design.rows(X)


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        (np.where(X > 1, np.nan, X), Y, "X contains NaN at index"),
        (X, np.append(Y[1:], np.inf), r"infinity at index \[35\]"),
        (X, Y[1:], "36 rows and y has 35"),
        (Y, X, "must be a vector"),
        (X, np.full(36, 0.1), "nothing to explain"),
        (X[:2], Y[:2], "at least 3 rows"),
        (0 * X, Y, "Every predictor is constant"),
        (X.astype(str), Y, "give a DataFrame"),
        (FRAME[["a"]], FRAME.y[::-1], "different orders"),
        (FRAME, FRAME.y, "holds the response"),
        (FRAME, Y, "holds the response"),
        (FRAME, "y", "formula comes first"),
        ("y ~ 0 + a", FRAME, "always have an intercept"),
        ("y ~ 1", FRAME, "no predictor"),
        ("y ~ c", FRAME, "no column 'c'"),
        ("y ~ a", X, "needs a pandas DataFrame"),
    ],
)
def test_bad_input_is_refused_with_its_cause(x, y, message):
    with pytest.raises(InputError, match=message):
        read(x, y)


def test_a_factor_under_other_labels_is_the_same_term():
    frame = FRAME.assign(name=FRAME.g.map({"u": "west", "v": "east", "w": "north"}))
    design = read("y ~ .", frame)
    assert design.terms == ("a", "b", "g")
    assert design.per_term([1, 2, 3]).tolist() == [1, 2, 3, 3]
    assert design.notes[0].endswith("'g', 'name'.")
    assert len(read("y ~ .", frame.assign(name=list("pqqrrp") * 6)).terms) == 4


@pytest.mark.parametrize("offset", [1e8, 1e10, 1e12])
def test_a_product_that_an_offset_hides_is_refused_and_not_dropped(offset):
    frame = FRAME.assign(a=FRAME.a + offset, b=FRAME.b + offset)
    with pytest.raises(InputError, match=r"'a:b' can't be told.*center\(\)"):
        read("y ~ a * b", frame)
    assert len(read("y ~ center(a) * center(b)", frame).terms) == 3


def test_the_square_of_a_year_with_two_values_is_left_out():
    design = read("y ~ year + I(year^2)", FRAME.assign(year=[2019, 2020] * 18))
    assert design.terms == ("year",)


def test_a_rounded_copy_in_other_units_is_named():
    kilograms = (70 + 15 * X[:, 0]).round(1)
    design = read(np.column_stack([X[:, 1], kilograms, (kilograms * 2.20462).round(1)]), Y)
    assert design.notes[0].endswith("'x1', 'x2'.")


def test_terms_are_found_as_a_formula_finds_columns():
    assert read("y ~ .", FRAME.rename(columns={"b": "Body mass"})).find("body_mass") == 1
