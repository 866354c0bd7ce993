"""Text files of sections, which pin what must not change by accident."""

import re


def compare(path, title, lines, update):
    """Compare lines with a section of the file, or with `update` rewrite that section."""
    text = path.read_text(encoding="utf-8") if path.exists() else ""
    parts = re.split(r"^## (.*)\n", text, flags=re.MULTILINE)
    sections = {name: text.strip("\n") for name, text in zip(parts[1::2], parts[2::2], strict=True)}
    if update:
        sections[title] = "\n".join(lines)
        text = "\n".join(f"## {name}\n{text}\n" for name, text in sections.items())
        path.write_text(text, encoding="utf-8", newline="\n")
    else:
        assert list(lines) == sections.get(title, "").splitlines(), f"if that is meant, pass --update-{path.stem}"
