// The conversation as data, and the messages that keep the view in step with it.
import type { Image, Preview } from "./protocol";

export interface Row {
  label: string;
  text: string;
  /** The change that the row opens. */
  change?: string;
}

export type Content =
  | { kind: "task"; text: string; place?: string; status?: string; offers?: Offer[] }
  | { kind: "answer" | "reasoning" | "output"; text: string }
  | { kind: "tool"; text: string; state: "running" | "done" | "failed" | "earlier"; error?: string }
  | { kind: "note"; tone: "plain" | "good" | "warning" | "error"; text: string; hint?: string; offers?: Offer[] }
  | { kind: "question"; preview: Preview; choices: string[]; stale?: boolean; outcome?: string; reason?: string }
  | { kind: "receipt"; rows: Row[]; offers?: Offer[] };

export type Entry = Content & { id: number };

/** The only commands that the page can ask for. */
export const remedies = [
  "walkthrough", "restart", "release", "showLog", "checkSetup", "approve", "chooseModel", "runCommand", "runWorkflow",
  "retry", "goOn", "rewind", "openConversation", "showChanges", "showDiff", "apply", "undo", "redo", "undoRun", "redoRun",
] as const;
export type Remedy = (typeof remedies)[number];

/** A button for one of those. */
export interface Offer {
  title: string;
  remedy: Remedy;
  /** The change, run, turn or entry that it acts on. */
  subject?: string;
}

export interface ViewState {
  /** Which conversation this is. */
  subtitle: string;
  model?: string;
  busy: boolean;
  /** Set while what is typed would go to a task that is under way. */
  joins?: boolean;
  activity: string;
  place?: string;
  banner?: { text: string; buttons: Offer[] };
}

export type ToView =
  | { type: "reset"; entries: Entry[] }
  | { type: "put"; entry: Entry }
  | { type: "append"; id: number; text: string }
  | { type: "drop"; id: number }
  | { type: "state"; state: ViewState }
  | { type: "draft"; text: string; images: Image[] }
  | { type: "completions"; query: string; files: string[] }
  | { type: "focus"; question?: number };

export type FromView =
  | { type: "ready" | "cancel" }
  | { type: "ask"; task: string; images: Image[]; attach: boolean; sandbox: boolean }
  | { type: "complete"; query: string }
  | { type: "answer"; id: number; choice: number; saving?: boolean }
  | { type: "refuse"; id: number; reason: string }
  | { type: "showDiff"; change: string; operation?: string }
  | { type: "remedy"; remedy: Remedy; subject?: string };

export const mostEntries = 1000;
export const longestOutput = 200_000;

export class Transcript {
  private readonly entries = new Map<number, Entry>();

  constructor(
    private readonly send: (message: ToView) => void,
    private readonly nextId: () => number,
  ) {}

  all(): Entry[] {
    return [...this.entries.values()];
  }

  add(content: Content): number {
    const entry = { ...content, id: this.nextId() };
    this.entries.set(entry.id, entry);
    this.send({ type: "put", entry });
    for (const old of this.entries.values()) {
      if (this.entries.size <= mostEntries) {
        break;
      }
      this.drop(old);
    }
    return entry.id;
  }

  replace(id: number, content: Content): void {
    if (this.entries.has(id)) {
      const entry = { ...content, id };
      this.entries.set(id, entry);
      this.send({ type: "put", entry });
    }
  }

  /** Adds to an entry's text, and reports whether it was still there to add to. */
  append(id: number, text: string): boolean {
    const entry = this.entries.get(id);
    if (!entry || !("text" in entry)) {
      return false;
    }
    entry.text += text;
    if (entry.kind === "output" && entry.text.length > longestOutput) {
      this.replace(id, { kind: "output", text: `[earlier output left out]\n${entry.text.slice(-longestOutput / 2)}` });
    } else {
      this.send({ type: "append", id, text });
    }
    return true;
  }

  remove(id: number): void {
    this.entries.delete(id);
    this.send({ type: "drop", id });
  }

  clear(): void {
    this.all().forEach((entry) => this.drop(entry));
  }

  /** A question stays until it is answered: the server is waiting for it. */
  private drop(entry: Entry): void {
    if (entry.kind !== "question" || entry.outcome !== undefined) {
      this.remove(entry.id);
    }
  }
}
