"""RSS, Atom, JSON Feed, OPML."""
