"""A demo site with share prices of fictional companies, a lookup form and news."""

from pws_desktop.demo.http_messages import DemoRequest, DemoResponse
from pws_desktop.demo.sites import DemoSite


class QuotesSite:
    def __init__(self, site: DemoSite) -> None:
        self._site = site
        self._companies = {row["symbol"]: row for row in site.load_table("companies.csv")}
        self._news = site.load_table("news.csv")

    def set_last_price(self, symbol: str, price: float) -> None:
        """Set the last price, from which the change, bid and ask are derived."""
        self._companies[symbol.upper()]["last"] = str(price)

    def handle_request(self, request: DemoRequest) -> DemoResponse | None:
        match request.path:
            case "/":
                return DemoResponse.from_template(
                    self._site, request, "home.html", companies=self._companies
                )
            case "/lookup" | "/quote":
                symbol_input = request.query.get("symbol", "")
                symbols = dict.fromkeys(symbol_input.upper().replace(",", " ").split())
                companies = [self._companies[name] for name in symbols if name in self._companies]
                unknown_symbols = [name for name in symbols if name not in self._companies]
                return DemoResponse.from_template(
                    self._site,
                    request,
                    "lookup.html",
                    typed=symbol_input,
                    results=companies,
                    unknown=unknown_symbols,
                )
            case "/news":
                return DemoResponse.from_template(self._site, request, "news.html", news=self._news)
        return None
