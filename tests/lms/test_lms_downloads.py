import ast
import json
import unicodedata
import zipfile
from concurrent.futures import ThreadPoolExecutor

import nbformat
import pytest

from grader.errors import InputError, Rejected
from grader.lms.downloads import open_download
from grader.lms.feedback_zip import write_feedback_zip
from grader.lms.keys import unique_keys
from grader.report import Case, Report


@pytest.fixture(params=["folder", "zip", "wrapped zip"])
def download(request, tmp_path):
    def download(files, **options):
        path = tmp_path / "download"
        if request.param == "folder":
            for name, text in files.items():
                (path / name).parent.mkdir(parents=True, exist_ok=True)
                (path / name).write_text(text, encoding="utf-8")
        else:
            with zipfile.ZipFile(path, "w") as archive:
                for name, text in files.items():
                    archive.writestr(f"class/{name}" if request.param == "wrapped zip" else name, text)
        return open_download(path, **options)

    return download


def code(opened):
    return {entry.student: entry.load(["solution"]).files["solution.py"].decode() for entry in opened.entries}


def test_plain_folder(download):
    files = {"b.py": "2", "a/solution.py": "1", "c.py": "3", "c/hw.py": "4", "notes.txt": "", ".DS_Store": ""}
    with download(files) as opened:
        assert opened.lms == "folder"
        assert list(code(opened).items()) == [("a", "1"), ("b", "2"), ("c", "4"), ("c.py", "3")]
        assert opened.unmatched == ["notes.txt"]


def test_a_pdf_is_a_student_with_a_rejection(download):
    with download({"a.pdf": "", "b.py": ""}) as opened, pytest.raises(Rejected, match="a PDF"):
        opened.entries[0].load(["solution"])


def test_plain_names_that_resemble_canvas_are_not_merged(download):
    with download({"cs_101_2026_a.py": "1", "cs_101_2026_b.py": "2"}) as opened:
        assert code(opened) == {"cs_101_2026_a": "1", "cs_101_2026_b": "2"}


def test_detection_can_be_overridden(download):
    with download({"hw_1_1_a.py": "1", "hw_1_2_b.py": "2"}, lms="folder") as opened:
        assert code(opened) == {"hw_1_1_a": "1", "hw_1_2_b": "2"}


def test_canvas(download):
    files = {
        "studenta_11_501_solution-2.py": "import helper",
        "studenta_11_502_helper-1.py": "",
        "studenta_LATE_12_503_1_2_hw.py": "2",
        "student_é_13_99_solution.py": "old",
        "student_é_13_100_solution-1.py": "new",
        "LATE_anon_aB3x9_505_solution.py": "4",
        "stray.py": "",
    }
    with download(files) as opened:
        assert code(opened) == {
            "anon_aB3x9": "4",
            "student-é_13": "new",
            "studenta_11": "import helper",
            "studenta_12": "2",
        }
        assert [entry.lms_id for entry in opened.entries if entry.late] == ["aB3x9", "12"]
        assert "helper.py" in opened.entries[2].load(["solution"]).files
        assert opened.unmatched == ["stray.py"]


def test_canvas_keeps_numbered_parts_apart(download):
    files = {"a_1_5_part-1.py": "1", "a_1_6_part-2.py": "2"}
    with download(files) as opened, pytest.raises(Rejected, match="not clear"):
        code(opened)


def test_moodle(download):
    files = {
        "Student A_7_assignsubmission_file/solution.py": "1",
        "Student A_7_assignsubmission_onlinetext/onlinetext.html": "",
        "Student A_8_assignsubmission_file_/hw_1_2_a.py": "2",
        ". Student_9_assignsubmission_file_my_hw.py": "3",
    }
    with download(files) as opened:
        assert code(opened) == {"student-a_7": "1", "student-a_8": "2", "student_9": "3"}
        assert (opened.entries[0].name, opened.entries[0].lms_id) == ("Student A", "7")


def test_blackboard(download):
    files = {
        "HW_1_student_a_attempt_2026-09-30-10-00-00.txt": "Name: Student A (student_a)\r\nAssignment: HW_1",
        "HW_1_student_a_attempt_2026-09-30-10-00-00_solution.py": "old",
        "HW_1_student_a_attempt_2026-10-01-09-00-00.txt": "Name: Student A (student_a)\r\nAssignment: HW_1",
        "HW_1_student_a_attempt_2026-10-01-09-00-00_hw.py": "new",
        "HW_1_student_b_attempt_2026-09-30-10-00-00_solution.py": "2",
    }
    with download(files) as opened:
        assert code(opened) == {"student_a": "new", "student_b": "2"}
        assert (opened.entries[0].name, opened.entries[0].attempts) == ("Student A", 2)
        assert list(opened.entries[0].load(["solution"]).files) == ["solution.py"]


