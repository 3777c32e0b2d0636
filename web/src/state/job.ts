import type { Failure, Progress } from "lateen";
import type { JobContext } from "../worker/client.ts";
import { asFailure } from "../worker/failure.ts";

/** One kind of background work, and how its latest run stands. Starting again abandons the run before. */
export class Job<T> {
  /** Outlives the start of the next run, so that the page does not flash empty. */
  value: T | undefined;
  failure: Failure | undefined;
  /** Set while it runs. */
  progress: Progress | undefined;
  cancelled = false;
  #controller = new AbortController();
  readonly #changed: () => void;

  constructor(changed: () => void) {
    this.#changed = changed;
  }

  get running(): boolean {
    return this.progress !== undefined;
  }

  get isUnstarted(): boolean {
    return !this.running && this.value === undefined && !this.failure;
  }

  /** Gives false if the run was abandoned. */
  async start(stage: string, work: (context: JobContext) => Promise<T>): Promise<boolean> {
    this.#set({ value: this.value, progress: { stage, fraction: 0 } });
    const { signal } = this.#controller;
    const onProgress = (progress: Progress) => {
      this.progress = progress;
      this.#changed();
    };
    const end = await work({ signal, onProgress }).then(
      (value) => ({ value }),
      (error: unknown) => ({ failure: asFailure(error) }),
    );
    if (signal.aborted) return false;
    this.#set(end);
    return true;
  }

  cancel(): void {
    this.#set({ cancelled: true });
  }

  reset(): void {
    this.#set({});
  }

  #set(state: { value?: T; failure?: Failure; progress?: Progress; cancelled?: boolean }): void {
    this.#controller.abort();
    this.#controller = new AbortController();
    this.value = state.value;
    this.failure = state.failure;
    this.progress = state.progress;
    this.cancelled = state.cancelled ?? false;
    this.#changed();
  }
}
