# The pages' links lead to files and headings, and the paths that they cite exist.
# RUN: %python %s
import re

from devtool.common import ROOT

LINK = re.compile(r"\]\(([^):]*?)(?:#([^)]*))?\)")
PATH = re.compile(
    r"(?<![\w./$-])(?:\.ci|cmake|docs|include|lib|python|test|tools|utils)/[\w./*{,}-]*"
)


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}


def exists(pattern):
    """A path may have `*`, and alternatives in braces."""
    if found := re.fullmatch(r"(.*)\{(.*?)\}(.*)", pattern):
        before, choices, after = found.groups()
        return all(exists(before + choice + after) for choice in choices.split(","))
    return any(ROOT.glob(pattern.rstrip(".,/")))


problems, links, paths = [], 0, 0
for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
    for file, anchor in LINK.findall(re.sub(r"`[^`]*`", "", prose(page))):
        links += 1
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            problems.append(f"{page.name} links to {file}#{anchor}")
    # The changelog names what is gone, too.
    if page.name != "CHANGELOG.md":
        for path in PATH.findall(page.read_text()):
            paths += 1
            if not exists(path):
                problems.append(f"{page.name} cites {path}")
assert links and paths
assert not problems, "\n".join(["", *problems])
