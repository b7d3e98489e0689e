import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import jaxbayes as jb
from jaxbayes.runner.execution import stages

GRID = "seed: 1\nreplications: 5000\ngrid: {n: [20, 50], effect: [0.0, 0.5]}\n"


def means(result, query):
    return result.replications().query(query)["mean"].to_numpy()


def test_the_folder_holds_replications_a_summary_and_a_record(run):
    result = run(GRID)
    table = pd.read_parquet(result.folder / "replications")
    assert list(table) == ["n", "effect", "replication", "mean"]
    assert_array_equal(table["replication"], np.tile(np.arange(5000), 4))
    assert table["mean"].is_unique
    summary = pd.read_csv(result.folder / "summary.csv")
    assert_allclose(summary["value"], table.groupby(["n", "effect"])["mean"].mean())
    assert_allclose(summary["se"], 1 / np.sqrt(summary["n"] * 5000), rtol=0.04)
    assert (abs(summary["value"] - summary["effect"]) < 4 * summary["se"]).all()
    record = json.loads((result.folder / "run.json").read_text())
    assert (record["format_version"], record["complete"], record["config"]["seed"]) == (1, True, 1)
    assert record["cells"][0]["simulate_width"] >= 1
    assert "n=50, effect=0.5" in repr(result)


def test_only_the_seed_the_replication_and_the_cell_matter(run):
    cell = "n == 50 and effect == 0"
    expected = means(run(GRID), cell)
    for config, options in [
        (GRID, {"devices": 1}),
        (GRID, {"devices": 5}),
        ("seed: 1\nreplications: 9000\ngrid: {effect: [2.0, 0], n: [50, 7]}", {}),
        ("seed: 1\nreplications: 5000\ngrid: {effect: 0, n: 50}", {}),
    ]:
        assert_array_equal(means(run(config, **options), cell)[:5000], expected)
    assert not np.isin(means(run(GRID, overrides={"seed": 2}), cell), expected).any()


def test_cells_are_independent_unless_their_factor_is_common(run):
    result = run(GRID)
    shifts = means(result, "n == 20 and effect > 0") - means(result, "n == 20 and effect == 0")
    assert_allclose(shifts.std(), np.sqrt(2 / 20), rtol=0.04)
    result = run(GRID + "common: [effect]")
    shifts = means(result, "n == 20 and effect > 0") - means(result, "n == 20 and effect == 0")
    assert_allclose(shifts, 0.5)


def test_methods_share_the_data_and_have_their_own_keys(run):
    base = "replications: 2000\ngrid: {n: 20, effect: 0.0, scale: [0.0, 1.0, 2.0]}\nmethods:\n"
    result = run(base + "  plain: {}\n  a: {function: noisy}\n  b: {function: noisy}")
    plain = means(result, "method == 'plain' and scale == 0")
    a, b, doubled = (
        means(result, f"method == '{method}' and scale == {scale}") - plain
        for method, scale in [("a", 1), ("b", 1), ("a", 2)]
    )
    assert_allclose(means(result, "method == 'a' and scale == 0"), plain, atol=1e-14)
    assert_allclose(doubled, 2 * a, atol=1e-14)
    assert abs(np.corrcoef([a, b, plain]) - np.eye(3)).max() < 4 / np.sqrt(2000)
    assert set(result.summary["measure"]) == {"mean", "ends[0]", "ends[1]"}
    assert result.replications().query("method == 'plain'")["ends[0]"].isna().all()
    alone = means(run(base + "  b: {function: noisy}"), "scale == 1")
    assert_array_equal(alone - plain, b)


@pytest.mark.long_run
def test_a_narrow_method_sees_the_same_replications_as_a_wide_one(run):
    code = """
        import jax
        import jax.numpy as jnp

        def simulate(key):
            return jax.random.normal(key)

        def analyse(key, data, *, size):
            return {"mean": data + 0 * jax.random.normal(key, (size,)).sum()}
    """
    result = run("replications: 37\ngrid: {size: [1, 200000, 2000000]}", code)
    record = json.loads((result.folder / "run.json").read_text())
    assert len({cell["method_widths"]["analyse"] for cell in record["cells"]}) == 3
    assert_array_equal(means(result, "size == 200000"), means(result, "size == 1"))
    assert_array_equal(means(result, "size == 2000000"), means(result, "size == 1"))


