"""What dead sites serve with HTTP 200. The wording imitates that of parking services."""

FAQ = "<p>How does the transfer work? We push the name to your registrar once payment clears.</p>"

PARKED_PAGES = {
    "for_sale": "<title>{host}</title><h1>{host} is for sale!</h1><p>Get a price in 24 hours.",
    "may_be_for_sale": "<title>{host} - Resources and Information.</title><header>This domain may"
    " be for sale.</header><ul><li><a href=/a>Cheap Flights</a><li><a href=/b>Insurance</a></ul>",
    "registrar": "<title>Welcome</title><p>This Web page is parked FREE, courtesy of Registrar.",
    "expired": "<title>Notice</title><h2>This domain name has expired.</h2><p>Renew it now.",
    "registered": "<title>{host}</title><p>This domain was recently registered at Namehost.",
    "lander": '<script>window.onload=function(){{window.location.href="/lander"}}</script>',
    "script": '<html data-adblockkey="MFww"><title>{host}</title><p>Related searches: loans, cars',
    "frame": '<title>{host}</title><iframe src="//sedoparking.com/search/{host}"></iframe><p>Ads',
    "sales_faq": "<title>{host} is for sale | Names</title><h1>Buy this domain</h1>" + FAQ * 30,
    "advertisements": "<title>{host}</title><h2>Related Searches</h2><p><a href=/a>Car Hire</a>",
    "headline": "<title>Names</title><h1>Premium Domain For Sale!</h1><p>Contact our brokers.",
    "german": "<title>{host}</title><h1>Diese Domain steht zum Verkauf!</h1><p>Jetzt bieten.",
    "french": "<title>{host}</title><h1>Ce nom de domaine est à vendre</h1><p>Faites une offre.",
    "spanish": "<title>{host}</title><h1>Este dominio está en venta</h1><p>Haga una oferta.",
    "russian": "<title>{host}</title><h1>Домен продаётся</h1><p>Свяжитесь с владельцем.",
}
SPAM_PAGES = {
    "slots": "<title>Situs Slot Gacor Hari Ini</title><article>"
    + "<p>Daftar di situs slot online dengan RTP live tertinggi dan raih maxwin di {host}.</p>"
    * 30,
    "casino": "<title>Top Picks</title><article>"
    + "<p>The best online casinos give a welcome bonus and free spins. Play now at {host}.</p>"
    * 30,
    "pharmacy": "<title>Health store</title><article>"
    + "<p>Buy viagra from our online pharmacy with no prescription, shipped by {host}.</p>" * 30,
}
ERROR_PAGES = {
    "not_found": "<title>{host}</title><h1>Sorry</h1><p>The page could not be found.",
    "themed_404": "<title>Page not found – {host}</title><article>"
    + "<p>Try one of our recent posts about gardens, recipes and long walks by the sea.</p>" * 30,
    "suspended": "<title>Account Suspended</title><p>Contact your hosting provider.",
    "default_page": "<title>Welcome to nginx!</title><p>The web server is installed and working.",
    "challenge": "<title>Just a moment...</title><p>Checking your browser.",
    "blank": "<html><body></body></html>",
}


def build_dead_page(template, host):
    return "<meta charset=utf-8>" + template.format(host=host)
