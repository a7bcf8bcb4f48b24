import * as vscode from "vscode";
import {
  ExecuteCommandRequest, LanguageClient, MessageType, ShowMessageNotification, ShowMessageRequest, State, type ShowMessageRequestParams,
} from "vscode-languageclient/node";
import { findBinary, thisMachine } from "./binary";
import { linkless } from "./inert";
import type { Answer, Argument, Preview, RunState, Status, WorkEvent } from "./protocol";
import { savingAfter } from "./saving";

export type Health =
  | { is: "starting" | "folderless" }
  | { is: "missing" | "down"; problem: string }
  | { is: "running"; status?: Status };

/** What the server can ask of the rest of the extension. */
export interface Listener {
  health(health: Health): void;
  event(stream: string, event: WorkEvent): void;
  changed(): void;
  run(state: RunState): void;
  question(preview: Preview, choices: string[], withdrawn: vscode.CancellationToken): Promise<Answer | undefined>;
  /** A server command that was chosen from a code action or a code lens. */
  command(command: string, argument: Argument): Promise<unknown>;
}

/** Runs `localagent lsp`, and carries messages to and from it. */
export class Server {
  health: Health = { is: "starting" };
  private client?: LanguageClient;
  private turn: Promise<void> = Promise.resolve();

  constructor(
    private readonly log: vscode.LogOutputChannel,
    private readonly listener: Listener,
  ) {}

  restart(): Promise<void> {
    return (this.turn = this.stop().then(() => this.start()));
  }

  stop(): Promise<void> {
    return (this.turn = this.turn.then(async () => {
      const client = this.client;
      this.client = undefined;
      await client?.dispose().catch((error: unknown) => this.log.warn(String(error)));
    }));
  }

  async request<Result>(method: string, params: object, token?: vscode.CancellationToken): Promise<Result> {
    await this.turn;
    if (!this.client?.isRunning()) {
      throw new Error(problemOf(this.health) ?? "The localagent server is still starting. Try again in a moment.");
    }
    return token ? this.client.sendRequest(method, params, token) : this.client.sendRequest(method, params);
  }

  execute(command: string, argument: Argument, token?: vscode.CancellationToken): Promise<unknown> {
    return this.request(ExecuteCommandRequest.method, { command, arguments: [argument] }, token);
  }

  operate<Result>(operation: string, args: Argument, uri?: string, token?: vscode.CancellationToken): Promise<Result> {
    return this.request("localagent/do", { operation, args, uri }, token);
  }

  private async start(): Promise<void> {
    const folders = (vscode.workspace.workspaceFolders ?? []).filter(({ uri }) => uri.scheme === "file").map(({ uri }) => uri.fsPath);
    if (folders.length === 0) {
      this.report({ is: "folderless" });
      return;
    }
    const setting = vscode.workspace.getConfiguration("localagent").get<unknown>("path");
    const found = findBinary(typeof setting === "string" ? setting : "", folders, thisMachine());
    if ("problem" in found) {
      this.report({ is: "missing", problem: found.problem });
      return;
    }
    this.log.info(`Starting ${found.path}`);
    this.client = this.connect(found.path);
    try {
      await this.client.start();
    } catch (error) {
      this.log.error(String(error));
      this.report({ is: "down", problem: `${found.path} did not start. The log says why.` });
    }
  }

  private connect(path: string): LanguageClient {
    const { listener } = this;
    const announced = new Map<string | undefined, Preview>();
    const client = new LanguageClient("localagent", "Local Agent", { command: path, args: ["lsp"] }, {
      documentSelector: [{ scheme: "file" }],
      initializationOptions: { rich: true },
      outputChannel: this.log,
      middleware: {
        executeCommand: (command, args) => listener.command(command, (args[0] ?? {}) as Argument),
        workspace: {
          handleApplyEdit: (params, next) => savingAfter(params.edit, async () => {
            const result = await next(params, new vscode.CancellationTokenSource().token);
            return "applied" in result ? result : { applied: false, failureReason: result.message };
          }),
        },
        // The conversation shows all work, so a notification would say it twice. The end frees the token.
        handleWorkDoneProgress: (token, params, next) => {
          if (params.kind === "end") {
            next(token, params);
          }
        },
      },
    });
    client.onNotification("localagent/event", ({ stream, event }: { stream: string; event: WorkEvent }) => listener.event(stream, event));
    client.onNotification("localagent/changed", () => listener.changed());
    client.onNotification("localagent/status", (status: Status) => this.report({ is: "running", status }));
    client.onNotification("localagent/preview", (preview: Preview) => void announced.set(preview.id, preview));
    client.onNotification("localagent/run", (state: RunState) => listener.run(state));
    client.onNotification(ShowMessageNotification.type, ({ type, message }) => {
      const { showErrorMessage, showWarningMessage, showInformationMessage } = vscode.window;
      const show = type === MessageType.Error ? showErrorMessage : type === MessageType.Warning ? showWarningMessage : showInformationMessage;
      void show(linkless(message));
    });
    client.onRequest(ShowMessageRequest.type, async (params: ShowMessageRequestParams & { preview?: string }, token) => {
      const { message, actions = [] } = params;
      const [question = "", ...details] = message.split("\n");
      const preview = announced.get(params.preview) ?? { question, details };
      announced.delete(params.preview);
      const answer = await listener.question(preview, actions.map(({ title }) => title), token);
      return answer ? { ...answer } : null;
    });
    client.onDidChangeState(({ newState }) => {
      if (newState === State.Running) {
        this.report({ is: "running" });
      } else if (newState === State.Starting || client !== this.client) {
        this.report({ is: "starting" });
      } else {
        this.report({ is: "down", problem: "The localagent server has ended. The log says why." });
      }
    });
    return client;
  }

  private report(health: Health): void {
    this.health = health;
    this.listener.health(health);
  }
}

export function problemOf(health: Health): string | undefined {
  return health.is === "folderless" ? "Open a folder to work in." : "problem" in health ? health.problem : undefined;
}
