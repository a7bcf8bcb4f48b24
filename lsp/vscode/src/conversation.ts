import * as vscode from "vscode";
import { Narrator } from "./narrator";
import { closing, counted, isRun, note } from "./outcome";
import { describePlace, type Place } from "./place";
import { failureOf } from "./protocol";
import type { Argument, Change, Failure, Image, Preview, RunState, StoredConversation, WorkEvent } from "./protocol";
import { Questions } from "./questions";
import { replay, rewindOffer } from "./replay";
import type { Server } from "./server";
import { Transcript, type Content, type Offer, type ToView } from "./transcript";

/** The argument of localagent.run. */
export type Task = Argument & Partial<Place> & { task: string; images?: Image[] };

/** What a conversation needs of the window. */
export interface Surroundings {
  server: Server;
  /** The profile and the model that tasks use. */
  choice(): Argument;
  /** Numbers that no other conversation has, so that a late click or event cannot reach the wrong one. */
  nextId: () => number;
  draw(conversation: Conversation, message: ToView): void;
  changed(): void;
  asked(conversation: Conversation, preview: Preview): void;
}

/** What is kept of a conversation across a reload. Its words stay in the server's history. */
export interface Bookmark {
  id?: string;
  /** The URI of its workspace folder, from its first task on. */
  folder?: string;
  sandbox?: boolean;
}

interface Job {
  narrator: Narrator;
  cancellation: vscode.CancellationTokenSource;
}

/** A task that came during another. One that is sent is with the run, whose model has not read it yet. */
interface Waiting {
  task: Task;
  entry: number;
  sent: boolean;
}

type Request = (stream: string, token: vscode.CancellationToken) => Promise<unknown>;

/** One conversation: sends its requests to the server, and tells of their progress and their ends. */
export class Conversation {
  /** Tells it from the window's others, before it has an id too. */
  readonly key: number;
  readonly transcript: Transcript;
  readonly questions: Questions;
  title = "";
  /** How the last task ended. */
  ending?: { failure?: Failure; result: unknown };
  private readonly jobs = new Map<string, Job>();
  /** How many stored turns the transcript shows. */
  private turns = 0;
  /** The task that is under way. Its run is known once the model has been opened. */
  private active?: { run?: string };
  private waiting: Waiting[] = [];
  /** The tasks that can be sent again, by the entry that offers it. */
  private readonly retries = new Map<number, Task>();
  private lastTask?: Task;

  constructor(
    private readonly around: Surroundings,
    readonly bookmark: Bookmark,
  ) {
    this.key = around.nextId();
    this.transcript = new Transcript((message) => around.draw(this, message), around.nextId);
    this.questions = new Questions(this.transcript, (preview) => (preview ? around.asked(this, preview) : around.changed()));
  }

  /** What the newest work is doing, or undefined when there is none. */
  get activity(): string | undefined {
    return [...this.jobs.values()].at(-1)?.narrator.activity ?? (this.active && "Working");
  }

  get isIdle(): boolean {
    return this.activity === undefined && this.questions.count === 0;
  }

  get hasTask(): boolean {
    return this.active !== undefined;
  }

  has(stream?: string): boolean {
    return stream !== undefined && this.jobs.has(stream);
  }

  /** Starts a task, or queues it behind the one that is under way. */
  async ask(task: Task): Promise<void> {
    if (this.active) {
      this.queue(task);
      return;
    }
    this.active = {};
    await this.takeTurn(task);
    this.active = undefined;
    const next = this.ending?.failure ? undefined : this.waiting.shift();
    if (next) {
      this.transcript.remove(next.entry);
      this.waiting.forEach((other) => this.mark(other, false));
      await this.ask(next.task);
      return;
    }
    for (const { task: unsent, entry } of this.waiting.splice(0)) {
      this.transcript.replace(entry, { ...entryOf(unsent), status: "Not sent", offers: [this.retryOffer(entry, unsent, "Send")] });
    }
    this.around.changed();
  }

