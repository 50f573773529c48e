// Where the answers go.

/** @import { Host, Settings } from "./types.js" */

const HOST_TIMEOUT_MS = 30_000;

/**
 * @param {string} url
 * @param {string} method
 * @param {object} [body] Sent as a form if it is `URLSearchParams`, and otherwise as JSON.
 */
async function request(url, method, body) {
  const [isJson, timeout] = [body && !(body instanceof URLSearchParams), new AbortController()];
  setTimeout(() => timeout.abort(), HOST_TIMEOUT_MS);
  return fetch(url, {
    method,
    headers: isJson ? { "Content-Type": "application/json" } : {},
    body: isJson ? JSON.stringify(body) : /** @type {URLSearchParams | undefined} */ (body),
    // After most redirects, such as to a login page, the data are gone and the reply still says OK.
    redirect: "error",
    signal: timeout.signal,
  });
}

/** @type {(url: string) => Host} */
const ownServer = (url) => ({
  takesAnyRun: true,
  save: async (filename, filedata) => (await request(url, "POST", { filename, filedata })).ok,
});

/** @type {(experimentID: string | null) => Host} */
const dataPipe = (experimentID) => ({
  takesAnyRun: true,
  async save(filename, data) {
    const reply = await request("https://pipe.jspsych.org/api/data/", "POST", {
      experimentID,
      filename,
      data,
    });
    // A file's name is its own, so one that exists has arrived before.
    return reply.ok || (await reply.json()).error === "OSF_FILE_EXISTS";
  },
});

/** @returns {Promise<Host>} */
async function jatosServer() {
  const jatos = Reflect.get(window, "jatos");
  await new Promise((resolve) => jatos.onLoad(resolve));
  return {
    link: new URLSearchParams(jatos.urlQueryParameters),
    savesAtBreaks: true,
    async save(_, csv, isLast) {
      await jatos.submitResultData(csv);
      if (isLast) await (jatos.endStudyWithoutRedirect ?? jatos.endStudyAjax)(true);
      return true;
    },
  };
}

/** @returns {Promise<Host | undefined>} */
async function pavlovia() {
  const { experiment, pavlovia: server } = await (await request("config.json", "GET")).json();
  const path = `api/v2/experiments/${encodeURIComponent(experiment.fullpath)}/sessions`;
  const sessions = `${server?.URL ?? "https://pavlovia.org"}/${path}`;
  const pilotToken = new URLSearchParams(location.search).get("__pilotToken");
  const opened = await request(sessions, "POST", new URLSearchParams(pilotToken ? { pilotToken } : {}));
  const session = await opened.json();
  if (!session.token)
    throw new Error("Pavlovia opened no session. Check the study's status and its credits.");
  // Pavlovia stores nothing of a pilot run.
  if (pilotToken || session.experiment.status2 !== "RUNNING") return undefined;
  return {
    async save(key, value) {
      const own = `${sessions}/${session.token}`;
      const { ok } = await request(`${own}/results`, "POST", new URLSearchParams({ key, value }));
      if (ok) await request(own, "DELETE", new URLSearchParams({ isCompleted: "true" })).catch(() => {});
      return ok;
    },
  };
}

/**
 * Gives nothing if the answers stay on this computer.
 * @param {Settings} settings
 * @param {Promise<unknown>} finished Settles at jsPsych's `on_finish`.
 * @returns {Promise<Host | undefined>}
 */
export async function connect({ host, data_url, experiment_id }, finished) {
  if (data_url) return ownServer(data_url);
  if (host === "datapipe") return dataPipe(experiment_id);
  if (host === "jatos") return jatosServer();
  if (host === "pavlovia") return pavlovia();
  // Cognition takes each trial from jsPsych, and holds `on_finish` back until it has them all.
  if (host === "cognition") return { save: () => finished.then(() => true) };
  return undefined;
}
