// Redirects a bookmark or the bookmarklet to the path that the cookie is scoped to.
// Unlike a cookie, localStorage belongs to one port.
const root = localStorage.getItem("root");
if (root && !location.pathname.startsWith(`${root}/`)) {
  location.replace(root + location.pathname.replace(/^\/s\/\w+/, "") + location.search);
}
