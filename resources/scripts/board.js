// Renders a board's tiles in the window, and reports user actions to the app.
// The app applies each change, then calls `show` with the updated tiles.
const board = (() => {
  const COLUMN_COUNT = 12, MIN_TILE_SPAN = 2, DRAG_THRESHOLD_PIXELS = 5;
  const grid = document.querySelector(".board");
  const markupByTileId = new Map();
  let currentKey, drag, pendingUpdate, wasDragged;

  const getTile = element => element?.closest(".tile");
  const getTileId = element => Number(getTile(element).dataset.tile);
  const getColumnReference = element => ({ tile: getTileId(element), field: element.dataset.field, column: element.dataset.column });
  const getBottomLeft = element => (({ left, bottom }) => ({ x: left, y: bottom }))(element.getBoundingClientRect());
  const clamp = (value, min, max) => Math.min(Math.max(value, min), max);

  function getArea(tile) {
    const [top, left, height, width] = tile.style.getPropertyValue("--area").match(/\d+/g).map(Number);
    return { left: left - 1, top: top - 1, width, height };
  }

  function offsetArea(area, columnDelta, rowDelta, isResize) {
    return isResize
      ? { ...area, width: clamp(area.width + columnDelta, MIN_TILE_SPAN, COLUMN_COUNT - area.left), height: Math.max(area.height + rowDelta, MIN_TILE_SPAN) }
      : { ...area, left: clamp(area.left + columnDelta, 0, COLUMN_COUNT - area.width), top: Math.max(area.top + rowDelta, 0) };
  }

  function setArea(element, { left, top, width, height }) {
    element.style.setProperty("--area", `${top + 1} / ${left + 1} / span ${height} / span ${width}`);
  }

  function appendDiv(className, parent) {
    return parent.appendChild(Object.assign(document.createElement("div"), { className }));
  }

  // Only tiles whose markup differs are replaced, so that the others keep scroll offset and focus.
  function showTiles(key, tiles) {
    if (drag) { pendingUpdate = [key, tiles]; return; }
    if (key !== currentKey) { markupByTileId.clear(); grid.replaceChildren(); scrollTo(0, 0); currentKey = key; }
    const staleTiles = new Map([...grid.children].map(tile => [getTileId(tile), tile]));
    const focusedTileId = getTile(document.activeElement) && getTileId(document.activeElement);
    let previous = null;
    for (const [id, markup] of tiles) {
      let tile = staleTiles.get(id);
      const scrollTop = tile?.querySelector(".values").scrollTop;
      if (!tile || markupByTileId.get(id) !== markup) {
        tile?.remove();
        tile = document.createRange().createContextualFragment(markup).firstElementChild;
      }
      const nextTile = previous ? previous.nextElementSibling : grid.firstElementChild;
      if (nextTile !== tile) grid.insertBefore(tile, nextTile);
      if (scrollTop) tile.querySelector(".values").scrollTop = scrollTop;
      if (id === focusedTileId && !tile.contains(document.activeElement)) tile.focus();
      markupByTileId.set(id, markup);
      staleTiles.delete(id);
      previous = tile;
    }
    staleTiles.forEach(tile => tile.remove());
  }

  function startLayoutDrag(tile, isResize) {
    const startArea = getArea(tile), size = tile.getBoundingClientRect(), style = getComputedStyle(grid);
    const gap = parseFloat(style.columnGap), placeholder = appendDiv("drop-placeholder", grid);
    const step = { x: (grid.clientWidth + gap) / COLUMN_COUNT, y: parseFloat(style.gridAutoRows) + gap };
    let area = startArea;
    tile.classList.add("dragging");
    return {
      move(_event, x, y) {
        setArea(placeholder, area = offsetArea(startArea, Math.round(x / step.x), Math.round(y / step.y), isResize));
        Object.assign(tile.style, isResize ? { width: `${size.width + x}px`, height: `${size.height + y}px` } : { translate: `${x}px ${y}px` });
      },
      end(isDropped) {
        placeholder.remove();
        tile.classList.remove("dragging");
        Object.assign(tile.style, { width: "", height: "", translate: "" });
        if (!isDropped) return;
        setArea(tile, area);
        markupByTileId.delete(getTileId(tile));
        sendEvent("place", { tile: getTileId(tile), area });
      },
    };
  }

  function startJoinDrag(heading) {
    const dragLabel = Object.assign(appendDiv("drag-label", document.body), { textContent: heading.textContent });
    let target, point;
    return {
      move({ clientX: x, clientY: y }) {
        point = { x, y };
        Object.assign(dragLabel.style, { left: `${x + 12}px`, top: `${y + 12}px` });
        target?.classList.remove("target");
        const hoveredElement = document.elementFromPoint(x, y);
        target = getTile(hoveredElement) === getTile(heading) ? null : hoveredElement?.closest("[data-column], .tile");
        target?.classList.add("target");
      },
      end(isDropped) {
        dragLabel.remove();
        target?.classList.remove("target");
        if (isDropped && target) sendEvent("join", { ...getColumnReference(heading), onto: getColumnReference(target), ...point });
      },
    };
  }

  function endDrag(isDropped) {
    wasDragged = Boolean(drag?.gesture);
    drag?.gesture?.end(isDropped);
    drag = null;
    // Deferred, because a click event may follow and its target must still be in the DOM.
    if (pendingUpdate) setTimeout(showTiles, 0, ...pendingUpdate);
    pendingUpdate = null;
  }

  addTrustedListener("pointerdown", event => {
    const handle = event.target.closest("[data-column], .grip, button, .tile > header");
    if (event.button === 0 && handle && !handle.dataset.do) drag = { handle, x: event.pageX, y: event.pageY };
  });
  addTrustedListener("pointermove", event => {
    if (!drag) return;
    const { handle } = drag, x = event.pageX - drag.x, y = event.pageY - drag.y;
    if (!drag.gesture && Math.hypot(x, y) > DRAG_THRESHOLD_PIXELS) {
      handle.setPointerCapture(event.pointerId);
      drag.gesture = handle.matches("[data-column]") ? startJoinDrag(handle) : startLayoutDrag(getTile(handle), handle.matches(".grip"));
    }
    drag.gesture?.move(event, x, y);
  });
  addTrustedListener("pointerup", () => endDrag(true));
  addTrustedListener("pointercancel", () => endDrag(false));
  addTrustedListener("click", event => {
    const control = event.target.closest("a[href], button");
    event.preventDefault();
    if (!control || (wasDragged && event.detail)) return;
    if (control.href) sendEvent("link", { url: control.href });
    else if (control.dataset.do) sendEvent(control.dataset.do, { tile: getTileId(control), ...getBottomLeft(control) });
    else sendEvent("column", { ...getColumnReference(control), ...getBottomLeft(control) });
  });
  addTrustedListener("contextmenu", event => {
    event.preventDefault();
    if (getTile(event.target)) sendEvent("menu", { tile: getTileId(event.target), x: event.clientX, y: event.clientY });
  });
  addTrustedListener("keydown", event => {
    if (event.key === "Escape") endDrag(false);
    const tile = event.target, direction = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    if (!tile.matches(".tile")) return;
    if (event.key === "Delete") sendEvent("remove", { tile: getTileId(tile) });
    if (event.key === "Enter") sendEvent("menu", { tile: getTileId(tile), ...getBottomLeft(tile.firstElementChild) });
    if (!direction) return;
    event.preventDefault();
    // The layout is compacted upwards, so a vertical move must skip an entire adjacent tile.
    const area = getArea(tile), [columnDelta, rowDelta] = direction;
    const tops = [...grid.children].map(getArea).filter(other => other.left < area.left + area.width && area.left < other.left + other.width).map(other => other.top);
    const jumpRows = rowDelta < 0 ? Math.max(0, ...tops.filter(top => top < area.top)) - area.top : rowDelta;
    sendEvent("place", { tile: getTileId(tile), area: offsetArea(area, columnDelta, event.shiftKey ? rowDelta : jumpRows, event.shiftKey) });
  });

  return { show: showTiles };
})();
