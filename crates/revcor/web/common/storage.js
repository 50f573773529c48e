// Small notes that outlast a reload.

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
