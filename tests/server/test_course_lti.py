"""A real server in an LMS: launches, who is who, registration, and the grades that are sent."""

import re
import signal
import time
from datetime import datetime
from html import unescape
from urllib.parse import urlencode, urlsplit

import jwt
import pytest
import requests
from lti_platform import CLAIM, Account, Lms, key
from marked_class import Person
from served import CANARY, FAILS_ALL, FAILS_HIDDEN, RIGHT, Served, User, eventually, from_now, rows_of
from unserved import WITH_ESSAY, code

from grader.course import records
from grader.course.classwork import CourseWork
from grader.course.folder import load_course, read_course_settings
from grader.course.grades import Grades
from grader.course.versions import VersionStore
from grader.errors import InputError
from grader.lti.platform import origin_of
from grader.marking.screens import Screens
from grader.results.reports import error_report

pytestmark = pytest.mark.filterwarnings("ignore:Passing a key that is not a jwt.Key")
GRADES = "https://purl.imsglobal.org/spec/lti-ags/claim/endpoint"


class Course(Served):
    def start_in_lms(self):
        # Another site than the LMS's 127.0.0.1, to a browser.
        self.url = self.start().url.replace("127.0.0.1", "localhost")
        self.lms = Lms(tool=self.url)
        self.configure()
        self.teacher = self.lms.enrol("teacher@example.edu", ["Instructor"], "Teacher")
        self.lms.launch(self.teacher, "free")
        self.connect()
        self.staff, _ = self.lms.launch(self.teacher, "free")
        return self

    def connect(self, button="connect"):
        """Presses a button for the newest LMS course, as an instructor with a personal link."""
        browser = self.instructor().signed_in()
        id = re.findall(r'name="id" value="(\d+)"', browser.get(f"{self.url}/class/lms").text)[-1]
        self.post("/class/lms/course", browser, id=id, **{button: ""})

    def configure(self, more="", **rules):
        top = f'url = "{self.url}"\nsubmissions_per_minute = 1000\n{self.lms.settings}{more}'
        self.write_settings(top, **rules)

    def learner(self):
        """One of roster.csv who is in the LMS too, and has launched."""
        user = self.student()
        user.account = self.lms.enrol(f"{user.id}@example.edu")
        user.browser, _ = self.lms.launch(user.account, "free")
        return user

    def post(self, path, browser=None, **form):
        browser = browser or self.staff
        csrf = re.search(r'name="csrf" value="(\w+)"', browser.get(self.url).text)[1]
        return browser.post(self.url + path, form | {"csrf": csrf})

    def page(self, path):
        return unescape(self.staff.get(self.url + path).text)

    def who(self, browser):
        """The name in the page's corner, or None."""
        found = re.search(r'<bdi class="muted">(.*?)</bdi>', browser.get(self.url).text)
        return found and unescape(found[1])

    def receives(self, user, *grades, challenge="free"):
        eventually(lambda: len(self.lms.grades(challenge, user.account)) >= len(grades))
        assert self.lms.grades(challenge, user.account) == list(grades)

    def catch_up(self):
        """Once a later grade has arrived, what has not been sent is not going to be."""
        witness = self.learner()
        self.adjust("free", f"{witness.id},,1,oral")
        self.receives(witness, 1)

    def adjust(self, challenge, row):
        path = self.folder / f"adjustments/{challenge}.csv"
        path.parent.mkdir(exist_ok=True)
        with path.open("a") as file:
            file.write(f"{row}\n" if file.tell() else f"student,question,points,reason\n{row}\n")


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lti") / "course"
    files = {"essay": WITH_ESSAY | {"test_public.py": ""}}
    with Course(folder, {"free": "", "essay": ""}, students=40, files=files) as course:
        (folder / "challenges/essay/mistakes/drops_the_sign.py").unlink()
        rows = [f"{id},Name of {id},{id}@example.edu" for id in course.ids]
        twins = ["twin1,,twin@example.edu", "twin2,,twin@example.edu", "kim,Kim,kim@example.edu"]
        rows.append("lee@example.edu,Lee,lee@home.example")
        (folder / "roster.csv").write_text("\n".join(["student,name,email", *rows, *twins, ""]))
        yield course.start_in_lms()
    course.lms.close()


