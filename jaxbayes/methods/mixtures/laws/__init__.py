"""A family with a prior: the Gibbs updates and predictive densities that the samplers call."""
