"""Find the input files, and join the roles of pairs."""
