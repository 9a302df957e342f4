// @ts-check
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @param {vscode.ExtensionContext} context */
exports.activate = async (context) => {
  const command = vscode.workspace.getConfiguration("nexa").get("path", "nexa");
  // An included file can change without being open.
  const fileEvents = vscode.workspace.createFileSystemWatcher("**/*.nx");
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "nexa" }));
  const client = new LanguageClient(
    "nexa",
    "Nexa",
    { command, args: ["lsp"] },
    { documentSelector, synchronize: { fileEvents } },
  );
  context.subscriptions.push(fileEvents, client);
  await client.start();
};
