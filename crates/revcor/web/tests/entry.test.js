// Joining, coming back and finishing, as real people and real recruiting sites do it.

import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { launch } from "./support/browser.js";
import { Lab } from "./support/lab.js";
import { fill, next, press, takePart, visit } from "./support/participant.js";
import { serve, setRun, start, trials } from "./support/served.js";

const CONSENT = 'text.consent = "Take part?"';

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

describe("a participant", { concurrency: 3 }, () => {
  test("consents by the button alone, and a refusal goes back with their identifier", async (t) => {
    const long = `text.consent = "${"Read this.\\n\\n".repeat(60)}"`;
    const { server } = await start(
      t,
      `${long}\nrecruitment.declined_url = "https://site.test/?id={participant}"`,
    );
    const page = await visit(t, browser, `${server.url}?participant=p%261`);
    await next(page);
    await page.keyboard.press("Space");
    await page.waitForFunction(() => document.querySelector("#screen").scrollTop > 0);
    await page.route("https://site.test/**", (route) => route.fulfill({ body: "Back" }));
    await press(page, "I do not agree");
    await press(page, "Return");
    await page.waitForURL("https://site.test/?id=p%261");
  });

  test("may agree in two tabs", async (t) => {
    const { server } = await start(t, CONSENT);
    const first = await visit(t, browser, `${server.url}?participant=p`);
    const second = await first.context().newPage();
    await second.goto(`${server.url}?participant=p`);
    await next(second);
    await press(first, "I agree");
    await takePart(first, { until: 1 });
    await next(first, 1);
    await press(second, "I agree");
    await second.getByText("Welcome back").waitFor();
    await second.goto(`${server.url}?participant=p`);
    assert.deepEqual([...(await takePart(second)).given.keys()], [2, 3, 4]);
  });

  test("gets the code after closing questions that were edited meanwhile", async (t) => {
    const run = `recruitment.completion_code = "C42"\n[[run.question]]\nname = "age"\ntext = "Age?"\nrange = [1, 99]\n`;
    const { lab, server } = await start(t, run);
    const page = await visit(t, browser, `${server.url}?participant=p`);
    await takePart(page, { until: 4 });
    await fill(page, "Age?", "12");
    const own = await visit(t, browser, server.experimenter);
    await own.getByRole("cell", { name: "closing questions" }).waitFor();
    await server.kill();
    lab.edit(
      "s",
      "range = [1, 99]",
      'range = [18, 99]\n[[run.question]]\nname = "focus"\ntext = "Did you **focus**?"',
    );
    await serve(t, lab, `--port ${server.port}`);
    await press(page, "Continue");
    await fill(page, "Did you focus?", "yes");
    assert.equal(await page.locator("legend strong").innerText(), "focus");
    await fill(page, "Age?", "21");
    await press(page, "Continue");
    await page.getByText("C42").waitFor();
    assert.deepEqual([trials(lab)[0].age, trials(lab)[0].focus], ["21", "yes"]);
  });

  test("without an identifier is not given the last person's session", async (t) => {
    const { lab, server } = await start(t, 'recruitment.identifier = "random"');
    const page = await visit(t, browser, `${server.url}?participant=%SURVEY_CODE%`);
    await takePart(page);
    await page.goto(server.url);
    await takePart(page, { until: 1 });
    await next(page, 1);
    await page.goto(`${server.url}?PROLIFIC_PID={{%PROLIFIC_PID%}}`);
    await press(page, "No, I am new");
    await takePart(page, { until: 2 });
    await next(page, 2);
    await page.goto(server.url);
    await press(page, "Yes, go on");
    assert.deepEqual([...(await takePart(page)).given.keys()], [3, 4]);
    const names = trials(lab).map(({ participant }) => participant);
    assert.deepEqual(
      [names.length, new Set(names).size, names.every((name) => /^anon-/.test(name))],
      [9, 3, true],
    );
  });

  test("is told that the study is full before consent", async (t) => {
    const { server } = await start(t, `${CONSENT}\nrecruitment.max_participants = 0`);
    await (await visit(t, browser, `${server.url}?participant=p`)).getByText("The study is full").waitFor();
  });

  test("reads the usual question for an empty one, bold text, and arrows for keys", async (t) => {
    const conditions = 'condition = [{ name = "a" }, { name = "b", prompt = "Who is **older**?" }]';
    const run = `keys = ["left", "right"]\ntext.prompt = ""\nrecruitment.condition_from_link = true\n${conditions}`;
    const { server } = await start(t, run);
    const page = await visit(t, browser, `${server.url}?participant=p&condition=a`);
    assert.match((await next(page)).text, /Which picture fits better\?\s+←: left\s+→: right/);
    await page.goto(`${server.url}?participant=q&condition=b`);
    await press(page, "Continue");
    await next(page);
    assert.equal(await page.locator("#question strong").innerText(), "older");
  });

  test("never sees a blank page, in an older browser or without the server", async (t) => {
    const { server } = await start(t, "");
    const page = await visit(t, browser);
    await page.addInitScript(() => delete AbortSignal.timeout);
    await page.route("**/api/study", (route) => route.abort());
    await page.goto(`${server.url}?participant=p`);
    await page.getByText("The study is loading").waitFor();
    await page.unroute("**/api/study");
    assert.equal((await takePart(page)).given.size, 4);
  });

  test("who reloads a timed trial has that recorded, and a sitting's end has no button", async (t) => {
    const { lab, server } = await start(t, "sitting_trials = 2\n[display]\nduration_ms = 50");
    const page = await visit(t, browser, `${server.url}?participant=p`);
    await takePart(page, { until: 1 });
    await next(page, 1);
    await page.reload();
    await takePart(page, { until: 2 });
    const { text, isLast } = await next(page, 2);
    assert.ok(isLast && text.includes("This sitting is over"));
    assert.deepEqual(
      trials(lab).map(({ showings }) => showings),
      ["1", "2"],
    );
  });

  test("hears beeps with an iPhone's silent switch on", async (t) => {
    const lab = new Lab(t);
    lab.run("new features s --trials 2");
    setRun(lab, 'practice_feedback = "beeps"');
    lab.edit("s", "[task]", "[task]\npractice = 2");
    const { url } = await serve(t, lab);
    const page = await visit(t, browser, `${url}?participant=p`, { viewport: { width: 500, height: 500 } });
    await page.evaluate(() => (navigator.audioSession = { type: "auto" }));
    await takePart(page, { until: 1 });
    assert.equal(await page.evaluate(() => navigator.audioSession.type), "playback");
  });
});
