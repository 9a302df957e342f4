from collector import Collector


def test_a_python_process_sends_its_spans_before_it_exits(shell, monkeypatch):
    shell.write("program.nx", '@tool("Add")\nfn add(a: int, b: int): int { a + b }\nflow main { add(1, 2) }')
    with Collector() as collector:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url)
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "120000")
        shell.script('nexa.load("program.nx").main()')
    assert collector.lineages() == [
        "invoke_workflow program.nx",
        "invoke_workflow program.nx > execute_tool add",
    ]
