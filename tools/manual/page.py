"""Usage: page.py OUTPUT VERSION PART...

Writes a manual page. A part is a command, whose --help is taken, or a page of the manual, as in
settings.md, or one section of it, as in settings.md@Precedence.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

PAGES = ["mpirun.1", "mpicc.1", "sluice.1", "ompi_info.1", "sluice.conf.5"]
LIST_ITEM = r"(?:-|\d+\.) "


def escape(text: str) -> str:
    for plain, roff in (("\\", r"\e"), ("-", r"\-"), ("'", r"\(aq"), ("`", r"\(ga")):
        text = text.replace(plain, roff)
    for plain, roff in (('"', r"\(dq"), ("^", r"\(ha"), ("~", r"\(ti")):
        text = text.replace(plain, roff)
    text = "".join(each if each.isascii() else rf"\[u{ord(each):04X}]" for each in text)
    return r"\&" + text if text.startswith(".") else text


def prose(markdown: str) -> str:
    text = re.sub(r"\[([^]]+)]\([^)]+\)", r"\1", " ".join(markdown.split()))
    pieces = re.split(r"`([^`]*)`|\*\*(.*?)\*\*", text)
    return "".join(
        rf"\fB{escape(piece)}\fR" if index % 3 else escape(piece)
        for index, piece in enumerate(pieces)
        if piece
    )


def synopsis(text: str) -> str:
    """Flags and commands are bold, and the words that stand for values italic."""
    pieces = re.split(r"((?<![\w-])[A-Z]+\b|[][,|]|\.\.\.)", text)
    return "".join(
        rf"\f{'B' if index % 2 == 0 else 'I' if piece.isalpha() else 'R'}{escape(piece)}\fR"
        for index, piece in enumerate(pieces)
        if piece
    )


def name_section(name: str, summary: str) -> list[str]:
    return [".SH NAME", rf"{name} \- {escape(summary[0].lower() + summary[1:].rstrip('.'))}"]


def from_help(command: Path) -> Iterator[str]:
    """Help is a usage line, a summary, and then headings, indented entries and paragraphs."""
    text = subprocess.run([command, "--help"], check=True, stdout=subprocess.PIPE, text=True).stdout
    usage, summary, *lines = text.splitlines()
    yield from name_section(command.name, summary)
    yield from (".SH SYNOPSIS", synopsis(usage.removeprefix("Usage: ")), ".SH USAGE")
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if entry := re.fullmatch(r"  (\S.*?)(?:  +(.*))?", line):
            yield from (".TP", synopsis(entry[1]), prose(entry[2] or ""))
        elif line.endswith(":"):
            yield f".SS {escape(line[:-1])}"
        elif line:
            yield prose(line)
        elif not following.endswith(":"):
            yield ".PP"


def from_table(rows: list[str]) -> Iterator[str]:
    """A terminal is too narrow for the tables, so each row becomes an entry."""
    header, _, *body = (
        [cell.strip().replace(r"\|", "|") for cell in re.split(r"(?<!\\)\|", row)[1:-1]]
        for row in rows
    )
    for first, *cells in body:
        yield from (".TP", prose(first) or r"\&")
        yield "\n.br\n".join(
            prose(cell if title == "Meaning" or len(cells) == 1 else f"{title}: {cell}")
            for title, cell in zip(header[1:], cells, strict=False)
            if cell
        )


def from_block(block: str) -> Iterator[str]:
    if block.startswith("```"):
        yield from (".IP", ".EX", *(escape(line) or r"\&" for line in block.splitlines()[1:-1]))
        yield ".EE"
    elif heading := re.match(r"(#+) (.*)", block):
        title = heading[2].replace("`", "")
        yield f".SH {escape(title.upper())}" if len(heading[1]) <= 2 else f".SS {escape(title)}"
    elif block.startswith("|"):
        yield from from_table(block.splitlines())
    elif re.match(LIST_ITEM, block):
        for item in re.split(rf"\n(?={LIST_ITEM})", block):
            mark, text = item.split(" ", 1)
            yield r".IP \(bu 2" if mark == "-" else f".IP {mark} 4"
            yield prose(text)
    else:
        yield from (".PP", prose(block))


def from_manual(part: str) -> Iterator[str]:
    path, _, section = part.partition("@")
    text = Path(path).read_text(encoding="utf-8")
    blocks = re.findall(r"^```.*?^```|^\S.*?(?=\n\n|\n?\Z)", text, re.MULTILINE | re.DOTALL)
    if section:
        first = blocks.index(f"## {section}")
        ends = (at for at in range(first + 1, len(blocks)) if blocks[at].startswith("## "))
        blocks = blocks[first : next(ends, None)]
    for block in blocks:
        yield from from_block(block)


def page(name: str, version: str, parts: list[str]) -> Iterator[str]:
    title, section = name.rsplit(".", 1)
    yield ".nr HY 0"  # Names must not be hyphenated.
    yield f'.TH {title.upper()} {section} "" "Sluice {version}" "Sluice Manual"'
    yield ".ad l"
    for drawn, plain in zip("├─└│", "+-+|", strict=True):  # For terminals without them.
        yield f".fchar {escape(drawn)} {plain}"
    if ".md" in Path(parts[0]).name:
        yield from name_section(title, "Settings for MPI jobs")
    for part in parts:
        yield from from_manual(part) if ".md" in Path(part).name else from_help(Path(part))
    yield ".SH SEE ALSO"
    others = (other.rsplit(".", 1) for other in PAGES if other != name)
    yield ", ".join(rf"\fB{other}\fR({number})" for other, number in others)


if __name__ == "__main__":
    output = Path(sys.argv[1])
    roff = page(output.name, sys.argv[2], sys.argv[3:])
    output.write_text("".join(f"{line}\n" for line in roff if line), encoding="ascii")
