// The exported task online, against stand-ins for its hosts. docs/export.md says what each was built from.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { after, before, describe, test } from "node:test";
import { inflateRawSync } from "node:zlib";
import { launch } from "./support/browser.js";
import { Lab } from "./support/lab.js";
import { next, press, takePart, visit } from "./support/participant.js";
import { setRun, trials } from "./support/served.js";

const JSPSYCH = path.join(import.meta.dirname, "../node_modules/jspsych/dist/index.browser.js");
const SITE = "https://host.test";
const RUN = `fixation_ms = 0
break_every = 2
condition = [${[..."abcdefgh"].map((name) => `{ name = "${name}", prompt = "Question ${name}" }`)}]
recruitment = { identifier = "link", completion_code = "C42" }`;

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

function exported(t, options) {
  const lab = new Lab(t);
  lab.run("new two-image s --size 48x48 --trials 4 --seed 1");
  setRun(lab, RUN);
  lab.run(`export s --to jspsych --out task ${options}`.trim());
  return lab;
}

// A page whose site is the folder `task`. Nothing leaves the browser.
async function siteOf(t, lab, folder = "task") {
  const page = await visit(t, browser);
  await page.context().route(`${SITE}/**`, (route) => {
    const name = decodeURIComponent(new URL(route.request().url()).pathname);
    const file = name === "/jspsych.js" ? JSPSYCH : lab.path(`${folder}${name}`);
    return route.fulfill(existsSync(file) ? { path: file } : { status: 404 });
  });
  return page;
}

const CORS = { "Access-Control-Allow-Origin": "*" };
const hasCode = async (page) => /C42/.test(await page.locator("body").innerText());

// Answers four trials, with the host refusing the first upload. The code must wait for the second.
async function finishAtSecondTry(page) {
  await takePart(page, { until: 4 });
  assert.match((await next(page, 4)).text, /have not reached the study/);
  assert.ok(!(await hasCode(page)));
  await press(page, "Try again");
  await page.getByText("C42").waitFor();
}

function assertImports(lab, csv) {
  lab.write("data.csv", csv);
  assert.match(lab.run("import responses s data.csv"), /4 trials of 1 participant/);
  assert.equal(trials(lab)[0].participant, "p&1");
}

// The files of a zip archive, from its central directory.
function unzip(bytes) {
  const [files, end] = [new Map(), bytes.lastIndexOf("PK\x05\x06")];
  for (let at = bytes.readUInt32LE(end + 16); at < end;) {
    const [name, extra, comment] = [28, 30, 32].map((offset) => bytes.readUInt16LE(at + offset));
    const local = bytes.readUInt32LE(at + 42);
    const start = local + 30 + bytes.readUInt16LE(local + 26) + bytes.readUInt16LE(local + 28);
    const content = inflateRawSync(bytes.subarray(start, start + bytes.readUInt32LE(at + 20)));
    files.set(bytes.toString("utf8", at + 46, at + 46 + name), content);
    at += 46 + name + extra + comment;
  }
  return files;
}

