"""Rule syntax, row diff, rule evaluation (pure)."""
