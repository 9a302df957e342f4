"""Spans for OpenTelemetry."""

import json
import re

import pytest
from collector import Collector
from desk import desk
from workspace import PATIENCE_SECONDS, wait_until

RUN = "invoke_workflow program.nx"
AGENT = f"{RUN} > invoke_agent Clerk"
ONE_REFUND = [RUN, AGENT, f"{AGENT} > chat clerk", f"{AGENT} > chat clerk", f"{AGENT} > execute_tool refund"]


@pytest.fixture
def collector(nexa):
    with Collector() as server:
        nexa.environment["OTEL_EXPORTER_OTLP_ENDPOINT"] = server.url
        nexa.environment["OTEL_EXPORTER_OTLP_TIMEOUT"] = str(PATIENCE_SECONDS * 1000)
        yield server


def test_runs_agent_calls_requests_and_tools_are_spans_without_their_text(nexa, ledger, clerk, collector):
    nexa.environment |= {"OTEL_SERVICE_NAME": "desk", "OTEL_EXPORTER_OTLP_HEADERS": "x-team=refund%20desk"}
    report = nexa.json("run", nexa.program(desk('Clerk.run("Refund Z77")')))

    assert collector.lineages() == ONE_REFUND
    path, headers, _ = collector.requests[0]
    assert (path, headers["x-team"]) == ("/v1/traces", "refund desk")
    assert len({span.raw.trace_id for span in collector.spans}) == 1
    for span in collector.spans:
        assert span.attributes["nexa.run.id"] == report["run_id"]
        assert span.resource == {"service.name": "desk"}
        assert 0 < span.raw.start_time_unix_nano <= span.raw.end_time_unix_nano
    requests = [span.attributes for span in collector.named("chat clerk")]
    assert requests[0]["gen_ai.request.model"] == "clerk"
    assert (
        sum(request["gen_ai.usage.input_tokens"] for request in requests) == report["usage"]["input_tokens"]
    )
    assert collector.named("execute_tool refund")[0].attributes["gen_ai.tool.call.id"] == "call_1"
    assert not re.search(r'Refund|"Z77"|receipt', collector.everything())


def test_text_is_sent_when_asked_for_but_never_a_secret(nexa, ledger, clerk, collector):
    nexa.environment |= {
        "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "true",
        "MY_TOKEN": "hush-hush-hush",
    }
    main = 'Clerk.run("Refund Z77 #{secret("MY_TOKEN")}"); raise ValueError(secret("MY_TOKEN"))'
    nexa("run", nexa.program(desk(main)), code=1)

    (message,) = json.loads(collector.named("chat clerk")[0].attributes["gen_ai.input.messages"])
    assert message == {
        "role": "user",
        "parts": [{"type": "text", "content": "Refund Z77 [secret:$MY_TOKEN]"}],
    }
    tool = collector.named("execute_tool refund")[0].attributes
    assert json.loads(tool["gen_ai.tool.call.arguments"]) == {"order": "Z77", "cents": 7700}
    (run,) = collector.named(RUN)
    assert (run.attributes["error.type"], run.raw.status.code) == ("ValueError", 2)
    assert "hush" not in collector.everything()


def test_a_run_that_stays_in_several_processes_sends_each_span_once(nexa, ledger, clerk, collector):
    nexa(
        "run", nexa.program(desk('Clerk.run("Refund A1")', "requires_approval: true")), "--id", "job", code=3
    )
    nexa("resume", "job", code=3)
    nexa("approve", "job", "--all")
    nexa("replay", "job")
    nexa("run", "program.nx", "--id", "job")

    assert collector.lineages() == ONE_REFUND
    (agent,) = collector.named("invoke_agent Clerk")
    assert agent.raw.start_time_unix_nano <= collector.named("chat clerk")[0].raw.end_time_unix_nano


def test_what_was_sent_before_a_kill_is_not_sent_again(nexa, ledger, clerk, collector):
    main = 'Clerk.run("Refund A1"); while not std.fs.exists("go") { sleep_ms(20) }; Clerk.run("Refund B2")'
    process = nexa.start("run", nexa.program(desk(main)), "--id", "job")
    wait_until(lambda: collector.named("invoke_agent Clerk"))
    nexa.kill(process)
    nexa.write("go", "")
    nexa("resume", "job")

    assert collector.lineages() == sorted(ONE_REFUND + ONE_REFUND[1:])
    assert len({span.raw.span_id for span in collector.spans}) == len(collector.spans)


def test_tasks_keep_their_own_parents(nexa, ledger, clerk, collector):
    nexa(
        "run", nexa.program(desk('parallel_map(["A1", "B2"], fn(order) => Clerk.execute("Refund #{order}"))'))
    )
    assert collector.lineages() == sorted(ONE_REFUND + ONE_REFUND[1:])


def test_a_collector_that_is_down_costs_one_warning(nexa, ledger, clerk, refusing_url):
    nexa.environment["OTEL_EXPORTER_OTLP_ENDPOINT"] = refusing_url
    ran = nexa("run", nexa.program(desk('Clerk.run("Refund A1")')))
    assert ran.stderr.count("spans are lost") == 1
    assert ledger.orders() == ["A1"]
