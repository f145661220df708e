"""The settings that only tables and other structured files have."""

from lmstudio.base.language import tr
from lmstudio.gui.widgets.form import Form
from lmstudio.text.options import TextOptions
from lmstudio.text.reading.formats import is_structured
from lmstudio.text.reading.library import Library


class Structure(Form):
    def __init__(self) -> None:
        super().__init__(TextOptions, ("column", "plain"), {"column": {None: tr("auto")}})
        self.hide()

    def show_options(self, options: TextOptions, library: Library | None) -> None:
        files = library.files if library else ()
        tables = [file.preview for file in files if file.preview]
        names = {name: name for table in tables for name in table.names}
        if tables:
            place, given, automatic = tables[0].text, options.column, tr("auto")
            if given is None and place is not None:
                automatic = tr("auto: {name}", name=tables[0].names[place])
            as_given = {given: given} if given else {}  # it may be spelt otherwise in the file
            self.fields["column"].offer({None: automatic} | names | as_given)
        self.set_values(vars(options))
        applies = bool(tables or options.plain) or any(is_structured(file.name) for file in files)
        self.hide_only(() if tables else ("column",))
        self.setVisible(applies)
