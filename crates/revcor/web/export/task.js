// An exported task, from consent to the last screen. README.txt says how to run it.

import { make, offerFile, part, sleep } from "../common/dom.js";
import { buildFrame } from "../common/frame.js";
import { namedIn, randomHex, withParticipant } from "../common/link.js";
import { SETTLING_MS, Screens } from "../common/screens.js";
import { Stage, goFullscreen } from "../common/stage.js";
import { anotherTab } from "../common/storage.js";
import { connect } from "./hosts.js";
import { Run, asCell } from "./run.js";
import { runTrial, stacked } from "./trials.js";

/** @import { Host, Settings, Version } from "./types.js" */

/** @type {Settings} */
const settings = Reflect.get(window, "revcorSettings");
const screens = new Screens(settings.texts);

/** @param {Run} run */
const download = (run) => offerFile(run.file, new Blob([run.csv], { type: "text/csv" }));

/**
 * Hands over a run's answers, and says whether a host has them.
 * @param {Host | undefined} host
 * @param {Run} run
 * @param {boolean} isLast
 */
async function save(host, run, isLast) {
  if (host) return host.save(run.file, run.csv, isLast).catch(() => false);
  download(run);
  return false;
}

/** @param {Version} version */
const optionsOf = ({ offers }) => offers.map((offer, response) => ({ ...offer, response }));

/**
 * Finds out who is there, and gives their run. Gives nothing if they do not take part.
 * @param {Host | undefined} host
 */
async function enter(host) {
  const link = host?.link ?? new URLSearchParams(location.search);
  let named = namedIn(link, settings.parameters);
  if (!named && settings.identifier === "link") return screens.end(screens.text("no_identifier"));
  if (!named && settings.identifier === "ask") named = await screens.askIdentifier();
  const kept = Run.kept(settings);
  const unnamed = [...kept].find(([name, run]) => name.startsWith("anon-") && !run.isDone)?.[1];
  const own = named ? kept.get(named) : unnamed && (await screens.askToResume()) && unnamed;
  // Whoever broke off at this computer may not come back.
  for (const run of kept.values()) {
    if (run === own || run.rows.length <= run.handed || (host && !host.takesAnyRun)) continue;
    save(host, run, false).then((isSent) => {
      if (isSent || !host) Object.assign(run, { handed: run.rows.length }).keep();
    });
  }
  if (own) return own;
  if (await screens.askConsent()) {
    // They may have begun in another tab meanwhile.
    const participant = named ?? `anon-${randomHex(6)}`;
    return Run.kept(settings).get(participant) ?? Run.begin(settings, participant, link);
  }
  return screens.end(screens.text("declined"), { url: withParticipant(settings.declined_url, named) });
}

/**
 * @param {Run} run
 * @param {string} when
 */
async function askQuestions(run, when) {
  const open = settings.questions.filter(
    (own) => own.when === when && !Object.hasOwn(run.shared, asCell(own.name)),
  );
  if (open.length > 0) run.note(await screens.ask(open));
}

/**
 * The steps that are left of a run. Each gives the data of one jsPsych trial.
 * @param {Host | undefined} host
 * @param {Run} run
 * @param {Stage} stage
 */
function steps(host, run, stage) {
  const [version, first, total] = [settings.versions[run.version], run.rows.length, run.order.length];
  const pause = (/** @type {string} */ text) => screens.read(text).then(() => sleep(SETTLING_MS));
  const introduce = async () => {
    await askQuestions(run, "before");
    stage.furnish(version.prompt, optionsOf(version));
    screens.onLeave = () => void (settings.fullscreen && goFullscreen());
    await pause(`${first > 0 ? screens.text("welcome_back") : ""}\n\n${version.instructions}`);
    stage.start();
  };
  const trial = (/** @type {number} */ done) => async () => {
    if (done === first) await introduce();
    else if (settings.break_every > 0 && done % settings.break_every === 0) {
      if (host?.savesAtBreaks) save(host, run, false);
      await pause(screens.text("break", { done, total }));
    }
    return { ...(await runTrial(settings, run, { screens, stage })), ...run.shared };
  };
  const close = async () => {
    stage.stop();
    screens.onLeave = () => {};
    await askQuestions(run, "after");
    return run.shared;
  };
  return [...run.order.slice(first).map((_, place) => trial(first + place)), close];
}

/**
 * The code is given only once the host has the answers.
 * @param {Host | undefined} host
 * @param {Run} run
 */
async function finish(host, run) {
  const participant = run.place.split(" ").slice(3).join(" ");
  while (!run.isDone) {
    const isSent = await screens.patiently(save(host, run, true));
    if (isSent) run.finish(true);
    else if (host) {
      const content = [screens.button("download", () => download(run))];
      await screens.read(screens.text("unsent"), { content, yes: "retry" });
    } else {
      const copy = Object.assign(new Run(run.place), run);
      run.finish(false);
      return void screens.show(
        "screen",
        screens.text("downloaded"),
        [],
        [screens.button("download", () => download(copy))],
      );
    }
  }
  const url = withParticipant(settings.completion_url, participant);
  await screens.end(screens.text("finished"), { code: settings.completion_code, url });
}

class StepPlugin {
  static info = { name: "revcor-trial", version: "2", parameters: {}, data: {} };

  /**
   * @param {HTMLElement} _
   * @param {{ step: () => Promise<object> }} trial
   */
  trial(_, { step }) {
    return step();
  }
}

async function runTask() {
  buildFrame(settings);
  /** @type {typeof import("jspsych").initJsPsych | undefined} */
  const start = Reflect.get(window, "initJsPsych");
  if (!start)
    throw new Error("jsPsych could not be loaded. Go online, or put a copy here as README.txt says.");
  let onFinish = () => {};
  const finished = new Promise((resolve) => (onFinish = () => resolve(undefined)));
  const host = await screens.patiently(connect(settings, finished));

  const images = settings.lists[0][0].length;
  const stage = new Stage({ ...settings, images, has_mark: settings.blank !== null }, screens);
  if (settings.blank)
    stage.blank = await screens.patiently(stacked(settings, Array(images).fill(settings.blank)));
  const longest = settings.versions.reduce((a, b) => (b.prompt.length > a.prompt.length ? b : a));
  await stage.tryOut(longest.prompt, optionsOf(longest));
  const run = await enter(host);
  if (!run) return;
  anotherTab(run.place).then(() => {
    screens.halt();
    stage.stop();
    part("screen").hidden = true;
    screens.show("notice", screens.text("another_tab"));
  });
  if (!run.isDone) {
    const display_element = document.body.appendChild(make("div", { hidden: true }));
    const timeline = steps(host, run, stage).map((step) => ({ type: StepPlugin, step }));
    const jsPsych = start({ display_element, on_finish: onFinish });
    await jsPsych.run(/** @type {Parameters<typeof jsPsych.run>[0]} */ (timeline));
  }
  await finish(host, run);
}

runTask().catch((error) => {
  part("screen").hidden = true;
  screens.show("notice", `${screens.text("error")}\n\n${error.message}`);
  throw error;
});
