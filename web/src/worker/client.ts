// Each job gets a worker of its own, which ends with it. Cancelling is then immediate, and memory never builds up.
import type { Failure, Progress } from "lateen";
import { LateenError } from "lateen/compiler";
import wasmUrl from "lateen/lateen.wasm?url";
import type { Jobs } from "./jobs.ts";
// Inline, because a worker can't start from a URL on another origin, nor from a file.
import JobWorker from "./worker.ts?worker&inline";

export interface JobContext {
  signal: AbortSignal;
  onProgress: (progress: Progress) => void;
}

export interface Request {
  module: WebAssembly.Module;
  name: keyof Jobs;
  args: unknown[];
}

export type Response = { progress: Progress } | { value: unknown } | { failure: Failure };

type Result<Name extends keyof Jobs> = Awaited<ReturnType<Jobs[Name]>>;

let loading: Promise<WebAssembly.Module> | undefined;

/** Every element and worker of a page shares one compiled module. */
export function loadModule(): Promise<WebAssembly.Module> {
  // Not compileStreaming, which would refuse the wrong media type that some static hosts send.
  loading ??= fetch(wasmUrl)
    .then((response) => response.arrayBuffer())
    .then((bytes) => WebAssembly.compile(bytes))
    .catch((cause: unknown) => {
      loading = undefined;
      const message = `The compiler could not be loaded (${String(cause)}). Check the connection and try again.`;
      throw new LateenError({ kind: "input", message });
    });
  return loading;
}

export async function runJob<Name extends keyof Jobs>(
  name: Name,
  args: Parameters<Jobs[Name]>,
  { signal, onProgress }: JobContext,
): Promise<Result<Name>> {
  const module = await loadModule();
  signal.throwIfAborted();
  const worker = new JobWorker();
  try {
    return await new Promise<Result<Name>>((resolve, reject) => {
      signal.addEventListener("abort", () => reject(signal.reason as Error));
      worker.onerror = () => reject(new Error("The page did not let Lateen start a Web Worker."));
      worker.onmessage = ({ data }: MessageEvent<Response>) => {
        if ("progress" in data) onProgress(data.progress);
        else if ("failure" in data) reject(new LateenError(data.failure));
        else resolve(data.value as Result<Name>);
      };
      worker.postMessage({ module, name, args } satisfies Request);
    });
  } finally {
    worker.onmessage = null;
    worker.terminate();
  }
}
