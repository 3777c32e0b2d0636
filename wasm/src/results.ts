// Sizes are bytes, and every cycle and time figure is an estimate.
import type { ConfigFile, Goal } from "./options.js";

export interface CompileResult {
  /** The compiled model, which is also the first of `files`. */
  model: Uint8Array<ArrayBuffer>;
  report: Report;
  /** The summary as the command line prints it. */
  text: string;
  files: OutputFile[];
}

export interface OutputFile {
  kind: "model" | "summary" | "report" | "layers" | "html" | "debug" | "source" | "header";
  name: string;
  mediaType: string;
  bytes: Uint8Array<ArrayBuffer>;
}

export interface Report {
  version: 1;
  compiler: string;
  network: string;
  /** Gives the same model. */
  commandLine: string;
  system: System;
  goal: Goal;
  memory: MemoryReport;
  /** On the NPU. The CPU's time is not estimated. */
  cycles: number;
  seconds: number;
  macs: number;
  /** The number of `ethos-u` operators. */
  npuParts: number;
  operatorCounts: Record<Site, number>;
  /** The source's main subgraph, in order. */
  operators: Operator[];
  tensors: Tensor[];
  /** Indices of `tensors`. */
  inputs: number[];
  outputs: number[];
  steps: Step[];
  arena: ArenaBlock[];
  operatorAtTime: number[];
  /** Compiling with a point's `sramBytes` as the budget gives that plan. */
  curve: { sramBytes: number; cycles: number }[];
  warnings: string[];
  verification?: Verification;
}

export interface MemoryReport {
  /** True if there is no budget. */
  fits: boolean;
  /** Held against the budget: the cache if there is a dedicated one, else the arena. */
  sramBytes: number;
  /** Of any plan found. */
  leastSramBytes: number;
  /** For tensors. TFLite Micro's own bookkeeping comes on top. */
  arenaBytes: number;
  cacheBytes: number;
  /** The most SRAM in use at once. */
  liveBytes: number;
  /** Weights, records, tables, constants and commands. */
  readOnlyBytes: number;
  weightBytes: number;
  originalWeightBytes: number;
  commandBytes: number;
  /** What goes into flash. */
  fileBytes: number;
  peakTime: number;
  /** Largest first. */
  aliveAtPeak: string[];
}

export interface System {
  accelerator: string;
  systemConfig: string;
  memoryMode: string;
  /** In Hz. */
  coreClock: number;
  /** On AXI0 and AXI1. */
  memories: [Memory, Memory];
  constantPort: 0 | 1;
  arenaPort: 0 | 1;
  cachePort: 0 | 1;
  dedicatedCache: boolean;
  sramBudget: number | null;
}

export interface Memory {
  kind: "Sram" | "Dram" | "OnChipFlash" | "OffChipFlash";
  clockScale: number;
  burstLength: number;
  readLatency: number;
  writeLatency: number;
}

/** `removed`: folded into a constant, merged into another operator, or never used. */
export type Site = "npu" | "cpu" | "removed";
export type Bound = "none" | "compute" | "sram" | "external-memory";

export interface Operator {
  type: string;
  name: string;
  /** Indices of `Report.tensors`. */
  inputs: number[];
  outputs: number[];
  site: Site;
  cpuReason: { rule: string; requirement: string; found: string; remedy: string } | null;
  /** How far its result may be from the reference's. */
  errorBound: number;
  inexactReason: string;
  macs: number;
  /** These add up to the model's. */
  cycles: number;
  computeCycles: number;
  /** By port. */
  trafficCycles: [number, number];
  bound: Bound;
  /** Live while it runs. */
  sramBytes: number;
  weightBytes: number;
  kernels: number;
}

export interface Tensor {
  /** In the source. */
  index: number;
  name: string;
  type: string;
  shape: number[];
  isConstant: boolean;
  /** Null unless it is quantised per tensor. */
  scale: number | null;
  zeroPoint: number;
}

/** A kernel or a transfer: words `firstWord` up to `endWord` of `Inspection.parts[part]`, for `operators[source]`. */
export interface Step {
  part: number;
  firstWord: number;
  endWord: number;
  source: number;
  isTransfer: boolean;
}

/** A rectangle of address against time. Time counts kernels and CPU operators, and includes `last`. */
export interface ArenaBlock {
  kind: "tensor" | "rolling-buffer" | "weights";
  name: string;
  /** An index of `Report.operators`, or -1. */
  source: number;
  inCache: boolean;
  offset: number;
  size: number;
  first: number;
  last: number;
}

export interface Verification {
  version: 1;
  /** Every difference is within the tolerance, with no hazard and no fault. */
  passed: boolean;
  runs: number;
  npuOperators: number;
  outputs: Comparison[];
  /** Inputs of operators that the reference does not know. */
  boundaries: Comparison[];
  /** In the command streams. */
  hazards: string[];
  /** In the file. */
  faults: string[];
  /** What was checked, and what was not. */
  notes: string[];
}

export interface Comparison {
  name: string;
  type: string;
  shape: number[];
  compared: number;
  mismatches: number;
  /** Null if it is not finite. */
  largestDifference: number | null;
}

export interface Inspection {
  version: 1;
  /** Null if nothing runs on an NPU. */
  accelerator: string | null;
  system: System;
  sramBytes: number;
  /** Spanned by the tensors that the file places. */
  arenaBytes: number;
  /** State that the runtime adds to the arena. */
  unplacedVariableBytes: number;
  cacheBytes: number;
  readOnlyBytes: number;
  commandBytes: number;
  fileBytes: number;
  cycles: number;
  seconds: number;
  cpuOperators: { subgraph: number; operatorIndex: number; type: string; name: string }[];
  parts: InspectedPart[];
}

/** One `ethos-u` operator. `steps` and `disassembly` are empty when the disassembly is not wanted. */
export interface InspectedPart {
  subgraph: number;
  operatorIndex: number;
  commandBytes: number;
  cycles: number;
  hazards: { kind: string; word: number; message: string }[];
  steps: { firstWord: number; endWord: number; isTransfer: boolean; cycles: number; summary: string }[];
  disassembly: { word: number; text: string }[];
}

export interface Catalogue {
  version: 1;
  compiler: string;
  accelerators: { name: string; description: string; defaultSystemConfig: string; defaultMemoryMode: string }[];
  boards: Board[];
  systemConfigs: { name: string; description: string; file: string; builtIn: boolean }[];
  memoryModes: { name: string; description: string; file: string; builtIn: boolean; arenaCacheSize: number | null }[];
  /** What can work. */
  combinations: { accelerator: string; systemConfig: string; memoryModes: string[] }[];
  goals: { name: Goal; description: string }[];
  optimisations: string[];
  /** The built-in INI files, to start one's own from. */
  configFiles: ConfigFile[];
  warnings: { message: string; file: string; line: number }[];
}

export interface Board {
  name: string;
  title: string;
  description: string;
  accelerator: string;
  systemConfig: string;
  memoryMode: string;
  arenaCacheSize: number;
}
