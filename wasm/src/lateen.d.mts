// Emscripten writes lateen.mjs, and the build puts it here, beside lateen.wasm.
import type { Core } from "./core.js";

export default function createCore(options: {
  wasmMemory: WebAssembly.Memory;
  instantiateWasm(imports: WebAssembly.Imports, done: (instance: WebAssembly.Instance) => void): void;
}): Promise<Core>;
