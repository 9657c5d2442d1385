"""EPICS: the client backend, and the IOC that serves the simulator."""
