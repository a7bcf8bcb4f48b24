import * as vscode from "vscode";
import { linkless, visibleLine } from "./inert";
import { pick, type Named } from "./prompts";
import { failureOf } from "./protocol";
import type { Server } from "./server";

const storageKey = "choice";

/** What the person chose for this workspace. What is left out is as on the command line. */
interface Choice {
  profile?: string;
  provider?: string;
  model?: string;
}

interface Usual {
  model: string;
  provider: string;
  /** The servers that the settings name. */
  providers: string[];
}

/** The profile and the model that tasks use. */
export class Models {
  /** The model of the chosen profile. */
  private usual: Usual = { model: "", provider: "", providers: [] };

  constructor(
    private readonly server: Server,
    private readonly storage: vscode.Memento,
    private readonly changed: () => void,
  ) {}

  get choice(): Choice {
    return this.storage.get<Choice>(storageKey, {});
  }

  /** What the next task gets. */
  get inUse(): Choice {
    return { provider: this.usual.provider, model: this.usual.model, ...this.choice };
  }

  async refresh(): Promise<void> {
    const { profile } = this.choice;
    // A task says what is wrong with the settings or the profile.
    const usual = await this.server.request<Usual>("localagent/model", { profile }).catch(() => ({ ...this.usual, model: "" }));
    if (profile === this.choice.profile) {
      this.usual = usual;
      this.changed();
    }
  }

  async chooseProfile(): Promise<void> {
    const { profiles } = await this.server.operate<{ profiles: Named[] }>("profile.list", {});
    const usual = { name: "(default)", description: "whichever the command line would use" };
    const profile = await pick([usual, ...profiles], "Which profile should tasks in this workspace use?", "");
    if (profile) {
      // A model that was picked earlier would take the place of the profile's own.
      await this.choose({ profile: profile === usual ? undefined : profile.name });
    }
  }

  /** Lists one server's models. Another is contacted only once it is picked. */
  async chooseModel(provider = this.inUse.provider): Promise<void> {
    const { profile } = this.choice;
    const placeHolder = "Which model should tasks in this workspace use?";
    const picked = await vscode.window.showQuickPick(this.items(provider), { placeHolder });
    if (picked?.server !== undefined) {
      await this.chooseModel(picked.server);
    } else if (picked) {
      await this.choose({ profile, ...picked.choice });
    }
  }

  private async items(name?: string): Promise<(vscode.QuickPickItem & { choice?: Choice; server?: string })[]> {
    const { usual, inUse } = this;
    const listing = this.server.operate<{ provider: string; models: { name: string }[] }>("model.list", name ? { provider: name } : {});
    const { provider, models } = await listing.catch((error: unknown) => {
      void vscode.window.showWarningMessage(linkless(failureOf(error).message));
      return { provider: name, models: [] };
    });
    return [
      ...models.map(({ name: model }) => ({
        label: visibleLine(model),
        description: visibleLine(`${provider ?? ""}${model === inUse.model && provider === inUse.provider ? ", in use" : ""}`),
        choice: { provider, model },
      })),
      { label: "(default)", description: visibleLine(usual.model || "whichever the command line would use") },
      ...usual.providers.filter((other) => other !== provider)
        .map((server) => ({ label: `$(server) Models on ${visibleLine(server)}...`, server })),
    ];
  }

  private async choose(choice: Choice): Promise<void> {
    await this.storage.update(storageKey, choice);
    await this.refresh();
  }
}
