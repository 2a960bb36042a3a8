"""Limits on imported files. `remit import` tries each."""

from zipfile import ZIP_DEFLATED, ZipFile

from tests.proofs.limits.case import GB, MB, limit
from tests.proofs.limits.environment import Command, fresh_name
from tests.proofs.limits.of_content import words
from tests.transfer.importer_runner import SAMPLES

POST = "---\ntitle: Wedging\n---\n"


def importing(path):
    return Command("import", path, "--site", fresh_name())


@limit("Columns, or keys of the records", 500, far=100, costly=True)
def columns(bench, size):
    row = ",".join(f"c{each}" for each in range(size))
    return importing(bench.file("wide.csv", f"{row}\n{row.replace('c', '')}\n"))


@limit("Columns, or keys of the records", 500, far=100, costly=True)
def keys(bench, size):
    return importing(bench.file("wide.jsonl", "{" + ",".join(f'"c{n}": {n}' for n in range(size)) + "}\n"))


@limit("A cell, or a Markdown file", 2 * MB, far=50, slack=200, costly=True)
def cell(bench, size):
    return importing(bench.file("long.csv", f"Code,Text\na,{words(size)}\n"))


@limit("A cell, or a Markdown file", 2 * MB, says="2,097,152", far=50, slack=200, costly=True)
def markdown(bench, size):
    return importing(bench.file("long.md", POST + words(size)))


@limit(
    "One record of a JSON file, as it is written there",
    20 * MB,
    says="20,971,520",
    far=10,
    slack=MB,
    costly=True,
)
def json_record(bench, size):
    return importing(bench.file("long.json", '[{"code": "a"' + " " * size + "}]"))


@limit("Digits of a number in a JSON file", 4000, "_MOST_DIGITS", says="4,000", slack=1, costly=True)
def json_digits(bench, size):
    return importing(bench.file("digits.jsonl", '{"code": "a", "serial": ' + "7" * size + "}\n"))


@limit("Nesting of JSON or XML", 32, far=10_000, slack=3)
def json_nesting(bench, size):
    return importing(bench.file("deep.jsonl", '{"code": "a", "deep": ' + "[" * size + "]" * size + "}\n"))


@limit("Nesting of JSON or XML", 32, far=10_000, slack=3, costly=True)
def xml_nesting(bench, size):
    export = (SAMPLES / "wordpress.xml").read_text()
    return importing(
        bench.file("deep.xml", export.replace("</item>", "<a>" * size + "</a>" * size + "</item>", 1))
    )


@limit("Values in front matter, with its aliases expanded", 100_000, "_MOST_VALUES", slack=2500, costly=True)
def front_matter(bench, size):
    row = ",".join("1" * 999)
    matter = f"title: Wedging\nrow: &row [{row}]\nrows: [{','.join(['*row'] * (size // 1000))}]"
    return importing(bench.file("aliases.md", f"---\n{matter}\n---\n"))


@limit("What a zipped folder or a workbook unpacks to", GB, "UNPACKED_BYTES", far=1000, slack=MB, costly=True)
def unpacked(bench, size):
    with ZipFile(path := bench.folder / "large.zip", "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("posts/wedging.md", POST)
        with archive.open("posts/filler.bin", "w") as filler:
            for _ in range(size // MB if size < GB else 1):
                filler.write(bytes(MB))
        # Over the limit, only the directory says so: a member is never unpacked past its stated size.
        archive.getinfo("posts/filler.bin").file_size = size // MB * MB
    return importing(path)


@limit("Files in a zipped folder", 100_000, "_MOST_FILES", far=2, costly=True)
def zipped_files(bench, size):
    with ZipFile(path := bench.folder / "many.zip", "w") as archive:
        archive.writestr("posts/wedging.md", POST)
        for each in range(size - 1):
            archive.writestr(f"posts/{each}.bin", b"")
    return importing(path)
