"""Responses that a browser saves and never shows."""

from urllib.parse import quote

from fastapi import Response


def download(name: str, content: bytes, media_type: str = "application/zip") -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(name, safe='')}"
    return Response(content, media_type=media_type, headers={"Content-Disposition": disposition})
