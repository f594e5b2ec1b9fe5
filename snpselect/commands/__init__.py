"""A file per command. The command line, the API and YAML runs are all made from it."""
