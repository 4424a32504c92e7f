"""The worked examples' published values, read off the pages in a browser."""

from types import SimpleNamespace

from lxml import html
from openpyxl import load_workbook
from playwright.sync_api import expect

from tests.studies.support import rows_of, text_of
from tests.support.browser import page_faults

GAIN, RATIO, POSITIVE = -4, -3, -2


class Example:
    """One click from the list of studies."""

    def __init__(self, page, title):
        self.page = page
        page.goto("/studies/")
        page.locator("#examples").get_by_role("button", name=title).click()
        expect(page.locator("#rules")).to_be_visible()
        self.url, self.rules = (
            page.url,
            [" ".join(each.split()) for each in page.locator("#rules .rule-text").all_text_contents()],
        )

    @property
    def text(self):
        return self.page.content()

    def node(self, *branches):
        self.page.goto(f"{self.url}nodes/0/")
        for words in branches:
            self.page.goto(self.page.locator("#branches li", has_text=words).locator("a").get_attribute("href"))
        return self

    def scores(self, at):
        return {name: cells[at] for name, cells in rows_of(self, "working").items()}

    @property
    def chosen(self):
        return self.page.locator("#working th:has(.badge)").inner_text().split()[0]

    def reducts(self):
        self.page.goto(f"{self.url}reducts/")
        steps = rows_of(self, "steps")
        found, core, _ = self.page.locator("#summary dd").all_inner_texts()
        return SimpleNamespace(
            start=int(text_of(self, "steps").split("there are ")[1].split()[0]),
            alone={name: int(cells[0].split()[0]) for name, cells in steps.items()},
            taken=[
                name
                for step in range(len(steps))
                for name, cells in steps.items()
                if "Chosen" in "".join(cells[step : step + 1])
            ],
            found=found,
            all=set(html.fromstring(self.text).xpath("//*[@id='all-reducts']/li/text()")),
            core=core,
        )


def test_every_published_value(embedded_site, browser):
    page = browser.open(embedded_site, "teacher", language="en")
    page.goto("/studies/")
    assert page_faults(page) == []
    for check in (founding, id3, c45, purity, rough, fuzzy):
        check(page)


def founding(page):
    example = Example(page, "Electives, 7 students")
    reducts = example.reducts()
    assert (reducts.start, reducts.alone, reducts.taken) == (12, {"To": 6, "Av": 3, "Nv": 1}, ["Nv", "To"])
    assert (reducts.found, reducts.all, reducts.core) == ("To, Nv", {"To, Nv", "Av, Nv"}, "Nv")
    assert len(example.rules) == 5
    first_choice = page.locator(".trial.chosen").first
    expect(first_choice.locator(".members")).to_have_text(["{1, 5}", "{2}", "{3, 6}", "{4, 7}"])
    expect(first_choice).to_contain_text("Conflicts = 0 + 0 + (2² − 1² − 1²) / 2 + 0 = 1")
    assert page_faults(page) == []


def id3(page):
    example = Example(page, "Electives, 14 students")
    reducts = example.reducts()
    assert (reducts.start, reducts.alone) == (45, {"To": 12, "Ly": 15, "Nv": 18, "Av": 21})
    assert (reducts.all, reducts.core) == ({"To, Ly, Av", "To, Nv, Av"}, "To, Av")
    assert example.node("To is K2").scores(GAIN)["Nv"] == example.node("To is G").scores(GAIN)["Av"] == "0.9710"
    assert "Entropy 0.9403" in text_of(example.node(), "figures")
    assert example.scores(GAIN) == {"To": "0.2467", "Ly": "0.0292", "Nv": "0.1518", "Av": "0.0481"}
    assert set(example.rules) == {
        "IF To is K1 THEN T",
        "IF To is K2 AND Nv is K1 THEN T",
        "IF To is K2 AND Nv is K2 THEN A",
        "IF To is G AND Av is K2 THEN T",
        "IF To is G AND Av is K1 THEN A",
    }
    gain = "0.9403 − 5/14 × 0.971 − 4/14 × 0 − 5/14 × 0.971"
    expect(page.locator(".trial.chosen")).to_contain_text(f"Information gain = {gain} = 0.2467")
    assert page_faults(page) == []
    page.get_by_role("button", name="The whole working as Excel").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the file").click()
    with download.value.path().open("rb") as file:
        lines = list(load_workbook(file)["The tree by hand"].values)
    assert [round(line[-1], 4) for line in lines if line[-2] == gain] == [0.2467]


