import csv
import io
import json
import math
import re
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

import jaxbayes as jb
from jaxbayes.runner import reports, verdicts
from jaxbayes.runner.config import Config
from jaxbayes.runner.result import StudyResult

pytestmark = pytest.mark.filterwarnings("error")

TWO_METHODS = {"grid": {"n": [10, 40, 20]}, "methods": {"bayes": {}, "reml": {}}}
AWKWARD = ["</svg><script>x</script>", r"_$\bad{$ & 5%", "[a](b) *c* | `d`", "日本語 θ"]


def result_of(names=("mean",), *, values=None, **keys):
    config = Config.model_validate({"study": "s.py", "replications": 20} | keys)
    cells = pd.DataFrame(config.cells(), index=range(len(config.cells())))
    if config.methods:
        cells = cells.merge(pd.DataFrame({"method": list(config.methods)}), how="cross")
    summary = cells.merge(pd.DataFrame({"measure": names}), how="cross")
    defaults = {"value": np.arange(len(summary)) + 1.0, "se": 0.01, "used": 20}
    summary = summary.assign(**defaults | {"unreliable": 0, "failed": 0} | (values or {}))
    return StudyResult(
        config,
        verdicts.judge(config, summary) if config.published else summary,
        cells.assign(requested=20, completed=20, failed=0, redone=0, seconds=0.05),
        cells.assign(problem="", count=0, first=0).head(0),
        cells.assign(first=0, last=0).head(0),
        {"versions": {"jax": "9.8.7"}, "hardware": {"device": "abacus"}},
        Path(),
    )


def troubled(result, problem="ValueError: singular"):
    cells = result.counts[result.config.labels]
    return replace(
        result,
        counts=result.counts.assign(completed=15, failed=2, redone=1),
        failures=cells.assign(problem=problem, count=2, first=7),
        missing=cells.assign(first=15, last=19),
    )


def every_format(result):
    html = [result.to_html(), result._repr_html_()]
    return [repr(result), result.to_markdown(), result.to_latex(), *html]


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.links, self.texts = [], [], []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self.texts.append(data.strip())


def test_tables_follow_the_config_whatever_the_order_of_the_summary():
    table = {"title": "All", "rows": ["n"], "columns": ["measure", "method"]}
    result = result_of(["b", "a"], table=table, **TWO_METHODS)
    result = replace(result, summary=result.summary.drop(1).sort_values("n"))
    (text,), (numbers,) = result.tables(), result.tables("value")
    assert text.attrs["title"] == "All"
    assert list(text.index) == [10, 40, 20]
    assert list(text.columns) == [("b", "bayes"), ("b", "reml"), ("a", "bayes"), ("a", "reml")]
    assert list(text.loc[10]) == ["1.000 ± 0.010", "3.000 ± 0.010", "", "4.000 ± 0.010"]
    assert numbers.loc[20, ("a", "reml")] == 12


def test_notes_follow_their_own_table():
    table = {"title": "Small", "where": {"n": [1, 2]}, "rows": ["measure"], "columns": ["n"]}
    text = repr(result_of(grid={"n": [1, 2, 50]}, table=table, values={"unreliable": 3}))
    assert text.index("Small") < text.index("mean, n=1; mean, n=2: 3 of 20") < text.index("n=50")


@pytest.mark.parametrize(("name", "shown"), [("unreliable", "3/20"), ("failed", "3/23")])
def test_many_troubled_cells_are_counted_in_the_table(name, shown):
    text = repr(result_of(grid={"n": list(range(9))}, values={name: 3}))
    assert text.count(shown) == 9
    assert "3 of" not in text


def test_every_format_tells_what_failed_and_what_is_missing():
    result = troubled(result_of(**TWO_METHODS))
    for text in every_format(result):
        flat = " ".join(text.split())
        assert "30 of 120 replications are missing" in flat
        assert "12 of 90 replications failed" in flat
        assert "ValueError: singular" in flat
        assert "6 replications in 3 cells" in flat
        assert "replication 7 of n=10" in flat
    assert "Redone by the robust path: bayes 3 replications" in repr(result)
    assert "Time a replication: bayes 3.33 ms" in repr(result)
    assert repr(result).endswith("replications 15 to 19 of n=20, reml")


