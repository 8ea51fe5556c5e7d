"""The files that learning management systems and spreadsheets give and take."""
