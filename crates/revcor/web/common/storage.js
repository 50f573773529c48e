// What a page learns of its earlier loads, and of other tabs.

/**
 * Gives nothing where storage is full or forbidden. A study runs without it.
 * @template T
 * @param {(storage: Storage) => T} use
 */
export function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

/**
 * Counts a showing of a trial, so that one that a reload repeats is known.
 * @param {string} trial Unique to it and to its participant.
 */
export function countShowing(trial) {
  const name = `revcor showing ${trial}`;
  const showings = Number(withStorage((storage) => storage.getItem(name))) + 1;
  withStorage((storage) => storage.setItem(name, String(showings)));
  return { showings, forget: () => withStorage((storage) => storage.removeItem(name)) };
}

/**
 * Settles once the same participant opens another tab, which then takes over.
 * @param {string} owner
 * @returns {Promise<void>}
 */
export function anotherTab(owner) {
  const channel = new BroadcastChannel(`revcor ${owner}`);
  channel.postMessage("opened");
  return new Promise((resolve) => (channel.onmessage = () => resolve()));
}
