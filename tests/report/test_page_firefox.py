"""The links and the download of the page in Firefox, which Playwright cannot drive unless it is its own build."""

import shutil

import polars as pl
import pytest

webdriver = pytest.importorskip("selenium.webdriver", reason="needs Selenium")
WebDriverWait = pytest.importorskip("selenium.webdriver.support.wait").WebDriverWait

TIMEOUT_SECONDS = 60


@pytest.fixture
def firefox(tmp_path):
    """A Firefox that saves downloads in `tmp_path`."""
    browser_path = shutil.which("firefox-esr") or shutil.which("firefox")
    driver_path = shutil.which("geckodriver")
    if not (browser_path and driver_path):
        pytest.skip("needs Firefox and geckodriver on the PATH")
    options = webdriver.FirefoxOptions()
    options.binary_location = browser_path
    options.add_argument("-headless")
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(tmp_path))
    with webdriver.Firefox(options, webdriver.FirefoxService(driver_path)) as driver:
        yield driver


def wait_for_title(firefox, heading):
    WebDriverWait(firefox, TIMEOUT_SECONDS).until(lambda driver: driver.title.startswith(f"{heading} ·"))


def test_links_history_and_download_work_in_firefox(firefox, dated_url, dated_result, tmp_path):
    firefox.get(dated_url)
    firefox.find_element("css selector", "input").send_keys("vergüenza")
    headings = {"vergüenza": "vergüenza", "haber": "haber vergüenza", "haber → tener": "haber → tener"}
    for link_text, heading in headings.items():
        firefox.find_element("link text", link_text).click()
        wait_for_title(firefox, heading)
    firefox.refresh()
    for heading in ("haber vergüenza", "vergüenza", "All pairs"):
        firefox.back()
        wait_for_title(firefox, heading)

    firefox.find_element("xpath", "//button[starts-with(., 'Download')]").click()
    path = tmp_path / "pairs.csv"
    WebDriverWait(firefox, TIMEOUT_SECONDS).until(lambda _: path.exists() and path.stat().st_size)
    expected = dated_result.counts.pairs().filter(base="vergüenza").group_by("collocate").agg(pl.sum("frequency"))
    assert sorted(pl.read_csv(path).select(expected.columns).rows()) == sorted(expected.rows())
