import pytest

from pws_desktop.core.url import Url
from pws_desktop.models.pages import NewPage, PageOrder

SUMMARIES = {
    "comets": "A telescope shows the comet as it passes a planet on its orbit round the star.",
    "bread": "This recipe for baking bread needs flour, butter and a hot oven.",
    "cup": "The football league ended with a late goal by the striker.",
    "galaxies": "Astronomy counts each star of a galaxy with a telescope in orbit.",
    "cake": "A cake recipe: beat butter with sugar and flour, then use the oven.",
    "derby": "The striker missed a goal in the football derby, and the league is open.",
    "moons": "A moon keeps its orbit round a planet, as a small telescope shows.",
    "pastry": "Cold butter and fine flour make pastry that rises in the oven.",
    "keeper": "No goal got past the keeper in this football league season.",
}


class SamplePages:
    """Three pages each on astronomy, baking and football, accessed by name."""

    def __init__(self, space):
        self._space = space
        self.ids = {}
        for name, summary in SUMMARIES.items():
            self.add_page(name, summary)

    def add_page(self, name, summary=""):
        page = NewPage(Url.parse(f"https://example.test/{name}"), "", summary)
        [self.ids[name]] = self._space.pages.register_pages([page])

    def rate_page(self, name, value):
        return self._space.ratings.rate_pages([self.ids[name]], value)

    def add_to_domain(self, domain, *names):
        self._space.pages.add_to_domain([self.ids[name] for name in names], domain.id)

    def map_scores_to_names(self, listing):
        names = {page_id: name for name, page_id in self.ids.items()}
        return {names[page_id]: score for page_id, score in listing.items()}

    def get_scores(self, domain=None):
        return self.map_scores_to_names(
            self._space.page_ranking.rank_pages(domain and domain.id, PageOrder.INTEREST)
        )

    def list_ranked_names(self, domain=None):
        return list(self.get_scores(domain))


@pytest.fixture
def pages(space):
    return SamplePages(space)
