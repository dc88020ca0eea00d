"""Dashboards only: tiles, layout, joins, charts."""
