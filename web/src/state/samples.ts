import { LateenError } from "lateen/compiler";
import manifest from "../../../build/samples/samples.json";

const urls = import.meta.glob<string>("./*.tflite", {
  base: "../../../build/samples",
  query: "?url",
  import: "default",
  eager: true,
});

export const SAMPLES = manifest.map(({ file, title, description }) => ({
  name: file.replace(".tflite", ""),
  title,
  description,
  url: urls[`./${file}`],
}));

export function findSample(name: string): (typeof SAMPLES)[number] {
  const sample = SAMPLES.find((entry) => entry.name === name);
  if (sample) return sample;
  const message = `There is no sample '${name}'. Choose one of ${SAMPLES.map((entry) => entry.name).join(", ")}.`;
  throw new LateenError({ kind: "input", message });
}
