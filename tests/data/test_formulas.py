import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import BSpline

from jaxbayes.data import TableError, load, model_matrices, model_matrix

N = 24


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.gamma(2, size=(N, 3)), columns=["y", "a", "b"])
    return frame.assign(g=["West", "East", "North"] * 8, h=[True, False] * 12)


def spans_the_same(first, second):
    first, second = (np.column_stack([np.ones(len(x)), x]) for x in (first, second))
    return len({np.linalg.matrix_rank(x) for x in (first, second, np.hstack([first, second]))}) == 1


@pytest.mark.parametrize(
    ("formula", "terms"),
    [
        ("y ~ .", "a b g h"),
        ("log(y) ~ . - g", "a b h"),
        ("I(y / a) ~ .", "b g h"),
        ("y ~ a*b + b:a", "a b a:b"),
        ("y ~ (a + b + h)^2 - a:h", "a b h a:b b:h"),
        ("y ~ .^2", "a b g h a:b a:g a:h b:g b:h g:h"),
        ("y ~ g/a", "g g:a"),
        ("y ~ I(a^2) + I(a**2) + A", "I(a^2) a"),
    ],
)
def test_formulas_expand_as_in_r(data, formula, terms):
    assert model_matrix(formula, data).terms == tuple(terms.split())


def test_columns_have_plain_names_and_the_right_values(read):
    table = read(
        "y,GDP 1960,M.F,weight (kg),region\n"
        "1,2,3,4,West\n2,5,1,9,East\n4,3,2,1,West\n3,1,1,4,East\n"
    )
    found = model_matrix("log(y) ~ GDP 1960:M.F + sqrt(`weight (kg)`) + region + GDP.1960", table)
    assert found.columns == ("sqrt(weight (kg))", "region[West]", "GDP 1960", "GDP 1960:M.F")
    assert found.x.tolist() == [[2, 1, 2, 6], [3, 0, 5, 5], [1, 1, 3, 6], [2, 0, 1, 1]]
    assert found.y == pytest.approx(np.log([1, 2, 4, 3]))
    assert (found.response, found.labels.tolist()) == ("log(y)", [2, 3, 4, 5])


def test_arithmetic_and_comparisons_follow_the_usual_precedence(data):
    found = model_matrix("y ~ I(-a^2 + b/2*h) + I(a > 1 & g != 'West' | b <= 1) + scale(a)", data)
    a, b = data.a, data.b
    expected = -(a**2) + b / 2 * data.h, (a > 1) & (data.g != "West") | (b <= 1)
    assert np.allclose(found.x.T, np.array([*expected, (a - a.mean()) / a.std()], float))


@pytest.mark.parametrize(
    "right", ["g*h", "g:h", "a:g + b", "a*g*h", "0 + g + h", "g:h + a:g + a:h"]
)
def test_the_coding_has_full_rank_and_the_span_of_formulaic(data, right):
    import formulaic

    found = model_matrix(f"y ~ {right}", data)
    theirs = formulaic.model_matrix(right, data.astype({"h": "category"}), output="numpy")
    assert found.x.shape[1] + found.intercept == theirs.shape[1]
    assert spans_the_same(found.x, np.asarray(theirs))


def test_bases_span_polynomials_and_splines(data):
    a = data.a.to_numpy()
    assert spans_the_same(model_matrix("y ~ poly(a, 3)", data).x, np.vander(a, 4))
    knots = [*[a.min()] * 4, np.median(a), *[a.max()] * 4]
    splines = BSpline.design_matrix(a, knots, 3).toarray()
    assert np.allclose(model_matrix("y ~ bs(a, df=4)", data).x, splines[:, 1:])


def test_parents_are_the_terms_that_divide_a_term(data):
    found = model_matrix("y ~ a*g + I(a^2) + I(a^3) + I(a^2):g + log(a) + I(a*b)", data)
    needs = {
        t: {found.terms[p] for p in ps} for t, ps in zip(found.terms, found.parents, strict=True)
    }
    assert {term: parents for term, parents in needs.items() if parents} == {
        "I(a^2)": {"a"},
        "I(a^3)": {"a", "I(a^2)"},
        "I(a*b)": {"a"},
        "a:g": {"a", "g"},
        "I(a^2):g": {"a", "g", "I(a^2)", "a:g"},
    }


def test_new_rows_get_the_levels_and_transforms_of_the_first(data, read):
    found = model_matrix("y ~ center(a)*C(g, ref='West') + poly(b, 2) + bs(a, df=4) + h", data)
    assert "C(g, ref='West')[East]" in found.columns
    new = data.iloc[[4, 7, 9]].iloc[:, ::-1].drop(columns="y").assign(h=["TRUE", "FALSE", None])
    rows = found.encoding.encode(read(new.rename(columns=str.upper).to_csv(index=False)))
    assert np.allclose(rows.x, found.x[[4, 7]])
    assert rows.labels.tolist() == [2, 3]
    assert "row 4" in rows.notes[0]
    with pytest.raises(TableError, match=r"'South' in rows 4 and 7, a level .* 'West', 'East'"):
        found.encoding.encode(new.assign(g="South"))
    with pytest.raises(TableError, match="needs the column 'b'"):
        found.encoding.encode(new.drop(columns="b"))


