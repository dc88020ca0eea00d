// Samples a page's activity and scrolls it, so that its lazy content loads before a capture.
globalThis.pwsSettle ??= (() => {
  let hasBanner = false;

  // Some consent managers treat a scroll event as consent. Intersection observers need no event.
  for (const type of ["scroll", "scrollend"]) {
    addEventListener(type, (event) => hasBanner && event.stopImmediatePropagation(), { capture: true });
  }

  function listScrollContainers() {
    const panels = [...document.querySelectorAll("body, body *")].filter(
      (element) =>
        element.clientHeight > 200 &&
        element.scrollHeight > element.clientHeight &&
        /auto|scroll/.test(getComputedStyle(element).overflowY),
    );
    return [...new Set([document.scrollingElement ?? document.documentElement, ...panels])];
  }

  function scrollContainer(container, top) {
    const previousTop = container.scrollTop;
    container.scrollTo({ top, behavior: "instant" });
    return container.scrollTop !== previousTop;
  }

  // A banner prevents scrolling with CSS, with a focus trap, or by resetting the scroll position.
  function unlockScrolling(banners) {
    if (!banners.length) return;
    hasBanner = true;
    for (const banner of banners) banner.inert = true;
    for (const element of [document.documentElement, document.body]) {
      if (getComputedStyle(element).position === "fixed") element.style.setProperty("position", "static", "important");
    }
    for (const element of [document.body, ...document.querySelectorAll("[data-pws-unlock]")]) {
      element.style.cssText += pwsConsent.getUnlockStyle(element);
    }
    dispatchEvent(new Event("pws-block-scrolling"));
  }

  return {
    sampleActivity() {
      const hasPendingScripts = !dispatchEvent(new Event("pws-query-pending", { cancelable: true }));
      const hasPendingImages = [...document.images].some((image) => !image.complete && image.loading !== "lazy");
      return {
        isBusy: hasPendingScripts || hasPendingImages || document.readyState !== "complete",
        // Digits are ignored, so that a clock does not count as activity.
        size: [document.body?.innerText.replace(/\d/g, "").length, document.getElementsByTagName("*").length],
      };
    },
    // Returns false if every container is already at its end.
    scrollForward(consentRules) {
      unlockScrolling(pwsConsent.markBanners(consentRules));
      for (const element of document.querySelectorAll("[loading=lazy]")) element.loading = "eager";
      const hasMoved = listScrollContainers()
        .map((container) => scrollContainer(container, container.scrollTop + 0.9 * container.clientHeight))
        .includes(true);
      // Most lazy loaders that listen for scroll events also listen for this one.
      if (hasMoved && hasBanner) dispatchEvent(new Event("resize"));
      return hasMoved;
    },
    scrollToStart: () => listScrollContainers().forEach((container) => scrollContainer(container, 0)),
  };
})();
