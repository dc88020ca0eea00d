// Renders an edition in the window, and reports rating changes and link clicks to the app.
function showEdition(html) {
  const edition = new DOMParser().parseFromString(html, "text/html");
  document.head.replaceChildren(...edition.querySelectorAll("head style"));
  document.body.replaceWith(edition.body);
  scrollTo(0, 0);
}

function showRatings(ratings, neutralRating) {
  for (const slider of document.querySelectorAll("input[data-page]")) {
    slider.value = ratings[slider.dataset.page] ?? neutralRating;
    slider.classList.toggle("rated", slider.dataset.page in ratings);
  }
}

addTrustedListener("change", ({ target }) => {
  if (target.dataset.page) sendEvent("rate", { page: Number(target.dataset.page), value: Number(target.value) });
});
addTrustedListener("click", event => {
  const href = event.target.closest("a[href]")?.getAttribute("href");
  if (!href) return;
  event.preventDefault();
  if (!href.startsWith("#")) return sendEvent("link", { url: href });
  const target = document.getElementById(href.slice(1));
  target?.closest("details")?.setAttribute("open", "");
  (target ?? document.body).scrollIntoView();
});
addTrustedListener("contextmenu", event => event.preventDefault());
