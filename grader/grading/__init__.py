"""From a submission to its report. Start reading at engine.py."""
