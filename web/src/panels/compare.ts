import { html, nothing, type TemplateResult } from "lit";
import type { Report } from "lateen";
import { acceleratorTitle, bytes, count, duration, frequency } from "../format.ts";
import type { Session } from "../state/session.ts";
import type { ComparisonRow } from "../worker/jobs.ts";
import { card, failureNote, progressOf, table } from "./common.ts";

const HEADINGS = ["Accelerator", "System", "SRAM", "Flash", "Cycles", "Estimated time", "CPU operators"];

export function comparePanel(session: Session, report: Report): TemplateResult {
  const job = session.comparison;
  const cells = ({ figures, failure }: ComparisonRow) => {
    if (!figures) return html`<td class="prose" colspan=${HEADINGS.length - 1}>${failure?.message}</td>`;
    const { system, memory, cycles, seconds, operatorCounts } = figures;
    return html`<td title=${system.systemConfig}>${frequency(system.coreClock)}, ${system.memoryMode}</td>
      <td>${bytes(memory.sramBytes)} ${memory.fits ? nothing : html`<span class="tag cpu">over budget</span>`}</td>
      <td>${bytes(memory.fileBytes)}</td>
      <td>${count(cycles)}</td>
      <td>${duration(seconds)}</td>
      <td>${count(operatorCounts.cpu)}</td>`;
  };
  const row = (entry: ComparisonRow) => {
    const title = acceleratorTitle(entry.accelerator);
    const use = () => session.configure(session.settingsFor(entry.accelerator));
    return html`<tr>
      <th scope="row">
        ${
          entry.accelerator === report.system.accelerator
            ? html`${title} <span class="tag">current</span>`
            : html`<button class="link" @click=${use}>${title}</button>`
        }
      </th>
      ${cells(entry)}
    </tr>`;
  };
  const start = html`<div class="actions">
    <button ?disabled=${session.outcome.running} @click=${() => session.compare()}>Compare all accelerators</button>
  </div>`;
  return card(
    "compare",
    "On other accelerators",
    html`<p>Each keeps your memory system and budget where it can, and otherwise takes Arm's reference system.</p>
      ${job.value ? table("Accelerators", HEADINGS, job.value.map(row)) : job.running ? progressOf(job, "Comparing") : start}
      ${failureNote(job.failure)}`,
  );
}