@pytest.fixture
def lms(course):
    yield course.lms
    course.lms.answers.clear()
    course.configure(free="", essay="")


@pytest.fixture
def other(course):
    lms = Lms(tool=course.url)
    yield lms
    lms.close()


def test_a_learner_on_the_roster_is_that_student_and_can_get_a_token(course, lms):
    user = course.student()
    browser, landed = lms.launch(lms.enrol(f"{user.id.upper()}@Example.edu"), "free")
    assert (landed.url, course.who(browser)) == (f"{course.url}/challenges/free", f"Name of {user.id}")
    assert CANARY not in landed.text and browser.get(f"{course.url}/class").status_code == 403
    assert user.get("me")["id"] == user.id
    token = re.search(r"cg_\w+", course.post("/token", browser).text)[0]
    assert User(course, user.id, token).get("me")["id"] == user.id
    assert user.call("GET", "me").status_code == 401 and course.who(browser)
    assert browser.post(f"{course.url}/token").status_code == 403
    assert course.post("/token").status_code == 403


def test_an_id_that_is_an_email_matches_beside_another_email(course, lms):
    assert course.who(lms.launch(lms.enrol("lee@example.edu"))[0]) == "Lee"


@pytest.mark.parametrize(
    ("roles", "statuses"),
    [
        (["Instructor"], (200, 200, 200)),
        (["Instructor", "Instructor#TeachingAssistant"], (200, 200, 403)),
        (
            ["Learner", "http://purl.imsglobal.org/vocab/lis/v2/institution/person#Instructor"],
            (200, 403, 403),
        ),
        (["http://purl.imsglobal.org/vocab/lis/v2/system/person#Administrator", "Mentor"], (403, 303, 303)),
    ],
)
def test_only_a_role_in_the_course_counts(course, lms, roles, statuses):
    browser, landed = lms.launch(lms.enrol(roles=roles), "free")
    pages = [browser.get(course.url + path, allow_redirects=False) for path in ("/class", "/class/lms")]
    assert tuple(response.status_code for response in (landed, *pages)) == statuses


def signed(claims, header, with_key="first", algorithm="RS256"):
    return jwt.encode(claims, key(with_key), algorithm, {"kid": header["kid"]})


def changed(**changes):
    return lambda claims, header: signed(
        {k: v for k, v in (claims | changes).items() if v is not None}, header
    )


FORGERIES = {
    "another key": lambda claims, header: signed(claims, header, "other"),
    "an unknown key": lambda claims, header: signed(claims, {"kid": "new"}, "other"),
    "another algorithm": lambda claims, header: signed(claims, header, algorithm="RS512"),
    "no signature": lambda claims, header: jwt.encode(claims, None, "none", {"kid": header["kid"]}),
    "a shared secret": lambda claims, header: jwt.encode(claims, "n" * 32, "HS256", {"kid": header["kid"]}),
    "no token": lambda claims, header: "é.\0.",
    "issuer": changed(iss="https://elsewhere.example"),
    "audience": changed(aud="another tool"),
    "one audience of two": changed(aud=["tool", "another tool"], azp=None),
    "authorized party": changed(azp="another tool"),
    "deployment": changed(**{f"{CLAIM}deployment_id": "2"}),
    "expired": changed(exp=time.time() - 30),
    "no expiry": changed(exp=None),
    "future": changed(iat=time.time() + 86400),
    "nonce": changed(nonce="of another login"),
    "nobody": changed(sub=None),
    "no course": changed(**{f"{CLAIM}context": None}),
    "version": changed(**{f"{CLAIM}version": "1.1"}),
    "message": changed(**{f"{CLAIM}message_type": "LtiSubmissionReviewRequest"}),
}


@pytest.mark.parametrize("fault", [None, *FORGERIES])
def test_a_launch_with_one_fault_gets_nothing(course, lms, fault):
    browser, form = lms.begin(course.teacher, "free")
    claims = jwt.decode(form["id_token"], options={"verify_signature": False})
    token = FORGERIES.get(fault, changed())(claims, jwt.get_unverified_header(form["id_token"]))
    response = browser.post(form["launch_url"], form | {"id_token": token}, allow_redirects=False)
    assert (response.status_code, bool(course.who(browser))) == ((403, False) if fault else (303, True))


