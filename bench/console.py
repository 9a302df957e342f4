#!/usr/bin/env python3
"""Times the console in Chromium, from the address bar to the first rows: a long run, and a long list."""

import argparse
import os
import shutil
import subprocess
import time

from measure import mock_model
from playwright.sync_api import Browser, sync_playwright

from runtime import Bench, output_of, own_store


def opening_ms(browser: Browser, url: str, first_row: str) -> float:
    page = browser.new_page()
    started = time.perf_counter()
    page.goto(url)
    page.locator(first_row).first.wait_for()
    elapsed_s = time.perf_counter() - started
    page.close()
    return elapsed_s * 1e3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nexa", type=os.path.abspath, required=True, metavar="PATH")
    nexa = parser.parse_args().nexa
    with mock_model() as port, own_store() as store, sync_playwright() as playwright:
        bench = Bench(nexa, port, None)
        variables = bench.variables(NEXA_STORE=store)
        output_of([*bench.run("resume.nx", steps=5000), "--id", "long"], variables, 3)
        output_of(bench.run("jobs.nx", kind="Wait", count=100_000, task="go"), variables)
        quiet = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        with subprocess.Popen([nexa, "ui"], env=variables, stdout=subprocess.PIPE, text=True) as console:
            assert console.stdout
            url = console.stdout.readline().strip()
            try:
                for name, place, first_row in [
                    ("a run of 11,000 entries", "#/run/long", "[role=option]"),
                    ("a list of 100,000 runs", "#/runs", "tbody tr"),
                ]:
                    times = sorted(opening_ms(browser, url + place, first_row) for _ in range(5))
                    print(f"console: {name} opens in {times[2]:.0f} ms")
            finally:
                console.terminate()


if __name__ == "__main__":
    main()
