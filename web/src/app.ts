// Which panels show, and where.
import { html, nothing, type TemplateResult } from "lit";
import type { CompileResult } from "lateen";
import { comparePanel } from "./panels/compare.ts";
import "./panels/config-editor.ts";
import { cpuPanel } from "./panels/cpu.ts";
import { downloadsPanel } from "./panels/downloads.ts";
import { inspectionPanel, streamPanel } from "./panels/inspection.ts";
import { modelPanel, welcome } from "./panels/model.ts";
import { operatorPanel } from "./panels/operator.ts";
import { arenaPanel, curvePanel, graphPanel, layersPanel } from "./panels/pictures.ts";
import { settingsPanel } from "./panels/settings.ts";
import { statusPanel } from "./panels/status.ts";
import { verdictPanel } from "./panels/verdict.ts";
import { verifyPanel } from "./panels/verify.ts";
import type { Session } from "./state/session.ts";
import type { InspectedFile } from "./worker/jobs.ts";

type Panel =
  | "model"
  | "settings"
  | "verdict"
  | "cpu"
  | "verify"
  | "graph"
  | "layers"
  | "arena"
  | "commands"
  | "curve"
  | "compare"
  | "downloads";

export interface View {
  shows: (panel: Panel) => boolean;
  /** The element is the whole page, so it owns the address bar. */
  standalone: boolean;
}

function compiled(session: Session, result: CompileResult, { shows }: View): TemplateResult {
  const { report } = result;
  return html`
    ${shows("verdict") ? verdictPanel(session, result, shows) : nothing}
    ${shows("cpu") ? cpuPanel(session, report) : nothing}
    <div class="row">
      ${shows("graph") ? graphPanel(session, report) : nothing}
      <div class="column">
        ${shows("layers") ? layersPanel(session, report) : nothing}
        ${shows("arena") ? arenaPanel(session, report) : nothing}
      </div>
    </div>
    <div class="row">
      ${shows("commands") ? operatorPanel(session, report) : nothing}
      ${shows("curve") ? curvePanel(session, report) : nothing}
    </div>
    ${shows("verify") ? verifyPanel(session) : nothing}
    ${shows("downloads") ? downloadsPanel(session, result) : nothing}
    ${shows("compare") ? comparePanel(session, report) : nothing}
  `;
}

function inspected(session: Session, { inspection, steps }: InspectedFile, { shows }: View): TemplateResult {
  return html`
    ${shows("verdict") ? inspectionPanel(session, inspection) : nothing}
    ${shows("verify") ? verifyPanel(session) : nothing} ${shows("commands") ? streamPanel(steps) : nothing}
  `;
}

export function app(session: Session, view: View): TemplateResult {
  const { result, inspected: file, modelName, outcome, notice, draft } = session;
  const showsModel = view.shows("model") && modelName !== undefined;
  const showsSettings = view.shows("settings");
  return html`
    <div class="app ${showsModel || showsSettings ? "with-side" : ""} ${modelName === undefined ? "empty" : ""}">
      <div class="side">
        ${showsModel ? modelPanel(session) : nothing}
        ${showsSettings ? settingsPanel(session, view.standalone) : nothing}
      </div>
      <div class="content">
        ${notice ? html`<p class="note warn" role="alert">${notice}</p>` : nothing}
        ${modelName === undefined ? welcome(session) : statusPanel(session)}
        <div class="results" aria-busy=${outcome.running}>
          ${result ? compiled(session, result, view) : nothing} ${file ? inspected(session, file, view) : nothing}
        </div>
      </div>
    </div>
    <p class="spoken" role="status">${outcome.value && !outcome.running ? "The results are ready." : ""}</p>
    ${draft ? html`<lateen-config-editor .session=${session} .draft=${draft}></lateen-config-editor>` : nothing}
  `;
}
