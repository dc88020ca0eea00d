// DOM access for the picker, the recorder and replay. It runs in an isolated world and does not
// modify a site's HTML, so the page cannot observe it and no content security policy blocks it.
globalThis.pws ??= (() => {
  const VOID_TAGS = new Set("area base br col embed hr img input link meta source track wbr".split(" "));
  const SECRET_AUTOCOMPLETE = /^(cc-|one-time-code)/;
  const marksByElement = new WeakMap();
  const elementsByMark = new Map();
  const outlines = new Map();
  const passwordFields = new WeakSet();
  let hoveredElement = null;

  // A "show password" toggle changes the type to text, so password fields are remembered.
  function isPassword(element) {
    if (element.type === "password") passwordFields.add(element);
    return passwordFields.has(element) || (element.type === "text" && /-password$/.test(element.autocomplete));
  }

  function getMark(element) {
    if (!marksByElement.has(element)) {
      marksByElement.set(element, elementsByMark.size + 1);
      elementsByMark.set(elementsByMark.size + 1, new WeakRef(element));
    }
    return marksByElement.get(element);
  }

  const getElement = (mark) => elementsByMark.get(mark)?.deref();
  const escapeHtml = (text) => text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
  const isFrame = (element) => ["iframe", "frame"].includes(element.localName);

  // Returns the rendered children, including those of a shadow root, slot or same-origin frame.
  function getChildren(element) {
    if (isFrame(element)) return element.contentDocument?.body?.childNodes ?? [];
    const slotted = element.localName === "slot" ? element.assignedNodes() : [];
    return slotted.length ? slotted : (element.shadowRoot ?? element).childNodes;
  }

  // Returns the attributes, with current form state replacing the initial values.
  function getAttributes(element) {
    const attributes = new Map([...element.attributes].map(({ name, value }) => [name, value]));
    const setFlag = (name, isSet) => (isSet ? attributes.set(name, "") : attributes.delete(name));
    if (element.localName === "option") setFlag("selected", element.selected);
    if (element.localName === "input") {
      if (isPassword(element)) attributes.set("type", "password");
      const isSecret = isPassword(element) || SECRET_AUTOCOMPLETE.test(element.autocomplete);
      if (["checkbox", "radio"].includes(element.type)) setFlag("checked", element.checked);
      else attributes.set("value", isSecret ? "" : element.value);
    }
    // URLs in a frame are relative to the frame's URL, so they are made absolute.
    if (element.ownerDocument !== document) {
      for (const name of ["href", "src"]) {
        if (attributes.has(name) && typeof element[name] === "string") attributes.set(name, element[name]);
      }
    }
    return attributes.set("data-pws-n", String(getMark(element)));
  }

  // Returns the text of a response that may be JSON, while it is displayed as plain text.
  function getRawResponse() {
    const mime = document.contentType;
    const text = /json$|^text\/plain$/.test(mime) && document.querySelector("body > pre")?.textContent;
    return text && (mime !== "text/plain" || /^\s*[[{]/.test(text)) ? { mime, text } : undefined;
  }

  function takeSnapshot() {
    const parts = ["<!doctype html>"];
    const pending = [document.documentElement];
    while (pending.length) {
      const node = pending.pop();
      if (typeof node === "string") parts.push(node);
      else if (node.nodeType === Node.TEXT_NODE) parts.push(escapeHtml(node.data));
      else if (node.nodeType === Node.ELEMENT_NODE) {
        const tag = isFrame(node) ? "pws-frame" : node.localName;
        const attributes = [...getAttributes(node)].map(([name, value]) => ` ${name}="${escapeHtml(value)}"`);
        parts.push(`<${tag}${attributes.join("")}>`);
        if (VOID_TAGS.has(tag)) continue;
        pending.push(`</${tag}>`);
        if (tag === "textarea") parts.push(escapeHtml(node.value));
        else if (tag === "style" || node.type === "application/ld+json") {
          parts.push(node.textContent.replaceAll("</", "<\\/"));
        } else if (tag !== "script" && tag !== "noscript") {
          for (const child of [...getChildren(node)].reverse()) pending.push(child);
        }
      }
    }
    return { url: location.href, html: parts.join("").toWellFormed(), raw: getRawResponse() };
  }

  // Returns the innermost element at (x, y), descending into shadow roots and same-origin frames.
  function getElementAt(x, y) {
    let element = document.elementFromPoint(x, y);
    while (element) {
      let innerElement = element.shadowRoot?.elementFromPoint(x, y);
      if (isFrame(element) && element.contentDocument) {
        const rect = element.getBoundingClientRect();
        x -= rect.left + element.clientLeft;
        y -= rect.top + element.clientTop;
        innerElement = element.contentDocument.elementFromPoint(x, y);
      }
      if (!innerElement || innerElement === element) break;
      element = innerElement;
    }
    return element;
  }

  // An animation outlines an element without modifying its attributes.
  function drawOutlines(layer, targets, style) {
    outlines.get(layer)?.forEach((animation) => animation.cancel());
    const animations = targets.filter(Boolean).map((element) => element.animate([style, style], { fill: "both" }));
    outlines.set(layer, animations);
  }

  // Yields the visible elements that directly contain text or an image, in document order.
  function* iterSelectableElements(element) {
    const children = [...getChildren(element)];
    const hasText = children.some((child) => child.nodeType === Node.TEXT_NODE && child.data.trim());
    const isLeaf = element.localName === "img" || (isFrame(element) && !element.contentDocument);
    if ((hasText || isLeaf) && element.checkVisibility({ visibilityProperty: true })) yield element;
    for (const child of children) {
      if (child.nodeType === Node.ELEMENT_NODE) yield* iterSelectableElements(child);
    }
  }

  function isInView(element) {
    const rect = element.getBoundingClientRect();
    return rect.bottom > 0 && rect.top < innerHeight;
  }

  function describeElement(element) {
    if (element && isFrame(element) && !element.contentDocument) return { frame: element.src };
    return element && { ...takeSnapshot(), mark: getMark(element) };
  }

  function setValue(element, value) {
    if (element.type === "radio") {
      const group = [...element.getRootNode().querySelectorAll("input[type=radio]")];
      group.find((radio) => radio.name === element.name && radio.value === value)?.click();
    } else if (element.type === "checkbox") {
      if (element.checked !== Boolean(value)) element.click();
    } else {
      element.focus();
      element.value = value;
      for (const type of ["input", "change"]) {
        element.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
      }
    }
  }

  const HOVER_STYLE = { outline: "2px dashed #2b6cd4", outlineOffset: "-1px" };
  const ITEM_STYLE = { outline: "2px solid #2b6cd4", outlineOffset: "-1px" };
  const CELL_STYLE = { outline: "2px solid #e08a00", outlineOffset: "-2px", backgroundColor: "#ffc94d55" };

  return {
    isPassword,
    getMark,
    takeSnapshot,
    getRawResponse,
    // `html` was rendered from `text`. Does nothing if the page has since loaded another response.
    showTree(text, html, isDark) {
      if (getRawResponse()?.text !== text) return;
      const tree = new DOMParser().parseFromString(html, "text/html").documentElement;
      // A content security policy can block a style element, but not an adopted stylesheet.
      const sheet = new CSSStyleSheet();
      sheet.replaceSync(tree.querySelector("style").textContent);
      document.adoptedStyleSheets = [sheet];
      document.documentElement.replaceWith(tree);
      tree.style.colorScheme = isDark ? "dark" : "light";
    },
    hover(x, y) {
      hoveredElement = getElementAt(x, y);
      drawOutlines("hover", [hoveredElement], HOVER_STYLE);
    },
    // Moves the outline by `step` elements. If it is outside the viewport, restarts at the first visible one.
    moveOutline(step) {
      const candidates = [...iterSelectableElements(document.body ?? document.documentElement)];
      const index = hoveredElement && isInView(hoveredElement) ? candidates.indexOf(hoveredElement) : -1;
      hoveredElement = index < 0 ? candidates.find(isInView) : (candidates[index + step] ?? hoveredElement);
      hoveredElement?.scrollIntoView({ block: "nearest", behavior: "instant" });
      drawOutlines("hover", [hoveredElement], HOVER_STYLE);
    },
    pickAtPoint: (x, y) => describeElement(getElementAt(x, y)),
    pickOutlined: () => describeElement(hoveredElement),
    highlight(itemMarks, cellMarks) {
      drawOutlines("hover", [], HOVER_STYLE);
      drawOutlines("items", itemMarks.map(getElement), ITEM_STYLE);
      drawOutlines("cells", cellMarks.map(getElement), CELL_STYLE);
    },
    // Returns counters that change whenever the page content does.
    getChangeCounters() {
      const root = document.documentElement;
      const requests = performance.getEntriesByType("resource").length;
      return [document.body?.innerText.length ?? 0, root?.getElementsByTagName("*").length, requests];
    },
    getPageState() {
      const status = performance.getEntriesByType("navigation")[0]?.responseStatus;
      return { ...takeSnapshot(), status };
    },
    performAction({ values = [], form, mark }) {
      for (const entry of values) setValue(getElement(entry.mark), entry.value);
      const target = getElement(mark);
      if (target?.localName === "a") target.removeAttribute("target");
      if (target) target.click();
      else getElement(form)?.requestSubmit();
    },
  };
})();
