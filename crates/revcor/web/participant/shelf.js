// What the browser keeps through a crash: each participant's key, and the letters that the server has not
// acknowledged. It is IndexedDB, which says when a write has reached the disk. `localStorage` does not.

/** @import { Letter } from "./types.js" */

/**
 * @template T
 * @param {IDBRequest<T>} request
 * @returns {Promise<T>}
 */
function outcome(request) {
  return new Promise((resolve, reject) => {
    const { transaction } = request;
    if (transaction) {
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = () => reject(transaction.error);
    } else {
      request.onsuccess = () => resolve(request.result);
      request.onerror = () => reject(request.error);
    }
  });
}

/** Every method gives `undefined` where the browser refuses to store anything. */
export class Shelf {
  /** @param {IDBDatabase} [database] */
  constructor(database) {
    this.database = database;
  }

  static async open() {
    try {
      const request = indexedDB.open("revcor", 1);
      request.onupgradeneeded = () => {
        request.result.createObjectStore("keys");
        const outbox = request.result.createObjectStore("outbox", { keyPath: "id", autoIncrement: true });
        outbox.createIndex("owner", "owner");
      };
      return new Shelf(await outcome(request));
    } catch {
      return new Shelf();
    }
  }

  /**
   * @template T
   * @param {string} name
   * @param {(store: IDBObjectStore) => IDBRequest<T>} ask
   * @param {IDBTransactionDurability} durability
   */
  async #use(name, ask, durability = "strict") {
    try {
      const store = this.database?.transaction(name, "readwrite", { durability }).objectStore(name);
      return store && (await outcome(ask(store)));
    } catch {
      return undefined;
    }
  }

  /**
   * @param {string[]} whose
   * @returns {Promise<string | undefined>}
   */
  key(whose) {
    return this.#use("keys", (store) => store.get(whose));
  }

  /**
   * @param {string[]} whose
   * @param {string} key
   */
  keepKey(whose, key) {
    return this.#use("keys", (store) => store.put(key, whose));
  }

  /**
   * @param {string} owner
   * @returns {Promise<(Letter & { id: IDBValidKey })[] | undefined>}
   */
  letters(owner) {
    return this.#use("outbox", (store) => store.index("owner").getAll(owner));
  }

  /**
   * @param {string} owner
   * @param {Letter} letter
   */
  keepLetter(owner, letter) {
    return this.#use("outbox", (store) => store.add({ ...letter, owner }));
  }

  /**
   * A removal that a crash undoes only makes the page send the letter again.
   * @param {IDBValidKey} id
   */
  dropLetter(id) {
    return this.#use("outbox", (store) => store.delete(id), "relaxed");
  }
}
