"""Training, calibration and export of the built-in model. It needs the `train` extra."""
