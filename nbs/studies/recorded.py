"""Reading the recorded results, for the study pages and the README."""

import json
from pathlib import Path

import pandas as pd
from IPython.display import HTML, Markdown

from gan_fraud.reproduction.experiments import claims_table, in_points

RESULTS = Path(__file__).parent / "results"


def read(name):
    """A recorded table."""
    return pd.read_csv(RESULTS / f"{name}.csv")


def provenance(*names):
    """The commands and the machine behind some results."""
    notes = [json.loads((RESULTS / f"{name}.json").read_text()) for name in names]
    commands = ", ".join(f"`{note['command']}`" for note in notes)
    return Markdown(f"*From {commands}, on {notes[0]['hardware']}; {notes[0]['software']}.*")


def _by_classifier(table):
    """A table for each classifier, under its name."""
    parts = [
        f"<p><b>With {name}</b></p>{rows.droplevel(0).reset_index().to_html(index=False, border=0)}"
        for name, rows in table.groupby(level="classifier", sort=False)
    ]
    return HTML("".join(parts))


def claims_by_classifier(claims):
    """A paper's judged claims."""
    return _by_classifier(claims_table(claims))


def changes(differences):
    """Each method's change from no augmentation, in points, with its interval."""
    shown = differences[(differences.method != "none") & (differences.metric != "f1")]
    shown = shown.assign(points=in_points(shown), metric=shown.metric.str.replace("_", " "))
    table = shown.set_index(["classifier", "method", "metric"]).points.unstack(sort=False)
    return _by_classifier(table.rename_axis(columns=None))
