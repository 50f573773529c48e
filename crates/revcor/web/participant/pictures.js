// Fetches and decodes the images of the coming trials, so that showing one costs nothing.

import { Refusal } from "./server.js";

/** @import { Server } from "./server.js" */
/** @import { Trial } from "./types.js" */

/**
 * @param {Server} server
 * @param {string} path
 */
export async function decode(server, path) {
  return createImageBitmap(await server.fetch(path), { colorSpaceConversion: "none" });
}

export class Pictures {
  /** @type {Map<string, Promise<ImageBitmap | undefined>>} */
  #byTag = new Map();
  /** @type {Promise<unknown>} */
  #last = Promise.resolve();

  /** @param {Server} server */
  constructor(server) {
    this.server = server;
  }

  /**
   * Loads `trials` one after another, and forgets all that are not among them.
   * @param {Trial[]} trials
   */
  prepare(trials) {
    for (const tag of this.#byTag.keys()) {
      if (!trials.some((trial) => trial.tag === tag)) this.#byTag.delete(tag);
    }
    trials.forEach((trial) => this.of(trial));
  }

  /**
   * The trial's images, one below the other. Gives `undefined` for a trial that has been answered elsewhere meanwhile.
   * @param {Trial} trial
   */
  of({ trial, tag }) {
    const load = async () => {
      try {
        return await decode(this.server, `stimulus/${trial}`);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        this.#byTag.delete(tag);
        return undefined;
      }
    };
    let images = this.#byTag.get(tag);
    if (!images) {
      this.#last = images = this.#last.then(load);
      this.#byTag.set(tag, images);
    }
    return images;
  }
}
