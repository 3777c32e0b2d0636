import type { Board, Catalogue, CompileOptions, ConfigFile, Goal, SystemOptions } from "lateen";

/** What the user has chosen. The core supplies whatever is absent. */
export interface Settings {
  board?: string;
  accelerator?: string;
  systemConfig?: string;
  memoryMode?: string;
  arenaCacheSize?: number;
  optimise?: Goal;
  exact?: boolean;
  outputFormat?: "tflite" | "raw";
  config?: ConfigFile;
}

/** The system that some settings come to. */
export interface Choice {
  board: Board | undefined;
  accelerator: string;
  systemConfig: string;
  memoryMode: string;
  /** What applies when the user sets no budget. */
  presetBudget: number | undefined;
}

const DEFAULT_ACCELERATOR = "ethos-u55-256";

export function systemOptions(settings: Settings): SystemOptions {
  const { board, systemConfig, memoryMode, arenaCacheSize, config } = settings;
  // The menu shows the default, so the core need not warn that none was chosen.
  const accelerator = settings.accelerator ?? (board ? undefined : DEFAULT_ACCELERATOR);
  return { board, accelerator, systemConfig, memoryMode, arenaCacheSize, configs: config && [config] };
}

export function compileOptions(settings: Settings, name: string): CompileOptions {
  const { optimise, exact, outputFormat } = settings;
  return { ...systemOptions(settings), name, optimise, exact, outputFormat };
}

export function resolve(settings: Settings, catalogue: Catalogue): Choice {
  const board = catalogue.boards.find(({ name }) => name === settings.board);
  const accelerator = settings.accelerator ?? board?.accelerator ?? DEFAULT_ACCELERATOR;
  const defaults = catalogue.accelerators.find(({ name }) => name === accelerator) ?? catalogue.accelerators[0];
  const memoryMode = settings.memoryMode ?? board?.memoryMode ?? defaults.defaultMemoryMode;
  const modeBudget = catalogue.memoryModes.find(({ name }) => name === memoryMode)?.arenaCacheSize;
  return {
    board,
    accelerator,
    systemConfig: settings.systemConfig ?? board?.systemConfig ?? defaults.defaultSystemConfig,
    memoryMode,
    presetBudget: board?.arenaCacheSize ?? modeBudget ?? undefined,
  };
}

export function systemConfigsFor(catalogue: Catalogue, accelerator: string): string[] {
  return catalogue.combinations
    .filter((entry) => entry.accelerator === accelerator && entry.memoryModes.length > 0)
    .map((entry) => entry.systemConfig);
}

export function memoryModesFor(catalogue: Catalogue, accelerator: string, systemConfig: string): string[] {
  const entry = catalogue.combinations.find((c) => c.accelerator === accelerator && c.systemConfig === systemConfig);
  return entry?.memoryModes ?? [];
}

export function withBoard(settings: Settings, board: string | undefined): Settings {
  const { optimise, exact, outputFormat, config } = settings;
  return { board, optimise, exact, outputFormat, config };
}

/** Changes part of the system, and replaces whatever can't work with that. Other hardware is no longer the board. */
export function withSystem(
  settings: Settings,
  catalogue: Catalogue,
  change: Pick<Settings, "accelerator" | "systemConfig" | "memoryMode">,
): Settings {
  const wanted = { ...resolve(settings, catalogue), ...change };
  const { accelerator, board } = wanted;
  const defaults = resolve({ accelerator }, catalogue);
  const pick = (offered: string[], ...names: string[]) => names.find((name) => offered.includes(name)) ?? offered[0];
  const systemConfig = pick(systemConfigsFor(catalogue, accelerator), wanted.systemConfig, defaults.systemConfig);
  const modes = memoryModesFor(catalogue, accelerator, systemConfig);
  const sameSystem = systemConfig === wanted.systemConfig;
  const memoryMode = sameSystem
    ? pick(modes, wanted.memoryMode, defaults.memoryMode)
    : pick(modes, defaults.memoryMode);
  const sameBoard = board?.accelerator === accelerator && board.systemConfig === systemConfig;
  return { ...settings, board: sameBoard ? board.name : undefined, accelerator, systemConfig, memoryMode };
}

/** Takes or drops an INI file. `catalogue` is the one that goes with it. The file's own sections are preferred. */
export function withConfig(settings: Settings, catalogue: Catalogue, config: ConfigFile | undefined): Settings {
  const own = (sections: { name: string; builtIn: boolean }[], current: string, offered: string[]) => {
    const names = sections.filter(({ name, builtIn }) => !builtIn && offered.includes(name)).map(({ name }) => name);
    return names.includes(current) ? current : (names.at(0) ?? current);
  };
  const now = resolve(settings, catalogue);
  const systemConfig = own(catalogue.systemConfigs, now.systemConfig, systemConfigsFor(catalogue, now.accelerator));
  const modes = memoryModesFor(catalogue, now.accelerator, systemConfig);
  const memoryMode = own(catalogue.memoryModes, now.memoryMode, modes);
  return withSystem({ ...settings, config }, catalogue, { systemConfig, memoryMode });
}
