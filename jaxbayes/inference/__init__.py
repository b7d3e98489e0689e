"""Models, samplers, evidence estimators and diagnostics, for no model in particular."""
