"""The digital twin: the design lattice, with what it gets wrong fitted to readings."""
