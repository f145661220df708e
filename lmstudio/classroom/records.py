"""What a project keeps for a class: who the student is, and what the teacher has typed."""

import secrets
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Student:
    name: str = ""
    number: str = ""  # the one that their school gives them
    seed: int = 0  # of their runs. Without a number, it also tells two students of one name apart

    def seeded(self) -> "Student":
        return replace(self, seed=self.seed or 1 + secrets.randbelow(2**31 - 1))


@dataclass(frozen=True)
class Mark:
    points: str = ""  # as typed; while it is empty, the check decides
    comment: str = ""
    answer: str = ""  # a digest of the answer that it was given for


Marks = dict[str, Mark]  # by "student/question". The comment on the whole has no question
