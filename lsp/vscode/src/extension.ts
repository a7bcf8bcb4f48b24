// Joins the parts. The extension shows what the server says and passes on what
// the person chooses: it holds no policy, and never reads or writes a project file.
import * as vscode from "vscode";
import { linkless } from "./inert";
import { conversationView, Panel } from "./panel";
import { chooseFolder, currentPlace, describePlace } from "./place";
import * as prompts from "./prompts";
import { failureOf, type Argument } from "./protocol";
import { Questions } from "./questions";
import { Review, type Subject } from "./review";
import { Server, type Health } from "./server";
import { bannerFor, showMenu, StatusBar } from "./status";
import { remedies, type FromView } from "./transcript";
import { Work } from "./work";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  // The manifest already keeps it off, but a setting can overrule the manifest.
  if (vscode.workspace.isTrusted) {
    start(context);
  } else {
    context.subscriptions.push(vscode.workspace.onDidGrantWorkspaceTrust(() => start(context)));
  }
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}

function start(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("Local Agent", { log: true });
  const statusBar = new StatusBar();
  const panel = new Panel(context.extensionUri, (message) => void reporting(() => fromView(message)));
  const questions = new Questions(panel.transcript, (asked) => {
    draw();
    const change = asked?.change;
    if (asked) {
      panel.reveal();
    }
    if (change) {
      void reporting(() => review.diffs.offer(change));
    }
  });
  const server = new Server(log, {
    health: healthChanged,
    event: (stream, event) => work.event(stream, event),
    changed: () => review.refresh(),
    preview: (preview) => questions.announce(preview),
    question(message, choices, withdrawn) {
      const { id, answer } = questions.ask(message, choices);
      withdrawn.onCancellationRequested(() => questions.withdraw(id));
      return answer;
    },
    command: (command, argument) => reporting(() => fromEditor(command, argument)),
  });
  const work = new Work(server, panel, draw);
  const review = new Review(server, work, questions, panel);

  function draw(): void {
    const { health } = server;
    const [busy, asking] = [work.activity !== undefined, questions.count > 0];
    statusBar.show({ health, busy, asking, profile: work.profile });
    const activity = asking ? "Waiting for your answer" : (work.activity ?? "");
    panel.show({ busy: busy || asking, activity, place: describePlace(currentPlace() ?? {}), banner: bannerFor(health) });
  }

  function healthChanged(health: Health): void {
    if (health.is !== "running") {
      questions.withdrawAll();
    }
    if (health.is === "missing") {
      void vscode.window.showWarningMessage(linkless(health.problem), "How to Install").then((chosen) => chosen && commands.walkthrough());
    }
    review.refresh();
    draw();
  }

  function cancel(): void {
    work.cancel();
    questions.withdrawAll();
  }

  async function fromView(message: FromView): Promise<void> {
    switch (message.type) {
      case "ask":
        await work.ask({ task: message.task, ...((message.attach ? currentPlace() : undefined) ?? (await chooseFolder())) });
        break;
      case "answer":
        questions.answer(message.id, message.choice);
        break;
      case "refuse":
        questions.refuse(message.id, message.reason);
        break;
      case "cancel":
        cancel();
        break;
      case "showDiff":
        await review.diffs.open(message.change);
        break;
      case "remedy":
        if (remedies.includes(message.remedy)) {
          await commands[message.remedy]();
        }
    }
  }

  function fromEditor(command: string, argument: Argument): Promise<unknown> {
    const question = questions.about(String(argument.id));
    if (command === "localagent.apply" && argument.token === undefined && question !== undefined) {
      return panel.focus(question); // a code lens would only ask the same thing twice
    }
    switch (command) {
      case "localagent.showDiff":
        return review.diffs.open(String(argument.id));
      case "localagent.run":
        return work.ask(argument);
      default:
        return work.command(command, argument);
    }
  }

  const commands = {
    ask: () => panel.focus(questions.about()),
    editSelection: () => prompts.editSelection(work),
    runCommand: () => prompts.runCommand(server, work),
    checkpoint: () => prompts.checkpoint(work),
    runWorkflow: () => prompts.runWorkflow(server, work),
    chooseProfile: () => prompts.chooseProfile(server, work).then(draw),
    remember: () => prompts.remember(work),
    stop: () => work.command("localagent.stop", {}),
    release: () => work.operation("stop.release", {}),
    cancel,
    newConversation() {
      cancel();
      work.newConversation();
      return panel.focus();
    },
    showDiff: (subject: Subject) => review.show(subject),
    apply: (subject: Subject) => review.decide("apply", subject),
    reject: (subject: Subject) => review.decide("reject", subject),
    undo: (subject: Subject) => review.decide("undo", subject),
    menu: showMenu,
    restart: () => server.restart(),
    showLog: () => log.show(),
    walkthrough: () => vscode.commands.executeCommand("workbench.action.openWalkthrough", `${context.extension.id}#start`),
  };

  context.subscriptions.push(
    log,
    statusBar,
    review,
    vscode.window.registerWebviewViewProvider(conversationView, panel, { webviewOptions: { retainContextWhenHidden: true } }),
    vscode.window.onDidChangeActiveTextEditor(draw),
    vscode.window.onDidChangeTextEditorSelection(draw),
    vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration("localagent.path") && server.restart()),
    vscode.workspace.onDidChangeWorkspaceFolders(() => server.health.is === "folderless" && server.restart()),
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`localagent.ui.${name}`, (subject: Subject) => reporting(() => run(subject))),
    ),
  );
  running = server;
  void server.restart();
}

/** Shows a failure that has no place in the conversation. */
async function reporting(action: () => unknown): Promise<unknown> {
  try {
    return await action();
  } catch (error) {
    const { code, message, hint = "" } = failureOf(error);
    if (code !== "declined" && code !== "cancelled") {
      void vscode.window.showErrorMessage(linkless(`${message} ${hint}`.trim()));
    }
    return undefined;
  }
}
