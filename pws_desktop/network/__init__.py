"""HTTP client, robots.txt, rate limiter, SMTP."""
