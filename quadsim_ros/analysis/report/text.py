"""Keeps a bag's text short enough for a page."""


def shortened(text: str, most: int = 200) -> str:
    """The text, cut to `most` characters with an ellipsis if it is longer."""
    return text if len(text) <= most else f"{text[: most - 1]}…"
