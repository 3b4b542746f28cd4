import re
import tracemalloc

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from filterd.message.html import Link, read_html
from filterd.message.limits import MAX_HTML_DEPTH, MAX_HTML_TAGS, Budget
from filterd.message.reader import read_message

# Enough that the message does not count as one that shows next to nothing.
OPENING = "Everyone sees these words. " * 4

HIDING_STYLES = """
display:none
DISPLAY : None !important; display:block
display:none;display:bogus
dis\\70 lay:/* */n\\one
display&#58;none
visibility:hidden
visibility:collapse
position:absolute;right:9999px
opacity:0
opacity:5%
font-size:0
font-size:1px
font-size:.1em
font-size:2pt
font:0/0 a
font:bold 1px Arial
color:#fff
color:#FEFEFD
color:snow
color:rgb(255, 255, 255)
color:rgb(100% 100% 100%)
color:hsl(0,0%,100%)
color:transparent
color:rgba(0,0,0,0.01)
color:rgb(0,0,0,0)
color:#0000
color:#00000000
color:red;background:#f00 no-repeat
background-color:black
position:absolute;left:-9999px
position:fixed;top:-100em
text-indent:-9999px
margin-left:-5000px
height:0;overflow:hidden
max-height:0px;overflow:hidden
width:1px;overflow:hidden
position:absolute;clip:rect(0,0,0,0)
clip-path:inset(100%)
transform:scale(0)
transform:scale(1, .01)
scale:0
transform:translateX(-9999px)
transform:translate(0, -100em)
translate:9999px
filter:opacity(0)
filter:blur(1px) opacity(5%)
content-visibility:hidden
zoom:.01
display:flex;transform:scale(0)
display:flex;margin-top:-9999px
margin:0 0 0 -9999px
margin:-100em 0 0
position:absolute;left:-9999px;right:-9999px
clip-path:inset(0 0 100% 0)
max-height:0;min-width:100%;padding:0 1px;overflow:hidden
line-height:0;overflow:hidden
mso-hide:all
""".strip().splitlines()
HARMLESS_STYLES = """
display:none;display:block
display:nonesuch
display=none
dis/**/play:none
x-display:none
font-family:'a;display:none;b'
background:url(a;display:none;)
/* display:none */
display:none !unimportant
font-size:9px
font-size:-1px
font-size:calc(0px + 1em)
line-height:0
line-height:0.9;overflow:hidden
transform:scale(.8)
transform:translate(-5%, 10px)
transform:translateX(-9999px) translateX(9999px)
filter:opacity(.8)
filter:opacity(0);animation:appear 0s forwards
zoom:0
width:1px;min-width:100%;overflow:hidden
height:0;overflow:hidden;padding:0 0 40px
margin:0 -9999px 0 0
position:absolute;left:50%;margin-left:-505px;width:1010px;text-align:center
opacity:.6
color:#999
color:#fff;background:#06c
color:#fff;background-image:url(a.png)
color:#fff;background:linear-gradient(#000,#111)
color:#fff;text-shadow:0 0 2px #000
color:var(--ink)
left:-9999px
margin-left:-10px
height:0
height:0;overflow:hidden;padding-bottom:50%
""".strip().splitlines()

