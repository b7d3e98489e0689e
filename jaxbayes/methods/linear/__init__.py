"""Linear models: which predictors matter, and what they predict."""

__all__: list[str] = []
