"""Page list, omnibox, page actions."""
