"""The published JSON Schemas. Write them again with `python -m grader.formats.schema docs`."""

import json
import sys
from pathlib import Path

from grader.report import AnyReport, Report, StudentReport

MODELS: dict[str, type[AnyReport]] = {
    "report.schema.json": Report,
    "student-report.schema.json": StudentReport,
}


def schema_text(model: type[AnyReport]) -> str:
    schema = model.model_json_schema(mode="serialization")
    return json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema"} | schema, indent=2) + "\n"


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("Usage: python -m grader.formats.schema FOLDER")
    for name, model in MODELS.items():
        Path(sys.argv[1], name).write_text(schema_text(model), encoding="utf-8")
