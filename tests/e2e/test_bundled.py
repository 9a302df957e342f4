"""The library that `include` finds inside the binary."""

import json
from urllib.parse import parse_qs, urlsplit

import pytest
from loopback import LoopbackServer, QuietHandler
from test_tools import Chat

KEY = "news-key-0123456789"
ARTICLES = [
    {
        "source": {"id": None, "name": "Wire"},
        "title": "R&D is up",
        "description": "By a lot.",
        "url": "http://a.example/1",
        "publishedAt": "2030-01-02T03:04:05Z",
    },
    {
        "source": {"name": "Post"},
        "title": "Rain",
        "description": None,
        "url": "u",
        "publishedAt": "2030-01-01",
    },
]


@pytest.fixture
def requests(nexa):
    seen = []

    class News(QuietHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            seen.append((url.path, parse_qs(url.query), self.headers["X-Api-Key"]))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(
                json.dumps({"status": "ok", "articles": [] if "none" in url.query else ARTICLES}).encode()
            )

    with LoopbackServer(News) as server:
        nexa.environment |= {
            "NEWS_API_KEY": KEY,
            "NEWS_API_BASE": f"{server.url}/v2/",
        }
        yield seen


def test_an_agent_searches_the_news(nexa, requests):
    calls = [("search_news", {"query": query}) for query in ("R&D 新", "none")]
    chat = Chat(nexa, 'include "stdlib/news.nx"\nagent A uses search_news { }', *calls)

    assert chat.results == [
        "1. R&D is up\n   Wire, 2030-01-02\n   By a lot.\n   http://a.example/1\n"
        "2. Rain\n   Post, 2030-01-01\n   u",
        "No news found for 'none'",
    ]
    path, query, key = requests[0]
    assert len(query.pop("from")[0]) == len("2030-01-01")
    assert (path, key) == ("/v2/everything", KEY)
    assert query == {"q": ["R&D 新"], "sortBy": ["popularity"], "pageSize": ["5"]}
    assert chat.ran.stderr == ""


def test_a_stored_run_has_the_bundled_source_and_not_the_key(nexa, requests):
    nexa.write("settings.nxs", "NEWS_PAGE_SIZE = 1")
    nexa.program('include "news.nx"\nflow main { print(search_news("a")) }')
    shown = nexa("run", "program.nx", "--id", "r").stdout
    assert "Rain" not in shown
    assert nexa("replay", "r").stdout == shown
    assert len(requests) == 1
    assert KEY not in nexa("show", "r", "--json").stdout


def test_the_news_has_no_default_server(nexa):
    nexa.program('include "stdlib/news.nx"\nflow main { search_news("a") }')
    assert "stdlib/news.nx:" in (failure := nexa("run", "program.nx", code=1).stderr)
    assert "NEWS_API_BASE" in failure


def test_a_file_beside_the_program_comes_first(nexa):
    nexa.write("stdlib/news.nx", 'print("mine")')
    assert nexa("run", nexa.program('include "stdlib/news.nx"')).stdout == "mine\n"


def test_an_include_cannot_climb_out_of_the_library(nexa):
    other = nexa.folder / nexa.write("other.nx", "print(1)")
    nexa.program(f'include "stdlib/../..{other}"')
    assert "cannot read the included file" in nexa("check", "program.nx", code=2).stderr