  /** As ask, but plain words go to the task that is under way. */
  async say(task: Task): Promise<void> {
    const run = this.active?.run;
    if (run === undefined || task.range || task.images?.length) {
      await this.ask(task);
      return;
    }
    const review = this.questions.review;
    if (review) {
      this.questions.refuse(review.id, task.task);
      return;
    }
    const waiting = this.queue(task);
    this.mark(waiting, true);
    await this.around.server.request("localagent/send", { run, message: task.task }).catch(() => this.mark(waiting, false));
  }

  /** Sends the task that an entry offers, or else the last one. */
  async retry(entry?: number): Promise<void> {
    const task = entry === undefined ? this.lastTask : this.retries.get(entry);
    const offering = this.transcript.all().find(({ id }) => id === entry);
    if (offering && this.retries.delete(offering.id)) {
      if (offering.kind === "note") {
        this.transcript.replace(offering.id, { ...offering, offers: [] });
      } else {
        this.transcript.remove(offering.id);
      }
    }
    if (task) {
      await this.ask(task);
    } else {
      void vscode.window.showInformationMessage("There is no task to send again.");
    }
  }

  command(command: string, argument: Argument, heading?: string): Promise<Failure | undefined> {
    if (heading !== undefined) {
      this.transcript.add({ kind: "task", text: heading });
    }
    return this.tell((stream, token) => this.around.server.execute(command, { ...argument, stream }, token));
  }

  operation(operation: string, args: Argument, uri?: string): Promise<Failure | undefined> {
    return this.tell(this.doing(operation, args, uri));
  }

  /** Takes the conversation and its files back to before a turn, and returns what that turn had asked. */
  async rewind(turn: number): Promise<string | undefined> {
    if (this.active) {
      void vscode.window.showInformationMessage("A task is under way in this conversation. Wait for it, or cancel it.");
      return undefined;
    }
    const { result, failure } = await this.follow(this.doing("history.rewind", { conversation: this.bookmark.id, turn }));
    if (!failure) {
      await this.catchUp();
    }
    closing(result, failure).forEach((entry) => this.transcript.add(entry));
    return failure ? undefined : (result as { task: string }).task;
  }

  /** Shows the conversation as it is stored, if a reload, a rewind, another window or a terminal has made that differ. */
  async catchUp(): Promise<void> {
    const { server } = this.around;
    const { id, folder } = this.bookmark;
    if (id === undefined) {
      return;
    }
    try {
      const stored = await server.operate<StoredConversation>("history.show", { id }, folder);
      const turns = stored.turns?.length ?? 0;
      const listed = turns === this.turns ? undefined : await server.request<{ changes: Change[] }>("localagent/changes", {});
      // A task that began meanwhile has caught up by itself.
      if (listed && turns !== this.turns) {
        this.redraw(replay(stored, listed.changes), turns);
      }
      this.title = stored.title;
    } catch (error) {
      // Whatever else fails this will fail the next task too, which says why.
      if (failureOf(error).code === "not_found" && this.bookmark.id === id) {
        this.bookmark.id = undefined;
        if (this.turns > 0) {
          this.title = "";
          this.redraw([note("warning", "The conversation that was here has been deleted, so this is a new one.")], 0);
        }
      }
    }
    this.around.changed();
  }

  event(stream: string, event: WorkEvent): void {
    const narrator = this.jobs.get(stream)?.narrator;
    if (narrator) {
      narrator.tell(event);
    } else if (event.type === "notice") {
      new Narrator(this.transcript).tell(event);
    }
    this.around.changed();
  }

  runChanged({ state, run, conversation, turns, messages = [] }: RunState): void {
    if (state === "read") {
      for (const read of this.waiting.filter(({ sent }) => sent).slice(0, messages.length)) {
        this.waiting = this.waiting.filter((other) => other !== read);
        this.transcript.remove(read.entry);
        this.transcript.add({ kind: "task", text: read.task.task });
      }
    } else {
      this.active = state === "started" ? { run } : {};
      this.bookmark.id = conversation;
      this.turns = turns;
    }
    this.around.changed();
  }

