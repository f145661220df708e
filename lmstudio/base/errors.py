"""The one kind of error that users are meant to read."""

from lmstudio.base.language import sentences, tr


class StudioError(Exception):
    """A problem the user can mend: what is wrong, what to do, and the settings that do it.

    Neither sentence names a flag or a control, since each front end has its own. A setting's value
    is one that would work, or None if that is for the user to choose.
    """

    def __init__(self, cause: str = "", remedy: str = "", /, **settings: object) -> None:
        self.cause, self.remedy, self.settings = cause, remedy, settings
        super().__init__(self.naming(", ".join(flag(*each) for each in settings.items())))

    def naming(self, controls: str) -> str:
        """The whole message. `str` gives it with flags, for the terminal and the API."""
        remedy = self.remedy
        if controls:
            remedy = tr("{remedy} ({controls}).", remedy=remedy.rstrip(".。"), controls=controls)
        return sentences(self.cause, remedy).strip()


def out_of_memory() -> StudioError:
    return StudioError(tr("The computer ran out of memory."), tr("Use less text."), max_tokens=None)


def flag(setting: str, value: object = None) -> str:
    """A setting as it is typed on the command line."""
    setting = "as" if setting == "reply_as" else setting  # Python keeps that word for itself
    name = ("--no-" if value is False else "--") + setting.replace("_", "-")
    return name if value is None or isinstance(value, bool) else f"{name} {value}"
