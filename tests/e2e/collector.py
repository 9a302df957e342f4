from dataclasses import dataclass

from loopback import LoopbackServer, QuietHandler
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest


def attributes_of(message):
    return {pair.key: getattr(pair.value, pair.value.WhichOneof("value")) for pair in message.attributes}


@dataclass
class Span:
    raw: object
    attributes: dict
    resource: dict


class Handler(QuietHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append((self.path, self.headers, body))
        for group in ExportTraceServiceRequest.FromString(body).resource_spans:
            for raw in (span for scope in group.scope_spans for span in scope.spans):
                self.server.spans.append(Span(raw, attributes_of(raw), attributes_of(group.resource)))
        self.send_response(200)
        self.send_header("Content-Length", "0")
        self.end_headers()


class Collector(LoopbackServer):
    """Takes OTLP over HTTP, and reads it with OpenTelemetry's own definitions."""

    def __init__(self):
        super().__init__(Handler)
        self.requests = []
        self.spans = []

    def named(self, name):
        return [span for span in self.spans if span.raw.name == name]

    def lineages(self):
        """Each span as the names from its trace's root down to it."""
        by_id = {span.raw.span_id: span.raw for span in self.spans}

        def lineage(raw):
            return f"{lineage(by_id[raw.parent_span_id])} > {raw.name}" if raw.parent_span_id else raw.name

        return sorted(lineage(span.raw) for span in self.spans)

    def everything(self):
        return b"".join(body for _, _, body in self.requests).decode(errors="replace")
