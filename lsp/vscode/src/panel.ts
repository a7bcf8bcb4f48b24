import * as vscode from "vscode";
import { page } from "./page";
import type { FromView, ToView, Transcript, ViewState } from "./transcript";

export const conversationView = "localagent.conversation";

/** The side view. The page can be rebuilt at any time, so everything that it shows is kept here. */
export class Panel implements vscode.WebviewViewProvider {
  private transcript?: Transcript;
  private view?: vscode.WebviewView;
  private ready = false;
  private state: ViewState = { subtitle: "", busy: false, activity: "" };
  private wantedFocus?: ToView;

  constructor(
    private readonly root: vscode.Uri,
    private readonly receive: (message: FromView) => void,
  ) {}

  resolveWebviewView(view: vscode.WebviewView): void {
    const dist = vscode.Uri.joinPath(this.root, "dist");
    const address = (name: string) => view.webview.asWebviewUri(vscode.Uri.joinPath(dist, name)).toString();
    this.view = view;
    this.ready = false;
    view.webview.options = { enableScripts: true, enableForms: false, enableCommandUris: false, localResourceRoots: [dist] };
    view.webview.onDidReceiveMessage((message: FromView) => (message.type === "ready" ? this.replay() : this.receive(message)));
    view.onDidDispose(() => (this.view = undefined));
    view.webview.html = page(address("main.js"), address("style.css"));
  }

  showTranscript(transcript: Transcript): void {
    this.transcript = transcript;
    this.post({ type: "reset", entries: transcript.all() });
  }

  show(state: ViewState): void {
    if (JSON.stringify(state) !== JSON.stringify(this.state)) {
      this.state = state;
      this.drawState();
    }
  }

  /** Brings the view into sight, and leaves the keyboard where it is. */
  reveal(): void {
    if (!this.view) {
      void vscode.commands.executeCommand(`${conversationView}.focus`, { preserveFocus: true });
    } else if (!this.view.visible) {
      this.view.show(true);
    }
  }

  /** Gives the keyboard to a question, or to the task box. */
  async focus(question?: number): Promise<void> {
    await vscode.commands.executeCommand(`${conversationView}.focus`);
    if (this.ready) {
      this.post({ type: "focus", question });
    } else {
      this.wantedFocus = { type: "focus", question };
    }
  }

  private replay(): void {
    this.ready = true;
    this.post({ type: "reset", entries: this.transcript?.all() ?? [] });
    this.drawState();
    if (this.wantedFocus) {
      this.post(this.wantedFocus);
      this.wantedFocus = undefined;
    }
  }

  private drawState(): void {
    this.post({ type: "state", state: this.state });
    if (this.view && this.view.description !== this.state.subtitle) {
      this.view.description = this.state.subtitle;
    }
  }

  post(message: ToView): void {
    if (this.ready) {
      void this.view?.webview.postMessage(message);
    }
  }
}
