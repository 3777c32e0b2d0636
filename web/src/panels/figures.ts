// The figures that a compiled model and an inspected file both have.
import { html, nothing, type TemplateResult } from "lit";
import type { System } from "lateen";
import { acceleratorTitle, bytes, compact, duration, frequency, MEMORIES, percent, plural, rate } from "../format.ts";
import { figure } from "./common.ts";

export const systemText = (system: System) =>
  `${acceleratorTitle(system.accelerator)} at ${frequency(system.coreClock)}`;

export function sramFigure({ sramBytes, arenaBytes }: { sramBytes: number; arenaBytes: number }, system: System) {
  const budget = system.sramBudget;
  const arenaMemory = MEMORIES[system.memories[system.arenaPort].kind];
  const share = html`<meter aria-label="Share of the SRAM budget" max=${budget ?? nothing} value=${sramBytes}></meter>
    ${percent(sramBytes, budget ?? 0)} of ${bytes(budget ?? 0)}`;
  return figure(
    "SRAM",
    bytes(sramBytes),
    budget === null ? "no budget set" : share,
    system.dedicatedCache ? `and ${bytes(arenaBytes)} of ${arenaMemory}` : "plus the runtime's bookkeeping",
  );
}

export function timeFigure(
  { seconds, cycles }: { seconds: number; cycles: number },
  cpuOperators: number,
): TemplateResult {
  if (cycles === 0) return figure("Estimated time", "–", "the CPU's time is not estimated");
  const rest = cpuOperators > 0 ? `plus ${plural(cpuOperators, "CPU operator")}` : rate(seconds);
  return figure("Estimated time", duration(seconds), `${compact(cycles)} NPU cycles`, rest);
}
