import csv
import json
import math
import random
import shutil
import zipfile
from dataclasses import replace

import pytest

import lmstudio
from lmstudio.base.errors import StudioError
from lmstudio.base.language import choose_language
from lmstudio.base.tasks import finish
from lmstudio.classroom.assignment import open_assignment, write_assignment
from lmstudio.classroom.checking import check_work
from lmstudio.classroom.gradebook import read_marks, write_marks
from lmstudio.classroom.keys import settled
from lmstudio.classroom.pages import write_pages
from lmstudio.classroom.records import Student
from lmstudio.classroom.work import write_work
from lmstudio.lessons.answers import Answer
from lmstudio.lessons.course import course
from lmstudio.lessons.runs import Material
from lmstudio.lessons.worksheet import ASSIGNED, BUNDLED, OWN, Question, Screen, Step, Worksheet
from lmstudio.project.file import write_project
from lmstudio.project.project import Project
from lmstudio.runs.experiment import Experiment
from lmstudio.runs.saved import open_model
from lmstudio.runs.train import run_experiment
from lmstudio.text.options import TextOptions
from lmstudio.text.reading.sources import Source
from lmstudio.training.settings import TrainSettings
from tests.classroom.test_class import all_bytes
from tests.support import corpus_of

QUESTIONS = (
    Question("pick", "choice", "Which?", choices=("red", "blue"), right=2, answer="SECRET"),
    Question("size", "number", "How many?", 2, value=31415),
    Question("run", "run", "Train one."),
    Question("own", "number", "Its perplexity?", model=OWN, measure="held_out_perplexity"),
    Question("why", "text", "Why <b>so</b>?", 4),
    Question("cell", "cell", "A cell."),
    Question("plot", "figure", "A plot."),
)
PICK, WHY = QUESTIONS[0], QUESTIONS[4]
TEXT = "".join(f"sentence {n * n} is here. " for n in range(99))


@pytest.fixture
def lab(tmp_path):
    """The teacher's worksheet, a student's copy of it, and a folder for the work."""
    (tmp_path / "text.txt").write_text(TEXT)
    settings = TrainSettings(model="ngram", order=2)
    experiment = Experiment(Source.of(tmp_path / "text.txt"), TextOptions(), settings)
    draft = Material(Worksheet("w", "第一课", (Step("a", questions=QUESTIONS),)), experiment)
    finish(write_assignment(tmp_path / "lab.lmtask", draft))
    (tmp_path / "class").mkdir()
    return draft, open_assignment(tmp_path / "lab.lmtask"), tmp_path / "class"


def hand_in(lab, file, student, saved=None, **answers):
    given = {id: each if isinstance(each, Answer) else Answer(each) for id, each in answers.items()}
    write_work(
        lab[2] / f"{file}.lmwork", student, lab[1].sheet, given, {"run": saved} if saved else {}
    )


def checked(lab, draft=None):
    return finish(check_work([str(lab[2])], corpus_of("sentence 5").library, draft))


def test_keys_stay_with_the_teacher_and_can_be_mended_afterwards(lab, tmp_path, home):
    held = all_bytes((tmp_path / "lab.lmtask").read_bytes())
    assert not any(key in held for key in (b"SECRET", b"31415", b"right", b"held_out_p"))
    hand_in(lab, "a", Student("Ann"), pick=Answer(choice=2), size="３１，４１５", why="So.")
    hand_in(lab, "b", Student("Bo"), pick=Answer(choice=1), size="40000", cell="h = tanh(x @")

    def points(draft=None):
        papers = checked(lab, draft)
        return [[paper.points(q, {}) for q in papers.sheet.questions] for paper in papers.papers]

    assert points() == [[1, 2, 0, 0, None, 0, 0], [0, 0, 0, 0, 0, None, 0]]
    assert "Line 1 of the cell" in checked(lab).papers[1].answers["cell"].notes[0]
    turned = Step("a", questions=(PICK.but(choices=("blue", "red")), *QUESTIONS[1:]))
    mended = replace(lab[0], sheet=lab[0].sheet.but(steps=(turned,)))
    assert [own[0] for own in points(mended)] == [0, 1]
    shutil.rmtree(home / "assignments" / "keys")  # as on another computer
    assert (points()[0][:2], "keys are not" in checked(lab).explanation) == ([None, None], True)
    assert points(lab[0])[0][:2] == [1, 2]


