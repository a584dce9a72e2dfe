"""The Task page's drawing of a design."""

import re

import pytest

from polyarm.design.loading import load_design
from polyarm.design.presets import preset_names
from polyarm.web.admin.example_run import example_run
from tests.support.people import page_of
from tests.support.studies import opened


def test_reversals_are_drawn_where_they_come_and_at_the_stated_chances():
    drawing = example_run(load_design("reversal").task)
    ((_, y, (line, _)),) = drawing.panels
    steps = [(float(left), float(height)) for left, height in re.findall(r"H([\d.]+)V([\d.]+)", line.path)]
    jumps = [left for (left, height), (_, before) in zip(steps[1:], steps, strict=False) if height != before]
    assert jumps == [drawing.x.at(trial) for trial in (120, 150, 190, 220, 260)]
    assert {height for _, height in steps} - {y.at(0.75), y.at(0.25)} == {y.at(0.2), y.at(0.8)}
    assert [block.label for block in drawing.blocks] == ["stable", "volatile"]


def test_each_context_has_a_panel_and_each_test_its_stretch():
    drawing = example_run(load_design("valence").task)
    assert {panel.context for panel in drawing.panels} == {
        "gain_partial",
        "gain_full",
        "loss_partial",
        "loss_full",
    }
    assert [test[:2] for test in drawing.tests] == [
        tuple(map(drawing.x.at, ends)) for ends in [(96, 152), (248, 304)]
    ]


@pytest.mark.sqlite_suffices
def test_task_page_of_every_preset_has_a_drawing(ada):
    for preset in preset_names():
        page = ada.get(page_of(opened(preset), "design?page=task")).text
        assert re.search(r'<path d="M[\d. ]+H', page), preset
