import { html, nothing, type TemplateResult } from "lit";
import type { CompileResult, Report } from "lateen";
import type { View } from "../app.ts";
import { acceleratorTitle, bytes, count, percent, plural } from "../format.ts";
import { saveFile } from "../state/files.ts";
import type { Session } from "../state/session.ts";
import { figure, goTo } from "./common.ts";
import { sramFigure, systemText, timeFigure } from "./figures.ts";

interface Verdict {
  tone: "good" | "warn" | "bad" | "plain";
  headline: string;
  detail: string;
}

function judge({ choice }: Session, { memory, system, operatorCounts }: Report): Verdict {
  const { sramBudget: budget } = system;
  const { board } = choice;
  if (operatorCounts.npu === 0 && operatorCounts.cpu > 0) {
    const detail = "The model compiled, but all of it is left to the CPU. The reasons are listed with the operators.";
    return { tone: "warn", headline: "Nothing runs on the NPU", detail };
  }
  if (budget === null) {
    const detail = "It runs on no other NPU. Pick your board to see whether it fits.";
    return { tone: "plain", headline: `Compiled for ${acceleratorTitle(system.accelerator)}`, detail };
  }
  const place = board?.arenaCacheSize === budget ? `the ${board.title}` : `in ${bytes(budget)} of SRAM`;
  if (!memory.fits) {
    const least = memory.leastSramBytes;
    const detail = `The smallest plan needs ${bytes(least)}, which is ${bytes(least - budget)} over the budget. Raise the budget, or give the model a smaller input or narrower layers.`;
    return { tone: "bad", headline: `Does not fit ${place}`, detail };
  }
  if (board && memory.sramBytes > board.arenaCacheSize) {
    const detail = `That is more than the ${bytes(board.arenaCacheSize)} that the ${board.title} usually has to spare.`;
    return { tone: "warn", headline: `Fits ${place}`, detail };
  }
  const room =
    !system.dedicatedCache && memory.leastSramBytes < 0.9 * memory.sramBytes
      ? `It spends spare SRAM on speed, and could run in ${bytes(memory.leastSramBytes)}.`
      : `It leaves ${bytes(budget - memory.sramBytes)} of SRAM free.`;
  const detail = `${systemText(system)}. ${room}`;
  return { tone: "good", headline: `Fits ${place}`, detail };
}

function shareFigure({ operatorCounts: { npu, cpu } }: Report): TemplateResult {
  // Rounding must never turn "nearly all" into all.
  const share = cpu > 0 && npu > 99 * cpu ? "99%" : percent(npu, npu + cpu);
  const rest = cpu > 0 ? `${count(cpu)} on the CPU` : "none on the CPU";
  return figure("On the NPU", share, `${count(npu)} of ${plural(npu + cpu, "operator")}`, rest);
}

export function verdictPanel(session: Session, result: CompileResult, shows: View["shows"]): TemplateResult {
  const { report } = result;
  const { memory, system } = report;
  const { tone, headline, detail } = judge(session, report);
  const stale = session.outcome.running;
  const verify = (event: Event) => {
    void session.verify();
    goTo("verify", event);
  };
  return html`<section class="card verdict ${tone}" data-panel="verdict">
    <div class="verdict-head">
      <div role="status">
        <h2 class="headline">${headline}</h2>
        <p>${detail}</p>
      </div>
      <div class="actions">
        <button class="primary" ?disabled=${stale} @click=${() => saveFile(result.files[0])}>Download model</button>
        ${shows("verify") ? html`<button ?disabled=${stale} @click=${verify}>Verify</button>` : nothing}
        ${
          shows("downloads")
            ? html`<button @click=${(event: Event) => goTo("downloads", event)}>Firmware files</button>`
            : nothing
        }
      </div>
    </div>
    <dl class="figures">
      ${sramFigure(memory, system)}
      ${figure("Flash", bytes(memory.fileBytes), `weights ${bytes(memory.weightBytes)}`, `originally ${bytes(memory.originalWeightBytes)}`)}
      ${timeFigure(report, report.operatorCounts.cpu)} ${shareFigure(report)}
    </dl>
    ${report.warnings.map((warning) => html`<p class="note warn message">${warning}</p>`)}
  </section>`;
}
