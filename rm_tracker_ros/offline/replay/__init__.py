"""`rm-tracker track`: a recording through the stream code of the node, and what is written from it."""
