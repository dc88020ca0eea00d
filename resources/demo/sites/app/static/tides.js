// Everything is built from nodes, since the page's policy forbids markup in strings.
const HARBOURS = { gull: "Gullwick Quay", kelp: "Kelp Haven", lamp: "Lamplight Sound" };

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const options = Object.entries(HARBOURS).map(([value, name]) => make("option", { value }, name));
const harbour = make("select", { id: "harbour" }, ...options);
const button = make("button", { id: "show", type: "button" }, "Show tides");
const heading = make("h2", {}, "Choose a harbour");
const list = make("ul", { id: "tides" });

const wind = make("wind-gauge", {});
wind.attachShadow({ mode: "open" }).append(
  make("link", { rel: "stylesheet", href: "/gauge.css" }),
  make("div", { className: "gauge" }, make("span", {}, "Wind speed"), " ", make("b", { id: "wind" }, "14 knots")),
);

function row(tide) {
  return make(
    "li",
    {},
    make("span", { className: "kind" }, tide.kind),
    make("time", {}, tide.time),
    make("span", { className: "height" }, `${tide.height} m`),
  );
}

async function show() {
  const harbourId = harbour.value;
  try {
    const tides = await (await fetch(`/tides.json?harbour=${harbourId}`)).json();
    // A slow answer must not replace that of a later choice.
    if (harbourId !== harbour.value) return;
    heading.textContent = `Tides at ${HARBOURS[harbourId]}`;
    list.replaceChildren(...tides.map(row));
  } catch {
    heading.textContent = "The tides could not be loaded";
    list.replaceChildren();
  }
}

button.addEventListener("click", show);
harbour.addEventListener("change", () => list.childElementCount && show());

document.getElementById("app").replaceChildren(
  make("h1", {}, "Today’s tides"),
  make("div", { className: "gauges" }, wind, make("iframe", { src: "/station", title: "Weather station" })),
  make("div", { className: "controls" }, make("label", {}, "Harbour", harbour), button),
  heading,
  list,
);
