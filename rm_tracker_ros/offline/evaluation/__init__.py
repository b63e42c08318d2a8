"""`rm-tracker eval`: data sets, runs, measures and reports."""
