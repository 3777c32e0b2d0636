import { html, nothing, type TemplateResult } from "lit";
import type { Inspection } from "lateen";
import { acceleratorTitle, bytes, count, plural } from "../format.ts";
import type { Session } from "../state/session.ts";
import type { ListedStep } from "../worker/listing.ts";
import { card, figure } from "./common.ts";
import { sramFigure, systemText, timeFigure } from "./figures.ts";
import { stepList } from "./steps.ts";

export function inspectionPanel({ choice }: Session, inspection: Inspection): TemplateResult {
  const { system, cpuOperators, parts } = inspection;
  const target = acceleratorTitle(system.accelerator);
  const hazards = parts.flatMap((part) => part.hazards);
  const cpuTypes = [...new Set(cpuOperators.map(({ type }) => type))].join(", ");
  const advice = choice.accelerator === system.accelerator ? "" : `Pick a board with an ${target} to estimate on that.`;
  return html`<section class="card verdict ${hazards.length > 0 ? "bad" : "plain"}" data-panel="verdict">
    <div role="status">
      <h2 class="headline">Already compiled, for ${target}</h2>
      <p>
        The file does not name its memories, so the time is for an ${systemText(system)}, with ${system.systemConfig}
        and ${system.memoryMode}. ${advice}
      </p>
    </div>
    <dl class="figures">
      ${sramFigure(inspection, system)}
      ${figure("Flash", bytes(inspection.fileBytes), `commands ${bytes(inspection.commandBytes)}`)}
      ${timeFigure(inspection, cpuOperators.length)}
      ${figure("CPU operators", count(cpuOperators.length), `beside ${plural(parts.length, "NPU part")}`)}
    </dl>
    ${cpuTypes ? html`<p>On the CPU: ${cpuTypes}. Open the original model to see why.</p>` : nothing}
    ${hazards.slice(0, 10).map(({ word, message }) => html`<p class="note bad">Hazard at word ${word}: ${message}</p>`)}
  </section>`;
}

export function streamPanel(steps: ListedStep[]): TemplateResult {
  return card("commands", "Commands", stepList(steps), html`<span class="hint">${plural(steps.length, "step")}</span>`);
}
