// The server's hints name terminal commands. Where the editor can do the same, a button takes the command's place.
import type { Offer, Remedy } from "./transcript";

/** A command, whose group is what the button acts on. */
const equivalents: [RegExp, string, Remedy][] = [
  [/^change undo --run (\w+)$/, "Undo", "undoRun"],
  [/^change undo (\w+)$/, "Undo", "undo"],
  [/^change redo (\w+)$/, "Redo", "redo"],
  [/^change redo --run (\w+)$/, "Redo", "redoRun"],
  [/^change apply (\w+)(?: \(.*\))?$/, "Apply...", "apply"],
  [/^change show (\w+)$/, "Show the change", "showDiff"],
  [/^change list$/, "Show changes", "showChanges"],
  [/^history list$/, "Earlier conversations...", "openConversation"],
  [/^model (?:list|use NAME)$/, "Choose a model...", "chooseModel"],
  [/^command list$/, "Run a command...", "runCommand"],
  [/^workflow list$/, "Run a workflow...", "runWorkflow"],
  [/^project approve \.$/, "Approve the folder...", "approve"],
  [/^stop release$/, "Release...", "release"],
  [/^doctor$/, "Check the setup", "checkSetup"],
  [/^run --continue "go on"$/, "Have the model go on", "goOn"],
];

/** Takes out each line's last sentence if that ends in a command which has a button. */
export function withOffers(text: string): { text: string; offers: Offer[] } {
  const offers: Offer[] = [];
  const lines = text.split("\n").flatMap((line) => {
    const at = line.lastIndexOf(": localagent ");
    const offer = at < 0 ? undefined : offerFor(line.slice(at + ": localagent ".length));
    if (!offer) {
      return line;
    }
    offers.push(offer);
    const lead = line.slice(0, at);
    const earlier = lead.slice(0, lead.lastIndexOf(". ") + 1);
    // A sentence that gives another way too has to stay.
    return lead.includes(", or ", earlier.length) ? `${lead.replace(/ with$/, "")}.` : earlier || [];
  });
  return { text: lines.join("\n"), offers };
}

function offerFor(command: string): Offer | undefined {
  for (const [pattern, title, remedy] of equivalents) {
    const match = pattern.exec(command);
    if (match) {
      return match[1] === undefined ? { title, remedy } : { title, remedy, subject: match[1] };
    }
  }
  return undefined;
}