def test_a_launch_works_once_and_in_the_browser_that_began_it(course, lms):
    browser, form = lms.begin(course.teacher, "free")
    thief, its_own = lms.begin(Account(), "free")
    [name] = browser.cookies.keys()
    cookies, url = browser.cookies.get_dict(), form["launch_url"]
    refused = [
        thief.post(url, form),
        requests.post(url, form, cookies={name: form["state"]}),
        thief.post(url, form | {"state": its_own["state"]}),
    ]
    assert browser.post(url, form).status_code == 200
    refused.append(requests.post(url, form, cookies=cookies))
    assert [response.status_code for response in refused] == [403] * 4
    assert not course.who(thief)


def test_a_login_goes_only_to_a_configured_platform(course, lms, other):
    ours = {"iss": lms.url, "login_hint": "1", "target_link_uri": other.url}
    for given in (ours | {"iss": other.url}, ours | {"client_id": "another"}, {"iss": lms.url}):
        assert requests.post(f"{course.url}/lti/login", given).status_code == 400
    target = requests.post(f"{course.url}/lti/login", ours, allow_redirects=False).headers["location"]
    assert target.startswith(f"{lms.url}/auth?") and urlencode({"": other.url}) not in target
    [public] = requests.get(f"{course.url}/lti/jwks").json()["keys"]
    assert set(public) == {"kty", "n", "e", "kid", "alg", "use"}


def test_the_platform_may_change_its_key(course, lms):
    for name in ("other", "first"):
        lms.use_key(name)
        assert lms.launch(course.teacher)[1].url == f"{course.url}/class"


def test_another_lms_course_gets_nothing_until_an_instructor_connects_it(course, lms):
    stranger, student = Account(roles=["Instructor"]), course.learner()
    for account, choosing in ((stranger, False), (stranger, True), (student.account, False)):
        browser, landed = lms.launch(account, "free", "theirs", choosing)
        assert (landed.status_code, course.who(browser)) == (403, None) and "Double it" not in landed.text
    assert "Course &lt;i&gt;theirs" in course.staff.get(f"{course.url}/class/lms").text
    assert not [path for path in lms.requests if "theirs" in path]
    id = re.findall(r'name="id" value="(\d+)"', course.page("/class/lms"))[-1]
    course.post("/class/lms/course", id=id, connect="")
    browser, landed = lms.launch(stranger, "", "theirs")
    assert landed.url == f"{course.url}/class"
    course.configure('context_ids = ["ours"]')
    assert lms.launch(stranger, "", "theirs")[1].status_code == 403
    course.post("/class/lms/course", id=id, disconnect="")
    assert not course.who(browser) and course.who(course.staff)


@pytest.mark.parametrize("answers", [{}, {"/ours/members": (500, {})}], ids=["readable", "unreadable"])
def test_another_class_is_not_connected_by_launching_first(course, lms, other, answers):
    course.configure(other.settings)
    other.answers |= answers
    for email in ("kim@example.edu", "a@example.edu", "b@example.edu"):
        other.enrol(email)
    browser, landed = other.launch(other.enrol(roles=["Instructor"]), "free")
    assert (landed.status_code, course.who(browser)) == (403, None) and "not connected" in landed.text


NO_LIST = {"https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice": {}}


@pytest.mark.parametrize("claims", [{}, NO_LIST], ids=["a list of one of ours", "no list"])
def test_without_evidence_only_learners_get_in_until_an_instructor_connects(course, lms, other, claims):
    course.configure(other.settings)
    user, absent = course.student(), course.student()
    account, teacher = other.enrol(f"{user.id}@example.edu"), other.enrol(roles=["Instructor"])
    for someone in (user, absent):
        someone.submit("free", RIGHT)

    def teacher_is_refused():
        launched = [other.launch(teacher, "free", choosing=each, **claims) for each in (False, True)]
        return all(not course.who(browser) and "presses Connect" in page.text for browser, page in launched)

    assert teacher_is_refused()
    unasked = other.enrol(f"{absent.id}@example.edu")
    assert course.who(other.launch(account, "free", **claims)[0]) == f"Name of {user.id}"
    eventually(lambda: other.grades("free", account) == [10] and "/ours/columns" in other.requests)
    assert teacher_is_refused() and "Students are signing in from" in course.page("/class")
    assert other.launch(account, "free", "second", **claims)[1].status_code == 403
    assert other.grades("free", unasked) == []
    course.configure(f'{other.settings}context_ids = ["second"]\n')
    assert "Only its learners" not in course.page("/class/lms")
    course.configure(other.settings)
    id = re.findall(r'name="id" value="(\d+)"', course.page("/class/lms"))[-2]
    course.post("/class/lms/course", id=id, connect="")
    assert other.launch(teacher)[1].url == f"{course.url}/class"
    eventually(lambda: other.grades("free", unasked) == [10])
    course.post("/class/lms/course", id=id, disconnect="")
    assert other.launch(account, "free", **claims)[1].status_code == 403


