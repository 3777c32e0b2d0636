// The standalone app keeps its settings in the address bar and in local storage.
import { decodeLink, encodeLink } from "./links.ts";
import type { Session } from "./session.ts";

const KEY = "lateen-settings";

/** Browsers throw when the user has turned storage off. The settings then last only as long as the link. */
function withStorage<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

export function restore(session: Session): void {
  const link = decodeLink(location.hash.slice(1)) ?? decodeLink(withStorage((storage) => storage.getItem(KEY)) ?? "");
  if (link === "newer") {
    session.notify("These settings come from a newer Lateen, so they were not applied. Reload to update.");
  } else if (link) {
    session.configure(link.settings);
    if (link.sample) session.openSample(link.sample);
  }
}

export function save({ settings, sample }: Session): void {
  withStorage((storage) => storage.setItem(KEY, encodeLink({ settings })));
  history.replaceState(null, "", `#${encodeLink({ settings, sample })}`);
}
