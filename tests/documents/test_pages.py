"""HTML, Markdown and EPUB."""

import re
import zipfile

import html5lib
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import kerasmt
from benchmarks.documents import parsers, writers
from benchmarks.documents.stand_ins import SWAPPING
from kerasmt.documents.strings import translate_strings

PAGE = """<!DOCTYPE html>
<html><head><meta charset=utf-8><title>Th@ titl@</title>
<meta name="description" content="Th@ pag@"><style>p { the: e }</style>
<script>if (e < 1) { the("<p>end") }</script></head>
<body><!-- the note --><h1 id=the-end class='the'>Th@ @nd</h1>
<p>S@@ <a href="/the?e=1&e=2" title="Th@ link">th@ <b>b@st</b></a>, <code>the code</code> &amp; m@.
<p>Us@ <img src=e.png alt="Th@ cat"> h@r@.<br>Th@n {{ e > 1 }} go@s.
<div translate="no">The name <p translate="yes">Y@s</p></div>
<p>A <span class="notranslate">The One</span> l@ft.<pre>the <b>end</b></pre>
<ul><li translate="no">The one<li>Th@ oth@r</ul><input type=submit value="S@nd"><input value=the>
"""


def test_a_page_changes_only_its_text(doubles):
    doubles("a.html", PAGE)


def test_a_sentence_over_several_lines_is_one(translated, model):
    translated("a.html", "<p>\n My sister and\n John are in\n Paris.\n</p>")
    assert model.seen == ["My sister and John are in Paris."]


def test_the_links_of_a_menu_are_not_one_sentence(translated, model):
    translated("a.html", '<nav><a href="/">Home</a> <a href="/a">About us</a></nav>')
    assert model.seen == ["Home.", "About us."]


def test_lang_changes_and_a_third_language_stays(translated, french):
    text = '<html lang="en-GB"><meta charset="utf-8"><p>See <i lang="la">et cetera</i>'
    assert translated("a.html", text) == text.replace("en-GB", "fr").replace("See", "Seeee")


@pytest.mark.parametrize("head", ["", '<meta charset="windows-1252">'])
def test_a_browser_reads_the_accents(translated, model, head):
    model.change = lambda sentence: "Été"
    translated("a.html", f"<html><head>{head}</head><p>Summer", encoding="cp1252")
    assert html5lib.parse(translated.output.read_bytes()).find(".//{*}p").text == "Été"


@pytest.mark.parametrize("suffix", [".html", ".md"])
def test_what_the_model_writes_is_only_text(translated, model, suffix):
    model.change = lambda sentence: '1. <script>"a" &lt; *b* [c](d) `e`'
    written = translated(f"a{suffix}", 'Yes <img alt="No">')
    page = html5lib.parseFragment(written if suffix == ".html" else MarkdownIt().render(written))
    assert {one.tag.rpartition("}")[2] for one in page.iterfind(".//*")} <= {"p", "img"}
    assert page.find(".//{*}img").get("alt").startswith('1. <script>"a" &lt;')


def test_tags_follow_their_words_with_the_real_model(real):
    page = real.translate("<p>The <b>black</b> dog is &lt;here&gt;.</p>", format="html")
    assert page.startswith("<p>Le chien <b>noir</b> ")
    assert "&lt;here&gt;" in page
    pages = [
        "The [annual](a.html) [report](b.html) is ready.",
        "",
        "![A cat](a.png) Close the door.",
    ]
    first, blank, last = real.translate(pages, format="markdown", details=True)
    assert "[rapport](b.html) [annuel](a.html)" in first.text
    assert (blank.text, 0 < first.confidence < 1) == ("", True)
    assert last.text.startswith("![Un chat](a.png) Ferme")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"format": "rst"}, "html, markdown"),
        ({"format": "html", "prose": False}, "prose"),
        ({"format": "html", "prefix": "Le"}, "prefix"),
    ],
)
def test_a_format_is_never_ignored(real, options, message):
    with pytest.raises(ValueError, match=message):
        real.translate("Yes.", **options)


