"""`sayso nlu predict` with a state tracker, which reads dialogues in place of a table."""

from pathlib import Path
from typing import cast

from sayso.errors import InputError
from sayso.io.atomic import check_output
from sayso.io.table import Table
from sayso.io.writers import write_table
from sayso.models.hardware import Hardware
from sayso.nlu.data import multiwoz, own
from sayso.nlu.models.folder import CARD, load_model
from sayso.nlu.state.model import StateTracker
from sayso.notices import counted, inform


def predict_states(folder: Path, data: str, output: Path, hardware: Hardware) -> None:
    """Write a row for each user turn."""
    path = Path(data).expanduser()
    check_output(output, [path, path.parent / multiwoz.ACTS_FILE, folder / CARD])
    _, dialogues = own.read_examples(path, "state")
    if not any(one.exchanges for one in dialogues):
        raise InputError(f"{path}: no dialogue has a turn.")
    rows = cast(StateTracker, load_model(folder, hardware)).predictions(dialogues)
    write_table(output, Table.of(str(path), rows))
    inform(f"Wrote {output}: the state after each of {counted(len(rows), 'user turn')}.")