def test_blackboard_without_receipts(download):
    with download(
        {f"HW_1_{user}_attempt_2026-09-30-10-00-00_a.py": user for user in ("s1", "s_2")}
    ) as opened:
        assert code(opened) == {"s1": "s1", "s_2": "s_2"}


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("Sep 24, 2026 1126 AM", "Sep 24, 2026 126 PM"),
        ("Sep 24, 2026 1259 PM", "Sep 24, 2026 105 PM"),
        ("Sep 30, 2026 926 PM", "Oct 1, 2026 1201 AM"),
        ("24 September 2026 0926", "24 September 2026 2126"),
    ],
)
def test_brightspace_takes_the_latest_attempt(download, earlier, later):
    files = {
        f"11-90 - Student A - {earlier}/solution.py": "old",
        f"11-90 - Student A - {later}/hw.py": "new",
        f"12-90 - Student A - {earlier} - my - hw.py": "2",
        "index.html": "",
    }
    with download(files) as opened:
        assert code(opened) == {"student-a_11": "new", "student-a_12": "2"}
        assert opened.unmatched == []


def test_attempts_in_an_unknown_order_are_not_guessed(download):
    files = {f"11-90 - Student A - {day} août 2026 0926/solution.py": "" for day in (9, 10)}
    with pytest.raises(InputError, match="which attempt is the latest"), download(files):
        pass


def test_nothing_to_grade(download):
    with pytest.raises(InputError, match="holds no submissions"), download({"notes.txt": ""}):
        pass


def test_a_link_is_reported_and_not_followed(tmp_path):
    (tmp_path / "a.py").write_text("1")
    (tmp_path / "b.py").symlink_to(tmp_path / "a.py")
    with open_download(tmp_path) as opened:
        assert (code(opened), opened.unmatched) == ({"a": "1"}, ["b.py"])


def test_a_damaged_download_is_not_the_students_fault(tmp_path):
    path = tmp_path / "download.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("a_1_2_solution.py", "x = 'intact'")
    path.write_bytes(path.read_bytes().replace(b"intact", b"broken"))
    with open_download(path) as opened, pytest.raises(InputError, match="Download it again"):
        code(opened)


def test_threads_each_get_their_own_student(download):
    files = {f"s_{n}_{n + 1000}_solution.py": f"x = {n}" for n in range(200)}
    with download(files) as opened, ThreadPoolExecutor(8) as pool:
        loaded = pool.map(lambda entry: entry.load(["solution"]).files["solution.py"], opened.entries)
        assert list(loaded) == [f"x = {entry.lms_id}".encode() for entry in opened.entries]


def test_keys_are_safe_unique_and_stable():
    names = ["a", "A", "a/b", "a:b", "..", "=1+1", "con", "é" * 200, "Student B", "\x1b[0m", "x."]
    keys = unique_keys({name: name for name in names})
    assert len({key.casefold() for key in keys.values()}) == len(names)
    assert all(len(key.encode()) < 150 and not set(key) & set("/:=\x1b") for key in keys.values())
    assert all(key == key.strip(".") and key != "con" for key in keys.values())
    assert keys["Student B"] == "Student B"
    assert keys["a/b"] == unique_keys({"a/b": "a/b"})["a/b"]


@pytest.mark.parametrize(
    ("name", "feedback"),
    [
        ("studenta_LATE_11_501_work.html", "studenta_LATE_11_501_feedback.html"),
        ("studenta_11_501_essay.pdf", None),
        ("Default group_assignsubmission_file/a.py", None),
        ("studenta_11_text.html", None),
        ("Student A_7_assignsubmission_file/a.py", "Student A_7_assignsubmission_file_feedback.html"),
        ("1-9 - Student A - Sep 24, 2026 926 PM/a.py", "1-9 - Student A - Sep 24, 2026 926 PM/feedback.html"),
        ("HW_s1_attempt_2026-09-30-10-00-00_a.py", "s1.html"),
    ],
)
def test_feedback_is_named_for_the_lms(download, tmp_path, name, feedback):
    page, out = tmp_path / "page.html", tmp_path / "feedback.zip"
    page.write_text("<p>18/20")
    with download({name: ""}) as opened:
        student = opened.entries[0].student
        left_out = write_feedback_zip(
            out, opened.entries, {student: page}, {student: tmp_path / "unread.json"}
        )
    with zipfile.ZipFile(out) as archive:
        written = {member: archive.read(member) for member in archive.namelist()}
    assert (written, left_out) == (({feedback: b"<p>18/20"}, []) if feedback else ({}, [student]))