def test_a_number_is_checked_against_the_run_itself_and_not_what_its_file_claims(lab, tmp_path):
    saved = open_model(finish(run_experiment(lab[1].experiment)).folder.path)
    true = saved.run.summary()["valid_perplexity"]
    result = replace(saved.run.manifest.result, valid_loss=math.log(1.01))
    run = replace(saved.run, manifest=replace(saved.run.manifest, result=result))
    forged = replace(saved, origin=replace(saved.origin, valid_loss=math.log(1.01)), run=run)
    hand_in(lab, "a", Student("Ann"), saved, own=f"{true:.2f}")
    hand_in(lab, "b", Student("Bo"), forged, own="1.01")
    hand_in(lab, "c", Student("Cy"), own="3")
    answers = [paper.answers["own"] for paper in checked(lab).papers]
    assert [(a.right, len(a.notes)) for a in answers] == [(True, 0), (False, 0), (None, 1)]
    held = all_bytes((lab[2] / "a.lmwork").read_bytes())
    assert not any(own in held for own in (b"text.txt", b"is here", tmp_path.name.encode()))


def test_a_number_about_a_steps_model_is_measured_for_the_class(lab, tmp_path):
    asked = Question("size", "number", "How many?", measure="vocabulary_size", tolerance=0)
    sheet = Worksheet(
        "v", "", (Step("a", screen=Screen("train", models=(BUNDLED,)), questions=(asked,)),)
    )
    finish(write_assignment(tmp_path / "b.lmtask", replace(lab[0], sheet=sheet)))
    lab = lab[0], open_assignment(tmp_path / "b.lmtask"), lab[2]
    size = len(open_model(lab[1].paths(sheet.steps[0].screen, tmp_path)[BUNDLED]).model.vocabulary)
    for name, typed in (("a", size), ("b", size + 1)):
        hand_in(lab, name, Student(name), size=str(typed))
    assert [paper.answers["size"].right for paper in checked(lab).papers] == [True, False]


def test_marks_follow_a_student_whose_file_is_renamed_or_handed_in_again(lab):
    first, namesake = Student("王伟", seed=1), Student("王伟", seed=2)
    hand_in(lab, "a", first, why="One.")
    hand_in(lab, "b", namesake, why="Two.")
    hand_in(lab, "c", Student("Li", "007", 3), why="Three.")
    marks = {}
    for paper, points in zip(checked(lab).papers, "123", strict=True):
        marks = paper.marked(WHY, marks, points, "")
    (lab[2] / "a.lmwork").rename(lab[2] / "z.lmwork")
    hand_in(lab, "0", Student(" li", "００７", 4), why="Better.")  # from another computer
    write_work(lab[2] / "x.lmwork", first, lab[1].sheet.but(id="other"), {}, {})
    summary = checked(lab).summary(marks)
    found = {each["answers"][0]: (each["total"], each["notes"]) for each in summary["students"]}
    assert {answer: total for answer, (total, _) in found.items()} == {
        "One.": 1,
        "Two.": 2,
        "Better.": 3,
    }
    assert ("c.lmwork" in found["Better."][1][0], "changed" in found["Better."][1][1]) == (
        True,
        True,
    )
    assert [each["file"] for each in summary["refused"]] == ["x.lmwork"]


def test_a_spreadsheet_keeps_text_and_is_read_again_as_a_chinese_excel_saves_it(lab, tmp_path):
    hand_in(lab, "a", Student("=王伟", "007"), pick=Answer(choice=2), why="-1")
    hand_in(lab, "b", Student("Bo", "008"), why="So.")
    papers, path = checked(lab), tmp_path / "marks.csv"
    choose_language("zh")
    try:
        finish(write_marks(path, papers, {}))
    finally:
        choose_language(None)
    header, ann, bo = csv.reader(path.read_text("utf-8-sig").splitlines())
    assert (path.read_bytes()[:3], ann[:4]) == (b"\xef\xbb\xbf", ['="=王伟"', '="007"', "", "1"])
    assert read_marks(path, papers, {}) == {}

    def edited(points):
        ann[header.index("第5题得分")], ann[header.index("第5题评语")] = points, "说得好"
        with path.open("w", encoding="gbk", newline="") as file:
            csv.writer(file, delimiter=";").writerows([header, bo, ann])
        return papers.student(papers.papers[0], read_marks(path, papers, {}))

    found = edited("2,5")
    assert (found["total"], found["questions"][4]["comment"]) == (3.5, "说得好")
    with pytest.raises(StudioError, match="王伟  007 for question 5"):
        edited("25")


