import re
from pathlib import Path

import jax
import numpy as np
import pytest

import jaxbayes as jb

ROOT = Path(__file__).parents[1]


def test_import_switches_to_float64_and_starts_no_backend(python):
    output = python("""
        import jax, jaxbayes_kernels
        print(jax.config.jax_enable_x64)
        import jaxbayes
        jax.config.update("jax_num_cpu_devices", 3)  # raises once a backend has started
        print(jax.numpy.ones(1).dtype, len(jax.devices("cpu")))
    """)
    assert output.split() == ["False", "float64", "3"]


def test_every_public_name_loads():
    assert all(getattr(jb, name) is not None for name in jb.__all__)


@pytest.mark.optimised
@pytest.mark.slow
def test_conjugate_regression_of_100000_rows_in_a_fresh_python(python):
    output = python("""
        import numpy as np, numpyro, numpyro.distributions as dist
        from scipy.special import gammaln
        import jaxbayes as jb

        rng = np.random.default_rng(0)
        n = 100_000
        X = np.column_stack([np.ones(n), rng.normal(50, 10, n), rng.normal(0, 0.01, n)])
        y = X @ [3, 0.5, -20] + 2 * rng.normal(size=n)

        def regression(X, y):
            variance = numpyro.sample("variance", dist.InverseGamma(2.0, 3.0))
            beta = numpyro.sample("beta", dist.Normal(0, 10 * variance**0.5).expand([3]))
            numpyro.sample("y", dist.Normal(X @ beta, variance**0.5), obs=y)

        z = jb.evidence(jb.Model.from_numpyro(regression, X, y))
        precision = X.T @ X + np.eye(3) / 100
        mean = np.linalg.solve(precision, X.T @ y)
        scale = 3 + (np.sum((y - X @ mean) ** 2) + mean @ mean / 100) / 2
        exact = (
            -n / 2 * np.log(2 * np.pi) - np.linalg.slogdet(100 * precision)[1] / 2
            + 2 * np.log(3) - gammaln(2) + gammaln(2 + n / 2) - (2 + n / 2) * np.log(scale)
        )
        print(z.log_z - exact, z.se, int(z.reliable))
    """)
    error, se, reliable = map(float, output.split())
    assert reliable
    assert abs(error) < 4 * se + 1e-6
    assert se < 0.01


@pytest.mark.optimised
@pytest.mark.slow
def test_float32_is_an_explicit_choice_with_honest_errors(python, pima):
    output = python(
        """
        import jaxbayes as jb
        from jaxbayes.data import load
        from jaxbayes.methods.regression import probit_model

        table = load("pima_te")
        model = probit_model(table[["glu", "bp", "ped"]], table["type"])
        z, fit = jb.evidence(model), jb.sample(model)
        print(fit.draws["beta"].dtype, fit.method, z.method, fit.reliable and z.reliable)
        print(z.log_z, z.se)
        """,
        JAXBAYES_PRECISION="float32",
    )
    *words, log_z, se = output.split()
    assert words == ["float32", "hmc", "qmc", "True"]
    assert abs(float(log_z) - pima.log_z[1]) < 4 * float(se) < 1e-3


def test_an_array_made_before_the_import_is_refused(python):
    output = python("""
        import jax.numpy as jnp
        y = jnp.arange(3.0)
        import jaxbayes as jb
        try:
            jb.Model(lambda params: -jnp.sum((y - params["mu"]) ** 2), {"mu": 0.0})
        except jb.InputError as error:
            print(error)
    """)
    assert "float32" in output
    assert "Import jaxbayes first" in output


@pytest.mark.parametrize("platform", ["cuda", "tpu"])
def test_the_default_paths_lower_for_accelerators(pima, platform):
    def analyse(key):
        return jb.pure.sample(key, pima.large).status, jb.pure.evidence(key, pima.large).log_z

    keys = jax.random.split(jax.random.key(0), 2)
    exported = jax.export.export(jax.jit(jax.vmap(analyse)), platforms=[platform])(keys)
    assert [np.dtype(value.dtype).name for value in exported.out_avals] == ["int32", "float64"]


PAGES = [pytest.param(f"docs/{x.name}", marks=pytest.mark.slow) for x in ROOT.glob("docs/*.md")]


@pytest.mark.parametrize("page", ["README.md", *PAGES])
def test_the_examples_in_the_manual_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / page).read_text(encoding="utf-8")
    for link in re.findall(r"\]\(([\w./-]+)\)", text):
        assert (ROOT / page).parent.joinpath(link).exists()
    namespace = {}
    for language, code in re.findall(r"```(python|yaml)\n(.*?)```", text, re.DOTALL):
        if named := re.match(r"# (\S+\.(py|yaml))\n", code):
            Path(named[1]).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(code, namespace)
