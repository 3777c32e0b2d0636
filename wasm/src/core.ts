import createCore from "./lateen.mjs";

/** Null says that the arguments did not fit in memory. */
export type Reply = { json: string; files: Uint8Array<ArrayBuffer>[] } | null;
type Listener = (stage: string, fraction: number) => void;

/** The command line's surroundings. A string result is the message of a failure. */
export interface Host {
  readFile(path: string, maxBytes: number): Uint8Array | string | undefined;
  writeFiles(files: { path: string; bytes: Uint8Array }[]): string | undefined;
  print(text: string): void;
  printError(text: string): void;
}

/** What bindings.cpp and script_host.cpp export. */
export interface Core {
  compile(model: Uint8Array, options: string, listener: Listener): Reply;
  verify(original: Uint8Array, compiled: Uint8Array, inputs: Uint8Array[], options: string, listener: Listener): Reply;
  inspect(compiled: Uint8Array, options: string): Reply;
  catalogue(options: string): Reply;
  runCommandLine(args: string[], host: Host): number;
}

export interface Instance {
  core: Core;
  memory: WebAssembly.Memory;
}

const PAGE_BYTES = 2 ** 16;
// As linked in CMakeLists.txt.
const INITIAL_BYTES = 2 ** 24;
const MAX_BYTES = 2 ** 31;

export async function instantiate(module: WebAssembly.Module, memoryLimit = MAX_BYTES): Promise<Instance> {
  const limit = Math.min(Math.max(memoryLimit, INITIAL_BYTES), MAX_BYTES);
  const memory = new WebAssembly.Memory({
    initial: INITIAL_BYTES / PAGE_BYTES,
    maximum: Math.floor(limit / PAGE_BYTES),
  });
  const core = await new Promise<Core>((resolve, reject) => {
    createCore({
      wasmMemory: memory,
      instantiateWasm: (imports, done) => void WebAssembly.instantiate(module, imports).then(done).catch(reject),
    }).then(resolve, reject);
  });
  return { core, memory };
}
