"""Labels given in Python."""

import warnings

import numpy as np
import pandas as pd
import pytest

from gan_fraud.checks import Notice
from gan_fraud.tables.labels import fraud_label, to_labels


@pytest.mark.parametrize("container", [list, np.array, pd.Series, pd.Categorical])
def test_one_class_whatever_the_case(container):
    with pytest.warns(Notice, match="'y' as 'Y'"):
        labels = to_labels(container(["y"] * 4 + ["Y"] * 16 + ["N"] * 180))
    assert fraud_label(labels) == "Y"
    assert (labels == "Y").sum() == 20
    assert fraud_label(labels, "y") == "Y"


@pytest.mark.parametrize("unknown", ["?", "", "n/a", "Unknown", "-"])
def test_unknown_labels_are_refused_with_their_positions(unknown):
    with pytest.raises(ValueError, match="3 missing labels.*position 20"):
        to_labels(["Y"] * 20 + [unknown] * 3 + ["N"] * 100)


def test_none_may_mean_no_fraud():
    assert fraud_label(to_labels(["None"] * 90 + ["card"] * 20 + ["identity"] * 5)) == "identity"


def test_a_close_call_is_announced_unless_settled():
    labels = to_labels([1] * 55 + [0] * 45)
    with pytest.warns(Notice, match="pos_label"):
        assert fraud_label(labels) == 0
    with warnings.catch_warnings(action="error"):
        assert fraud_label(labels, "1") == 1
        assert fraud_label(to_labels([1] * 5 + [0] * 95)) == 1


def test_a_label_that_no_row_has_is_refused():
    with pytest.raises(ValueError, match="No row has the label 'yes'"):
        fraud_label(to_labels([0, 0, 1]), "yes")


def test_a_total_among_the_labels_is_named():
    with pytest.raises(ValueError, match="position 100: 12"):
        fraud_label(to_labels([1] * 12 + [0] * 88 + [12]))
