"""XML as a tree from expat's events, whose elements unlike ElementTree's know their line."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from xml.parsers import expat

from jaxnet.io.readers.listing import MAX_DEPTH, FileError


@dataclass(slots=True)
class Element:
    """An XML element, whose tag has lost its namespace prefix."""

    tag: str
    attributes: dict[str, str]
    line: int
    children: list["Element"] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    def find(self, tag: str) -> Iterator["Element"]:
        """The elements with this tag at any depth below, in the order of the file."""
        for child in self.children:
            if child.tag == tag:
                yield child
            if child.children:
                yield from child.find(tag)


def parse_graph(document: str | bytes, root_tag: str) -> tuple[Element, Element]:
    """The root element and its one graph."""
    parser, stack = expat.ParserCreate(), [Element("", {}, 0)]

    def start(tag: str, attributes: dict[str, str]) -> None:
        element = Element(tag.rpartition(":")[2], attributes, parser.CurrentLineNumber)
        if len(stack) > MAX_DEPTH:
            raise FileError(f"elements are nested more than {MAX_DEPTH} deep", element.line)
        stack[-1].children.append(element)
        stack.append(element)

    def refuse_declaration(*_: Any) -> None:
        cause = "it declares XML entities or defaults, which can expand without limit; remove them"
        raise FileError(cause, parser.CurrentLineNumber)

    parser.buffer_text = parser.specified_attributes = True
    parser.StartElementHandler, parser.EndElementHandler = start, lambda _: stack.pop()
    parser.CharacterDataHandler = lambda text: stack[-1].pieces.append(text)
    parser.EntityDeclHandler = parser.AttlistDeclHandler = refuse_declaration
    try:
        parser.Parse(document, True)
    except expat.ExpatError as error:
        cause = f"the XML is malformed or cut off: {expat.ErrorString(error.code)}"
        raise FileError(cause, error.lineno) from None
    except LookupError:
        raise FileError("it declares an encoding that Python does not know", 1) from None
    root = stack[0].children[0]
    graphs = [child for child in root.children if child.tag == "graph"]
    if root.tag != root_tag or not graphs:
        raise FileError(f"expected <{root_tag}> with a <graph> in it", root.line)
    if len(graphs) > 1:
        cause = "a second graph starts here; save each in a file of its own"
        raise FileError(cause, graphs[1].line)
    return root, graphs[0]