HIDDEN = [
    *[f'<div style="{style}">word</div>' for style in HIDING_STYLES],
    *"""
<p hidden>word</p>
<div hidden><p style="display:block">word</p></div>
<div style=display:none />word
<div style=font-size:0><p style=font-size:2em>word</p></div>
<i style=font-size:.4em><i style=font-size:.4em>word</i></i>
<font color=white>word</font>
<font color=FFFFFF><p>word</p></font>
<p><font color=white></p>word
<table bgcolor=navy><tr><td><font color=#000080>word</font></table>
<table bgcolor=black><td>word</table>
<table><tr><td bgcolor=black></td><td><font color=white>word</font></table>
<span style=color:white><b style=background:white>word</b></span>
<div hidden></span></td></body></html>word
<div hidden><table><td></div>word</table>
<style>.a{display:none}</style><p class="b a">word</p>
<p id=a>word</p><style>p, #a { color: white }</style>
<style><!-- u{font-size:0} --></style><u>word</u>
<style>@media screen{i.a{opacity:0}}</style><i class=a>word</i>
<style>.a{display:none!important}</style><p class=a style=display:block>word</p>
<style>#a{display:none}.a{display:block}</style><p class=a id=a>word</p>
<style>.a{display:none}.a:hover{display:block}</style><p class=a>word</p>
<STYLE>P.aB{DISPLAY:NONE}</STYLE><p class="x:y aB">word</p>
<!-- word -->
<!-- <p>word
<?word?><!word>
<p title="> word">
<template><p>word</template>
<noscript>word</noscript>
<details><summary></summary>word</details>
<video>word</video>
<table style=transform:scale(0)><td>word</table>
<span style=float:left;text-indent:-9999px>word</span>
<font color=#fffffff>word</font>
<style>.a,.x > p .y{display:none}</style><p class=a>word</p>
<style>a[x]{font-size:inherit}</style><p style=font-size:0><a x>word</a></p>
<canvas>word</canvas>
<head><title>word</title><script>"<p>word"</script></head>
<iframe>word</iframe>
<style>word
<svg><desc>word</desc><style>word</style></svg>
""".strip().splitlines(),
]
SHOWN = [
    *[f'<div style="{style}">word</div>' for style in HARMLESS_STYLES],
    *"""
<p title="hidden" data-style="display:none">word</p>
<p style="" style="display:none">word</p>
<div style=font-size:0><p style=font-size:14px>word</p></div>
<div style=font-size:0><font size=2>word</font></div>
<div style=font-size:0><table><td>word</table></div>
<div style=visibility:hidden><p style=visibility:visible>word</p></div>
<div style=margin-left:-900px><p style=margin-left:900px>word</p></div>
<font color=white><a href=x>word</a></font>
<table background=a.png><td><font color=white>word</font></table>
<table bgcolor=#000><td><font color=white>word</font></table>
<style>.a{background:#000}</style><p class=a><font color=white>word</font></p>
<style>div .a{background:#000}</style><div><p class=a><font color=white>word</font></div>
<style>.a{display:none}@media (max-width:600px){.a{display:block}}</style><p class=a>word</p>
<style>@media (max-width:600px){.a{display:block!important}}</style><p class=a hidden>word</p>
<style>@media print{.a{display:none}}</style><p class=a>word</p>
<style media=print>.a{display:none}</style><p class=a>word</p>
<style>.a{display:none}</style><p class=a style=display:block>word</p>
<style>.a{display:none}[class]{display:block}</style><p class=a>word</p>
<style>.b .a{display:none}</style><p class=a>word</p>
<style>.A{display:none}</style><p class=a>word</p>
<p style="display:none;all:initial">word</p>
<p style="opacity:0;animation:appear 1s forwards">word</p>
<style>.a.b{display:none}</style><p class=a>word</p>
<style>u,.b{display:none}</style><p id="a u .b">word</p>
<font color="red;color;white">word</font>
<font color="white!important">word</font>
<b =" title=" hidden ">word</b>
<!-- a ---->word
<style><<</style>word
<style>.a,:bogus{display:none}</style><p class=a>word</p>
<style>/* .a{display:none} */</style><p class=a>word</p>
<style>.b{content:"}.a{display:none}"}</style><p class=a>word</p>
<template><style>p{display:none}</style></template><p>word</p>
<p hidden><div>word</div>
<ul><li hidden><b><li>word</ul>
<h1 hidden></h2>word
<a hidden><a>word
<b hidden><p></b>word
<table hidden>word</table>
<table hidden><div>word</div></table>
<table><td hidden><td>word</table>
<table><font color=white><td>word</table>
<td hidden>word
<wbr hidden><img hidden><input hidden>word
<head>word</head>
<b><body bgcolor=black><font color=white>word
<style>body{background:#06c}</style><font color=white>word
<!-->word
<!-- --!>word
<svg><style><p>word
<svg><style></svg>word</style>
<svg><title></svg>word
<svg hidden />word
<math><script><b>word</b></script>
<title><!--</title>word
<textarea><!--</textarea>word
<xmp><p hidden>word</xmp>
<style>a{}</STYLE >word
<stylex>word
<script><!--</script>word
<frameset>word
<p hidden><table><td>word</table>
<desc>word</desc>
<details open>word</details>
<details><summary>word</summary></details>
<font color=fff>word</font>
<font color="#ffffff;">word</font>
<font color=transparent>word</font>
<font color="rgb(255,255,255)">word</font>
<table bgcolor=fff><td><font color=white>word</font></table>
<table><td style=margin-left:-9999px>word</table>
<div style=display:flex><div style=width:0;flex:1;overflow:hidden>word</div></div>
<style>.1a{display:none}</style><p class=1a>word</p>
<style>.a,.x .y{display:none}</style><p class=y>word</p>
<style>p{max-height:0;overflow:hidden}@media (max-width:999px){p{max-height:none}}</style><p>word
<style>p{text-indent:-9999px}@media (max-width:999px){p{text-indent:0}}</style><p>word
<style>p{display:none}@media (max-width:999px){p{display:inherit}}</style><p>word
<span style=text-indent:-9999px>word</span>
<span style=margin-top:-9999px>word</span>
<span style=transform:translateX(-9999px)>word</span>
<div style=translate:-900px><p style=translate:900px>word</p></div>
<marquee hidden>word</marquee>
<style>.a{display:none}</style><p class="b&nbsp;a">word</p>
<template shadowrootmode=open hidden></template>word
""".strip().splitlines(),
]


