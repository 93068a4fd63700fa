import numpy as np
import pytest

from quadsim_ros.analysis.page import Cell, Page

pytest.importorskip("plotly")

MARKUP = '</script><!--<b id="made">&amp;</b><a href="x">%{x}</a><img src=x onerror="made=1">'


def test_text_stays_text_everywhere_and_the_policy_refuses_to_load_anything(tab, tmp_path, write):
    page = Page(MARKUP, MARKUP)
    page.section(MARKUP)
    page.section("a lone \udc80 from a file name")
    page.text(MARKUP)
    page.notice(MARKUP)
    page.cards([(MARKUP, Cell(MARKUP, "bad", MARKUP), MARKUP)])
    page.table([MARKUP], [[MARKUP]], folded_under=MARKUP)
    trace = {"x": [1], "y": [1], "name": MARKUP, "hovertext": [MARKUP], "hoverinfo": "text"}
    layout = {"showlegend": True, "xaxis": {"title": {"text": MARKUP}}}
    page.figure({"data": [trace], "layout": layout}, MARKUP)
    page.save(tmp_path / "page.html")

    shown = tab.open_file(tmp_path / "page.html")
    shown.evaluate("Plotly.Fx.hover(document.querySelector('.plot'), {xval: 1, yval: 1})")
    assert shown.title() == MARKUP
    places = "h1, header p, nav a, h2, main p, .notice, dt, dd, th, td, summary, figcaption b"
    for place in [*places.split(", "), ".legendtext", ".xtitle", ".hovertext text"]:
        assert shown.locator(place).first.text_content() == MARKUP, place
    assert shown.locator("#made, img, svg a").count() == 0
    assert (tab.errors, tab.requests) == ([], [shown.url])

    neighbour = write("neighbour.svg", '<svg xmlns="http://www.w3.org/2000/svg"/>')
    load = """url => new Promise(done => {
        document.onsecuritypolicyviolation = event => done(event.effectiveDirective);
        Object.assign(new Image(), {onload: () => done("loaded"), src: url});
    })"""
    assert shown.evaluate(load, neighbour.as_uri()) == "img-src"


def test_figures_keep_their_numbers_use_webgl_and_zoom_together(tab, tmp_path):
    page, values = Page("figures"), np.array([[1.5, 0], [np.nan, 0], [1e9 + 0.25, 0]])[:, 0]
    page.figure({"data": [{"y": values}]}, linked=True)
    page.figure({"data": [{"type": "scattergl", "y": values}]}, linked=True)
    page.figure({"data": [{"type": "scatter3d", "x": [0, 1], "y": [0, 1], "z": [0, 1]}]})
    page.figure({"data": [{"y": [0, 1e-12, -1e-12]}]})  # round-off
    page.save(tmp_path / "page.html")

    shown = tab.open_file(tmp_path / "page.html")
    plots = shown.locator(".plot")
    for number in (0, 1):
        drawn = plots.nth(number).evaluate("plot => [...plot._fullData[0].y]")
        assert drawn == pytest.approx(values, nan_ok=True, abs=0)
    assert plots.nth(2).evaluate("plot => !!plot._fullLayout.scene._scene.glplot.gl")
    assert plots.last.evaluate("plot => plot.layout.yaxis.range") == pytest.approx([-1e-3, 1e-3])
    plots.first.evaluate("plot => Plotly.relayout(plot, {'xaxis.range': [0.5, 1]}).then(() => 0)")
    shown.wait_for_function("() => linked[1].layout.xaxis.range.join() == '0.5,1'")
    assert (tab.errors, tab.requests) == ([], [shown.url])


def test_a_page_overwrites_nothing(write):
    path = write("page.html", "mine")
    with pytest.raises(FileExistsError):
        Page("new").save(path)
    assert path.read_text() == "mine"
