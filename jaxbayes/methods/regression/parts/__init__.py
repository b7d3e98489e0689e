"""The parts of a regression's parameters, each with its prior and its share of the predictor."""