def test_every_format_gives_the_verdicts():
    published = [
        {"where": {"n": 1}, "measure": "mean", "value": "1.00"},
        {"where": {"n": 2}, "measure": "mean", "value": "-7.25", "note": "Looked into."},
    ]
    result = result_of(grid={"n": [1, 2, 3]}, published=published)
    for text in every_format(result):
        assert all(part in text for part in ("agrees", "differs", "-7.25", "Looked into."))
    assert "differs: <strong>1</strong>" in result.to_html()
    assert "not comparable" not in result.to_html()
    assert pd.read_csv(io.StringIO(result.to_csv()))["published"][1] == -7.25
    cells = json.loads(json.dumps(reports.as_json(result.config, result.summary), allow_nan=False))
    assert [cell["published"] for cell in cells] == [1, -7.25, None]


def test_every_format_says_what_a_paired_measure_is():
    measures = {"gain": {"kind": "mse", "of": "x", "truth": 0, "versus": "reml"}}
    result = result_of(["gain[0]"], measures=measures, **TWO_METHODS)
    assert all("mse minus that of reml" in text for text in every_format(result))
    assert result.plot().axes[0].get_ylim()[0] < 0


@pytest.mark.parametrize(
    ("value", "se"),
    [
        ([math.nan] * 3, math.nan),
        ([1, math.nan, math.inf], math.nan),
        ([0, 0, 0], 0.0),
        ([1e-300, 1, 1e308], [1e-301, math.inf, 1e300]),
    ],
)
def test_any_number_can_be_shown(value, se):
    published = [{"where": {"n": n}, "measure": "mean", "value": "-0.01"} for n in (1e-9, 1)]
    grid = {"n": [1e-9, 1, 1e9]}
    result = result_of(grid=grid, published=published, values={"value": value, "se": se})
    assert not any(re.search(r"\bnan\b", text) for text in every_format(result))
    result.plot().savefig(io.BytesIO(), format="svg")


def test_a_study_may_have_no_factors_or_no_values():
    result = result_of()
    assert all("1.000" in text for text in every_format(result))
    assert result.tables("se")[0].to_numpy().tolist() == [[0.01]]
    empty = replace(troubled(result), summary=pd.DataFrame(columns=result.summary.columns))
    assert all("no values" in text and "missing" in text for text in every_format(empty))
    assert empty.tables() == reports.as_json(empty.config, empty.summary) == []
    with pytest.raises(jb.InputError, match="nothing to plot"):
        empty.plot()


def test_a_large_study_is_cut_short_and_says_so():
    grid = {"a": list(range(300)), "b": list(range(20)), "c": list(range(3))}
    result = troubled(result_of(grid=grid))
    text, page = repr(result), result.to_html()
    assert len(text.splitlines()) < 150
    assert "Not shown: 17,900 more values" in text
    assert "and 17,992 more" in text
    assert len(page) < 2_000_000
    assert all(part in page for part in ("Not shown: 17,600 more values", "Not drawn"))


@pytest.fixture(scope="module")
def awkward():
    published = [{"where": {"<i>": AWKWARD[0], "method": AWKWARD[1]}, "measure": AWKWARD[1]}]
    result = result_of(
        AWKWARD[1:2],
        title=AWKWARD[0],
        grid={"<i>": [*AWKWARD, "\x1b[2J\n"]},
        methods={name: {} for name in AWKWARD},
        published=[published[0] | {"value": "1", "note": AWKWARD[0]}],
    )
    return troubled(result, AWKWARD[0])


def test_the_page_stands_alone_and_keeps_labels_as_text(awkward):
    source = awkward.to_html()
    page = Page(source)
    assert not {"script", "i", "link", "img"} & set(page.tags)
    assert all(link.startswith("#") for link in page.links)
    assert "http:" not in source
    assert page.tags.count("svg") == source.count("</svg>") == 2
    assert {*AWKWARD, "9.8.7", "abacus"} <= set(page.texts)
    assert source == awkward.to_html()
    assert "script" not in Page(awkward._repr_html_()).tags


def test_markdown_renders_labels_as_they_are(awkward):
    page = Page(MarkdownIt("commonmark").enable("table").render(awkward.to_markdown()))
    assert not {"script", "i", "a", "em", "code"} & set(page.tags)
    assert set(AWKWARD) <= set(page.texts)