def test_float_levels_share_a_compilation(run, compilations):
    run("replications: 10\ngrid: {n: 3, effect: [0.1, 0.2, 0.3, 1]}")
    assert [entry["fun_name"] for entry in compilations].count("jit(block)") == 2


def test_failed_and_unreliable_replications_are_counted(run):
    code = """
        import jax
        import jax.numpy as jnp

        def simulate(key):
            return jax.random.normal(key)

        def analyse(key, data):
            return {"x": data, "log": jnp.log(data), "reliable": data < 1}
    """
    result = run("replications: 500", code)
    x, row = result.replications()["x"], result.summary.set_index("measure").loc["log"]
    assert (row["used"], row["failed"]) == ((x > 0).sum(), (x < 0).sum())
    assert row["unreliable"] == (x >= 1).sum()
    assert_allclose(row["value"], np.log(x[x > 0]).mean())
    assert f"{row['failed']:.0f} of 500 replications failed" in repr(result)


def test_labels_stay_text_in_the_csv(run):
    code = "def simulate(key, *, label): return 1.0\ndef analyse(key, data): return {'x': data}"
    result = run("replications: 2\ngrid: {label: ['=1+1', 'no']}", code)
    assert list(pd.read_csv(result.folder / "summary.csv")["label"]) == ["'=1+1", "no"]
    assert list(result.replications()["label"].unique()) == ["=1+1", "no"]


def test_a_factor_may_be_called_name_and_be_infinite(run):
    code = "def simulate(key, *, name): return 1 / name\nanalyse = lambda key, x: {'x': x}"
    result = run("replications: 2\ngrid: {name: [2, .inf]}", code)
    assert result.summary[["name", "value"]].to_numpy().tolist() == [[2, 0.5], [np.inf, 0]]
    json.loads((result.folder / "run.json").read_text(), parse_constant=pytest.fail)
    assert jb.load_study(result.folder).complete


def test_cells_whose_data_have_one_shape_share_a_method(run, compilations):
    code = """
        def simulate(key, *, word):
            return 1.0 * len(word)

        def analyse(key, data):
            return {"size": data}
    """
    result = run("replications: 3\ngrid: {word: [a, bb, ccc]}", code)
    assert list(result.summary["value"]) == [1, 2, 3]
    assert [entry["fun_name"] for entry in compilations].count("jit(block)") == 4


def test_the_truth_is_stored_and_reaches_only_a_method_that_names_it(run):
    code = """
        import jax
        import jax.numpy as jnp
        import jaxbayes as jb

        def simulate(key):
            u = jax.random.normal(key, (3,))
            present = jnp.arange(3) < 2
            return jb.Simulated(jnp.where(present, u + 1, jnp.nan), {"u": u, "present": present})

        def blind(key, data, **others):
            assert not others
            return {"u": data}

        def oracle(key, data, *, truth, replication):
            return {"u": truth["u"], "number": replication}
    """
    config = """
        replications: 50
        methods: {blind: {function: blind}, oracle: {function: oracle}}
        measures:
          bias: {kind: bias, of: u, truth: truth.u, among: truth.present, pool: true}
          each: {kind: mse, of: u, truth: truth.u, versus: oracle}
    """
    result = run(config, code)
    rows = result.summary.set_index(["method", "measure"])
    assert list(rows.loc["blind"].index) == ["bias", "each[0]", "each[1]", "each[2]"]
    assert_allclose(rows["value"], [1, 1, 1, np.nan, 0], atol=1e-14)
    assert list(rows["failed"]) == [0, 0, 0, 50, 0]
    oracle = result.replications().query("method == 'oracle'")
    assert_array_equal(oracle["u[1]"], oracle["truth.u[1]"])
    assert_array_equal(oracle["number"], oracle["replication"])
    assert (result.counts["seconds"] > 0).all()


