from dataclasses import asdict

import click

from hdsim.cli.options import json_option
from hdsim.cli.output import print_json


@click.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--clear", is_flag=True, help="Delete them. Each is made again when it is needed.")
@json_option
def cache(names: tuple[str, ...], clear: bool, as_json: bool) -> None:
    """Show or clear what hdsim keeps between runs.

    NAME is builds, data, jobs, kernels or simulators; the default is all of them.
    """
    from hdsim.core import cache as caches
    from hdsim.report.tables import TextTable, print_table

    found = [caches.usage(name) for name in dict.fromkeys(names or caches.CACHES)]
    total = sum(each.bytes for each in found)
    if clear:
        for each in found:
            caches.clear(each.name)
    if as_json:
        return print_json({"caches": list(map(asdict, found)), "bytes": total, "cleared": clear})
    rows = [(each.name, f"{each.entries:,}", _size(each.bytes), each.folder) for each in found]
    print_table(TextTable(("cache", "entries", "size", "folder"), rows))
    click.echo(f"cleared {_size(total)}" if clear else f"{_size(total)} in all; --clear deletes it")


def _size(count: int) -> str:
    return f"{count / 2**20:,.1f} MiB"
