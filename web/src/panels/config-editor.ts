import { html, nothing, type PropertyValues, type TemplateResult } from "lit";
import type { Catalogue, ConfigFile } from "lateen";
import builtInCatalogue from "virtual:catalogue";
import { plural } from "../format.ts";
import { Part } from "../part.ts";
import { Job } from "../state/job.ts";
import type { Session } from "../state/session.ts";
import { withConfig } from "../state/settings.ts";
import { runJob } from "../worker/client.ts";

export const STARTER_CONFIG: ConfigFile = {
  name: "custom.ini",
  text: `; Start from a built-in system, and change what differs on your board.
[System_Config.My_Board]
inherit=System_Config.Ethos_U55_High_End_Embedded
core_clock=400e6
; A memory's speed is a fraction of the NPU's clock. Latencies are in cycles.
OffChipFlash_clock_scale=0.125
OffChipFlash_read_latency=64

[Memory_Mode.My_Memory]
inherit=Memory_Mode.Shared_Sram
; The SRAM budget, in bytes
arena_cache_size=1048576
`,
};

const TYPING_PAUSE_MS = 250;

/** A dialog that has the core check an INI text as it is typed, and marks the line at fault. */
class ConfigEditor extends Part {
  static override properties = { draft: {}, text: { state: true } };
  declare session: Session;
  declare draft: ConfigFile;
  declare text: string;
  readonly #check = new Job<Catalogue>(() => this.requestUpdate());

  get #file(): ConfigFile {
    return { name: this.draft.name, text: this.text };
  }

  protected override willUpdate(changed: PropertyValues): void {
    if (changed.has("draft")) this.text = this.draft.text;
    if (!changed.has("draft") && !changed.has("text")) return;
    void this.#check.start("", async (context) => {
      await new Promise((resolve) => setTimeout(resolve, TYPING_PAUSE_MS));
      return runJob("catalogue", [{ configs: [this.#file] }], context);
    });
  }

  protected override firstUpdated(): void {
    this.querySelector("dialog")?.showModal();
  }

  protected override updated(): void {
    if (!this.querySelector("textarea:focus")) this.querySelector(".line.bad")?.scrollIntoView({ block: "nearest" });
  }

  #finish(catalogue?: Catalogue, config?: ConfigFile): void {
    if (catalogue) this.session.configure(withConfig(this.session.settings, catalogue, config));
    this.querySelector("dialog")?.close();
  }

  #status(): TemplateResult {
    const { failure, value, running } = this.#check;
    if (failure) return html`<p class="note bad message">${failure.message}</p>`;
    if (running || !value) return html`<p class="note">Checking…</p>`;
    const own = (sections: { builtIn: boolean }[]) => sections.filter(({ builtIn }) => !builtIn).length;
    return html`<p class="note good">
        No errors. It adds ${plural(own(value.systemConfigs), "system configuration")} and
        ${plural(own(value.memoryModes), "memory mode")}.
      </p>
      ${value.warnings.slice(0, 3).map(({ line, message }) => html`<p class="note warn">Line ${line}: ${message}</p>`)}`;
  }

  protected override render(): TemplateResult {
    const { failure, value, running } = this.#check;
    const lines = this.text.split(/\r\n?|\n/);
    const markOf = (line: number) => {
      if (failure?.line === line) return "bad";
      return value?.warnings.some((warning) => warning.line === line) ? "warn" : "";
    };
    return html`<dialog aria-labelledby="config-title" @close=${() => this.session.edit(undefined)}>
      <h2 id="config-title">${this.draft.name}</h2>
      <div class="editor">
        <div class="sheet">
          <div aria-hidden="true">
            ${lines.map((_, index) => html`<div class="line ${markOf(index + 1)}">${index + 1}</div>`)}
          </div>
          <textarea
            aria-label="INI text"
            aria-describedby="config-status"
            aria-invalid=${failure !== undefined}
            spellcheck="false"
            wrap="off"
            .value=${this.draft.text}
            @input=${(event: Event) => (this.text = (event.target as HTMLTextAreaElement).value)}
          ></textarea>
        </div>
      </div>
      <div id="config-status" role="status">${this.#status()}</div>
      <div class="actions">
        <button class="primary" ?disabled=${running || !value} @click=${() => this.#finish(value, this.#file)}>
          Use this file
        </button>
        <button autofocus @click=${() => this.#finish()}>Close</button>
        ${
          this.session.settings.config
            ? html`<button @click=${() => this.#finish(builtInCatalogue)}>Stop using an INI file</button>`
            : nothing
        }
      </div>
    </dialog>`;
  }
}

customElements.define("lateen-config-editor", ConfigEditor);
