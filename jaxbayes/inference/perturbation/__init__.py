"""How inferences respond to a change in the data or the prior (*Frontiers* 7.1)."""
