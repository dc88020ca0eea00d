"""Flags for the data that a transaction changed, so that only affected views reload."""

from enum import Flag, auto


class Change(Flag):
    NOTHING = 0
    PAGES = auto()
    DOMAINS = auto()
    ENGINES = auto()
    JOBS = auto()
    SETTINGS = auto()
    VISITS = auto()
    INTERESTS = auto()
    VECTORS = auto()
    SITES = auto()
    WATCHES = auto()
    BOARDS = auto()
    ALERTS = auto()
    CRAWLS = auto()
    FEEDS = auto()
    EDITIONS = auto()
    USERS = auto()
    SHARING = auto()
