"""Writes docs/lessons.md and docs/lessons.zh.md from the lessons that the window shows."""

from pathlib import Path

from lmstudio.lessons.course import course

PAGES = {"en": "lessons.md", "zh": "lessons.zh.md"}
_OPENINGS = {
    "en": """\
# Lessons

These follow the recurrent-network chapter of *Dive into Deep Learning*. Their text is
model-written. Click **Lessons** in the window, or press F2, and a side panel leads through them.
Each step has a button that sets the app up, and questions that it checks against what is on your
screen. A prediction is asked before the result is shown, and a model answer follows your own
explanation. Steps that offer a download can be skipped.

Your answers and your place are kept in the project. The list button at the top of the panel shows
how far you have got. Your own text, settings and typing are put aside, and come back when you
close the panel. The runs of the lessons are listed only while it is open, and are deleted when the
app closes. To keep one, use **Actions**, **Export the model…**.

`scripts/lessons_page.py` writes this page from the files in `resources/lessons/`.""",
    "zh": """\
# 课程

这些课程沿着《动手学深度学习》的循环神经网络一章展开，文字由模型撰写。点击窗口里的**课程**或按 F2，\
侧边面板会带你逐步学习。每一步都有一个布置界面的按钮，还有对照你的屏幕来核对的问题。\
先预测，后看结果；写下自己的解释之后，才会看到参考答案。需要下载的步骤可以跳过。

你的答案和进度保存在项目里，面板顶部的目录按钮显示你学到了哪里。你自己的文本、设置和输入会暂时收起，\
关闭面板后恢复。课程训练的模型只在面板打开时列出，退出应用时删除；想留下一个，请用**操作**里的**导出模型…**。

本页由 `scripts/lessons_page.py` 根据 `resources/lessons/` 中的文件生成。""",
}
_LABELS = {
    "en": {
        "look": "Look for:",
        "": "Question:",
        "prediction": "Predict:",
        "explanation": "Explain:",
    },
    "zh": {"look": "留意", "": "问题", "prediction": "预测", "explanation": "解释"},
}


def manual_page(code: str) -> str:
    paragraphs, labels = [_OPENINGS[code]], _LABELS[code]
    for number, lesson in enumerate(course(code), 1):
        paragraphs.append(f"## {number}. {lesson.title}")
        for step in lesson.steps:
            asked = [
                (each.role, f"{each.prompt} {' / '.join(each.choices)}".strip())
                for each in step.questions
            ]
            points = sorted([("look", step.look_for), *asked], key=lambda p: p[0] != "prediction")
            listed = "\n".join(f"- *{labels[role]}* {words}" for role, words in points if words)
            paragraphs += filter(None, [f"### {step.title}", step.text, listed])
    return "\n\n".join(paragraphs) + "\n"


if __name__ == "__main__":
    for code, name in PAGES.items():
        page = Path(__file__).resolve().parents[1] / "docs" / name
        page.write_text(manual_page(code), "utf-8", newline="\n")
