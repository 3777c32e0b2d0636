import { html, nothing, type TemplateResult } from "lit";
import type { Failure } from "lateen";
import type { Session } from "../state/session.ts";
import { memoryModesFor } from "../state/settings.ts";
import { filePicker, progressOf } from "./common.ts";

const TITLES: Record<Failure["kind"], string> = {
  input: "This can't be compiled",
  config: "The INI file has an error",
  "already-compiled": "This model is compiled already",
  "out-of-memory": "The browser ran out of memory",
  internal: "Lateen has a bug here",
};

function failurePanel(session: Session, { kind, message }: Failure): TemplateResult {
  const { config } = session.settings;
  const { accelerator, systemConfig, memoryMode } = session.choice;
  const isOffered = memoryModesFor(session.catalogue, accelerator, systemConfig).includes(memoryMode);
  return html`<section class="card verdict bad" data-panel="error">
    <div role="alert">
      <h2 class="headline">${TITLES[kind]}</h2>
      <p class="message">${message}</p>
    </div>
    <div class="actions">
      ${
        kind === "config" && config
          ? html`<button class="primary" @click=${() => session.edit(config)}>Edit the INI file</button>`
          : filePicker("Choose another model", (files) => session.openFiles(files), { multiple: true, primary: true })
      }
      ${kind === "config" || !isOffered ? html`<button @click=${() => session.configure({})}>Try the default settings</button>` : nothing}
      <button @click=${() => session.compile()}>Try again</button>
    </div>
  </section>`;
}

/** How the compile stands, when there is more to say than its result. */
export function statusPanel(session: Session): TemplateResult | typeof nothing {
  const { outcome } = session;
  if (outcome.failure) return failurePanel(session, outcome.failure);
  if (outcome.cancelled) {
    return html`<section class="card progress" data-panel="cancelled">
      <span role="status">The compile was cancelled.</span>
      <button class="primary" @click=${() => session.compile()}>Compile again</button>
    </section>`;
  }
  if (!outcome.running) return nothing;
  // Over an earlier result it floats, so that the page does not jump at each change of a setting.
  return html`<div class=${outcome.value ? "floating" : ""}>
    <div class="card">${progressOf(outcome, "Compiling")}</div>
  </div>`;
}