def test_a_class_list_that_is_the_roster_connects_its_course(course, lms, other):
    course.configure(other.settings)
    for id in course.ids[:25]:
        other.enrol(f"{id}@example.edu")
    assert other.launch(other.enrol(roles=["Instructor"]))[1].url == f"{course.url}/class"
    course.connect("disconnect")


def test_one_person_is_never_taken_for_another(course, lms, other):
    first = course.learner()
    for email in (first.account.email, "twin@example.edu"):
        # In a browser that the first has left signed in.
        browser, landed = lms.launch(Account(email), "free", browser=lms.launch(first.account)[0])
        assert (landed.status_code, course.who(browser)) == (403, None)
    course.configure(other.settings)
    newcomers = [
        other.launch(other.enrol(id=first.account.id, name="New")),
        lms.launch(lms.enrol("\N{KELVIN SIGN}im@example.edu", name="New")),
        lms.launch(lms.enrol("kim@example.edu", name="New", email_verified=False), email_verified=False),
        lms.launch(lms.enrol("kim", name="New"), browser=first.browser),
    ]
    assert [course.who(browser) for browser, _ in newcomers] == ["New"] * 4
    first.account.email = "kim@example.edu"
    assert course.who(lms.launch(first.account)[0]) == f"Name of {first.id}"

    del lms.members[first.account.id]
    course.post("/class/lms/unlink", student=first.id)
    assert course.who(lms.launch(lms.enrol(f"{first.id}@example.edu"))[0]) == f"Name of {first.id}"


def test_an_account_can_be_moved_to_a_student_who_was_listed_late(course, lms):
    account = lms.enrol("late@example.edu", name="As in the LMS")
    browser, _ = lms.launch(account)
    with (course.folder / "roster.csv").open("a") as roster:
        roster.write("late,As listed,late@example.edu\n")
    assert course.who(lms.launch(account)[0]) == "As in the LMS"
    course.post("/class/lms/unlink", student="late@example.edu")
    assert (course.who(browser), course.who(lms.launch(account)[0])) == (None, "As listed")


def test_the_class_list_enrols_and_drops(course, lms, cli):
    listed = course.student()
    listed.submit("free", RIGHT)
    many = [lms.enrol(f"new{number}@example.edu") for number in range(12)]
    listed.account, assistant = lms.enrol(f"{listed.id}@example.edu"), lms.enrol(roles=["TeachingAssistant"])
    # The assistant's launch has the list read.
    leavers = [lms.launch(account)[0] for account in (many[0], assistant)]
    course.receives(listed, 10)  # Who never clicked a link.
    students = {row["student"] for row in rows_of(cli("course", "grades", course.folder).stdout)}
    assert {account.email for account in many} <= students and course.teacher.email not in students
    assert all(map(course.who, leavers))
    many[0].status = "Inactive"
    del lms.members[assistant.id]
    lms.launch(course.teacher)
    eventually(lambda: not any(map(course.who, leavers)))


def test_a_student_who_leaves_is_named_and_gets_their_grade_again_on_a_return(course, lms):
    user = course.student()
    user.account = lms.enrol("leaver@example.edu")
    browser, _ = lms.launch(user.account, "free")
    course.post("/challenges/free", browser, code=RIGHT)
    course.receives(user, 10)
    user.account.status = "Inactive"
    lms.launch(course.teacher)
    eventually(lambda: "leaver@example.edu" not in course.page("/class/grades.csv"))
    assert "leaver@example.edu handed in work but is no longer in the LMS course" in course.page("/class")
    user.account.status = "Active"
    lms.launch(course.teacher)
    course.receives(user, 10, 10)
    assert "leaver@example.edu" not in course.page("/class")


