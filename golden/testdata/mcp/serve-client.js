// Uses `localagent mcp serve` through an official TypeScript client.
// Arguments: the binary, the SDK's major version, and the revision that it should speak.
import assert from "node:assert/strict";

const [binary, sdk, revision] = process.argv.slice(2);
const first = sdk === "1";
const { Client } = await import(first ? "@modelcontextprotocol/sdk/client/index.js" : "@modelcontextprotocol/client");
const { StdioClientTransport } = await import(first ? "@modelcontextprotocol/sdk/client/stdio.js" : "@modelcontextprotocol/client/stdio");
const elicitation = first ? (await import("@modelcontextprotocol/sdk/types.js")).ElicitRequestSchema : "elicitation/create";

const client = new Client({ name: "test", version: "1" }, { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode: "auto" } });
const problems = [];
client.onerror = (error) => problems.push(error.message);
const yes = { action: "accept", content: { confirm: true } };
let answer = yes;
let question;
client.setRequestHandler(elicitation, ({ params }) => {
  question = params.message;
  return answer;
});
const transport = new StdioClientTransport({ command: binary, args: ["mcp", "serve"], env: process.env });
let agreed;
transport.setProtocolVersion = (version) => (agreed = version);
await client.connect(transport);
assert.equal(first ? agreed : client.getNegotiatedProtocolVersion(), revision);
assert.match(client.getInstructions(), /confirmation/);

const call = (name, args, options) => client.callTool({ name, arguments: args }, ...(first ? [undefined, options] : [options]));
async function expect(code, name, args) {
  const result = await call(name, args);
  assert.equal(result.structuredContent?.code, code, JSON.stringify(result));
  assert.equal(result.isError ?? false, code !== undefined);
  return { text: result.content[0].text, change: result.structuredContent?.change };
}
const ok = (name, args) => expect(undefined, name, args);

const tools = Object.fromEntries((await client.listTools()).tools.map((tool) => [tool.name, tool]));
assert.deepEqual(Object.keys(tools.edit_file.inputSchema.properties), ["path", "old", "new", "replace_all"]);
assert.deepEqual(tools.run_command.inputSchema.properties.name.enum, ["test", "build"]);
assert.equal(tools.read_file.annotations.readOnlyHint, true);
assert.equal(tools.change_apply.annotations.destructiveHint, true);

assert.match((await ok("search_text", { pattern: "a - b" })).text, /sum\.js/);
assert.match((await expect("command_failed", "run_command", { name: "test" })).text, /AssertionError/);
assert.match(question, /node check\.js/);

const { id } = (await ok("change_propose", { path: "sum.js", old: "a - b", new: "a + b" })).change;
answer = { action: "decline" };
await expect("declined", "change_apply", { id });
answer = { action: "cancel" };
await expect("needs_confirmation", "change_apply", { id });
assert.match((await ok("read_file", { path: "sum.js" })).text, /a - b/);
answer = yes;
assert.equal((await ok("change_apply", { id })).change.status, "applied");
assert.match(question, /^\+module\.exports = \(a, b\) => a \+ b;$/m);

await ok("run_command", { name: "test" });
assert.match((await ok("git_status", {})).text, /sum\.js/);
await ok("git_checkpoint", { message: "Add properly" });
assert.equal((await ok("change_undo", { id })).change.status, "undone");
assert.match((await ok("git_diff", {})).text, /a - b/);
assert.deepEqual(problems, []);

const stopping = new AbortController();
const onprogress = ({ message }) => message === "2" && stopping.abort("enough");
await assert.rejects(call("run_command", { name: "build" }, { signal: stopping.signal, onprogress }), /enough/);
await ok("list_files", {});
await client.close();