def test_moodles_default_group_has_no_id(download):
    files = {"Default group_assignsubmission_file/a.py": "1", "Team Red_12_assignsubmission_file_a.py": "2"}
    with download(files) as opened:
        assert code(opened) == {"default-group": "1", "team-red_12": "2"}


@pytest.mark.parametrize(
    ("names", "ids"),
    [
        (["group_1_101_9001_a.py", "group_2_103_9002_a.py"], ["101", "103"]),
        (["group_1_LATE_101_9001_a.py", "group_2_103_text.html"], ["101", "103"]),
        (["owls_7_101_9001_a.py"], ["101"]),
        (["owls_2027_101_9001_a.py", "quillada_103_9002_a.py"], ["101", "103"]),
        (["lab_201_101_9001_a.py", "lab_202_103_9002_a.py"], ["101", "103"]),
        (["group_1_101_9001_20271234_a.py"], ["101"]),
        (["marshbo_103_9002_20275678_a.py", "quillada_101_9001_20271234_a.py"], ["103", "101"]),
        (["marshbo_13_9002_20275678_a.py", "quillada_11_9001_a.py"], ["13", "11"]),
        (["quillada_11_9001_1_a.py"], ["11"]),
    ],
)
def test_canvas_ids_are_told_from_numbers_in_a_groups_or_a_files_name(download, names, ids):
    with download(dict.fromkeys(names, "x = 1")) as opened:
        assert [entry.lms_id for entry in opened.entries] == ids


@pytest.mark.parametrize(
    ("source", "uploaded", "expected"),
    [
        ("open(name)", ["k-1.csv"], {"k.csv": "k-1.csv"}),
        ("open('k.csv')", ["k-1.csv", "k-2.csv"], {"k.csv": "k-2.csv", "k-1.csv": "k-1.csv"}),
        ("open('k.csv')", ["k.csv", "k-1.csv"], {"k.csv": "k-1.csv"}),
        ("open('k-1.csv')", ["k-1.csv"], {"k-1.csv": "k-1.csv"}),
        ("open(f'k-{n}.csv')", ["k-1.csv"], {"k-1.csv": "k-1.csv"}),
        ("glob('*.csv')", ["k-1.csv", "k-2.csv"], {"k-1.csv": "k-1.csv", "k-2.csv": "k-2.csv"}),
        ("glob('*.csv')", ["k-1-1.csv", "k-2-1.csv"], {"k-1.csv": "k-1-1.csv", "k-2.csv": "k-2-1.csv"}),
        ("import k", [late := "k-0b9e2c1a-1111-4222-8333-0123456789ab.py"], {"k.py": late}),
    ],
)
def test_a_file_that_canvas_renamed_gets_its_name_back(download, source, uploaded, expected):
    files = {f"a_1_{50 + n}_{name}": name for n, name in enumerate(uploaded)}
    with download(files | {"a_1_60_solution-1.py": source}) as opened:
        read = opened.entries[0].load(["solution"]).files
    assert {path: content.decode() for path, content in read.items()} == expected | {"solution.py": source}


@pytest.mark.parametrize(
    ("word", "receipt"),
    [
        ("poging", "Naam: Student A (s_a)"),
        ("tentative", "Nom\xa0: Student A (s_a)"),
        ("尝试", "姓名\uff1aStudent A\uff08s_a\uff09"),
        ("lần thử", "Tên: Student A (s_a)"),
    ],
)
def test_blackboard_in_another_language(download, word, receipt):
    files = {
        f"HW 1_s_a_{word}_2026-09-30-10-00-00_solution.py": "old",
        f"HW 1_s_a_{word}_2026-10-01-09-00-00_solution.py": "new",
        f"HW 1_s_a_{word}_2026-10-01-09-00-00.txt": receipt,
        f"HW 1_sb_{word}_2026-09-30-10-00-00_solution.py": "2",
    }
    with download(files) as opened:
        assert (code(opened), opened.entries[0].name) == ({"s_a": "new", "sb": "2"}, "Student A")