  cancel(): void {
    this.jobs.forEach((job) => job.cancellation.cancel());
    this.questions.withdrawAll();
  }

  private async takeTurn(task: Task): Promise<void> {
    const { server } = this.around;
    this.lastTask = task;
    this.ending = undefined;
    await this.catchUp();
    this.title ||= task.task.split("\n")[0] ?? "";
    const entry = this.transcript.add(entryOf(task));
    const turn = this.turns + 1;
    const { id: conversation, folder: uri, sandbox } = this.bookmark;
    const argument = { conversation, uri, sandbox, ...this.around.choice(), ...task };
    this.ending = await this.follow((stream, token) => server.execute("localagent.run", { ...argument, stream }, token));
    const { result, failure } = this.ending;
    if (this.turns >= turn) {
      this.transcript.replace(entry, { ...entryOf(task), offers: [rewindOffer(turn)] });
    }
    const isWorthRetrying = failure && failure.code !== "declined" && failure.code !== "needs_confirmation";
    for (const content of closing(result, failure)) {
      const id = this.transcript.add(content);
      if (isWorthRetrying && content.kind === "note") {
        this.transcript.replace(id, { ...content, offers: [this.retryOffer(id, task, "Retry"), ...(content.offers ?? [])] });
      }
    }
  }

  private retryOffer(entry: number, task: Task, title: string): Offer {
    this.retries.set(entry, task);
    return { title, remedy: "retry", subject: String(entry) };
  }

  private queue(task: Task): Waiting {
    const waiting = { task, entry: this.transcript.add(entryOf(task)), sent: false };
    this.waiting.push(waiting);
    this.mark(waiting, false);
    return waiting;
  }

  private mark(waiting: Waiting, sent: boolean): void {
    waiting.sent = sent;
    if (this.waiting.includes(waiting)) {
      // Only the words of a message are sent.
      const shown = sent ? { place: "", status: "The model reads this at its next step" } : { status: "Queued until this task ends" };
      this.transcript.replace(waiting.entry, { ...entryOf(waiting.task), ...shown });
    }
  }

  private redraw(entries: Content[], turns: number): void {
    this.turns = turns;
    this.retries.clear();
    this.transcript.clear();
    entries.forEach((entry) => this.transcript.add(entry));
    for (const waiting of this.waiting) {
      waiting.entry = this.transcript.add(entryOf(waiting.task));
      this.mark(waiting, waiting.sent);
    }
  }

  private doing(operation: string, args: Argument, uri = this.bookmark.folder): Request {
    return (stream, token) => this.around.server.request("localagent/do", { operation, args, uri, stream }, token);
  }

  private async tell(request: Request): Promise<Failure | undefined> {
    const { result, failure } = await this.follow(request);
    closing(result, failure).forEach((entry) => this.transcript.add(entry));
    return failure;
  }

  private async follow(request: Request): Promise<{ result: unknown; failure?: Failure }> {
    const stream = `work-${this.around.nextId()}`;
    const job = { narrator: new Narrator(this.transcript), cancellation: new vscode.CancellationTokenSource() };
    this.jobs.set(stream, job);
    this.around.changed();
    let result: unknown;
    let failure: Failure | undefined;
    try {
      result = await request(stream, job.cancellation.token);
    } catch (error) {
      failure = failureOf(error);
      result = failure.result;
    }
    this.jobs.delete(stream);
    job.cancellation.dispose();
    job.narrator.end();
    if (isRun(result) && result.answer !== "" && !job.narrator.answered) {
      this.transcript.add({ kind: "answer", text: result.answer });
    }
    this.around.changed();
    return { result, failure };
  }
}

function entryOf(task: Task): Content & { kind: "task" } {
  const attached = [describePlace(task), task.images?.length ? counted(task.images.length, "image") : undefined];
  return { kind: "task", text: task.task, place: attached.filter(Boolean).join(", ") };
}
