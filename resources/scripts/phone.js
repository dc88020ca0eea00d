// Rating sliders, search completions and visit tracking. Reading and search work without this script.
"use strict";

const TOAST_MS = 2500;
const UNDO_TOAST_MS = 10000;
const DEBOUNCE_MS = 120;
// A touch that moves less than this is a tap.
const TOUCH_SLOP_PIXELS = 8;
const root = document.body.dataset.root;
const toast = document.querySelector(".toast");
let toastTimer;

function showToast(text, undo) {
  toast.textContent = text;
  if (undo) {
    const button = Object.assign(document.createElement("button"), { textContent: toast.dataset.undo });
    button.addEventListener("click", undo, { once: true });
    toast.append(button);
  }
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (toast.textContent = ""), undo ? UNDO_TOAST_MS : TOAST_MS);
}

// Resolves to the response, or to null on any failure.
function postForm(path, fields = {}) {
  const request = fetch(root + path, { method: "POST", body: new URLSearchParams(fields), keepalive: true });
  return request.then(response => (response.ok ? response : null), () => null);
}

// The root path and its cookie replace the token, so that a shared URL does not contain it.
const currentUrl = new URL(location);
if (currentUrl.searchParams.has("token")) {
  currentUrl.searchParams.delete("token");
  currentUrl.pathname = root + currentUrl.pathname.replace(/^\/s\/\w+/, "");
  history.replaceState(null, "", currentUrl);
}

// Browsers move a slider as soon as it is touched, before they know that the gesture is a scroll.
// This restores the value, and stops the events of such a gesture.
function ignoreScrollGestures(slider) {
  let gesture = null;
  const restoreValue = () => (slider.value = gesture.value);

  function setDirection(direction) {
    if (gesture) gesture.direction ??= direction;
    if (gesture?.direction === "vertical") restoreValue();
  }

  slider.addEventListener("pointerdown", event => {
    const isMouse = event.pointerType === "mouse";
    gesture = isMouse ? null : { x: event.clientX, y: event.clientY, value: slider.value };
  });
  // A long press would open a menu, and leave the slider at a value that was not saved.
  slider.addEventListener("contextmenu", event => gesture && event.preventDefault());
  // The browser cancels the pointer when it starts to scroll.
  slider.addEventListener("pointercancel", () => setDirection("vertical"));
  slider.addEventListener("touchmove", event => {
    if (!gesture) return;
    const [touch] = event.changedTouches;
    const [dx, dy] = [touch.clientX - gesture.x, touch.clientY - gesture.y].map(Math.abs);
    if (Math.max(dx, dy) >= TOUCH_SLOP_PIXELS) setDirection(dy >= dx ? "vertical" : "horizontal");
  }, { passive: true });
  for (const type of ["touchend", "touchcancel"]) {
    slider.addEventListener(type, () => {
      // The slider's change event can follow this one.
      const endedGesture = gesture;
      setTimeout(() => gesture === endedGesture && (gesture = null));
    });
  }
  for (const type of ["input", "change"]) {
    slider.addEventListener(type, event => {
      if (gesture?.direction !== "vertical") return;
      restoreValue();
      event.stopImmediatePropagation();
    });
  }
}

function connectSlider(slider) {
  const path = `/pages/${slider.dataset.page}/rating`;
  // Requests are serialized, so that the last value is the one saved.
  let queue = Promise.resolve();
  const enqueue = task => (queue = queue.then(task));

  async function saveRating(value) {
    if (await postForm(path, { value })) {
      slider.defaultValue = value;
      slider.classList.add("rated");
      showUndoToast(toast.dataset.rated.replace("{value}", value), value);
    } else {
      slider.value = slider.defaultValue;
      showToast(toast.dataset.failed);
    }
  }

  function showUndoToast(text, value) {
    showToast(text, () => enqueue(() => undoRating(value)));
  }

  async function undoRating(value) {
    const response = await postForm(`${path}/undo`, { value });
    const result = await response?.json().catch(() => null);
    if (!result) return showUndoToast(toast.dataset.failed, value);
    slider.value = slider.defaultValue = result.rating ?? result.neutral;
    slider.classList.toggle("rated", result.rating !== null);
    showToast(toast.dataset.undone);
  }

  ignoreScrollGestures(slider);
  slider.addEventListener("change", () => {
    const value = slider.value;
    enqueue(() => saveRating(value));
  });
}

document.querySelectorAll("input[data-page]").forEach(connectSlider);

const visitedPage = document.querySelector("main[data-visit]");
if (visitedPage) postForm(`/pages/${visitedPage.dataset.visit}/visit`);

const searchForm = document.querySelector("form[role=search]");
if (searchForm) {
  const queryInput = searchForm.elements.q;
  const completionList = searchForm.querySelector(".completions");
  let timer;

  async function loadCompletions(text) {
    const response = await fetch(`${root}/completions?${new URLSearchParams({ q: text })}`).catch(() => null);
    const completions = response?.ok ? await response.json() : [];
    if (text === queryInput.value) completionList.replaceChildren(...completions.map(createCompletionButton));
  }

  function createCompletionButton(text) {
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: text });
    button.addEventListener("click", () => {
      queryInput.value = text;
      searchForm.requestSubmit();
    });
    return button;
  }

  queryInput.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(loadCompletions, DEBOUNCE_MS, queryInput.value);
  });
  searchForm.addEventListener("submit", () => postForm("/searches", { q: queryInput.value }));
}

// For phone_redirect.js. It is last because it throws where storage is disabled.
localStorage.setItem("root", root);
