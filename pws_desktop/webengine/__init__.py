"""QtWebEngine profiles, pages, headless process."""
