import builtInCatalogue from "virtual:catalogue";
import type { Catalogue, CompileResult, ConfigFile, Verification } from "lateen";
import { type JobContext, runJob } from "../worker/client.ts";
import type { ComparisonRow, CompiledFile, InspectedFile } from "../worker/jobs.ts";
import { type GraphLayout, graphOf } from "../worker/graph.ts";
import type { ListedStep } from "../worker/listing.ts";
import { bytesOf, fetchFile, fileNameOf, saveFile, snapshot } from "./files.ts";
import { Job } from "./job.ts";
import { findSample } from "./samples.ts";
import { type Choice, compileOptions, resolve, type Settings, systemOptions, withSystem } from "./settings.ts";

export interface SessionListener {
  changed(): void;
  /** The user has chosen other settings or another model. */
  chosen(): void;
  announce(event: "result" | "inspect" | "verify" | "error", detail: object): void;
}

const MAX_CONFIG_BYTES = 2 ** 18;

const hasExtension = (extension: string) => (file: File) => file.name.toLowerCase().endsWith(extension);

/** One element's state, and all that a user can do to it. The panels only read this and call its methods. */
export class Session {
  settings: Settings = {};
  modelName: string | undefined;
  sample: string | undefined;
  /** What an inspected file is verified against. */
  original: File | undefined;
  inputs: File[] = [];
  /** An index of the report's operators. */
  selected: number | undefined;
  /** The INI file that is open in the editor. */
  draft: ConfigFile | undefined;
  notice: string | undefined;

  readonly outcome = this.#job<CompiledFile | InspectedFile>();
  readonly layout = this.#job<GraphLayout>();
  readonly listing = this.#job<ListedStep[]>();
  readonly verification = this.#job<Verification>();
  readonly comparison = this.#job<ComparisonRow[]>();
  readonly archive = this.#job<void>();
  readonly #catalogue = this.#job<Catalogue>();

  readonly #listener: SessionListener;
  #fetchModel: ((context: JobContext) => Promise<File>) | undefined;
  #model: File | undefined;
  #beforePlan: Settings | undefined;
  #configArrival: Promise<void> | undefined;

  constructor(listener: SessionListener) {
    this.#listener = listener;
  }

  get catalogue(): Catalogue {
    return this.#catalogue.value ?? builtInCatalogue;
  }

  get choice(): Choice {
    return resolve(this.settings, this.catalogue);
  }