def test_several_formulas_share_their_rows_and_say_which_level_is_the_event(data):
    frame = data.assign(a=data.a.mask(data.index == 2), y=["Yes", "no"] * 12)
    small, large = model_matrices(["y ~ 0 + g", "y ~ a + b"], frame)
    assert small.labels.tolist() == large.labels.tolist() == [i for i in range(N) if i != 2]
    assert (small.event, small.y[:3].tolist()) == ("Yes", [1, 0, 0])
    assert (small.intercept, small.x.sum(axis=1).tolist()) == (False, [1] * (N - 1))


def test_a_dot_passes_over_identifiers_and_keeps_real_predictors(data, read):
    count = np.arange(N)
    real = {"year": 1990 + count, "dose": count + 1, "age": count[::-1] + 20, "index": count**2}
    real |= {"acid": count * 2, "x": count + 1}
    labels = {"ID": count * 7, "patientId": count, "Obs": count + 1, "blank": np.nan}
    labels |= {"visit date": 45_322 + count // 2}
    labels |= {"name": [None, *(f"n{i}" for i in count[1:])], "day": ["2020-01-02", None] * 12}
    frame = data.assign(**real, **labels)
    for source in (frame, read(frame.to_csv())):
        found = model_matrix("y ~ .", source)
        assert (found.terms, len(found.y)) == (("a", "b", "g", "h", *real), N)
        assert all(repr(name) in found.notes[0] for name in labels)
    assert "ID" in model_matrix("y ~ . + ID", frame).terms
    assert len(model_matrix("y ~ .", load("growth_fls")).terms) == 41


def test_a_stray_word_is_an_error_unless_its_column_is_removed(data, read):
    frame = data.assign(a=[*map(str, data.a[:-1]), "lost"])
    for source in (frame, read(frame.to_csv(index=False))):
        with pytest.raises(TableError, match="column 'a' is 'lost', which is not a number"):
            model_matrix("y ~ .", source)
        assert model_matrix("y ~ . - a", source).terms == ("b", "g", "h")


def test_an_accent_is_one_level_however_encoded_and_a_near_spelling_gets_a_note(data):
    found = model_matrix("y ~ g", data.assign(g=["a", "caf\u00e9", "cafe\u0301", "A."] * 6))
    assert found.x.sum(axis=0).tolist() == [6, 12]
    assert "both 'a' and 'A.'" in found.notes[0]


def test_names_and_cells_that_look_like_code_are_only_text(data):
    frame = data.rename(columns={"a": "1/0", "b": "log"}).assign(g=["1/0", "{x}"] * 12)
    found = model_matrix("y ~ log(`1/0`) + log*g", frame)
    assert found.columns == ("log(1/0)", "log", "g[{x}]", "log:g[{x}]")
    assert np.allclose(found.x[:, 0], np.log(data.a))


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ print(a)", "can't call 'print'"),
        ("y ~ np.log(a)", "can't call 'np.log'"),
        ("y ~ I(a.real)", "no column 'a.real'"),
        ("y ~ I(a[0])", "no meaning"),
        ("y ~ {a + 1}", "no meaning"),
        ("y ~ I(lambda: a)", "no column 'lambda'"),
        ("y ~ I('a' 'b')", "Can't read"),
        ("y ~ I(poly(a, 2))", "outermost"),
        ("y ~ ()", "Can't read"),
        ("y ~ a^2", r"write I\(a\^2\)"),
        ("y ~ .^8 : .^8", "over 100,000 products"),
        ("y ~ (a + b)^99", "from 1 to 8"),
        ("y ~ poly(a, 1e9)", "from 1 to 10"),
        ("y ~ I(a * 9^9^9)", "no finite value"),
        pytest.param("y ~ " + "(" * 30 + "a" + ")" * 30, "deep", id="deep"),
        pytest.param("y ~ " + "a + " * 60_000 + "a", "limit is 200,000", id="long"),
        ("y ~ log(h)", r"rows 1, 3, .*above 0. Check 'h'"),
        ("y ~ y + a", "both sides"),
        ("g ~ a", "two levels"),
        ("y ~ C(a)", "24 levels in 24 rows"),
        ("y ~ I(g == 'Est')", "no row has 'Est'"),
        ("a + b", "one ~"),
    ],
)
def test_a_bad_formula_is_refused_with_its_cause(data, formula, message):
    with pytest.raises(TableError, match=message):
        model_matrix(formula, data)
