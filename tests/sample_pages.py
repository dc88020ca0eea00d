"""Generated HTML and PDF documents for tests to serve."""

import random

_SYLLABLES = [first + second for first in "bdfgklmnprtvz" for second in "aiou"]


def generate_paragraphs(seed, paragraph_count=4):
    """Return pseudo-word paragraphs that share almost no words with another `seed`."""
    rng = random.Random(seed)

    def generate_sentence():
        words = ("".join(rng.choices(_SYLLABLES, k=3)) for _ in range(10))
        return " ".join(words).capitalize() + "."

    return [" ".join(generate_sentence() for _ in range(4)) for _ in range(paragraph_count)]


def build_page(title, *paragraphs, head="", menu="Home"):
    body = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    return (
        f"<!doctype html><html><head><title>{title}</title>{head}</head>"
        f"<body><nav><a href='/'>{menu}</a></nav><article>{body}</article></body></html>"
    )


def build_article(title, lead="", **page_options):
    """Return an HTML page with `lead`, then paragraphs seeded by `title`."""
    return build_page(title, lead, *generate_paragraphs(title), **page_options)


def build_pdf(text):
    content = f"BT /F1 12 Tf 20 100 Td ({text}) Tj ET"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 200]/Contents 4 0 R"
        "/Resources<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
        f"<</Length {len(content)}>>\nstream\n{content}\nendstream",
    ]
    body = "".join(
        f"{number} 0 obj\n{pdf_object}\nendobj\n" for number, pdf_object in enumerate(objects, 1)
    )
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R/Size 5>>\n%%EOF\n".encode()
