from html.parser import HTMLParser


class LenientHTMLParser(HTMLParser):
    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """A browser reads `<![` as a comment up to the next `>`. Python's parser raises, or skips to `]]>`."""
        return self.parse_bogus_comment(i)
