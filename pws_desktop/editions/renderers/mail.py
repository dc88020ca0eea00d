"""Render an edition as an email with titles and summaries, in HTML and plain text."""

from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime

from pws_desktop.editions.renderers.fragment_cache import render_fragment, render_with_slots
from pws_desktop.editions.renderers.headings import ArticleHeading
from pws_desktop.editions.renderers.text import render_text
from pws_desktop.editions.renderers.view_model import EditionViewModel
from pws_desktop.models.articles import Article
from pws_desktop.text.sanitization import sanitize_line

# Gmail clips HTML at 102 kB. This limit allows for the transfer encoding.
MAX_HTML_BYTES = 72_000
_MAX_SUBJECT_LENGTH = 140
_POLICY = SMTP.clone(cte_type="7bit")


def render_message(view_model: EditionViewModel) -> EmailMessage:
    top_story = view_model.leads[0] if view_model.leads else None
    subject = (
        f"{view_model.title}: {view_model.get_story_heading(top_story).title}"
        if top_story
        else view_model.title
    )
    image = view_model.articles[top_story.article_id].image if top_story else None
    image_id = f"picture.{view_model.unique_id}@pws.invalid"
    message = EmailMessage(_POLICY)
    # "=?" would start an RFC 2047 encoded word, which can inject any character.
    message["Subject"] = sanitize_line(subject, _MAX_SUBJECT_LENGTH).replace("=?", "= ?")
    message["Date"] = format_datetime(view_model.edition.built_at)
    message["Message-ID"] = f"<{view_model.unique_id}@pws.invalid>"
    message["Auto-Submitted"] = "auto-generated"
    message.set_content(render_text(view_model, include_body=False), cte="quoted-printable")
    # Neither quoted-printable nor base64 can contain "=_", so these boundaries never collide.
    message.make_alternative("=_alternative")
    html_part = EmailMessage(_POLICY)
    html_part.set_content(
        _render_html_body(view_model, image_id if image else ""), subtype="html", cte="base64"
    )
    if image:
        html_part.make_related("=_related")
        html_part.set_param("type", "text/html")
        html_part.add_related(image.data, *image.mime_type.split("/"), cid=f"<{image_id}>")
    message.attach(html_part)
    return message


def _render_html_body(view_model: EditionViewModel, image_id: str) -> str:
    """To fit MAX_HTML_BYTES, drop summaries from the end, then whole stories."""

    def get_fragment(kind: str, article_id: int) -> bytes:
        def render_story(_article: Article, heading: ArticleHeading) -> bytes:
            return render_fragment("mail_story.html", heading=heading, kind=kind)

        return view_model.get_fragment(kind, article_id, render_story)

    article_ids = [story.article_id for story in view_model.edition.stories]
    summary_count = story_count = len(article_ids)
    while True:
        html = render_with_slots(
            "mail.html",
            get_fragment,
            view_model=view_model,
            image_id=image_id,
            summarized_ids=set(article_ids[:summary_count]),
            listed_ids=set(article_ids[:story_count]),
        )
        if len(html) <= MAX_HTML_BYTES or story_count <= len(view_model.leads):
            return html.decode()
        if summary_count > len(view_model.leads):
            summary_count = summary_count * 2 // 3
        else:
            story_count = story_count * 3 // 4