  get #compiled(): CompiledFile | undefined {
    const { value } = this.outcome;
    return value && "result" in value ? value : undefined;
  }

  get result(): CompileResult | undefined {
    return this.#compiled?.result;
  }

  get inspected(): InspectedFile | undefined {
    const { value } = this.outcome;
    return value && "inspection" in value ? value : undefined;
  }

  configure(settings: Settings): void {
    const { config } = settings;
    if (!config) {
      this.#catalogue.reset();
    } else if (config !== this.settings.config) {
      void this.#catalogue.start("", (context) => runJob("catalogue", [{ configs: [config] }], context));
    }
    this.settings = settings;
    this.#beforePlan = undefined;
    this.notice = undefined;
    this.#listener.chosen();
    void this.compile();
  }

  /** Sets the budget that gives a plan of this model's curve. The next model does not inherit it. */
  usePlan(sramBytes: number): void {
    const before = this.#beforePlan ?? this.settings;
    this.configure({ ...this.settings, arenaCacheSize: sramBytes, optimise: undefined });
    this.#beforePlan = before;
  }

  /** Takes an INI file that is on its way, or drops the present one. Compiles wait for it. */
  configureFrom(file: Promise<File> | undefined): void {
    this.#configArrival = (async () => {
      const arrived = await file;
      this.configure({ ...this.settings, config: arrived && { name: arrived.name, text: await arrived.text() } });
    })();
    this.#configArrival.catch(() => this.compile());
  }

  /** Sorts dropped or picked files into models, inputs for verifying, and an INI file. */
  openFiles(files: File[]): void {
    const config = files.find(hasExtension(".ini"));
    const inputs = files.filter(hasExtension(".npy"));
    const models = files.filter((file) => file !== config && !inputs.includes(file));
    if (models.length > 2) return this.notify("Drop one model, or a compiled model together with its original.");
    if (models.length > 0) this.#open(models[0].name, (context) => this.#pair(models, context));
    if (inputs.length > 0) this.chooseInputs(inputs);
    if (config) this.editFile(config);
  }

  openUrl(url: string): void {
    this.#open(fileNameOf(url), ({ signal }) => fetchFile(url, signal));
  }

  openSample(name: string): void {
    const fileName = `${name}.tflite`;
    this.#open(fileName, async ({ signal }) => fetchFile(findSample(name).url, signal, fileName), name);
  }

  async compile(): Promise<void> {
    for (const job of [this.listing, this.verification, this.comparison, this.archive]) job.reset();
    const fetchModel = this.#fetchModel;
    if (!fetchModel) return;
    const finished = await this.outcome.start("loading", async (context) => {
      const model = this.#model ?? (await fetchModel(context));
      const bytes = await model.arrayBuffer();
      await this.#configArrival;
      context.signal.throwIfAborted();
      this.#model = model;
      this.modelName = model.name;
      const options = compileOptions(this.settings, model.name);
      return runJob("open", [bytes, options, systemOptions(this.settings), this.choice.accelerator], context);
    });
    if (!finished) return;
    if (this.outcome.failure) this.#listener.announce("error", this.outcome.failure);
    if (this.inspected) this.#listener.announce("inspect", this.inspected.inspection);
    if (this.result) this.#listener.announce("result", this.result);
  }

  /** The graph depends on the model alone, so it is laid out once. */
  requestLayout(): void {
    const report = this.result?.report;
    if (!report || !this.layout.isUnstarted) return;
    void this.layout.start("", (context) => runJob("layOut", [graphOf(report)], context));
  }

  requestListing(): void {
    if (!this.#compiled || this.outcome.running || !this.listing.isUnstarted) return;
    const { result, readable } = this.#compiled;
    const options = systemOptions(this.settings);
    void this.listing.start("", (context) => runJob("list", [readable, options, result.report.steps], context));
  }

  async verify(): Promise<void> {
    const { result, inputs } = this;
    const original = result ? this.#model : this.original;
    const compiled = this.#compiled ? new Blob([this.#compiled.readable]) : this.#model;
    if (!original || !compiled) return;
    this.verification.reset();
    const work = async (context: JobContext) => {
      const [originalBytes, compiledBytes, ...inputBytes] = await bytesOf([original, compiled, ...inputs]);
      return runJob("verify", [originalBytes, compiledBytes, inputBytes], context);
    };
    if (!(await this.verification.start("verifying", work))) return;
    const { value, failure } = this.verification;
    if (value) this.#listener.announce("verify", value);
    if (failure) this.#listener.announce("error", failure);
  }

  chooseOriginal(original: File): void {
    this.original = original;
    void this.verify();
  }

  chooseInputs(inputs: File[]): void {
    this.inputs = inputs.toSorted((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
    this.verification.reset();
    if (inputs.length > 0 && this.outcome.value) void this.verify();
  }

  settingsFor(accelerator: string): Settings {
    const changed = withSystem(this.settings, this.catalogue, { accelerator });
    const { board, memoryMode, presetBudget } = this.choice;
    const losesBudget = board && !changed.board && changed.memoryMode === memoryMode;
    return losesBudget ? { ...changed, arenaCacheSize: changed.arenaCacheSize ?? presetBudget } : changed;
  }

  compare(): void {
    const model = this.#model;
    if (!model) return;
    const candidates = this.catalogue.accelerators.map(({ name }) =>
      compileOptions(this.settingsFor(name), model.name),
    );
    void this.comparison.start("comparing", async (context) =>
      runJob("compare", [await model.arrayBuffer(), candidates], context),
    );
  }

  downloadAll(): void {
    const { result } = this;
    if (!result) return;
    void this.archive.start("zipping", async (context) => {
      const bytes = await runJob("zip", [result.files], context);
      saveFile({ name: `${result.report.network}_lateen.zip`, mediaType: "application/zip", bytes });
    });
  }

  select(operator: number | undefined): void {
    this.selected = operator;
    this.#listener.changed();
  }

  edit(draft: ConfigFile | undefined): void {
    this.draft = draft;
    this.#listener.changed();
  }

  editFile(file: File): void {
    if (file.size > MAX_CONFIG_BYTES) return this.notify(`${file.name} is too large to be an INI file.`);
    file.text().then(
      (text) => this.edit({ name: file.name, text }),
      () => this.notify(`Can't read ${file.name}.`),
    );
  }

  notify(notice: string): void {
    this.notice = notice;
    this.#listener.changed();
  }

  #job<T>(): Job<T> {
    return new Job<T>(() => this.#listener.changed());
  }

  #open(name: string, fetchModel: (context: JobContext) => Promise<File>, sample?: string): void {
    // A file that is compiled elsewhere often follows its original, and is named after it.
    const follows = this.result && name.startsWith(`${this.result.report.network}_`);
    this.original = follows ? this.#model : undefined;
    this.#fetchModel = fetchModel;
    this.modelName = name;
    this.sample = sample;
    this.#model = this.selected = undefined;
    this.inputs = [];
    this.outcome.reset();
    this.layout.reset();
    this.configure(this.#beforePlan ?? this.settings);
  }

  /** Of two files, gives the compiled one and keeps the other as its original. */
  async #pair(files: File[], context: JobContext): Promise<File> {
    const copies = await Promise.all(files.map(snapshot));
    if (copies.length === 1) return copies[0];
    const compiled = await runJob("findCompiled", [await bytesOf(copies)], context);
    this.original = copies[1 - compiled];
    return copies[compiled];
  }
}