def test_a_grader_error_holds_the_grade_back_and_a_bonus_is_sent_whole(course, lms):
    def record(receipt, change):
        with course.database() as database, database.writing() as connection:
            [upload] = records.find(connection, id=receipt["id"])
            report = change(records.reports_of(connection, upload.id).newest)
            records.replace_grade(connection, upload.id, records.grade_rows(upload.version, report))
            records.bump_revision(connection, "free")

    user = course.student()
    user.submit("free", FAILS_HIDDEN)
    record(user.submit("free", RIGHT), lambda report: error_report("free", "It broke.", kind="sandbox"))
    user.account = lms.enrol(f"{user.id}@example.edu")
    lms.launch(user.account, "free")
    course.catch_up()
    assert lms.grades("free", user.account) == []  # Nor the 2, which the failed upload could beat.
    again = user.submit("free", RIGHT)
    course.receives(user, 10)
    record(again, lambda report: report.with_changes(score=12))
    course.receives(user, 10, 12)
    assert lms.scores["free", user.account.id][-1]["scoreMaximum"] == 10


def test_each_change_of_a_grade_is_sent(course, lms, cli):
    user = course.learner()
    received = user.submit("free", FAILS_HIDDEN)["received"]
    course.receives(user, 2)
    [sent] = lms.scores["free", user.account.id]
    gap = datetime.fromisoformat(sent["submission"]["submittedAt"]) - datetime.fromisoformat(received)
    assert sent["scoreMaximum"] == 10 and abs(gap.total_seconds()) < 1
    user.submit("free", FAILS_ALL)  # The best counts, so nothing changes.
    user.submit("free", RIGHT)
    course.receives(user, 2, 10)
    course.configure(free=f"due = {from_now(hours=-1)}\nlate_percent_per_day = 50")
    course.receives(user, 2, 10, 5)
    course.post(f"/class/student/extension?id={user.id}", challenge="free", days=1)
    course.receives(user, 2, 10, 5, 10)
    course.post(f"/class/student/extension?id={user.id}", challenge="free", withdraw="")


def test_a_grade_waits_for_its_marks_and_follows_a_regrade(course, lms, cli):
    user, rejected = course.learner(), course.learner()
    lms.columns.append("essay")  # Found without a launch of its link.
    lms.launch(course.teacher)
    user.submit("essay", code(1, 0))
    assert rejected.submit("free", "text", name="notes.txt")["status"] == "rejected"
    with course.database() as database:
        version = VersionStore(database).current()["essay"]
        work = CourseWork(Grades(database), None, lambda: (load_course(course.folder), version))
        marker = Person(Screens(work), "mara").open("essay", user.id).do("give", points=3)
        course.catch_up()
        assert lms.grades("essay", user.account) == lms.grades("free", rejected.account) == []
        marker.release("essay")
    course.receives(user, 9, challenge="essay")
    settings = course.folder / "challenges/essay/challenge.toml"
    settings.write_text(settings.read_text().replace("points = 6", "points = 5"))
    assert (
        cli("course", "regrade", course.folder, "essay", "--sandbox", "native", "--jobs", 1).returncode == 0
    )
    course.receives(user, 9, 8, challenge="essay")
    user.submit("essay", code(1, 1))  # Its essay is not marked, and the LMS keeps what it has.
    eventually(lambda: re.search(f"keeps 1 earlier grade.*{user.id}", course.page("/class/lms")))
    assert lms.grades("essay", user.account) == [9, 8]


def test_a_withheld_grade_is_sent_when_the_clock_reveals_it(course, lms):
    user, extended = course.learner(), course.learner()
    rules = f'reveal = "after_close"\nextensions.{extended.id}.days = 1\ncloses = '
    course.configure(free=rules + from_now(hours=1))
    for each in (user, extended):
        each.submit("free", RIGHT)
    closes = from_now(seconds=1.5)
    course.configure(free=rules + closes)
    course.receives(user, 10)
    assert lms.scores["free", user.account.id][0]["timestamp"] > closes
    assert lms.grades("free", extended.account) == []
    assert not re.search(r"<td>\d+</td>\s*<td>[1-9]", course.page("/class/lms"))  # Nor is it on its way.


