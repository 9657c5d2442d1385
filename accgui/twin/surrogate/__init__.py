"""Fast models of a beam line that say how far they can be trusted.

Only `fitting`, `soap`, `export` and `tracking` import torch; predicting needs numpy and scipy.
"""
