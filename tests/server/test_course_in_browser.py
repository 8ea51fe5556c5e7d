"""A student's and an instructor's journeys. Each leaves its screenshots in the test's folder."""

import zipfile

import pytest
from playwright.sync_api import expect
from served import CANARY, FAILS_ALL, FAILS_HIDDEN, RIGHT, rows_of, sleeping

expect.set_options(timeout=30_000)


@pytest.fixture
def page(browser, served):
    """Fails the test on a script error, a breach of the security policy or a request to another site."""
    faults = []
    with browser.new_context(viewport={"width": 1200, "height": 800}) as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("console", lambda said: "Content Security" in said.text and faults.append(said.text))
        page.on("request", lambda sent: sent.url.startswith(served.url) or faults.append(sent.url))
        yield page
    assert faults == []


@pytest.fixture
def look(page, tmp_path):
    def look(name):
        page.screenshot(path=tmp_path / f"{name}.png", full_page=True)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name

    return look


def hand_in(page, code):
    page.get_by_label("Or paste your code").fill(code)
    page.get_by_role("button", name="Hand in").click()


def test_a_students_journey(page, look, served, student, solution):
    page.goto(student.link)
    expect(page.get_by_role("heading", name="Challenges")).to_be_visible()
    expect(page.locator("nav")).to_contain_text("Test <b>course</b>")
    assert student.token not in page.url
    look("home")

    page.locator("a[href='/challenges/limited']").click()
    expect(page.locator(".prompt")).to_contain_text("<script>alert(1)</script>")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the hand-out").click()
    assert "limited/solution.py" in zipfile.ZipFile(download.value.path()).namelist()

    hand_in(page, sleeping(3, FAILS_HIDDEN) + "# </textarea><script>alert(2)</script>")
    expect(page.get_by_role("heading", name="being graded")).to_be_visible()
    look("waiting")
    expect(page.get_by_text("Likely mistake: Drops the sign")).to_be_visible()
    expect(page.locator(".headline")).to_have_text("2 of 10 points")
    look("report")

    page.get_by_role("link", name="Back to limited").click()
    page.locator("#files").set_input_files(solution(RIGHT))
    page.get_by_role("button", name="Hand in").click()
    expect(page.locator(".headline")).to_have_text("10 of 10 points")
    expect(page.locator("#attempts tbody tr")).to_have_count(2)

    page.get_by_role("link", name="Back to limited").click()
    hand_in(page, f"\n{FAILS_ALL}# </textarea>")
    expect(page.get_by_role("alert")).to_contain_text("used the 2 attempts")
    expect(page.locator("#code")).to_have_value(f"\n{FAILS_ALL}# </textarea>")
    expect(page.locator("#terms")).to_contain_text("2 used, 0 left")
    look("challenge")

    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(f"{served.url}/challenges/sealed")
    expect(page.locator("#terms")).to_contain_text("Closes in 23 hours")
    look("phone-challenge")
    hand_in(page, FAILS_HIDDEN)
    expect(page.locator(".headline")).to_have_text("2 of 2 points on the public tests")
    look("phone-withheld")
    page.goto(served.url)
    look("phone-home")
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_an_instructors_journey(page, look, served, cli):
    early, later = served.student(), served.student()
    early.submit("late", FAILS_HIDDEN)
    [invited] = rows_of(
        cli("course", "invite", served.folder, "--instructor", "lead", "--url", served.url).stdout
    )
    page.goto(served.url)
    page.locator("#token").fill("cg_wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not valid")
    look("login")
    page.goto(invited["link"])
    expect(page.get_by_role("heading", name="Class")).to_be_visible()
    look("overview")

    page.locator("a[href='/class/challenges/late']").click()
    expect(page.locator("#missing")).to_contain_text(later.id)
    later.submit("late", RIGHT)
    expect(page.locator("#students tr", has_text=later.id)).to_contain_text("100%")
    expect(page.locator("#mistakes")).to_contain_text("Drops the sign")
    look("class")

    page.get_by_label("Search students").fill(early.id)
    later.submit("late", FAILS_ALL)
    expect(page.get_by_text("There is news")).to_be_visible()
    page.get_by_role("link", name=early.id).click()
    expect(page.locator(".report")).to_contain_text(CANARY)
    look("instructor-report")

    page.get_by_role("link", name="Class", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the grades").click()
    rows = rows_of(download.value.path().read_text("utf-8-sig"))
    assert [row["score"] for row in rows if (row["student"], row["challenge"]) == (later.id, "late")] == ["7"]
