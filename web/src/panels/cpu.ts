import { html, nothing, type TemplateResult } from "lit";
import type { Operator, Report } from "lateen";
import { count, plural } from "../format.ts";
import type { Session } from "../state/session.ts";
import { card, table } from "./common.ts";
import { operatorButton } from "./operator-button.ts";
import { paged } from "./paged.ts";

interface Group {
  type: string;
  reason: NonNullable<Operator["cpuReason"]>;
  indices: number[];
}

const MOST_NAMED = 6;

/** Operators of one type that fail the same rule with the same value need only one explanation. */
function groupsOf(operators: Operator[]): Group[] {
  const groups = new Map<string, Group>();
  for (const [index, { type, cpuReason: reason }] of operators.entries()) {
    if (!reason) continue;
    const key = JSON.stringify([type, reason]);
    const group = groups.get(key) ?? { type, reason, indices: [] };
    group.indices.push(index);
    groups.set(key, group);
  }
  return [...groups.values()];
}

export function cpuPanel(session: Session, report: Report): TemplateResult | typeof nothing {
  const groups = groupsOf(report.operators);
  if (groups.length === 0) return nothing;
  const row = ({ type, reason, indices }: Group) =>
    html`<tr>
      <th scope="row">
        ${type}
        <div class="actions">
          ${indices.slice(0, MOST_NAMED).map((index) => operatorButton(session, report, index, `#${index}`))}
          ${indices.length > MOST_NAMED ? html`<span class="hint">${count(indices.length - MOST_NAMED)} more</span>` : nothing}
        </div>
      </th>
      <td class="prose">${reason.requirement} <code class="hint">${reason.rule}</code></td>
      <td class="prose">${reason.found}</td>
      <td class="prose">${reason.remedy}</td>
    </tr>`;
  const headings = ["Operator", "Rule", "This model has", "Remedy"];
  return card(
    "cpu",
    `${plural(report.operatorCounts.cpu, "operator")} on the CPU`,
    paged(groups, 4, (shown) => table("CPU operators", headings, shown.map(row))),
    html`<span class="hint">They still run, more slowly, and their time is not in the estimate.</span>`,
  );
}
