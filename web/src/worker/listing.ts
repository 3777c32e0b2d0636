import type { Inspection, Step } from "lateen";

/** A kernel or a transfer, with its commands as one text. */
export interface ListedStep {
  /** An index of the report's operators, if there is a report. */
  source: number | undefined;
  summary: string;
  cycles: number;
  commands: string;
}

export function listSteps(inspection: Inspection, origins: Step[]): ListedStep[] {
  return inspection.parts.flatMap(({ steps, disassembly }, part) => {
    const ownOrigins = origins.filter((origin) => origin.part === part);
    let line = 0;
    let origin = 0;
    return steps.map(({ endWord, summary, cycles }, index) => {
      // The commands that end the stream go with the last step.
      const end = index === steps.length - 1 ? Infinity : endWord;
      const lines: string[] = [];
      for (; line < disassembly.length && disassembly[line].word < end; line++) {
        lines.push(`${String(disassembly[line].word).padStart(5)}  ${disassembly[line].text}`);
      }
      while (origin < ownOrigins.length && ownOrigins[origin].endWord < endWord) origin++;
      return { source: ownOrigins.at(origin)?.source, summary, cycles, commands: lines.join("\n") };
    });
  });
}
