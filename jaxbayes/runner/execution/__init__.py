"""Running replications: on local devices, in other processes or on a cluster."""
