// Makes jest, vitest, mocha and `node --test` report each test to the guard.
// Every Node process of a run loads a copy of this file first, as CommonJS.

const fs = require("fs");

const folder = process.env.GOALTUI_REPORTS;
const program = (process.argv[1] || "").replace(/\\/g, "/");
const { appendFileSync } = fs; // Tests may replace these later.
const { stringify } = JSON;

// Runs that this run's tests start must not report.
function takeOver() {
  delete process.env.GOALTUI_REPORTS;
}

function record(file, titles, outcome, error) {
  const why = error ? String(error.stack || error) : "";
  const row = [[file, ...titles].filter(Boolean).join("::"), outcome, why, file || ""];
  try {
    appendFileSync(`${folder}/${process.pid}.jsonl`, stringify(row) + "\n");
  } catch (_) {
    // A report that can't be written must not fail the test.
  }
}

// Asks jest or vitest for JSON, unless the user's own options already decide where that goes.
function askForJson(...options) {
  takeOver();
  if (process.argv.slice(2).some((word) => /^(--output-?file|(--reporter=|--)?json$|list$|bench$)/i.test(word))) return;
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...options);
}

// Reporters on vitest's command line replace those in its settings, and would take over their file.
function vitestWritesFile() {
  const settings = fs.readdirSync(".").filter((name) => /^vite(st)?\.config\.[cm]?[jt]s$/.test(name));
  return settings.some((name) => fs.readFileSync(name, "utf8").includes("outputFile"));
}

// Mocha takes only one reporter, so this listens to its runner, whose events are the same in every version.
function joinMocha() {
  const { prototype } = require("events");
  const { emit } = prototype;
  const outcomes = new Map([["pass", "passed"], ["fail", "failed"], ["pending", "skipped"]]);
  const titles = (test) => (test.parent ? [...titles(test.parent), test.title] : [test.title]);
  let runner;
  prototype.emit = function (event, test, error) {
    if (!runner && event === "start" && this.suite) {
      runner = this;
      takeOver();
    } else if (this === runner && outcomes.has(event)) {
      const path = test.titlePath ? test.titlePath() : titles(test);
      // A hook that fails takes its suite with it.
      record(test.file, test.type === "hook" ? path.slice(0, -1) : path, outcomes.get(event), error);
    }
    return emit.apply(this, arguments);
  };
}

// `node --test` starts a process for each file, which sends its events back through a stream.
function joinNodeTest() {
  takeOver();
  const { prototype } = require("stream").Readable;
  const { push } = prototype;
  const titles = [];
  let failed = false;
  prototype.push = function (event) {
    const { type, data } = (this.constructor.name === "TestsStream" && event) || {};
    if (type === "test:start") titles.splice(data.nesting, Infinity, data.name);
    if (type === "test:pass" || type === "test:fail") {
      const { error, type: kind } = data.details;
      const outcome = data.skip || data.todo ? "skipped" : error ? "failed" : "passed";
      failed = failed || outcome === "failed";
      if (kind !== "suite" || (error && error.failureType !== "subtestsFailed")) {
        record(program, [...titles.slice(0, data.nesting), data.name], outcome, error && (error.cause || error));
      }
    }
    return push.apply(this, arguments);
  };
  let crash;
  process.on("uncaughtExceptionMonitor", (error) => (crash = error));
  process.on("exit", (code) => code && !failed && record(program, [], "failed", crash));
}

if (folder && require("worker_threads").isMainThread) {
  const report = `${folder}/${process.pid}.json`;
  if (/\/(bin\/jest(\.js)?|\.bin\/jest)$/.test(program)) {
    askForJson("--json", `--outputFile=${report}`);
  } else if (/\/react-scripts\/scripts\/test\.js$/.test(program)) {
    askForJson("--json", `--outputFile=${report}`, "--watchAll=false");
  } else if (/\/(vitest\/vitest\.mjs|\.bin\/vitest)$/.test(program)) {
    if (!vitestWritesFile()) askForJson("--reporter=default", "--reporter=json", `--outputFile.json=${report}`);
  } else if (/\/(\.?bin\/_?mocha(\.js)?|mocha\/lib\/cli(\/cli)?(\.c?js)?)$/.test(program)) {
    joinMocha();
  } else if (process.env.NODE_TEST_CONTEXT) {
    joinNodeTest();
  }
}