def test_names_in_the_place_of_blackboards_word_are_not_merged(download):
    with download({f"hw_1_{name}_2026-09-30-10-00-00_a.py": name for name in ("ada", "bo")}) as opened:
        assert (sorted(code(opened).values()), len(opened.warnings)) == (["ada", "bo"], 1)


@pytest.mark.parametrize(
    "names",
    [
        ["ada 2026-09-30 0900 a.py", "ada 2026-10-01 1000 a.py", "bo 2026-09-30 0900 a.py"],
        ["ada-solution.py", "ada-helper.py", "bo-solution.py"],
    ],
)
def test_an_unknown_download_with_several_files_a_student_is_refused(download, names):
    with (
        pytest.raises(InputError, match=r"one student's files.*ada.*--lms folder"),
        download(dict.fromkeys(names, "")),
    ):
        pass
    with download(dict.fromkeys(names, ""), lms="folder") as opened:
        assert (len(opened.entries), opened.warnings) == (3, [])


@pytest.mark.parametrize(
    ("names", "warned"),
    [
        (["ada-4471-main.py", "ada-4471-utils.py", "bo-5120-hw.py"], True),
        (["ada_stack.py", "ada_heap.py", "bo_stack.py", "bo_heap.py"], True),
        (["ada_20260930T0900.py", "bo_20260930T1000.py"], True),
        (["ada_solution.py", "ada_helper.py"], True),
        (["ada_hw1.py", "ada_helper.py", "bo_homework.py", "bo_utils.py"], True),
        (["ada_1_2_a.py", "bo.py", "cy.py"], True),
        (["ada_solution.py", "adam_solution.py", "bo.py"], False),
        (["hw1_ada.py", "hw1_bo.py", "li_wei.py", "li_na.py", "s1234567.py", "s1234568.zip"], False),
    ],
)
def test_a_doubtful_plain_folder_is_graded_with_a_warning(download, names, warned):
    with download(dict.fromkeys(names, "")) as opened:
        assert (len(opened.entries), bool(opened.warnings)) == (len(names), warned)


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_a_students_name_in_a_zip_without_the_utf8_flag(tmp_path, form):
    name = unicodedata.normalize(form, "Zoë Oak").encode()
    with zipfile.ZipFile(tmp_path / "class.zip", "w") as archive:
        archive.writestr(f"{'#' * len(name)}_7_assignsubmission_file/a.py", "1")
    (tmp_path / "class.zip").write_bytes(
        (tmp_path / "class.zip").read_bytes().replace(b"#" * len(name), name)
    )
    with open_download(tmp_path / "class.zip") as opened:
        assert (code(opened), opened.entries[0].name) == ({"zoë-oak_7": "1"}, "Zoë Oak")


def test_canvas_feedback_opens_as_the_file_whose_name_canvas_shows(download, tmp_path):
    case = Case(id="h", node_id="SECRET", title="Halves", hidden=True, verdict="failed", score=0, max_score=2)
    report = Report(challenge="c", title="Sums", status="graded", score=0, max_score=2, tests=[case])
    page, stored, out = tmp_path / "page.html", tmp_path / "report.json", tmp_path / "feedback.zip"
    page.write_text("<p>Sums")
    stored.write_text(report.model_dump_json())
    names = ["a_1_51_solution.py", "a_1_52_essay.pdf", "b_2_53_hw.ipynb", "c_3_54_work.zip"]
    with download(dict.fromkeys(names, "")) as opened:
        students = [entry.student for entry in opened.entries]
        write_feedback_zip(
            out, opened.entries, dict.fromkeys(students, page), dict.fromkeys(students, stored)
        )
    with zipfile.ZipFile(out) as archive:
        script, notebook = (
            archive.read(name).decode() for name in ("a_1_51_feedback.py", "b_2_53_feedback.ipynb")
        )
        assert zipfile.ZipFile(archive.open("c_3_54_feedback.zip")).read("feedback.html") == b"<p>Sums"
    assert ast.parse(script).body == []
    nbformat.validate(json.loads(notebook))
    assert all("Halves" in text and "SECRET" not in text for text in (script, notebook))


def test_two_students_files_are_not_merged_under_a_number_that_is_no_canvas_id(download):
    files = {
        "quillada101_question_5501_9001_solution.py": "1",
        "dunncy102_question_5501_9002_solution.py": "2",
    }
    with pytest.raises(InputError, match="under different names"), download(files):
        pass
