// The images that have been pasted into the task box.
import { visibleLine } from "../inert";
import type { Image } from "../protocol";
import { button, element } from "./dom";

/** The most bytes of images in one task. As base64 they still fit in one message to the server. */
const mostBytes = 40 << 20;
/** The server's limit for one image. It would refuse the whole task, and again at each Retry. */
const mostBytesEach = 20 << 20;

/** Why a file cannot join the images that are held, if it cannot. */
export function sizeProblem(held: Image[], { name, size }: { name: string; size: number }): string | undefined {
  const total = held.reduce((bytes, { data }) => bytes + data.length * 0.75, size);
  if (size <= mostBytesEach && total <= mostBytes) {
    return undefined;
  }
  const limit = size > mostBytesEach ? `an image can have ${mostBytesEach >> 20} MiB` : `a task takes ${mostBytes >> 20} MiB of images`;
  return `${visibleLine(name)} was not added: ${limit}. Crop it, or scale it down.`;
}

export class Images {
  private images: Image[] = [];
  /** Pastes take turns, so that each counts the images of the one before. */
  private pasting = Promise.resolve();

  constructor(
    box: HTMLTextAreaElement,
    private readonly shelf: HTMLElement,
  ) {
    box.addEventListener("paste", (event) => {
      const files = [...(event.clipboardData?.files ?? [])].filter(({ type }) => type.startsWith("image/"));
      // An office program puts a picture of its text beside the text.
      if (files.length > 0 && !event.clipboardData?.getData("text/plain")) {
        event.preventDefault();
        this.pasting = this.pasting.then(() => this.paste(files)).catch((error: unknown) => this.add([], String(error)));
      }
    });
  }

  add(images: Image[], problem?: string): void {
    this.images.push(...images);
    const chips = this.images.map((image) => {
      const remove = button("link", "×", () => {
        this.images = this.images.filter((other) => other !== image);
        this.add([]);
      });
      remove.ariaLabel = remove.title = `Remove ${visibleLine(image.name)}`;
      return element("span", "chip", thumbnail(image), visibleLine(image.name), remove);
    });
    this.shelf.replaceChildren(...chips, ...(problem ? [element("div", "note error", problem)] : []));
  }

  /** Empties the shelf. */
  take(): Image[] {
    const taken = this.images.splice(0);
    this.add([]);
    return taken;
  }

  private async paste(files: File[]): Promise<void> {
    for (const file of files) {
      const problem = sizeProblem(this.images, file);
      if (problem !== undefined) {
        this.add([], problem);
        return;
      }
      this.add([{ name: file.name, data: await base64(file) }]);
    }
  }
}

function base64(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve((reader.result as string).replace(/^[^,]*,/, ""));
    reader.onerror = () => reject(new Error(`Cannot read ${file.name}.`));
    reader.readAsDataURL(file);
  });
}

/** A canvas, since the page's policy admits no image element's source. */
function thumbnail({ data }: Image): HTMLCanvasElement {
  const canvas = element("canvas", "");
  canvas.width = canvas.height = 0;
  createImageBitmap(new Blob([Uint8Array.from(atob(data), (character) => character.charCodeAt(0))]), { resizeHeight: 48 }).then(
    (bitmap) => {
      [canvas.width, canvas.height] = [bitmap.width, bitmap.height];
      canvas.getContext("2d")?.drawImage(bitmap, 0, 0);
    },
    () => canvas.remove(), // the server says what is wrong with it
  );
  return canvas;
}
