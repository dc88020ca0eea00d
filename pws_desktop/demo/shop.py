"""A demo shop with a search form, paginated results and product pages, and no session."""

from pws_desktop.demo.http_messages import DemoRequest, DemoResponse
from pws_desktop.demo.paging import contains_all_words, get_results_page
from pws_desktop.demo.sites import DemoSite

_PAGE_SIZE = 6


class ShopSite:
    def __init__(self, site: DemoSite) -> None:
        self._site = site
        self._products = site.load_table("products.csv")

    def handle_request(self, request: DemoRequest) -> DemoResponse | None:
        if request.path == "/":
            return DemoResponse.from_template(self._site, request, "home.html", query={})
        if request.path == "/search":
            return self._handle_search(request)
        for product in self._products:
            if request.path == f"/product/{product['sku']}":
                return DemoResponse.from_template(
                    self._site, request, "product.html", product=product
                )
            if request.path == f"/pictures/{product['sku']}.svg":
                image = self._site.render("product.svg", product=product)
                return DemoResponse(image.encode(), "image/svg+xml")
        return None

    def _handle_search(self, request: DemoRequest) -> DemoResponse:
        query = request.query
        matching_products = [
            product
            for product in self._products
            if contains_all_words(f"{product['name']} {product['description']}", query.get("q", ""))
            and query.get("category") in (None, product["category"])
            and (product["stock"] != "0" or "in_stock" not in query)
        ]
        page = get_results_page(matching_products, _PAGE_SIZE, "/search", query)
        return DemoResponse.from_template(
            self._site, request, "results.html", query=query, page=page
        )
