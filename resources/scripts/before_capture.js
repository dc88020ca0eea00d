// Chromium's archive drops `srcset` and the pixels of a canvas, and does not link a frame without a
// URL to its content. This records them in attributes that change nothing on screen.
globalThis.pwsCapture ??= (() => {
  // The image that replaces a canvas does not match the page's `canvas` selectors.
  const CANVAS_PROPERTIES = `display position inset z-index float margin padding border box-sizing
    background-color opacity visibility transform vertical-align width height`.split(/\s+/);
  const MAX_PNG_LENGTH = 2_000_000;

  function recordCanvas(canvas) {
    if (!canvas.width || !canvas.height) return;
    let image;
    try {
      image = canvas.toDataURL();
      if (image.length > MAX_PNG_LENGTH) image = canvas.toDataURL("image/webp", 0.9);
    } catch {
      // A canvas with cross-origin pixels is not readable. The copy shows its fallback content.
      return;
    }
    const style = getComputedStyle(canvas);
    canvas.dataset.pwsImage = image;
    canvas.dataset.pwsStyle = CANVAS_PROPERTIES.map((name) => `${name}:${style.getPropertyValue(name)}`).join(";");
  }

  function recordState(root) {
    for (const element of root.querySelectorAll("*")) {
      if (element.shadowRoot) recordState(element.shadowRoot);
      if (element.localName === "canvas") recordCanvas(element);
      if (element.localName === "img" && element.currentSrc && element.currentSrc !== element.src) {
        const hasCandidates = element.srcset || element.parentElement?.localName === "picture";
        if (hasCandidates) element.src = element.currentSrc;
      }
      const frameRoot = element.localName === "iframe" && element.contentDocument?.documentElement;
      if (!frameRoot) continue;
      if (!element.hasAttribute("src") && !element.hasAttribute("srcdoc")) {
        const frameId = crypto.getRandomValues(new Uint32Array(1))[0];
        frameRoot.dataset.pwsName = element.dataset.pwsSrc = `cid:written-${frameId}@mhtml.blink`;
      }
      recordState(element.contentDocument);
    }
  }

  return {
    prepareCapture(consentRules) {
      recordState(document);
      pwsConsent.markBanners(consentRules);
    },
    // Runs in the main world, where render_hooks.js collects the roots.
    prepareClosedRoots: () => globalThis[Symbol.for("pws.closedRoots")]?.forEach(recordState),
  };
})();