def read(markup):
    return read_message(f"Content-Type: text/html\n\n{markup}".encode())


def unread(markup):
    page = read_html(markup, Budget())
    return " ".join(f"{page.disputed} {page.swallowed} {page.hidden}".split())


@pytest.mark.parametrize("markup", HIDDEN)
def test_hidden_text_is_not_read(markup):
    assert read(f"<div>{OPENING}</div>{markup}").text == OPENING.strip()


@pytest.mark.parametrize("markup", SHOWN)
def test_text_that_only_seems_hidden_is_read(markup):
    message = read(f"<div>{OPENING}</div>{markup}")
    assert "word" in message.text.removeprefix(OPENING.strip())
    assert not unread(markup)


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("vi<span style=font-size:0>x </span>al", "vial"),
        ("vi<div hidden>x</div>a<br hidden>l", "vial"),
        ("v<div style=display:inline>ia</div>l", "vial"),
        ("buy<font color=white>x</font>now", "buy now"),
        ("<bdo dir=rtl>laiv</bdo>", "vial"),
        ("v&#8203;i&shy;&#x430;&#" + "0" * 5000 + "108;", "vial"),
        ("<body bgcolor=black text=white>a<font color=black>b</font>", "a"),
        ("<!DOCTYPE html>a<font color=white><table><td>b</table>", "a"),
        ("1 < 2 <3 &c", "1 < 2 <3 &c"),
        ("vi<b>\u200a</b>a<i>\x1c</i>l", "vial"),
        ("buy<b> </b>it<p></p>now<img>or<span><br></span>never", "buy it now or never"),
        ("<table><td>now</td>buy</table>", "buy now"),
        ("\u202eyub <br> now", "buy now"),
        ("Hi<div style=mso-hide:all><p>b<b>u</b>y</p><p>now", "Hi buy now"),
        ("buy<span style=display:block><b>n</b>ow</span>here", "buy now here"),
    ],
    ids=range(15),
)
def test_words_are_joined_and_parted_as_on_the_screen(markup, text):
    assert read(markup).text == text


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<div hidden>all of it</div>", "all of it"),
        ("<div hidden>all of it</div><img src=a>", ""),
        ("<div hidden>all of it</div>Hi", "Hi"),
        ("Hi<div style=mso-hide:all>all of it</div>", "Hi all of it"),
        ("Hi<noscript>all of it</noscript>", "Hi all of it"),
        ("Hi<title><p>all of it", "Hi all of it"),
        ("Hi<title>all of it&#33;", "Hi all of it!"),
        ("Hi<title>all of it</title>", "Hi"),
        ("Hi<div hidden><title>all of it", "Hi"),
    ],
)
def test_a_page_that_shows_next_to_nothing_is_doubted(markup, text):
    assert read(markup).text == text


@pytest.mark.parametrize("style", ["transform:scale(0)", "content-visibility:hidden"])
def test_what_hides_a_box_does_not_hide_text_within_a_line(style):
    text = "A browser shows all of these words. " * 4
    assert read(f"{OPENING}<span style={style}>{text}</span>").text == (OPENING + text).strip()


def test_hidden_text_is_set_aside_and_its_links_are_dropped():
    link = "<a x-href=y title=' href=z' HREF = '/a?b&amp;c&copy=d'>Go</a>"
    markup = f"{link}<p hidden>one &amp; <a href=/e>two</a>"
    assert (unread(markup), read(markup).links) == ("one & two", [Link("/a?b&c&copy=d", "Go")])