def test_a_refused_grade_is_shown_and_holds_up_no_other(course, lms):
    refused, broken = course.learner(), course.learner()
    lms.answers |= {refused.account.id: (400,), broken.account.id: (500,)}
    course.adjust("free", f"{refused.id},,3,oral\n{broken.id},,4,oral")
    eventually(lambda: all(f"{u.id}, free: " in course.page("/class") for u in (refused, broken)))
    assert "<b>no" not in course.staff.get(f"{course.url}/class").text
    course.catch_up()
    lms.answers.clear()
    course.receives(broken, 4)
    course.post("/class/lms/course", id=1)
    course.receives(refused, 3)
    eventually(lambda: "could not be sent" not in course.page("/class"))


def test_a_column_that_fails_holds_up_no_other(course, lms):
    accounts = [lms.enrol(f"column{number}@example.edu") for number in range(8)]
    lms.launch(course.teacher)
    course.adjust("free", "\n".join(f"{account.email},,5,oral" for account in accounts))
    eventually(lambda: all(lms.grades("free", account) for account in accounts))
    broken = "/ours/columns/broken/scores"
    lms.answers[broken] = (500,)
    lms.launch(accounts[0], "free", **{GRADES: {"lineitem": lms.column_url("broken")}})
    eventually(lambda: broken in lms.requests)
    user = course.learner()
    course.adjust("free", f"{user.id},,6,oral")
    course.receives(user, 6)
    assert lms.requests.count(broken) < len(accounts)
    lms.answers.clear()
    eventually(lambda: "answered 404" in course.page("/class"))
    eventually(lambda: lms.launch(course.teacher) and "could not be sent" not in course.page("/class"))


def test_a_lost_answer_does_not_leave_the_wrong_grade(course, lms):
    user = course.learner()
    user.submit("free", RIGHT)
    course.receives(user, 10)
    course.configure(free='counts = "last"')
    course.catch_up()
    lms.loses_answers = True
    user.submit("free", FAILS_HIDDEN)
    eventually(lambda: lms.grades("free", user.account)[-1] == 2)
    course.configure(free="")  # Back to the last grade that the LMS is known to have taken.
    lms.loses_answers = False
    eventually(lambda: lms.grades("free", user.account)[-1] == 10)


def test_only_the_platform_is_called(course, lms, other):
    user = course.learner()
    lms.answers[user.account.id] = 307, {"Location": other.column_url("free")}
    user.submit("free", RIGHT)
    eventually(lambda: "answered 307" in course.page("/class"))
    lms.answers.clear()
    lms.launch(user.account, "free", **{GRADES: {"lineitem": other.column_url("free")}})
    eventually(lambda: "known addresses" in course.page("/class"))
    elsewhere = {"deep_link_return_url": other.url, "accept_types": ["ltiResourceLink"]}
    claims = {
        f"{CLAIM}message_type": "LtiDeepLinkingRequest",
        f"{CLAIM.replace('/lti/', '/lti-dl/')}deep_linking_settings": elsewhere,
    }
    assert "known addresses" in lms.launch(course.teacher, **claims)[1].text
    assert other.requests == []
    # That launch has the columns read again, and one that refuses and is not among them is forgotten.
    eventually(lambda: lms.launch(course.teacher) and "known addresses" not in course.page("/class"))


def test_a_registration_link_works_once_and_for_its_own_lms(course, lms, other, cli):
    def register(configuration, link):
        return requests.get(link, {"openid_configuration": configuration, "registration_token": "once"})

    link, ours = (
        cli("course", "lti-link", course.folder, other.url).stdout.strip(),
        f"{other.url}/configuration",
    )
    assert register(ours, f"{link}0").status_code == 403 and other.requests == []
    assert register(f"{lms.url}/configuration", link).status_code == 400
    assert register(f"{ours}?issuer={lms.url}", link).status_code == 400
    assert "/configuration" not in lms.requests
    done = register(ours, link)
    assert (
        done.status_code == 200 and f"frame-ancestors {other.url};" in done.headers["content-security-policy"]
    )
    assert other.registered["initiate_login_uri"] == f"{course.url}/lti/login"
    assert register(ours, link).status_code == 403

    teacher = other.enrol(roles=["Instructor"])
    assert other.launch(teacher)[1].status_code == 403  # Any teacher there could be the first.
    course.connect()
    browser, landed = other.launch(teacher)
    assert landed.url == f"{course.url}/class"
    course.post("/class/lms/remove", issuer=other.url, client_id="tool")
    assert not course.who(browser) and requests.get(other.login_url(teacher)).status_code == 400


