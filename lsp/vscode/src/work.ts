import * as vscode from "vscode";
import { Conversation, type Bookmark, type Surroundings, type Task } from "./conversation";
import type { Panel } from "./panel";
import { folderOf } from "./place";
import type { Argument } from "./protocol";

const storageKey = "conversations";

interface Stored {
  open: Bookmark[];
  shown: number;
}

/** The window's open conversations. One is in view, and the others go on in the background. */
export class Work {
  private conversations: Conversation[];
  private shown: Conversation;
  private readonly around: Surroundings;
  private stored = "";

  constructor(
    private readonly panel: Panel,
    private readonly storage: vscode.Memento,
    window: Omit<Surroundings, "nextId" | "draw">,
  ) {
    let last = 0;
    this.around = {
      ...window,
      nextId: () => ++last,
      draw: (conversation, message) => {
        if (conversation === this.shown) {
          panel.post(message);
        }
      },
      changed: () => {
        this.store();
        window.changed();
      },
    };
    const { open, shown } = storage.get<Stored>(storageKey, { open: [], shown: 0 });
    const all = open.map((bookmark) => new Conversation(this.around, bookmark));
    this.conversations = all.filter(({ bookmark: { id, folder } }) => id !== undefined && folderOf(folder) === folder);
    this.shown = this.conversations.find((conversation) => conversation === all[shown]) ?? this.add({});
    panel.showTranscript(this.shown.transcript);
  }

  get current(): Conversation {
    return this.shown;
  }

  get all(): readonly Conversation[] {
    return this.conversations;
  }

  /** The conversation whose request has a stream. What has none belongs to the one in view. */
  owner(stream?: string): Conversation {
    return this.conversations.find((conversation) => conversation.has(stream)) ?? this.shown;
  }

  /** The open question about a change, or the first of all, in the conversation in view if that has one. */
  question(change?: string): { conversation: Conversation; id: number } | undefined {
    return [this.shown, ...this.conversations].flatMap((conversation) => {
      const id = conversation.questions.about(change);
      return id === undefined ? [] : { conversation, id };
    })[0];
  }

  /** Takes a task from the editor to a conversation of its file's folder. */
  ask(task: Task): Promise<void> {
    const folder = folderOf(task.uri);
    const fits = ({ bookmark }: Conversation) => !bookmark.sandbox && (bookmark.folder ?? folder) === folder;
    this.show([this.shown, ...this.conversations].find(fits) ?? this.add({}));
    this.shown.bookmark.folder = folder;
    this.panel.reveal();
    return this.shown.ask(task);
  }

  /** Starts a task in a conversation and a sandbox of its own, out of view. */
  askInSandbox(task: Task): Promise<void> {
    return this.add({ folder: folderOf(task.uri), sandbox: true }).ask(task);
  }

  /** Work without a heading, such as a code action's Apply, shows the conversation only if it fails. */
  async command(command: string, argument: Argument, heading?: string): Promise<void> {
    if (heading !== undefined) {
      this.panel.reveal();
    }
    if (await this.shown.command(command, argument, heading)) {
      this.panel.reveal();
    }
  }

  operation(name: string, args: Argument, uri?: string): Promise<unknown> {
    this.panel.reveal();
    return this.shown.operation(name, args, uri);
  }

  show(conversation: Conversation): void {
    if (conversation !== this.shown && this.conversations.includes(conversation)) {
      this.shown = conversation;
      this.panel.showTranscript(conversation.transcript);
      this.around.changed();
    }
  }

  /** Shows a stored conversation or a new one. The one that it replaces stays open only while it is at work. */
  async open(bookmark: Bookmark): Promise<void> {
    const left = this.shown;
    const next = this.conversations.find((other) => bookmark.id !== undefined && other.bookmark.id === bookmark.id) ?? this.add(bookmark);
    this.conversations = this.conversations.filter((other) => other !== left || other === next || !left.isIdle);
    this.show(next);
    if (next.isIdle) {
      await next.catchUp();
    }
  }

  /** Takes a conversation off the list. It stays in the history. */
  close(conversation: Conversation): void {
    this.conversations = this.conversations.filter((other) => other !== conversation);
    if (conversation === this.shown) {
      this.show(this.conversations[0] ?? this.add({}));
    }
    this.around.changed();
  }

  /** Reads the open conversations from the history, once there is a server. */
  async catchUp(): Promise<void> {
    await Promise.all(this.conversations.filter(({ isIdle }) => isIdle).map((conversation) => conversation.catchUp()));
  }

  private add(bookmark: Bookmark): Conversation {
    const conversation = new Conversation(this.around, bookmark);
    this.conversations.push(conversation);
    return conversation;
  }

  private store(): void {
    const open = this.conversations.map(({ bookmark }) => ({ ...bookmark }));
    const now: Stored = { open, shown: this.conversations.indexOf(this.shown) };
    if (JSON.stringify(now) !== this.stored) {
      this.stored = JSON.stringify(now);
      void this.storage.update(storageKey, now);
    }
  }
}
