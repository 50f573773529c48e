// The display shows the pixels that are analysed, for the time that is set.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { test } from "node:test";
import { PNG } from "pngjs";
import { launch } from "./support/browser.js";
import { Lab } from "./support/lab.js";
import { crop, next, screenshot, takePart, visit } from "./support/participant.js";
import { serve, setRun, trials, writeImage } from "./support/served.js";

const SIZE = [75, 62];
const FRAME_MS = 1000 / 60;

function enlarged(picture, zoom) {
  const larger = new PNG({ width: picture.width * zoom, height: picture.height * zoom });
  for (let pixel = 0; pixel < larger.width * larger.height; pixel++) {
    const [x, y] = [pixel % larger.width, pixel / larger.width].map((at) => Math.floor(at / zoom));
    picture.data.copy(larger.data, 4 * pixel, 4 * (y * picture.width + x), 4 * (y * picture.width + x + 1));
  }
  return larger;
}

function exported(lab) {
  lab.run("export s --to images --out shown");
  const names = readdirSync(lab.path("shown"), { recursive: true }).filter((name) => name.endsWith(".png"));
  return names.sort().map((name) => PNG.sync.read(readFileSync(lab.path(`shown/${name}`))));
}

// Emulated scale factors do not resample as real ones do, so each gets a browser of its own.
for (const scale of [1, 1.25, 1.5, 2]) {
  test(`screenshots equal the stimuli at a scale factor of ${scale}`, async (t) => {
    const browser = await launch([`--force-device-scale-factor=${scale}`, "--window-size=1200,1000"]);
    for (const kind of ["categories", "two-image --noise white --colour --shared"]) {
      await t.test(kind, async (t) => {
        const lab = new Lab(t);
        writeImage(lab, "base.png", SIZE, (x, y) => [60 + x, 70 + 2 * y, 190 - x]);
        lab.run(`new ${kind.replace(/ |$/, " s ").trim()} --base base.png --trials 4 --seed 1`);
        setRun(lab, "fixation_ms = 0");
        const page = await visit(t, browser, `${(await serve(t, lab)).url}?participant=p`, {
          viewport: null,
        });
        const session = await page.context().newCDPSession(page);
        const { windowId } = await session.send("Browser.getWindowForTarget");
        await next(page);
        await page.keyboard.press("Space");
        const seen = [];
        for (let trial = 1; trial <= 4; trial++) {
          // Odd and even sizes put the middle of the window on and between pixels.
          const bounds = { width: 600 + 5 * trial, height: 520 + 3 * trial };
          const was = await page.evaluate(() => innerWidth);
          await session.send("Browser.setWindowBounds", { windowId, bounds });
          await page.waitForFunction((was) => innerWidth !== was, was);
          await page.evaluate(() => new Promise(requestAnimationFrame));
          const { places } = await next(page, trial - 1);
          const picture = await screenshot(page);
          seen.push(...places.map((place) => crop(picture, place)));
          await page.keyboard.press("f");
        }
        await next(page, 4);

        const zoom = Math.floor(scale);
        assert.deepEqual(
          new Set(trials(lab).map((row) => `${row.pixel_ratio} ${row.zoom}`)),
          new Set([`${scale} ${zoom}`]),
        );
        const stimuli = exported(lab).map((picture) => enlarged(picture, zoom));
        const matches = seen.map((image) => stimuli.findIndex(({ data }) => data.equals(image.data)));
        // A two-image study's files are in the order of the stimuli, not of the trials.
        assert.deepEqual(kind === "categories" ? matches : matches.sort(), [...stimuli.keys()]);
      });
    }
    await browser.close();
  });
}

test("the Gabors of Gold et al. are shown for 500 ms, and a beep tells right from wrong", async (t) => {
  const TRIALS = 12;
  const lab = new Lab(t);
  lab.run(`new gold2006-gabors s --trials ${TRIALS} --seed 1`);
  lab.edit("s", "fixation_ms = 500", "fixation_ms = 100");
  const browser = await launch();
  const page = await visit(t, browser, `${(await serve(t, lab)).url}?participant=p`);
  t.after(() => browser.close());
  await next(page);
  await page.evaluate(() => {
    const start = OscillatorNode.prototype.start;
    [window.beeps, window.samples] = [[], []];
    OscillatorNode.prototype.start = function (when) {
      window.beeps.push(this.frequency.value);
      start.call(this, when);
    };
    // After every frame, whether it had noise. This does not rely on the page's own account.
    const [context, { port1, port2 }] = [
      document.querySelector("canvas").getContext("2d"),
      new MessageChannel(),
    ];
    port1.onmessage = ({ data: time }) => {
      const row = context.getImageData(20, 40, 8, 1).data;
      window.samples.push([time, row.some((level, index) => level !== row[index % 4])]);
    };
    const sample = (time) => (port2.postMessage(time), requestAnimationFrame(sample));
    requestAnimationFrame(sample);
  });
  // Answers come at once, and must not cut the stimulus short.
  await takePart(page);

  const [stored, { beeps, samples }] = [
    trials(lab),
    await page.evaluate(() => ({ beeps: window.beeps, samples: window.samples })),
  ];
  assert.deepEqual(
    beeps,
    stored.map(({ correct }) => (correct === "1" ? 1000 : 300)),
  );
  const changes = [...samples.keys()].filter(
    (frame) => frame > 0 && samples[frame][1] !== samples[frame - 1][1],
  );
  assert.equal(changes.length, 2 * TRIALS);
  const durations = stored.map((row, trial) => {
    const [on, off] = changes.slice(2 * trial);
    const [duration, lastFrame] = [on, off - 1].map((frame) => samples[off][0] - samples[frame][0]);
    // A busy machine drops frames, and then one frame is longer.
    assert.ok(duration > 500 - FRAME_MS && duration < 500 + lastFrame, `${duration} ms`);
    assert.ok(Math.abs(row.shown_ms - duration) < 0.2, `${row.shown_ms} ms were recorded for ${duration}`);
    return Math.round(duration);
  });
  t.diagnostic(`${durations.join(", ")} ms`);
  assert.ok(durations.filter((duration) => Math.abs(duration - 500) <= FRAME_MS + 1).length > TRIALS / 2);
});
