// Runs in the headless browser's main world before the page's scripts. It tracks the pending work
// and the closed shadow roots, which an isolated world cannot observe.
(() => {
  // A longer timer is a session timeout or a carousel, and one that keeps repeating is a polling loop.
  const MAX_TIMER_DELAY = 3000;
  const MAX_TIMER_REPEATS = 3;
  const timers = new Set();
  const timerCounts = new Map();
  const closedRoots = (globalThis[Symbol.for("pws.closedRoots")] = []);
  let requestCount = 0;
  let isScrollingBlocked = false;

  function wrapMethod(owner, name, apply) {
    owner[name] = new Proxy(owner[name], { apply });
  }

  function trackPromise(method, receiver, parameters) {
    const promise = Reflect.apply(method, receiver, parameters);
    requestCount++;
    return promise.finally(() => requestCount--);
  }

  wrapMethod(globalThis, "fetch", trackPromise);
  for (const name of ["json", "text", "blob", "arrayBuffer"]) wrapMethod(Response.prototype, name, trackPromise);
  wrapMethod(XMLHttpRequest.prototype, "send", (send, request, parameters) => {
    Reflect.apply(send, request, parameters);
    if (request.readyState === XMLHttpRequest.DONE) return;
    requestCount++;
    request.addEventListener("loadend", () => requestCount--, { once: true });
  });
  wrapMethod(globalThis, "setTimeout", (setTimer, _receiver, [callback, delay = 0, ...parameters]) => {
    if (typeof callback !== "function") return setTimer(callback, delay);
    const key = `${delay} ${callback}`;
    timerCounts.set(key, (timerCounts.get(key) ?? 0) + 1);
    const timer = setTimer(() => {
      timers.delete(timer);
      callback.apply(globalThis, parameters);
    }, delay);
    if (delay <= MAX_TIMER_DELAY && timerCounts.get(key) <= MAX_TIMER_REPEATS) timers.add(timer);
    return timer;
  });
  wrapMethod(globalThis, "clearTimeout", (clearTimer, _receiver, [timer]) => {
    timers.delete(timer);
    clearTimer(timer);
  });
  wrapMethod(Element.prototype, "attachShadow", (attach, host, parameters) => {
    const root = Reflect.apply(attach, host, parameters);
    if (root.mode === "closed") closedRoots.push(root);
    return root;
  });
  for (const name of ["scroll", "scrollTo", "scrollBy"]) {
    wrapMethod(globalThis, name, (scroll, _receiver, parameters) => {
      if (!isScrollingBlocked) scroll(...parameters);
    });
  }
  // WebGL otherwise clears its buffer after each frame, and the canvas is captured blank.
  wrapMethod(HTMLCanvasElement.prototype, "getContext", (getContext, canvas, [type, options]) =>
    getContext.call(canvas, type, /webgl/.test(type) ? { ...options, preserveDrawingBuffer: true } : options),
  );
  // An inserted script, such as a bundle's chunk, is a request too.
  new MutationObserver((records) => {
    if (document.readyState === "loading") return;
    for (const node of records.flatMap((record) => [...record.addedNodes])) {
      const isLoadable = node.localName === "script" && node.src && /^$|javascript|module/.test(node.type);
      if (!isLoadable || node.noModule || performance.getEntriesByName(node.src).length) continue;
      requestCount++;
      new Promise((resolve) => ["load", "error"].forEach((type) => node.addEventListener(type, resolve))).then(
        () => requestCount--,
      );
    }
  }).observe(document, { childList: true, subtree: true });

  // A list starts the same timer for each batch that it appends.
  addEventListener("scroll", () => timerCounts.clear(), { capture: true });
  addEventListener("pws-block-scrolling", () => (isScrollingBlocked = true));
  // Events are the only channel to settle.js. Cancelling this one means that work is pending.
  addEventListener("pws-query-pending", (event) => {
    if (requestCount || timers.size) event.preventDefault();
  });
})();
