"""Feed subscriptions and polling."""
