import { note } from "./outcome";
import { isRecord, type WorkEvent } from "./protocol";
import type { Transcript } from "./transcript";

/** Turns the events of one piece of work into entries of the transcript. */
export class Narrator {
  /** What the work is doing now, in a few words. */
  activity = "Working";
  /** Set once any of the model's answer has been shown. */
  answered = false;
  private open?: { kind: string; id: number };
  private readonly steps = new Map<string, number>();
  private calls: { id: number; text: string; agent?: string }[] = [];

  constructor(private readonly transcript: Transcript) {}

  tell(event: WorkEvent): void {
    const text = event.text ?? "";
    switch (event.type) {
      case "text":
        if (event.agent) {
          return; // its answer comes whole, when it ends
        }
        this.answered = true;
        this.stream("answer", text);
        return;
      case "reasoning":
      case "output":
        this.stream(event.type, text);
        return;
      case "progress":
        this.activity = event.total ? `${text} (${event.done ?? 0} of ${event.total})` : text;
        return;
      case "waiting":
        this.activity = `Waiting for ${text || "the model"}`;
        break;
      case "replied":
        this.activity = "Working";
        break;
      case "tool_call": {
        const call = marked(event, describeCall(event));
        this.calls.push({ id: this.transcript.add({ kind: "tool", text: call, state: "running" }), text: call, agent: event.agent });
        break;
      }
      case "tool_result": {
        // A no is worded for the model, and the closed question already shows it.
        const error = event.error?.code === "declined" ? undefined : event.error?.message;
        if (event.error && this.callsOf(event).length === 0) {
          this.transcript.add({ kind: "tool", text: marked(event, event.tool ?? ""), state: "failed", error });
        }
        this.settle(this.callsOf(event), event.error ? "failed" : "done", error);
        break;
      }
      case "step":
        this.step(event);
        break;
      case "todo": {
        const steps = (event.todo ?? []).map((step, at) => `[${step.done ? "x" : " "}] ${at + 1}. ${step.text}`);
        this.transcript.add({ kind: "output", text: marked(event, steps.join("\n")) });
        break;
      }
      case "agent":
        if (text !== "") {
          this.transcript.add({ kind: "note", tone: "plain", text: marked(event, text) });
        }
        break;
      case "preview":
        for (const warning of event.preview?.warnings ?? []) {
          this.transcript.add({ kind: "note", tone: "warning", text: warning });
        }
        break;
      case "notice":
        this.transcript.add(note("warning", marked(event, text)));
        break;
    }
    this.open = undefined;
  }

  /** Marks the calls that the work ended in the middle of. */
  end(): void {
    this.settle(this.calls, "failed");
  }

  private stream(kind: "answer" | "reasoning" | "output", text: string): void {
    if (this.open?.kind === kind && this.transcript.append(this.open.id, text)) {
      return;
    }
    if (kind === "output" || text.trim() !== "") {
      this.open = { kind, id: this.transcript.add({ kind, text }) };
    }
  }

  /** A workflow's step keeps one line, above its work, which changes as the step goes on. */
  private step({ step = "", status, text = "" }: WorkEvent): void {
    const line = { kind: "note", tone: status === "succeeded" ? "good" : status === "failed" ? "error" : "plain", text } as const;
    const id = this.steps.get(step);
    if (id === undefined) {
      this.steps.set(step, this.transcript.add(line));
    } else {
      this.transcript.replace(id, line);
    }
  }

  /** A delegate call stays open while its sub-agent's calls come and go. */
  private callsOf({ agent }: WorkEvent): Narrator["calls"] {
    return this.calls.filter((call) => call.agent === agent);
  }

  /** The edits of one reply are several calls with one result. */
  private settle(calls: Narrator["calls"], state: "done" | "failed", error?: string): void {
    for (const call of calls) {
      this.transcript.replace(call.id, { kind: "tool", text: call.text, state, error: call === calls.at(-1) ? error : undefined });
    }
    this.calls = this.calls.filter((call) => !calls.includes(call));
  }
}

function marked({ agent }: WorkEvent, text: string): string {
  return agent ? `${agent}| ${text}` : text;
}

export function describeCall({ tool = "", args }: Pick<WorkEvent, "tool" | "args">): string {
  const telling = ["name", "command", "pattern", "path", "from", "to", "url", "profile"];
  const targets = telling.map((name) => (isRecord(args) ? args[name] : undefined));
  return [tool, ...targets.flatMap((value) => (typeof value === "string" && value !== "" ? value.slice(0, 120) : []))].join(" ");
}
