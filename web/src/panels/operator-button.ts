import { html, type TemplateResult } from "lit";
import type { Report } from "lateen";
import type { Session } from "../state/session.ts";

/** Names an operator, and selects it in every picture. */
export function operatorButton(session: Session, { operators }: Report, index: number): TemplateResult {
  const { type, name } = operators[index];
  return html`<button
    class="link"
    title=${name}
    aria-pressed=${session.selected === index}
    @click=${() => session.select(index)}
  >
    #${index} ${type}
  </button>`;
}
