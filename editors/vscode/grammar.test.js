// Runs the grammar in the engine that VS Code uses.
const assert = require("node:assert");
const fs = require("node:fs");
const path = require("node:path");
const { test } = require("node:test");
const oniguruma = require("vscode-oniguruma");
const textmate = require("vscode-textmate");

const grammar = new textmate.Registry({
  onigLib: oniguruma
    .loadWASM(fs.readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm")))
    .then(() => oniguruma),
  loadGrammar: async (scope) => (scope === "source.nexa" ? require("./nexa.tmLanguage.json") : null),
}).loadGrammar("source.nexa");

// Each token's text and innermost scope.
async function tokensOf(source) {
  const tokens = [];
  let state = textmate.INITIAL;
  for (const line of source.split("\n")) {
    const result = (await grammar).tokenizeLine(line, state);
    state = result.ruleStack;
    for (const token of result.tokens)
      tokens.push([line.slice(token.startIndex, token.endIndex), token.scopes.at(-1)]);
  }
  return { tokens, isClosed: state.depth === 1 };
}

test("words and marks get their scopes", async () => {
  const cases = [
    ["flow main {", "main", "entity.name.function.nexa"],
    ["agent Clerk uses refund {", "uses", "keyword.other.nexa"],
    ["match x {", "match", "keyword.control.nexa"],
    ["match = 1", "match", "variable.other.nexa"],
    ['"a #{f("b") + 12} c"', "12", "constant.numeric.nexa"],
    ['"#{{a: 1}.a} c"', " c", "string.quoted.double.nexa"],
    ['"http://a" // b', "// b", "comment.line.double-slash.nexa"],
    ['r"\\" + x', "x", "variable.other.nexa"],
    ['"""#{a}"""" + x', "x", "variable.other.nexa"],
    ['python! """\nif a // 2: pass\n"""', "if a // 2: pass", "meta.embedded.block.python"],
    ["a |>> [B]", "|>>", "keyword.operator.nexa"],
  ];
  for (const [source, text, scope] of cases) {
    const { tokens } = await tokensOf(source);
    assert.strictEqual(new Map(tokens).get(text), scope, source);
  }
});

function programsIn(folder) {
  return fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const file = path.join(folder, entry.name);
    return entry.isDirectory() ? programsIn(file) : file.endsWith(".nx") ? [file] : [];
  });
}

test("no example leaves a string or comment open, or a word without a scope", async () => {
  const files = ["examples", "tests/conformance"].flatMap((folder) =>
    programsIn(path.join(__dirname, "../..", folder)),
  );
  assert.ok(files.length > 100);
  for (const file of files) {
    const source = fs.readFileSync(file, "utf8");
    if (source.includes("// rejects:")) continue;
    const { tokens, isClosed } = await tokensOf(source);
    assert.ok(isClosed, file);
    assert.deepStrictEqual(
      tokens.filter(([text, scope]) => scope === "source.nexa" && /\w/.test(text)),
      [],
      file,
    );
  }
});
