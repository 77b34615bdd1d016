from typing import Any

import click

from hdsim.cli.options import data_options, json_option, refuse_data_options
from hdsim.cli.output import print_json, print_notes


@click.command()
@click.argument("source", metavar="DATA|MODEL")
@data_options
@json_option
def info(source: str, read: Any, as_json: bool) -> None:
    """Describe a data set or a trained model."""
    from hdsim.model.file import is_model_file
    from hdsim.report.tables import TextTable, print_table

    if is_model_file(source):
        from hdsim.methods.registry import load_model
        from hdsim.workflows.description import describe_model

        refuse_data_options(read, "leave it out for a model")
        facts = describe_model(load_model(source))
    else:
        facts = read(source).describe()
    print_notes(facts["notes"])
    if as_json:
        return print_json(facts)
    facts |= facts.pop("configuration", {})
    del facts["notes"]
    rows = [
        [name.replace("_", " "), _text(value)] for name, value in facts.items() if value not in (None, {})
    ]
    print_table(TextTable(["property", "value"], rows))


def _text(value: Any) -> str:
    if isinstance(value, dict):
        value = [f"{key}: {item}" for key, item in value.items()]
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
