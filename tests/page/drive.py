"""Usage: drive.py SCENARIO PAGE. Uses a report's page in headless Chromium; browser_test.cpp writes each one."""

import os
import pathlib
import shutil
import sys
import unittest

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.by import By

check = unittest.TestCase()


class Page:
    def __init__(self, browser):
        self.browser = browser

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def view(self):
        return self.browser.execute_script("return [view.from, view.to]")

    def pictures(self):
        return self.browser.execute_script(
            "return ['frames', 'margins', 'workers'].map((id) => document.getElementById(id).toDataURL())")

    def point(self, chart, ms, y=0, gesture=None):
        """Starts or continues a gesture at a time in a chart, `y` pixels below its middle."""
        canvas = self.one(chart)
        start, end = self.view()
        gutter, width = 64, canvas.size["width"]
        x = gutter + (ms - start) / (end - start) * (width - gutter)
        gesture = gesture or ActionChains(self.browser, duration=0)
        return gesture.move_to_element_with_offset(canvas, round(x - width / 2), y)

    def tip(self, chart, ms, y=0):
        self.point(chart, ms, y).perform()
        return self.one("#tip").text


def zoom(page):
    check.assertEqual(page.view(), [0, 228])
    check.assertIn("Frame 1: 96 ms", page.tip("#frames", 150))
    check.assertEqual(page.tip("#margins", 150), "400 ms in hand, 4 workers")
    whole = page.pictures()

    page.point("#frames", 140, gesture=page.point("#frames", 100).click_and_hold()).release().perform()
    for found, expected in zip(page.view(), [100, 140]):
        check.assertAlmostEqual(found, expected, delta=1)
    for before, after in zip(whole, page.pictures()):
        check.assertNotEqual(before, after)

    page.one("#later").click()
    page.one("#zoom-in").click()
    for found, expected in zip(page.view(), [130, 150]):
        check.assertAlmostEqual(found, expected, delta=1)
    page.one("#whole").click()
    check.assertEqual(page.pictures(), whole)
    page.one("#zoom-out").click()
    check.assertEqual(page.view(), [0, 228])


def empty(page):
    check.assertEqual(page.one("#verdict").text, "Nothing was drawn.")
    check.assertIn("No frames were recorded", page.one("body").text)
    check.assertEqual([canvas for canvas in page.all("canvas") if canvas.is_displayed()], [])
    check.assertFalse(page.one("#controls").is_displayed())


def large(page):
    def names():
        return [cell.text for cell in page.all("#slowest td.name")]

    check.assertEqual(names(), [f"material {99_999 - row}" for row in range(6)])
    page.one("#slowest > button").click()
    check.assertEqual(len(page.all("#slowest tbody tr")), 206)
    page.one("#slowest input").send_keys("MATERIAL 4242")
    check.assertEqual(page.one("#slowest > button").text, "Show more of 11")
    page.one("#slowest input").send_keys("7")
    check.assertEqual(names(), ["material 42427"])
    page.one("#slowest td button").click()
    start, end = page.view()
    check.assertTrue(42_000 < start < 42_427 < end < 43_000, (start, end))
    page.one("#slowest input").send_keys("x")
    check.assertEqual(names(), [])


def markup(page):
    text = """</script><img src=x onerror="document.title='ran'"><b id="bold">&amp;"""
    for part in ["#subtitle", "#causes", "#misses table", "#slowest", "#failures", "#rejected"]:
        check.assertIn(text, page.one(part).text)
    check.assertIn(text, page.tip("#workers", 150, y=6))
    check.assertEqual(page.all("img, #bold"), [])
    check.assertIn("psocache report", page.browser.title)


def main(scenario, path):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for argument in ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking",
                     "disable-component-update", "disable-sync", "disable-dev-shm-usage", "window-size=1200,1400"]:
        options.add_argument("--" + argument)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as browser:
        browser.get(pathlib.Path(path).resolve().as_uri())
        {"zoom": zoom, "empty": empty, "large": large, "markup": markup}[scenario](Page(browser))
        check.assertEqual(browser.get_log("browser"), [])


main(*sys.argv[1:])