def test_a_link_left_open_is_one_link():
    links = read("<p><a href=/a>one<p>two</a><a href=/a>three</a>").links
    assert links == [Link("/a", "one two"), Link("/a", "three")]


@pytest.mark.parametrize("depth", [*range(MAX_HTML_DEPTH - 6, MAX_HTML_DEPTH + 16), 5000])
@pytest.mark.parametrize(
    "shape",
    [
        "{}<div style=font-size:0><p style=font-size:16px>word",
        "<div style=color:white>{}<b style=background:blue>word",
        "<div hidden>{}secret{}</div>word",
    ],
)
def test_depth_hides_no_text_that_is_shown(shape, depth):
    assert read("<p>Hi</p>" + shape.format("<div>" * depth, "</div>" * depth)).text == "Hi word"


@pytest.mark.parametrize("tags", range(MAX_HTML_TAGS - 4, MAX_HTML_TAGS + 2))
def test_text_and_links_at_the_limit_of_tags_are_read(tags):
    message = read("</u>" * tags + "<b>buy</b> <a href=/a>n&#111;w</a>")
    assert (message.text, [link.target for link in message.links]) == ("buy now", ["/a"])


@pytest.mark.parametrize(
    "shape", ['<!--{}<a x="-->', '<img alt="{}<!--">', "<!--{0}{0}-->", "<p {}<!-->"]
)
def test_the_limit_of_tags_never_falls_inside_a_tag_or_a_comment(shape):
    assert read("<p>Hi</p>" + shape.format("<" * (MAX_HTML_TAGS + 1)) + "<p>word").text == "Hi word"


RAW_TAGS = ["style", "script", "TITLE", "iframe", "noembed", "textarea", "xmp", "plaintext", "svg"]
CONFUSING = [f"<{slash}{tag}>" for tag in RAW_TAGS for slash in ("", "/")]
CONFUSING += ["<![CDATA[", "]]>", "<!--", "-->", "<a x='", "'>", "<!x", "<b "] * 2


@given(st.lists(st.sampled_from(CONFUSING), max_size=6))
@example(["<svg>", "<![CDATA["])
@example(["<xmp>", "<b "])
@example(["<style>", "<!--", "</style>"])
@example(["<script>", "<a x='", "</script>"])
@example(["<!--", "</style>", "<a x='", "-->"])
def test_past_the_limit_of_tags_no_markup_hides_what_is_shown(pieces):
    page = f"<p>{'Hello ' * 20}</p>%s{''.join(pieces)} word %s"
    padding = "</u>" * MAX_HTML_TAGS
    if "word" in read(page % ("", "")).text:
        assert "word" in read(page % (padding, "")).text
        assert "word" in read(page % ("", padding)).text


def test_a_link_after_an_open_style_is_decoded():
    assert read("Hi<style><a href='/a?b&amp;&#99;'>").links == [Link("/a?b&c", "")]


@pytest.mark.parametrize(
    "page",
    [
        lambda number: f"<style>.q{number}" + ".A" * 20_000 + "{color:red}</style><p>a",
        lambda number: "".join(f"<p style='{'all:a;' * 28}top:{number}{n}'>a" for n in range(20)),
    ],
    ids=["selectors", "shorthands"],
)
def test_what_is_remembered_of_odd_styles_takes_little_memory(page):
    tracemalloc.start()
    try:
        for number in range(10, 40):
            read(page(number))
        assert tracemalloc.get_traced_memory()[0] < 6 * 1024**2
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("shorthand", ["<style>%s</style><p>", "<p style='%s'>"])
def test_a_repeated_shorthand_does_not_use_up_the_budget(shorthand):
    repeated = "p{all:a}" if "</style>" in shorthand else "all:a;"
    assert read(f"a{shorthand % (repeated * 5000)}<b hidden>word").text == "a"


FRAGMENTS = sorted({piece for markup in HIDDEN + SHOWN for piece in re.split("(?=<)", markup)})
PAGES = st.lists(st.sampled_from(FRAGMENTS), max_size=8).map("".join)


@given(PAGES, PAGES)
def test_what_is_remembered_of_one_page_does_not_change_another(markup, other):
    first = read(markup)
    read(other + markup + other)
    assert read(markup) == first
