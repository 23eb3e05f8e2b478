"""`elastic report --html`, in a real browser."""

import unittest
from typing import Any

import made_up_reports as reports
from browser import CHROMIUM, Browser
from made_up_reports import MARKUP, Report
from view_case import ViewCase

KERNELS, DIVISION, PROGRESS = "Kernels by stream", "Division of the SMs", "Progress by stream"


def canvas(chart: str) -> str:
    return f"document.querySelector('canvas[aria-label=\"{chart}\"]')"


@unittest.skipUnless(CHROMIUM, "Chromium is not installed")
class PageTest(ViewCase):
    browser: Browser

    @classmethod
    def setUpClass(cls) -> None:
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def open(self, report: Report) -> None:
        self.page = self.folder / "page.html"
        self.assertEqual(self.output_of("report", self.save(report), "--html", self.page), "")
        self.browser.prefer("light")
        self.browser.open(self.page)

    def tearDown(self) -> None:
        """No page fails, or asks for anything but itself."""
        errors = [logged for logged in self.browser.seen("Log.entryAdded") if logged["entry"]["level"] == "error"]
        self.assertEqual(self.browser.seen("Runtime.exceptionThrown") + errors, [])
        requests = [sent["request"]["url"] for sent in self.browser.seen("Network.requestWillBeSent")]
        self.assertEqual([url for url in requests if not url.startswith("data:")], [self.page.as_uri()])

    def texts(self, selector: str) -> Any:
        return self.browser.evaluate(f"[...document.querySelectorAll('{selector}')].map((one) => one.textContent)")

    def click(self, selector: str) -> None:
        self.browser.evaluate(f"document.querySelector('{selector}').click()")

    def point_in(self, chart: str, across: float, down: float) -> tuple[float, float]:
        self.browser.evaluate(f"{canvas(chart)}.scrollIntoView({{block: 'nearest'}})")
        box = self.browser.evaluate(f"{canvas(chart)}.getBoundingClientRect().toJSON()")
        return box["x"] + across * box["width"], box["y"] + down * box["height"]

    def tooltip_at(self, chart: str, across: float, down: float = 0.25) -> Any:
        self.browser.mouse("Moved", self.point_in(chart, across, down))
        return self.texts("#tooltip:not([hidden]) p")

    def colour_at(self, chart: str, across: float, down: float) -> Any:
        pixel = f"(c) => c.getContext('2d').getImageData(c.width * {across}, c.height * {down}, 1, 1).data"
        return self.browser.evaluate(f"[...({pixel})({canvas(chart)})].slice(0, 3)")

    def test_it_answers_the_users_questions(self) -> None:
        self.open(reports.two_streams())
        self.assertEqual(self.texts(".answer"), ["Yes", "Yes", "1.60 kJ"])
        self.assertEqual(self.texts("#native summary"), ["closed_gemm", "scale", "never_timed"])
        self.assertEqual(self.texts("#native td:last-child"), [reports.KEEP_PTX, reports.ADD_STREAM, reports.KEEP_PTX])
        self.assertEqual(self.texts("#elastic summary"), ["scale", "fill<float>"])
        self.assertEqual(
            self.texts("#decisions td"),
            ["1.000 s", "solver (stream 13), stream 14", "settled on 75% | 25%", "it won the search"],
        )

    def test_the_charts_show_who_had_the_gpu(self) -> None:
        self.open(reports.two_streams())
        native, idle, first = (self.colour_at(KERNELS, across, 0.05) for across in (0.06, 0.2, 0.9))
        second = self.colour_at(KERNELS, 0.8, 0.55)
        self.assertEqual(len({str(colour) for colour in (native, idle, first, second)}), 4)
        self.assertEqual([self.colour_at(DIVISION, 0.9, down) for down in (0.9, 0.32, 0.24)], [first, first, second])
        self.assertEqual(self.colour_at(DIVISION, 0.2, 0.9), idle)
        self.assertEqual(self.colour_at(PROGRESS, 0.9, 20 / 132), first)

    def test_pointing_explains(self) -> None:
        self.open(reports.two_streams())
        self.assertEqual(self.tooltip_at(KERNELS, 0.5)[:2], ["scale", "loop, in solver (stream 13)"])
        self.assertEqual(self.tooltip_at(KERNELS, 0.95, 0.75)[0], "graph")
        self.assertEqual(self.tooltip_at(KERNELS, 0.2), [])
        self.assertIn("stream 14: 25% of each of SMs 0-131 (loop)", self.tooltip_at(DIVISION, 0.5))
        self.assertEqual(self.tooltip_at(PROGRESS, 0.5)[1:], ["solver (stream 13): 90%", "stream 14: 80%"])
        self.assertEqual(self.tooltip_at("decisions", 0.25)[1], "it won the search")
        ranges = [self.tooltip_at("NVTX ranges", *place)[0] for place in ((0.1, 0.25), (0.1, 0.75), (0.6, 0.75))]
        self.assertEqual(ranges, ["step", "inner", "astride"])

    def test_it_zooms_and_moves_within_the_run(self) -> None:
        self.open(reports.two_streams())
        self.click("#zoom-in")
        self.assertEqual(self.texts("#window"), ["2 s from 1.00 s"])
        self.browser.mouse("Wheel", self.point_in(KERNELS, 0.5, 0.5), deltaX=9000, deltaY=0)
        self.browser.evaluate("0")
        self.assertEqual(self.texts("#window"), ["2 s from 2.00 s"])
        self.click("#zoom-all")
        start, end = self.point_in(KERNELS, 0.02, 0.5), self.point_in(KERNELS, 0.1, 0.5)
        for kind, point in (("Pressed", start), ("Moved", end), ("Released", end)):
            self.browser.mouse(kind, point, button="left", clickCount=1)
        self.assertRegex(self.texts("#window")[0], r"^3[12]\d ms from [78]\d ms")
        self.assertEqual(self.tooltip_at(KERNELS, 0.9)[1], "native, in solver (stream 13)")
        self.browser.call("Input.dispatchKeyEvent", type="keyDown", key="0")
        self.assertEqual(self.texts("#window"), ["4 s from 0 ms"])
        self.click("#decisions .link")
        self.assertRegex(self.texts("#window")[0], r"^80 ms from 960")

    def test_it_follows_the_colour_scheme(self) -> None:
        self.open(reports.two_streams())
        self.assertGreater(min(self.colour_at(KERNELS, 0.2, 0.05)), 200)
        self.browser.prefer("dark")
        self.assertEqual(self.browser.evaluate("getComputedStyle(document.body).color"), "rgb(228, 231, 237)")
        self.assertLess(max(self.colour_at(KERNELS, 0.2, 0.05)), 60)

    def test_markup_in_any_name_stays_text(self) -> None:
        self.open(reports.named(MARKUP))
        for selector in ("h1", "#native summary", "#native td:last-child", "#decisions td:last-child"):
            self.assertEqual(set(self.texts(selector)), {MARKUP}, selector)
        self.assertIn(f"{MARKUP} (stream 13)", self.texts(".labels > div"))
        for chart in (KERNELS, "NVTX ranges", "decisions"):
            self.assertEqual(self.tooltip_at(chart, 0.251)[0], MARKUP, chart)
        self.assertEqual((len(self.texts("script")), self.texts("img")), (2, []))
        self.assertIsNone(self.browser.evaluate("window.injected"))

    def test_the_least_report_and_a_killed_process_are_explained(self) -> None:
        self.open(reports.least() | {"process": {"ended": False}})
        self.assertIn("had not ended", self.texts(".caveat")[0])
        self.assertIn("ELASTIC_TIMELINE=off", self.texts("#timeline")[0])
        self.assertEqual(self.texts("#native td:nth-child(4)"), [reports.ALONE])

    def test_the_largest_report_makes_a_small_document_that_reaches_every_kernel(self) -> None:
        self.open(reports.largest())
        self.assertLess(self.page.stat().st_size, 9 << 20)
        self.assertLess(self.browser.evaluate("document.querySelectorAll('*').length"), 2000)
        self.assertTrue(self.texts("#native summary")[0].startswith("k4999_long<name>"))
        self.assertIn("the 48 busiest streams", self.texts("h3")[0])
        self.click("#native .more")
        self.assertEqual(len(self.texts("#native summary")), 115)
        self.browser.evaluate("document.querySelector('#native input').focus()")
        self.browser.call("Input.insertText", text="K17_")
        self.assertEqual([name[:4] for name in self.texts("#native summary")], ["k17_"])
