"""The per-page result of a crawl. Worker processes import this, so keep imports light."""

from pathlib import Path

from msgspec import Struct, field

from pws_desktop.archive.analysis import PageAnalysis
from pws_desktop.archive.script_detection import needs_rendering
from pws_desktop.crawler.page_features import PageFeatures, extract_page_features
from pws_desktop.crawler.traps import PageSignature, compute_signature
from pws_desktop.models.crawls import CrawlStrategy
from pws_desktop.models.page_versions import Resource


class PageCheckpoint(Struct, frozen=True):
    """All that a crawl derives from a page. It is stored so that the crawl can resume."""

    final_url: str = field(name="landing")
    signature: PageSignature = field(name="marks")
    features: PageFeatures = field(name="sighting")
    needs_scripts: bool = field(name="needs_scripts")


def build_checkpoint(
    page: Resource,
    analysis: PageAnalysis,
    *,
    strategy: CrawlStrategy,
    model_path: Path | None,
    has_topic: bool,
) -> PageCheckpoint:
    signature = compute_signature(page.url, analysis.digest, analysis.document.text)
    features = extract_page_features(
        page, analysis, strategy=strategy, model_path=model_path, has_topic=has_topic
    )
    return PageCheckpoint(
        page.url.href, signature, features, needs_rendering(page, analysis.document)
    )
