import { html, type TemplateResult } from "lit";
import { count } from "../format.ts";
import type { ListedStep } from "../worker/listing.ts";
import { paged } from "./paged.ts";

/** Kernels and transfers, each of which opens to show its commands. */
export function stepList(steps: ListedStep[]): TemplateResult {
  const step = ({ summary, cycles, commands }: ListedStep, index: number) =>
    html`<details ?open=${index === 0}>
      <summary>${summary} <span class="hint">${cycles > 0 ? `· ${count(cycles)} cycles` : ""}</span></summary>
      <pre>${commands}</pre>
    </details>`;
  return html`<div class="steps">${paged(steps, 40, (shown) => html`${shown.map(step)}`)}</div>`;
}
