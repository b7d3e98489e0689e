import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import jaxbayes as jb

GRID = "seed: 1\nreplications: 5000\ngrid: {n: [20, 50], effect: [0.0, 0.5]}\n"


@pytest.fixture
def run(study, tmp_path):
    def run(config, *code, **options):
        return jb.run_study(study(config, *code), tmp_path / "out", overwrite=True, **options)

    return run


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


def test_a_study_can_sample_and_weigh_a_numpyro_model_on_any_number_of_workers(run):
    code = """
        import jax
        import numpy as np
        import numpyro
        import numpyro.distributions as dist
        import jaxbayes as jb

        def normal_mean(y):
            numpyro.sample("y", dist.Normal(numpyro.sample("mu", dist.Normal())), obs=y)

        MODEL = jb.Model.from_numpyro(normal_mean, data={"y": np.zeros(2)})

        def simulate(key, *, n):
            return {"y": jax.random.normal(key, (n,))}

        def analyse(key, data):
            y, model, keys = data["y"], MODEL.with_data(data), jax.random.split(key)
            fit = jb.pure.sample(keys[0], model)
            z = jb.pure.evidence(keys[1], model, draws=fit.draws)
            exact = dist.MultivariateNormal(0 * y, np.eye(len(y)) + 1).log_prob(y)
            return {"score": (z.log_z - exact) / z.se, "reliable": fit.reliable & z.reliable}
    """
    table = run("replications: 100\ngrid: {n: 10}", code).replications()
    assert table["reliable"].all()
    assert abs(table["score"].mean()) < 0.4
    assert 0.72 < table["score"].std() < 1.28
    again = run("replications: 70\ngrid: {n: 10}", code, devices=1).replications()
    assert_array_equal(again["score"], table["score"][:70])


def test_blocks_spread_over_several_devices_give_the_same_numbers(study, tmp_path, python):
    """Three CPU devices stand in for accelerators."""
    path = study("replications: 20000\ngrid: {n: 500, effect: 0.0}")
    output = python(f"""
        import jax
        jax.config.update("jax_num_cpu_devices", 3)
        import jaxbayes as jb
        from jaxbayes.core import devices
        from jaxbayes.runner.plan import Task

        used, run = set(), Task.run
        def recording(self, *args):
            result = run(self, *args)
            used.update(jax.tree.leaves(result)[0].devices())
            return result
        Task.run = recording
        devices.worker_devices = lambda count: jax.devices("cpu")
        jb.run_study({str(path)!r}, {str(tmp_path / "many")!r})
        print(len(used))
    """)
    assert output.strip() == "3"
    many = pd.read_parquet(tmp_path / "many" / "replications")
    assert many.equals(jb.run_study(path, tmp_path / "one", devices=1).replications())


def test_results_are_replaced_only_on_request_and_other_files_never(study, tmp_path):
    out = tmp_path / "out"
    jb.run_study(study(GRID), out)
    (out / "notes.txt").write_text("mine")
    before = (out / "summary.csv").read_bytes()
    with pytest.raises(jb.InputError, match="already holds results"):
        jb.run_study(study(), out)
    with pytest.raises(jb.InputError, match="while loading"):
        jb.run_study(study(code="1 / 0"), out, overwrite=True)
    assert (out / "summary.csv").read_bytes() == before
    assert len(jb.run_study(study(), out, overwrite=True).replications()) == 200
    assert (out / "notes.txt").read_text() == "mine"


def test_labels_stay_text_in_the_csv(run):
    code = "def simulate(key, *, label): return 1.0\ndef analyse(key, data): return {'x': data}"
    result = run("replications: 2\ngrid: {label: ['=1+1', 'no']}", code)
    assert list(pd.read_csv(result.folder / "summary.csv")["label"]) == ["'=1+1", "no"]
    assert list(result.replications()["label"].unique()) == ["=1+1", "no"]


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
        ("n: [4, 3]", SIMULATE + "def analyse(key, d): return {'x': d.reshape(2, 2)[0]}", "line 3"),
    ],
)
def test_mistakes_in_a_study_show_before_any_work(run, tmp_path, grid, code, message):
    with pytest.raises(jb.InputError, match=message):
        run(f"replications: 5\ngrid: {{{grid}}}", code)
    assert not (tmp_path / "out").exists()
