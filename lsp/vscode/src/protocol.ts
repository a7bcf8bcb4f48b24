// What the server sends beyond standard LSP. All text in it is untrusted.

export interface Failure {
  code: string;
  message: string;
  hint?: string;
  /** What the work came to before it failed. */
  result?: unknown;
}

export interface FileNote {
  path: string;
  status: string;
  added: number;
  removed: number;
}

export interface FileDiff extends FileNote {
  old_path?: string;
  note?: string;
  hunks?: { new_start: number; lines: string[] }[];
}

/** What comes with a sandbox's work. */
export interface Review {
  verdict: "passed" | "failed" | "not_checked";
  reason: string;
}

export interface Preview {
  question: string;
  details?: string[] | null;
  warnings?: string[] | null;
  change?: string;
  files?: FileDiff[] | null;
  review?: Review;
  /** Who asks, such as "model" or "editor". */
  origin?: string;
  /** What the question that follows calls this preview. */
  id?: string;
  stream?: string;
  operation?: string;
  /** The URIs of the documents whose edits a command would not see. */
  unsaved?: string[];
}

export interface RunState {
  stream: string;
  run: string;
  conversation: string;
  state: "started" | "read" | "ended";
  turns: number;
  messages?: string[];
}

export interface Image {
  name: string;
  /** In base64. */
  data: string;
}

/** The result of history.show. */
export interface StoredConversation {
  title: string;
  turns?: { run: string; task: string; ended: string; changed?: boolean; commands?: CommandNote[] }[];
  messages: {
    role: string;
    content: string;
    harness?: boolean;
    turn?: number;
    task?: string;
    calls?: { name: string; arguments: string }[];
  }[];
}

/** One line of the result of doctor. */
export interface Check {
  name: string;
  status: string;
  detail: string;
  fix?: string;
}

/** The item that was picked. The server reads a reason only with a refusal. */
export interface Answer {
  title: string;
  reason?: string;
}

export interface WorkEvent {
  type: string;
  text?: string;
  tool?: string;
  args?: unknown;
  preview?: Preview;
  error?: Failure;
  done?: number;
  total?: number;
  step?: string;
  status?: string;
  todo?: { text: string; done: boolean }[];
  /** Set when the event comes from a sub-agent. */
  agent?: string;
}

export interface Status {
  model: string;
  provider: string;
  stopped: boolean;
}

export interface Change {
  id: string;
  status: string;
  stale: boolean;
  /** Set when the files lack what was applied or undone. */
  lost?: boolean;
  run?: string;
  /** The URI of its workspace folder. */
  folder: string;
  time: string;
  files: (FileNote & { uri: string })[];
}

export interface ChangeTexts {
  id: string;
  status: string;
  files: { path: string; uri: string; status: string; before: string; after: string }[];
  review?: Review;
}

export interface CommandNote {
  name: string;
  argv: string[];
  exit_code: number;
  timed_out?: boolean;
  reason?: string;
  seconds: number;
  ignored_files?: number;
  lost?: string[];
  unchecked?: string;
}

/** What the executor did. */
export interface Deeds {
  changes: { id: string; status: string; files: FileNote[]; command?: string; unattributed?: boolean }[] | null;
  commands?: CommandNote[] | null;
  refusals?: { kind: string; target: string; code: string; rule: string }[] | null;
  checkpoints?: string[] | null;
  hosts?: string[];
  sandbox?: Review;
}

export interface WorkflowRun {
  name: string;
  status: string;
  steps: Deeds[];
  rollback?: { message?: string } | null;
}

export interface Receipt extends Deeds {
  /** The notes from memory that the model had. */
  notes?: { id: string }[];
  run?: string;
  verdict?: Review["verdict"];
  verdict_reason?: string;
  /** The candidates that a repair tried. */
  attempts?: unknown[];
  changed: boolean;
  model: string;
  steps: number;
  prompt_tokens: number;
  reply_tokens: number;
  seconds: number;
}

export interface RunOutcome {
  answer: string;
  receipt: Receipt;
  conversation: string;
}

/** The one argument of a server command. */
export type Argument = Record<string, unknown>;

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}

/** The server's account of a failed request, or the best that can be made of any other error. */
export function failureOf(error: unknown): Failure {
  const [requestCancelled, connectionLost] = [-32800, -32097];
  if (!isRecord(error)) {
    return { code: "failed", message: String(error) };
  }
  if (isRecord(error.data) && typeof error.data.code === "string" && typeof error.data.message === "string") {
    return error.data as unknown as Failure;
  }
  if (error.code === connectionLost) {
    return { code: "disconnected", message: "The localagent server ended before it answered.", hint: "See what was done in Changes." };
  }
  return { code: error.code === requestCancelled ? "cancelled" : "failed", message: String(error.message) };
}