MARKDOWN = """# Th@ h@ad

> [!NOTE]
> W@ s@@ `the code` and **th@ bold** in [th@ t@xt](http://e.org/e "th@ titl@")
> or in [`items[e]`](guide/first-item), which go@s on.\\
> H@r@, 2 \\* 3 &lt; 7.

1. On@ ![th@ cat](e.png)
   - [ ] Th@ it@m <kbd>Delete</kbd> <https://e.org/e>

```python
the = "end"
```

    the indented code

| Th@ c@ll | `e` |
|---|---|
| on@ \\| two | 3 |

<p align="center">Th@ block <img alt="Th@ logo" src=e.png></p>

<div translate="no">

The name

</div>

::: note
Som@ $e = 1$ :rocket: h@r@.[^one]
:::

!!! note "Th@ titl@"
    Th@ t@xt

## Th@ last {#the-last}

$$
e

e
$$

[^one]: Th@ first

[the ref]: http://e.org
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_markdown_changes_only_its_text(translated, model, line_end):
    text = MARKDOWN.replace("\n", line_end)
    written, expected = translated("a.md", text.replace("@", "e")), text.replace("@", "ee")
    assert re.split(r"[\s>]+", written) == re.split(r"[\s>]+", expected)
    assert [line[:2] for line in written.split(line_end)] == [
        line[:2] for line in expected.split(line_end)
    ]
    assert any("see" in sentence and "goes on" in sentence for sentence in model.seen)


@pytest.mark.parametrize(
    "front",
    [
        "--- \nthe: end\n---",
        '---\n"the key": end\n---',
        '+++\n[the]\nkey = "end"\n+++',
        "---\n# the\n...",
    ],
)
def test_front_matter_stays(doubles, front):
    doubles("a.md", f"{front}\nY@s\n")


def test_a_list_ten_deep_is_translated_to_its_end(doubles):
    doubles("a.md", "".join(f"{'  ' * depth}- Y@s\n" for depth in range(12)) + "\nTh@ @nd\n")


def test_reference_links_are_translated_and_still_lead_somewhere(translated):
    text = "See [the manual][], [the manual] or [me][the manual].\n\n[the manual]: /e\n"
    links = re.findall('<a href="/e">(.*?)<', MarkdownIt().render(translated("a.md", text)))
    assert links == ["thee manual", "thee manual", "mee"]


def test_links_still_lead_to_their_headings(translated):
    text = "# The steps\n\n# The steps\n\n[a](#the-steps-1) [b][c] "
    text += '<a href="#the-steps">d</a>\n\n[c]: #the-steps\n'
    assert translated("a.md", text) == (
        '# Thee steeps<a id="the-steps"></a>\n\n# Thee steeps\n\n'
        '[a](#thee-steeps-1) [b][c] <a href="#the-steps">d</a>\n\n[c]: #thee-steeps\n'
    )


def test_links_between_the_pages_of_a_folder_still_work(model, tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/a.md").write_text("[Go](b.md#the-end)\n")
    (tmp_path / "docs/b.md").write_text("# The top\n# The end\n")
    kerasmt.translate_file(model, tmp_path / "docs", tmp_path / "out")
    assert (tmp_path / "out/b.md").read_text() == '# Thee top\n# Thee eend<a id="the-end"></a>\n'


def test_emphasis_survives_where_stars_would_not(translated, model):
    model.change = lambda sentence: "打开门吧。"
    assert "<em>" in MarkdownIt().render(translated("a.md", "Open _the_ door."))


INLINE = ["the dog", "Yes. ", " ", "\n", "&amp;", "&lt;", "é", "\U000f0000", "\ue044", "2", ", "]
TAGS = [
    "<b>",
    "</b>",
    "<i>",
    "</i>",
    "<p>",
    "</p>",
    "<br>",
    "<li>",
    "<code>",
    "</code>",
    '<img alt="a cat">',
    "<!-- c -->",
]
MARKS = [
    "**",
    "*",
    "_",
    "`",
    "[",
    "](x)",
    "\\*",
    "\n\n",
    "\n> ",
    "\n- ",
    "\n# ",
    "  \n",
    "![",
    "<b>",
    "</b>",
]


@given(st.lists(st.sampled_from(INLINE + TAGS), max_size=14).map("".join))
def test_any_page_keeps_its_tree(text):
    (found,) = translate_strings(SWAPPING.translate, [text], "html", None)
    assert parsers.loosely(parsers.page(found.text)) == parsers.loosely(parsers.page(text))
    assert not found.warnings


@given(st.lists(st.sampled_from(INLINE + MARKS), max_size=14).map("".join))
def test_any_markdown_keeps_its_tree(text):
    (found,) = translate_strings(SWAPPING.translate, [text], "markdown", None)
    after, before = (parsers.page(MarkdownIt().render(one)) for one in (found.text, text))
    assert parsers.loosely(after) == parsers.loosely(before)


def test_a_book_gets_its_pages_title_and_language(french, tmp_path):
    kerasmt.translate_file(
        french, writers.write(tmp_path / "a.epub", ["The end."]), tmp_path / "b.epub"
    )
    with zipfile.ZipFile(tmp_path / "b.epub") as book:
        first = book.infolist()[0]
        assert (first.filename, first.compress_type) == ("mimetype", zipfile.ZIP_STORED)
        assert b"<p>Thee eend.</p>" in book.read("book/a b.xhtml")
        assert b"Thee titlee</dc:title><dc:language>fr<" in book.read("book/a.opf")


def test_a_lone_number_that_the_target_would_misread_is_reported(translated, french):
    text = "<table><td>1,250<td>1.5<td>1,250,000</table>"
    assert translated("a.html", text) == text
    assert translated.warnings == ["line 1: left: 1,250 is another number in 'fr'."]
