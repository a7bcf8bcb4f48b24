import type { Answer, Preview } from "./protocol";
import type { Transcript } from "./transcript";

interface Open {
  preview: Preview;
  choices: string[];
  resolve: (answer?: Answer) => void;
}

/**
 * The server's questions, which wait in the conversation until they are
 * answered. Only the page's buttons may call answer: no command, setting or
 * timer says yes.
 */
export class Questions {
  private readonly open = new Map<number, Open>();
  private announced: Preview[] = [];

  constructor(
    private readonly transcript: Transcript,
    private readonly changed: (asked?: Preview) => void,
  ) {}

  get count(): number {
    return this.open.size;
  }

  /** Keeps the preview that comes just before its question. */
  announce(preview: Preview): void {
    this.announced.push(preview);
  }

  /** The answer is undefined when the question is withdrawn, which the server takes as no. */
  ask(message: string, choices: string[]): { id: number; answer: Promise<Answer | undefined> } {
    // With two candidates, the message alone is safer than the wrong diff.
    const candidates = this.announced.filter((preview) => message.includes(preview.question));
    const preview = (candidates.length === 1 ? candidates[0] : undefined) ?? fromMessage(message);
    this.announced = this.announced.filter((other) => !candidates.includes(other));
    const id = this.transcript.add({ kind: "question", preview, choices });
    const answer = new Promise<Answer | undefined>((resolve) => this.open.set(id, { preview, choices, resolve }));
    this.changed(preview);
    return { id, answer };
  }

  answer(id: number, choice: number): void {
    const title = this.open.get(id)?.choices[choice];
    if (title !== undefined) {
      this.close(id, { title });
    }
  }

  /** The open question about a change, or the first of all. */
  about(change?: string): number | undefined {
    return [...this.open].find(([, { preview }]) => change === undefined || preview.change === change)?.[0];
  }

  /** The last choice always refuses, and no other takes a reason. */
  refuse(id: number, reason = ""): void {
    const title = this.open.get(id)?.choices.slice(1).at(-1);
    if (title !== undefined) {
      this.close(id, reason.trim() === "" ? { title } : { title, reason: reason.trim() });
    }
  }

  withdraw(id: number): void {
    this.close(id);
  }

  withdrawAll(): void {
    this.announced = [];
    [...this.open.keys()].forEach((id) => this.withdraw(id));
  }

  private close(id: number, answer?: Answer): void {
    const question = this.open.get(id);
    if (question) {
      this.open.delete(id);
      this.transcript.replace(id, { kind: "question", preview: question.preview, choices: [], outcome: answer?.title ?? "Withdrawn", reason: answer?.reason });
      question.resolve(answer);
      this.changed();
    }
  }
}

function fromMessage(message: string): Preview {
  const [question = "", ...details] = message.split("\n");
  return { question, details };
}
