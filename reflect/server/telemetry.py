"""Prometheus metrics and OpenTelemetry spans. No label or attribute holds a note's text, an id or a query."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from reflect.errors import Unavailable
from reflect.learn.report import STAGES, Report

if TYPE_CHECKING:
    from opentelemetry.trace import Tracer, TracerProvider

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.2, 0.5, 1, 2.5, 5, 15, 60)
_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")


class Telemetry:
    """One server's metrics, and its spans if there is a provider for them."""

    def __init__(self, spans: "TracerProvider | None" = None) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def seconds(name: str, about: str, *labels: str) -> Histogram:
            return Histogram(f"reflect_{name}_seconds", about, labels, buckets=_SECONDS, registry=registry)

        def counter(name: str, about: str, *labels: str) -> Counter:
            return Counter(f"reflect_{name}", about, labels, registry=registry)

        self._requests = seconds("request", "HTTP requests.", "method", "route", "status")
        self._writes = seconds("write_stage", "Each stage of a write.", "operation", "stage")
        self._recalls = seconds("recall_stage", "Each retriever and later stage of a recall.", "stage")
        self._candidates = counter("recall_candidates", "Passages that each retriever scored.", "retriever")
        self._turned_away = counter("learn_turned_away", "What each stage of learning turned away.", "stage")
        self._learned = counter("learn_written", "Notes that learning and review made.", "kind")
        self.fallback = Gauge("reflect_index_fallback", "1 while PostgreSQL is down.", registry=registry)
        for stage in STAGES:
            self._turned_away.labels(stage)
        self.tracer: Tracer | None = spans.get_tracer("reflect") if spans else None

    @contextmanager
    def stage(self, operation: str, stage: str) -> Iterator[None]:
        """Times one stage of a write."""
        # An exception's text may quote a note.
        quiet = {"record_exception": False, "set_status_on_exception": False}
        span = self.tracer.start_as_current_span(f"{operation} {stage}", **quiet) if self.tracer else nullcontext()  # type: ignore[arg-type]
        with self._writes.labels(operation, stage).time(), span:
            yield

    def recalled(self, trace: Mapping[str, Any]) -> None:
        """Counts a recall, from its trace."""
        for stage, milliseconds in trace["milliseconds"].items():
            self._recalls.labels(stage).observe(milliseconds / 1000)
        for retriever, number in trace["candidates"].items():
            self._candidates.labels(retriever).inc(number)
        if self.tracer:
            from opentelemetry.trace import get_current_span

            timings = {f"reflect.{stage}_ms": taken for stage, taken in trace["milliseconds"].items()}
            get_current_span().set_attributes({"reflect.trace": trace["id"], **timings})

    def learned(self, report: Report) -> None:
        """Counts a run of learning or review."""
        for stage, reasons in report.stages.items():
            self._turned_away.labels(stage).inc(sum(reasons.values()))
        for folder, ids in report.written.items():
            self._learned.labels(folder).inc(len(ids))

    def trace_id(self) -> str | None:
        """Of the request that is being served, if spans are on."""
        if self.tracer is None:
            return None
        from opentelemetry.trace import get_current_span

        context = get_current_span().get_span_context()
        return f"{context.trace_id:032x}" if context.is_valid else None

    @contextmanager
    def request(self, scope: Scope) -> Iterator[dict[str, int]]:
        """The block sets `status`. The span goes on from the client's `traceparent`, if it sent one."""
        reply, started, method = {"status": 500}, time.perf_counter(), scope["method"]
        method = method if method in _METHODS else "other"
        with self._request_span(scope) as span:
            try:
                yield reply
            finally:
                route = getattr(scope.get("route"), "path", None) or "other"
                self._requests.labels(method, route, reply["status"]).observe(time.perf_counter() - started)
                if span:
                    span.update_name(f"{method} {route}")
                    span.set_attributes({"http.route": route, "http.response.status_code": reply["status"]})

    def _request_span(self, scope: Scope) -> Any:
        if self.tracer is None:
            return nullcontext()
        from opentelemetry.propagate import extract
        from opentelemetry.trace import SpanKind

        parent = extract(dict(Headers(scope=scope)))
        return self.tracer.start_as_current_span(
            "request", parent, SpanKind.SERVER, record_exception=False, set_status_on_exception=False
        )


class Observed:
    """Middleware that times each request."""

    def __init__(self, app: ASGIApp, telemetry: Telemetry) -> None:
        self._app = app
        self._telemetry = telemetry

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        with self._telemetry.request(scope) as reply:

            async def answer(message: Message) -> None:
                reply["status"] = message.get("status", reply["status"])
                await send(message)

            return await self._app(scope, receive, answer)


def spans_from_environment() -> "TracerProvider | None":
    """Nothing is sent anywhere unless OpenTelemetry's own variables name a collector."""
    if not any(os.environ.get(f"OTEL_EXPORTER_OTLP_{name}") for name in ("ENDPOINT", "TRACES_ENDPOINT")):
        return None
    try:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
    except ImportError as error:
        remedy = "Install reflect with its `otel` extra, or unset the variable."
        raise Unavailable("an OTLP endpoint is set, and OpenTelemetry is not installed", remedy) from error
    name = os.environ.get("OTEL_SERVICE_NAME", "reflect")
    provider = TracerProvider(resource=Resource.create({"service.name": name}))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    return provider
