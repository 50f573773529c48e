// The shape of settings.js, for the type checker. This file is not exported.

/**
 * @typedef {{ caption: string, note: string | null, key: string | null, response: string }} Offer
 * @typedef {{ condition: string | null, instructions: string, prompt: string, offers: Offer[] }} Version
 * @typedef {{ name: string, text: string, when?: string, choices: string[], range: number[] | null,
 *   required: boolean }} Question
 * @typedef {{ data_url: string | null, design: string, language: string, texts: Record<string, string>,
 *   identifier: string, parameters: string[], keep: string[], completion_code: string | null,
 *   completion_url: string | null, questions: Question[], versions: Version[], chooses_image: boolean,
 *   size: number[], zoom: number | null, fullscreen: boolean, background: number, fixation_ms: number,
 *   duration_ms: number | null, break_every: number, folder: string, blank: string | null,
 *   right_answers: (string | null)[], files: string[], lists: number[][][] }} Settings
 */

export {};
