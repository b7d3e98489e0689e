"""The fixed-shape functions of the linear family, which run under ``jit`` and ``vmap``."""

__all__: list[str] = []
