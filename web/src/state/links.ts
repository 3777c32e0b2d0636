// Settings as text. A link's fragment, the saved settings and the element's attributes all use the same names.
import type { Settings } from "./settings.ts";

const VERSION = "1";

const NAMES = {
  board: "board",
  accelerator: "accelerator",
  systemConfig: "system-config",
  memoryMode: "memory-mode",
  arenaCacheSize: "arena-cache-size",
  optimise: "optimise",
  exact: "exact",
  outputFormat: "output-format",
} as const;

export const SETTING_NAMES: readonly string[] = Object.values(NAMES);

export interface Link {
  settings: Settings;
  sample?: string;
}

/** Values pass as they are, even wrong ones, since the core's error says best what is allowed. */
export function readSettings(get: (name: string) => string | null): Settings {
  const entries = Object.entries(NAMES).flatMap(([key, name]): [string, unknown][] => {
    const text = get(name);
    if (key === "exact") return text === null || text === "false" ? [] : [[key, true]];
    if (!text) return [];
    return [[key, key === "arenaCacheSize" && /^\d+$/.test(text) ? Number(text) : text]];
  });
  return Object.fromEntries(entries);
}

export function encodeLink({ settings, sample }: Link): string {
  const fields = new URLSearchParams({ v: VERSION });
  for (const [key, name] of Object.entries(NAMES)) {
    const value = settings[key as keyof typeof NAMES];
    if (value !== undefined && value !== false) fields.set(name, String(value));
  }
  if (sample) fields.set("sample", sample);
  if (settings.config) {
    fields.set("config-name", settings.config.name);
    fields.set("config-text", settings.config.text);
  }
  return fields.toString();
}

/** Gives nothing for text that is not a link of ours, and "newer" for one from a later release. */
export function decodeLink(text: string): Link | "newer" | undefined {
  const fields = new URLSearchParams(text);
  if (!fields.has("v")) return undefined;
  if (fields.get("v") !== VERSION) return "newer";
  const settings = readSettings((name) => fields.get(name));
  const configText = fields.get("config-text");
  if (configText !== null) settings.config = { name: fields.get("config-name") ?? "custom.ini", text: configText };
  return { settings, sample: fields.get("sample") ?? undefined };
}
