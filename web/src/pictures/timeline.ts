import type { Report } from "lateen";

/**
 * Where each step of a plan lies along an axis from 0 to 1. Every operator gets the same width, which its steps share:
 * otherwise one operator of many small kernels would squeeze all the others into a corner.
 */
export class Timeline {
  readonly #starts = [0];

  constructor({ operatorAtTime }: Pick<Report, "operatorAtTime">) {
    const steps = new Map<number, number>();
    for (const operator of operatorAtTime) steps.set(operator, (steps.get(operator) ?? 0) + 1);
    for (const [time, operator] of operatorAtTime.entries()) {
      this.#starts.push(this.#starts[time] + 1 / (steps.size * (steps.get(operator) ?? 1)));
    }
  }

  startOf(time: number): number {
    return time <= 0 ? 0 : (this.#starts.at(time) ?? 1);
  }

  middleOf(time: number): number {
    return (this.startOf(time) + this.startOf(time + 1)) / 2;
  }

  timeAt(position: number): number {
    return this.#starts.findLastIndex((start) => start <= position);
  }
}
