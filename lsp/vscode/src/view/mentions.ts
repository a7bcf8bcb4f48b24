// The list of files that opens after an @ in the task box.
import { visibleLine } from "../inert";
import { element } from "./dom";

/** The pause in typing after which the server is asked, since it walks the project to answer. */
const pause = 120;

export class Mentions {
  private files: string[] = [];
  private active = 0;
  private timer?: ReturnType<typeof setTimeout>;

  constructor(
    private readonly box: HTMLTextAreaElement,
    private readonly list: HTMLElement,
    private readonly request: (query: string) => void,
  ) {
    box.addEventListener("input", () => this.typed());
    box.addEventListener("blur", () => this.draw([]));
    box.addEventListener("click", () => this.draw([]));
  }

  /** Shows an answer, unless more has been typed since it was asked for. */
  offer(query: string, files: string[]): void {
    if (query === this.begun()?.query && document.activeElement === this.box) {
      this.draw(files);
    }
  }

  /** Reports whether the key was the list's. */
  press(key: string): boolean {
    const { files, active } = this;
    if (files.length === 0) {
      return false;
    }
    switch (key) {
      case "ArrowDown":
      case "ArrowUp":
        this.draw(files, (active + (key === "ArrowUp" ? files.length - 1 : 1)) % files.length);
        return true;
      case "Enter":
      case "Tab":
        this.accept(files[active] ?? "");
        return true;
      case "Escape":
        this.draw([]);
        return true;
      default:
        return false;
    }
  }

  /** The name before the caret, and where it starts. A space in a name has a backslash before it. */
  private begun(): { query: string; start: number } | undefined {
    const end = this.box.selectionStart;
    const name = /(?<![\w@])@((?:\\ |[^\s@]|(?<=\/)@)*)$/.exec(this.box.value.slice(Math.max(0, end - 500), end))?.[1];
    return name === undefined ? undefined : { query: name.replaceAll("\\ ", " "), start: end - name.length };
  }

  private typed(): void {
    const query = this.begun()?.query;
    clearTimeout(this.timer);
    // Until the answer comes, Enter must not take a name that no longer fits.
    this.draw(this.files.filter((file) => query !== undefined && file !== query && file.toLowerCase().includes(query.toLowerCase())));
    if (query !== undefined) {
      this.timer = setTimeout(() => this.request(query), pause);
    }
  }

  private accept(file: string): void {
    const start = this.begun()?.start;
    this.draw([]);
    if (start !== undefined) {
      this.box.setRangeText(file.replaceAll(" ", "\\ ") + (file.endsWith("/") ? "" : " "), start, this.box.selectionStart, "end");
      this.box.dispatchEvent(new Event("input"));
    }
  }

  private draw(files: string[], active = 0): void {
    [this.files, this.active] = [files, active];
    const rows = files.map((file, at) => {
      const cut = file.lastIndexOf("/", file.length - 2) + 1;
      const row = element("li", "", visibleLine(file.slice(cut)), element("span", "dim", visibleLine(file.slice(0, cut))));
      Object.assign(row, { id: `mention-${at}`, role: "option", ariaSelected: String(at === active) });
      row.addEventListener("mousedown", (event) => {
        event.preventDefault(); // the box keeps the keyboard
        this.accept(file);
      });
      return row;
    });
    this.list.replaceChildren(...rows);
    this.list.hidden = rows.length === 0;
    this.box.setAttribute("aria-activedescendant", rows[active]?.id ?? "");
    rows[active]?.scrollIntoView({ block: "nearest" });
  }
}
