// Finds consent banners by their layout and text. The rules come from markup/consent.py.
globalThis.pwsConsent ??= (() => {
  function* iterateElements(root) {
    for (const element of root.querySelectorAll("*")) {
      yield element;
      if (element.shadowRoot) yield* iterateElements(element.shadowRoot);
    }
  }

  function coversViewport(element) {
    const { width, height } = element.getBoundingClientRect();
    return width >= 0.9 * innerWidth && height >= 0.9 * innerHeight;
  }

  function listOverlays() {
    return [...iterateElements(document.body ?? document)].filter(
      (element) => element.matches("dialog[open]") || /fixed|sticky/.test(getComputedStyle(element).position),
    );
  }

  function isBanner(element, rules) {
    if (element.matches(rules.contentSelector) || element.querySelector(rules.contentSelector)) return false;
    const frames = element.localName === "iframe" ? [element] : [...element.querySelectorAll("iframe")];
    const text = element.innerText?.trim() ?? "";
    if (!text) return frames.some((frame) => /consent|cookie|gdpr|\bcmp\b/i.test(`${frame.title} ${frame.src}`));
    // An application's fixed root element contains the banner together with the page.
    const isWholePage = text.length > 2000 && text.length > 0.9 * document.body.innerText.length;
    if (isWholePage || !new RegExp(rules.topicPattern, "i").test(text)) return false;
    const buttonPattern = new RegExp(rules.buttonPattern, "i");
    return [...element.querySelectorAll(rules.buttonSelector)].some((button) => {
      const label = (button.textContent || button.value || "").trim();
      return label.length <= rules.maxLabelLength && buttonPattern.test(label);
    });
  }

  function findBanners(rules) {
    const banners = listOverlays().filter((element) => isBanner(element, rules));
    // An outer match with other text is a container, such as a scroll-locked wrapper.
    const isContainer = (outer) =>
      banners.some((inner) => outer.contains(inner) && outer.innerText.trim() !== inner.innerText.trim());
    return [...document.querySelectorAll(rules.managerSelector), ...banners.filter((one) => !isContainer(one))].filter(
      (banner) => !banner.matches("html, body"),
    );
  }

  function findBackdrops() {
    return listOverlays().filter(
      (element) =>
        coversViewport(element) &&
        parseInt(getComputedStyle(element).zIndex) > 0 &&
        !element.textContent.trim() &&
        !element.matches("img, video, canvas, iframe, :has(img, video, canvas, iframe)"),
    );
  }

  // Returns the declarations that undo a scroll lock or a blur on `element`.
  function getUnlockStyle(element) {
    const style = getComputedStyle(element);
    const declarations = [];
    if (style.filter.includes("blur")) declarations.push("filter:none");
    if (style.pointerEvents === "none") declarations.push("pointer-events:auto");
    if (/hidden|clip/.test(style.overflowY) && element.scrollHeight > element.clientHeight + 1) {
      declarations.push("overflow-y:auto");
    }
    if (style.position === "fixed" && element.offsetHeight > innerHeight) declarations.push("position:static");
    return declarations.map((declaration) => `${declaration}!important`).join(";");
  }

  // Returns the banners.
  // Sets attributes that change nothing on screen. markup/consent.py applies them to the copy.
  function markBanners(rules) {
    const banners = findBanners(rules);
    if (!banners.length) return banners;
    for (const element of [...banners, ...findBackdrops()]) element.setAttribute("data-pws-consent", "");
    const wrappers = "body > *, body > * > *, main, article, :has(main, article)";
    for (const element of document.body.querySelectorAll(wrappers)) {
      const style = element.innerText?.trim() && getUnlockStyle(element);
      const isWrapper = coversViewport(element) || element.matches("body > *, main, article");
      if (style && isWrapper) element.setAttribute("data-pws-unlock", style);
    }
    return banners;
  }

  return { getUnlockStyle, markBanners };
})();
