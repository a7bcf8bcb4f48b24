// Asks localagent peer serve, at the address and with the token in the arguments, through the official A2A SDK.
// It cancels its last task once its standard input ends.
import assert from "node:assert/strict";
import { text } from "node:stream/consumers";
import { SendMessageRequest, TaskState } from "@a2a-js/sdk";
import { ClientFactory } from "@a2a-js/sdk/client";

const [address, token] = process.argv.slice(2);
const client = await new ClientFactory().createFromUrl(address);
const options = { serviceParameters: { Authorization: "Bearer " + token } };
const request = (part, contextId, configuration) =>
  SendMessageRequest.fromJSON({ message: { messageId: crypto.randomUUID(), role: "ROLE_USER", contextId, parts: [part] }, configuration });

await assert.rejects(client.sendMessage(request({ text: "Without a token." })), /401/);

const first = await client.sendMessage(request({ text: "What is in a.txt?" }), options);
assert.equal(first.status.state, TaskState.TASK_STATE_COMPLETED);
assert.equal(first.artifacts[0].parts[0].content.value, "It says one.");

const streamed = [];
for await (const { payload } of client.sendMessageStream(request({ text: "And in Spanish?" }, first.contextId), options)) {
  streamed.push(payload.value.artifact?.parts[0].content.value ?? payload.value.status.state);
}
assert.deepEqual(streamed, [TaskState.TASK_STATE_SUBMITTED, TaskState.TASK_STATE_WORKING, "Uno.", TaskState.TASK_STATE_COMPLETED]);

const file = await client.sendMessage(request({ raw: "AAAA" }), options);
assert.equal(file.status.state, TaskState.TASK_STATE_FAILED);
assert.match(file.status.message.parts[0].content.value, /Only text/);

const { id } = await client.sendMessage(request({ text: "Think." }, undefined, { returnImmediately: true }), options);
await text(process.stdin);
assert.equal((await client.cancelTask({ id }, options)).status.state, TaskState.TASK_STATE_CANCELED);
assert.equal((await client.getTask({ id }, options)).status.state, TaskState.TASK_STATE_CANCELED);
