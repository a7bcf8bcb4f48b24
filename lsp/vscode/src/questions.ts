import type { Answer, Preview, Review } from "./protocol";
import type { Transcript } from "./transcript";

interface Open {
  preview: Preview;
  choices: string[];
  stale: boolean;
  resolve: (answer?: Answer) => void;
}

/**
 * The server's questions, which wait in a conversation until they are
 * answered. Only the page's buttons may call answer: no command, setting or
 * timer says yes.
 */
export class Questions {
  private readonly open = new Map<number, Open>();

  constructor(
    private readonly transcript: Transcript,
    private readonly changed: (asked?: Preview) => void,
  ) {}

  get count(): number {
    return this.open.size;
  }

  /** The open question about a sandbox's work, if its model can still hear a reason. */
  get review(): { id: number; review: Review } | undefined {
    return [...this.open].flatMap(([id, { preview: { review, origin } }]) => (review && origin === "model" ? { id, review } : []))[0];
  }

  previewOf(id: number): Preview | undefined {
    return this.open.get(id)?.preview;
  }

  /** The answer is undefined when the question is withdrawn, which the server takes as no. */
  ask(preview: Preview, choices: string[]): { id: number; answer: Promise<Answer | undefined> } {
    const id = this.transcript.add({ kind: "question", preview, choices });
    const answer = new Promise<Answer | undefined>((resolve) => this.open.set(id, { preview, choices, stale: false, resolve }));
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

  /** A change is stale for as long as its files differ from what it was made for. */
  markStale(isStale: (change?: string) => boolean): void {
    for (const [id, question] of this.open) {
      const { preview, choices } = question;
      if (question.stale !== isStale(preview.change)) {
        question.stale = !question.stale;
        this.transcript.replace(id, { kind: "question", preview, choices, stale: question.stale });
      }
    }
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
