// No fault of the browser or the network loses or doubles an answer.

import assert from "node:assert/strict";
import { once } from "node:events";
import { after, before, describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";
import { launch, launchOptions } from "./support/browser.js";
import { Lab } from "./support/lab.js";
import { next, takePart, visit } from "./support/participant.js";
import { serve, setRun, trials } from "./support/served.js";

const TRIALS = 16;

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

// Ten trials are offered ahead, since no answer can change them.
async function start(t) {
  const lab = new Lab(t);
  lab.run(`new features s --trials ${TRIALS} --seed 1`);
  lab.edit("s", /rule = "weighted".*\ntarget = 0.75\nstart = 2\nmax = 2.5/, 'rule = "fixed"\nstart = 2');
  lab.edit("s", "side = 256", "side = 32");
  setRun(lab, "fixation_ms = 0\nrecruitment.completion_code = 'DONE42'");
  const server = await serve(t, lab);
  return { lab, server, link: `${server.url}?participant=p` };
}

// Every trial was answered in exactly one of the `visits`, and is stored once with that answer.
async function assertWhole(lab, server, ...visits) {
  const given = visits
    .flatMap(({ given }) => [...given])
    .map(([trial, place]) => `${trial} ${["bowl", "arch"][place]}`);
  assert.equal(given.length, TRIALS);
  assert.deepEqual(
    trials(lab).map(({ trial, response }) => `${trial} ${response}`),
    given,
  );
  const [address, token] = server.experimenter.split("#token=");
  const status = await fetch(`${address}api/status`, { headers: { Authorization: `Bearer ${token}` } });
  assert.equal((await status.json()).participants[0].answers_apart, 0);
}

const cutSync = (context) => context.route("**/api/sync", (route) => route.abort());

// Answers up to trial 3 in peace, and up to 7 with no word from the server.
async function answerUnheard(page) {
  const first = await takePart(page, { until: 3 });
  await next(page, 3);
  await cutSync(page.context());
  const second = await takePart(page, { until: 7 });
  await next(page, 7);
  return [first, second];
}

describe("faults", { concurrency: 3 }, () => {
  test("the network is away for a minute", async (t) => {
    const { lab, server, link } = await start(t);
    const page = await visit(t, browser, link);
    const first = await takePart(page, { until: 2 });
    await next(page, 2);
    await page.context().setOffline(true);
    const rest = takePart(page);
    await page.getByText("Waiting for the connection").waitFor();
    await sleep(60_000);
    assert.ok(trials(lab).length <= 2);
    await page.context().setOffline(false);
    await assertWhole(lab, server, first, await rest);
  });

  test("replies are lost after the commit, even that to joining", async (t) => {
    const { lab, server, link } = await start(t);
    const page = await visit(t, browser);
    let count = 0;
    await page.route(/api\/(join|sync)/, async (route) => {
      const isLost = count++ % 2 === 0;
      const response = await route.fetch();
      await (isLost ? route.abort() : route.fulfill({ response }));
    });
    await page.goto(link);
    await assertWhole(lab, server, await takePart(page));
  });

  test("the page is reloaded with answers unsent", async (t) => {
    const { lab, server, link } = await start(t);
    const page = await visit(t, browser, link);
    const earlier = await answerUnheard(page);
    await page.goto(link);
    await page.context().unrouteAll();
    const rest = await takePart(page);
    assert.match(rest.texts[0], /Welcome back/);
    await assertWhole(lab, server, ...earlier, rest);
  });

  test("the browser is killed with answers unsent", async (t) => {
    const { lab, server, link } = await start(t);
    const open = async () => {
      const context = await chromium.launchPersistentContext(lab.path("profile"), launchOptions());
      await context.pages()[0].goto(link);
      return context;
    };
    const doomed = await open();
    const earlier = await answerUnheard(doomed.pages()[0]);
    const { processInfo } = await (
      await doomed.browser().newBrowserCDPSession()
    ).send("SystemInfo.getProcessInfo");
    const closed = once(doomed, "close");
    processInfo.reverse().forEach(({ id }) => process.kill(id, "SIGKILL"));
    await closed;
    assert.ok(trials(lab).length <= 3);

    const revived = await open();
    const rest = await takePart(revived.pages()[0]).finally(() => revived.close());
    await assertWhole(lab, server, ...earlier, rest);
  });

  test("a second tab takes over from the first", async (t) => {
    const { lab, server, link } = await start(t);
    const first = await visit(t, browser, link);
    const earlier = await answerUnheard(first);
    const second = await first.context().newPage();
    await second.goto(link);
    await first.getByText("opened in another tab").waitFor();
    await first.keyboard.press("j");
    await first.context().unrouteAll();
    await assertWhole(lab, server, ...earlier, await takePart(second));
  });

  test("the server is killed and started again", async (t) => {
    const { lab, server, link } = await start(t);
    const page = await visit(t, browser, link);
    const first = await takePart(page, { until: 4 });
    await next(page, 4);
    await server.kill();
    const rest = takePart(page);
    await page.getByText("Waiting for the connection").waitFor();
    await assertWhole(lab, await serve(t, lab, `--port ${server.port}`), first, await rest);
  });

  test("the server stays away: there is no code, but a file to import", async (t) => {
    const { lab, server, link } = await start(t);
    const page = await visit(t, browser, link);
    const first = await takePart(page, { until: 11 });
    await next(page, 11);
    await page.waitForFunction(
      (last) => performance.getEntriesByName(`${origin}/api/stimulus/${last}`).length,
      TRIALS,
    );
    await server.kill();
    const rest = await takePart(page, { until: TRIALS });
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.getByText("Save my answers").click(),
    ]);
    assert.doesNotMatch(await page.content(), /DONE42/);
    await download.saveAs(lab.path("sent.json"));
    assert.ok(!lab.read("sent.json").includes(new URL(page.url()).hash.slice("#key=".length)));
    assert.match(lab.run("import responses s sent.json"), /They have finished/);

    const again = await serve(t, lab, `--port ${server.port}`);
    await page.getByText("DONE42").waitFor();
    await assertWhole(lab, again, first, rest);
  });

  test("a browser that stores nothing waits for each receipt, and resumes by its address", async (t) => {
    const { lab, server, link } = await start(t);
    const page = await visit(t, browser);
    await page.addInitScript(() => Object.defineProperty(window, "indexedDB", { value: undefined }));
    await page.goto(link);
    const first = await takePart(page, { until: 3 });
    await next(page, 3);
    await cutSync(page.context());
    const second = await takePart(page, { until: 4 });
    await page.getByText("Waiting for the connection").waitFor();
    await page.context().unrouteAll();
    await next(page, 4);
    await page.reload();
    await assertWhole(lab, server, first, second, await takePart(page));
  });
});
