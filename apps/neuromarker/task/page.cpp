#include "neuromarker/task/server.hpp"

namespace numerus::neuromarker {

const char* task_page_html() {
  return R"html(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Dot comparison</title>
<link rel="icon" href="data:,">
<style>
  html, body { height: 100%; margin: 0; overflow: hidden; }
  body { background: #808080; color: #000; font: 22px/1.5 system-ui, sans-serif; }
  body[data-screen="fixation"], body[data-screen="dots"], body[data-screen="question"],
  body[data-screen="feedback"] { cursor: none; }
  canvas, main { position: absolute; left: 50%; top: 50%; transform: translate(-50%, -50%); }
  main { width: min(34em, 92vw); text-align: center; }
  h1 { font-size: 1.6em; font-weight: 600; margin: 0; }
  #text { white-space: pre-line; overflow-wrap: anywhere; }
  #keys { display: flex; justify-content: center; gap: 3em; margin: 1.2em 0; }
  #keys[hidden] { display: none; }
  #keys i { display: block; width: 44px; height: 44px; margin: 0 auto 0.5em; border-radius: 50%; }
  kbd { padding: 0.1em 0.55em; border-radius: 6px; background: #eee; font: inherit; }
  footer { position: absolute; bottom: 1em; width: 100%; text-align: center; font-size: 0.7em; }
</style>
</head>
<body>
<canvas></canvas>
<main>
  <h1 id="title"></h1>
  <p id="text"></p>
  <div id="keys" hidden>
    <span id="blue"><i></i><kbd></kbd> more blue</span>
    <span id="yellow"><i></i><kbd></kbd> more yellow</span>
  </div>
  <p id="prompt"></p>
</main>
<footer id="participant"></footer>
<script src="script"></script>
</body>
</html>
)html";
}

const char* task_page_script() {
  return R"js("use strict";
const colors = {blue: "#0000ff", yellow: "#ffff00"};
const feedbackMs = 600;
const canvas = document.querySelector("canvas");
const pen = canvas.getContext("2d");
const element = (id) => document.getElementById(id);
const nextFrame = () => new Promise(requestAnimationFrame);
let session;

// Keys go by where they lie, and not by what they type, which depends on the keyboard's layout.
const codeOf = (key) => (/\d/.test(key) ? "Digit" : "Key") + key.toUpperCase();

// Resolves with the first press of one of the keys, and its time, unless canceled first.
function keyPress(keys, signal) {
  return new Promise((resolve) => {
    addEventListener("keydown", function listen(event) {
      const key = event.code.replace("Numpad", "Digit");
      if (!keys.includes(key) || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      if (event.repeat) return;
      removeEventListener("keydown", listen);
      resolve({key, time: event.timeStamp});
    }, {signal});
  });
}

async function call(name, body = {}) {
  let reply;
  try {
    reply = await fetch(name, {method: "POST", body: JSON.stringify(body),
                               headers: {"Content-Type": "application/json"}});
  } catch {
    throw new Error("Numerus has stopped. The earlier answers are saved.\n" +
                    "Run it again with --resume, and go on here.");
  }
  const content = await reply.json().catch(
      () => ({error: "This address is an earlier session's. Open the one that Numerus printed."}));
  if (reply.ok) return content;
  throw Object.assign(new Error(content.error), {outOfTurn: reply.status === 409});
}

function showScreen(name, {title = "", text = "", keys = false, prompt = ""} = {}) {
  if (session) pen.clearRect(0, 0, session.width, session.height);
  document.body.dataset.screen = name;
  element("title").textContent = title;
  element("text").textContent = text;
  element("keys").hidden = !keys;
  element("prompt").textContent = prompt;
  element("participant").hidden = !prompt;
}

async function waitForSpace(name, content) {
  showScreen(name, {...content, prompt: "Press the space bar to go on."});
  await keyPress(["Space"]);
}

// A unit of the field is a CSS pixel, or less in a window that would cut dots off.
function fitCanvas() {
  const shrink = Math.min(1, innerWidth / session.width, innerHeight / session.height);
  canvas.style.width = `${session.width * shrink}px`;
  canvas.width = Math.round(session.width * shrink * devicePixelRatio);
  canvas.height = Math.round(session.height * shrink * devicePixelRatio);
  pen.scale(canvas.width / session.width, canvas.width / session.width);
}

function drawDots(trial) {
  showScreen("dots");
  for (const [name, color] of Object.entries(colors)) {
    pen.fillStyle = color;
    for (const [x, y, radius] of trial[name]) {
      pen.beginPath();
      pen.arc(x, y, radius, 0, 2 * Math.PI);
      pen.fill();
    }
  }
}

// Resolves within the frame that lies nearest to the time, with that frame's own time.
async function frameNearest(time) {
  let now = await nextFrame();
  for (let step = Infinity; ; ) {
    const before = now;
    now = await nextFrame();
    step = Math.min(step, now - before);
    if (now + step / 2 >= time) return now;
  }
}

// Resolves with the answer, or with nothing if the page was hidden before the dots were over.
async function present(trial) {
  const trialOver = new AbortController();
  const {signal} = trialOver;
  let hidden = document.hidden;
  document.addEventListener("visibilitychange", () => { hidden = true; }, {signal});
  fitCanvas();
  showScreen("fixation", {title: "+"});
  const onset = await frameNearest(performance.now() + session.fixation_ms);
  drawDots(trial);
  const pressed = keyPress(Object.values(session.keys).map(codeOf), signal);
  const offset = await frameNearest(onset + session.display_ms);
  showScreen("question");
  const press = hidden ? null : await withReminder(pressed);
  trialOver.abort();
  return press && {trial: trial.trial, showing: trial.showing,
                   response: press.key === codeOf(session.keys.blue) ? "blue" : "yellow",
                   rt_ms: Math.max(0, press.time - onset), display_ms: offset - onset};
}

async function withReminder(pressed) {
  const reminder = setTimeout(() => showScreen("question", {keys: true}), 3000);
  const press = await pressed;
  clearTimeout(reminder);
  return press;
}

// Keeps the answer until it is on disk, so that a full disk costs no trial.
async function save(answer) {
  for (;;) {
    try {
      return await call("answer", answer);
    } catch (error) {
      if (error.outOfTurn) throw error;
      await showError(error);
    }
  }
}

function showError(error) {
  return waitForSpace("error", {title: "Please call the experimenter", text: error.message});
}

function instructions() {
  const practiceLeft = session.practice_trials - session.answered;
  const left = session.practice_trials + session.test_trials - session.answered;
  const trials = (count, kind) => `${count} ${kind}${count === 1 ? "" : "s"}`;
  const plan = practiceLeft > 0
      ? `First you practice, for ${trials(practiceLeft, "trial")}.`
      : `The test has ${trials(left, "trial")} to go, and does not tell you if you were right.`;
  return waitForSpace("instructions", {
    title: practiceLeft > 0 ? "More blue dots, or more yellow?" : "Now the test",
    text: "Look at the cross. Dots will flash up, too briefly to count.\n" +
          `Say which color had more dots. If you are unsure, guess.\n\n${plan}`,
    keys: true});
}

async function runTrials() {
  await instructions();
  while (session.answered < session.practice_trials + session.test_trials) {
    const answer = await present(await call("trial"));
    if (!answer) {
      await waitForSpace("paused", {title: "Paused", text: "The page was hidden.", keys: true});
      continue;
    }
    const {correct, too_early} = await save(answer);
    if (too_early) {
      showScreen("feedback", {title: "Too early", text: "Wait until you see the dots."});
      await new Promise((resolve) => setTimeout(resolve, 2 * feedbackMs));
      continue;
    }
    session.answered = answer.trial;
    if (session.answered > session.practice_trials) continue;
    showScreen("feedback", {title: correct ? "Right" : "Wrong"});
    await new Promise((resolve) => setTimeout(resolve, feedbackMs));
    if (session.answered === session.practice_trials) await instructions();
  }
}

async function loadSession() {
  session = await call("session");
  element("participant").textContent = `Participant ${session.participant}`;
  // Only some browsers tell what is printed on a key.
  const printed = await navigator.keyboard?.getLayoutMap().catch(() => null);
  for (const [name, color] of Object.entries(colors)) {
    const key = session.keys[name];
    const label = /\d/.test(key) ? key : printed?.get(codeOf(key)) ?? key;
    element(name).querySelector("i").style.background = color;
    element(name).querySelector("kbd").textContent = label.toUpperCase();
  }
}

async function main() {
  for (;;) {
    try {
      await loadSession();
      await runTrials();
      return showScreen("done", {title: "Thank you", text: "All of your answers are saved."});
    } catch (error) {
      // After --resume or in a second tab, the instructions lead back to the right trial.
      if (!error.outOfTurn) await showError(error);
    }
  }
}

main();
)js";
}

}  // namespace numerus::neuromarker
