// Returns the elements of a page that may link to feeds, or the start of a non-HTML document.
(() => {
  const xmlSource = document.getElementById("webkit-xml-viewer-source-xml");
  if (xmlSource) return xmlSource.innerHTML.slice(0, 4000);
  if (!document.contentType.includes("html")) {
    return (document.body?.textContent ?? document.documentElement.outerHTML).slice(0, 4000);
  }
  const candidates = document.querySelectorAll(
    "base, link, a[href*=rss i], a[href*=feed i], a[href*=atom i], a[href$='.xml']",
  );
  return "<html>" + [...candidates].slice(0, 300).map((element) => element.cloneNode().outerHTML).join("");
})();
