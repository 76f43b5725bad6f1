"""Prometheus metrics. No label ever holds anything that a caller wrote."""

import os
from functools import partial

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from querylift.types import Rewrite, Status

_SECONDS = (0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.25, 0.5, 1, 2, 3, 5, 10, 30)


class Metrics:
    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        counter = partial(Counter, namespace="querylift", registry=self._registry)
        seconds = partial(Histogram, namespace="querylift", registry=self._registry, buckets=_SECONDS)
        gauge = partial(Gauge, namespace="querylift", registry=self._registry, multiprocess_mode="livesum")

        self.requests = counter("requests", "HTTP requests answered.", ["route", "code"])
        self.request_seconds = seconds("request_seconds", "From a request's arrival to its answer.", ["route"])
        self.shed = counter("shed", "Requests refused with 503, by the limit that they met.", ["reason"])
        self.in_flight = gauge("in_flight", "Requests admitted and not yet answered.")
        self.queue_depth = gauge("queue_depth", "Jobs that wait for the model, or run on it.")
        self.queue_seconds = seconds("queue_seconds", "How long a job waited for the model.")
        self.breaker_open = gauge("breaker_open", "Workers whose circuit breaker is open.", ["llm"])
        self.log_errors = counter("decision_log_errors", "Decisions that could not be written to the log.")

        self._decisions = counter("decisions", "Turns decided.", ["status"])
        self._decision_seconds = seconds("decision_seconds", "How long a turn took.", ["status"])
        self._stages = counter("stage_outcomes", "What each stage did.", ["stage", "outcome"])
        self._stage_seconds = seconds("stage_seconds", "How long each stage took.", ["stage"])
        self._llm_calls = counter("llm_calls", "LLM calls that were answered.")
        self._llm_tokens = counter("llm_tokens", "Tokens that the LLM read and wrote.", ["kind"])
        self._cache_hits = counter("llm_cache_hits", "LLM replies that came from the cache.")
        for status in set(Status) - {Status.BYPASS_SHADOW}:
            self._decisions.labels(status)  # Prometheus misses the first rise of a series that does not start at 0.

    def observe(self, rewrite: Rewrite) -> None:
        self._decisions.labels(rewrite.status).inc()
        self._decision_seconds.labels(rewrite.status).observe(rewrite.ms / 1000)
        for event in rewrite.trace:
            self._stages.labels(event.step, event.outcome).inc()
            self._stage_seconds.labels(event.step).observe(event.ms / 1000)
        self._llm_calls.inc(rewrite.usage.calls)
        self._llm_tokens.labels("prompt").inc(rewrite.usage.prompt_tokens)
        self._llm_tokens.labels("completion").inc(rewrite.usage.completion_tokens)
        self._cache_hits.inc(rewrite.usage.cache_hits)

    def render(self) -> bytes:
        """With several workers, each writes its figures to a shared folder, and any of them reports the sum."""
        if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
            return generate_latest(self._registry)
        everyone = CollectorRegistry()
        MultiProcessCollector(everyone)  # type: ignore[no-untyped-call]
        return generate_latest(everyone)
