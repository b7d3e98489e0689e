from jaxbayes.inference.estimators.base import Estimator

ESTIMATORS: dict[str, Estimator] = {}
