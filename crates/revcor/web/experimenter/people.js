// The table of participants.

import { make, part } from "../common/dom.js";

/**
 * @typedef {object} Person
 * @property {string} name
 * @property {string | null} condition
 * @property {string} state
 * @property {number} trials
 * @property {number} silent_seconds
 * @property {number} answers_apart
 * @property {{ total: number, accuracy: number | null, median_seconds: number | null, flags: string[] }} conduct
 */

const STATES = ["running", "closing questions", "away", "finished", "failed practice"];

/** @param {number} seconds */
function ago(seconds) {
  if (seconds < 120) return `${Math.max(seconds, 0)} s ago`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min ago`;
  return seconds < 172_800
    ? `${Math.round(seconds / 3600)} h ago`
    : `${Math.round(seconds / 86_400)} days ago`;
}

/** @param {Person} person */
function cells({ name, condition, state, trials, silent_seconds, answers_apart, conduct }) {
  const { total, accuracy, median_seconds, flags } = conduct;
  const apart = answers_apart > 0 ? [`answers kept apart: ${answers_apart}`] : [];
  const progress = make("progress", {
    value: ["finished", "closing questions"].includes(state) ? 1 : trials / total,
  });
  return [
    make("td", {}, make("bdi", {}, name)),
    make("td", { className: "condition" }, condition ?? ""),
    make("td", { className: state === "running" ? state : "" }, state),
    make("td", { className: "trials" }, progress, `${trials} of ${total}`),
    make("td", {}, trials > 0 ? ago(silent_seconds) : "none yet"),
    make("td", { className: "accuracy" }, accuracy === null ? "" : `${Math.round(100 * accuracy)}%`),
    make("td", {}, median_seconds === null ? "" : `${median_seconds.toFixed(2)} s`),
    make("td", { className: "flags" }, [...flags, ...apart].join("; ")),
  ];
}

/** @param {Person[]} people */
function tally(people) {
  const counts = STATES.map((state) => ({
    state,
    count: people.filter((one) => one.state === state).length,
  }));
  const parts = counts.filter(({ count }) => count > 0).map(({ state, count }) => `${count} ${state}`);
  return parts.join(", ") || "nobody yet";
}

/** @type {Map<string, HTMLTableRowElement>} */
const rows = new Map();

/**
 * Those who are running come first, and among equals the latest to join.
 * @param {Person[]} people
 * @param {string[]} conditions
 * @param {(name: string) => void} onNewLink
 */
export function showPeople(people, conditions, onNewLink) {
  const each = conditions.map(
    (name) => ` ${name}: ${tally(people.filter((one) => one.condition === name))}.`,
  );
  part("summary").textContent = `In all: ${tally(people)}.${each.join("")}`;
  document.body.classList.toggle("no-conditions", conditions.length === 0);
  document.body.classList.toggle(
    "no-accuracy",
    people.every(({ conduct }) => conduct.accuracy === null),
  );
  const rank = (/** @type {Person} */ { state }) => STATES.indexOf(state);
  const sorted = [...people].reverse().sort((a, b) => rank(a) - rank(b));
  // Only what has changed is touched, since a new element loses a selection, the focus and a click under way.
  const body = part("people");
  sorted.forEach((person, place) => {
    const fresh = cells(person);
    let row = rows.get(person.name);
    if (!row) {
      const button = make("button", { onclick: () => onNewLink(person.name) }, "New link");
      button.title = "Lets this participant go on in another browser";
      rows.set(person.name, (row = make("tr", {}, ...fresh, make("td", {}, button))));
    }
    for (const [column, cell] of fresh.entries()) {
      if (!cell.isEqualNode(row.cells[column])) row.cells[column].replaceWith(cell);
    }
    if (body.children[place] !== row) body.insertBefore(row, body.children[place] ?? null);
  });
  [...body.children].slice(sorted.length).forEach((row) => row.remove());
}
