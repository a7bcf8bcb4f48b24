// An agent on the official A2A SDK, over the transport that the argument names. It prints its address and what it is told.
import express from "express";
import { AgentCard, Message, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent } from "@a2a-js/sdk";
import { AgentEvent, DefaultRequestHandler, InMemoryTaskStore } from "@a2a-js/sdk/server";
import { UserBuilder, agentCardHandler, jsonRpcHandler, restHandler } from "@a2a-js/sdk/server/express";

const [binding, token] = process.argv.slice(2);
const hanging = new Map();

const executor = {
  async execute({ taskId, contextId, userMessage }, bus) {
    const text = userMessage.parts[0].content.value;
    console.log("asked", text);
    const said = (words) => ({ messageId: crypto.randomUUID(), role: "ROLE_AGENT", contextId, parts: [{ text: words }] });
    const become = (state, message) =>
      bus.publish(AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON({ taskId, contextId, status: { state, message } })));
    if (text === "Greet.") {
      bus.publish(AgentEvent.message(Message.fromJSON(said("Hello."))));
      return bus.finished();
    }
    bus.publish(AgentEvent.task(Task.fromJSON({ id: taskId, contextId, status: { state: "TASK_STATE_WORKING" } })));
    if (text.startsWith("Hang")) {
      await new Promise((resolve) => hanging.set(taskId, { text, resolve }));
      become("TASK_STATE_CANCELED");
    } else if (text === "Fail.") {
      become("TASK_STATE_FAILED", said("Out of ink."));
    } else {
      const parts = [{ text: "You said: " + text }, { data: { sum: 3 } }, { raw: "AAAA", filename: "chart.png" }];
      const artifact = { artifactId: "answer", parts };
      bus.publish(AgentEvent.artifactUpdate(TaskArtifactUpdateEvent.fromJSON({ taskId, contextId, artifact })));
      become("TASK_STATE_COMPLETED");
    }
    bus.finished();
  },
  async cancelTask(taskId) {
    console.log("cancelled", hanging.get(taskId).text);
    hanging.get(taskId).resolve();
  },
};

const app = express();
const server = app.listen(0, "127.0.0.1", () => {
  const address = `http://127.0.0.1:${server.address().port}`;
  const card = AgentCard.fromJSON({
    name: "echo", description: "WORDS-OF-THE-CARD", version: "1", capabilities: {},
    defaultInputModes: ["text/plain"], defaultOutputModes: ["text/plain"],
    supportedInterfaces: [{ url: address + "/a2a", protocolBinding: binding, protocolVersion: "1.0" }],
  });
  const requestHandler = new DefaultRequestHandler(card, new InMemoryTaskStore(), executor);
  const getTask = requestHandler.getTask.bind(requestHandler);
  requestHandler.getTask = (request, context) => {
    console.log("polled", hanging.get(request.id)?.text);
    return getTask(request, context);
  };
  app.use("/.well-known/agent-card.json", agentCardHandler({ agentCardProvider: requestHandler }));
  app.use((request, response, next) => (request.headers.authorization === "Bearer " + token ? next() : response.sendStatus(401)));
  app.use("/a2a", (binding === "JSONRPC" ? jsonRpcHandler : restHandler)({ requestHandler, userBuilder: UserBuilder.noAuthentication }));
  console.log("listening", address);
});
