"""Health and metrics of workers and servers."""

import re
import urllib.error
import urllib.request

from postgres_cluster import cluster
from prometheus_client.parser import text_string_to_metric_families
from workspace import wait_until

PROGRAM = """
job Greet on "q" { perform() { print("hello") } }
fn greet() { Greet.enqueue(); "queued" }
server 0 { route GET "/" => greet }
flow main { Greet.enqueue() }
"""
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def start(nexa, *words):
    """Gives the monitor's URL."""
    with open(nexa.folder / "log", "w") as log:
        nexa.start(*words, "--monitor", "0", stdout=log, stderr=log)
    return wait_until(lambda: re.search(r"(http://\S+)/metrics", nexa.read("log")))[1]


def get(url):
    try:
        with OPENER.open(url) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, ""


def metrics(monitor):
    families = text_string_to_metric_families(get(f"{monitor}/metrics")[1])
    return {
        (sample.name, *sample.labels.values()): sample.value for each in families for sample in each.samples
    }


def test_a_server_counts_its_requests_and_jobs(nexa):
    monitor = start(nexa, "serve", nexa.program(PROGRAM), "--port", "0")
    origin = wait_until(lambda: re.search(r"Serving (\S+)\n", nexa.read("log")))[1]
    assert [get(origin + path)[0] for path in ("/", "/", "/metrics")] == [200, 200, 404]

    wait_until(lambda: metrics(monitor)["nexa_job_attempts_total", "completed"] == 2)
    found = metrics(monitor)
    assert (found["nexa_http_responses_total", "2xx"], found["nexa_http_responses_total", "4xx"]) == (2, 1)
    assert (found["nexa_stored_jobs", "completed"], found["nexa_stored_runs", "outcome_unknown"]) == (2, 0)
    assert get(f"{monitor}/health")[0] == 200


def test_a_worker_is_unhealthy_while_its_database_is_down(nexa, postgres_url):
    nexa.environment["NEXA_STORE"] = postgres_url
    monitor = start(nexa, "workers", "start", nexa.program(PROGRAM), "--poll-interval", "0.1")
    assert get(f"{monitor}/health")[0] == 200

    cluster().stop()
    wait_until(lambda: get(f"{monitor}/health")[0] == 503)
    assert metrics(monitor)[("nexa_store_up",)] == 0
    cluster().start()
    wait_until(lambda: get(f"{monitor}/health")[0] == 200)
