"""Alert inbox, mail and webhook delivery."""
