"""The autoencoder's sizes, shared by the torch network and its numpy export."""

LATENT = 32
HIDDEN = 256
CHANNELS = (16, 32)
STRIDES = (8, 4)
"""From the profile inwards. A kernel is twice its stride, so neighbouring patches overlap."""
COARSE_POINTS = 16
RESIDUAL_GAIN = 30.0
"""What the linear path misses is small, and is amplified before the encoder sees it."""
CORRECTION_GAIN = 0.2
"""The convolutional paths only correct the linear one."""
