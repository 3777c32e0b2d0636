import { html, nothing, type TemplateResult } from "lit";
import { live } from "lit/directives/live.js";
import { repeat } from "lit/directives/repeat.js";
import type { Goal } from "lateen";
import { acceleratorTitle, bytes, KIB } from "../format.ts";
import type { Session } from "../state/session.ts";
import { memoryModesFor, type Settings, systemConfigsFor, withBoard, withSystem } from "../state/settings.ts";
import { card, copyButton, filePicker } from "./common.ts";
import { STARTER_CONFIG } from "./config-editor.ts";

interface Option {
  name: string;
  title?: string;
  description: string;
}

const OUTPUT_FORMATS: Option[] = [
  { name: "tflite", title: "TFLite", description: "A .tflite file for TFLite Micro." },
  { name: "raw", title: "Raw", description: "A .npz file of commands and weights, as ExecuTorch takes." },
];
const GOALS: Record<Goal, string> = { Performance: "Fastest within the budget", Size: "Least SRAM" };

function menu(label: string, options: Option[], value: string, onChange: (name: string) => void): TemplateResult {
  const id = label.toLowerCase().replace(" ", "-");
  const chosen = options.find(({ name }) => name === value);
  // A link or an attribute can name anything, and the menu must not claim that something else is in force.
  const shown = chosen ? options : [{ name: value, description: "" }, ...options];
  return html`<div class="field">
    <label for=${id}>${label}</label>
    <select
      id=${id}
      aria-describedby="${id}-hint"
      @change=${(event: Event) => onChange((event.target as HTMLSelectElement).value)}
    >
      ${repeat(
        shown,
        ({ name }) => name,
        ({ name, title }) => html`<option value=${name} .selected=${live(name === value)}>${title ?? name}</option>`,
      )}
    </select>
    <p class="hint" id="${id}-hint">${chosen?.description}</p>
  </div>`;
}

function budgetField({ settings, choice }: Session, change: (settings: Settings) => void): TemplateResult {
  const { presetBudget } = choice;
  const budget = settings.arenaCacheSize ?? presetBudget;
  const onChange = (event: Event) => {
    const input = event.target as HTMLInputElement;
    if (input.reportValidity())
      change({ arenaCacheSize: input.value ? Math.round(input.valueAsNumber * KIB) : undefined });
  };
  const reset = html`<button class="link" @click=${() => change({ arenaCacheSize: undefined })}>
    ${presetBudget === undefined ? "Remove the limit" : `Reset to ${bytes(presetBudget)}`}
  </button>`;
  // Rounded up, so that typing the figure that is shown never loses the plan.
  const text = budget === undefined ? "" : String(Math.ceil((budget / KIB) * 10) / 10);
  return html`<div class="field">
    <label for="budget">SRAM budget, in KiB</label>
    <input
      id="budget"
      type="number"
      min="0"
      max="4194304"
      step="any"
      placeholder="No limit"
      aria-describedby="budget-hint"
      .value=${text}
      @change=${onChange}
    />
    <p class="hint" id="budget-hint">
      What your firmware can spare for the model.
      ${budget === undefined ? "With no limit, Lateen weighs speed against SRAM." : nothing}
      ${settings.arenaCacheSize === undefined ? nothing : reset}
    </p>
  </div>`;
}

function configField(session: Session): TemplateResult {
  const { config } = session.settings;
  return html`<div class="field">
    <span class="label">INI file</span>
    <div class="actions">
      ${filePicker("Load INI", (files) => session.editFile(files[0]), { accept: ".ini,.txt,.cfg" })}
      <button @click=${() => session.edit(config ?? STARTER_CONFIG)}>${config ? "Edit INI" : "Write INI"}</button>
    </div>
    <p class="hint">${config ? `Using ${config.name}.` : "Describe your own board's memories, in Vela's format."}</p>
  </div>`;
}

function advanced(session: Session, change: (settings: Settings) => void): TemplateResult {
  const { settings, catalogue, choice } = session;
  const changeSystem = (part: Settings) => session.configure(withSystem(settings, catalogue, part));
  const among = (options: Option[], names: string[]) => options.filter(({ name }) => names.includes(name));
  const systems = among(catalogue.systemConfigs, systemConfigsFor(catalogue, choice.accelerator));
  const modes = among(catalogue.memoryModes, memoryModesFor(catalogue, choice.accelerator, choice.systemConfig));
  const onExact = (event: Event) => change({ exact: (event.target as HTMLInputElement).checked || undefined });
  return html`
    ${menu("System configuration", systems, choice.systemConfig, (systemConfig) => changeSystem({ systemConfig }))}
    ${menu("Memory mode", modes, choice.memoryMode, (memoryMode) => changeSystem({ memoryMode }))}
    ${configField(session)}
    ${menu("Output format", OUTPUT_FORMATS, settings.outputFormat ?? "tflite", (name) =>
      change({ outputFormat: name === "raw" ? name : undefined }),
    )}
    <div class="field">
      <label><input type="checkbox" .checked=${live(settings.exact ?? false)} @change=${onExact} /> Always exact</label>
      <p class="hint">Where the NPU's quick way can round differently, take a slower way or use the CPU.</p>
    </div>
  `;
}

export function settingsPanel(session: Session, standalone: boolean): TemplateResult {
  const { settings, catalogue, choice } = session;
  const change = (part: Settings) => session.configure({ ...settings, ...part });
  const boards = [
    { name: "", title: "Any board", description: "Pick yours to get its NPU, memory speeds and SRAM." },
    ...catalogue.boards,
  ];
  const accelerators = catalogue.accelerators.map((entry) => ({ ...entry, title: acceleratorTitle(entry.name) }));
  const goals = catalogue.goals.map((goal) => ({ ...goal, title: GOALS[goal.name] }));
  return card(
    "settings",
    "Target",
    html`<div class="fields">
        ${menu("Board", boards, settings.board ?? "", (name) => session.configure(withBoard(settings, name || undefined)))}
        ${menu("Accelerator", accelerators, choice.accelerator, (accelerator) =>
          session.configure(session.settingsFor(accelerator)),
        )}
        ${budgetField(session, change)}
        ${menu("Goal", goals, settings.optimise ?? "Performance", (name) => change({ optimise: name as Goal }))}
      </div>
      <details>
        <summary>Memory system and more</summary>
        <div class="fields">${advanced(session, change)}</div>
      </details>
      ${standalone ? copyButton("Copy a link to these settings", () => location.href) : nothing}`,
  );
}
