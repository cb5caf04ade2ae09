"""How Sphinx builds the site. The pages are plain Markdown; only the .myst and .rst files are written for Sphinx."""

import re

import chase_env

project = "Chase the Ace"
release = chase_env.__version__

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
source_suffix = {".md": "markdown", ".myst": "markdown", ".rst": "restructuredtext"}
myst_heading_anchors = 3  # Links to a section then work as they do in a repository's own viewer.
smartquotes = False  # It would curl the quotes of a string in a docstring, and join the dashes of a flag.
default_role = "py:obj"  # In a docstring, `Score` is code, and a link if that is a public name.

autodoc_default_options = {
    "members": True,
    # Show what a class inherits from our own bases, and not from these.
    "inherited-members": "AECEnv, Env, VectorEnv, VecEnv, ValueError, Exception, BaseException",
}
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
autodoc_typehints = "none"  # The docstrings give types and shapes in words.
autodoc_use_type_comments = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"Chase the Ace {release}"
html_show_copyright = False
html_copy_source = False


OUTSIDE = {"examples/homework/README.md": "homework.myst", "CHANGELOG.md": "changelog.myst"}


def link_inside(text):
    """Two pages lie outside this folder, so the site has them through pages that include them."""
    for path, page in OUTSIDE.items():
        text = re.sub(rf"\]\((\.\./)*{re.escape(path)}\)", f"](/{page})", text)
    return text


def setup(app):
    def rewrite(*arguments):
        arguments[-1][0] = link_inside(arguments[-1][0])

    app.connect("source-read", rewrite)
    app.connect("include-read", rewrite)
