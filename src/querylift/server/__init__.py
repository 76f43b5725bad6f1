"""The HTTP service behind `querylift serve`."""
