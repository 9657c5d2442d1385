"""What is kept on disk: the archive of runs and writes, the model store, and tables."""
