"""The `lmstudio` command."""

import io
import os
import sys

from lmstudio.base.errors import StudioError, out_of_memory

_NOT_THE_WINDOW = (
    "stats",
    "attribute",
    "train",
    "mix",
    "generate",
    "chat",
    "score",
    "rank",
    "mark",
    "export",
)


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # any script, also through a pipe on Windows
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        if arguments == ["--self-test"]:
            from lmstudio.gui.shell.app import self_test

            return self_test()
        if arguments and (arguments[0] in _NOT_THE_WINDOW or arguments[0].startswith("-")):
            from lmstudio.base.hub import locate
            from lmstudio.base.places import user_path
            from lmstudio.cli import commands
            from lmstudio.cli.arguments import parse

            given = parse(arguments)
            if vars(given).get("base"):
                locate(user_path(given.base))
            getattr(commands, given.command)(given)
            sys.stdout.flush()
            return 0
        for path in arguments:
            if not path.startswith(("sample:", "hf:")) and not os.path.lexists(path):
                raise StudioError(
                    f"“{path}” is neither a command ({', '.join(_NOT_THE_WINDOW)}) nor a file.",
                    "See “lmstudio --help”.",
                )
        from lmstudio.gui.shell.app import launch

        return launch(arguments)
    except StudioError as error:
        print(error, file=sys.stderr)
    except MemoryError:
        print(out_of_memory(), file=sys.stderr)
    except KeyboardInterrupt as interruption:
        print(str(interruption) or "Interrupted.", file=sys.stderr)
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (ImportError, OSError) as error:
        from lmstudio.base.system import missing_runtime

        if explained := missing_runtime(error):
            print(explained, file=sys.stderr)
        elif isinstance(error, OSError):
            where = f" ({error.filename})" if error.filename else ""
            print(f"{error.strerror}{where}. Check the path and the free space.", file=sys.stderr)
        else:
            raise
    return 1
