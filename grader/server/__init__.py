"""The course server: pages and a JSON API over a course folder."""