def test_no_label_can_drive_a_terminal(awkward):
    assert "\x1b" not in repr(awkward)
    assert r"\x1b[2J\n" in repr(awkward)


def test_latex_escapes_labels(awkward):
    source = awkward.to_latex()
    assert r"\_\$\textbackslash{}bad\{\$ \& 5\%" in source
    assert r"{[}a{]}(b) {*}c{*} \textbar{}" in source
    assert r"\unicodetext{語}{{[}U+8A9E{]}} \ensuremath{\theta}" in source
    assert r"\providecommand{\unicodetext}" in source
    assert "<" not in source


def test_latex_groups_headings_and_splits_what_would_not_fit():
    table = {"rows": ["n"], "columns": ["method", "measure"]}
    keys = TWO_METHODS | {"table": table, "values": {"value": -1.5}}
    source = result_of(["a", "b"], **keys).to_latex()
    assert r" & \multicolumn{4}{c}{bayes} & \multicolumn{4}{c}{reml} \\" in source
    assert r"\cmidrule(lr){2-5} \cmidrule(lr){6-9}" in source
    assert "40" + " & $-1.500$ & (0.010)" * 4 + r" \\" in source
    source = result_of(["a", "b", "c"], **keys | {"grid": {"n": list(range(50))}}).to_latex()
    assert source.count(r"\begin{tabular}") == source.count("(continued)") + 1 == 4
    assert source.count("$-1.500$") == 300


def test_csv_keeps_every_digit_and_no_formula():
    labels = ["=1+1", "+a", "-b", "@c", " =d", "\te"]
    result = result_of(grid={"=x": [*labels, "f\r=g"]}, values={"value": -1 / 3})
    header, *rows = csv.reader(io.StringIO(result.to_csv(), newline=""))
    assert header[0] == "'=x"
    assert [row[0] for row in rows] == [*(f"'{label}" for label in labels), "f\r=g"]
    assert float(rows[0][2]) == -1 / 3
    assert result.summary["=x"][0] == "=1+1"


def test_a_plot_has_a_band_for_each_method_and_a_panel_for_other_factors():
    result = result_of(**TWO_METHODS | {"grid": {"kind": ["a", "b"], "n": [10, 40, 20]}})
    left, right = result.plot().axes
    assert (left.get_title(), right.get_title(), left.get_xlabel()) == ("kind=a", "kind=b", "n")
    assert left.lines[1].get_xydata().tolist() == [[10, 2], [20, 6], [40, 4]]
    band = left.collections[1].get_paths()[0].vertices[:, 1]
    assert (band.min(), band.max()) == pytest.approx((1.98, 6.02))
    assert left.get_ylim() == right.get_ylim()

    (alone,) = result.plot(where={"kind": "a", "method": "reml"}).axes
    assert alone.lines[0].get_color() == left.lines[1].get_color()
    (dots,) = result.plot("mean", x="kind", by="n", where={"method": ["reml"]}).axes
    assert [label.get_text() for label in dots.get_yticklabels()] == ["a", "b"]


def test_a_vector_is_plotted_against_its_elements():
    result = result_of([f"u[{i}]" for i in range(12)], grid={"n": [1, 2]})
    (ax,) = result.plot("u").axes
    assert (ax.get_xlabel(), len(ax.lines[0].get_xdata())) == ("element", 12)
    assert list(result.plot("u[10]").axes[0].lines[0].get_ydata()) == [11, 23]
    assert result.tables()[0].shape == (12, 2)


def test_a_plot_keeps_labels_as_text(awkward):
    # Whether any installed font has Japanese is no concern of this test.
    figure = awkward.plot(where={"<i>": AWKWARD[:3], "method": AWKWARD[:3]})
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert [text.get_text() for text in figure.legends[0].get_texts()] == AWKWARD[:3]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"measure": "meen"}, "Did you mean 'mean'"),
        ({"x": "size"}, "Unknown factor 'size'"),
        ({"x": "n", "by": "n"}, "different factor"),
        ({"where": {"n": 11}}, "n has no level 11"),
    ],
)
def test_mistakes_in_a_plot_are_named(options, message):
    with pytest.raises(jb.InputError, match=message):
        result_of(**TWO_METHODS).plot(**options)
