"""Studies whose model is more than a family and a predictor."""
