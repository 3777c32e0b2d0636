// All that is too slow for the page's own thread. Files come as bytes: under file://, WebKit's workers can't read a Blob.
import { zipSync } from "fflate";
import type * as lateen from "lateen";
import { LateenError } from "lateen/compiler";
import { asFailure } from "./failure.ts";
import { layOut } from "./layout.ts";
import { type ListedStep, listSteps } from "./listing.ts";

export interface CompiledFile {
  result: lateen.CompileResult;
  /** The model as TFLite, which is the only form that can be inspected and verified. */
  readable: Uint8Array<ArrayBuffer>;
}

export interface InspectedFile {
  /** Without its steps and disassembly, which `steps` holds in a form that is cheaper to pass on. */
  inspection: lateen.Inspection;
  steps: ListedStep[];
}

export interface ComparisonRow {
  accelerator: string;
  figures?: Pick<lateen.Report, "system" | "memory" | "cycles" | "seconds" | "operatorCounts">;
  failure?: lateen.Failure;
}

export type Jobs = ReturnType<typeof createJobs>;

export function createJobs(compiler: lateen.Compiler, onProgress: lateen.ProgressListener) {
  const acceleratorOf = async (bytes: ArrayBuffer) =>
    (await compiler.inspect(bytes, { disassembly: false })).accelerator;

  async function compile(bytes: ArrayBuffer, options: lateen.CompileOptions): Promise<CompiledFile> {
    const isRaw = options.outputFormat === "raw";
    const reports: lateen.CompileOptions["reports"] = ["layers", "html", "debug"];
    if (!isRaw) reports.push("c");
    const result = await compiler.compile(bytes, { ...options, reports, onProgress });
    const { model } = isRaw ? await compiler.compile(bytes, { ...options, outputFormat: "tflite" }) : result;
    return { result, readable: model };
  }

  async function inspect(bytes: ArrayBuffer, options: lateen.SystemOptions): Promise<InspectedFile> {
    const inspection = await compiler.inspect(bytes, options);
    const parts = inspection.parts.map((part) => ({ ...part, steps: [], disassembly: [] }));
    return { inspection: { ...inspection, parts }, steps: listSteps(inspection, []) };
  }

  return {
    /** Compiles a model. One that is compiled already is inspected, on `system` if that has the same accelerator. */
    async open(bytes: ArrayBuffer, options: lateen.CompileOptions, system: lateen.SystemOptions, accelerator: string) {
      try {
        return await compile(bytes, options);
      } catch (error) {
        if (asFailure(error).kind !== "already-compiled") throw error;
        return inspect(bytes, (await acceleratorOf(bytes)) === accelerator ? system : {});
      }
    },

    async findCompiled(files: ArrayBuffer[]) {
      for (const [index, file] of files.entries()) {
        if (await acceleratorOf(file).catch(() => null)) return index;
      }
      const message = "Neither file is compiled. Drop one model, or a compiled model together with its original.";
      throw new LateenError({ kind: "input", message });
    },

    async list(compiled: Uint8Array, system: lateen.SystemOptions, steps: lateen.Step[]) {
      return listSteps(await compiler.inspect(compiled, system), steps);
    },

    verify: (original: ArrayBuffer, compiled: ArrayBuffer, inputs: ArrayBuffer[]) =>
      compiler.verify(original, compiled, { inputs, onProgress }),

    async compare(bytes: ArrayBuffer, candidates: lateen.CompileOptions[]) {
      const rows: ComparisonRow[] = [];
      for (const options of candidates) {
        const { accelerator = "" } = options;
        onProgress({ stage: `compiling for ${accelerator}`, fraction: rows.length / candidates.length });
        try {
          const { system, memory, cycles, seconds, operatorCounts } = (await compiler.compile(bytes, options)).report;
          rows.push({ accelerator, figures: { system, memory, cycles, seconds, operatorCounts } });
        } catch (error) {
          rows.push({ accelerator, failure: asFailure(error) });
        }
      }
      return rows;
    },

    zip: (files: lateen.OutputFile[]) =>
      zipSync(Object.fromEntries(files.map(({ name, bytes }) => [name, bytes])), { level: 1 }),
    catalogue: compiler.catalogue,
    layOut,
  };
}