def c45(page):
    example, everything = Example(page, "Who enters a leadership plan"), "Dotuoi, TDCM, LLCT, NN"
    reducts = example.reducts()
    assert (reducts.start, reducts.alone) == (133, {"Dotuoi": 67, "TDCM": 59, "LLCT": 38, "NN": 49})
    assert (reducts.all, reducts.core) == ({everything}, everything)
    assert "Entropy 0.8404" in text_of(example.node(), "figures")
    assert example.scores(RATIO) == {"Dotuoi": "0.0012", "TDCM": "0.0320", "LLCT": "0.1134", "NN": "0.3032"}
    assert example.node("NN is Co").scores(RATIO)["LLCT"] == "0.2507"
    assert example.node("NN is Co", "LLCT is Cctt").chosen == example.node("NN is Co", "Cc0tt").chosen == "TDCM"
    assert len(example.rules) == 9
    assert set(example.rules) > {
        "IF NN is Khong THEN No",
        "IF NN is Co AND LLCT is Khong THEN No",
        "IF NN is Co AND LLCT is Cc0tt AND TDCM is Dhtc AND Dotuoi is 40- THEN No",
        "IF NN is Co AND LLCT is Cc0tt AND TDCM is Dhtc AND Dotuoi is 40+ THEN Yes",
    }


def purity(page):
    example = Example(page, "Which courses lead to passing")
    published = {
        "IF FEE is pass THEN pass": "86.40% Share of all rows 59.52%",
        "IF FEE is fail AND EMD is pass THEN pass": "81.25% Share of all rows 30.48%",
        "IF FEE is fail AND EMD is fail THEN fail": "85.71% Share of all rows 10.00%",
    }
    assert example.rules == list(published)
    for rule, figures in published.items():
        assert figures in text_of(example.node(*rule[3:].split(" THEN")[0].split(" AND ")), "figures")


def rough(page):
    tennis = Example(page, "When to play tennis")
    assert tennis.node().scores(POSITIVE) == {"Outlook": "4", "Temp": "0", "Humidity": "0", "Wind": "0"}
    assert tennis.node("Sunny").scores(POSITIVE).items() > {"Humidity": "5", "Temp": "3", "Wind": "0"}.items()
    assert tennis.node("Rain").scores(POSITIVE)["Wind"] == "5"
    computer = Example(page, "Who buys a computer")
    tested = [computer.node(*branches).chosen for branches in ([], ["youth"], ["senior"])]
    assert tested == ["age", "student", "credit_rating"]
    assert len(tennis.rules) == len(computer.rules) == 5


def fuzzy(page):
    example = Example(page, "Science or arts")
    assert example.node().scores(GAIN) == {"Math": "0.1926", "Literature": "0.1435"}
    shares = {("low", "low"): "33.33", ("low", "high"): "12.50", ("high", "low"): "100.00", ("high", "high"): "44.44"}
    for (math, literature), share in shares.items():
        assert f"Science {share}%" in text_of(example.node(f"Math is {math}", f"Literature is {literature}"), "shares")
    page.get_by_role("link", name="New cases").click()
    page.get_by_label("Math", exact=True).fill("7,5")
    page.get_by_label("Literature", exact=True).fill("7")
    page.get_by_role("button", name="See the answer").click()
    expect(page.locator("#answer li").first).to_contain_text("59.90%")
    expect(page.locator("#blend tfoot td")).to_have_text(["59.9%", "40.1%"])
    assert page_faults(page) == []
