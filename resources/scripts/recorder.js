// Reports clicks, changes and submissions to the app. Untrusted (synthetic) events are ignored.
if (!globalThis.pwsRecorder) {
  globalThis.pwsRecorder = true;
  const CONTROLS = "input, select, textarea, option, label";
  const CLICKABLE = "a, button, summary, [role=button], [role=tab], [role=link], [onclick]";
  const observedRoots = new WeakSet();
  // Buffers events that occur before the QWebChannel is connected.
  const pendingMessages = [];
  let send = (text) => pendingMessages.push(text);
  new QWebChannel(qt.webChannelTransport, ({ objects }) => {
    send = (text) => objects.app.report(text);
    pendingMessages.splice(0).forEach(send);
  });

  const reportEvent = (kind, element, details = {}) => {
    const passwordFields = [...(element.elements ?? [element])].filter(pws.isPassword);
    const passwords = Object.fromEntries(passwordFields.map((field) => [pws.getMark(field), field.value]));
    send(JSON.stringify({ kind, mark: pws.getMark(element), passwords, ...details, ...pws.takeSnapshot() }));
  };

  const hasPointerCursor = (element) => element.ownerDocument.defaultView.getComputedStyle(element).cursor === "pointer";

  const handlers = {
    click(event) {
      const path = event.composedPath().filter((node) => node.nodeType === Node.ELEMENT_NODE);
      const isButton = (element) => element.localName === "input" && element.type === "button";
      const target = path.find((element) => element.matches(`${CLICKABLE}, ${CONTROLS}`));
      // Submit buttons and form controls are reported by the submit and change handlers.
      if (target?.form && ["submit", "image"].includes(target.type)) return;
      if (target?.matches(CONTROLS) && !isButton(target)) return;
      const clickedElement = target ?? path.findLast(hasPointerCursor);
      if (clickedElement) reportEvent("click", clickedElement);
    },
    submit(event) {
      if (navigator.userActivation.isActive) {
        reportEvent("submit", event.target, { button: event.submitter && pws.getMark(event.submitter) });
      }
    },
    change(event) {
      reportEvent("change", event.target);
    },
  };

  // Change and submit events do not propagate out of a shadow root, and no event out of a frame.
  function addListeners(root, types) {
    if (observedRoots.has(root)) return;
    observedRoots.add(root);
    for (const type of types) {
      root.addEventListener(type, (event) => event.isTrusted && handlers[type](event), true);
    }
  }

  function observeDocument(ownerDocument) {
    if (observedRoots.has(ownerDocument)) return;
    addListeners(ownerDocument, Object.keys(handlers));
    for (const type of ["pointerover", "focusin"]) {
      ownerDocument.addEventListener(type, (event) => {
        for (const node of event.composedPath()) {
          if (node.host) addListeners(node, ["submit", "change"]);
          // Registers a password field before a "show password" toggle changes its type.
          else if (node.localName === "input") pws.isPassword(node);
        }
        observeFrames(ownerDocument);
      }, true);
    }
    ownerDocument.addEventListener("load", () => observeFrames(ownerDocument), true);
    observeFrames(ownerDocument);
  }

  function observeFrames(ownerDocument) {
    for (const frame of ownerDocument.querySelectorAll("iframe, frame")) {
      if (frame.contentDocument) observeDocument(frame.contentDocument);
    }
  }

  observeDocument(document);
}
