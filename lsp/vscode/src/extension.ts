// Joins the parts. The extension shows what the server says and passes on what
// the person chooses: it holds no policy, and never reads or writes a project file.
import * as vscode from "vscode";
import { Conversation, type Task } from "./conversation";
import { withOffers } from "./hints";
import { linkless } from "./inert";
import { Models } from "./models";
import { verdictOf } from "./outcome";
import { conversationView, Panel } from "./panel";
import { chooseFolder, currentPlace, describeFolder, describePlace, folderOf } from "./place";
import * as prompts from "./prompts";
import { failureOf, type Argument, type Preview } from "./protocol";
import { Review, type Subject } from "./review";
import { documentsAt, saveAll } from "./saving";
import { Server, type Health } from "./server";
import { bannerFor, showMenu, StatusBar } from "./status";
import { Tasks, titleOf } from "./tasks";
import { remedies, type FromView, type Remedy } from "./transcript";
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
  const server = new Server(log, {
    health: healthChanged,
    event: (stream, event) => work.owner(stream).event(stream, event),
    run: (state) => work.owner(state.stream).runChanged(state),
    changed: () => review.refresh(),
    question(preview, choices, withdrawn) {
      const { questions } = work.owner(preview.stream);
      const { id, answer } = questions.ask(preview, choices);
      withdrawn.onCancellationRequested(() => questions.withdraw(id));
      return answer;
    },
    command: (command, argument) => reporting(() => fromEditor(command, argument)),
  });
  const models = new Models(server, context.workspaceState, draw);
  const work: Work = new Work(panel, context.workspaceState, { server, choice: () => ({ ...models.choice }), changed: draw, asked });
  const tasks = new Tasks(work);
  const review = new Review(server, work, panel);

  function draw(): void {
    const { health } = server;
    const { all, current } = work;
    const { folder, sandbox } = current.bookmark;
    statusBar.show({ health, busy: all.some(({ isIdle }) => !isIdle), asking: work.question() !== undefined, ...models.inUse });
    tasks.refresh();
    panel.show({
      subtitle: [sandbox && "sandbox", describeFolder(folder), current.title && titleOf(current)].filter(Boolean).join(" · "),
      busy: !current.isIdle,
      joins: current.hasTask,
      activity: current.questions.count > 0 ? "Waiting for your answer" : (current.activity ?? ""),
      place: describePlace(currentPlace(folder) ?? {}),
      model: models.inUse.model,
      banner: bannerFor(health),
    });
  }

  function healthChanged(health: Health): void {
    if (health.is !== "running") {
      work.all.forEach(({ questions }) => questions.withdrawAll());
    } else if (health.status) {
      void models.refresh();
      void work.catchUp();
    }
    if (health.is === "missing") {
      void vscode.window.showWarningMessage(linkless(health.problem), "How to Install").then((chosen) => chosen && commands.walkthrough());
    }
    review.refresh();
    draw();
  }

  function asked(conversation: Conversation, preview: Preview): void {
    draw();
    if (conversation === work.current) {
      panel.reveal();
      void reporting(() => review.diffs.offer(preview));
      return;
    }
    const news = preview.review ? `is ready for review. Verdict: ${verdictOf(preview.review)}.` : "has a question.";
    void vscode.window.showInformationMessage(linkless(`“${titleOf(conversation)}” ${news}`), "Show")
      .then((chosen) => chosen && reporting(() => showTask(conversation)));
  }

  async function showTask(conversation: Conversation): Promise<void> {
    work.show(conversation);
    panel.reveal();
    const preview = conversation.questions.previewOf(conversation.questions.about() ?? 0);
    if (preview?.change !== undefined) {
      await review.diffs.open(preview.change, undefined, preview.operation);
    }
  }

  async function fromBox({ task: text, images, attach, sandbox }: FromView & { type: "ask" }): Promise<void> {
    const { current } = work;
    const { folder } = current.bookmark;
    const place = (attach ? currentPlace(folder) : undefined) ?? (folder === undefined ? await chooseFolder() : { uri: folder });
    if (!place) {
      panel.post({ type: "draft", text, images });
      return;
    }
    const task: Task = { task: text, images, ...place };
    if (sandbox) {
      await work.askInSandbox(task);
    } else {
      current.bookmark.folder = folderOf(task.uri);
      await current.say(task);
    }
  }

  async function fromView(message: FromView): Promise<void> {
    const { current } = work;
    switch (message.type) {
      case "ask":
        await fromBox(message);
        break;
      case "complete": {
        const params = { query: message.query, uri: current.bookmark.folder ?? currentPlace()?.uri };
        const { files } = await server.request<{ files: string[] }>("localagent/files", params).catch(() => ({ files: [] }));
        panel.post({ type: "completions", query: message.query, files });
        break;
      }
      case "answer":
        if (!message.saving || (await saveAll(documentsAt(current.questions.previewOf(message.id)?.unsaved ?? [])))) {
          current.questions.answer(message.id, message.choice);
        }
        break;
      case "refuse":
        current.questions.refuse(message.id, message.reason);
        break;
      case "cancel":
        current.cancel();
        break;
      case "showDiff":
        await review.diffs.open(message.change, undefined, message.operation);
        break;
      case "remedy":
        if (remedies.includes(message.remedy)) {
          await buttons[message.remedy](message.subject);
        }
    }
  }

  async function fromEditor(command: string, argument: Argument): Promise<unknown> {
    const id = String(argument.id);
    if (command === "localagent.apply" && argument.token === undefined) {
      return review.decide("apply", id); // a code lens must not ask what a run is already asking
    }
    switch (command) {
      case "localagent.showDiff":
        return review.diffs.open(id);
      case "localagent.run":
        return work.ask({ ...argument, task: String(argument.task) });
      default:
        return work.command(command, argument);
    }
  }

  async function retry(entry?: number): Promise<void> {
    const { current } = work;
    if (server.health.is !== "running") {
      await server.restart();
    }
    await current.retry(entry);
  }

  async function rewind(turn?: number): Promise<void> {
    const { current } = work;
    const text = turn === undefined ? undefined : await current.rewind(turn);
    if (text !== undefined && current === work.current) {
      panel.post({ type: "draft", text, images: [] });
    }
  }

  const rowOrCurrent = (subject: unknown) => (subject instanceof Conversation ? subject : work.current);

  const commands = {
    ask: () => (work.question() ? review.focusQuestion() : panel.focus()),
    askInSandbox: () => prompts.askInSandbox(work),
    editSelection: () => prompts.editSelection(work),
    runCommand: () => prompts.runCommand(server, work),
    checkpoint: () => prompts.checkpoint(work),
    runWorkflow: () => prompts.runWorkflow(server, work),
    chooseProfile: () => models.chooseProfile(),
    chooseModel: () => models.chooseModel(),
    remember: () => prompts.remember(work),
    checkSetup: () => work.operation("doctor", {}),
    stop: () => work.command("localagent.stop", {}),
    release: () => work.operation("stop.release", {}),
    cancel: (subject: unknown) => rowOrCurrent(subject).cancel(),
    retry: () => retry(),
    newConversation: () => work.open({}).then(() => panel.focus()),
    openConversation: () => prompts.openConversation(server, work).then(() => panel.reveal()),
    rewind: async () => rewind(await prompts.chooseTurn(server, work.current)),
    showTask: (subject: unknown) => showTask(rowOrCurrent(subject)),
    closeTask: (subject: unknown) => rowOrCurrent(subject).isIdle && work.close(rowOrCurrent(subject)),
    showDiff: (subject: Subject) => review.show(subject),
    apply: (subject: Subject) => review.decide("apply", subject),
    reject: (subject: Subject) => review.decide("reject", subject),
    undo: (subject: Subject) => review.decide("undo", subject),
    redo: (subject: Subject) => review.decide("redo", subject),
    finish: (subject: Subject) => review.decide("finish", subject),
    menu: () => showMenu(models.inUse),
    restart: () => server.restart(),
    showLog: () => log.show(),
    walkthrough: () => vscode.commands.executeCommand("workbench.action.openWalkthrough", `${context.extension.id}#start`),
  };

  /** What the buttons of a hint do. */
  const buttons: Record<Remedy, (subject?: string) => unknown> = {
    ...commands,
    retry: (entry) => retry(Number(entry)),
    rewind: (turn) => rewind(Number(turn)),
    undoRun: (run) => work.command("localagent.undo", { run, uri: work.current.bookmark.folder }),
    redoRun: (run) => work.command("localagent.redo", { run, uri: work.current.bookmark.folder }),
    goOn: () => work.current.ask({ task: "Go on." }),
    approve: () => work.operation("project.approve", {}),
    showChanges: () => vscode.commands.executeCommand("localagent.changes.focus"),
  };

  /** Shows a failure that has no place in the conversation. */
  async function reporting(action: () => unknown): Promise<unknown> {
    try {
      return await action();
    } catch (error) {
      const { code, message, hint = "" } = failureOf(error);
      const { text, offers } = withOffers(hint);
      if (code !== "declined" && code !== "cancelled") {
        void vscode.window.showErrorMessage(linkless(`${message} ${text}`.trim()), ...offers)
          .then((chosen) => chosen && reporting(() => buttons[chosen.remedy](chosen.subject)));
      }
      return undefined;
    }
  }

  context.subscriptions.push(
    log,
    statusBar,
    tasks,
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
