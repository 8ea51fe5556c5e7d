"""A prompt's maths and images, on the server and in the hand-out."""

import io
import zipfile

import matplotlib.image
import pytest
from served import CANARY, Served

PROMPT = r"""# Double it

Find $y = \frac{x^2}{\sqrt{n}}$ where $a < b$. It costs $5 or $10, and `$HOME$` is code.

$$\sum_{i=1}^{n} x_i = \begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix}$$

\begin{align}
f(x) &= 2x \\
g(x) &= \mathbb{E}[x]
\end{align}

![A ramp](<figures/the ramp.png>) <img src="./shape.svg" width="60" onerror="alert(1)">

$\text{<img src=x onerror=alert(2)>}$ $\href{javascript:alert(3)}{x}$ $\frac{$

![far](https://example.invalid/far.png) ![](reference.py) ![](../outside.png) `![](secret.png)`
"""
SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><circle cx="4" cy="4" r="4"/><script>alert(4)</script></svg>'


@pytest.fixture(scope="module")
def illustrated(tmp_path_factory):
    files = {"double": {"prompt.md": PROMPT, "shape.svg": SVG, "secret.png": CANARY}}
    folder = tmp_path_factory.mktemp("illustrated") / "course"
    with Served(folder, {"double": ""}, students=1, files=files) as served:
        figures = folder / "challenges/double/figures"
        figures.mkdir()
        matplotlib.image.imsave(figures / "the ramp.png", [list(range(120))] * 40)
        yield served.start()


def test_maths_and_images_show_on_the_server_and_in_the_handout(browser, illustrated, tmp_path):
    faults = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("dialog", faults.append)
        page.on("console", lambda said: "Content Security" in said.text and faults.append(said.text))
        own = (illustrated.url, tmp_path.as_uri())
        context.route(
            "**",
            lambda route: (
                route.continue_()
                if route.request.url.startswith(own)
                else (faults.append(route.request.url), route.abort())
            ),
        )
        page.goto(illustrated.student().link)
        handout = zipfile.ZipFile(
            io.BytesIO(page.request.get(f"{illustrated.url}/challenges/double/handout").body())
        )
        handout.extractall(tmp_path)
        places = {
            "served": f"{illustrated.url}/challenges/double",
            "handed": (tmp_path / "double/prompt.html").as_uri(),
        }
        for name, address in places.items():
            page.goto(address)
            page.screenshot(path=tmp_path / f"{name}.png", full_page=True)
            assert page.eval_on_selector_all(
                ".prompt img", "all => all.map(i => [i.naturalWidth, i.width])"
            ) == [[120, 120], [9, 60]]
            above, below = (part.bounding_box() for part in page.locator("mfrac").first.locator("> *").all())
            assert above["y"] + above["height"] <= below["y"]
            assert page.locator("math[display=block]").count() == 2
            assert page.locator("math [href]").count() == 0
            text = page.locator(".prompt").inner_text()
            for words in ("It costs $5 or $10", "$HOME$", "[missing image: reference.py]", "\\frac{"):
                assert words in text
            assert CANARY not in page.content()
    assert faults == []
    assert {name for name in handout.namelist() if name.endswith((".png", ".svg"))} == {
        "double/figures/the ramp.png",
        "double/shape.svg",
    }
    assert not any(CANARY.encode() in handout.read(name) for name in handout.namelist())