def test_a_study_reads_its_inputs_and_the_modules_beside_it(run, tmp_path):
    code = """
        import numpy as np
        from helpers import scale

        def simulate(key, *, weights):
            return scale(np.loadtxt(weights))

        def analyse(key, data):
            return {"total": data.sum()}
    """
    (tmp_path / "w.txt").write_text("1 2 3")
    for factor in (2, 10):
        (tmp_path / "helpers.py").write_text(f"def scale(x): return {factor} * x")
        result = run("replications: 2\ninputs: {weights: w.txt}", code)
        assert result.summary["value"].item() == 6 * factor


def test_flagged_replications_are_redone_on_the_same_data(run):
    code = """
        import jax

        def simulate(key):
            return jax.random.normal(key)

        def analyse(key, x, *, robust):
            return {"x": x, "path": 1.0 + robust, "reliable": x < (1.5 if robust else 0.5)}
    """
    methods = "methods: {traced: {}, plain: {traced: false}}"
    result = run("replications: 300\n" + methods, code)
    table = result.replications()
    assert_array_equal(table["robust"], table["x"] >= 0.5)
    assert_array_equal(table["path"], 1 + table["robust"])
    assert_array_equal(table["reliable"], table["x"] < 1.5)
    assert_array_equal(*(rows["x"] for _, rows in table.groupby("method")))
    assert list(result.counts["redone"]) == [table["robust"].sum() / 2] * 2
    assert set(result.summary["unreliable"]) == {(table["x"] >= 1.5).sum() / 2}


def test_an_error_in_a_callback_costs_only_its_own_replication(run):
    code = """
        import jax

        def checked(x):
            if x > 1.5:
                raise ValueError("too large")
            return x

        def simulate(key):
            return jax.random.normal(key)

        def analyse(key, x):
            return {"x": x}

        def fragile(key, x):
            return {"x": jax.pure_callback(checked, x, x, vmap_method="sequential")}
    """
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stages, "_ENOUGH_ELEMENTS", 1)
        result = run("replications: 60\nmethods: {a: {}, b: {function: fragile}}", code)
    a, b = (rows["x"].to_numpy() for _, rows in result.replications().groupby("method"))
    assert_array_equal(b, np.where(a > 1.5, np.nan, a))
    (failure,) = result.failures.to_dict("records")
    assert "too large" in failure["problem"]
    assert (failure["count"], failure["first"]) == ((a > 1.5).sum(), np.argmax(a > 1.5))


SIMULATE = "import jax\ndef simulate(key, *, n): return jax.random.normal(key, (n,))\n"


@pytest.mark.parametrize(
    ("grid", "code", "message"),
    [
        ("n: 3", "def simulate(key, n:", "SyntaxError"),
        ("n: 3", SIMULATE + "def analyze(key, data): ...", "Did you mean 'analyze'"),
        ("n: 3", SIMULATE + "def analyse(data): ...", r"begin with the arguments \(key, data\)"),
        ("nn: 3", SIMULATE, "simulate needs 'n'.*Did you mean 'nn'"),
        ("n: 3, m: 1", SIMULATE + "def analyse(key, data): ...", "names the factor 'm'"),
        ("n: 3.5", SIMULATE + "def analyse(key, data): ...", "line 2.*whole-number"),
        ("n: 3", SIMULATE + "def analyse(key, data): return data", "dict of named outputs"),
        ("n: 3", SIMULATE + "def analyse(key, data): return {'n': 1}", "output 'n'"),
        ("n: 3", SIMULATE + "def analyse(key, data): return {'reliable': 1}", "reserved"),
        ("n: 3", "import sys; sys.exit(0)", "while loading: SystemExit"),
        (
            "n: 3",
            SIMULATE + "from numpy import random\nanalyse = lambda k, d: {'x': random.rand()}",
            "same draw",
        ),
        ("n: 3", SIMULATE + "def analyse(key, data, truth): ...", "jb.Simulated"),
        ("n: 3", SIMULATE + "def analyse(key, data, robust): return {'x': 1}", "`reliable`"),
        ("n: [4, 3]", SIMULATE + "def analyse(key, d): return {'x': d.reshape(2, 2)[0]}", "line 3"),
    ],
)
def test_mistakes_in_a_study_show_before_any_work(run, tmp_path, grid, code, message):
    with pytest.raises(jb.InputError, match=message):
        run(f"replications: 5\ngrid: {{{grid}}}", code)
    assert not (tmp_path / "out").exists()
