from lmstudio.base.tasks import finish
from lmstudio.classroom.assignment import plain_sheet
from lmstudio.classroom.checking import check_work
from lmstudio.classroom.records import Student
from lmstudio.classroom.work import write_work
from lmstudio.lessons.answers import Answer


def hand_in(path, saved, name, answer=""):
    write_work(path, Student(name), plain_sheet(""), {"answer": Answer(answer)}, {"model": saved})


def marked(place, library):
    return finish(check_work([str(place)], library)).summary({})