describe("an exported task", { concurrency: 3 }, () => {
  test("goes on after a reload, in its condition, and a redirect is no receipt", async (t) => {
    const [lab, posts] = [exported(t, ""), []];
    lab.write(
      "task/settings.js",
      lab.read("task/settings.js").replace('"data_url": null', '"data_url": "save"'),
    );
    const page = await siteOf(t, lab);
    await page.route(`${SITE}/save`, (route) =>
      route.fulfill(
        posts.push(route.request().postDataJSON()) > 1
          ? {}
          : { status: 302, headers: { Location: "/index.html" } },
      ),
    );
    await page.goto(`${SITE}/index.html?PROLIFIC_PID={{%25PROLIFIC_PID%25}}`);
    assert.match((await next(page)).text, /does not say who you are/);
    await page.goto(`${SITE}/index.html?participant=p%261`);
    for (const until of [1, 2, 3]) {
      assert.deepEqual([...(await takePart(page, { until })).given.keys()], [until]);
      await next(page, until);
      await page.reload();
    }
    await finishAtSecondTry(page);
    assertImports(lab, posts[1].filedata);
    const stored = trials(lab);
    assert.equal(new Set(stored.map((row) => row.condition)).size, 1);
    assert.equal(new Set(stored.map((row) => row.stimulus)).size, 4);
    await page.reload();
    await page.getByText("C42").waitFor();
    assert.equal(posts.length, 2);
    assert.doesNotMatch(await page.evaluate(() => JSON.stringify(localStorage)), /\.png/);
  });

  test("stops when it is opened in a second tab", async (t) => {
    const first = await siteOf(t, exported(t, ""));
    await first.goto(`${SITE}/index.html?participant=p`);
    await takePart(first, { until: 1 });
    await next(first, 1);
    const second = await first.context().newPage();
    await second.goto(first.url());
    await first.getByText("opened in another tab").waitFor();
    await first.keyboard.press("f");
    assert.deepEqual([...(await takePart(second, { until: 4 })).given.keys()], [2, 3, 4]);
  });

  test("saves through DataPipe, which takes each name once", async (t) => {
    const [lab, files] = [exported(t, "--host datapipe --experiment-id abc123"), new Map()];
    const page = await siteOf(t, lab);
    await page.route("https://pipe.jspsych.org/api/data/", (route) => {
      const { experimentID, filename, data } = route.request().postDataJSON();
      const error =
        experimentID === "abc123" ? files.has(filename) && "OSF_FILE_EXISTS" : "EXPERIMENT_NOT_FOUND";
      if (error) return route.fulfill({ status: 400, headers: CORS, json: { error } });
      // The file arrives, and the reply is lost.
      files.set(filename, data);
      return route.abort();
    });
    await page.goto(`${SITE}/index.html?participant=p%261`);
    await finishAtSecondTry(page);
    assert.equal(files.size, 1);
    assertImports(lab, [...files.values()][0]);
  });

  test("opens a session on Pavlovia, and closes it once its results are in", async (t) => {
    const [lab, calls] = [exported(t, "--host pavlovia"), []];
    const config = {
      experiment: { name: "rc", fullpath: "lab/rc" },
      pavlovia: { URL: "https://pavlovia.test" },
    };
    lab.write("task/config.json", JSON.stringify(config));
    const page = await siteOf(t, lab);
    await page.route("https://pavlovia.test/**", (route) => {
      const request = route.request();
      const what = `${request.method()} ${request.url().split("/api/v2/experiments/lab%2Frc/")[1]}`;
      calls.push([what, new URLSearchParams(request.postData() ?? "")]);
      const json = { token: "T", experiment: { status2: "RUNNING" } };
      return route.fulfill({ status: calls.length === 2 ? 500 : 200, headers: CORS, json });
    });
    await page.goto(`${SITE}/index.html?participant=p%261`);
    await finishAtSecondTry(page);
    assert.deepEqual(
      calls.map(([what]) => what),
      ["POST sessions", "POST sessions/T/results", "POST sessions/T/results", "DELETE sessions/T"],
    );
    assert.equal(calls[3][1].get("isCompleted"), "true");
    assertImports(lab, calls[2][1].get("value"));
  });

  test("is an archive for JATOS, and takes its link from there", async (t) => {
    const lab = exported(t, "--host jatos");
    const files = unzip(readFileSync(lab.path("task/study.jzip")));
    files.forEach((content, name) => lab.write(`assets/${name}`, content));
    const { version, data } = JSON.parse(
      files.get([...files.keys()].find((name) => /^[^/]+\.jas$/.test(name))),
    );
    assert.equal(version, "3");
    assert.match(data.uuid, /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/);
    lab.write(
      `assets/${data.dirName}/jatos.js`,
      `window.jatos = {
        sent: [],
        onLoad(then) { setTimeout(() => then((this.urlQueryParameters = { PROLIFIC_PID: "p&1" })), 50); },
        async submitResultData(data) { if (this.sent.push(data) === 2) throw new Error("away"); },
        async endStudyWithoutRedirect(successful) { jatos.successful = successful; },
      };`,
    );
    const page = await siteOf(t, lab, `assets/${data.dirName}`);
    await page.goto(`${SITE}/${data.componentList[0].htmlFilePath}`);
    await finishAtSecondTry(page);
    const { sent, successful } = await page.evaluate(() => JSON.parse(JSON.stringify(window.jatos)));
    assert.deepEqual([sent.map((csv) => csv.trim().split("\n").length - 1), successful], [[2, 4, 4], true]);
    assertImports(lab, sent[2]);
  });

  test("runs in Cognition.run's page, and waits for its `on_finish`", async (t) => {
    const lab = exported(t, "--host cognition");
    ["settings.js", "stage.js", "task.js", "page.css"].forEach((name) =>
      lab.write(`task/images/${name}`, lab.read(`task/${name}`)),
    );
    lab.write(
      "task/images/index.html",
      `<!doctype html><meta charset="utf-8"><link rel="stylesheet" href="page.css"><body><script src="jspsych.js"></script><script>
        const plain = initJsPsych;
        initJsPsych = (own) => plain({ ...own, on_finish(data) { window.uploaded = () => (own.on_finish(data), data.csv()); } });
      </script><script src="settings.js"></script><script src="stage.js"></script><script src="task.js"></script>`,
    );
    const page = await siteOf(t, lab, "task/images");
    await page.goto(`${SITE}/index.html?participant=p%261`);
    await takePart(page, { until: 4 });
    await page.getByText("Waiting for the connection").waitFor();
    assert.ok(!(await hasCode(page)));
    assertImports(lab, await page.evaluate(() => window.uploaded()));
    await page.getByText("C42").waitFor();
  });
});