def test_a_frame_without_cookies_offers_a_window(course, lms):
    user = course.learner()
    check = requests.get(
        lms.login_url(user.account, "free"), headers={"Sec-Fetch-Dest": "iframe"}, allow_redirects=False
    )
    offer = requests.get(course.url + check.headers["location"]).text
    link = unescape(re.search(r'href="([^"]+)" target="_blank"', offer)[1])
    browser = requests.Session()
    form = dict(re.findall(r'name="(\w+)" value="([^"]+)"', browser.get(course.url + link).text))
    assert browser.post(f"{course.url}/lti/launch", form).url == f"{course.url}/challenges/free"


def test_in_the_frame_of_the_lms_and_of_no_other_site(course, lms, other, browser):
    user = course.learner()
    assert lms.launch(user.account, choosing=True)[1].status_code == 403
    with browser.new_context() as context:
        page = context.new_page()
        frame = page.frame_locator("iframe")
        page.goto(f"{lms.url}/frame?{urlencode({'src': lms.login_url(course.teacher, choosing=True)})}")
        frame.get_by_role("button", name="Choose free").click()
        frame.get_by_text("Chosen").wait_for()
        [link] = lms.links
        assert (link["custom"], link["lineItem"]["scoreMaximum"]) == ({"challenge": "free"}, 10)

        page.goto(f"{lms.url}/frame?{urlencode({'src': lms.login_url(user.account, 'free')})}")
        frame.get_by_label("Or paste your code").fill(RIGHT)
        frame.get_by_role("button", name="Hand in").click()
        course.receives(user, 10)

        # This browser, like a private window, refuses the frame any storage.
        page.goto(f"{lms.url}/frame?{urlencode({'src': lms.login_url(course.teacher, 'free')})}")
        frame.get_by_role("link", name="Mark by hand").click()
        frame.locator("#main").get_by_text(user.id).first.wait_for(state="attached")
        with page.expect_console_message(lambda said: "frame-ancestors" in said.text):
            page.goto(f"{other.url}/frame?src={course.url}/")


def test_sending_outlasts_an_lms_that_is_down_and_a_killed_server(course, lms):
    user = course.learner()
    course.catch_up()
    lms.answers["scores"] = (503,)
    user.submit("free", FAILS_HIDDEN)
    eventually(lambda: f"{user.id}, free: {lms.url} answered 503" in course.page("/class"))
    user.submit("free", RIGHT)
    before = sum(map(len, lms.scores.values()))
    course.server.stop(signal.SIGKILL)
    lms.answers.clear()
    course.start("--port", urlsplit(lms.tool).port).url = lms.tool
    course.receives(user, 10)
    course.catch_up()
    assert sum(map(len, lms.scores.values())) == before + 2  # Nothing is sent again.


@pytest.mark.parametrize(
    ("url", "origin"),
    [
        ("https://LMS.example.edu:443/a?b", "https://lms.example.edu"),
        ("http://[::1]:8000", "http://[::1]:8000"),
        ("http://lms.example.edu", None),
        ("http://127.0.0.1.example.edu", None),
        ("https://lms.example.edu@elsewhere.example", None),
        ("https://lms.example.edu\\@elsewhere.example", None),
        ("https://lms.example.edu; script-src *", None),
        ("https://lms.example.edu\n", None),
    ],
)
def test_an_address_is_https_or_loopback_and_has_one_reading(url, origin):
    assert origin_of(url) == origin


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ("url = ", "# ", "needs `url`"),
        ("http://localhost", "http://grader.example.edu", "needs `url`"),
        ("http://127.0.0.1", "http://lms.example.edu", "loopback alone"),
        ('["1"]', "[]", "deployment_ids"),
    ],
)
def test_unsafe_settings_are_refused(course, tmp_path, before, after, message):
    (tmp_path / "course.toml").write_text(
        (course.folder / "course.toml").read_text().replace(before, after, 1)
    )
    with pytest.raises(InputError, match=message):
        read_course_settings(tmp_path / "course.toml")
