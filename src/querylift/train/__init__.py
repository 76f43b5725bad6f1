"""Labelling logs, and training a rewriter on them. Training needs the `train` extra, and a language model `sft`."""