def test_each_page_holds_its_own_student_and_no_key(lab, tmp_path):
    names = ["../Ann", "Bo", "bo", "CON"]
    for n, name in enumerate(names):
        plot = Answer(figure=b"picture")
        hand_in(lab, n, Student(name, seed=n + 1), why=f"<i>mine {n}", size="5", plot=plot)
    papers = checked(lab)
    marks = papers.papers[0].marked(WHY, {}, "3", "Well <said>")
    written = finish(write_pages(tmp_path / "back", papers, marks))
    assert len({path.name.lower() for path in (tmp_path / "back").iterdir()}) == 4
    assert "CON.html" not in [path.name for path in written]
    first, *others = (path.read_text("utf-8") for path in written)
    wanted = ("&lt;i&gt;mine 0", "Well &lt;said&gt;", "3 / 4", "base64,cGljdHVyZQ==", "&lt;b&gt;so")
    assert all(part in first for part in wanted)
    assert not any(part in first for part in ("mine 1", "SECRET", "31,415", "Bo<"))
    assert not any("Well" in page for page in others)


def test_names_in_a_zip_from_a_chinese_windows_are_read(lab, tmp_path):
    hand_in(lab, "a", Student("Ann"))
    name = "第一次作业/张三.lmwork".encode("gbk")
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.write(lab[2] / "a.lmwork", stand_in := "#" * len(name))
    (path := tmp_path / "all.zip").write_bytes(path.read_bytes().replace(stand_in.encode(), name))
    assert lmstudio.mark(path)["students"][0]["file"] == "第一次作业/张三.lmwork"


def test_the_terminal_takes_marks_from_the_project_and_a_spreadsheet(lab, tmp_path, cli):
    hand_in(lab, "a", Student("Ann", seed=1), pick=Answer(choice=2), why="So.")
    marks = checked(lab).papers[0].marked(WHY, {}, "2", "From the window")
    write_project(project := tmp_path / "a.lmproject", Project(draft=lab[0], marks=marks))
    sheet, pages = tmp_path / "marks.csv", tmp_path / "pages"
    found = cli.json("mark", lab[2], "--project", project, "--out", sheet)
    assert (found["students"][0]["total"], found["students"][0]["rank"]) == (3, None)
    assert json.dumps(found) == json.dumps(lmstudio.mark(lab[2], project=project))
    sheet.write_text(sheet.read_text("utf-8").replace(",2,", ",4,"), "utf-8")
    assert "would be lost" in cli.error("mark", lab[2], "--out", sheet)
    assert ".csv" in cli.error("mark", lab[2], "--out", tmp_path / "marks.xlsx")
    assert "5 / 11" in cli("mark", lab[2], "--marks", sheet, "--pages", pages)
    assert "From the window" in (pages / "Ann.html").read_text("utf-8")


@pytest.mark.parametrize("is_list", [False, True])
def test_by_default_models_are_ranked_on_what_they_all_held_out(lab, is_list, tmp_path):
    """On the whole text the 9-gram would win, having it by heart."""
    words = random.Random(0).choices(["tide", "mill", "stone", "river", "ran", "low"], k=900)
    lines = (" ".join(words[n : n + 9]) for n in range(0, 900, 9))
    (tmp_path / "text.txt").write_text("\n".join(lines))
    options = TextOptions(tokens="word", lines=is_list, shuffle=is_list)
    draft = replace(lab[0], experiment=replace(lab[0].experiment, options=options))
    finish(write_assignment(tmp_path / "lab.lmtask", draft))
    lab, own = (draft, open_assignment(tmp_path / "lab.lmtask"), lab[2]), []
    for seed, order in enumerate((1, 9, 1)):
        settings = TrainSettings(model="ngram", order=order, seed=seed)
        run = finish(run_experiment(replace(lab[1].experiment, settings=settings)))
        hand_in(lab, seed, Student(f"S{seed}"), open_model(run.folder.path))
        own.append(math.exp(run.valid_loss))
    papers = finish(check_work([str(lab[2])], None))
    models = [papers.ranked(paper) for paper in papers.papers]
    assert [each["rank"] for each in models] == ([None] * 3 if is_list else [1, 3, 1])
    assert ("not ranked" in papers.explanation) == is_list
    if not is_list:
        assert [each["perplexity"] for each in models] == pytest.approx(own, rel=0.03)


def test_a_copied_lessons_sine_is_measured_for_the_class():
    lesson = course()[0]
    asked = next(question for question in lesson.questions if question.measure)
    assert finish(settled(asked, Material(lesson))).value == pytest.approx(0.2, abs=0.03)  # noise


def test_a_measure_reads_the_assignments_text_as_the_student_does(tmp_path):
    (table := tmp_path / "a.csv").write_text("id,text\n1,aaaa aaaa\n2,bbbb bbbb\n")
    asked = Question("n", "number", "?", measure="totals", fact="tokens")
    step = Step("a", screen=Screen("corpus", source=ASSIGNED), questions=(asked,))
    experiment = Experiment(Source.of(table), TextOptions(plain=True), TrainSettings())
    settled_on = finish(settled(asked, Material(Worksheet("w", "", (step,)), experiment)))
    assert settled_on.value == len(table.read_text())
