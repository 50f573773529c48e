// The shape of settings.js, and of a host, for the type checker. This file is not exported.

/** @import { Question } from "../participant/types.js" */

/**
 * @typedef {{ label: string, note: string | null, key: string | null, response: string }} Offer
 * @typedef {{ condition: string | null, instructions: string, prompt: string, offers: Offer[] }} Version
 * @typedef {{ data_url: string | null, host: string | null, experiment_id: string | null, design: string,
 *   language: string, texts: Record<string, string>, identifier: string, parameters: string[], keep: string[],
 *   completion_code: string | null, completion_url: string | null, declined_url: string | null,
 *   questions: (Question & { when: string })[], versions: Version[], chooses_image: boolean,
 *   size: [number, number], zoom: number | null, fullscreen: boolean, background: number, fixation_ms: number,
 *   duration_ms: number | null, break_every: number, folder: string, blank: string | null,
 *   right_answers: (string | null)[], files: string[], lists: number[][][] }} Settings
 * @typedef {Record<string, string | number>} Row
 */

/**
 * @typedef {object} Host
 * @property {(file: string, csv: string, isLast: boolean) => Promise<boolean>} save Says whether it has them.
 * @property {URLSearchParams} [link] The link that the participant opened, if the page's address is another.
 * @property {boolean} [takesAnyRun] Whether it also takes the file of someone else who broke off here.
 * @property {boolean} [savesAtBreaks] Whether a later file replaces an earlier one.
 */

export {};
