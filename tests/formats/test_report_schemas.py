import json
from pathlib import Path

import jsonschema
import pytest
from sample_reports import grader_error, typical

from grader.formats import render
from grader.formats.schema import MODELS, schema_text

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("name", MODELS)
def test_published_schema_is_the_models(name):
    published = json.loads((DOCS / name).read_text())
    assert published == json.loads(schema_text(MODELS[name])), "run: python -m grader.formats.schema docs"


@pytest.mark.parametrize("report", [typical(), grader_error()])
def test_each_view_fits_its_own_schema_only(report):
    instructor = json.loads((DOCS / "report.schema.json").read_text())
    student = json.loads((DOCS / "student-report.schema.json").read_text())
    jsonschema.validate(json.loads(render("json", report)), instructor)
    jsonschema.validate(json.loads(render("json", report.for_student())), student)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(json.loads(render("json", report)), student)
