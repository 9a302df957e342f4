"""An editor for tests: pygls's client, which checks each message against the protocol's types."""

import asyncio

from lsprotocol import types
from pygls.lsp.client import LanguageClient
from pygls.workspace import TextDocument
from workspace import BINARY, PATIENCE_SECONDS

CURSOR = "§"


def position_at(text, index):
    line = text[:index].rpartition("\n")[2]
    return types.Position(text.count("\n", 0, index), len(line.encode("utf-16-le")) // 2)


class Editor:
    def __init__(self, workspace):
        self.folder = workspace.folder
        self.documents = {}
        self._published = {}
        self._loop = asyncio.new_event_loop()
        self.client = LanguageClient("tests", "1")
        self.client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda news: self._keep(news))
        self._wait(self.client.start_io(BINARY, "lsp", env=workspace.environment))
        self.ask("initialize", types.InitializeParams(types.ClientCapabilities()))
        self.client.initialized(types.InitializedParams())

    def _keep(self, news):
        self._published[news.uri] = news

    def _wait(self, awaitable):
        return self._loop.run_until_complete(asyncio.wait_for(awaitable, PATIENCE_SECONDS))

    def ask(self, method, parameters):
        async def send():
            return await self.client.protocol.send_request_async(method, parameters)

        return self._wait(send())

    def quit(self):
        self.ask("shutdown", None)
        self.client.exit(None)
        self._wait(self.client.stop())
        self._loop.close()
        assert self.client._server.returncode == 0

    def uri(self, name):
        return name if name.startswith("untitled:") else (self.folder / name).as_uri()

    def identify(self, name):
        return types.TextDocumentIdentifier(self.uri(name))

    def open(self, name, text):
        self.documents[name] = TextDocument(self.uri(name), text, version=1)
        item = types.TextDocumentItem(self.uri(name), "nexa", 1, text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def close(self, name):
        del self.documents[name]
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self.identify(name)))

    def edit(self, name, place, text):
        document = self.documents[name]
        change = types.TextDocumentContentChangePartial(place, text)
        document.apply_change(change)
        document.version += 1
        identifier = types.VersionedTextDocumentIdentifier(version=document.version, uri=document.uri)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(identifier, [change]))

    def replace(self, name, old, new):
        source = self.documents[name].source
        start = source.index(old)
        self.edit(name, types.Range(position_at(source, start), position_at(source, start + len(old))), new)

    def text_in(self, name, place):
        document = self.documents[name]
        return document.source[
            document.offset_at_position(place.start) : document.offset_at_position(place.end)
        ]

    def diagnostics(self, name, count):
        """Waits until that many are published for the latest version."""
        version = self.documents[name].version if name in self.documents else None

        async def arrival():
            while True:
                news = self._published.get(self.uri(name))
                if news and news.version == version and len(news.diagnostics) == count:
                    return news.diagnostics
                await asyncio.sleep(0.002)

        return self._wait(arrival())

    def _ask_at(self, method, kind, marked, name):
        self.open(name, marked.replace(CURSOR, ""))
        return self.ask(method, kind(self.identify(name), position_at(marked, marked.index(CURSOR))))

    def complete(self, marked, name="main.nx"):
        return {
            item.label
            for item in self._ask_at("textDocument/completion", types.CompletionParams, marked, name)
        }

    def hover(self, marked, name="main.nx"):
        found = self._ask_at("textDocument/hover", types.HoverParams, marked, name)
        return found and found.contents.value

    def define(self, marked, name="main.nx"):
        return self._ask_at("textDocument/definition", types.DefinitionParams, marked, name)

    def symbols(self, name):
        return self.ask("textDocument/documentSymbol", types.DocumentSymbolParams(self.identify(name)))

    def format(self, name):
        options = types.FormattingOptions(tab_size=4, insert_spaces=True)
        for edit in self.ask(
            "textDocument/formatting", types.DocumentFormattingParams(self.identify(name), options)
        ):
            self.edit(name, edit.range, edit.new_text)
        return self.documents[name].source
