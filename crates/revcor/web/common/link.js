// The participant's identifier in the links that lead to a study and away from it.

/** What a recruiting site leaves in a link when it fills nothing in, such as `{{%PROLIFIC_PID%}}`. */
const PLACEHOLDER = /[{}]|^%.*%$|^\[.*\]$|^<\w+>$|^(undefined|null)$/i;

/**
 * @param {URLSearchParams} link
 * @param {string[]} parameters The parts that may name the participant.
 */
export function namedIn(link, parameters) {
  return parameters.map((name) => link.get(name)?.trim()).find((name) => name && !PLACEHOLDER.test(name));
}

/**
 * @param {string | null} url
 * @param {string} [participant]
 */
export const withParticipant = (url, participant = "") =>
  url?.replaceAll("{participant}", encodeURIComponent(participant));

/** @param {number} bytes */
export function randomHex(bytes) {
  const values = crypto.getRandomValues(new Uint8Array(bytes));
  return Array.from(values, (value) => value.toString(16).padStart(2, "0")).join("");
}
