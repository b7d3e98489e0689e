import jax
import mpmath
import numpy as np
import pytest


@pytest.fixture(autouse=True)
def strict_settings():
    with jax.numpy_dtype_promotion("strict"), mpmath.workdps(400):
        yield


@pytest.fixture(params=[np.float64, np.float32], ids=["float64", "float32"])
def dtype(request):
    return request.param
