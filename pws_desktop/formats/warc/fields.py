"""Custom WARC fields. The standard ones cannot link assets to a page or hold a fragment."""

PAGE_ID_FIELD = "pws-page-id"
REQUESTED_URI_FIELD = "pws-asked-uri"
FINAL_URI_FIELD = "pws-final-uri"
