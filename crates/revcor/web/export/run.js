// One participant's run of an exported task. The browser keeps it, so a reload goes on where it stopped.

import { randomHex } from "../common/link.js";
import { withStorage } from "../common/storage.js";

/** @import { Row, Settings } from "./types.js" */

/**
 * An apostrophe keeps a spreadsheet from running the text.
 * @param {string} text
 */
export const asCell = (text) =>
  /^\s*[=+\-@]/.test(text) && !Number.isFinite(Number(text)) ? `'${text}` : text;

/** @param {number} count */
const drawBelow = (count) => Math.floor(Math.random() * count);

export class Run {
  id = randomHex(5);
  /** Places in the settings' `versions` and `lists`, and those of the list's trials in this run's order. */
  version = 0;
  list = 0;
  /** @type {number[]} */
  order = [];
  /** @type {Row} The columns of every row: the participant, the condition, the link and the replies. */
  shared = {};
  /** @type {Row[]} */
  rows = [];
  /** How many rows have been handed over before the end. */
  handed = 0;
  isDone = false;

  /** @param {string} place Its name in the storage. */
  constructor(place) {
    this.place = place;
  }

  /**
   * @param {Settings} settings
   * @param {string} participant
   * @param {URLSearchParams} link
   */
  static begin({ design, versions, lists, keep }, participant, link) {
    const run = new Run(`revcor run ${design} ${participant}`);
    const asked = versions.filter(({ condition }) => condition === link.get("condition"));
    const open = asked.length > 0 ? asked : versions;
    const version = open[drawBelow(open.length)];
    [run.version, run.list] = [versions.indexOf(version), drawBelow(lists.length)];
    lists[run.list].forEach((_, trial) => run.order.splice(drawBelow(trial + 1), 0, trial));
    run.note({ participant, revcor_design: design });
    if (version.condition !== null) run.note({ condition: version.condition });
    run.note(Object.fromEntries([...link].filter(([name]) => keep.includes(name))));
    return run;
  }

  /**
   * The runs of this design that the browser has, by their participants.
   * @param {Settings} settings
   */
  static kept({ design }) {
    const prefix = `revcor run ${design} `;
    const own = (withStorage(Object.entries) ?? []).filter(([place]) => place.startsWith(prefix));
    /** @type {(place: string, json: string) => Run} */
    const read = (place, json) => Object.assign(new Run(place), JSON.parse(json));
    return new Map(own.map(([place, json]) => [place.slice(prefix.length), read(place, json)]));
  }

  /** @param {Record<string, string>} columns */
  note(columns) {
    for (const [name, text] of Object.entries(columns)) this.shared[asCell(name)] = asCell(text);
    this.keep();
  }

  keep() {
    withStorage((storage) => storage.setItem(this.place, JSON.stringify(this)));
  }

  /**
   * Drops the answers, once they are safe elsewhere.
   * @param {boolean} isRemembered Whether a reload is to show the last screen again, and not a new run.
   */
  finish(isRemembered) {
    Object.assign(this, { isDone: true, rows: [], order: [], shared: {} });
    if (isRemembered) this.keep();
    else withStorage((storage) => storage.removeItem(this.place));
  }

  /** It changes with the content, since a host may take each name only once. */
  get file() {
    return `revcor-${this.id}-${this.rows.length}-${Object.keys(this.shared).length}.csv`;
  }

  get csv() {
    const rows = this.rows.map((row) => ({ ...row, ...this.shared }));
    const names = Object.keys(rows[0] ?? {});
    const quoted = (/** @type {unknown} */ cell) => `"${String(cell ?? "").replaceAll('"', '""')}"`;
    const lines = [names, ...rows.map((row) => names.map((name) => row[name]))];
    return lines.map((cells) => `${cells.map(quoted).join(",")}\r\n`).join("");
  }
}
